import { computeNormalQuantile } from '../numeric/distributions.ts';
import type { Panel } from './panel.ts';

const DIGIT_BITS = 11;

/** Sorts `keys`, and `indices` with them, by a radix sort. The results are new arrays or the arguments. */
function sortByKey(keys: Uint32Array, indices: Uint32Array): [Uint32Array, Uint32Array] {
  let source = [keys, indices];
  let target: Uint32Array[] = source.map(({ length }) => new Uint32Array(length));
  const mask = 2 ** DIGIT_BITS - 1;
  for (let shift = 0; shift < 32; shift += DIGIT_BITS) {
    const [[sourceKeys, sourceIndices], [targetKeys, targetIndices]] = [source, target];
    const offsets = new Uint32Array(mask + 2);
    for (let index = 0; index < keys.length; index++) offsets[((sourceKeys[index] >>> shift) & mask) + 1]++;
    for (let digit = 0; digit < mask; digit++) offsets[digit + 1] += offsets[digit];
    for (let index = 0; index < keys.length; index++) {
      const offset = offsets[(sourceKeys[index] >>> shift) & mask]++;
      targetKeys[offset] = sourceKeys[index];
      targetIndices[offset] = sourceIndices[index];
    }
    [source, target] = [target, source];
  }
  return [source[0], source[1]];
}

/** Replaces each value by the normal quantile of its mid-rank within its column. */
export function takeNormalScores({ nodes: { length: n }, rows }: Pick<Panel, 'nodes' | 'rows'>): void {
  // Single precision keeps the ties that the rounding errors of centering would break.
  const values = new Float32Array(rows.length / n);
  const [bits, cells] = [new Uint32Array(values.buffer), new Uint32Array(values.length)];
  let quantiles = new Float64Array(0);
  for (let node = 0; node < n; node++) {
    let count = 0;
    for (let cell = node; cell < rows.length; cell += n) {
      if (Number.isNaN(rows[cell])) continue;
      values[count] = rows[cell] + 0;
      // The bits of a float ascend with its value once its sign is flipped, and all bits of a negative one.
      bits[count] ^= (bits[count] >> 31) | (1 << 31);
      cells[count++] = cell;
    }
    const [keys, order] = sortByKey(bits.subarray(0, count), cells.subarray(0, count));
    if (quantiles.length !== count)
      quantiles = new Float64Array(count).map((_, rank) => computeNormalQuantile((rank + 0.5) / count));
    for (let start = 0, end = 0; start < count; start = end) {
      while (end < count && keys[end] === keys[start]) end++;
      const score = end === start + 1 ? quantiles[start] : computeNormalQuantile((start + end) / (2 * count));
      for (let rank = start; rank < end; rank++) rows[order[rank]] = score;
    }
  }
}
