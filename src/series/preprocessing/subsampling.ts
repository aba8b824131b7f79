import { range } from '../numeric/matrix.ts';

/** `blockCount` equal blocks, evenly spread from 0 to `length`, with at most `maxLength` indices in total. */
export function listSpreadBlocks(
  length: number,
  maxLength: number,
  blockCount: number,
): { start: number; end: number }[] {
  const blockLength = Math.floor(Math.min(length, maxLength) / blockCount);
  return range(blockCount).map((block) => {
    const start = Math.floor((block * (length - blockLength)) / Math.max(1, blockCount - 1));
    return { start, end: start + blockLength };
  });
}

/** All indices below `length`, or spread blocks of them if there are more than `maxLength`. */
export function listSpreadIndices(length: number, maxLength: number): number[] {
  const blocks = listSpreadBlocks(length, maxLength, length > maxLength ? 8 : 1);
  return blocks.flatMap(({ start, end }) => range(end - start, start));
}

export const subsampleRows = (rows: Int32Array, maxLength: number): Int32Array =>
  Int32Array.from(listSpreadIndices(rows.length, maxLength), (index) => rows[index]);
