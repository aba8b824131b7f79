import { InputError } from '../../../core/errors.ts';
import { MAX_SERIES_BYTES, MAX_VALUES } from '../../../series/limits.ts';
import { MIN_PROBED_BYTES, PREFIX_BYTES, type Probe } from '../probe.ts';
import { createDataView } from './bytes.ts';

/** Deflate's compression ratio is at most MAX_RATIO, so one input chunk decompresses to about 16 MB at most. */
const CHUNK_BYTES = 2 ** 14;
const MAX_RATIO = 1032;
const MAX_ARRAY_BYTES = Math.ceil((8 * MAX_VALUES) / 2 ** 20) * 2 ** 20;

export function checkDecompressedSize(
  size: number,
  maxBytes = MAX_SERIES_BYTES,
  remedy = 'Split it, or keep fewer columns.',
): void {
  if (size > maxBytes)
    throw new InputError(`The decompressed size exceeds the limit of ${maxBytes / 2 ** 20} MB. ${remedy}`);
}

/** Limits one array to MAX_VALUES doubles plus its header. */
export const checkArrayBytes = (size: number): void =>
  checkDecompressedSize(size, MAX_ARRAY_BYTES, 'This limit applies to each array. Split the array.');

/** Runs a third-party parser on user input, and reports any exception as an InputError about a corrupt file. */
export async function wrapParseErrors<Result>(
  formatName: string,
  read: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`This is not a readable ${formatName}: it is corrupt or truncated. Save or copy it again.`, {
      cause: error,
    });
  }
}

/** Empties `chunks` while copying, so that each can be garbage-collected early. */
function concatenateChunks(chunks: Uint8Array[]): Uint8Array {
  let offset = chunks.reduce((sum, { length }) => sum + length, 0);
  const output = new Uint8Array(offset);
  for (let chunk = chunks.pop(); chunk; chunk = chunks.pop()) {
    offset -= chunk.length;
    output.set(chunk, offset);
  }
  return output;
}

/** Decompresses in chunks and verifies the checksum. `onProgress` may throw to abort. */
export async function inflate(
  bytes: Uint8Array,
  format: CompressionFormat,
  onProgress: (size: number, firstChunk: Uint8Array) => void,
): Promise<Uint8Array> {
  const { readable, writable } = new DecompressionStream(format);
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  const writeInput = async (): Promise<void> => {
    for (let offset = 0; offset < bytes.length; offset += CHUNK_BYTES)
      await writer.write(bytes.subarray(offset, offset + CHUNK_BYTES) as BufferSource);
    await writer.close();
  };
  // `reader.read()` rejects with the same error.
  writeInput().catch(() => {});
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for (let result = await reader.read(); !result.done; result = await reader.read()) {
      chunks.push(result.value);
      size += result.value.length;
      onProgress(size, chunks[0]);
    }
  } finally {
    reader.cancel().catch(() => {});
  }
  return concatenateChunks(chunks);
}

/**
 * Sums the sizes with which the members of a gzip file end, without decompressing them. In a truncated file or before a
 * spurious header those four bytes are arbitrary, and mostly exceed MAX_RATIO.
 */
function sumDeclaredSizes(bytes: Uint8Array): number {
  const view = createDataView(bytes);
  // RFC 1952, section 2.3.1: ID1, ID2, CM, the reserved bits of FLG, XFL and OS.
  const isHeader = (offset: number): boolean =>
    bytes[offset + 1] === 0x8b &&
    bytes[offset + 2] === 8 &&
    bytes[offset + 3] < 32 &&
    [0, 2, 4].includes(bytes[offset + 8]) &&
    [0, 3, 11, 19, 255].includes(bytes[offset + 9]);
  let totalSize = 0;
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    do end = bytes.indexOf(0x1f, Math.max(end + 1, 4));
    while (end >= 0 && !isHeader(end));
    if (end < 0) end = bytes.length;
    const size = view.getUint32(end - 4, true);
    if (size <= MAX_RATIO * (end - start)) totalSize += size;
  }
  return totalSize;
}

/** A streaming decoder of fflate. */
interface StreamDecoder {
  push(chunk: Uint8Array): void;
}

/** Decompresses until the output is long enough to probe, and probes it. A corrupt stream is left to the full read. */
export async function probeCompressed(
  bytes: Uint8Array,
  createDecoder: (onOutput: (chunk: Uint8Array) => void) => StreamDecoder,
  probe: Probe,
): Promise<void> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const decoder = createDecoder((chunk) => {
    chunks.push(chunk);
    size += chunk.length;
  });
  try {
    for (let offset = 0; offset < bytes.length && size <= PREFIX_BYTES; offset += CHUNK_BYTES)
      decoder.push(bytes.subarray(offset, offset + CHUNK_BYTES));
  } catch {
    return;
  }
  await probe.checkText(concatenateChunks(chunks));
}

export function gunzip(bytes: Uint8Array, probe?: Probe): Promise<Uint8Array> {
  return wrapParseErrors('gzip file', async () => {
    const declaredSize = sumDeclaredSizes(bytes);
    checkDecompressedSize(declaredSize, MAX_SERIES_BYTES, 'Unless it is truncated, split it or keep fewer columns.');
    if (probe && declaredSize >= MIN_PROBED_BYTES) {
      const { Gunzip } = await import('fflate');
      await probeCompressed(bytes, (onOutput) => new Gunzip(onOutput), probe);
    }
    try {
      return await inflate(bytes, 'gzip', (size) => checkDecompressedSize(size));
    } catch (error) {
      if (error instanceof InputError) throw error;
      // The native decoder is faster, but fails alike on a corrupt file and on a second member.
      const { inflateMembers } = await import('./gzip-members.ts');
      return concatenateChunks(inflateMembers(bytes, CHUNK_BYTES, checkDecompressedSize));
    }
  });
}
