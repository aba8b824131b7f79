import FFT from 'fft.js';
import type { Coroutine } from '../../../core/coroutine.ts';
import { cos, sin } from '../../numeric/kernels.ts';
import {
  addScaled,
  createZeroMatrix,
  dot,
  type Matrix,
  multiplyMatrices,
  range,
  sumValues,
} from '../../numeric/matrix.ts';
import type { Panel, Recording } from '../../preprocessing/panel.ts';

const BLOCK_ROWS = 1000;
const MIN_TRANSFORM_SIZE = 64;
/** Frequencies whose power stays below this fraction of the peak are the stopband of a low-pass filter. */
const STOPBAND_POWER_SHARE = 0.01;
const POWER_BINS = 20;

/** A segment of one recording. */
export interface FourierBlock {
  /** The index of its recording in the panel. */
  recording: number;
  /** The FFT size; the rows are zero-padded to it. */
  size: number;
  /** The grid indices of the observed rows. */
  gridIndices: number[];
  /** For each variable, whether the recording has it. */
  hasVariable: boolean[];
  /** For each variable, its Fourier coefficients, with real and imaginary parts interleaved. */
  spectra: Float64Array[];
  /** For each variable, the time shift applied, in rows. */
  lags: Float64Array;
}

/** A filter's gain at `frequency`, given as a fraction of the Nyquist frequency. */
export type Gain = (frequency: number) => number;

const transforms = new Map<number, FFT>();

function getTransform(size: number): FFT {
  return transforms.getOrInsertComputed(size, () => {
    const transform = new FFT(size);
    // The library's own table is from Math.cos and Math.sin, whose last digits differ between engines.
    transform.table = range(size).flatMap((index) => [
      cos((2 * Math.PI * index) / size),
      -sin((2 * Math.PI * index) / size),
    ]);
    return transform;
  });
}

/** Interpolates `node` linearly onto a regular grid, at unit variance. Returns `undefined` if it is mostly missing. */
function interpolateColumn({ nodes, rows }: Panel, { start }: Recording, gridIndices: number[], node: number) {
  const column = new Float64Array((gridIndices.at(-1) as number) + 1);
  let [lastGridIndex, observedCount, sumOfSquares] = [-1, 0, 0];
  for (let row = 0; row < gridIndices.length; row++) {
    const [gridIndex, value] = [gridIndices[row], rows[(start + row) * nodes.length + node]];
    if (Number.isNaN(value)) continue;
    for (let index = lastGridIndex + 1; lastGridIndex >= 0 && index < gridIndex; index++)
      column[index] =
        column[lastGridIndex] +
        ((value - column[lastGridIndex]) * (index - lastGridIndex)) / (gridIndex - lastGridIndex);
    column[gridIndex] = value;
    sumOfSquares += value * value;
    lastGridIndex = gridIndex;
    observedCount++;
  }
  // A centered constant column contains only rounding error.
  if (4 * observedCount < gridIndices.length || sumOfSquares < 1e-12 * observedCount) return undefined;
  const scale = Math.sqrt(sumOfSquares / observedCount);
  return { values: column.map((value) => value / scale), scale };
}

/**
 * The recordings as Fourier coefficients. Each is scaled separately, since scanners and subjects differ in amplitude.
 */
export class FourierSeries {
  readonly n: number;
  /** The number of observed rows. */
  readonly count: number;
  readonly blocks: FourierBlock[] = [];
  /** For each recording, each variable's standard deviation in the panel; 0 if it lacks the variable. */
  readonly scales: number[][] = [];
  /** The fraction of the frequency range, from zero, that has not been filtered out. */
  readonly passband: number;
  /** The number of inputs, which precede the endogenous variables. */
  readonly inputCount: number;

  constructor(panel: Panel) {
    const { nodes, recordings, times } = panel;
    this.n = nodes.length;
    this.count = times.length;
    this.inputCount = panel.inputs.length;
    for (const [index, recording] of recordings.entries()) {
      const { start, end } = recording;
      const gridIndices = range(end - start, start).map((row) => Math.round(times[row] - times[start]));
      const columns = nodes.map((_, node) => interpolateColumn(panel, recording, gridIndices, node));
      this.scales.push(columns.map((column) => column?.scale ?? 0));
      const length = (gridIndices.at(-1) as number) + 1;
      const blockLength = Math.ceil(length / Math.ceil(length / BLOCK_ROWS));
      const size = 2 ** Math.ceil(Math.log2(Math.max(MIN_TRANSFORM_SIZE, blockLength + 4)));
      const blocks = range(Math.ceil(length / blockLength)).map(
        (blockIndex): FourierBlock => ({
          recording: index,
          size,
          gridIndices: [],
          hasVariable: columns.map(Boolean),
          spectra: columns.map((column) => {
            const [padded, out] = [new Float64Array(size), new Float64Array(2 * size)];
            padded.set(column?.values.subarray(blockIndex * blockLength, (blockIndex + 1) * blockLength) ?? []);
            getTransform(size).realTransform(out, padded);
            return out.slice(0, size);
          }),
          lags: new Float64Array(this.n),
        }),
      );
      for (const gridIndex of gridIndices)
        blocks[Math.floor(gridIndex / blockLength)].gridIndices.push(gridIndex % blockLength);
      for (const block of blocks) if (block.gridIndices.length > 0) this.blocks.push(block);
    }
    const powers = this.computePowers(POWER_BINS, 1);
    const peak = Math.max(...powers);
    this.passband = (1 + powers.findLastIndex((power) => power >= STOPBAND_POWER_SHARE * peak)) / POWER_BINS;
  }

  /** The start and end offsets in a block's `spectra` of `band`, one of `bandCount` equal bands. */
  getBandBounds({ size }: FourierBlock, band: number, bandCount: number, bandwidth = this.passband): [number, number] {
    const getBandEdge = (index: number): number =>
      Math.max(2, 2 * Math.ceil((index * bandwidth * size) / bandCount / 2 - 1e-9));
    return [getBandEdge(band), getBandEdge(band + 1)];
  }

  /** Each band's mean power spectral density over the endogenous variables, scaled to a variance. */
  computePowers(bandCount: number, bandwidth = this.passband): number[] {
    return range(bandCount).map((band) => {
      let [sumOfSquares, weight] = [0, 0];
      for (const block of this.blocks) {
        const [from, to] = this.getBandBounds(block, band, bandCount, bandwidth);
        for (let node = this.inputCount; node < this.n; node++) {
          const bandCoefficients = block.spectra[node].subarray(from, to);
          sumOfSquares += dot(bandCoefficients, bandCoefficients) / block.size;
          if (block.hasVariable[node]) weight += (block.gridIndices.length * bandCoefficients.length) / 2 / block.size;
        }
      }
      return sumOfSquares / weight || 0;
    });
  }

  /** The coefficients of `band`, with one row per variable. `isQuadrature` shifts their phase by 90°. */
  private extractBand(block: FourierBlock, band: number, bandCount: number, isQuadrature = false): Matrix {
    const [from, to] = this.getBandBounds(block, band, bandCount);
    const bandCoefficients = new Float64Array(this.n * (to - from));
    for (const [node, coefficients] of block.spectra.entries())
      bandCoefficients.set(coefficients.subarray(from, to), node * (to - from));
    return isQuadrature
      ? bandCoefficients.map((_, index) => (index % 2 ? bandCoefficients[index - 1] : -bandCoefficients[index + 1]))
      : bandCoefficients;
  }

  /**
   * The covariance within `band`, over the recordings that have both variables; its imaginary part if `isQuadrature`.
   */
  *computeCovariance(band: number, bandCount: number, isQuadrature = false, blocks = this.blocks): Coroutine<Matrix> {
    const { n } = this;
    const [sums, weights] = [createZeroMatrix(n), createZeroMatrix(n)];
    for (const block of blocks) {
      const { size, gridIndices, hasVariable } = block;
      const bandCoefficients = this.extractBand(block, band, bandCount);
      const coefficientCount = bandCoefficients.length / n;
      if (coefficientCount === 0) continue;
      addScaled(
        sums,
        1 / size,
        multiplyMatrices(
          [n, coefficientCount, n],
          bandCoefficients,
          isQuadrature ? this.extractBand(block, band, bandCount, true) : bandCoefficients,
          'right',
        ),
      );
      const weight = (gridIndices.length * coefficientCount) / 2 / size;
      for (let i = 0; i < n; i++)
        for (let j = 0; hasVariable[i] && j < n; j++) if (hasVariable[j]) weights[i * n + j] += weight;
      yield;
    }
    return sums.map((sum, cell) => sum / weights[cell] || 0);
  }

  /** A block's observed rows after filtering by `gain`, with one array per variable. */
  filterBlock({ size, gridIndices, spectra }: FourierBlock, gain: Gain): Float64Array[] {
    const [spectrum, out] = [new Float64Array(2 * size), new Float64Array(2 * size)];
    const gains = range(size / 2).map((cycles) => gain((2 * cycles) / size));
    return spectra.map((coefficients) => {
      for (let index = 2; index < size; index++) spectrum[index] = coefficients[index] * gains[index >> 1];
      getTransform(size).completeSpectrum(spectrum);
      getTransform(size).inverseTransform(out, spectrum);
      return new Float64Array(gridIndices.length).map((_, row) => out[2 * gridIndices[row]]);
    });
  }
}

/** Scales `values` to mean 0 and variance 1; all 0 if they are constant. */
export function standardizeValues(values: Float64Array): Float64Array {
  const mean = sumValues(values) / values.length;
  const standardDeviation = Math.sqrt(dot(values, values) / values.length - mean * mean);
  return values.map((value) => (value - mean) / standardDeviation || 0);
}
