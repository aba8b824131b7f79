// Minimal writers, after each format's specification. A table is a list of { name, type, values }, where `type` is
// `f4`, `f8`, `i8` or `text`, and NaN is a missing number.

import { zipSync } from 'fflate';
import * as h5wasm from 'h5wasm';
import { range } from './support.ts';

const toBuffer = ({ buffer }) => Buffer.from(buffer);
const encodeInt32 = (...values) => toBuffer(Int32Array.from(values));
const toTypedArray = ({ type, values }) =>
  type === 'i8' ? BigInt64Array.from(values, BigInt) : (type === 'f4' ? Float32Array : Float64Array).from(values);

export const toRows = (table) => [
  table.map(({ name }) => name),
  ...table[0].values.map((_, row) => table.map(({ values }) => values[row])),
];

export const writeText = (rows, delimiter, missingToken, decimalMark = '.') =>
  rows
    .map((cells) =>
      cells.map((cell) => (Number.isNaN(cell) ? missingToken : String(cell).replace('.', decimalMark))).join(delimiter),
    )
    .join('\r\n');

export function writeJsonRecords(table) {
  const formatValue = (value) => (typeof value === 'bigint' ? value : JSON.stringify(value));
  return table[0].values.map(
    (_, row) => `{${table.map(({ name, values }) => `"${name}":${formatValue(values[row])}`)}}`,
  );
}

export function writeWorkbook(rows) {
  const formatCell = (cell, reference) =>
    typeof cell === 'number'
      ? `<c r="${reference}"${Number.isNaN(cell) ? ' t="e"><v>#DIV/0!' : `><v>${cell}`}</v></c>`
      : `<c r="${reference}" t="inlineStr"><is><t>${cell}</t></is></c>`;
  const formatColumn = (index) =>
    (index < 26 ? '' : formatColumn(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
  const body = rows.map(
    (cells, row) =>
      `<row r="${row + 1}">${cells.map((cell, index) => formatCell(cell, formatColumn(index) + (row + 1))).join('')}</row>`,
  );
  const namespace = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  const parts = {
    'xl/workbook.xml': `<workbook xmlns:r="${namespace}"><sheets><sheet name="data" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships><Relationship Id="rId1" Type="${namespace}/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
    'xl/worksheets/sheet1.xml': `<worksheet><sheetData>${body.join('')}</sheetData></worksheet>`,
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, Buffer.from(xml)])), {
    level: 0,
  });
}

export function writeNpz(table, isBigEndian) {
  const encodeColumn = (column) => {
    const { type, values } = column;
    const data =
      type === 'text'
        ? encodeInt32(...values.flatMap((text) => range(12).map((index) => text.codePointAt(index) ?? 0)))
        : toBuffer(toTypedArray(column));
    if (isBigEndian) data[type.endsWith('8') ? 'swap64' : 'swap32']();
    const description = (isBigEndian ? '>' : '<') + (type === 'text' ? 'U12' : type);
    const header = `{'descr': '${description}', 'fortran_order': False, 'shape': (${values.length},), }`.padEnd(117);
    return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, 'latin1'), data]);
  };
  return zipSync(Object.fromEntries(table.map((column) => [`${column.name}.npy`, encodeColumn(column)])));
}

export function writeMatFile(table) {
  const encodeElement = (type, data) =>
    Buffer.concat([encodeInt32(type, data.length), data, Buffer.alloc(-data.length & 7)]);
  const encodeColumn = (column) => {
    const { name, type, values } = column;
    const [arrayClass, elementType] = { text: [4, 16], f8: [6, 9], f4: [7, 7], i8: [14, 12] }[type];
    const width = type === 'text' ? 12 : 1;
    const data =
      type === 'text'
        ? Buffer.from(
            range(width)
              .flatMap((index) => values.map((text) => text[index] ?? ' '))
              .join(''),
          )
        : toBuffer(toTypedArray(column));
    const parts = [
      [6, encodeInt32(arrayClass, 0)],
      [5, encodeInt32(values.length, width)],
      [1, Buffer.from(name)],
      [elementType, data],
    ];
    return encodeElement(14, Buffer.concat(parts.map(([partType, bytes]) => encodeElement(partType, bytes))));
  };
  return Buffer.concat([Buffer.from(`${'MATLAB 5.0 MAT-file'.padEnd(124)}\0\x01IM`), ...table.map(encodeColumn)]);
}

/** If `isNetcdf`, the columns share a named dimension, and those of type `f4` are packed into 16-bit integers. */
export async function writeHdf5(table, isNetcdf) {
  const { FS } = await h5wasm.ready;
  const file = new h5wasm.File('/table.h5', 'w');
  const dimension = isNetcdf && file.create_dataset({ name: 'obs', data: new Float32Array(table[0].values.length) });
  if (isNetcdf) dimension.make_scale('This is a netCDF dimension but not a netCDF variable.');
  for (const column of table) {
    const { name, type, values } = column;
    const isPacked = isNetcdf && type === 'f4';
    const packedValues = isPacked && Int16Array.from(values, (value) => (Number.isNaN(value) ? 3 : 4 * (value + 100)));
    const dataset = file.create_dataset({
      name,
      data: packedValues || (type === 'text' ? values : toTypedArray(column)),
    });
    const attributes = isPacked ? { scale_factor: 0.25, add_offset: -100, _FillValue: 3 } : {};
    for (const [key, value] of Object.entries(attributes)) dataset.create_attribute(key, Float64Array.of(value));
    if (isNetcdf) dataset.attach_scale(0, '/obs');
  }
  file.close();
  return FS.readFile('/table.h5');
}

const encodeVarint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...encodeVarint(value >> 7)]);

/** Thrift's compact protocol, as [type, bytes]. A struct is keyed by field id, and a bigint is an i64. */
function encodeThrift(value) {
  if (typeof value === 'string') return [8, [...encodeVarint(value.length), ...Buffer.from(value)]];
  if (typeof value !== 'object') return [typeof value === 'bigint' ? 6 : 5, encodeVarint(2 * Number(value))];
  if (Array.isArray(value)) {
    const items = value.map(encodeThrift);
    return [9, [0xf0 | items[0][0], ...encodeVarint(items.length), ...items.flatMap(([, bytes]) => bytes)]];
  }
  const fields = Object.entries(value).flatMap(([id, field], index, entries) => {
    const [type, bytes] = encodeThrift(field);
    return [((id - (entries[index - 1]?.[0] ?? 0)) << 4) | type, ...bytes];
  });
  return [12, [...fields, 0]];
}

/** Writes one uncompressed page per column. `indexNames` become the index in pandas' metadata. */
export function writeParquet(table, indexNames) {
  const rowCount = table[0].values.length;
  const getPhysicalType = ({ type }) => ({ i8: 2, f4: 4, f8: 5, text: 6 })[type];
  const parts = [Buffer.from('PAR1')];
  const chunks = table.map((column) => {
    const offset = BigInt(Buffer.concat(parts).length);
    const values = column.values.filter((value) => !Number.isNaN(value));
    const levels = column.values.flatMap((value) => [2, Number(!Number.isNaN(value))]);
    const data =
      column.type === 'text'
        ? values.flatMap((text) => [encodeInt32(text.length), Buffer.from(text)])
        : [toBuffer(toTypedArray({ ...column, values }))];
    const body = Buffer.concat([encodeInt32(levels.length), Buffer.from(levels), ...data]);
    const [, header] = encodeThrift({ 1: 0, 2: body.length, 3: body.length, 5: { 1: rowCount, 2: 0, 3: 3, 4: 3 } });
    parts.push(Buffer.from(header), body);
    const size = BigInt(header.length + body.length);
    return {
      2: offset,
      3: {
        1: getPhysicalType(column),
        2: [0],
        3: [column.name],
        4: 0,
        5: BigInt(rowCount),
        6: size,
        7: size,
        9: offset,
      },
    };
  });
  const [, footer] = encodeThrift({
    1: 1,
    2: [
      { 4: 'schema', 5: table.length },
      ...table.map((column) => ({ 1: getPhysicalType(column), 3: 1, 4: column.name })),
    ],
    3: BigInt(rowCount),
    4: [{ 1: chunks, 2: 0n, 3: BigInt(rowCount) }],
    5: [{ 1: 'pandas', 2: JSON.stringify({ index_columns: indexNames }) }],
  });
  return Buffer.concat([...parts, Buffer.from(footer), encodeInt32(footer.length), Buffer.from('PAR1')]);
}
