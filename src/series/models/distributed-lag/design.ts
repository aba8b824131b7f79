import { addScaled, range } from '../../numeric/matrix.ts';
import type { Panel } from '../../preprocessing/panel.ts';
import { type CurveBasis, evaluateHinge, KNOT_COUNT } from './curves.ts';
import type { DesignShape, Feature } from './shape.ts';

/** The lags at which a coefficient may differ between regimes. */
const REGIME_LAGS = [0, 1];

/** Rows without missing cells, and what the features need to know of each. */
export type DesignRows = Pick<Panel, 'rows' | 'gaps' | 'baselines' | 'regimes' | 'interventions'>;

const listFeatures = (kind: Feature['kind'], lags: number[], indices: number[]): Feature[] =>
  lags.flatMap((lag) => indices.map((index) => ({ kind, lag, index })));

/**
 * Makes one vector of regressors for each transition: the window, laid out as in `WindowGroup`, and then each variable's
 * features. If there are features, the vectors of each regime are centered.
 */
export class Design {
  readonly n: number;
  readonly shape: DesignShape;
  readonly windowSize: number;
  readonly size: number;
  readonly data: DesignRows;
  readonly curves: CurveBasis[];
  /** For each regime, its share of the transitions. */
  readonly regimeShares: number[];
  /** For each regime, what is subtracted from its vectors. */
  readonly means: Float64Array[];

  /** `curves` has a basis for each variable, or is empty. */
  constructor(data: DesignRows, lagCount: number, curves: CurveBasis[], curveLags: number[]) {
    const { rows, gaps, regimes } = data;
    const regimeIndices = range(regimes?.names.length ?? 1);
    const features = [
      ...listFeatures('curve', curves.length > 0 ? curveLags : [], range(KNOT_COUNT)),
      ...listFeatures('regime', REGIME_LAGS, regimeIndices.slice(1)),
    ];
    this.n = rows.length / gaps.length;
    this.data = data;
    this.curves = curves;
    this.shape = { lagCount, features };
    this.windowSize = (lagCount + 1) * this.n;
    this.size = this.windowSize + features.length * this.n;
    this.regimeShares = regimeIndices.map(() => 0);
    this.means = regimeIndices.map(() => new Float64Array(this.size));
    if (features.length > 0) this.measureRegimes();
  }

  /** Writes the vector of the window that ends at row `end`. A window of fewer than `lagCount` lags repeats its oldest row. */
  writeVector(end: number, availableLags: number, buffer: Float64Array, offset: number): void {
    const { n, windowSize, curves, regimeShares } = this;
    const { lagCount, features } = this.shape;
    const { rows, baselines, regimes } = this.data;
    const regime = regimes ? regimes.indices[end] : 0;
    const means = this.means[regime];
    let column = 0;
    for (let lag = lagCount; lag >= 0; lag--)
      for (let node = 0, first = (end - Math.min(lag, availableLags)) * n; node < n; node++, column++)
        buffer[offset + column] = rows[first + node] - means[column];
    for (let node = 0; node < n; node++) {
      for (let k = 0; k < features.length; k++, column++) {
        const { kind, lag, index } = features[k];
        const cell = (end - lag) * n + node;
        buffer[offset + column] =
          kind === 'curve'
            ? evaluateHinge(curves[node], index, rows[cell], baselines ? baselines[cell] : 0) - means[column]
            : buffer[offset + windowSize - (lag + 1) * n + node] * (Number(index === regime) - regimeShares[index]);
      }
    }
  }

  private measureRegimes(): void {
    const { size, shape, means, regimeShares } = this;
    const { gaps, regimes } = this.data;
    const [counts, sums] = [means.map(() => 0), means.map(() => new Float64Array(size))];
    const vector = new Float64Array(size);
    let totalCount = 0;
    for (let row = 0, runLength = 0; row < gaps.length; row++) {
      runLength = gaps[row] > 0 ? runLength + 1 : 0;
      if (runLength === 0) continue;
      const regime = regimes?.indices[row] ?? 0;
      this.writeVector(row, Math.min(runLength, shape.lagCount), vector, 0);
      addScaled(sums[regime], 1, vector);
      counts[regime]++;
      totalCount++;
    }
    for (const [regime, count] of counts.entries()) {
      addScaled(means[regime], 1 / count, sums[regime]);
      regimeShares[regime] = count / totalCount;
    }
  }
}
