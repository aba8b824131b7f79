import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadSolver } from '../solvers/load.ts';
import { CapacityError } from '../src/core/errors.ts';
import { FAST_SOLVERS, HAS_MINISAT, SAT_SOLVERS } from './support/solvers.ts';

const VARIABLE_COUNT = 7;
const literalArbitrary = fc
  .tuple(fc.integer({ min: 1, max: VARIABLE_COUNT }), fc.boolean())
  .map(([variable, isPositive]) => (isPositive ? variable : -variable));
const isTrue = (bits, literal) => ((bits >> (Math.abs(literal) - 1)) & 1) === Number(literal > 0);
const isSatisfiable = (clauses) =>
  Array.from({ length: 2 ** VARIABLE_COUNT }).some((_, bits) =>
    clauses.every((clause) => clause.some((literal) => isTrue(bits, literal))),
  );
const flattenClauses = (clauses) => Int32Array.from(clauses.flatMap((clause) => [...clause, 0]));
const toUnitClauses = (literals) => literals.map((literal) => [literal]);

function createPigeonholeFormula(holeCount) {
  const getVariable = (pigeon, hole) => 1 + pigeon * holeCount + hole;
  const clauses = [];
  for (let a = 0; a <= holeCount; a++) {
    clauses.push(Array.from({ length: holeCount }, (_, hole) => getVariable(a, hole)));
    for (let b = 0; b < a; b++)
      for (let hole = 0; hole < holeCount; hole++) clauses.push([-getVariable(a, hole), -getVariable(b, hole)]);
  }
  return [flattenClauses(clauses), holeCount * (holeCount + 1)];
}

describe.each(SAT_SOLVERS)('%s', (name) => {
  test('matches brute force over random call sequences', async () => {
    const { create } = await loadSolver(name);
    const stepArbitrary = fc.record({
      newClauses: fc.array(fc.array(literalArbitrary, { minLength: 1, maxLength: 4 }), { maxLength: 4 }),
      assumptions: fc.array(literalArbitrary, { maxLength: 4 }),
      phase: literalArbitrary,
    });
    await fc.assert(
      fc.property(fc.array(stepArbitrary, { minLength: 3, maxLength: 10 }), (steps) => {
        const solver = create();
        const clauses = [];
        for (const { newClauses, assumptions, phase } of steps) {
          clauses.push(...newClauses);
          solver.addClauses(flattenClauses(newClauses), VARIABLE_COUNT);
          solver.setPhase(phase);
          const allClauses = [...clauses, ...toUnitClauses(assumptions)];
          expect(solver.solve(assumptions, 1e6)).toBe(isSatisfiable(allClauses) ? 'sat' : 'unsat');
          if (isSatisfiable(allClauses)) {
            for (const clause of allClauses)
              expect(clause.some((literal) => solver.getValue(Math.abs(literal)) === literal > 0)).toBe(true);
          } else {
            const core = solver.getUnsatCore();
            expect(assumptions).toEqual(expect.arrayContaining(core));
            expect(isSatisfiable([...clauses, ...toUnitClauses(core)])).toBe(false);
          }
        }
        solver.dispose();
      }),
      { numRuns: name === 'logic-solver' ? 15 : 200 },
    );
  });

  test('an empty clause makes every later call unsatisfiable', async () => {
    const solver = (await loadSolver(name)).create();
    solver.addClauses(flattenClauses([[1], []]), 1);
    expect([solver.solve([], 10), solver.solve([1], 10)]).toEqual(['unsat', 'unsat']);
  });
});

test.each(FAST_SOLVERS)('%s stops at the conflict limit and resumes', async (name) => {
  const solver = (await loadSolver(name)).create();
  solver.addClauses(...createPigeonholeFormula(7));
  let callCount = 1;
  while (solver.solve([], 100) === 'unknown') callCount++;
  expect(callCount).toBeGreaterThan(2);
  expect(solver.getConflictCount()).toBeGreaterThan(200);
  expect(solver.solve([], 100)).toBe('unsat');
});

test.runIf(HAS_MINISAT)('minisat applies setPhase and grows its memory', async () => {
  const solver = (await loadSolver('minisat')).create();
  const chain = Array.from({ length: 300_000 }, (_, index) => [-(index + 2), index + 3]);
  solver.addClauses(flattenClauses(chain), chain.length + 2);
  solver.setPhase(1);
  expect(solver.solve([2], 10)).toBe('sat');
  expect([solver.getValue(1), solver.getValue(chain.length + 2)]).toEqual([true, true]);
});

test('logic-solver throws CapacityError when out of memory', async () => {
  const solver = (await loadSolver('logic-solver')).create();
  expect(() => solver.addClauses(flattenClauses([[1]]), 5_000_000)).toThrow(CapacityError);
});

test('auto selects MiniSat if it is built', async () => {
  expect((await loadSolver('auto')).name).toBe(HAS_MINISAT ? 'minisat' : 'cadical');
});
