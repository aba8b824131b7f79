import { quote } from '../../core/errors.ts';
import type { Inventory } from './inventory.ts';
import type { ReadAllOptions, Recording } from './options.ts';
import { formatTruncatedList } from './sheet.ts';

/** A column with fewer values than this, in at most MAX_EVENT_FRACTION of the rows, only marks events. */
const MIN_VALUE_COUNT = 10;
const MAX_EVENT_FRACTION = 0.05;
/** If the other recordings have at least this fraction of zeros, as counts do, a recording of zeros is valid. */
const MIN_VALID_ZERO_FRACTION = 0.1;

/** Returns why `values` contain no information about dynamics, or undefined if they do. */
export function findDeadReason(values: Float64Array): string | undefined {
  const maxEventCount = Math.min(MIN_VALUE_COUNT - 1, MAX_EVENT_FRACTION * values.length);
  const firstValue = values.find((value) => !Number.isNaN(value));
  let [valueCount, isConstant] = [0, true];
  for (const value of values) {
    if (Number.isNaN(value)) continue;
    isConstant &&= value === firstValue;
    if (++valueCount > maxEventCount && !isConstant) return;
  }
  return valueCount === 0 ? 'empty' : valueCount > maxEventCount ? 'constant' : 'rare events';
}

const getColumn = ({ nodes, columns }: Recording, name: string): Float64Array | undefined =>
  columns[nodes.indexOf(name)] as Float64Array | undefined;

const isAllZero = (values: Float64Array): boolean =>
  values.every((value) => value === 0 || Number.isNaN(value)) && values.includes(0);

/** Atlas tools write zeros for a region outside the field of view. Replaces them by NaN in place. */
function replaceZeroColumns(recordings: Recording[], name: string, inventory: Inventory): void {
  const columns = recordings.map((recording) => getColumn(recording, name) ?? new Float64Array());
  const zeroIndices = new Set(columns.keys().filter((index) => isAllZero(columns[index])));
  if (zeroIndices.size === 0) return;
  let [zeroCount, valueCount] = [0, 0];
  for (const column of columns.filter((_, index) => !zeroIndices.has(index))) {
    zeroCount += column.filter((value) => value === 0).length;
    valueCount += column.filter(Number.isFinite).length;
  }
  if (zeroCount >= MIN_VALID_ZERO_FRACTION * valueCount) return;
  const labels = [...zeroIndices].map((index) => {
    columns[index].fill(Number.NaN);
    const { name: file, keys = {} } = recordings[index];
    return [file, ...Object.values(keys).map(quote)].filter(Boolean).join(' ') || `recording ${index + 1}`;
  });
  inventory.addNote(
    `${quote(name)} is 0 throughout ${formatTruncatedList(labels)}, and is read as missing there; --missing none keeps it.`,
  );
}

/**
 * Removes the columns in `reasonByName` from `recordings`, unless no variable would remain. A variable that is 0
 * throughout a recording becomes missing in it, unless it may have been knocked out.
 */
export function excludeDeadColumns(
  recordings: Recording[],
  reasonByName: Map<string, string>,
  { missing, interventions }: ReadAllOptions,
  inventory: Inventory,
): Recording[] {
  const inputs = new Set(recordings.flatMap((recording) => recording.inputs ?? []));
  const liveNames = new Set(recordings.flatMap(({ nodes }) => nodes)).difference(inputs).difference(reasonByName);
  if (liveNames.size === 0) return recordings;
  for (const [name, reason] of reasonByName) inventory.exclude(reason, [{ name }]);
  if (!missing?.includes('none') && !interventions && recordings.length > 1)
    for (const name of liveNames) replaceZeroColumns(recordings, name, inventory);
  return recordings.map((recording) => ({
    ...recording,
    nodes: recording.nodes.filter((name) => !reasonByName.has(name)),
    columns: recording.columns.filter((_, index) => !reasonByName.has(recording.nodes[index])),
  }));
}
