import type { Series } from '../types.ts';
import type { Panel } from './panel.ts';
import { getColumn } from './recorded-columns.ts';

/** A step switches once in a recording, and a pulse twice. */
const MAX_SWITCHES_PER_RECORDING = 2;
/** In shorter recordings a binary response stays within MAX_SWITCHES_PER_RECORDING by chance. */
const MIN_ROWS_PER_SWITCH = 10;

/** The rows at which `column` differs from its last value, or undefined if it has a value other than 0 and 1. */
function listSwitches(column: ArrayLike<number>): number[] | undefined {
  const switches: number[] = [];
  for (let row = 0, previous = Number.NaN; row < column.length; row++) {
    const value = column[row] ?? Number.NaN;
    if (Number.isNaN(value)) continue;
    if (value !== 0 && value !== 1) return undefined;
    if (value === 1 - previous) switches.push(row);
    previous = value;
  }
  return switches;
}

/** `indicator` is a 0/1 step or pulse, and `binary` any other 0/1 column. */
function classifyColumn(allSeries: Series[], name: string): 'indicator' | 'binary' | 'other' {
  let [switchCount, maxSwitchCount, rowCount] = [0, 0, 0];
  for (const series of allSeries) {
    const column = getColumn(series, name);
    const switches = listSwitches(column);
    if (!switches) return 'other';
    switchCount += switches.length;
    maxSwitchCount = Math.max(maxSwitchCount, switches.length);
    rowCount += column.length;
  }
  const isRare = maxSwitchCount <= MAX_SWITCHES_PER_RECORDING && rowCount >= MIN_ROWS_PER_SWITCH * switchCount;
  return switchCount > 0 && isRare ? 'indicator' : 'binary';
}

/**
 * The 0/1 steps and pulses among `names`. There are none unless a third of `names` are not 0/1: in a system of binary
 * signals, one that rarely switches is as likely to be a response.
 */
export function findIndicators(allSeries: Series[], names: string[]): string[] {
  const { indicator = [], other = [] } = Object.groupBy(names, (name) => classifyColumn(allSeries, name));
  return 3 * other.length >= names.length ? indicator : [];
}

/** The rows of `panel` at which a step or pulse input switches, and the rows after them. */
export function findSwitchRows(allSeries: Series[], { nodes, inputs, recordings, sourceRows }: Panel): Set<number> {
  const names = inputs.map((node) => nodes[node]).filter((name) => classifyColumn(allSeries, name) === 'indicator');
  const rows = recordings.flatMap(({ start, end, index }) =>
    names
      .flatMap((name) => listSwitches(getColumn(allSeries[index], name)) ?? [])
      .flatMap((sourceRow) => {
        const offset = sourceRows.subarray(start, end).indexOf(sourceRow);
        return offset < 0 ? [] : [start + offset, start + offset + 1];
      }),
  );
  return new Set(rows);
}
