import type { Coroutine } from '../../../core/coroutine.ts';
import { clamp, type Matrix, range, sumValues } from '../../numeric/matrix.ts';
import type { Cells } from '../constraints.ts';
import { standardizeValues } from './fourier-series.ts';
import type { MatchedFilter } from './matched-filter.ts';

/** From this recording count, the variance is estimated between recordings. */
export const MIN_GROUP_RECORDINGS = 5;
/** With fewer recordings, it is estimated between batches of this effective sample size. */
const BATCH_EFFECTIVE_ROWS = 12;
/** Scales the mean curvature of `rectifyValue` to that of a square, for a normal variable. */
const RECTIFIER_SCALE = 7.08;

/** A rectifier that is quadratic near zero and linear for large `value`, for robustness to spikes. */
const rectifyValue = (value: number): number => (value > 0 ? RECTIFIER_SCALE * (Math.sqrt(1 + value * value) - 1) : 0);

/**
 * The mean of f(x)·y − x·f(y) for f = `rectifyValue`, and the same for the negated series, with their sampling
 * variances. If x drives y, it is about skew · r(1 − r) for a correlation r. A nonlinearity common to both sensors does
 * not affect it.
 */
export interface Asymmetry {
  correlation: number;
  values: number[];
  variances: number[];
}

/** A pair's sums over the rows, for one sign. */
class BatchAccumulator {
  count = 0;
  sum = 0;
  sumOfSquares = 0;
  /** The number of batches, and the total of their squared sums divided by their row counts. */
  batchCount = 0;
  batchSumOfSquares = 0;
  private currentSum = 0;
  private currentRowCount = 0;

  addValue(value: number): void {
    this.currentSum += value;
    this.sumOfSquares += value * value;
    this.currentRowCount++;
  }

  closeBatch(): void {
    if (this.currentRowCount === 0) return;
    this.batchSumOfSquares += (this.currentSum * this.currentSum) / this.currentRowCount;
    this.sum += this.currentSum;
    this.count += this.currentRowCount;
    this.batchCount++;
    this.currentSum = this.currentRowCount = 0;
  }

  /** The per-row variance, and its batch-means estimate. Serial dependence makes them differ. */
  computeVariances(): [number, number] {
    const meanCorrection = (this.sum * this.sum) / this.count;
    return [
      (this.sumOfSquares - meanCorrection) / this.count,
      (this.batchSumOfSquares - meanCorrection) / (this.batchCount - 1),
    ];
  }
}

/** The pairwise skewness measure of Hyvärinen and Smith (2013), with its sampling variance. */
export class AsymmetryEstimator {
  private readonly filter: MatchedFilter;
  private readonly correlations: Matrix;
  /** The variables' mean skew. */
  meanSkewness = 0;
  /** For each block and variable, the filtered rows. */
  private readonly series: Float32Array[][] = [];

  constructor(filter: MatchedFilter, correlations: Matrix) {
    this.filter = filter;
    this.correlations = correlations;
  }

  *filterSeries(): Coroutine<this> {
    const { fourier } = this.filter;
    const gain = this.filter.createGain((share, power) => Math.sqrt((share * Math.sqrt(share)) / power));
    for (const block of fourier.blocks) {
      const columns = fourier.filterBlock(block, gain).map(standardizeValues);
      for (const column of columns.slice(fourier.inputCount))
        for (const value of column)
          this.meanSkewness +=
            (clamp(value, -4, 4) * value * clamp(value, -4, 4)) / fourier.count / (fourier.n - fourier.inputCount);
      this.series.push(columns.map((column) => Float32Array.from(column)));
      yield;
    }
    return this;
  }

  /** Whether a cell joins two different variables that are not inputs. */
  isEndogenousPair(cell: number): boolean {
    const { n, inputCount } = this.filter.fourier;
    return cell % (n + 1) !== 0 && cell % n >= inputCount && cell >= inputCount * n;
  }

  *estimateAsymmetries(cells: Cells): Coroutine<Asymmetry[]> {
    const { fourier, efficiency } = this.filter;
    const { n, blocks, scales } = fourier;
    const isBatchPerRecording = scales.length >= MIN_GROUP_RECORDINGS;
    const batchSize = isBatchPerRecording
      ? Infinity
      : Math.ceil(Math.min(BATCH_EFFECTIVE_ROWS / efficiency, fourier.count / 6));
    const accumulatorsBySign: BatchAccumulator[][] = [];
    for (const sign of [1, -1]) {
      const accumulators = cells.map(() => new BatchAccumulator());
      for (const [index, { recording, hasVariable }] of blocks.entries()) {
        const series = this.series[index];
        const rectifiedSeries = series.map((column) => {
          const rectified = column.map((value) => rectifyValue(sign * value));
          const mean = sumValues(rectified) / rectified.length;
          return rectified.map((value) => sign * (value - mean));
        });
        for (const [cellIndex, cell] of cells.entries()) {
          const [from, to, accumulator] = [Math.floor(cell / n), cell % n, accumulators[cellIndex]];
          const [x, y, rectifiedX, rectifiedY] = [series[from], series[to], rectifiedSeries[from], rectifiedSeries[to]];
          for (let row = 0; hasVariable[from] && hasVariable[to] && row < x.length; row++) {
            accumulator.addValue(rectifiedX[row] * y[row] - x[row] * rectifiedY[row]);
            if (row % batchSize === batchSize - 1) accumulator.closeBatch();
          }
          if (blocks[index + 1]?.recording !== recording) accumulator.closeBatch();
          if (cellIndex % 200 === 199) yield;
        }
      }
      accumulatorsBySign.push(accumulators);
    }
    const variances = accumulatorsBySign.flat().map((accumulator) => accumulator.computeVariances());
    const ratios = variances.map(([rowVariance, batchVariance]) => batchVariance / rowVariance).filter(Number.isFinite);
    const inflation = Math.max(1, sumValues(ratios) / ratios.length || 1 / efficiency);
    return range(cells.length).map((index) => ({
      correlation: this.correlations[cells[index]],
      values: accumulatorsBySign.map(
        (signAccumulators) => signAccumulators[index].sum / signAccumulators[index].count || 0,
      ),
      variances: accumulatorsBySign.map((signAccumulators) => {
        const [rowVariance, batchVariance] = signAccumulators[index].computeVariances();
        return (
          Math.max(inflation * rowVariance, (isBatchPerRecording && batchVariance) || 0) /
            signAccumulators[index].count || 1
        );
      }),
    }));
  }
}
