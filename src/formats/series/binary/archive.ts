import { Unzip, UnzipInflate, type Unzipped, unzipSync } from 'fflate';
import { InputError, quote } from '../../../core/errors.ts';
import type { Inventory } from '../inventory.ts';
import { MIN_PROBED_BYTES, type OpenOptions } from '../probe.ts';
import { formatTruncatedList, type Sheet, selectByName } from '../sheet.ts';
import { checkArrayBytes, checkDecompressedSize, probeCompressed, wrapParseErrors } from './inflate.ts';

const MAX_ENTRIES = 65_535;
/** A workbook is loaded entirely into memory; this allows about 150,000 rows of ten columns. */
const MAX_WORKBOOK_BYTES = 64 * 2 ** 20;
const FORMAT_NAME = '.xlsx, .npz or .zip file';

interface ZipEntry {
  name: string;
  size: number;
}

function listEntries(bytes: Uint8Array): ZipEntry[] {
  const entries: ZipEntry[] = [];
  unzipSync(bytes, {
    filter({ name, size, originalSize, compression }) {
      // Bit 0 of the first entry's flags marks encryption. Methods 0 and 8 are none and deflate.
      if (bytes[6] & 1 || (compression !== 0 && compression !== 8))
        throw new InputError(
          'This zip file is encrypted, or compressed by a method other than deflate. Extract it first.',
        );
      if (entries.push({ name, size: Math.max(size, originalSize) }) > MAX_ENTRIES) {
        throw new InputError(`The archive exceeds the limit of ${MAX_ENTRIES} files.`);
      }
      return false;
    },
  });
  // Skip directories and macOS metadata files.
  return entries.filter(({ name }) => !/\/$|^__MACOSX\/|\.DS_Store$/.test(name));
}

/** fflate allocates exactly the size that the central directory declares for an entry. */
function extractEntries(bytes: Uint8Array, entries: ZipEntry[], maxBytes?: number, remedy?: string): Promise<Unzipped> {
  checkDecompressedSize(
    entries.reduce((sum, { size }) => sum + size, 0),
    maxBytes,
    remedy,
  );
  const names = new Set(entries.map(({ name }) => name));
  return wrapParseErrors(FORMAT_NAME, () => unzipSync(bytes, { filter: ({ name }) => names.delete(name) }));
}

function createEntryDecoder(name: string, onOutput: (chunk: Uint8Array) => void): Unzip {
  const decoder = new Unzip((file) => {
    if (file.name !== name) return;
    file.ondata = (error, chunk) => {
      if (error) throw error;
      onOutput(chunk);
    };
    file.start();
  });
  decoder.register(UnzipInflate);
  return decoder;
}

/** Reads a zip archive as an .xlsx workbook, an .npz file, or one entry that `openEntry` can read. */
export async function readArchiveSheet(
  bytes: Uint8Array,
  options: OpenOptions,
  inventory: Inventory,
  openEntry: (content: Uint8Array, options: OpenOptions) => Promise<Sheet>,
): Promise<Sheet> {
  const entries = await wrapParseErrors(FORMAT_NAME, () => listEntries(bytes));
  const hasEntry = (name: string): boolean => entries.some((entry) => entry.name === name);
  if (hasEntry('xl/workbook.xml')) {
    const workbookEntries = entries.filter(
      ({ name }) => /^xl\/.*\.(?:xml|rels)$/.test(name) && !/^xl\/(?:charts|pivotCache|calcChain)/.test(name),
    );
    const files = await extractEntries(bytes, workbookEntries, MAX_WORKBOOK_BYTES, 'Save the sheet as CSV.');
    return (await import('./workbook.ts')).readWorkbookSheet(files, options, inventory);
  }
  if (entries.length === 0 || hasEntry('mimetype') || hasEntry('[Content_Types].xml')) {
    throw new InputError('This is not an .xlsx workbook. Save the table as .xlsx or CSV.');
  }
  if (entries.every(({ name }) => name.endsWith('.npy'))) {
    for (const { size } of entries) checkArrayBytes(size);
    return (await import('./numpy.ts')).readNumpySheet(await extractEntries(bytes, entries), options, inventory);
  }
  if (entries.some(({ name }) => /(?:^|\/)(?:\.zarray|zarr\.json)$/.test(name)))
    throw new InputError('This is a Zarr store. Convert it: xarray.open_zarr(store).to_netcdf("data.nc").');
  // World Bank archives contain two metadata tables besides the data.
  const dataEntries = entries.filter(({ name }) => !/(?:^|\/)(?:metadata|readme|licen[cs]e)[^/]*$/i.test(name));
  const selectedEntries =
    options.sheet === undefined ? dataEntries : selectByName(entries, [options.sheet], '--sheet', 'file');
  const entryNames = entries.map(({ name }) => name);
  if (selectedEntries.length !== 1) {
    throw new InputError(
      `The archive contains ${formatTruncatedList(entryNames.map(quote))}. Extract it, or select one, as with --sheet ${quote(selectedEntries[0]?.name ?? entryNames[0])}.`,
    );
  }
  inventory.exclude(
    'other files, which --sheet selects',
    entries.filter((entry) => entry !== selectedEntries[0]),
  );
  const [{ name, size }] = selectedEntries;
  if (options.probe && size >= MIN_PROBED_BYTES)
    await probeCompressed(bytes, (onOutput) => createEntryDecoder(name, onOutput), options.probe);
  const content = (await extractEntries(bytes, selectedEntries))[name];
  return { ...(await openEntry(content, { ...options, sheet: undefined })), sheetNames: entryNames };
}
