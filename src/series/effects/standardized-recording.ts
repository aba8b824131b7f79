import { mean } from 'd3-array';
import { InputError, quote } from '../../core/errors.ts';
import { clamp } from '../numeric/matrix.ts';
import { listKinds, TRANSFORMERS } from '../preprocessing/column-transforms.ts';
import { getColumn } from '../preprocessing/recorded-columns.ts';
import { buildSeasonalBasis, selectRemovableCycles } from '../preprocessing/seasons.ts';
import { type Basis, createLinearTerm, evaluateFit, subtractFit } from '../preprocessing/standardization.ts';
import type { Series } from '../types.ts';
import type { Ensemble, SavedVariable } from './types.ts';

/** A recording keeps the saved level unless its own differs by this many standard errors. */
const LEVEL_SHIFT_THRESHOLD = 3;
/** A fitted line has this multiple of the variance of a mean, at its end. */
const TREND_VARIANCE_FACTOR = 4;

const invertDifference = TRANSFORMERS.difference.createInverse(() => new Float64Array());

type Preprocessing = Pick<Ensemble, 'variables' | 'isDetrended' | 'cycles' | 'baseline' | 'clock' | 'hasRegimes'>;

/** The map of one variable between the data's units and its scale, and its inverse. */
export function createScaleMaps({ scale, quantiles = [] }: Pick<SavedVariable, 'scale' | 'quantiles'>): {
  toScale(value: number): number;
  toUnits(value: number): number;
} {
  if (!scale) return { toScale: (value) => value, toUnits: (value) => value };
  const readValues = (): Float64Array => Float64Array.from(quantiles);
  const [mapColumn, invert] = [
    TRANSFORMERS[scale].createMapper(readValues),
    TRANSFORMERS[scale].createInverse(readValues),
  ];
  const toScale = (value: number): number => {
    const column = Float64Array.of(value);
    mapColumn(column, undefined);
    return column[0];
  };
  return { toScale, toUnits: (value) => invert(value, Number.NaN) };
}

/** The values of the columns that identify a recording in its file; else its name, or its number. */
export const getRecordingLabel = ({ name, keys }: Series & { keys?: Record<string, string> }, index: number): string =>
  keys ? Object.values(keys).join() : (name ?? String(index + 1));

export const clipValue = ({ isNonnegative }: SavedVariable, value: number): number =>
  isNonnegative ? Math.max(0, value) : value;

/** Throws unless `value` is missing or in the domain of the variable's scale. `location` starts the message. */
export function checkValue({ name, scale }: SavedVariable, value: number, location: string): void {
  const reason =
    typeof value !== 'number' || Math.abs(value) === Infinity
      ? 'is not a finite number'
      : scale && TRANSFORMERS[scale].checkValue?.(value)?.reason;
  if (reason) throw new InputError(`${location}, column ${quote(name)}: ${quote(value)} ${reason}.`);
}

/**
 * One recording in the units of an ensemble's draws, with the inverse map. Its baseline is the saved one if that
 * rests on more rows and its phase is known, and is otherwise fitted to the first `fittedRowCount` rows.
 */
export class StandardizedRecording {
  /** Row-major. NaN is missing. */
  readonly rows: Float64Array;
  /** In rows of the model, from 0. */
  readonly times: Float64Array;
  /** Each column on its scale, before differencing. */
  readonly levels: Float64Array[];
  /** The baseline's coefficients for each variable. */
  readonly coefficients: number[][];
  /** The standard error of each standardized baseline at the last row. */
  readonly baselineErrors: number[];
  readonly scaleMaps: ReturnType<typeof createScaleMaps>[];
  private readonly variables: SavedVariable[];
  private readonly basis: Basis;
  private readonly timeOffset: number;

  constructor(preprocessing: Preprocessing, series: Series, fittedRowCount = series.columns[0].length) {
    const { variables, isDetrended, cycles, baseline, clock, hasRegimes } = preprocessing;
    const [n, rowCount, label] = [variables.length, series.columns[0].length, series.name ?? 'The series'];
    const timeScale = clock?.unit && series.clock?.unit === clock.unit ? series.clock.step / clock.step : 1;
    const times = new Float64Array(rowCount).map(
      (_, row) => timeScale * (series.times ? series.times[row] - series.times[0] : row),
    );
    const rows = new Float64Array(rowCount * n);
    [this.variables, this.times, this.rows] = [variables, times, rows];
    this.scaleMaps = variables.map(createScaleMaps);
    this.levels = variables.map((variable, node) => {
      const values = getColumn(series, variable.name);
      const column = times.map((_, row) => {
        const value = values[row] ?? Number.NaN;
        if (variable.scale || !Number.isFinite(value)) checkValue(variable, value, `${label}, row ${row + 1}`);
        return value;
      });
      let levels = column;
      for (const kind of listKinds({ scale: variable.scale, isDifferenced: variable.isDifferenced === true })) {
        if (kind === 'difference') levels = column.slice();
        TRANSFORMERS[kind].createMapper(() => Float64Array.from(variable.quantiles ?? []))(column, times);
      }
      for (let row = 0; row < rowCount; row++) rows[row * n + node] = column[row];
      return levels;
    });

    const span = times[fittedRowCount - 1] + 1;
    const dates = series.dates ?? series.stamps;
    const [first, last] = baseline?.dates ?? [];
    const offset =
      baseline && dates && first !== undefined && last !== undefined
        ? Math.round(((dates[0] - first) / (last - first)) * (baseline.span - 1))
        : undefined;
    const isAligned = offset !== undefined || (!isDetrended && cycles.length === 0);
    const saved = baseline && isAligned && (span < baseline.span || hasRegimes) ? baseline : undefined;
    const baselineSpan = saved?.span ?? span;
    const removedCycles = selectRemovableCycles(cycles, baselineSpan);
    const lostCycle = baseline && cycles.find((cycle) => !removedCycles.includes(cycle));
    if (lostCycle)
      throw new InputError(
        `${label} spans ${span} rows, too few to find the phase of the model's cycle of ${lostCycle.rows} rows. Give a longer series.`,
      );
    const trend = createLinearTerm({ times: Float64Array.of(0, baselineSpan - 1) }, { start: 0, end: 2 });
    this.basis = [...(isDetrended ? [trend] : []), ...buildSeasonalBasis(removedCycles)];
    this.timeOffset = saved ? (offset ?? 0) : 0;
    const nodes = variables.map(({ name }) => name);
    this.coefficients = saved
      ? structuredClone(saved.coefficients)
      : subtractFit(
          { nodes, rows: rows.slice(0, fittedRowCount * n), times },
          { start: 0, end: fittedRowCount },
          this.basis,
        );
    for (let row = 0; row < rowCount; row++) {
      const baselines = this.computeBaselines(times[row]);
      for (let node = 0; node < n; node++)
        rows[row * n + node] = (rows[row * n + node] - baselines[node]) / variables[node].deviation;
    }
    this.baselineErrors = variables.map(({ deviation, persistence }, node) => {
      const getVariance = (count: number): number => clamp((1 + persistence) / (1 - persistence) / count, 0, 1);
      const level = saved ? (mean(times.subarray(0, fittedRowCount), (_, row) => rows[row * n + node]) ?? 0) : 0;
      // The positive-part James–Stein estimate of the shift from the saved level.
      const shift =
        level *
        Math.max(0, 1 - (LEVEL_SHIFT_THRESHOLD ** 2 * (hasRegimes ? 1 : getVariance(span))) / (level * level) || 0);
      this.coefficients[node][0] += shift * deviation;
      for (let cell = node; shift !== 0 && cell < rows.length; cell += n) rows[cell] -= shift;
      return Math.sqrt(getVariance(shift === 0 ? baselineSpan : span) * (isDetrended ? TREND_VARIANCE_FACTOR : 1));
    });
  }

  /** What is removed from each variable at `time`, on its scale. */
  computeBaselines(time: number): number[] {
    const terms = this.basis.map((term) => term(time + this.timeOffset));
    return this.coefficients.map((coefficients) => evaluateFit(coefficients, terms));
  }

  /** The inverse of the standardization, on the variable's scale. `previous` is the level in the row before. */
  restoreLevel(node: number, value: number, baseline: number, previous: number): number {
    const { deviation, isDifferenced } = this.variables[node];
    return isDifferenced ? invertDifference(baseline + deviation * value, previous) : baseline + deviation * value;
  }

  getRow(row: number): Float64Array {
    const n = this.variables.length;
    return this.rows.subarray(row * n, (row + 1) * n);
  }

  /** The time from the row before; 1 for the first. */
  getGap(row: number): number {
    return row > 0 ? this.times[row] - this.times[row - 1] : 1;
  }
}
