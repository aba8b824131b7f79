import * as v from 'valibot';
import { InputError, quote } from '../../core/errors.ts';
import { indexNodes } from '../../core/graph.ts';
import { exp, log } from '../numeric/kernels.ts';
import { createZeroMatrix, type Matrix, sumValues } from '../numeric/matrix.ts';
import type { Panel } from '../preprocessing/panel.ts';
import type { Structure } from '../types.ts';

/** The mixture weight of the structural prior. The remainder is uniform, so that the data can override the matrix. */
const STRUCTURAL_PRIOR_WEIGHT = 0.8;
/**
 * The prior odds of a pair decay by a factor of e over DECAY_PAIRS_PER_NODE · n ranks, or over MAX_DECAY_FRACTION of
 * all pairs if that is fewer.
 */
const DECAY_PAIRS_PER_NODE = 2;
const MAX_DECAY_FRACTION = 1 / 3;

const weightSchema = v.message(v.pipe(v.number(), v.finite()), 'a matrix of finite numbers');
export const structureSchema = v.strictObject({
  nodes: v.optional(v.array(v.string('a list of names'), 'a list of names')),
  weights: v.array(v.array(weightSchema, 'a list of rows'), 'a list of rows'),
});

/** For each row of the matrix, its variable in the panel, or −1. */
function mapRowsToNodes({ nodes: matrixNodes, weights }: Structure, { nodes, names, inputs }: Panel): number[] {
  const nodeIndices = indexNodes(nodes);
  const regions = names.filter((name) => !inputs.includes(nodeIndices.get(name) as number));
  const rows = matrixNodes ?? (weights.length === names.length ? names : regions);
  if (rows.length !== weights.length || weights.some((row) => row.length !== rows.length)) {
    throw new InputError(
      `The structural matrix must have ${rows.length} rows of ${rows.length} numbers; found ${weights.length} rows of ${[...new Set(weights.map((row) => row.length))].join(' or ') || 0}. If its regions are not the columns of the series, name them in a header.`,
    );
  }
  const missingRegions = regions.filter((name) => !rows.includes(name));
  if (2 * missingRegions.length > regions.length)
    throw new InputError(
      `${missingRegions.length} of ${regions.length} variables, such as ${quote(missingRegions[0])}, are not in the structural matrix.`,
    );
  return rows.map((name) => nodeIndices.get(name) ?? -1);
}

/**
 * For each cell, the penalty that a structural matrix adds to its edge. Only the ranks of the strengths are used, since
 * their units vary by method; direction is ignored, since tractography cannot measure it. The expected number of links
 * is unchanged.
 */
export function computeStructuralPenalties(structure: Structure, panel: Panel): Matrix {
  const { weights } = structure;
  const n = panel.nodes.length;
  const nodeIndices = mapRowsToNodes(structure, panel);
  const pairs = nodeIndices.flatMap((a, i) =>
    nodeIndices.slice(0, i).flatMap((b, j) => {
      // Some tools write one triangle only.
      const [lower, upper] = [weights[i][j], weights[j][i]];
      return a < 0 || b < 0 ? [] : [{ a, b, strength: lower && upper ? Math.max(lower, upper) : lower || upper }];
    }),
  );
  pairs.sort((first, second) => second.strength - first.strength);
  const decayLength = Math.min(DECAY_PAIRS_PER_NODE * n, MAX_DECAY_FRACTION * pairs.length);
  const ties = new Map<number, { odds: number; count: number }>();
  const odds = pairs.map((_, rank) => exp(-rank / decayLength));
  for (const [rank, { strength }] of pairs.entries()) {
    const tie = ties.getOrInsert(strength, { odds: 0, count: 0 });
    tie.odds += odds[rank];
    tie.count++;
  }
  const meanOdds = sumValues(odds) / pairs.length;
  const penalties = createZeroMatrix(n);
  for (const { a, b, strength } of pairs) {
    const tie = ties.get(strength) as { odds: number; count: number };
    penalties[a * n + b] = penalties[b * n + a] =
      -2 * log(1 - STRUCTURAL_PRIOR_WEIGHT + (STRUCTURAL_PRIOR_WEIGHT * tie.odds) / tie.count / meanOdds);
  }
  return penalties;
}
