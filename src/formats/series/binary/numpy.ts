// The .npy format, after the documentation of numpy.lib.format.

import type { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions } from '../options.ts';
import type { Sheet } from '../sheet.ts';
import { buildArraySheet } from './arrays.ts';
import { createDataView } from './bytes.ts';
import { wrapParseErrors } from './inflate.ts';
import { parseTimeType } from './numpy-times.ts';
import { type ArrayStore, checkArrayCount, countElements } from './stored-arrays.ts';

const REMEDY = 'Save it with numpy.save(file, array.astype(float)), or astype(str) for text.';
const TYPED_ARRAYS: Record<
  string,
  new (
    buffer: ArrayBuffer,
    byteOffset?: number,
    length?: number,
  ) => ArrayLike<number | bigint>
> = {
  b1: Uint8Array,
  i1: Int8Array,
  i2: Int16Array,
  i4: Int32Array,
  i8: BigInt64Array,
  u1: Uint8Array,
  u2: Uint16Array,
  u4: Uint32Array,
  u8: BigUint64Array,
  f2: Float16Array,
  f4: Float32Array,
  f8: Float64Array,
  M8: BigInt64Array,
  m8: BigInt64Array,
};
const UNSUPPORTED_TYPES: Record<string, string> = { O: 'pickled Python objects', c: 'complex numbers' };

/** A parsed type string, such as `>f8`, `<U12` or `<M8[ns]`. */
interface ElementType {
  isBigEndian: boolean;
  code: string;
  byteCount: number;
  timeUnit?: string;
}

function parseElementType(text: string): ElementType {
  const [, order, code, size, timeUnit] = /^([<>|=])(\w)(\d*)(?:\[(\w+)\])?$/.exec(text) as RegExpExecArray;
  return { isBigEndian: order === '>', code, byteCount: Number(size) * (code === 'U' ? 4 : 1), timeUnit };
}

/** Decodes `count` elements that lie `stride` bytes apart in `bytes`. */
function decodeElements(bytes: Uint8Array, type: ElementType, count: number, stride: number): ArrayLike<unknown> {
  const { isBigEndian, code, byteCount } = type;
  const TypedArray = TYPED_ARRAYS[code + byteCount];
  if (TypedArray && !isBigEndian && stride === byteCount && bytes.byteOffset % byteCount === 0)
    return new TypedArray(bytes.buffer as ArrayBuffer, bytes.byteOffset, count);
  const packed = new Uint8Array(count * byteCount);
  if (stride === byteCount) packed.set(bytes.subarray(0, packed.length));
  else
    for (let index = 0; index < count; index++)
      packed.set(bytes.subarray(index * stride, index * stride + byteCount), index * byteCount);
  const wordBytes = code === 'U' ? 4 : byteCount;
  for (let offset = 0; isBigEndian && offset < packed.length; offset += wordBytes)
    packed.subarray(offset, offset + wordBytes).reverse();
  if (TypedArray) return new TypedArray(packed.buffer);
  const decoder = new TextDecoder();
  return Array.from({ length: count }, (_, index) => {
    const text =
      code === 'S'
        ? decoder.decode(packed.subarray(index * byteCount, (index + 1) * byteCount))
        : Array.from(new Uint32Array(packed.buffer, index * byteCount, byteCount / 4), (point) =>
            String.fromCodePoint(point),
          ).join('');
    return text.replaceAll('\0', '');
  });
}

/** Adds the array in `bytes` to `store`. Each field of a structured array is added as an array. */
function addArray(store: ArrayStore, name: string, bytes: Uint8Array): void {
  if (String.fromCharCode(...bytes.subarray(0, 6)) !== '\x93NUMPY') throw new Error('missing NUMPY magic string');
  const [view, majorVersion] = [createDataView(bytes), bytes[6]];
  const headerStart = majorVersion === 1 ? 10 : 12;
  const dataStart = headerStart + (majorVersion === 1 ? view.getUint16(8, true) : view.getUint32(8, true));
  const header = new TextDecoder(majorVersion < 3 ? 'latin1' : 'utf-8').decode(bytes.subarray(headerStart, dataStart));
  const [, description, order, lengths] =
    /'descr': *(.*), *'fortran_order': *(True|False), *'shape': *\(([\d, L]*)\)/.exec(header) as RegExpExecArray;
  const shape = (lengths.match(/\d+/g) ?? []).map(Number);
  const fieldPattern = /\('([^']*)', '([^']+)'\)/g;
  const isStructured = description.startsWith('[');
  if (isStructured && !/^\[[, ]*\]$/.test(description.replace(fieldPattern, ''))) {
    store.unsupportedItems.push({ name, type: 'nested record types', shape });
    return;
  }
  const fields = isStructured
    ? Array.from(description.matchAll(fieldPattern), ([, field, type]) => ({
        name: field,
        type: parseElementType(type),
      }))
    : [{ name, type: parseElementType(description.slice(1, -1)) }];
  const stride = fields.reduce((sum, { type }) => sum + type.byteCount, 0);
  const count = countElements(shape);
  const isPickled = fields.some(({ type }) => type.code === 'O');
  if (!isPickled && dataStart + count * stride > bytes.length) throw new Error('shape exceeds the data length');
  let offset = dataStart;
  for (const { name: fieldName, type } of fields) {
    const { code, byteCount, timeUnit = '' } = type;
    const data = bytes.subarray(offset);
    offset += byteCount;
    const isText = /[US]/.test(code) && byteCount > 0;
    const timeType = /m/i.test(code) ? parseTimeType(code === 'M' ? 'datetime64' : 'timedelta64', timeUnit) : undefined;
    if (isPickled || !(isText || code + byteCount in TYPED_ARRAYS)) {
      const typeName = UNSUPPORTED_TYPES[isPickled ? 'O' : code] ?? `values of type ${code}${byteCount}`;
      // Unnamed fields are alignment padding.
      if (fieldName || !isStructured) store.unsupportedItems.push({ name: fieldName, type: typeName, shape });
      continue;
    }
    const readElements = (): ArrayLike<unknown> => decodeElements(data, type, count, stride);
    store.arrays.push({
      name: fieldName,
      shape,
      isColumnMajor: order === 'True',
      isText,
      properties: timeType && { kind: timeType.kind },
      readValues: timeType
        ? () => Float64Array.from(readElements(), (value) => timeType.toMs(Number(value)))
        : readElements,
    });
  }
}

/** Reads the members of an .npz file, keyed by file name, or an .npy file under the empty name. */
export function readNumpySheet(
  files: Record<string, Uint8Array>,
  options: ReadSeriesOptions,
  inventory: Inventory,
): Promise<Sheet> {
  checkArrayCount(Object.keys(files).length);
  const store: ArrayStore = { arrays: [], unsupportedItems: [], recordingAxis: 'first', remedy: REMEDY };
  return wrapParseErrors('NumPy array', () => {
    for (const [name, bytes] of Object.entries(files)) addArray(store, name.replace(/\.npy$/, ''), bytes);
    return buildArraySheet(store, options, inventory);
  });
}
