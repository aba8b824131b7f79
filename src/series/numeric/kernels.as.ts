// AssemblyScript. A matrix is the byte address of its first double, with the bytes from row to row and, where it
// may be a transposed view, from column to column.

/**
 * A left factor is treated as sparse if it has at least SPARSE_MIN_ROWS rows and a density below 1 /
 * SPARSE_INVERSE_DENSITY.
 */
const SPARSE_MIN_ROWS = 20;
const SPARSE_INVERSE_DENSITY = 5;
/** A pivot below this fraction of its diagonal entry is rounding error. */
const MIN_RELATIVE_PIVOT: f64 = 1e-11;

/** target += factor · source */
function addRow(length: i32, target: usize, factor: f64, source: usize): void {
  const factors = f64x2.splat(factor);
  const pairedBytes = (<usize>(length >> 1)) << 4;
  for (let offset: usize = 0; offset < pairedBytes; offset += 16) {
    v128.store(target + offset, f64x2.add(v128.load(target + offset), f64x2.mul(factors, v128.load(source + offset))));
  }
  if (length & 1)
    store<f64>(target + pairedBytes, load<f64>(target + pairedBytes) + factor * load<f64>(source + pairedBytes));
}

function scaleRow(length: i32, row: usize, factor: f64): void {
  for (let offset = row; offset < row + 8 * length; offset += 8) store<f64>(offset, factor * load<f64>(offset));
}

/** Adds `factors` times the first `columns` lanes of `left` and `right` to the row at `target`. */
function addSums(columns: i32, target: usize, factors: v128, left: v128, right: v128): void {
  if (columns === 1) store<f64>(target, load<f64>(target) + f64x2.extract_lane(f64x2.mul(factors, left), 0));
  else v128.store(target, f64x2.add(v128.load(target), f64x2.mul(factors, left)));
  if (columns === 4) v128.store(target, f64x2.add(v128.load(target, 16), f64x2.mul(factors, right)), 16);
}

/**
 * 1, 2 or 4 rows and columns of c += factor · a · b, with the sums in registers. It is inlined with constant sizes, so
 * that the compiler removes the sums that `addSums` does not read.
 */
function addTile(
  rows: i32,
  columns: i32,
  depth: i32,
  a: usize,
  aRow: i32,
  aColumn: i32,
  b: usize,
  bRow: i32,
  c: usize,
  cRow: i32,
  factor: f64,
): void {
  let s0 = f64x2.splat(0);
  let s1 = s0;
  let t0 = s0;
  let t1 = s0;
  let u0 = s0;
  let u1 = s0;
  let v0 = s0;
  let v1 = s0;
  for (let k = 0, aOffset = a, bOffset = b; k < depth; k++, aOffset += aColumn, bOffset += bRow) {
    const left = columns === 1 ? v128.load64_zero(bOffset) : v128.load(bOffset);
    const right = columns === 4 ? v128.load(bOffset, 16) : left;
    let entry = v128.load64_splat(aOffset);
    s0 = f64x2.add(s0, f64x2.mul(entry, left));
    s1 = f64x2.add(s1, f64x2.mul(entry, right));
    if (rows === 1) continue;
    entry = v128.load64_splat(aOffset + aRow);
    t0 = f64x2.add(t0, f64x2.mul(entry, left));
    t1 = f64x2.add(t1, f64x2.mul(entry, right));
    if (rows === 2) continue;
    entry = v128.load64_splat(aOffset + 2 * aRow);
    u0 = f64x2.add(u0, f64x2.mul(entry, left));
    u1 = f64x2.add(u1, f64x2.mul(entry, right));
    entry = v128.load64_splat(aOffset + 3 * aRow);
    v0 = f64x2.add(v0, f64x2.mul(entry, left));
    v1 = f64x2.add(v1, f64x2.mul(entry, right));
  }
  const factors = f64x2.splat(factor);
  inline.always(addSums(columns, c, factors, s0, s1));
  if (rows > 1) inline.always(addSums(columns, c + cRow, factors, t0, t1));
  if (rows > 2) inline.always(addSums(columns, c + 2 * cRow, factors, u0, u1));
  if (rows > 2) inline.always(addSums(columns, c + 3 * cRow, factors, v0, v1));
}

/** 1, 2 or 4 rows of c += factor · a · b. */
function addBand(
  rows: i32,
  columns: i32,
  depth: i32,
  a: usize,
  aRow: i32,
  aColumn: i32,
  b: usize,
  bRow: i32,
  c: usize,
  cRow: i32,
  factor: f64,
): void {
  let offset: usize = 0;
  for (; offset < <usize>(8 * (columns & ~3)); offset += 32)
    inline.always(addTile(rows, 4, depth, a, aRow, aColumn, b + offset, bRow, c + offset, cRow, factor));
  if (columns & 2) inline.always(addTile(rows, 2, depth, a, aRow, aColumn, b + offset, bRow, c + offset, cRow, factor));
  offset += 8 * (columns & 2);
  if (columns & 1) inline.always(addTile(rows, 1, depth, a, aRow, aColumn, b + offset, bRow, c + offset, cRow, factor));
}

function isSparse(rows: i32, depth: i32, a: usize, aRow: i32, aColumn: i32): bool {
  if (rows < SPARSE_MIN_ROWS) return false;
  let remainingNonzeros = (rows * depth) / SPARSE_INVERSE_DENSITY;
  for (let i = 0; i < rows && remainingNonzeros > 0; i++) {
    for (let k = 0; k < depth; k++) remainingNonzeros -= <i32>(load<f64>(a + i * aRow + k * aColumn) !== 0);
  }
  return remainingNonzeros > 0;
}

/** c += factor · a · b, where the rows of b and c are contiguous. */
export function addProduct(
  rows: i32,
  depth: i32,
  columns: i32,
  a: usize,
  aRow: i32,
  aColumn: i32,
  b: usize,
  bRow: i32,
  c: usize,
  cRow: i32,
  factor: f64,
): void {
  if (isSparse(rows, depth, a, aRow, aColumn)) {
    for (let i = 0; i < rows; i++) {
      for (let k = 0; k < depth; k++) {
        const entry = load<f64>(a + i * aRow + k * aColumn);
        if (entry !== 0) addRow(columns, c + i * cRow, factor * entry, b + k * bRow);
      }
    }
    return;
  }
  for (let i = 4; i <= rows; i += 4, a += 4 * aRow, c += 4 * cRow)
    inline.always(addBand(4, columns, depth, a, aRow, aColumn, b, bRow, c, cRow, factor));
  if (rows & 2) inline.always(addBand(2, columns, depth, a, aRow, aColumn, b, bRow, c, cRow, factor));
  a += (rows & 2) * aRow;
  c += (rows & 2) * cRow;
  if (rows & 1) inline.always(addBand(1, columns, depth, a, aRow, aColumn, b, bRow, c, cRow, factor));
}

/** c += factor · a */
export function addMatrix(
  rows: i32,
  columns: i32,
  a: usize,
  aRow: i32,
  aColumn: i32,
  c: usize,
  cRow: i32,
  cColumn: i32,
  factor: f64,
): void {
  for (let i = 0; i < rows; i++, a += aRow, c += cRow) {
    if (aColumn === 8 && cColumn === 8) addRow(columns, c, factor, a);
    else {
      for (let j = 0, from = a, to = c; j < columns; j++, from += aColumn, to += cColumn)
        store<f64>(to, load<f64>(to) + factor * load<f64>(from));
    }
  }
}

export function clear(length: i32, a: usize): void {
  memory.fill(a, 0, 8 * length);
}

export function dot(length: i32, a: usize, b: usize): f64 {
  let sum: f64 = 0;
  for (let offset: usize = 0; offset < <usize>(8 * length); offset += 8)
    sum += load<f64>(a + offset) * load<f64>(b + offset);
  return sum;
}

/**
 * Replaces the upper triangle of a by U, with Uᵀ·U = a, and returns the log-determinant: NaN unless a is numerically
 * positive definite. Blocked by four rows, so that most operations are in a matrix product. Unless `ridges` is 0, it
 * holds a positive value for each diagonal entry, which is added to it and is the floor of its pivot.
 */
export function cholesky(n: i32, a: usize, ridges: usize): f64 {
  const row = 8 * n;
  let logDeterminant: f64 = 0;
  for (let blockStart = 0; blockStart < n; blockStart += 4) {
    const end = min(n, blockStart + 4);
    const blockAddress = a + blockStart * (row + 8);
    let maxDiagonal: f64 = 0;
    for (let i = blockStart; i < end; i++) maxDiagonal = max(maxDiagonal, load<f64>(a + i * (row + 8)));
    addProduct(
      end - blockStart,
      blockStart,
      n - blockStart,
      a + 8 * blockStart,
      8,
      row,
      a + 8 * blockStart,
      row,
      blockAddress,
      row,
      -1,
    );
    let pivotProduct: f64 = 1;
    for (let i = blockStart; i < end; i++) {
      const diagonal = a + i * (row + 8);
      for (let k = blockStart; k < i; k++)
        addRow(n - i, diagonal, -load<f64>(a + k * row + 8 * i), a + k * row + 8 * i);
      if (ridges) store<f64>(diagonal, max(0, load<f64>(diagonal)) + load<f64>(ridges + 8 * i));
      const pivot = load<f64>(diagonal);
      if (!ridges && !(pivot > MIN_RELATIVE_PIVOT * maxDiagonal)) return <f64>NaN;
      pivotProduct *= pivot;
      scaleRow(n - i, diagonal, 1 / Math.sqrt(pivot));
    }
    logDeterminant += Math.log(pivotProduct);
  }
  return logDeterminant;
}

/** Solves L·x = b in place, for a lower triangle L. Negative strides make it an upper one. */
export function solveTriangular(n: i32, l: usize, lRow: i32, lColumn: i32, columns: i32, b: usize, bRow: i32): void {
  for (let blockStart = 0; blockStart < n; blockStart += 4) {
    const end = min(n, blockStart + 4);
    addProduct(
      end - blockStart,
      blockStart,
      columns,
      l + blockStart * lRow,
      lRow,
      lColumn,
      b,
      bRow,
      b + blockStart * bRow,
      bRow,
      -1,
    );
    for (let i = blockStart; i < end; i++) {
      for (let k = blockStart; k < i; k++)
        addRow(columns, b + i * bRow, -load<f64>(l + i * lRow + k * lColumn), b + k * bRow);
      scaleRow(columns, b + i * bRow, 1 / load<f64>(l + i * (lRow + lColumn)));
    }
  }
}

/** Solves Uᵀ·U·x = b in place. */
export function solve(n: i32, u: usize, columns: i32, b: usize): void {
  solveTriangular(n, u, 8, 8 * n, columns, b, 8 * columns);
  solveTriangular(n, u + 8 * (n * n - 1), -8 * n, -8, columns, b + 8 * (n - 1) * columns, -8 * columns);
}

// JavaScript engines differ in the last digit of these functions, so a search would diverge between the browser and
// Node.
export function exp(x: f64): f64 {
  return Math.exp(x);
}

export function log(x: f64): f64 {
  return Math.log(x);
}

export function cos(x: f64): f64 {
  return Math.cos(x);
}

export function sin(x: f64): f64 {
  return Math.sin(x);
}
