import { extent, max } from 'd3-array';
import { formatNumber } from '../present/format.ts';
import type { EffectCurve } from '../series/effects/types.ts';
import type { LearnResult, Response } from '../series/types.ts';
import { renderNote, renderSection } from './components.ts';
import type { Content } from './markup.ts';
import { renderPlots, type SmallPlot } from './small-plot.ts';

const MAX_PLOTS = 20;

const getPeakMagnitude = ({ values }: Response): number => max(values, Math.abs) ?? 0;

export function createResponsePlot(
  { source, target, estimate, lower, upper }: EffectCurve,
  times: number[],
  coveredValues = [0],
): SmallPlot {
  return {
    caption: `${target}, after ${source}`,
    label: `The impulse response of ${target} to ${source}`,
    layers: [
      { kind: 'band', x: times, y: lower, upper },
      { kind: 'line', x: times, y: estimate },
    ],
    coveredValues,
  };
}

/** The MAX_PLOTS largest impulse responses between distinct variables, on a common scale. */
export function renderImpulseResponses({ responses, best }: LearnResult): Content {
  const curves = (responses?.curves ?? [])
    .filter(({ from, to }) => from !== to)
    .sort((a, b) => getPeakMagnitude(b) - getPeakMagnitude(a));
  if (!responses || curves.length === 0) return false;
  const plottedCurves = curves.slice(0, MAX_PLOTS);
  const range = extent([0, ...plottedCurves.flatMap(({ low, high }) => [...low, ...high])]) as number[];
  return renderSection(
    'Impulse responses',
    renderNote([
      'In “B, after A”, A gets an impulse of one standard deviation. The line is the impulse response of B, by every path, in its own standard deviations. Time runs in rows of the data. The band holds 90%, if the best graph is right.',
      best.coefficients.some(({ signGroup }) => signGroup !== undefined) &&
        ' Where the data leave the sign of a coefficient open, they leave open the signs between whole rows too.',
      curves.length > plottedCurves.length &&
        ` These are the ${plottedCurves.length} largest of the ${formatNumber(curves.length)} in the JSON result.`,
    ]),
    renderPlots(
      plottedCurves.map(({ from, to, values, low, high }) =>
        createResponsePlot(
          { source: from, target: to, estimate: values, lower: low, upper: high },
          responses.rows,
          range,
        ),
      ),
      'narrow',
    ),
  );
}
