import type { Coroutine } from '../../core/coroutine.ts';
import type { Random } from '../../core/random.ts';
import { isSelfLoop } from '../models/constraints.ts';
import type { Model, Propagator } from '../models/model.ts';
import { sampleNormal } from '../numeric/distributions.ts';
import { createZeroMatrix, factorizeCholesky, multiplyMatrices, range } from '../numeric/matrix.ts';
import type { GraphFitter } from '../search/graph-fitter.ts';
import type { Responses } from '../types.ts';
import { chooseGlobalSign, type ReportedFit } from './coefficients.ts';

const DRAW_COUNT = 99;
/** The 0-based ranks of the draws that bound a 90% band. */
const BAND_RANKS = [4, 94];
const HORIZON_ROWS = 8;
const MAX_POINTS_PER_ROW = 4;
const MAX_CURVES = 144;
/** Up to this many variables every linked pair gets a curve. */
const MAX_ALL_PAIRS_VARIABLES = 12;
const MAX_SOURCES = 12;

/** For each time point, the state after a unit impulse in each of `sources`, with one column per source. */
function propagateImpulses(
  { size, matrix, stepsPerRow: stepsInRow, innovationOffset: echo = 0 }: Propagator,
  sources: number[],
  globalSign: number,
  stride: number,
): Float64Array[] {
  let state: Float64Array = new Float64Array(size * sources.length);
  for (const [column, source] of sources.entries())
    for (const index of [source, echo + source]) state[index * sources.length + column] = 1;
  const states = [state];
  const signedMatrix = matrix.map((value) => globalSign * value);
  for (let step = 1; step <= HORIZON_ROWS * stepsInRow; step++) {
    state = multiplyMatrices([size, size, sources.length], signedMatrix, state);
    if (step % stride === 0) states.push(state);
  }
  return states;
}

/**
 * Computes impulse responses, with bands from normal draws of the parameters around the fit, conditional on the graph.
 */
export function* computeImpulseResponses(
  fits: GraphFitter,
  model: Model,
  reported: ReportedFit,
  nodes: string[],
  random: Random,
): Coroutine<Responses | undefined> {
  const { getPropagator: propagator } = model;
  const { curvature, parameters, cells } = reported;
  if (!propagator || !curvature?.inverseHessian) return undefined;
  const { layout, dispersion } = fits;
  const { n } = layout;
  const getMagnitude = (cell: number): number => Math.abs(parameters[layout.parameterByCell[cell]]);
  const rankedCells = cells.filter((cell) => !isSelfLoop(n, cell)).sort((a, b) => getMagnitude(b) - getMagnitude(a));
  const sources =
    n <= MAX_ALL_PAIRS_VARIABLES
      ? range(n)
      : [...new Set(rankedCells.map((cell) => Math.floor(cell / n)))].slice(0, MAX_SOURCES);
  const fittedPropagator = propagator(parameters);
  const stride =
    fittedPropagator.stepsPerRow > 2 * MAX_POINTS_PER_ROW
      ? Math.floor(fittedPropagator.stepsPerRow / MAX_POINTS_PER_ROW)
      : 1;
  const globalSign = chooseGlobalSign(fits, model, reported);
  const pointEstimates = propagateImpulses(fittedPropagator, sources, globalSign, stride);
  const curves = sources
    .flatMap((from, column) => range(n).map((to) => ({ from, to, index: to * sources.length + column })))
    .filter(({ from, to, index }) =>
      n <= MAX_ALL_PAIRS_VARIABLES
        ? pointEstimates.slice(1).some((state) => state[index] !== 0)
        : rankedCells.includes(from * n + to),
    )
    .slice(0, MAX_CURVES);

  const activeParameters = [...layout.free, ...curvature.support];
  const factor = createZeroMatrix(activeParameters.length);
  if (curves.length === 0 || Number.isNaN(factorizeCholesky(activeParameters.length, curvature.inverseHessian, factor)))
    return undefined;
  const normals = new Float64Array(DRAW_COUNT * activeParameters.length).map(() => sampleNormal(random));
  const shifts = multiplyMatrices(
    [DRAW_COUNT, activeParameters.length, activeParameters.length],
    normals,
    factor,
    'right',
  );
  const sampledResponses = curves.map(() => pointEstimates.map(() => new Float64Array(DRAW_COUNT)));
  for (let draw = 0; draw < DRAW_COUNT; draw++) {
    const values = parameters.slice();
    for (const [k, index] of activeParameters.entries())
      values[index] += Math.sqrt(2 * dispersion) * shifts[draw * activeParameters.length + k] * layout.scales[index];
    for (const [point, state] of propagateImpulses(propagator(values), sources, globalSign, stride).entries())
      for (const [curve, { index }] of curves.entries()) sampledResponses[curve][point][draw] = state[index];
    yield;
  }
  const roundValue = (value: number): number => Number(value.toPrecision(3));
  return {
    rows: pointEstimates.map((_, point) => (point * stride) / fittedPropagator.stepsPerRow),
    curves: curves.map(({ from, to, index }, curve) => {
      const [low, high] = BAND_RANKS.map((rank) =>
        sampledResponses[curve].map((values) => roundValue(values.sort()[rank])),
      );
      return {
        from: nodes[from],
        to: nodes[to],
        values: pointEstimates.map((state) => roundValue(state[index])),
        low,
        high,
      };
    }),
  };
}
