import type { Random } from '../../core/random.ts';
import { cellsToMatrix } from '../models/constraints.ts';
import { range } from '../numeric/matrix.ts';
import type { Candidate } from '../search/candidate.ts';
import type { GraphFit } from '../search/graph-fitter.ts';
import { computeFlipMasks } from './signs.ts';
import { TAIL_PROBABILITY } from './statistics.ts';
import type { SystemDraw } from './types.ts';

/** The share of negative self-loops has the prior Beta(1, PERSISTENCE_WEIGHT): real variables mostly persist. */
const PERSISTENCE_WEIGHT = 5;
/** A flip that changes the deviance by less is a symmetry of the model. */
const MAX_DEVIANCE_CHANGE = 0.01;

/** Whether a sign flip includes the term from `source` to `target`. */
export type SignFlip = (target: number, source: number) => boolean;

/** The sign flips of `fit` that leave the likelihood unchanged and that the knowledge allows. */
export function listSignFlips({ model, fits }: Candidate, { cells, parameters }: GraphFit): SignFlip[] {
  const { graphRate = 1 } = model;
  const { layout, constraints, smooth } = fits;
  const { n } = layout;
  if (graphRate === 1 || !smooth) return [];
  const isSigned = (cell: number): boolean => constraints.signs[cell] !== 0;
  const computeDeviance = (flipped: Set<number>): number =>
    smooth.computeDeviance(
      parameters.map((value, index) => (flipped.has(layout.cells[index]) ? -value : value)),
      parameters.slice(),
    );
  const [masks, deviance] = [computeFlipMasks(cellsToMatrix(n, cells), graphRate), computeDeviance(new Set())];
  const flips = range(cells.length)
    .map((bit) => cells.filter((_, index) => (masks[index] >> BigInt(bit)) & 1n))
    .filter((flipped) => flipped.length > 0 && flipped.length < cells.length && !flipped.some(isSigned))
    .map((flipped) => new Set(flipped))
    .filter((flipped) => Math.abs(computeDeviance(flipped) - deviance) < MAX_DEVIANCE_CHANGE)
    .map(
      (flipped): SignFlip =>
        (target, source) =>
          target < n && source < n && flipped.has(source * n + target),
    );
  return graphRate % 2 === 0 && !cells.some(isSigned) ? [() => true, ...flips] : flips;
}

/** The conditional probability of `flip`, by the prior on the signs of the self-loops of the first `n` states. */
function computeFlipProbability(n: number, { terms }: SystemDraw, flip: SignFlip): number {
  const loops = terms.filter(([target, source]) => target === source && target < n);
  const before = loops.filter(([, , , value]) => value < 0).length;
  const after = loops.filter(([node, , , value]) => value < 0 !== flip(node, node)).length;
  let ratio = 1;
  for (let count = Math.min(before, after); count < Math.max(before, after); count++)
    ratio *= (count + 1) / (loops.length - count - 1 + PERSISTENCE_WEIGHT);
  return after > before ? ratio / (1 + ratio) : 1 / (1 + ratio);
}

/** One Gibbs sweep over `flips`, in place. Returns whether either outcome of some flip was plausible. */
export function drawSigns(n: number, draw: SystemDraw, flips: SignFlip[], random: Random): boolean {
  let isOpen = false;
  for (const flip of flips) {
    const probability = computeFlipProbability(n, draw, flip);
    isOpen ||= Math.min(probability, 1 - probability) > TAIL_PROBABILITY;
    if (random() < probability) for (const term of draw.terms) if (flip(term[0], term[1])) term[3] = -term[3];
  }
  return isOpen;
}
