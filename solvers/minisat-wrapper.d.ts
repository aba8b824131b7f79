declare module 'logic-solver/minisat_wrapper.js' {
  export default class MiniSat {
    ensureVar(variable: number): void;
    addClause(literals: number[]): boolean;
    solveAssuming(variable: number): boolean;
    getSolution(): boolean[];
  }
}
