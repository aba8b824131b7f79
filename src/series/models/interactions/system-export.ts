import { deviation, mean } from 'd3-array';
import type { SystemDraw, SystemShape } from '../../effects/types.ts';
import { range } from '../../numeric/matrix.ts';
import { TICKS_PER_STEP } from '../../preprocessing/gaps.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { ParameterLayout, Parameters } from '../layout.ts';
import { getLaggedRow } from './terms.ts';

/** The system at `parameters`. Its intercepts and noise are the means and deviations of the residuals. */
export function exportInteractionSystem(
  sample: Sample,
  layout: ParameterLayout,
  isContinuous: boolean,
  parameters: Parameters,
): { shape: SystemShape; draw: SystemDraw } {
  const { n, panel, imputedRows: rows } = sample;
  const ends = sample.filterTestedRows(sample.getMoments(1).groups[0].ends);
  const draw = { terms: [], products: [], intercepts: [], noise: [] } as Omit<Required<SystemDraw>, 'measurementNoise'>;
  const residuals = range(n).map((node) =>
    Float64Array.from(ends, (end) => rows[end * n + node] - (isContinuous ? rows[(end - 1) * n + node] : 0)),
  );
  const addTerm = (target: number, factors: number[], lag: number, value: number): void => {
    const [first, second] = factors;
    if (factors.length > 1) draw.products.push([target, first, second, lag, value]);
    else draw.terms.push([target, first, lag, value]);
    const getValue = (row: number): number => rows[row * n + first] * (factors.length > 1 ? rows[row * n + second] : 1);
    for (let index = 0; index < ends.length; index++) {
      const lagged = getValue(getLaggedRow(panel.gaps, ends[index], lag));
      residuals[target][index] -= value * (isContinuous ? (lagged + getValue(ends[index])) / 2 : lagged);
    }
  };
  for (const input of panel.inputs) {
    const persistence = sample.persistence[input];
    addTerm(input, [input], 1, isContinuous ? (2 * (persistence - 1)) / (persistence + 1) : persistence);
  }
  for (const index of layout.optional.filter((parameter) => parameters[parameter] !== 0)) {
    const target = layout.cells[index] % n;
    const { factors = [target], lag = 1 } = layout.describeParameter(index);
    addTerm(target, factors, lag, parameters[index]);
  }
  for (const [node, values] of residuals.entries()) {
    draw.intercepts.push(mean(values) ?? 0);
    draw.noise.push([node, node, deviation(values) ?? 0]);
  }
  return { shape: { stateCount: n, stepsPerRow: isContinuous ? TICKS_PER_STEP : 1, isContinuous }, draw };
}
