// Level 5 MAT-files, which MATLAB writes up to -v7, after MathWorks' "MAT-File Format".

import { InputError } from '../../../core/errors.ts';
import type { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions } from '../options.ts';
import type { Sheet } from '../sheet.ts';
import { buildArraySheet } from './arrays.ts';
import { createDataView } from './bytes.ts';
import { checkArrayBytes, checkDecompressedSize, inflate, wrapParseErrors } from './inflate.ts';
import { addText, createMatlabStore, DEEP_ITEMS, LONG_TEXTS, MAX_DEPTH, MAX_TEXT_LENGTH } from './matlab-store.ts';
import { type ArrayStore, checkArrayCount, countElements } from './stored-arrays.ts';

interface DataElement {
  type: number;
  bytes: Uint8Array;
}

type NumericArray = ArrayLike<number> | ArrayLike<bigint>;

const HEADER_BYTES = 128;
const TAG_BYTES = 8;
/** Includes scalars and strings, of which an event list may contain very many. */
const MAX_ITEMS = 300_000;
const [MATRIX, COMPRESSED, UTF8] = [14, 15, 16];
const ARRAY_CLASS = { cell: 1, struct: 2, char: 4, sparse: 5, double: 6, uint64: 15, opaque: 17 };
const COMPLEX_FLAG = 0x800;
/** Keyed by element type. MATLAB stores doubles in a narrower type where the conversion is lossless. */
const TYPED_ARRAY_BY_TYPE: Record<number, { new (buffer: ArrayBuffer): NumericArray; BYTES_PER_ELEMENT: number }> = {
  1: Int8Array,
  2: Uint8Array,
  3: Int16Array,
  4: Uint16Array,
  5: Int32Array,
  6: Uint32Array,
  7: Float32Array,
  9: Float64Array,
  12: BigInt64Array,
  13: BigUint64Array,
  17: Uint16Array,
  18: Uint32Array,
};

const readUint32 = (bytes: Uint8Array, offset: number): number => createDataView(bytes).getUint32(offset, true);
const decodeNumbers = ({ type, bytes }: DataElement): NumericArray =>
  new TYPED_ARRAY_BY_TYPE[type](new Uint8Array(bytes).buffer);
const decodeString = (bytes: Uint8Array): string => new TextDecoder().decode(bytes).replace(/\0.*/s, '');

/** Iterates over consecutive tagged data elements. */
function* iterateElements(bytes: Uint8Array): Generator<DataElement> {
  for (let offset = 0; offset < bytes.length;) {
    const tag = readUint32(bytes, offset);
    // Small element format: up to four data bytes share eight with the tag, whose upper 16 bits are the size.
    const isSmall = tag >>> 16 > 0;
    const [start, size] = isSmall ? [offset + 4, tag >>> 16] : [offset + TAG_BYTES, readUint32(bytes, offset + 4)];
    if (start + size > bytes.length) throw new Error('element size exceeds the remaining bytes');
    yield { type: tag & 0xffff, bytes: bytes.subarray(start, start + size) };
    offset = isSmall ? offset + TAG_BYTES : start + (tag === COMPRESSED ? size : Math.ceil(size / 8) * 8);
  }
}

class MatlabVisitor {
  readonly store: ArrayStore = createMatlabStore();
  private visitedCount = 0;
  private readonly scalarNames = new Set<string>();

  /** `path` names an array nested in a cell array or struct, which has no stored name. */
  visitElement({ type, bytes }: DataElement, path?: string, depth = 0): void {
    checkArrayCount(++this.visitedCount, MAX_ITEMS);
    checkArrayCount(this.store.arrays.length);
    if (type !== MATRIX || bytes.length === 0) return;
    const { arrays, unsupportedItems } = this.store;
    const subelements = iterateElements(bytes);
    const readNextElement = (): DataElement => subelements.next().value;
    const flags = readUint32(readNextElement().bytes, 0);
    const arrayClass = flags & 0xff;
    // An object such as a table or a datetime has a name, but no dimensions.
    if (arrayClass === ARRAY_CLASS.opaque) {
      unsupportedItems.push({ name: path ?? decodeString(readNextElement().bytes), type: 'MATLAB objects' });
      return;
    }
    const dimensions = readNextElement();
    if (dimensions.bytes.length > 128) throw new Error('too many dimensions');
    const shape = Array.from(new Uint32Array(new Uint8Array(dimensions.bytes).buffer));
    const storedName = decodeString(readNextElement().bytes);
    const name = path ?? storedName;
    // The unnamed variable contains the subsystem data of objects.
    if (name === '') return;
    if (depth > MAX_DEPTH) unsupportedItems.push({ name, type: DEEP_ITEMS });
    else if (flags & COMPLEX_FLAG) unsupportedItems.push({ name, type: 'complex numbers', shape });
    else if (arrayClass === ARRAY_CLASS.cell) for (const item of subelements) this.visitElement(item, name, depth + 1);
    else if (arrayClass === ARRAY_CLASS.struct) {
      const fieldNameLength = readUint32(readNextElement().bytes, 0);
      const fieldNames = readNextElement().bytes;
      let start = 0;
      for (const item of subelements) {
        this.visitElement(
          item,
          `${name}.${decodeString(fieldNames.subarray(start, start + fieldNameLength))}`,
          depth + 1,
        );
        start = (start + fieldNameLength) % fieldNames.length;
      }
    } else if (arrayClass === ARRAY_CLASS.char) this.addCharacters(name, shape, readNextElement());
    else if (arrayClass < ARRAY_CLASS.double || arrayClass > ARRAY_CLASS.uint64)
      unsupportedItems.push({
        name,
        type: arrayClass === ARRAY_CLASS.sparse ? 'sparse matrices' : 'MATLAB objects',
        shape,
      });
    else {
      const data = readNextElement();
      if (data.bytes.length !== countElements(shape) * TYPED_ARRAY_BY_TYPE[data.type].BYTES_PER_ELEMENT)
        throw new Error('data length does not match shape');
      // An event list may contain very many scalars under one name.
      if (countElements(shape) <= 1 && this.scalarNames.has(name)) return;
      if (countElements(shape) <= 1) this.scalarNames.add(name);
      arrays.push({ name, shape, isColumnMajor: true, readValues: () => decodeNumbers(data) });
    }
  }

  private addCharacters(name: string, [rowCount]: number[], data: DataElement): void {
    if (data.bytes.length > MAX_TEXT_LENGTH) {
      this.store.unsupportedItems.push({ name, type: LONG_TEXTS, shape: [rowCount] });
      return;
    }
    const codes =
      data.type === UTF8
        ? decodeString(data.bytes)
            .split('')
            .map((character) => character.charCodeAt(0))
        : (decodeNumbers(data) as ArrayLike<number>);
    addText(this.store, name, rowCount, codes);
  }
}

export async function readMatlabSheet(
  bytes: Uint8Array,
  options: ReadSeriesOptions,
  inventory: Inventory,
): Promise<Sheet> {
  if (decodeString(bytes.subarray(HEADER_BYTES - 2, HEADER_BYTES)) !== 'IM') {
    throw new InputError('This MAT-file is from a big-endian machine. Load it in MATLAB or Octave, and save it again.');
  }
  const visitor = new MatlabVisitor();
  await wrapParseErrors('MAT-file', async () => {
    let totalSize = 0;
    for (const element of iterateElements(bytes.subarray(HEADER_BYTES))) {
      // A compressed variable starts with its size, so an oversized one is rejected at the first chunk.
      const onProgress = (size: number, firstChunk: Uint8Array): void => {
        const variableSize = Math.max(size, readUint32(firstChunk, 4));
        checkArrayBytes(variableSize);
        checkDecompressedSize(totalSize + variableSize);
      };
      const content = element.type === COMPRESSED ? await inflate(element.bytes, 'deflate', onProgress) : undefined;
      totalSize += content?.length ?? 0;
      visitor.visitElement(content ? iterateElements(content).next().value : element);
    }
  });
  return buildArraySheet(visitor.store, options, inventory);
}
