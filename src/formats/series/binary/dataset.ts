// Finds the series among arrays with named dimensions, as in NetCDF.

import { InputError, quote } from '../../../core/errors.ts';
import type { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions } from '../options.ts';
import { hasRecordingName, hasTimeLikeName, isLocationName, isVariableName } from '../roles/name-patterns.ts';
import { checkTableSize, formatTruncatedList, selectByName } from '../sheet.ts';
import {
  type Axis,
  type ColumnPlan,
  countElements,
  describeArray,
  getLeafName,
  getRank,
  getStride,
  parseAxes,
  type StoredArray,
  type TablePlan,
} from './stored-arrays.ts';

interface Dimension {
  name: string;
  length: number;
}

/** An index along each of some dimensions, by name. */
type Position = Map<string, number>;

/** Omits dimensions of length 1. */
const listDimensions = ({ shape, dimensions = [] }: StoredArray): Dimension[] =>
  dimensions.map((name, index) => ({ name, length: shape[index] })).filter(({ length }) => length > 1);

const isTimeArray = ({ name, properties }: StoredArray): boolean =>
  properties?.kind === 'date' || properties?.role === 'time' || hasTimeLikeName({ name: getLeafName({ name }) });

/** Returns the largest set of data variables that have the same dimensions, preferring those with a time dimension. */
function selectVariables(arrays: StoredArray[], timeDimensions: Set<string>, requestedNames?: string): StoredArray[] {
  const numericArrays = arrays.filter((array) => !array.isText && getRank(array) > 0);
  const candidates =
    requestedNames === undefined
      ? numericArrays.filter((array) => !array.isCoordinate && array.properties?.kind !== 'date')
      : selectByName(numericArrays, [requestedNames], '--sheet', 'array');
  const timedCandidates = candidates.filter((array) =>
    listDimensions(array).some(({ name }) => timeDimensions.has(name)),
  );
  const groups = Map.groupBy(timedCandidates.length > 0 ? timedCandidates : candidates, (array) =>
    JSON.stringify(
      listDimensions(array)
        .map(({ name }) => name)
        .sort(),
    ),
  );
  const [variables] = [...groups.values()].sort(
    (a, b) => b.length - a.length || countElements(b[0].shape) - countElements(a[0].shape),
  );
  if (!variables) throw new InputError('The file contains coordinates, but no data variable. Select one with --sheet.');
  return variables;
}

/** As in a long table, sites are recordings if there are several variables, and variables if there is one. */
function assignAxes(variables: StoredArray[], timeDimensions: Set<string>, { axes }: ReadSeriesOptions): Axis[] {
  const dimensions = listDimensions(variables[0]);
  if (axes !== undefined) return parseAxes(axes, variables[0], dimensions.length, true);
  const timedDimensions = dimensions.filter(({ name }) => timeDimensions.has(name));
  const time = (timedDimensions.length > 0 ? timedDimensions : dimensions).reduce((a, b) =>
    b.length > a.length ? b : a,
  );
  const knownAxes = dimensions.map((dimension): Axis | undefined => {
    const column = { name: getLeafName(dimension) };
    if (dimension === time) return 'time';
    if (isVariableName(column)) return 'variable';
    return hasRecordingName(column) && !isLocationName(column) ? 'recording' : undefined;
  });
  const hasVariableAxis = variables.length > 1 || knownAxes.includes('variable');
  if (knownAxes.filter((axis) => !axis).length < 2)
    return knownAxes.map((axis) => axis ?? (hasVariableAxis ? 'recording' : 'variable'));
  if (!hasVariableAxis && knownAxes.length === 3 && knownAxes[1] === 'time') return ['recording', 'time', 'variable'];
  const [asVariables, asRecordings] = ['variable', 'recording'].map((role) =>
    knownAxes.map((axis) => axis ?? role).join(),
  );
  throw new InputError(
    `The array ${describeArray(variables[0])} has the dimensions ${dimensions.map(({ name }) => quote(name)).join(', ')}. Specify what each is, as with --axes ${asVariables} or --axes ${asRecordings}.`,
  );
}

function listPositions(dimensions: Dimension[]): Position[] {
  return dimensions.reduce<Position[]>(
    (positions, { name, length }) =>
      positions.flatMap((position) => Array.from({ length }, (_, index) => new Map(position).set(name, index))),
    [new Map()],
  );
}

export function planDataset(arrays: StoredArray[], options: ReadSeriesOptions, inventory: Inventory): TablePlan {
  const vectors = arrays.filter((array) => getRank(array) === 1 && array.dimensions);
  const timeDimensions = new Set([
    ...vectors.filter(isTimeArray).map((array) => listDimensions(array)[0].name),
    ...arrays
      .flatMap(({ dimensions = [] }) => dimensions)
      .filter((name) => hasTimeLikeName({ name: getLeafName({ name }) })),
  ]);
  const variables = selectVariables(arrays, timeDimensions, options.sheet);
  const dimensions = listDimensions(variables[0]);
  const axes = assignAxes(variables, timeDimensions, options);
  const getDimensions = (axis: Axis): Dimension[] => dimensions.filter((_, index) => axes[index] === axis);
  const countPositions = (axis: Axis): number => countElements(getDimensions(axis).map(({ length }) => length));
  const [time] = getDimensions('time');
  checkTableSize(countPositions('recording') * time.length, countPositions('variable') * variables.length);
  for (const axis of ['recording', 'variable'] as const) {
    const names = getDimensions(axis).map(({ name }) => quote(name));
    if (names.length > 0)
      inventory.addNote(`The ${axis}s lie along ${formatTruncatedList(names)}; --axes changes that.`);
  }

  const usedArrays = [...variables];
  const labelsByDimension = new Map<string, ArrayLike<unknown>>();
  for (const { name } of dimensions.filter((dimension) => dimension !== time)) {
    const candidates = vectors.filter((array) => listDimensions(array)[0].name === name);
    const labelArray = [
      ...candidates.filter(({ isText }) => isText),
      ...candidates.filter((array) => array.name === name),
    ].find((array) => new Set(Array.from(array.readValues())).size === countElements(array.shape));
    if (!labelArray) continue;
    usedArrays.push(labelArray);
    labelsByDimension.set(name, labelArray.readValues());
  }
  const formatPosition = (position: Position): string[] =>
    [...position].map(([name, index]) => String(labelsByDimension.get(name)?.[index] ?? index + 1));
  const recordings = listPositions(getDimensions('recording'));
  const planColumn = (array: StoredArray, name: string, position: Position = new Map()): ColumnPlan => {
    const names = array.dimensions ?? [];
    const strides = names.map((_, index) => getStride(array, index));
    const getSlice: ColumnPlan['getSlice'] = (recordingIndex) => ({
      array,
      offset: names.reduce(
        (sum, dimension, index) =>
          sum + strides[index] * (position.get(dimension) ?? recordings[recordingIndex].get(dimension) ?? 0),
        0,
      ),
      stride: strides[names.indexOf(time.name)],
    });
    return { name, getSlice };
  };

  const rowDimensions = [time, ...getDimensions('recording')].map(({ name }) => name);
  const rowLabels = arrays.filter((array) => {
    const names = listDimensions(array).map(({ name }) => name);
    const isKey = array.properties?.role === 'recording' || hasRecordingName({ name: getLeafName(array) });
    return (
      !usedArrays.includes(array) &&
      names.includes(time.name) &&
      names.every((name) => rowDimensions.includes(name)) &&
      (array.name === time.name || isTimeArray(array) || isKey || (array.isText && options.sheet === undefined))
    );
  });
  const positions = listPositions(getDimensions('variable'));
  const isHeaderless =
    variables.length === 1 &&
    positions.length > 1 &&
    getDimensions('variable').every(({ name }) => !labelsByDimension.has(name));
  const formatName = (array: StoredArray, position: Position, index: number): string =>
    isHeaderless
      ? `X${index + 1}`
      : [...(variables.length > 1 || position.size === 0 ? [array.name] : []), ...formatPosition(position)].join('_');
  return {
    columns: [
      ...rowLabels.map((array) =>
        planColumn(
          { ...array, properties: { isIndex: array.name === time.name, ...array.properties } },
          getLeafName(array),
        ),
      ),
      ...variables.flatMap((array) =>
        positions.map((position, index) => planColumn(array, formatName(array, position, index), position)),
      ),
    ],
    recordings: recordings.map((position) => ({ label: formatPosition(position).join('_'), length: time.length })),
    keyName: getDimensions('recording').map(getLeafName).join('_'),
    usedArrays: [...usedArrays, ...rowLabels],
    isHeaderless,
  };
}
