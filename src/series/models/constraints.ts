import { BitMatrix } from '../../core/bit-matrix.ts';
import { createProblem } from '../../core/create-problem.ts';
import type { Graph } from '../../core/graph.ts';
import { GraphVerifier } from '../../core/graph-verifier.ts';
import { compileSigns } from '../../core/knowledge/compile.ts';
import type { Knowledge } from '../../core/knowledge/types.ts';
import { COST_SCALE } from '../../core/limits.ts';

/** A graph as its cells, `from * n + to`, ascending. */
export type Cells = number[];

export function cellsToMatrix(n: number, cells: Cells): BitMatrix {
  const graph = new BitMatrix(n);
  for (const cell of cells) graph.add(Math.floor(cell / n), cell % n);
  return graph;
}

export const reverseCell = (n: number, cell: number): number => (cell % n) * n + Math.floor(cell / n);
export const isSelfLoop = (n: number, cell: number): boolean => cell % (n + 1) === 0;

/** The user's prior knowledge, in the representation that the search uses. */
export class SearchConstraints {
  /** The cells that are unconditionally forbidden, and those that are unconditionally required. */
  readonly forbidden: Uint8Array;
  readonly required = new Set<number>();
  /** For each cell, the sign of its coefficient, or 0. */
  readonly signs: Int8Array;
  /** True if any constraint or preference is not expressed by `forbidden` and `required`. */
  readonly hasComplexRules: boolean;
  /** For each cell, the penalty that a structural connectivity matrix adds to its edge. */
  readonly structuralPenalties?: Float64Array;
  private readonly n: number;
  private readonly verifier: GraphVerifier;

  constructor(measured: Graph, knowledge: Knowledge[], structuralPenalties?: Float64Array) {
    const problem = createProblem(measured, { knowledge });
    const n = problem.nodes.length;
    this.n = n;
    this.verifier = new GraphVerifier(problem);
    this.signs = compileSigns(knowledge, measured.nodes);
    this.structuralPenalties = structuralPenalties;
    this.forbidden = new Uint8Array(n * n);
    const unconditional = problem.constraints.filter(({ rule }) => {
      if (rule.kind !== 'edges') return false;
      const cells = rule.from.flatMap((from) => rule.to.map((to) => from * n + to));
      if (rule.max === 0) for (const cell of cells) this.forbidden[cell] = 1;
      if (rule.min === cells.length) for (const cell of cells) this.required.add(cell);
      return rule.max === 0 || rule.min === cells.length;
    });
    this.hasComplexRules = unconditional.length < problem.constraints.length || problem.preferences.length > 0;
  }

  /**
   * The penalty that the prior knowledge adds to a graph's score: Infinity if it violates a hard constraint. Weights
   * are log odds.
   */
  computePenalty(cells: Cells): number {
    if (!this.hasComplexRules) {
      const hasRequiredEdges = cells.filter((cell) => this.required.has(cell)).length === this.required.size;
      return hasRequiredEdges && !cells.some((cell) => this.forbidden[cell]) ? 0 : Infinity;
    }
    const graph = cellsToMatrix(this.n, cells);
    return this.verifier.satisfiesConstraints(graph)
      ? (2 * this.verifier.computePenalty(graph)) / COST_SCALE
      : Infinity;
  }
}
