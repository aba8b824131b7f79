import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Penalty } from '../../solvers/local-search/penalty.ts';
import { BitMatrix } from '../../src/core/bit-matrix.ts';
import { createProblem } from '../../src/core/create-problem.ts';
import { GraphVerifier } from '../../src/core/graph-verifier.ts';
import { createProblemArbitrary, mixedKnowledgeArbitrary } from '../support/random-problems.ts';

test('the incremental penalty matches the verifier over accepted and reverted flips', async () => {
  const flips = fc.array(fc.tuple(fc.nat(2), fc.nat(2), fc.boolean()), { minLength: 30, maxLength: 30 });
  const HARD_WEIGHT = 1e12;
  await fc.assert(
    fc.property(
      createProblemArbitrary({ knowledge: mixedKnowledgeArbitrary }),
      flips,
      ({ measured, options }, moves) => {
        const problem = createProblem(measured, options);
        const verifier = new GraphVerifier(problem);
        const graph = new BitMatrix(3);
        const bounds = { certain: new BitMatrix(3), possible: BitMatrix.createFull(3) };
        const penalty = new Penalty(problem, bounds, graph, HARD_WEIGHT, { effort: 0 });
        penalty.reset();
        for (const [from, to, isAccepted] of moves) {
          graph.set(from, to, !graph.has(from, to));
          const total = penalty.evaluateFlip(from, to);
          expect([total % HARD_WEIGHT, total < HARD_WEIGHT]).toEqual([
            verifier.computePenalty(graph),
            verifier.satisfiesConstraints(graph),
          ]);
          if (isAccepted) penalty.acceptFlip(from, total);
          else graph.set(from, to, !graph.has(from, to));
          expect(penalty.violatesHardConstraint).toBe(!verifier.satisfiesConstraints(graph));
        }
      },
    ),
    { numRuns: 200 },
  );
});
