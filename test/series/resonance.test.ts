import { expect, test } from 'vitest';
import { estimate, generate, learn, simulate } from '../../src/index.ts';
import { findDiagnostic, removeSelfLoops } from './support.ts';

function createRingWithSelfLoops(size, seed) {
  const { nodes, directed } = generate({ nodes: size, seed });
  return { nodes, directed: [...nodes.map((node) => [node, node]), ...removeSelfLoops(directed)] };
}

test('a season is detected alongside a resonance of the system, and adds no edge', async () => {
  const truth = createRingWithSelfLoops(8, 6204);
  const result = await learn(simulate(truth, { season: 12, seed: 1_006_204 }));
  expect(findDiagnostic(result, 'season').cycles).toMatchObject([{ rows: expect.closeTo(12, 1) }]);
  expect(result.best.directed.toSorted()).toEqual(truth.directed.toSorted());
});

test('among 100 variables, a season is detected and a resonance is not', async () => {
  const truth = createRingWithSelfLoops(100, 2);
  const getSeasonWarnings = async (design) => {
    const { warnings } = await estimate(simulate(truth, { rate: 1, seed: 2, ...design }));
    return warnings.filter((text) => text.includes('season'));
  };
  expect(await getSeasonWarnings({})).toEqual([]);
  expect(await getSeasonWarnings({ season: 20 })).toEqual([expect.stringMatching(/a cycle of 20 rows\.$/)]);
});
