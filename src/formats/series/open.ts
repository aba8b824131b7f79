// biome-ignore-all lint/suspicious/noControlCharactersInRegex: the patterns match the first bytes of binary files
import { InputError } from '../../core/errors.ts';
import type { Inventory } from './inventory.ts';
import type { OpenOptions } from './probe.ts';
import type { Sheet } from './sheet.ts';
import { parseSheet } from './text/columns.ts';
import { createRowSource } from './text/rows.ts';

/** Unsupported formats, as [signature, description, export instructions]. */
const UNSUPPORTED_FORMATS: [RegExp, string, string][] = [
  [
    /^(?:<stata_dta>|[\x68-\x73][\x01\x02]\x01\0)/,
    'a Stata file',
    'In Stata: export delimited using data.csv, nolabel',
  ],
  [/^\$FL[23]@/, 'an SPSS file', 'In SPSS: File, Export, CSV Data, with the variable names and without value labels'],
  [/^(?:\0{12}\xc2\xea\x81|HEADER RECORD\*{7}LIB)/, 'a SAS file', 'In SAS: proc export with dbms=csv'],
  [/^(?:RD[XA][23]\n|X\n\0\0\0)/, 'an R data file', 'In R: write.csv(data, "data.csv")'],
  [/^\xd0\xcf\x11\xe0/, 'an old or encrypted Excel workbook', 'Save it as .xlsx without a password, or as CSV'],
  [
    /^CDF[\x01\x02\x05]/,
    'a classic NetCDF file',
    'Convert it to NetCDF-4: nccopy -k nc4 in.nc out.nc, or xarray.open_dataset("in.nc").to_netcdf("out.nc")',
  ],
  [/^\x0e\x03\x13\x01/, 'an HDF4 file', 'Convert it to HDF5 with h4toh5'],
  [
    /^[\0-\x34]\0\0\0.{8}[\0\x01]\0\0\0.\0\0\0[a-z]/is,
    'a MAT-file of version 4',
    'Load it in MATLAB or Octave, and save it with -v7',
  ],
  [
    /^(?:0 {7}|\xffBIOSEMI).{160}(?:\d\d.\d\d.\d\d){2}/s,
    'an EDF or BDF file',
    'In Python: mne.io.read_raw(file).to_data_frame().to_csv("data.csv")',
  ],
  [/^GRIB.{3}[\x01\x02]/s, 'a GRIB file', 'Convert it to NetCDF-4: cdo -f nc4 copy in.grib out.nc'],
  [/^SQLite format 3\0/, 'an SQLite database', 'Export the table with sqlite3 -header -csv'],
  [/^PARE[\0-\x1f]/, 'an encrypted Parquet file', 'Save it without encryption'],
  [/^ARROW1\0/, 'a Feather file', 'Save it as Parquet or CSV'],
  [
    /^\x80[\x02-\x05]/,
    'a Python pickle, which is never opened',
    'Save the table with to_csv, or the array with numpy.save',
  ],
  [/^(?:BZh\d1AY|\xfd7zXZ|\(\xb5\/\xfd|7z\xbc\xaf)/, 'compressed, but not with gzip or zip', 'Extract it first'],
  [/^.{257}ustar/s, 'a tar archive', 'Extract it first'],
  [/^.{344}n[+i]1\0/s, 'a NIfTI image', "Extract each region's series first, as with nilearn's NiftiLabelsMasker"],
];
/** An object or a list of containers, after any byte-order mark. */
const JSON_PREFIX = /^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:\[\s*[[{]|\{\s*")/;
const HDF5_SIGNATURE = '\x89HDF\r\n';
/** Long enough for every signature. */
const HEADER_BYTES = 512;

/** A user block, such as MATLAB's, may precede the signature. Its length is a power of two, from 512. */
function isHdf5(bytes: Uint8Array): boolean {
  for (let offset = 0; offset < bytes.length; offset = Math.max(512, 2 * offset))
    if (String.fromCharCode(...bytes.subarray(offset, offset + HDF5_SIGNATURE.length)) === HDF5_SIGNATURE) return true;
  return false;
}

/** Detects the format by its signature and reads it. Each parser library is imported on demand. */
export async function openSheet(
  input: Uint8Array | string,
  options: OpenOptions,
  inventory: Inventory,
  depth = 0,
): Promise<Sheet> {
  const bytes = typeof input === 'string' ? new TextEncoder().encode(input) : input;
  const header = String.fromCharCode(...bytes.subarray(0, HEADER_BYTES));
  const isCompressed = header.startsWith('\x1f\x8b') || header.startsWith('PK\x03\x04');
  if (isCompressed && depth > 1)
    throw new InputError('The file is nested in more than two levels of compression. Extract it first.');
  const openNested = (content: Uint8Array, nestedOptions = options): Promise<Sheet> =>
    openSheet(content, nestedOptions, inventory, depth + 1);
  if (header.startsWith('\x1f\x8b'))
    return openNested(await (await import('./binary/inflate.ts')).gunzip(bytes, options.probe));
  if (isCompressed)
    return (await import('./binary/archive.ts')).readArchiveSheet(bytes, options, inventory, openNested);
  if (header.startsWith('\x93NUMPY'))
    return (await import('./binary/numpy.ts')).readNumpySheet({ '': bytes }, options, inventory);
  if (isHdf5(bytes)) {
    return (await import('./binary/hdf5.ts')).readHdf5Sheet(bytes, header.startsWith('MATLAB'), options, inventory);
  }
  if (/^.{124}(?:\0.IM|.\0MI)/s.test(header) && header.startsWith('MATLAB'))
    return (await import('./binary/matlab.ts')).readMatlabSheet(bytes, options, inventory);
  if (header.startsWith('PAR1') && header.charCodeAt(4) < 32)
    return (await import('./binary/parquet.ts')).readParquetSheet(bytes, options, inventory);
  const unsupportedFormat = UNSUPPORTED_FORMATS.find(([signature]) => signature.test(header));
  if (unsupportedFormat) throw new InputError(`This is ${unsupportedFormat[1]}. ${unsupportedFormat[2]}.`);
  if (JSON_PREFIX.test(header.replaceAll('\0', '')))
    return (await import('./json-table.ts')).readJsonSheet(bytes, options, inventory);
  return parseSheet(createRowSource(bytes), options, inventory.addNote);
}
