import type { Coroutine } from '../../core/coroutine.ts';
import type { Random } from '../../core/random.ts';
import { isSelfLoop } from '../models/constraints.ts';
import { poolMoments } from '../models/distributed-lag/blocks.ts';
import { CURVE_LAGS } from '../models/distributed-lag/curves.ts';
import { LAG_SPECIFICATION } from '../models/distributed-lag/model.ts';
import type { LaggedMoments } from '../models/distributed-lag/moments.ts';
import { LagSampler } from '../models/distributed-lag/sampler.ts';
import { type DesignShape, getColumnCount, getFeature } from '../models/distributed-lag/shape.ts';
import { FREE_SELF_TERM } from '../models/distributed-lag/terms.ts';
import { sampleNormal } from '../numeric/distributions.ts';
import { exp } from '../numeric/kernels.ts';
import {
  clamp,
  createZeroMatrix,
  dot,
  factorizeCholesky,
  getSubmatrix,
  range,
  solvePositiveDefinite,
  sumValues,
} from '../numeric/matrix.ts';
import { countEffectiveRows, createBatches, drawMoments } from '../posterior/replicates.ts';
import type { SearchContext } from '../search/search-context.ts';
import type { DrawGroup, SystemDraw } from './types.ts';

/** As many chains as visit about `pairs` pairs in one sweep. */
const CHAINS = { min: 4, max: 50, pairs: 4000 };
const SWEEP_COUNT = 6;
const MIN_VARIANCE = 1e-12;

/** The columns of one variable's regression, as in `LaggedMoments`, and the prior precision of each over the row count. */
type Regressors = { columns: number[]; precisions: number[] };
export type EdgeProbability = (source: string, target: string) => number;
type Equation = { columns: number[]; slopes: Float64Array; deviation: number };

/** Two opposite draws from the posterior of one regression. `priorWeight` rescales the precisions to `totalRowCount`. */
function drawEquationPair(
  { n, shape, pools }: LaggedMoments,
  { totalRowCount, priorWeight }: { totalRowCount: number; priorWeight: number },
  target: number,
  { columns, precisions }: Regressors,
  random: Random,
): Equation[] {
  const [width, { matrix, share }] = [getColumnCount(shape), pools[target]];
  const [size, targetColumn, { length }, rowCount] = [n * width, target * width, columns, share * totalRowCount];
  const [gram, cross] = [getSubmatrix(size, matrix, columns), getSubmatrix(size, matrix, columns, [targetColumn])];
  for (const [k, precision] of precisions.entries()) gram[k * (length + 1)] += priorWeight * precision;
  const [factor, means] = [createZeroMatrix(length), cross.slice()];
  factorizeCholesky(length, gram, factor);
  const normals = cross.map(() => sampleNormal(random));
  const shifts = cross.map((_, k) => dot(normals, factor.subarray(k * length)));
  for (const right of [means, shifts]) solvePositiveDefinite(length, gram, right);
  const deviation = Math.sqrt(Math.max(MIN_VARIANCE, matrix[targetColumn * (size + 1)] - dot(means, cross)));
  const logScale = sampleNormal(random) / Math.sqrt(2 * rowCount);
  return [1, -1].map((sign) => ({
    columns,
    slopes: means.map((mean, k) => mean + (sign * deviation * shifts[k]) / Math.sqrt(rowCount)),
    deviation: deviation * exp(sign * logScale),
  }));
}

/**
 * The system of the last row's regime, with each curve as its average slope. A term on a source's innovation becomes
 * loadings on the shocks of which that innovation consists.
 */
function buildDraw(
  { design, moments: { n, shape, scales } }: ReturnType<typeof poolMoments>,
  equations: Equation[],
  signs: Int8Array,
): SystemDraw {
  const [{ lagCount }, width] = [shape, getColumnCount(shape)];
  const regime = design.data.regimes?.indices.at(-1);
  const termsByTarget = equations.map(({ columns, slopes }, target) => {
    const terms = columns.flatMap((column, k): SystemDraw['terms'] => {
      const [source, feature] = [Math.floor(column / width), getFeature(shape, column % width)];
      if (feature?.kind === 'curve') return [];
      const factor = feature ? Number(feature.index === regime) - design.regimeShares[feature.index] : 1;
      return [[target, source, feature?.lag ?? column % width, (factor * slopes[k] * scales[target]) / scales[source]]];
    });
    const sumLags = (source: number): number =>
      sumValues(terms.map((term) => (term[1] === source && term[2] <= lagCount ? term[3] : 0)));
    return terms.filter(
      ([, source]) => !(signs[source * n + target] && signs[source * n + target] * sumLags(source) < 0),
    );
  });
  const innovations = new Map<number, Map<number, number>>();
  const computeLoadings = (target: number, lags: number[]): Map<number, number> => {
    const loadings = new Map([[target, equations[target].deviation * scales[target]]]);
    for (const [, source, , value] of termsByTarget[target].filter((term) => lags.includes(term[2]))) {
      const innovation = innovations.getOrInsertComputed(source, () => computeLoadings(source, [0, lagCount + 1]));
      for (const [shock, loading] of innovation) loadings.set(shock, (loadings.get(shock) ?? 0) + value * loading);
    }
    return loadings;
  };
  const lagTerms = termsByTarget.map((terms) => terms.filter((term) => term[2] <= lagCount));
  const getMean = (node: number, lag: number): number => design.means[regime ?? 0][(lagCount - lag) * n + node];
  return {
    terms: lagTerms.flat(),
    intercepts: lagTerms
      .map((terms, target) =>
        terms.reduce((sum, term) => sum - term[3] * getMean(term[1], term[2]), getMean(target, 0)),
      )
      .filter(() => regime !== undefined),
    noise: range(n).flatMap((target) =>
      [...computeLoadings(target, [lagCount + 1])].map(([shock, loading]): SystemDraw['noise'][number] => [
        target,
        shock,
        loading,
      ]),
    ),
  };
}

/**
 * Returns a function that copies one of `graphs` and drops edges at random, so that none is more frequent than its
 * reported probability. That probability also allows for the other variants of the data, and for the calibration.
 */
function createEdgeThinner(
  { sample: { n, panel }, satQueries: { rules } }: SearchContext,
  shape: DesignShape,
  graphs: Regressors[][],
  getProbability: EdgeProbability,
  random: Random,
): (index: number) => Regressors[] {
  const width = getColumnCount(shape);
  const getCell = (column: number, target: number): number =>
    column % width === shape.lagCount + 1 ? -1 : Math.floor(column / width) * n + target;
  const cellsByGraph = graphs.map((graph) =>
    [
      ...new Set(
        graph.flatMap(({ columns }, target) =>
          target < panel.inputs.length ? [] : columns.map((column) => getCell(column, target)),
        ),
      ),
    ]
      .filter((cell) => cell >= 0)
      .sort((a, b) => a - b),
  );
  const frequencies = createZeroMatrix(n);
  for (const cell of cellsByGraph.flat()) frequencies[cell] += 1 / graphs.length;
  const isDropped = (cell: number): boolean =>
    !isSelfLoop(n, cell) &&
    random() * frequencies[cell] > getProbability(panel.nodes[Math.floor(cell / n)], panel.nodes[cell % n]);
  return (index) => {
    const dropped = new Set(cellsByGraph[index].filter(isDropped));
    if (rules.computePenalty(cellsByGraph[index].filter((cell) => !dropped.has(cell))) === Infinity)
      return graphs[index];
    return graphs[index].map(({ columns, precisions }, target) => {
      const isKept = (_: number, k: number): boolean => !dropped.has(getCell(columns[k], target));
      return { columns: columns.filter(isKept), precisions: precisions.filter(isKept) };
    });
  };
}

/**
 * `count` draws from the distributed-lag model. The graphs come from chains on reweighted blocks of rows, as the edge
 * probabilities do, and the coefficients from all rows. An input follows its own past.
 */
export function* drawLagSystems(
  context: SearchContext,
  getProbability: EdgeProbability,
  count: number,
  random: Random,
): Coroutine<DrawGroup> {
  const { sample, lagCount, inflation, feasibleGraph: start } = context;
  const { n, transitionCount } = sample;
  const { rules: constraints } = context.satQueries;
  const [batch] = yield* createBatches(context, false);
  const { inputCount } = batch;
  const rowCount = (transitionCount * (1 - sample.missingShare)) / inflation.observed;
  const graphRowCount = countEffectiveRows(batch);
  const pooled = poolMoments(sample, lagCount, CURVE_LAGS.choice);
  const chainCount = Math.min(count / 2, clamp(CHAINS.pairs / n ** 2, CHAINS.min, CHAINS.max));
  const graphs: Regressors[][] = [];
  while (graphs.length < chainCount) {
    const moments = drawMoments(batch, random);
    const sampler = new LagSampler({ moments, rowCount: graphRowCount, inputCount, constraints, start }, random);
    yield* sampler.samplePosterior(SWEEP_COUNT);
    const inputTerm = sampler.table.self[FREE_SELF_TERM];
    graphs.push(
      range(n).map((target) =>
        target < inputCount
          ? {
              columns: inputTerm.columns.map((lag) => target * getColumnCount(batch.shape) + lag),
              precisions: inputTerm.precisions.map((precision) => precision / graphRowCount),
            }
          : sampler.fitRegression(target),
      ),
    );
  }
  const counts = { totalRowCount: rowCount, priorWeight: graphRowCount / rowCount };
  function* drawSystems(getGraph: (index: number) => Regressors[]): Coroutine<SystemDraw[]> {
    const draws: SystemDraw[] = [];
    while (draws.length < count) {
      const pairs = getGraph((draws.length / 2) % graphs.length).map((regressors, target) =>
        drawEquationPair(pooled.moments, counts, target, regressors, random),
      );
      for (const side of [0, 1])
        draws.push(
          buildDraw(
            pooled,
            pairs.map((pair) => pair[side]),
            constraints.signs,
          ),
        );
      yield;
    }
    return draws.slice(0, count);
  }
  const thinGraph = createEdgeThinner(context, batch.shape, graphs, getProbability, random);
  return {
    label: LAG_SPECIFICATION.name,
    stateCount: n,
    stepsPerRow: 1,
    draws: yield* drawSystems(thinGraph),
    predictiveDraws: yield* drawSystems((index) => graphs[index]),
  };
}
