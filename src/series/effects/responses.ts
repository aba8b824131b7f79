import { addScaled, type Matrix, range } from '../numeric/matrix.ts';
import { countShocks, linearizeDraw, Simulator, writeLoadings } from './simulator.ts';
import type { SavedVariable, SystemDraw, SystemShape } from './types.ts';

/**
 * Calls `visit` with the response of the levels of `variables` at each system step from 0 to `stepCount`, a row for
 * each variable. `simulator.forcing` holds the `width` impulses.
 */
function traceResponse(
  variables: SavedVariable[],
  simulator: Simulator,
  { width, stepsPerRow, stepCount }: { width: number; stepsPerRow: number; stepCount: number },
  visit: (response: Matrix, step: number) => void,
): void {
  const differenced = range(variables.length).filter((node) => variables[node].isDifferenced);
  const levels = range(differenced.length > 0 ? stepsPerRow : 0).map(() => new Float64Array(variables.length * width));
  simulator.applyImpulse();
  for (let step = 0; step <= stepCount; step++) {
    if (step > 0) simulator.advanceStep();
    let response = simulator.current.subarray(0, variables.length * width);
    if (differenced.length > 0) {
      const previous = levels[step % stepsPerRow];
      response = levels[step % stepsPerRow] = response.slice();
      for (const node of differenced)
        addScaled(response.subarray(node * width), 1, previous.subarray(node * width, (node + 1) * width));
    }
    visit(response, step);
  }
}

/** For each of `pairs`, `[source, target]`, the response to a unit impulse at each system step of `rowCount` rows. */
export function computeResponses(
  variables: SavedVariable[],
  shape: SystemShape,
  draw: SystemDraw,
  pairs: number[][],
  rowCount: number,
): Float64Array[] {
  const { stepsPerRow, innovationOffset = 0 } = shape;
  const sources = [...new Set(pairs.map(([source]) => source))];
  const [width, stepCount] = [sources.length, rowCount * stepsPerRow];
  const simulator = new Simulator(shape, linearizeDraw(draw), width);
  for (const [column, source] of sources.entries())
    for (const state of [source, innovationOffset + source]) simulator.forcing[state * width + column] = 1;
  const cells = pairs.map(([source, target]) => target * width + sources.indexOf(source));
  const curves = pairs.map(() => new Float64Array(stepCount + 1));
  traceResponse(variables, simulator, { width, stepsPerRow, stepCount }, (response, step) => {
    for (let index = 0; index < cells.length; index++) curves[index][step] = response[cells[index]];
  });
  return curves;
}

/** The share of each variable's forecast error variance after `rowCount` rows that is due to each one's own shocks. The row is the source. */
export function decomposeVariance(
  variables: SavedVariable[],
  shape: SystemShape,
  draw: SystemDraw,
  rowCount: number,
): Matrix {
  const [n, { stepsPerRow }] = [variables.length, shape];
  const width = Math.max(n, countShocks(draw.noise));
  const simulator = new Simulator(shape, linearizeDraw(draw), width);
  writeLoadings(simulator.forcing, draw.noise, width);
  const squares = new Float64Array(n * width);
  traceResponse(variables, simulator, { width, stepsPerRow, stepCount: rowCount * stepsPerRow - 1 }, (response) => {
    for (let cell = 0; cell < squares.length; cell++) squares[cell] += response[cell] * response[cell];
  });
  const shares = new Float64Array(n * n);
  for (let target = 0; target < n; target++) {
    const total = squares.subarray(target * width, (target + 1) * width).reduce((sum, value) => sum + value, 0);
    for (let source = 0; source < n; source++)
      shares[source * n + target] = squares[target * width + source] / total || 0;
  }
  return shares;
}

/** The running sums of `curve` over whole rows. */
export function accumulateRows(curve: Float64Array, stepsPerRow: number): Float64Array {
  const sums = curve.slice();
  for (let step = stepsPerRow; step < sums.length; step++) sums[step] += sums[step - stepsPerRow];
  return sums;
}
