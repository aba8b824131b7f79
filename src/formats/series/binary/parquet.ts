import { parquetMetadata, parquetRead, parquetSchema, type SchemaElement, type SchemaTree } from 'hyparquet';
import { InputError } from '../../../core/errors.ts';
import { DAY_MS } from '../dates.ts';
import { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions } from '../options.ts';
import { type OpenOptions, PREFIX_ROWS, selectProbe } from '../probe.ts';
import { type Column, checkTableSize, formatRowLocation, type Sheet } from '../sheet.ts';
import { createColumn, MIN_LONG_INTEGER } from '../text/column-reader.ts';
import { toArrayBuffer } from './bytes.ts';
import { wrapParseErrors } from './inflate.ts';
import type { TimeType } from './numpy-times.ts';
import { findTimeType, parsePandasMetadata, restoreIndex } from './pandas-metadata.ts';
import { checkPages } from './parquet-pages.ts';

/** Types that contain no series, or that hyparquet does not decode. */
const UNSUPPORTED_TYPE_PATTERN = /^(?:INTERVAL|BSON|JSON|GEOMETRY|GEOGRAPHY)$/;
const TICKS_PER_MS = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };
/** Return fractional milliseconds, which a `Date` would truncate. */
const PARSERS = {
  timestampFromMilliseconds: (time: bigint): number => Number(time),
  timestampFromMicroseconds: (time: bigint): number => Number(time) / TICKS_PER_MS.MICROS,
  timestampFromNanoseconds: (time: bigint): number => Number(time) / TICKS_PER_MS.NANOS,
  dateFromDays: (days: number): number => days * DAY_MS,
};

interface ColumnSink {
  appendChunk(data: ArrayLike<unknown>, start: number): void;
  buildColumn(): Column;
}

/** Returns the type of a date, timestamp or time column. `PARSERS` already converts the first two. */
function findParquetTimeType({ type, converted_type, logical_type }: SchemaElement): TimeType | undefined {
  const typeName = logical_type?.type ?? converted_type ?? type ?? '';
  if (/^(?:DATE|TIMESTAMP|INT96)/.test(typeName)) return { kind: 'date', toMs: (count) => count };
  const unit = logical_type?.type === 'TIME' ? logical_type.unit : /^TIME_(MILLIS|MICROS)$/.exec(typeName)?.[1];
  if (unit) return { kind: 'clock', toMs: (count) => count / TICKS_PER_MS[unit as keyof typeof TICKS_PER_MS] };
}

function createNumberSink(
  { name, logical_type }: SchemaElement,
  rowCount: number,
  options: ReadSeriesOptions,
  timeType?: TimeType,
): ColumnSink {
  const values = new Float64Array(rowCount);
  /** By row, the 64-bit integers that may be identifiers. */
  const longIntegers: unknown[] = [];
  const isUtc = logical_type?.type === 'TIMESTAMP' && logical_type.isAdjustedToUTC;
  return {
    appendChunk(data, start) {
      if (data instanceof Float64Array || data instanceof Float32Array) return values.set(data, start);
      // Reading each 64-bit integer as two halves avoids allocating a bigint.
      const halves = data instanceof BigInt64Array && new Int32Array(data.buffer, data.byteOffset, 2 * data.length);
      for (let index = 0; index < data.length; index++) {
        const value = halves
          ? 2 ** 32 * halves[2 * index + 1] + (halves[2 * index] >>> 0)
          : Number(data[index] ?? Number.NaN);
        values[start + index] = value;
        if (Math.abs(value) >= MIN_LONG_INTEGER && !timeType) longIntegers[start + index] = data[index];
      }
    },
    buildColumn() {
      if (timeType) return { name, kind: timeType.kind, values: values.map(timeType.toMs), isUtc };
      if (longIntegers.length === 0) return { name, kind: 'number', values };
      return createColumn(
        name,
        Array.from(values, (value, row) => longIntegers[row] ?? value),
        options,
      );
    },
  };
}

/** For strings, bytes and decimals. Bytes that are not text, such as a binary identifier, become a hexadecimal label. */
function createCellSink(name: string, rowCount: number, options: ReadSeriesOptions): ColumnSink {
  const cells = new Array<unknown>(rowCount);
  const decoder = new TextDecoder();
  const decodeBytes = (bytes: Uint8Array): string => {
    const text = decoder.decode(bytes);
    return /[\p{Cc}\uFFFD]/u.test(text) ? `#${bytes.toHex()}` : text;
  };
  return {
    appendChunk(data, start) {
      for (let index = 0; index < data.length; index++) {
        const cell = data[index];
        cells[start + index] = cell instanceof Uint8Array ? decodeBytes(cell) : cell;
      }
    },
    buildColumn: () => createColumn(name, cells, options),
  };
}

const isFlatField = ({ children, element }: SchemaTree): boolean =>
  children.length === 0 &&
  element.repetition_type !== 'REPEATED' &&
  !UNSUPPORTED_TYPE_PATTERN.test(element.logical_type?.type ?? element.converted_type ?? '');

export function readParquetSheet(bytes: Uint8Array, options: OpenOptions, inventory: Inventory): Promise<Sheet> {
  if (options.transpose) throw new InputError('The columns of a Parquet file are its variables. Remove --transpose.');
  return wrapParseErrors('Parquet file', async (): Promise<Sheet> => {
    const file = toArrayBuffer(bytes);
    const metadata = parquetMetadata(file);
    const rowCount = Number(metadata.num_rows);
    const fields = parquetSchema(metadata).children;
    checkTableSize(rowCount, fields.length);
    const flatFields = fields.filter(isFlatField).map(({ element }) => element);
    if (fields.some(({ element }) => typeof element.name !== 'string')) throw new Error('a column has no name');
    // hyparquet has built-in support for Snappy, which most files use.
    const usesBuiltInCodecs = metadata.row_groups.every((group) =>
      group.columns.every(({ meta_data }) => /^(?:SNAPPY|UNCOMPRESSED)$/.test(meta_data?.codec ?? '')),
    );
    const compressors = usesBuiltInCodecs ? undefined : (await import('hyparquet-compressors')).compressors;
    checkPages(file, metadata, flatFields, compressors);
    const pandasMetadata = parsePandasMetadata(metadata.key_value_metadata?.find(({ key }) => key === 'pandas')?.value);
    const readRows = async (length: number, rowInventory: Inventory): Promise<Sheet> => {
      const sinks = new Map(
        flatFields.map((element) => {
          const { name, type = '' } = element;
          const timeType =
            findParquetTimeType(element) ?? (type === 'INT64' ? findTimeType(pandasMetadata, name) : undefined);
          const hasCells = type.endsWith('BYTE_ARRAY');
          return [
            name,
            hasCells ? createCellSink(name, length, options) : createNumberSink(element, length, options, timeType),
          ];
        }),
      );
      // Read one row group at a time, so that only one is in memory as hyparquet's arrays.
      let rowStart = 0;
      for (const group of metadata.row_groups) {
        if (rowStart >= length) break;
        const rowEnd = Math.min(length, rowStart + Number(group.num_rows));
        await parquetRead({
          file,
          metadata,
          columns: [...sinks.keys()],
          rowStart,
          rowEnd,
          compressors,
          parsers: PARSERS,
          utf8: false,
          onChunk: ({ columnName, columnData, rowStart: start }) =>
            // A page may extend past `length`.
            sinks
              .get(columnName)
              ?.appendChunk(
                start + columnData.length > length ? columnData.slice(0, Math.max(0, length - start)) : columnData,
                Math.min(start, length),
              ),
        });
        rowStart = rowEnd;
      }
      const columns = flatFields.map(({ name }) => (sinks.get(name) as ColumnSink).buildColumn());
      return {
        columns: restoreIndex(pandasMetadata, columns, length, rowInventory),
        length,
        locateRow: formatRowLocation,
      };
    };
    selectProbe(options, rowCount, flatFields.length)?.checkSheet(await readRows(PREFIX_ROWS, new Inventory()));
    inventory.exclude(
      'nested columns',
      fields.filter((field) => !isFlatField(field)).map(({ element }) => element),
    );
    return readRows(rowCount, inventory);
  });
}
