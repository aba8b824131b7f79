import { runSynchronously } from '../../../core/coroutine.ts';
import { clamp, type Matrix, range, sumValues } from '../../numeric/matrix.ts';
import type { FourierBlock, FourierSeries } from './fourier-series.ts';

const MAX_BANDS = 10;

/** The covariance within bands of frequency, of the recordings that have every variable. */
export class Spectra {
  readonly fourier: FourierSeries;
  readonly n: number;
  readonly blocks: FourierBlock[];
  /** The total row count of `blocks`. */
  readonly count: number;
  /** The fraction of the frequency range that the bands cover. */
  readonly passband: number;
  /** From the lowest frequency up, equally wide. */
  readonly bands: Matrix[];

  constructor(fourier: FourierSeries) {
    this.fourier = fourier;
    this.n = fourier.n;
    this.passband = fourier.passband;
    this.blocks = fourier.blocks.filter(({ hasVariable }) => hasVariable.every(Boolean));
    this.count = sumValues(this.blocks.map(({ gridIndices }) => gridIndices.length));
    // Each band needs more observations than there are variables.
    const bandCount = clamp(Math.floor((this.passband * this.count) / (2 * this.n + 4)), 1, MAX_BANDS);
    this.bands = range(bandCount).map((band) =>
      runSynchronously(fourier.computeCovariance(band, bandCount, false, this.blocks)),
    );
  }

  /** Each band's mean variance. */
  computePowers(): number[] {
    const { n } = this;
    return this.bands.map((band) => sumValues(range(n).map((i) => band[i * n + i])) / n);
  }

  /** Yields each block's rows after a filter with the given `gains` by band. */
  *filterBlocks(gains: number[]): Generator<Float64Array> {
    const { n, fourier, passband } = this;
    for (const block of this.blocks) {
      const columns = fourier.filterBlock(
        block,
        (frequency) => gains[Math.floor((frequency / passband) * gains.length)] ?? 0,
      );
      yield new Float64Array(block.gridIndices.length * n).map((_, index) => columns[index % n][Math.floor(index / n)]);
    }
  }
}
