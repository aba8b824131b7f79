import { checkGraph, isRecord } from '../../core/check-graph.ts';
import { InputError, quote } from '../../core/errors.ts';
import { getLogPatterns } from '../../core/log-patterns.ts';
import { MAX_VARIABLES } from '../limits.ts';
import { range } from '../numeric/matrix.ts';
import type { Clock, Series, TransformOptions } from '../types.ts';
import { type ColumnTransform, listKinds, resolveTransforms, TRANSFORMERS } from './column-transforms.ts';
import { computeGaps } from './gaps.ts';
import { matchNames } from './match-names.ts';
import { getColumn, type InspectedSeries } from './recorded-columns.ts';

const MIN_TRANSITIONS = 6;
const MIN_VALUES_PER_COLUMN = 4;

/** The rows of a panel in [`start`, `end`). */
export interface Recording {
  start: number;
  end: number;
  name: string;
  /** Its index in the input series. */
  index: number;
}

/** Validated recordings, concatenated. Serializable, so it can be sent to a worker. */
export interface Panel {
  /** In a canonical order derived from the data, so that results do not depend on the column order. */
  nodes: string[];
  /** The nodes in the user's order. */
  names: string[];
  /** The indices of the exogenous nodes. */
  inputs: number[];
  /** Row-major values. NaN is a missing cell. */
  rows: Float64Array;
  /** For each row, its time in steps. */
  times: Float64Array;
  /** For each row, the steps since the previous row; 0 if unknown or long enough to imply independence. */
  gaps: Float64Array;
  /** For each row, its index in the source series. */
  sourceRows: Int32Array;
  recordings: Recording[];
  /** For each node, the size of one unit of `rows` in the data's units. */
  scales: number[];
  /** True if a linear trend, and not only the mean, was removed from each recording. */
  isDetrended: boolean;
  /** For each node, its mean before centering, in the data's units. */
  means?: number[];
  /** For each cell, the seasons and trends that were subtracted from it, in the units of `rows`. */
  baselines?: Float32Array;
  /** The regimes, between which the coefficients may differ, and for each row the index of its own. */
  regimes?: { names: string[]; indices: Int32Array; isKnown?: boolean };
  /** The sets of nodes that were set from outside, and for each row the index of its own. */
  interventions?: { targets: number[][]; indices: Int32Array };
  clock?: Clock;
}

function checkShape(series: Series, label: string, nodes: string[] | undefined): void {
  if (!isRecord(series) || !Array.isArray(series.nodes) || !Array.isArray(series.columns)) {
    throw new InputError(`${label} must be an object with "nodes" and "columns".`);
  }
  if (series.nodes.length > MAX_VARIABLES) {
    throw new InputError(
      `${label} has ${series.nodes.length} variables; the limit is ${MAX_VARIABLES}. Select a subset with --columns, or use --transpose if the variables are in rows.`,
    );
  }
  checkGraph({ nodes: series.nodes, directed: [] });
  const { columns, times } = series;
  if (
    columns.length !== series.nodes.length ||
    columns.some((column) => !(column?.length === columns[0]?.length && column))
  ) {
    throw new InputError(`${label} must have one entry of "columns" for each node, all of equal length.`);
  }
  if (times && times.length !== columns[0].length)
    throw new InputError(
      `${label} must have one entry of "times" for each row; found ${times.length} for ${columns[0].length} rows.`,
    );
  for (let row = 0; times && row < times.length; row++) {
    if (!(Number.isFinite(times[row]) && (row === 0 || times[row] > times[row - 1])))
      throw new InputError(
        `${label}, row ${row + 1}: the time ${quote(times[row])} must be finite and greater than the previous time.`,
      );
  }
  const hasSharedColumns =
    nodes === undefined || series.nodes.filter((name) => nodes.includes(name)).length * 2 > nodes.length;
  const mismatchedName =
    nodes?.find((name) => !series.nodes.includes(name)) ?? series.nodes.find((name) => !nodes?.includes(name));
  if (!hasSharedColumns) {
    throw new InputError(
      `${label} and the first recording differ in the column ${quote(mismatchedName)}. Select the common columns with --columns.`,
    );
  }
}

export function checkLength({ nodes, names, rows, gaps, recordings }: Panel, messagePrefix: string): void {
  const n = nodes.length;
  const transitions = gaps.reduce((count, gap) => count + Number(gap > 0), 0);
  const minTransitions = Math.ceil(MIN_TRANSITIONS + recordings.length + n / 4);
  if (transitions < minTransitions) {
    const remedy = n > gaps.length ? 'If the variables are in rows, use --transpose. Otherwise add' : 'Add';
    throw new InputError(
      `${messagePrefix}Too few rows: ${n} variable(s) need ${minTransitions} transitions from one row to the next, and the ${gaps.length} rows contain ${transitions}. ${remedy} rows, or choose fewer variables with --columns.`,
    );
  }
  const isSparse = (name: string): boolean => {
    let count = 0;
    for (let index = nodes.indexOf(name); index < rows.length && count < MIN_VALUES_PER_COLUMN; index += n)
      if (!Number.isNaN(rows[index])) count++;
    return count < MIN_VALUES_PER_COLUMN;
  };
  const sparseNames = names.filter(isSparse).map(quote);
  if (sparseNames.length > 0) {
    throw new InputError(
      `${messagePrefix}Too few rows have a value in ${sparseNames.join(', ')} (minimum ${MIN_VALUES_PER_COLUMN}): remove ${sparseNames.length > 1 ? 'them' : 'it'} with --exclude.`,
    );
  }
}

/** Copies column `name`, whose values must be in the domain of `kind`. It is all NaN if `series` lacks it. */
function readColumn(
  series: InspectedSeries,
  label: string,
  name: string,
  kind?: keyof typeof TRANSFORMERS,
): Float64Array {
  const sourceColumn = getColumn(series, name);
  const checkValue = kind && TRANSFORMERS[kind].checkValue;
  const column = new Float64Array(series.columns[0].length).fill(Number.NaN);
  for (let row = 0; row < sourceColumn.length; row++) {
    const value = sourceColumn[row] ?? Number.NaN;
    const isValid = typeof value === 'number' && Math.abs(value) !== Infinity;
    const violation = isValid && checkValue?.(value);
    if (!isValid || violation) {
      const reason = violation
        ? `${violation.reason}. Use --transform ${quote(`${name}=${violation.alternative}`)} instead.`
        : 'is not a finite number. Write NaN for a missing value.';
      const rowNumber = (series.sourceRows?.[row] ?? row) + 1;
      throw new InputError(`${label}, row ${rowNumber}, column ${quote(name)}: ${quote(value)} ${reason}`);
    }
    column[row] = value;
  }
  return column;
}

/** Returns a function that reads column `name` of the recording at an index, with `transform` applied. */
function createColumnReader(
  allSeries: Series[],
  name: string,
  transform: ColumnTransform,
): (index: number) => Float64Array {
  const kinds = listKinds(transform);
  const readValues = (index: number): Float64Array =>
    readColumn(allSeries[index], getLabel(allSeries[index], index), name, kinds[0]);
  const readAllValues = (): Float64Array => Float64Array.from(allSeries.flatMap((_, index) => [...readValues(index)]));
  const mappers = kinds.map((kind) => TRANSFORMERS[kind].createMapper(readAllValues));
  return (index) => {
    const column = readValues(index);
    for (const mapColumn of mappers) mapColumn(column, allSeries[index].times);
    return column;
  };
}

/** The prefix of a message about all the recordings. */
export function formatMessagePrefix(series: Series | Series[]): string {
  const [{ name }, ...otherSeries] = [series].flat();
  return name === undefined ? '' : `${name}${otherSeries.length ? ` and ${otherSeries.length} more` : ''}: `;
}

/** Rescales recordings with different sampling intervals to the shortest interval. */
function findCommonClock(allSeries: Series[]): { clock?: Clock; timeScales: number[] } {
  const clocks = allSeries.map(({ clock }) => clock);
  const unit = clocks[0]?.unit;
  if (unit === undefined || clocks.some((clock) => clock?.unit !== unit))
    return { clock: clocks[0], timeScales: allSeries.map(() => 1) };
  const clock = (clocks as Clock[]).reduce((finest, candidate) => (candidate.step < finest.step ? candidate : finest));
  return { clock, timeScales: (clocks as Clock[]).map(({ step }) => step / clock.step) };
}

/** A hash of `column` that is invariant to scale and offset, and rarely collides. */
function computeFingerprint(column: Float64Array): number {
  const values = column.subarray(0, 2000).filter((value) => !Number.isNaN(value));
  let [weightedSum, total] = [0, 0];
  for (let index = 1; index < values.length; index++) {
    const change = Math.abs(values[index] - values[index - 1]);
    weightedSum += ((index * 37) % 101) * change;
    total += change;
  }
  return weightedSum / total || 0;
}

const getLabel = (series: Series, index: number): string => series?.name ?? `Series ${index + 1}`;

/** Returns `series` as a list. Throws unless each recording has a valid shape. */
export function checkRecordings(series: Series | Series[]): Series[] {
  const allSeries = [series].flat();
  if (allSeries.length === 0) throw new InputError('Expected at least one series; received none.');
  for (const [index, recording] of allSeries.entries())
    checkShape(recording, getLabel(recording, index), index > 0 ? allSeries[0].nodes : undefined);
  return allSeries;
}

/** The columns of all recordings in the user's order, and the exogenous ones among them. */
export function listColumns(allSeries: Series[], options: TransformOptions): { names: string[]; inputs: Set<string> } {
  const names = [...new Set(allSeries.flatMap(({ nodes }) => nodes))];
  const patterns = [...getLogPatterns(options.inputs ?? [], names), ...allSeries.flatMap(({ inputs }) => inputs ?? [])];
  return { names, inputs: matchNames(patterns, names, 'inputs') };
}

/** Validates `series` and applies the transforms of `options`, without standardizing. */
export function buildPanel(series: Series | Series[], options: TransformOptions, excludedNames: string[] = []): Panel {
  const allSeries = checkRecordings(series);
  const labels = allSeries.map(getLabel);
  const { names: allNames, inputs: allInputs } = listColumns(allSeries, options);
  const transforms = resolveTransforms(options, allNames);
  const names = allNames.filter((name) => !excludedNames.includes(name));
  const inputs = allInputs.intersection(new Set(names));
  if (inputs.size === names.length)
    throw new InputError('Every variable is an input. Remove at least one from --inputs.');
  const readers = Object.fromEntries(
    names.map((name) => [name, createColumnReader(allSeries, name, transforms[name])]),
  );
  const fingerprints = new Map(names.map((name) => [name, computeFingerprint(readers[name](0))]));
  const getSortKey = (name: string): number => (fingerprints.get(name) as number) - (inputs.has(name) ? 1000 : 0);
  const nodes = names.toSorted((a, b) => getSortKey(a) - getSortKey(b) || (a < b ? -1 : 1));

  const n = nodes.length;
  const maxRowCount = allSeries.reduce((sum, { columns }) => sum + columns[0].length, 0);
  const [rows, times, elapsed] = [
    new Float64Array(maxRowCount * n),
    new Float64Array(maxRowCount),
    new Float64Array(maxRowCount),
  ];
  const sourceRows = new Int32Array(maxRowCount);
  const { clock, timeScales } = findCommonClock(allSeries);
  const recordings: Recording[] = [];
  let end = 0;
  for (const [index, recording] of allSeries.entries()) {
    const [start, { length }] = [end, recording.columns[0]];
    for (const [node, name] of nodes.entries()) {
      const column = readers[name](index);
      for (let row = 0; row < length; row++) rows[(start + row) * n + node] = column[row];
    }
    let isContiguous = false;
    for (let row = 0; row < length; row++) {
      const offset = (start + row) * n;
      let isEmpty = true;
      for (let node = 0; isEmpty && node < n; node++) isEmpty = Number.isNaN(rows[offset + node]);
      if (!isEmpty) {
        if (offset !== end * n) rows.copyWithin(end * n, offset, offset + n);
        times[end] = (recording.times?.[row] ?? row) * timeScales[index];
        elapsed[end] = isContiguous ? times[end] - times[end - 1] : 0;
        sourceRows[end++] = row;
      }
      isContiguous = !isEmpty;
    }
    if (end > start) recordings.push({ start, end, name: labels[index], index });
  }
  return {
    nodes,
    names,
    inputs: range(inputs.size),
    rows: rows.subarray(0, end * n),
    times: times.subarray(0, end),
    gaps: computeGaps(elapsed.subarray(0, end)),
    sourceRows: sourceRows.subarray(0, end),
    recordings,
    scales: nodes.map(() => 1),
    isDetrended: false,
    clock,
  };
}

export function findMissingCells({ rows }: Pick<Panel, 'rows'>): number[] {
  const cells: number[] = [];
  for (let index = 0; index < rows.length; index++) if (Number.isNaN(rows[index])) cells.push(index);
  return cells;
}
