import type { Coroutine } from '../../core/coroutine.ts';
import type { Random } from '../../core/random.ts';
import { createZeroMatrix } from '../numeric/matrix.ts';
import type { GraphFitter } from '../search/graph-fitter.ts';
import type { Coefficient, LagCoefficient } from '../types.ts';
import { type Cells, reverseCell } from './constraints.ts';
import type { Parameters } from './layout.ts';

/** For each cell: the posterior probability of the edge, and of an edge in either direction. */
export interface EdgePosterior {
  edges: Float64Array;
  links: Float64Array;
}

export function createPointMass(n: number, cells: Cells): EdgePosterior {
  const [edges, links] = [createZeroMatrix(n), createZeroMatrix(n)];
  for (const cell of cells) edges[cell] = links[cell] = links[reverseCell(n, cell)] = 1;
  return { edges, links };
}

/** The input of a model-specific search. */
export interface CustomSearchInput {
  /** Supplies the penalties and the constraints. */
  fitter: GraphFitter;
  /** A graph that satisfies the constraints. */
  start: Cells;
  random: Random;
  effort: number;
  /** The score of the best other model so far. A coarse search suffices for a model that scores much worse. */
  bestOtherScore?: number;
}

export interface CustomSearchResult {
  posterior: EdgePosterior;
  /** A good feasible graph, in case the most probable edges together violate the constraints. */
  feasibleGraph: Cells;
}

/** The fit of a fixed graph. */
export interface Estimate {
  parameters: Parameters;
  /** Standard errors, by parameter index. */
  errors: Map<number, number>;
  deviance: number;
  /** If they are not those of the layout: what the prior adds to the score, and the effective number of parameters. */
  penalty?: number;
  parameterCount?: number;
  /** The terms of each parameter that is a sum over lags, in standard deviations. */
  lags?: Map<number, LagCoefficient[]>;
  /** By cell, in the data's units. */
  features?: Map<number, Pick<Coefficient, 'curve' | 'regimes'>>;
}

/** A model-specific search that replaces the generic one. */
export interface CustomSearch {
  search(input: CustomSearchInput): Coroutine<CustomSearchResult>;
  estimate(cells: Cells): Estimate;
}
