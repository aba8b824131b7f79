import { count, solve, undersample } from 'mesochronal';
import { countByClingo } from './clingo.ts';
import { generateRing, generateSelfLoopRing } from './families.ts';
import { printHeader, printRow } from './process.ts';

const LIMIT = 1000;
/** Node count, density in percent, and rate. clingo takes well under a second on most of these. */
const RINGS = [
  [10, 33, 2],
  [12, 30, 2],
  [14, 27, 2],
  [16, 24, 2],
  [12, 17, 3],
];

/**
 * Compares class sizes with clingo's on dense rings. Each listed graph is verified, so a list of the same size is the
 * same class. Throws on a disagreement.
 */
export async function checkAgreement(clingoPath: string, firstSeed: number, caseCount: number): Promise<void> {
  let completeCount = 0;
  let lookaheadCount = 0;
  for (let seed = firstSeed; seed < firstSeed + caseCount; seed++) {
    const [nodeCount, densityPercent, rate] = RINGS[seed % RINGS.length];
    const system =
      seed % 4 === 0
        ? generateSelfLoopRing(nodeCount, densityPercent - 100 / nodeCount, seed)
        : generateRing(nodeCount, densityPercent, seed);
    const measured = undersample(system, { rate });
    const expectedCount = countByClingo(clingoPath, { job: 'solve', name: '', measured, rate: [rate] }, LIMIT);
    const { graphs, status, solver } = await solve(measured, { rate, limit: LIMIT, check: false });
    const counts = [new Set(graphs.map(({ directed }) => String(directed))).size];
    if (status === 'complete') counts.push(Number((await count(measured, { rate })).count));
    if (counts.some((graphCount) => graphCount !== expectedCount))
      throw new Error(
        `Seed ${seed}: solve and count give ${counts.join(' and ')} graphs; clingo gives ${expectedCount}.`,
      );
    completeCount += Number(status === 'complete');
    lookaheadCount += Number(solver === 'lookahead');
  }
  printHeader('Dense rings that agree with clingo', 'With a complete class', 'Listed by lookahead');
  printRow(caseCount, completeCount, lookaheadCount);
}
