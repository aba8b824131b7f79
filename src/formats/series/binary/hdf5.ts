import { type Attribute, Dataset, File, Group, type Reference, ready } from 'h5wasm';
import { InputError, quote } from '../../../core/errors.ts';
import type { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions } from '../options.ts';
import type { Sheet } from '../sheet.ts';
import { buildArraySheet } from './arrays.ts';
import { createDataView } from './bytes.ts';
import { type AttributeReader, applyCfConventions } from './cf-conventions.ts';
import { checkDecompressedSize, wrapParseErrors } from './inflate.ts';
import { addText, createMatlabStore, DEEP_ITEMS, LONG_TEXTS, MAX_DEPTH, MAX_TEXT_LENGTH } from './matlab-store.ts';
import { type ArrayStore, checkArrayCount, countElements, type StoredArray } from './stored-arrays.ts';

/** HDF5 datatype classes. */
const [INTEGER, FLOAT, STRING, COMPOUND, REFERENCE, ENUM] = [0, 1, 3, 6, 7, 8];
const MATLAB_NUMERIC_CLASS = /^(?:double|single|logical|u?int\d+)$/;
/** Filters with a larger identifier, such as LZF and Blosc, are plugins. */
const MAX_BUILT_IN_FILTER = 6;
const BARE_DIMENSION_PREFIX = 'This is a netCDF dimension but not a netCDF variable';

/** Links may form cycles. */
const MAX_GROUPS = 2000;

/** The signature of a global heap, and the byte length of its header and of each object's header. */
const [HEAP_SIGNATURE, HEAP_HEADER_BYTES] = [new TextEncoder().encode('GCOL\x01'), 16];

let openedFileCount = 0;

const isPlainType = ({ type, size }: Dataset['metadata']): boolean =>
  type === STRING || type === INTEGER || type === ENUM || (type === FLOAT && (size === 4 || size === 8));

/** h5wasm returns a scalar for a dataset or attribute without dimensions. */
const toList = (value: unknown): ArrayLike<unknown> =>
  Array.isArray(value) || ArrayBuffer.isView(value) ? (value as ArrayLike<unknown>) : value === null ? [] : [value];

function createAttributeReader(attributes: Record<string, Attribute>): AttributeReader {
  return (name) => (Object.hasOwn(attributes, name) ? toList(attributes[name].value) : []) as unknown[];
}

/** Returns the path of the dimension scale of each dimension, if all have one. A scale is its own dimension. */
function listDimensionNames(dataset: Dataset, name: string, rank: number, isScale: boolean): string[] | undefined {
  const paths = Array.from({ length: rank }, (_, index) =>
    isScale && index === 0 ? name : dataset.get_attached_scales(index)[0]?.replace(/^\//, ''),
  );
  return paths.every(Boolean) ? paths : undefined;
}

/** NetCDF stores a list of strings as a matrix of characters. */
function joinCharacters({ shape, readValues, ...array }: StoredArray): StoredArray {
  const width = shape.at(-1) as number;
  const readStrings = (): string[] => {
    const characters = readValues() as string[];
    return Array.from({ length: characters.length / width }, (_, row) =>
      characters.slice(row * width, (row + 1) * width).join(''),
    );
  };
  return { ...array, shape: shape.slice(0, -1), readValues: readStrings };
}

class Hdf5Visitor {
  private readonly isMatlab: boolean;
  private readonly store: ArrayStore;
  /** The datasets to which the CF conventions apply. */
  private readonly variables = new Map<StoredArray, AttributeReader>();
  private visitedCount = 0;
  private groupCount = 0;
  private decompressedBytes = 0;

  constructor(isMatlab: boolean) {
    this.isMatlab = isMatlab;
    this.store = isMatlab
      ? createMatlabStore()
      : { arrays: [], unsupportedItems: [], recordingAxis: 'first', remedy: 'Save plain arrays of numbers, or CSV.' };
  }

  listContents(file: File): ArrayStore {
    this.visitEntity(file, '', 0);
    return { ...this.store, arrays: [...this.store.arrays, ...applyCfConventions(this.variables)] };
  }

  private visitEntity(entity: unknown, name: string, depth: number): void {
    checkArrayCount(++this.visitedCount);
    const { unsupportedItems } = this.store;
    if (depth > MAX_DEPTH) unsupportedItems.push({ name, type: DEEP_ITEMS, shape: [] });
    else if (entity instanceof Dataset) this.addDataset(entity, name, depth);
    else if (entity instanceof Group) this.visitGroup(entity, name, depth);
    else unsupportedItems.push({ name, type: 'external links and named types' });
  }

  private visitGroup(group: Group, name: string, depth: number): void {
    checkArrayCount(++this.groupCount, MAX_GROUPS, 'groups');
    const { attrs } = group;
    if ('pandas_type' in attrs)
      throw new InputError(
        `This HDF5 file is in the private layout of pandas, which is not read. Export it: pandas.read_hdf(file, ${quote(name)}).to_parquet("data.parquet"), or to_csv.`,
      );
    if ('MATLAB_sparse' in attrs) this.store.unsupportedItems.push({ name, type: 'sparse matrices' });
    else if (depth === MAX_DEPTH) this.store.unsupportedItems.push({ name, type: DEEP_ITEMS, shape: [] });
    else {
      // MATLAB stores cell contents and object data under names that start with #.
      for (const key of group.keys().filter((childName) => !this.isMatlab || !childName.startsWith('#')))
        this.visitEntity(group.get(key), name ? `${name}${this.isMatlab ? '.' : '/'}${key}` : key, depth + 1);
    }
  }

  private readDataset(dataset: Dataset, name: string): ArrayLike<unknown> {
    const { size, chunks, shape } = dataset.metadata;
    const plugin = dataset.filters.find(({ id }) => id > MAX_BUILT_IN_FILTER);
    if (plugin)
      throw new InputError(
        `The array ${quote(name)} is compressed with the HDF5 plugin ${quote(plugin.name || plugin.id)}, which is not read. Save it again with compression="gzip", or without compression.`,
      );
    this.decompressedBytes += size * Math.max(countElements(shape ?? []), countElements(chunks ?? []));
    checkDecompressedSize(this.decompressedBytes);
    return toList(dataset.value);
  }

  private addDataset(dataset: Dataset, name: string, depth: number): void {
    const { metadata, attrs } = dataset;
    const { type, size, compound_type: compoundType } = metadata;
    const { arrays, unsupportedItems } = this.store;
    const readAttribute = createAttributeReader(attrs);
    // MATLAB is column-major, so HDF5 reports the dimensions in reverse.
    const shape = (this.isMatlab ? metadata.shape?.toReversed() : metadata.shape) ?? [0];
    let values: ArrayLike<unknown> | undefined;
    const readValues = (): ArrayLike<unknown> => (values ??= this.readDataset(dataset, name));
    const array: StoredArray = { name, shape, isColumnMajor: this.isMatlab, isText: type === STRING, readValues };
    const members = type === COMPOUND && shape.length === 1 ? compoundType?.members : undefined;
    if ('MATLAB_empty' in attrs || readAttribute('NAME').join().startsWith(BARE_DIMENSION_PREFIX)) return;
    if (this.isMatlab) this.addMatlabArray(dataset, array, readAttribute('MATLAB_class').join(), depth);
    else if (members?.every(isPlainType) && members.map((member) => member.name).join() !== 'r,i') {
      for (const [index, member] of members.entries()) {
        const readField = (): unknown[] => (readValues() as unknown[][]).map((row) => row[index]);
        arrays.push({
          ...array,
          name: `${name}/${member.name}`,
          isText: member.type === STRING,
          readValues: readField,
        });
      }
    } else if (isPlainType(metadata)) {
      const isCoordinate = readAttribute('CLASS').join() === 'DIMENSION_SCALE';
      const variable = type === STRING && size === 1 && shape.length > 1 ? joinCharacters(array) : array;
      const dimensions = listDimensionNames(dataset, name, variable.shape.length, isCoordinate);
      this.variables.set({ ...variable, isCoordinate, dimensions }, readAttribute);
    } else
      unsupportedItems.push({ name, type: 'values other than integers, 32- and 64-bit floats and strings', shape });
  }

  private addMatlabArray(dataset: Dataset, array: StoredArray, matlabClass: string, depth: number): void {
    const { name, shape, readValues } = array;
    const { type } = dataset.metadata;
    const { arrays, unsupportedItems } = this.store;
    if (type === REFERENCE) {
      checkArrayCount(countElements(shape));
      for (const item of Array.from(readValues()))
        this.visitEntity(dataset.dereference(item as Reference), name, depth + 1);
    } else if (type === COMPOUND) unsupportedItems.push({ name, type: 'complex numbers', shape });
    else if (MATLAB_NUMERIC_CLASS.test(matlabClass)) arrays.push(array);
    else if (matlabClass !== 'char') unsupportedItems.push({ name, type: 'MATLAB objects' });
    else if (countElements(shape) > MAX_TEXT_LENGTH)
      unsupportedItems.push({ name, type: LONG_TEXTS, shape: [shape[0]] });
    else addText(this.store, name, shape[0], readValues() as ArrayLike<number>);
  }
}

/** Strings are stored in global heaps. libhdf5 loops forever on a heap object of size zero. */
function checkHeaps(bytes: Uint8Array): void {
  const view = createDataView(bytes);
  const lastOffset = bytes.length - HEAP_HEADER_BYTES;
  for (
    let start = bytes.indexOf(HEAP_SIGNATURE[0]);
    start >= 0 && start <= lastOffset;
    start = bytes.indexOf(HEAP_SIGNATURE[0], start + 1)
  ) {
    if (!HEAP_SIGNATURE.every((byte, offset) => bytes[start + offset] === byte)) continue;
    const end = Math.min(lastOffset, start + view.getUint32(start + 8, true) - HEAP_HEADER_BYTES);
    for (let offset = start + HEAP_HEADER_BYTES; offset <= end;) {
      // Object 0 is the free space, whose size includes its header.
      const size = view.getUint32(offset + 8, true);
      const objectBytes = view.getUint16(offset, true) === 0 ? size : HEAP_HEADER_BYTES + Math.ceil(size / 8) * 8;
      if (objectBytes === 0 || size > bytes.length) throw new Error('invalid global heap object size');
      offset += objectBytes;
    }
    start = Math.max(start, end);
  }
}

/** Reads an HDF5 or NetCDF-4 file, or a MAT-file written with -v7.3. */
export async function readHdf5Sheet(
  bytes: Uint8Array,
  isMatlab: boolean,
  options: ReadSeriesOptions,
  inventory: Inventory,
): Promise<Sheet> {
  const library = await ready;
  // By default libhdf5 prints errors and continues.
  library.activate_throwing_error_handler();
  // This is the library's in-memory file system, so an external link cannot reach a real file.
  const path = `/series-${++openedFileCount}`;
  library.FS.writeFile(path, bytes);
  using cleanup = new DisposableStack();
  cleanup.defer(() => library.FS.unlink(path));
  return await wrapParseErrors(isMatlab ? 'MAT-file' : 'HDF5 file', () => {
    checkHeaps(bytes);
    const file = new File(path, 'r');
    // Closed within this callback, so that a failure to close is also reported as corruption.
    try {
      return buildArraySheet(new Hdf5Visitor(isMatlab).listContents(file), options, inventory);
    } finally {
      file.close();
    }
  });
}
