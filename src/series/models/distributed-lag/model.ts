import { least } from 'd3-array';
import { type Coroutine, runSynchronously } from '../../../core/coroutine.ts';
import { createSeededRandom } from '../../../core/random.ts';
import { log } from '../../numeric/kernels.ts';
import {
  createZeroMatrix,
  dot,
  getSubmatrix,
  invertPositiveDefinite,
  multiplyMatrices,
  range,
  sumValues,
} from '../../numeric/matrix.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { LagCoefficient } from '../../types.ts';
import type { Cells } from '../constraints.ts';
import {
  type CustomSearch,
  type CustomSearchInput,
  type CustomSearchResult,
  createPointMass,
  type Estimate,
} from '../custom-search.ts';
import { ParameterLayout } from '../layout.ts';
import type { Model, ModelSpecification } from '../model.ts';
import { computeParameterPenalty, computeVarianceFloor } from '../penalties.ts';
import { poolMoments } from './blocks.ts';
import type { Design } from './design.ts';
import { sumCoefficients, summarizeFeatures, type TermPosterior } from './feature-estimates.ts';
import type { LaggedMoments } from './moments.ts';
import { LagSampler, type LagStructure, type SamplerInput } from './sampler.ts';
import { getColumnCount, getFeature } from './shape.ts';

export const LAG_SPECIFICATION: ModelSpecification = { name: 'distributed-lag', components: {} };
const SWEEP_COUNT = 8;
/** As many chains as visit about `pairs` pairs in one sweep. */
const CHAINS = { max: 8, pairs: 300 };

interface LagModelOptions {
  lagCount: number;
  /** The lags at which an effect may be curved. */
  curveLags: number[];
  dispersion: number;
  signs: Int8Array;
}

/**
 * The best of some annealed chains on the Gaussian moments of all transitions. It gives the model a score that compares with the other
 * models', and the coefficients of a graph. The edge probabilities come from the replicates.
 */
class LagSearch implements CustomSearch {
  private readonly sample: Sample;
  private readonly design: Design;
  private readonly moments: LaggedMoments;
  private readonly rowCount: number;
  private readonly signs: Int8Array;
  private readonly estimates = new Map<string, Estimate>();

  constructor(sample: Sample, { lagCount, curveLags, dispersion, signs }: LagModelOptions) {
    this.sample = sample;
    ({ design: this.design, moments: this.moments } = poolMoments(sample, lagCount, curveLags));
    this.rowCount = sample.transitionCount / dispersion;
    this.signs = signs;
  }

  *search({ fitter, start, random }: CustomSearchInput): Coroutine<CustomSearchResult> {
    const chains = [];
    do {
      const sampler = new LagSampler(this.createInput(fitter.constraints, start), random);
      chains.push({ sampler, mode: yield* sampler.findMode(SWEEP_COUNT) });
    } while (chains.length < Math.min(CHAINS.max, CHAINS.pairs / this.sample.n ** 2));
    const { sampler, mode } = least(chains, (chain) => chain.mode.score) ?? chains[0];
    const cells = sampler.listEdges();
    this.estimates.set(cells.join(), this.summarizeMode(sampler, mode));
    return { posterior: createPointMass(this.sample.n, cells), feasibleGraph: cells };
  }

  estimate(cells: Cells): Estimate {
    return this.estimates.getOrInsertComputed(cells.join(), () => {
      const required = new Set(cells);
      const forbidden = new Uint8Array(this.sample.n ** 2).map((_, cell) => Number(!required.has(cell)));
      const constraints = { required, forbidden, signs: this.signs, hasComplexRules: false, computePenalty: () => 0 };
      const sampler = new LagSampler(this.createInput(constraints, cells), createSeededRandom(1));
      return this.summarizeMode(sampler, runSynchronously(sampler.findMode(SWEEP_COUNT)));
    });
  }

  private createInput(constraints: SamplerInput['constraints'], start: Cells): SamplerInput {
    return {
      moments: this.moments,
      rowCount: this.rowCount,
      inputCount: this.sample.panel.inputs.length,
      constraints,
      start,
    };
  }

  /** The posterior means and deviations of the coefficients under the structure `mode`. */
  private summarizeMode(sampler: LagSampler, mode: LagStructure): Estimate {
    const { sample, design, moments } = this;
    const { n, shape, scales } = moments;
    const [{ lagCount }, { length: regimeCount }] = [shape, design.regimeShares];
    const width = getColumnCount(shape);
    const estimate = {
      parameters: createZeroMatrix(n),
      errors: new Map(),
      lags: new Map(),
      features: new Map(),
      deviance: 0,
      parameterCount: 0,
    };
    let penalty = mode.score;
    for (let target = sample.panel.inputs.length; target < n; target++) {
      const { columns, precisions, variance, targetColumn, matrix, rowCount } = sampler.fitRegression(
        target,
        mode.states,
      );
      const { length } = columns;
      const [gram, inverse] = [getSubmatrix(n * width, matrix, columns), createZeroMatrix(length)];
      for (const [k, precision] of precisions.entries()) gram[k * (length + 1)] += precision;
      invertPositiveDefinite(length, gram, inverse);
      const slopes = multiplyMatrices(
        [length, length, 1],
        inverse,
        getSubmatrix(n * width, matrix, columns, [targetColumn]),
      );
      const residualVariance =
        variance -
        dot(
          slopes,
          slopes.map((slope, k) => slope * precisions[k]),
        );
      const meanSquare = Math.max(1e-6 * variance, residualVariance);
      const isCurved = columns.some((column) => getFeature(shape, column % width)?.kind === 'curve');
      const floor = isCurved ? computeVarianceFloor(sample, target) : 0;
      const flooredVariance = Math.sqrt((meanSquare * scales[target] ** 2) ** 2 + floor * floor);
      estimate.deviance += sample.transitionCount * moments.pools[target].share * (log(flooredVariance) + 1);
      estimate.parameterCount +=
        regimeCount + length - sumValues(precisions.map((precision, k) => precision * inverse[k * (length + 1)]));
      penalty += regimeCount * computeParameterPenalty(sample) - rowCount * log(meanSquare);
      for (const [source, indices] of Map.groupBy(range(length), (k) => Math.floor(columns[k] / width))) {
        const [cell, unit] = [source * n + target, scales[target] / scales[source]];
        const term: TermPosterior = {
          columns: indices.map((k) => columns[k] % width),
          means: Float64Array.from(indices, (k) => unit * slopes[k]),
          covariance: getSubmatrix(length, inverse, indices).map(
            (value) => (value * unit * unit * variance) / rowCount,
          ),
        };
        const lags = term.columns.filter((column) => column <= lagCount);
        if (lags.length === 0) continue;
        const { value: sum, error } = sumCoefficients(design, term, 1);
        // A sign that the data contradict holds the sum at its bound.
        const excess = sum * this.signs[cell] < 0 ? sum : 0;
        estimate.parameters[cell] = sum - excess;
        estimate.errors.set(cell, error);
        estimate.lags.set(
          cell,
          lags.map(
            (lag, k): LagCoefficient => ({
              lag,
              value: term.means[k] - excess / lags.length,
              error: Math.sqrt(term.covariance[k * (indices.length + 1)]),
            }),
          ),
        );
        estimate.features.set(cell, summarizeFeatures(design, sample.panel, [source, target], term));
      }
    }
    return { ...estimate, penalty };
  }
}

/** Each variable is a regression on its own last `lagCount` rows, and on its parents in those rows and its own. */
export function buildLagModel(sample: Sample, options: LagModelOptions): Model {
  const { lagCount } = options;
  const { n, panel, transitionCount } = sample;
  // One parameter for each edge: the sum of its lags.
  const layout = new ParameterLayout(n, [
    {
      name: 'sums over lags',
      rows: n,
      columns: n,
      describeParameter: (from, to) => ({
        role: to < panel.inputs.length ? 'fixed' : 'optional',
        penalty: to < panel.inputs.length ? 0 : computeParameterPenalty(sample),
        start: 0,
        scale: 1,
        priorDeviation: 1,
        cells: [from * n + to],
      }),
    },
  ]);
  return {
    specification: LAG_SPECIFICATION,
    name: LAG_SPECIFICATION.name,
    label: `distributed lags of up to ${lagCount} row${lagCount > 1 ? 's' : ''}`,
    description: `A regression of each variable on its own past and on its parents, contemporaneous and up to lag ${lagCount}. It assumes no rate.`,
    timeUnit: { unit: 'row', count: 1 },
    hasLatentState: true,
    objective: { layout, penalty: 0, rowCount: transitionCount, cost: 0 },
    customSearch: new LagSearch(sample, options),
  };
}
