// AssemblyScript. A matrix is the address of `side` × `side` single-precision numbers, by rows; `side` is a multiple
// of 8. Only operations that IEEE 754 fixes are used, so every engine gives the same bits.

let side: usize = 0;
let rowBytes: usize = 0;
let matrixBytes: usize = 0;
/** Address of a buffer for one row and two matrices. */
let scratch: usize = 0;
let randomState: v128 = i32x4.splat(1);

export function configureLayout(paddedSize: usize, scratchAddress: usize): void {
  side = paddedSize;
  rowBytes = side << 2;
  matrixBytes = side * rowBytes;
  scratch = scratchAddress;
}

export function seedRandom(a: i32, b: i32, c: i32, d: i32): void {
  randomState = i32x4(a | 1, b | 1, c | 1, d | 1);
}

function multiplyAdd(sum: v128, a: v128, b: v128): v128 {
  return f32x4.add(sum, f32x4.mul(a, b));
}

function sumLanes(lanes: v128): f32 {
  return (
    f32x4.extract_lane(lanes, 0) +
    f32x4.extract_lane(lanes, 1) +
    f32x4.extract_lane(lanes, 2) +
    f32x4.extract_lane(lanes, 3)
  );
}

function sumRow(row: usize): f32 {
  let sum = f32x4.splat(0);
  for (let offset = row, end = row + rowBytes; offset < end; offset += 16) sum = f32x4.add(sum, v128.load(offset));
  return sumLanes(sum);
}

/** e^−x for x ≥ 0, as (1 − x/32)^32. It is 0 from x = 24, so that no slow subnormal number arises. */
function computeNegativeExp(x: v128): v128 {
  let power = f32x4.sub(f32x4.splat(1), f32x4.mul(x, f32x4.splat(1.0 / 32)));
  power = v128.and(power, f32x4.gt(power, f32x4.splat(0.25)));
  power = f32x4.mul(power, power);
  power = f32x4.mul(power, power);
  power = f32x4.mul(power, power);
  power = f32x4.mul(power, power);
  return f32x4.mul(power, power);
}

/** Lists the cells of `a` that are not 0, each as the offset of the row that it multiplies and its value. */
function listTerms(a: usize, rowEnds: usize, terms: usize): usize {
  const stride = rowBytes;
  const zero = f32x4.splat(0);
  let end = terms;
  for (let row: usize = 0; row < side; row++) {
    for (let first: usize = 0; first < stride; first += 256) {
      const cells = a + row * stride + first;
      let nonzeroMask: u64 = 0;
      for (let offset: usize = 0, blockBytes = min<usize>(256, stride - first); offset < blockBytes; offset += 32) {
        const lowMask = i32x4.bitmask(f32x4.ne(v128.load(cells + offset), zero));
        const highMask = i32x4.bitmask(f32x4.ne(v128.load(cells + offset, 16), zero));
        nonzeroMask |= u64(lowMask | (highMask << 4)) << u64(offset >> 2);
      }
      for (; nonzeroMask; nonzeroMask &= nonzeroMask - 1, end += 8) {
        const column = usize(ctz(nonzeroMask));
        store<usize>(end, ((first >> 2) + column) * stride);
        store<f32>(end, load<f32>(cells + (column << 2)), 4);
      }
    }
    store<usize>(rowEnds + (row << 2), end);
  }
  return (end - terms) >> 3;
}

/** Adds the terms from `first` to `end` to 16 cells, accumulating in registers. */
function addWidePanel(destination: usize, panel: usize, first: usize, end: usize): void {
  let s0 = v128.load(destination);
  let s1 = v128.load(destination, 16);
  let s2 = v128.load(destination, 32);
  let s3 = v128.load(destination, 48);
  for (let term = first; term < end; term += 8) {
    const source = panel + load<usize>(term);
    const factor = v128.load32_splat(term, 4);
    s0 = multiplyAdd(s0, factor, v128.load(source));
    s1 = multiplyAdd(s1, factor, v128.load(source, 16));
    s2 = multiplyAdd(s2, factor, v128.load(source, 32));
    s3 = multiplyAdd(s3, factor, v128.load(source, 48));
  }
  v128.store(destination, s0);
  v128.store(destination, s1, 16);
  v128.store(destination, s2, 32);
  v128.store(destination, s3, 48);
}

/** Like `addWidePanel`, for 8 cells. */
function addNarrowPanel(destination: usize, panel: usize, first: usize, end: usize): void {
  let s0 = v128.load(destination);
  let s1 = v128.load(destination, 16);
  for (let term = first; term < end; term += 8) {
    const source = panel + load<usize>(term);
    const factor = v128.load32_splat(term, 4);
    s0 = multiplyAdd(s0, factor, v128.load(source));
    s1 = multiplyAdd(s1, factor, v128.load(source, 16));
  }
  v128.store(destination, s0);
  v128.store(destination, s1, 16);
}

/** out += a · b, in a time that grows with the cells of `a` that are not 0. It returns their number. */
export function addProduct(out: usize, a: usize, b: usize): usize {
  const stride = rowBytes;
  const rowEnds = scratch;
  const terms = rowEnds + stride;
  const count = listTerms(a, rowEnds, terms);
  // One panel of columns at a time, which stays in the cache.
  for (let column: usize = 0; column < stride;) {
    const isWide = column + 64 <= stride;
    for (let row = rowEnds, first = terms, destination = out + column; row < terms; row += 4, destination += stride) {
      const end = load<usize>(row);
      if (isWide) addWidePanel(destination, b + column, first, end);
      else addNarrowPanel(destination, b + column, first, end);
      first = end;
    }
    column += isWide ? 64 : 32;
  }
  return count;
}

export function transpose(out: usize, a: usize): void {
  for (let row: usize = 0; row < side; row += 4) {
    for (let column: usize = 0; column < side; column += 4) {
      const source = a + row * rowBytes + (column << 2);
      const destination = out + column * rowBytes + (row << 2);
      const r0 = v128.load(source);
      const r1 = v128.load(source + rowBytes);
      const r2 = v128.load(source + 2 * rowBytes);
      const r3 = v128.load(source + 3 * rowBytes);
      const left01 = f32x4.shuffle(r0, r1, 0, 4, 1, 5);
      const left23 = f32x4.shuffle(r2, r3, 0, 4, 1, 5);
      const right01 = f32x4.shuffle(r0, r1, 2, 6, 3, 7);
      const right23 = f32x4.shuffle(r2, r3, 2, 6, 3, 7);
      v128.store(destination, f32x4.shuffle(left01, left23, 0, 1, 4, 5));
      v128.store(destination + rowBytes, f32x4.shuffle(left01, left23, 2, 3, 6, 7));
      v128.store(destination + 2 * rowBytes, f32x4.shuffle(right01, right23, 0, 1, 4, 5));
      v128.store(destination + 3 * rowBytes, f32x4.shuffle(right01, right23, 2, 3, 6, 7));
    }
  }
}

/** out = outScale · out + inputScale · a. */
export function blendMatrices(out: usize, outScale: f32, a: usize, inputScale: f32): void {
  const outScales = f32x4.splat(outScale);
  const inputScales = f32x4.splat(inputScale);
  for (let offset: usize = 0; offset < matrixBytes; offset += 16)
    v128.store(
      out + offset,
      multiplyAdd(f32x4.mul(outScales, v128.load(out + offset)), inputScales, v128.load(a + offset)),
    );
}

export function computeDotProduct(a: usize, b: usize): f32 {
  let sum = f32x4.splat(0);
  let secondSum = sum;
  for (let offset: usize = 0; offset < matrixBytes; offset += 32) {
    sum = multiplyAdd(sum, v128.load(a + offset), v128.load(b + offset));
    secondSum = multiplyAdd(secondSum, v128.load(a + offset, 16), v128.load(b + offset, 16));
  }
  return sumLanes(f32x4.add(sum, secondSum));
}

/**
 * Replaces each pair's witness count with the derivative of its weighted log-likelihood. A pair is implied with
 * probability 1 − e^(−gain · count), and measured with errors at `falseNegativeRate` and `falsePositiveRate`.
 * `evidence` is positive for a measured edge, and negative for a measured non-edge.
 */
export function computeDerivatives(
  counts: usize,
  evidence: usize,
  gain: f32,
  falseNegativeRate: f32,
  falsePositiveRate: f32,
): void {
  const gains = f32x4.splat(gain);
  const range = f32x4.splat(1 - falseNegativeRate - falsePositiveRate);
  const floor = f32x4.splat(falseNegativeRate);
  for (let offset: usize = 0; offset < matrixBytes; offset += 16) {
    const weight = v128.load(evidence + offset);
    const unexplained = f32x4.mul(range, computeNegativeExp(f32x4.mul(gains, v128.load(counts + offset))));
    const absenceProbability = f32x4.add(floor, unexplained);
    const probability = v128.bitselect(
      f32x4.sub(f32x4.splat(1), absenceProbability),
      absenceProbability,
      f32x4.gt(weight, f32x4.splat(0)),
    );
    v128.store(counts + offset, f32x4.div(f32x4.mul(weight, unexplained), probability));
  }
}

/**
 * Updates each value v to retention · v − shrink + √(v + floor) · (learningRate · gradient + noise · r),
 * clipped to its bounds, where r is random with variance 1. Resets `gradient` to 0.
 */
export function applyGradientStep(
  values: usize,
  gradient: usize,
  lowerBounds: usize,
  upperBounds: usize,
  learningRate: f32,
  noise: f32,
  floor: f32,
  retention: f32,
  shrink: f32,
): void {
  const learningRates = f32x4.splat(learningRate);
  const floors = f32x4.splat(floor);
  const retentions = f32x4.splat(retention);
  const shrinkOffsets = f32x4.splat(-shrink);
  // A uniform 32-bit integer has a standard deviation of 2^31 / √3.
  const noiseScale = f32x4.splat(noise * 8.0655e-10);
  let bits = randomState;
  for (let offset: usize = 0, end = matrixBytes; offset < end; offset += 16) {
    // Marsaglia's xorshift, in each lane.
    bits = v128.xor(bits, i32x4.shl(bits, 13));
    bits = v128.xor(bits, i32x4.shr_u(bits, 17));
    bits = v128.xor(bits, i32x4.shl(bits, 5));
    const value = v128.load(values + offset);
    const update = multiplyAdd(
      f32x4.mul(noiseScale, f32x4.convert_i32x4_s(bits)),
      learningRates,
      v128.load(gradient + offset),
    );
    const updatedValue = multiplyAdd(
      multiplyAdd(shrinkOffsets, retentions, value),
      f32x4.sqrt(f32x4.add(value, floors)),
      update,
    );
    v128.store(
      values + offset,
      f32x4.pmin(f32x4.pmax(updatedValue, v128.load(lowerBounds + offset)), v128.load(upperBounds + offset)),
    );
  }
  memory.fill(gradient, 0, matrixBytes);
  randomState = bits;
}

/** Subtracts its mean from each row, then from each column. `mask` is 1 in the `size` × `size` cells that count. */
export function centerMatrix(a: usize, mask: usize, size: f32): void {
  memory.fill(scratch, 0, rowBytes);
  for (let row: usize = 0; row < matrixBytes; row += rowBytes) {
    const mean = f32x4.splat(sumRow(a + row) / size);
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      const centered = f32x4.sub(v128.load(a + row + offset), f32x4.mul(mean, v128.load(mask + row + offset)));
      v128.store(a + row + offset, centered);
      v128.store(scratch + offset, f32x4.add(centered, v128.load(scratch + offset)));
    }
  }
  const negativeReciprocal = f32x4.splat(-1 / size);
  for (let row: usize = 0; row < matrixBytes; row += rowBytes) {
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      const sums = f32x4.mul(v128.load(scratch + offset), v128.load(mask + row + offset));
      v128.store(a + row + offset, multiplyAdd(v128.load(a + row + offset), negativeReciprocal, sums));
    }
  }
}

/** Replaces each score with e^(score − row maximum) · mask. */
export function exponentiateRows(scores: usize, mask: usize): void {
  for (let row: usize = 0; row < matrixBytes; row += rowBytes) {
    let maxScore = v128.load(scores + row);
    for (let offset = row; offset < row + rowBytes; offset += 16)
      maxScore = f32x4.pmax(maxScore, v128.load(scores + offset));
    maxScore = f32x4.pmax(maxScore, f32x4.shuffle(maxScore, maxScore, 2, 3, 0, 1));
    maxScore = f32x4.pmax(maxScore, f32x4.shuffle(maxScore, maxScore, 1, 0, 3, 2));
    for (let offset = row; offset < row + rowBytes; offset += 16) {
      const weight = computeNegativeExp(f32x4.sub(maxScore, v128.load(scores + offset)));
      v128.store(scores + offset, f32x4.mul(f32x4.add(weight, f32x4.splat(1e-9)), v128.load(mask + offset)));
    }
  }
}

/** One step of Sinkhorn: scales each row to sum to 1, then each column. A line of zeros stays so. */
export function applySinkhornStep(a: usize): void {
  const epsilon = f32x4.splat(1e-20);
  for (let offset: usize = 0; offset < rowBytes; offset += 16) v128.store(scratch + offset, epsilon);
  for (let row = a; row < a + matrixBytes; row += rowBytes) {
    const scale = f32x4.splat(1 / (sumRow(row) + 1e-20));
    for (let offset: usize = 0; offset < rowBytes; offset += 16) {
      const scaled = f32x4.mul(scale, v128.load(row + offset));
      v128.store(row + offset, scaled);
      v128.store(scratch + offset, f32x4.add(scaled, v128.load(scratch + offset)));
    }
  }
  for (let row = a; row < a + matrixBytes; row += rowBytes)
    for (let offset: usize = 0; offset < rowBytes; offset += 16)
      v128.store(row + offset, f32x4.div(v128.load(row + offset), v128.load(scratch + offset)));
}
