import { mean, variance } from 'd3-array';
import type { Coroutine } from '../../../core/coroutine.ts';
import { range, sumValues } from '../../numeric/matrix.ts';
import { getColumn } from '../../preprocessing/recorded-columns.ts';
import type { Series } from '../../types.ts';
import { selectForecaster } from '../ensemble.ts';
import { createPredictor } from '../one-step.ts';
import { ReferenceAutoregression } from '../reference-autoregression.ts';
import { StandardizedRecording } from '../standardized-recording.ts';
import { roundValue } from '../statistics.ts';
import type { HeldOutCheck, HeldOutErrors, SavedModel } from '../types.ts';
import { getRowCount, sliceSeries } from './resampling.ts';

const METHODS = ['model', 'autoregression', 'vectorAutoregression'] as const;

/** The fractions of each recording that are predicted, each by a model of the rows before. */
export const FOLDS = [
  { from: 0.5, to: 0.75 },
  { from: 0.75, to: 1 },
];

/** A model that was learned from each recording up to the fraction `from` of its rows, to be tested up to `to`. */
export interface Fold {
  model: SavedModel;
  from: number;
  to: number;
}

/** The sums over one variable's held-out values. */
type Totals = HeldOutErrors & { count: number; coveredCount: number };

function* scoreFold(allSeries: Series[], { model, from, to }: Fold, totals: Map<string, Totals>): Coroutine<number> {
  const ensemble = selectForecaster(model);
  const { variables } = ensemble;
  const n = variables.length;
  const splits = allSeries
    .map((whole) => {
      const series = sliceSeries(whole, 0, to);
      const columns = variables.map(({ name }) =>
        series.nodes.includes(name) ? getColumn(series, name) : new Float64Array(getRowCount(series)).fill(Number.NaN),
      );
      return { series, columns, trainingCount: Math.round(from * getRowCount(whole)) };
    })
    .filter(({ series, trainingCount }) => trainingCount > 0 && trainingCount < getRowCount(series));
  const joint = new ReferenceAutoregression(splits).predictHeldOutRows();
  const separate = range(n).map((node) =>
    new ReferenceAutoregression(
      splits.map((split) => ({ ...split, columns: [split.columns[node]] })),
    ).predictHeldOutRows(),
  );
  const predictRows = createPredictor(ensemble);
  for (const [index, { series, columns, trainingCount }] of splits.entries()) {
    const recording = new StandardizedRecording(ensemble, series, trainingCount);
    const { mean: predicted, lower, upper } = yield* predictRows(recording, trainingCount, getRowCount(series));
    for (const [node, { name, isInput }] of variables.entries()) {
      for (let row = 0, cell = node; !isInput && cell < predicted.length; row++, cell += n) {
        const value = columns[node][trainingCount + row];
        if (Number.isNaN(value - predicted[cell])) continue;
        const sums = totals.getOrInsertComputed(name, () => ({
          model: 0,
          autoregression: 0,
          vectorAutoregression: 0,
          count: 0,
          coveredCount: 0,
        }));
        sums.model += (value - predicted[cell]) ** 2;
        sums.autoregression += (value - separate[node][index][row]) ** 2;
        sums.vectorAutoregression += (value - joint[index][cell]) ** 2;
        sums.coveredCount += Number(value >= lower[cell] && value <= upper[cell]);
        sums.count++;
      }
    }
  }
  return sumValues(splits.map(({ series, trainingCount }) => getRowCount(series) - trainingCount));
}

const mapMethods = (getMeanSquare: (method: keyof HeldOutErrors) => number): HeldOutErrors =>
  Object.fromEntries(
    METHODS.map((method) => [method, roundValue(Math.sqrt(getMeanSquare(method)))]),
  ) as unknown as HeldOutErrors;

/** The errors of one row ahead over all `folds`, for those of `nodes` that are predicted. */
export function* scoreHeldOut(series: Series[], nodes: string[], folds: Fold[]): Coroutine<HeldOutCheck> {
  const totals = new Map<string, Totals>();
  let rowCount = 0;
  for (const fold of folds) rowCount += yield* scoreFold(series, fold, totals);
  const scored = nodes.flatMap((node) => {
    const sums = totals.get(node);
    const spread = mean(series, (recording) => variance(Array.from(getColumn(recording, node))));
    return sums && spread ? [{ node, sums, spread }] : [];
  });
  return {
    rowCount,
    errors: mapMethods((method) => mean(scored, ({ sums, spread }) => sums[method] / sums.count / spread) as number),
    coverage: roundValue(
      sumValues(scored.map(({ sums }) => sums.coveredCount)) / sumValues(scored.map(({ sums }) => sums.count)),
    ),
    variables: scored.map(({ node, sums }) => ({ node, ...mapMethods((method) => sums[method] / sums.count) })),
  };
}
