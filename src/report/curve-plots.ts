import { formatNumber } from '../present/format.ts';
import type { Coefficient } from '../series/types.ts';
import { renderNote, renderSection } from './components.ts';
import type { Content } from './markup.ts';
import { renderPlots, type SmallPlot } from './small-plot.ts';

const MAX_PLOTS = 40;
/** The half-width of a 90% interval, in standard errors. */
const BAND_WIDTH = 1.645;

function createCurvePlot({ edge: [source, target], curve = [] }: Coefficient): SmallPlot {
  const x = curve.map(({ level }) => level);
  const shiftCurve = (errorCount: number): number[] => curve.map(({ value, error }) => value + errorCount * error);
  return {
    caption: `${target}, by ${source === target ? 'its own past' : source}`,
    label: `The effect of ${source} on ${target} at each level of ${source}`,
    layers: [
      { kind: 'band', x, y: shiftCurve(-BAND_WIDTH), upper: shiftCurve(BAND_WIDTH) },
      { kind: 'line', x, y: shiftCurve(0) },
    ],
  };
}

export function renderCurves(coefficients: Coefficient[]): Content {
  const curved = coefficients.filter(({ curve }) => curve);
  return (
    curved.length > 0 &&
    renderSection(
      'Nonlinear effects',
      renderNote([
        'In “B, by A”, the line is the effect on B of A at each level instead of at its mean, summed over lags and in the data’s units. The band holds 90%, if the best graph is right.',
        curved.length > MAX_PLOTS &&
          ` These are the first ${MAX_PLOTS} of the ${formatNumber(curved.length)} in the JSON result.`,
      ]),
      renderPlots(curved.slice(0, MAX_PLOTS).map(createCurvePlot), 'narrow'),
    )
  );
}
