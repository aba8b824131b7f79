// Finds the series among arrays whose dimensions have no names, and accounts for every other item of the file.

import { InputError, quote } from '../../../core/errors.ts';
import type { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions } from '../options.ts';
import { hasRecordingName, hasTimeLikeName, isSubjectName } from '../roles/name-patterns.ts';
import { checkTableSize, formatTruncatedList, MAX_COLUMNS, type Sheet, selectByName } from '../sheet.ts';
import { planDataset } from './dataset.ts';
import {
  type ArrayStore,
  AXES,
  type Axis,
  buildPlannedSheet,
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

/** The length and stride of each axis. */
type StridedView = Record<Axis, { length: number; stride: number }>;

const getSize = ({ shape }: StoredArray): number => countElements(shape);
const groupByName = (arrays: StoredArray[]): StoredArray[][] => [...Map.groupBy(arrays, ({ name }) => name).values()];

/** True if the name or the type of `item` suggests that it gives the time or the recording of each row. */
function isRowLabel(item: Pick<StoredArray, 'name' | 'properties'>): boolean {
  const column = { name: getLeafName(item) };
  return item.properties?.kind !== undefined || hasTimeLikeName(column) || hasRecordingName(column);
}

/** By default rows are time points. If another axis is longer, `axes` or `transpose` must resolve the ambiguity. */
function createStridedView(
  array: StoredArray,
  store: ArrayStore,
  { axes: requestedAxes, transpose }: ReadSeriesOptions,
): StridedView {
  const allDimensions = array.shape.map((length, index) => ({ length, stride: getStride(array, index) }));
  const dimensions =
    requestedAxes?.split(',').length === allDimensions.length
      ? allDimensions
      : allDimensions.filter(({ length }) => length > 1);
  if (dimensions.length > 3)
    throw new InputError(
      `The array ${describeArray(array)} has ${dimensions.length} dimensions. Save recordings × times × variables.`,
    );
  const matrixAxes: Axis[] = transpose ? ['variable', 'time'] : ['time', 'variable'];
  let axes: Axis[] = dimensions.length < 2 ? ['time'] : matrixAxes;
  if (dimensions.length === 3)
    axes = store.recordingAxis === 'first' ? ['recording', ...matrixAxes] : [...matrixAxes, 'recording'];
  if (requestedAxes !== undefined) axes = parseAxes(requestedAxes, array, dimensions.length);
  const getDimension = (axis: Axis): StridedView[Axis] => dimensions[axes.indexOf(axis)] ?? { length: 1, stride: 0 };
  const view = { recording: getDimension('recording'), time: getDimension('time'), variable: getDimension('variable') };
  const longestAxis = AXES.reduce((best, axis) => (view[axis].length > view[best].length ? axis : best), 'time');
  if (longestAxis === 'time' || requestedAxes !== undefined || (transpose && dimensions.length === 2)) return view;
  const swappedAxes = axes.map((axis) => (axis === 'time' ? longestAxis : axis === longestAxis ? 'time' : axis));
  const suggestedAxes =
    swappedAxes[0] === 'time' ? ['time', 'variable', 'recording'].slice(0, dimensions.length) : swappedAxes;
  throw new InputError(
    `The array ${describeArray(array)} would have more ${longestAxis}s than time points. Specify the axis order, such as --axes ${suggestedAxes.join()} or --axes ${axes.join()}.`,
  );
}

/** Returns the only plausible series among `arrays`. */
function selectArrays(arrays: StoredArray[]): StoredArray[] {
  const matrices = arrays.filter((array) => getRank(array) > 1);
  // A square matrix among non-square ones is assumed to be an adjacency or covariance matrix.
  const nonSquareMatrices = matrices.filter(({ shape }) => shape.at(-1) !== shape.at(-2));
  const getMaxDimension = (subset: StoredArray[]): number =>
    subset.reduce((maxLength, { shape }) => Math.max(maxLength, ...shape), 0);
  const vectors = arrays.filter((array) => getRank(array) === 1);
  const length = getMaxDimension(vectors);
  const longestVectors = groupByName(vectors)
    .filter((group) => getMaxDimension(group) === length)
    .flat();
  if (matrices.length === 0 || (longestVectors.length > 1 && length > getMaxDimension(matrices))) return longestVectors;
  const candidates = nonSquareMatrices.length > 0 ? nonSquareMatrices : matrices;
  if (candidates.every(({ name }) => name === candidates[0].name)) return candidates;
  const largestArray = candidates.reduce((best, array) => (getSize(array) > getSize(best) ? array : best));
  throw new InputError(
    `The file contains the arrays ${formatTruncatedList(candidates.map(describeArray))}. Select one, as with --sheet ${quote(largestArray.name)}, or several as recordings, with commas or *.`,
  );
}

/** Returns the names of `count` variables, and the list of strings in `store` that supplies them, if any. */
function findVariableNames(store: ArrayStore, count: number, inventory: Inventory): [string[], StoredArray?] {
  const lists = store.arrays
    .filter((array) => array.isText && getSize(array) === count)
    .map((array): [string[], StoredArray] => [Array.from(array.readValues(), String), array])
    .filter(([names]) => new Set(names).size === count && names.every(Boolean));
  const list = lists.find(([, { name }]) => lists.length === 1 || /name|label|col|var|roi|region|chan/i.test(name));
  if (list) inventory.addNote(`The variables are named by ${quote(list[1].name)}.`);
  return list ?? [Array.from({ length: count }, (_, index) => `X${index + 1}`)];
}

/** Each of `arrays` contains one or more recordings of the same variables. */
function planMatrices(
  arrays: StoredArray[],
  store: ArrayStore,
  options: ReadSeriesOptions,
  inventory: Inventory,
): TablePlan {
  const views = arrays.map((array) => createStridedView(array, store, options));
  const variableCount = views[0].variable.length;
  const mismatchIndex = views.findIndex(({ variable }) => variable.length !== variableCount);
  if (mismatchIndex >= 0)
    throw new InputError(
      `The arrays ${describeArray(arrays[0])} and ${describeArray(arrays[mismatchIndex])} have different variable counts. Select one with --sheet.`,
    );
  if (variableCount > MAX_COLUMNS)
    throw new InputError(
      `The array has ${variableCount} variables, which exceeds the limit of ${MAX_COLUMNS}. See --axes.`,
    );
  checkTableSize(
    views.reduce((sum, { recording, time }) => sum + recording.length * time.length, 0),
    variableCount,
  );
  const blocks = views.flatMap((view, arrayIndex) =>
    Array.from({ length: view.recording.length }, (_, index) => ({
      array: arrays[arrayIndex],
      view,
      offset: index * view.recording.stride,
    })),
  );
  const isNamed = groupByName(arrays).length > 1;
  const [names, nameList] = findVariableNames(store, variableCount, inventory);
  return {
    columns: names.map((name, variableIndex) => ({
      name,
      getSlice(index) {
        const { array, view, offset } = blocks[index];
        return { array, offset: offset + variableIndex * view.variable.stride, stride: view.time.stride };
      },
    })),
    recordings: blocks.map(({ array, view }, index) => ({
      label: isNamed && view.recording.length === 1 ? array.name : String(index + 1),
      length: view.time.length,
    })),
    usedArrays: nameList ? [...arrays, nameList] : arrays,
    isHeaderless: !nameList,
  };
}

/** A time or subject column loses its path, such as `s.` or `study/`, so that its name is recognized. */
const planVectorColumn = (group: StoredArray[]): ColumnPlan => ({
  name: isRowLabel(group[0]) ? getLeafName(group[0]) : group[0].name || 'X1',
  getSlice: (index) => ({ array: group[index % group.length], offset: 0, stride: 1 }),
});

/** Plans vectors as columns. Returns undefined if their lengths do not form a table. */
function planVectors(vectors: StoredArray[], store: ArrayStore, inventory: Inventory): TablePlan | undefined {
  const groups = groupByName(vectors);
  const [elements, ...otherGroups] = groups.filter(([array]) => !isRowLabel(array));
  const length = getSize(vectors[0]);
  // The elements of one cell array, or of one field of a struct array, are variables.
  if (elements?.length > 1 && otherGroups.length === 0 && vectors.every((array) => getSize(array) === length)) {
    const [names, nameList] = findVariableNames(store, elements.length, inventory);
    return {
      columns: elements.map((array, index) => ({ ...planVectorColumn([array]), name: names[index] })),
      recordings: [{ label: '1', length }],
      usedArrays: nameList ? [...elements, nameList] : elements,
      isHeaderless: !nameList,
    };
  }
  const lengths = groups[0].map(getSize);
  if (groups.some((group) => group.map(getSize).join() !== lengths.join())) return;
  return {
    columns: groups.map(planVectorColumn),
    recordings: lengths.map((rowCount, index) => ({ label: String(index + 1), length: rowCount })),
    usedArrays: vectors,
  };
}

/**
 * Adds the unused vectors that give the time or the subject: one in each group, one per element, or one for all. If
 * `includesText`, so is any list of strings with one for each row.
 */
function addRowLabels(plan: TablePlan, store: ArrayStore, includesText: boolean): TablePlan {
  const { recordings, columns, usedArrays } = plan;
  const usedSet = new Set(usedArrays);
  const getParentPath = (array: StoredArray): string => array.name.slice(0, -getLeafName(array).length);
  const candidates = store.arrays.filter(
    (array) => !usedSet.has(array) && getRank(array) === 1 && (isRowLabel(array) || (includesText && array.isText)),
  );
  const groups = [...Map.groupBy(candidates, getLeafName).values()]
    .map((namesakes) => {
      const arraysByParent = Map.groupBy(namesakes, getParentPath);
      return recordings.map((_, index) => {
        const siblings =
          arraysByParent.size === 1 ? namesakes : arraysByParent.get(getParentPath(columns[0].getSlice(index).array));
        return siblings?.[index % siblings.length];
      });
    })
    .filter((group): group is StoredArray[] =>
      group.every((array, index) => array && getSize(array) === recordings[index].length),
    );
  return {
    ...plan,
    columns: [...groups.map(planVectorColumn), ...columns],
    usedArrays: [...usedArrays, ...groups.flat()],
  };
}

function planArrays(
  numericArrays: StoredArray[],
  store: ArrayStore,
  options: ReadSeriesOptions,
  inventory: Inventory,
): TablePlan {
  const arrays =
    options.sheet !== undefined && numericArrays[0].name
      ? selectByName(numericArrays, [options.sheet], '--sheet', 'array')
      : selectArrays(numericArrays);
  const vectorPlan = arrays.every((array) => getRank(array) === 1) ? planVectors(arrays, store, inventory) : undefined;
  return addRowLabels(
    vectorPlan ?? planMatrices(arrays, store, options, inventory),
    store,
    vectorPlan !== undefined && options.sheet === undefined,
  );
}

/** Excludes each item that `plan` does not use. Throws if an unsupported one may be a column of the series. */
function reportUnusedItems(store: ArrayStore, plan: TablePlan, isExplicit: boolean, inventory: Inventory): void {
  for (const item of store.unsupportedItems) {
    const column = { name: getLeafName(item) };
    const isPossibleColumn = item.shape
      ? item.shape.includes(plan.recordings[0].length) &&
        (isRowLabel(item) || countElements(item.shape) === plan.recordings[0].length)
      : hasTimeLikeName(column) || isSubjectName(column);
    if (isPossibleColumn && !isExplicit)
      throw new InputError(
        `${quote(item.name)} may be a column of the series, but ${item.type} are not read. ${store.remedy} To omit it, select the series with --sheet.`,
      );
    inventory.exclude(item.type, [item]);
  }
  const usedNames = new Set(plan.usedArrays.map(({ name }) => name));
  const unusedArrays = store.arrays.filter(({ name }) => !usedNames.has(name));
  for (const array of unusedArrays)
    inventory.exclude(array.isText ? 'text' : getRank(array) > 0 ? 'other arrays, which --sheet selects' : 'scalars', [
      array,
    ]);
}

/** Builds one sheet from the arrays in a NumPy, MATLAB, HDF5 or NetCDF file. */
export function buildArraySheet(store: ArrayStore, options: ReadSeriesOptions, inventory: Inventory): Sheet {
  const numericArrays = store.arrays.filter((array) => !array.isText && getSize(array) > 1);
  if (numericArrays.length === 0) {
    const types = [...new Set(store.unsupportedItems.map(({ type }) => type))].join(' and ');
    throw new InputError(
      `The file contains no array of real numbers${types && `, and ${types} are not read`}. ${store.remedy}`,
    );
  }
  const plan = numericArrays.every(({ dimensions }) => dimensions)
    ? planDataset(store.arrays, options, inventory)
    : planArrays(numericArrays, store, options, inventory);
  reportUnusedItems(store, plan, options.sheet !== undefined, inventory);
  const sheetNames = [...new Set(numericArrays.map(({ name }) => name).filter(Boolean))];
  return { ...buildPlannedSheet(plan, options), ...(sheetNames.length > 0 && { sheetNames }) };
}
