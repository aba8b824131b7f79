import type { Coroutine } from '../../core/coroutine.ts';
import { InputError, quote } from '../../core/errors.ts';
import { MAX_REGIME_COEFFICIENTS, MAX_REGIMES } from '../limits.ts';
import { range } from '../numeric/matrix.ts';
import type { ChangePoint, LearnSettings, Series } from '../types.ts';
import { detectChangePoints } from './change-points.ts';
import type { Panel } from './panel.ts';
import type { PreparedSample } from './prepare.ts';
import { findBreakRows, getRowTime } from './row-times.ts';

const MAX_DETECTED_REGIMES = 5;
const MIN_REGIME_TRANSITIONS = 10;

/** The first row of a new regime. `regimes` holds the indices of the regime before it and of its own. */
export interface RegimeSwitch extends Omit<ChangePoint, 'edges'> {
  regimes: [number, number];
}

const getMaxRegimeCount = (n: number): number => Math.min(MAX_REGIMES, 1 + Math.floor(MAX_REGIME_COEFFICIENTS / n));

/** Maps each row of the panel through its recording's index and its index in the user's series. */
function mapRows<Value>(
  { sample: { panel }, series }: PreparedSample,
  getValue: (recording: number, row: number) => Value,
): Value[] {
  return panel.recordings.flatMap(({ start, end, index }) =>
    Array.from(panel.sourceRows.subarray(start, end), (row) => getValue(index, series[index].sourceRows?.[row] ?? row)),
  );
}

/** The name of each row's regime, from the labels of `allSeries` and from `breaks`. */
function labelKnownRegimes(prepared: PreparedSample, allSeries: Series[], breaks: (string | number)[]): string[] {
  const unlabeled = allSeries.find(({ regimes, columns }) => regimes?.length !== columns[0].length);
  if (unlabeled && allSeries.some(({ regimes }) => regimes))
    throw new InputError(`${unlabeled.name ?? 'Every recording'} must have one entry of "regimes" for each row.`);
  const breakRows = breaks.map((breakpoint) => findBreakRows(allSeries, breakpoint));
  return mapRows(prepared, (recording, row) => {
    const period = breaks.length > 0 ? `period ${1 + breakRows.filter((rows) => row >= rows[recording]).length}` : [];
    return [allSeries[recording].regimes?.[row] ?? [], period].flat().join(', ');
  });
}

function indexRegimes({ nodes, gaps }: Panel, labels: string[]): NonNullable<Panel['regimes']> {
  const indexByName = new Map<string, number>();
  const indices = Int32Array.from(labels, (label) => indexByName.getOrInsert(label, indexByName.size));
  const [names, maxCount] = [[...indexByName.keys()], getMaxRegimeCount(nodes.length)];
  if (names.length > maxCount)
    throw new InputError(
      `There are ${names.length} regimes; the limit for ${nodes.length} variables is ${maxCount}. Merge some of them.`,
    );
  const counts = names.map(() => 0);
  for (const [row, index] of indices.entries()) counts[index] += Number(gaps[row] > 0);
  const shortest = counts.indexOf(Math.min(...counts));
  if (counts[shortest] < MIN_REGIME_TRANSITIONS)
    throw new InputError(
      `The regime ${quote(names[shortest])} has ${counts[shortest]} transition(s); the minimum is ${MIN_REGIME_TRANSITIONS}. Merge it with another.`,
    );
  return { names, indices };
}

/**
 * Sets the regimes of the sample's panel: those that the user gives, or else those between the change points that are
 * detected in a single recording.
 */
export function* assignRegimes(
  prepared: PreparedSample,
  allSeries: Series[],
  { break: breaks = [] }: Pick<LearnSettings, 'break'>,
): Coroutine<void> {
  const { sample } = prepared;
  const { panel } = sample;
  const knownBreaks = breaks.filter((breakpoint) => breakpoint !== 'none');
  if (knownBreaks.length > 0 || allSeries.some(({ regimes }) => regimes)) {
    const regimes = indexRegimes(panel, labelKnownRegimes(prepared, allSeries, knownBreaks));
    if (regimes.names.length > 1) panel.regimes = { ...regimes, isKnown: true };
    return;
  }
  if (breaks.length > 0 || panel.recordings.length > 1) return;
  const starts = yield* detectChangePoints(sample, Math.min(MAX_DETECTED_REGIMES, getMaxRegimeCount(sample.n)) - 1);
  if (starts.length === 0) return;
  const indices = new Int32Array(panel.gaps.length);
  for (const [index, start] of starts.entries()) indices.fill(index + 1, start);
  panel.regimes = { names: range(starts.length + 1, 1).map((number) => `period ${number}`), indices };
}

export function listRegimeSwitches(prepared: PreparedSample, allSeries: Series[]): RegimeSwitch[] {
  const { regimes, recordings } = prepared.sample.panel;
  if (!regimes) return [];
  const { names, indices } = regimes;
  const sourceRows = mapRows(prepared, (_, row) => row);
  return recordings.flatMap(({ start, end, index, name }) =>
    range(end - start - 1, start + 1)
      .filter((row) => indices[row] !== indices[row - 1])
      .map((row) => ({
        row: sourceRows[row] + 1,
        time: getRowTime(allSeries[index], sourceRows[row]),
        recording: allSeries.length > 1 ? name : undefined,
        regime: names[indices[row]],
        regimes: [indices[row - 1], indices[row]],
      })),
  );
}
