import { log } from '../../numeric/kernels.ts';
import { range } from '../../numeric/matrix.ts';
import { type DesignShape, type Feature, getColumnCount, getFeature } from './shape.ts';

/** One state of an ordered pair: the columns of the source that enter the target's regression, with a normal prior on each. */
export interface Term {
  /** Ascending, in the order of `DesignShape`. */
  columns: number[];
  /** Of each coefficient, in units of the target's innovation over the source's. */
  precisions: number[];
  logPrior: number;
  /** The number of leading `columns` that are lags. If it is 0, the term is not an edge. */
  lagCount: number;
  hasInnovation: boolean;
  /** True if it uses the target's own row. Such terms form no cycle. */
  isContemporaneous: boolean;
}

/** The terms of a pair of different variables, and those of a variable and its own past. Term 0 of each is empty. */
export interface TermTable {
  cross: Term[];
  self: Term[];
}

/** The index in `TermTable.self` of the linear term with the widest prior. */
export const FREE_SELF_TERM = 2;
const EXPECTED_PARENTS = 1.5;
const MAX_EDGE_PRIOR = 0.35;
const INNOVATION_DEVIATION = 0.5;
/** Of the change in slope at a knot, or between regimes. */
const FEATURE_DEVIATION = 0.4;

/** The prior is a standard deviation at the first lag, and the factor by which the variance decays with each further lag. */
function createTerm(weight: number, lags: number[], deviation = 1, decay = 1, innovationColumn?: number): Term {
  const precisions = lags.map((_, index) => 1 / (deviation * deviation * decay ** index));
  const hasInnovation = innovationColumn !== undefined;
  if (hasInnovation) precisions.push(1 / (INNOVATION_DEVIATION * INNOVATION_DEVIATION));
  return {
    columns: hasInnovation ? [...lags, innovationColumn] : lags,
    precisions,
    logPrior: log(weight),
    lagCount: lags.length,
    hasInnovation,
    isContemporaneous: hasInnovation || lags[0] === 0,
  };
}

/** The prior probability that one of `n` variables is a parent of another. */
export const getEdgePrior = (n: number): number => Math.min(MAX_EDGE_PRIOR, EXPECTED_PARENTS / Math.max(1, n - 1));

/** A copy of `term` for each kind of feature that `shape` has: with a curve, and with a coefficient for each regime. */
function extendTerm(term: Term, shape: DesignShape): Term[] {
  const listColumns = (kind: Feature['kind']): number[] =>
    range(getColumnCount(shape)).filter((column) => {
      const feature = getFeature(shape, column);
      return feature?.kind === kind && term.columns.includes(feature.lag);
    });
  return [listColumns('curve'), listColumns('regime')]
    .filter((columns) => columns.length > 0)
    .map((columns) => ({
      ...term,
      columns: [...term.columns, ...columns],
      precisions: [...term.precisions, ...columns.map(() => 1 / FEATURE_DEVIATION ** 2)],
    }));
}

export function createTermTable(n: number, shape: DesignShape): TermTable {
  const { lagCount } = shape;
  const prior = getEdgePrior(n);
  const [past, all, innovation] = [range(lagCount, 1), range(lagCount + 1), lagCount + 1];
  return {
    cross: [
      createTerm(1 - prior, []),
      // Lagged: weak, brief, spread out, or at one later lag alone.
      createTerm(0.25 * prior, past, 0.12, 0.3),
      createTerm(0.15 * prior, past, 0.5, 0.1),
      createTerm(0.1 * prior, past, 0.5, 0.6),
      ...past.slice(1).map((lag) => createTerm((0.1 * prior) / (lagCount - 1), [lag], 0.5)),
      // Contemporaneous: alone, or with lags and weak or strong.
      createTerm(0.1 * prior, [0], 0.7),
      createTerm(0.1 * prior, all, 0.2, 0.3),
      createTerm(0.1 * prior, all, 1, 0.3),
      // Correlated innovations, as from a latent confounder: alone, which is no edge, or beside a lagged effect.
      createTerm(0.5 * prior, [], 1, 1, innovation),
      createTerm(0.2 * prior, past, 0.3, 0.3, innovation),
      ...extendTerm(createTerm(0.1 * prior, past, 0.3, 0.3), shape),
      ...extendTerm(createTerm(0.05 * prior, all, 0.5, 0.3), shape),
    ],
    self: [
      createTerm(0.2, []),
      createTerm(0.4, past, 0.5, 0.1),
      createTerm(0.4, past, 2, 0.6),
      ...extendTerm(createTerm(0.2, past, 1, 0.3), shape),
    ],
  };
}
