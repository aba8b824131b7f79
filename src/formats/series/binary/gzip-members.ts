// RFC 1952 defines a gzip file as a sequence of members, but DecompressionStream rejects any data after the first.
// fflate decodes every member but verifies none, so the trailers are verified here.

import { Gunzip } from 'fflate';
import { createDataView } from './bytes.ts';

/** A member ends with the CRC-32 and the length of its decompressed data, four bytes each. */
const TRAILER_BYTES = 8;
/** RFC 1952, section 8. */
const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

function updateCrc(previousCrc: number, bytes: Uint8Array): number {
  let crc = ~previousCrc;
  for (let i = 0; i < bytes.length; i++) crc = CRC_TABLE[(crc ^ bytes[i]) & 0xff] ^ (crc >>> 8);
  return ~crc;
}

/**
 * Decompresses all members, `chunkBytes` of input at a time, and returns the output chunks. Throws if a member is truncated
 * or does not match its trailer. `checkSize` receives the total output size so far, and may throw to abort.
 */
export function inflateMembers(bytes: Uint8Array, chunkBytes: number, checkSize: (size: number) => void): Uint8Array[] {
  const view = createDataView(bytes);
  const chunks: Uint8Array[] = [];
  let [totalSize, memberSize, crc] = [0, 0, 0];
  const verifyTrailer = (memberEnd: number): void => {
    const offset = memberEnd - TRAILER_BYTES;
    if (view.getInt32(offset, true) !== crc || view.getUint32(offset + 4, true) !== memberSize)
      throw new Error(`CRC-32 or length mismatch in the gzip member that ends at byte ${memberEnd}`);
    [memberSize, crc] = [0, 0];
  };
  const decoder = new Gunzip((chunk) => {
    if (chunk.length === 0) return;
    totalSize += chunk.length;
    checkSize(totalSize);
    memberSize += chunk.length;
    crc = updateCrc(crc, chunk);
    chunks.push(chunk);
  });
  // Called with the offset of each member after the first, which is where the previous one ends.
  decoder.onmember = verifyTrailer;
  for (let offset = 0; offset < bytes.length; offset += chunkBytes)
    decoder.push(bytes.subarray(offset, offset + chunkBytes), offset + chunkBytes >= bytes.length);
  verifyTrailer(bytes.length);
  return chunks;
}
