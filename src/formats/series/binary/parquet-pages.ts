// hyparquet allocates memory from the unchecked sizes in page headers and RLE runs, so they are validated first.

import type { ColumnMetaData, Compressors, FileMetaData, SchemaElement } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { readVarInt } from 'hyparquet/src/thrift.js';
import { createDataView } from './bytes.ts';
import { checkDecompressedSize } from './inflate.ts';

type PageHeader = ReturnType<typeof parquetHeader>;

/** A writer may pad its last run to a full block. */
const MAX_RUN_PADDING = 4096;

/** Each run is either one repeated value, or bit-packed groups of eight values of `bitWidth` bits each. */
function checkRuns(bytes: Uint8Array, bitWidth: number, valueCount: number): void {
  const reader = { view: createDataView(bytes), offset: 0 };
  for (let decodedCount = 0; decodedCount < valueCount && reader.offset < bytes.length;) {
    const header = readVarInt(reader);
    const count = header >>> 1;
    decodedCount += header & 1 ? 8 * count : count;
    reader.offset += header & 1 ? count * bitWidth : Math.ceil(bitWidth / 8);
    if (decodedCount > valueCount + MAX_RUN_PADDING) throw new Error('run length exceeds the value count of its page');
  }
}

function checkValues(
  pageBytes: Uint8Array,
  page: PageHeader,
  chunk: ColumnMetaData,
  isOptional: boolean,
  compressors?: Compressors,
): void {
  const { data_page_header: headerV1, data_page_header_v2: headerV2, uncompressed_page_size: size } = page;
  const { num_values: valueCount = 0, encoding = 'PLAIN' } = headerV1 ?? headerV2 ?? {};
  if (valueCount === 0) return;
  // The definition levels come first. In a v1 page they are inside the compressed body, after a length prefix.
  let body = pageBytes;
  if (headerV2) {
    const levelBytes = headerV2.definition_levels_byte_length;
    checkRuns(pageBytes.subarray(0, levelBytes), 1, valueCount);
    body = pageBytes.subarray(levelBytes);
    if (encoding === 'PLAIN') return;
    if (headerV2.is_compressed && size > levelBytes)
      body = decompressPage(body, size - levelBytes, chunk.codec, compressors);
  } else {
    body = decompressPage(pageBytes, size, chunk.codec, compressors);
    const levelBytes = isOptional ? 4 + createDataView(body).getUint32(0, true) : 0;
    checkRuns(body.subarray(4, levelBytes), 1, valueCount);
    body = body.subarray(levelBytes);
  }
  if (chunk.type === 'BOOLEAN' && encoding === 'RLE') checkRuns(body.subarray(4), 1, valueCount);
  else if (/^RLE|DICTIONARY/.test(encoding)) checkRuns(body.subarray(1), body[0], valueCount);
}

/** Throws unless the pages of `columns` contain the declared number of values and decompress within the size limit. */
export function checkPages(
  file: ArrayBuffer,
  metadata: FileMetaData,
  columns: SchemaElement[],
  compressors?: Compressors,
): void {
  const columnsByName = new Map(columns.map((column) => [column.name, column]));
  let [decompressedBytes, rowCount] = [0, 0];
  for (const group of metadata.row_groups) {
    rowCount += Number(group.num_rows);
    for (const { meta_data: chunk } of group.columns) {
      const column = chunk && columnsByName.get(chunk.path_in_schema[0]);
      if (!column) continue;
      const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
      const reader = { view: new DataView(file, start, Number(chunk.total_compressed_size)), offset: 0 };
      let remainingCount = Number(group.num_rows);
      while (reader.offset < reader.view.byteLength) {
        const page = parquetHeader(reader);
        const size = page.uncompressed_page_size;
        const valueCount = (page.data_page_header ?? page.data_page_header_v2)?.num_values ?? 0;
        const nullCount = page.data_page_header_v2?.num_nulls ?? 0;
        const dictionarySize = page.dictionary_page_header?.num_values ?? 0;
        remainingCount -= valueCount;
        if (!(Math.min(size, remainingCount, nullCount, valueCount - nullCount, size - dictionarySize) >= 0))
          throw new Error('inconsistent counts in page header');
        decompressedBytes += size;
        checkDecompressedSize(decompressedBytes);
        const pageBytes = new Uint8Array(file, start + reader.offset, page.compressed_page_size);
        checkValues(pageBytes, page, chunk, column.repetition_type !== 'REQUIRED', compressors);
        reader.offset += pageBytes.length;
      }
      if (remainingCount !== 0) throw new Error('column chunk has fewer values than num_rows');
    }
  }
  if (rowCount !== Number(metadata.num_rows)) throw new Error('row groups do not sum to num_rows');
}
