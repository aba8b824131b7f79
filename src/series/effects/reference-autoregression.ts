import { deviation, mean, minIndex } from 'd3-array';
import { log } from '../numeric/kernels.ts';
import {
  addScaled,
  clamp,
  dot,
  factorizeCholesky,
  getSubmatrix,
  type Matrix,
  multiplyMatrices,
  range,
  solvePositiveDefinite,
} from '../numeric/matrix.ts';
import { computeMeanProducts } from '../preprocessing/windows.ts';

/** The longest lag tried is `max`, or less so that a regression has `rowsPerTerm` rows for each term and at most `maxTerms`. */
const LAGS = { max: 10, rowsPerTerm: 3, maxTerms: 600 };
const RIDGE = 1e-9;

/** The columns of one recording, of which the first `trainingCount` rows may be fitted. */
export interface SplitRecording {
  columns: ArrayLike<number>[];
  trainingCount: number;
}

/** Row-major values less each column's mean in the training rows, over the scales. A missing value repeats the last. */
type CenteredRecording = { rows: Float64Array; means: number[]; trainingCount: number };

function centerColumns({ columns, trainingCount }: SplitRecording, scales: number[]): CenteredRecording {
  const n = columns.length;
  const rows = new Float64Array(columns[0].length * n);
  const means = columns.map((column, node) => {
    const level = mean(range(trainingCount), (row) => column[row]) ?? 0;
    for (let row = 0, cell = node; row < column.length; row++, cell += n)
      rows[cell] = Number.isFinite(column[row]) ? (column[row] - level) / scales[node] : (rows[cell - n] ?? 0);
    return level;
  });
  return { rows, means, trainingCount };
}

/** A plain VAR with a constant, fitted by least squares to the values as they are. */
export class ReferenceAutoregression {
  /** For each lag count from 1, the BIC per row and variable: about the logarithm of the mean squared error. */
  readonly scores: number[];
  /** The lag count with the least BIC. */
  readonly lagCount: number;
  private readonly n: number;
  private readonly scales: number[];
  private readonly recordings: CenteredRecording[];

  constructor(recordings: SplitRecording[]) {
    const n = recordings[0].columns.length;
    this.n = n;
    this.scales = range(n).map(
      (node) =>
        mean(recordings, ({ columns, trainingCount }) =>
          deviation(range(trainingCount), (row) => columns[node][row]),
        ) || 1,
    );
    this.recordings = recordings.map((recording) => centerColumns(recording, this.scales));
    const typicalCount = mean(recordings, ({ trainingCount }) => trainingCount) as number;
    const rowsPerLag = Math.max(LAGS.rowsPerTerm, 1 + (LAGS.rowsPerTerm * n) / recordings.length);
    const maxLag = Math.floor(clamp(Math.min(typicalCount / rowsPerLag, LAGS.maxTerms / n), 1, LAGS.max));
    const fitLags = this.prepareFits(maxLag);
    this.scores = range(maxLag, 1).map((lagCount) => fitLags(lagCount).score);
    this.lagCount = 1 + Math.max(0, minIndex(this.scores));
  }

  /** For each recording, the predictions of one row ahead after its training rows, row-major. */
  predictHeldOutRows(): Float64Array[] {
    const { n, lagCount, scales } = this;
    const { slopes } = this.prepareFits(lagCount)(lagCount);
    const terms = new Float64Array(1 + lagCount * n);
    const equations = range(n).map((node) => terms.map((_, term) => slopes[term * n + node]));
    return this.recordings.map(({ rows, means, trainingCount }) => {
      const predictions = new Float64Array(rows.length - trainingCount * n);
      for (let row = trainingCount, cell = 0; cell < predictions.length; row++) {
        this.writeTerms(rows, row, lagCount, terms);
        for (let node = 0; node < n; node++)
          predictions[cell++] = means[node] + scales[node] * dot(terms, equations[node]);
      }
      return predictions;
    });
  }

  /** Writes 1, and then the `lagCount` rows before `row`, the latest first. */
  private writeTerms(rows: Float64Array, row: number, lagCount: number, buffer: Float64Array, offset = 0): void {
    const { n } = this;
    buffer[offset] = 1;
    for (let lag = 1; lag <= lagCount; lag++)
      for (let node = 0; node < n; node++)
        buffer[offset + 1 + (lag - 1) * n + node] = rows[(row - lag) * n + node] ?? 0;
  }

  /** Returns a function that fits up to `windowLag` lags, always to the rows that have that many before them. */
  private prepareFits(windowLag: number): (lagCount: number) => { slopes: Matrix; score: number } {
    const { n } = this;
    const windows = this.recordings.flatMap(({ rows, trainingCount }) =>
      range(Math.max(0, trainingCount - windowLag), windowLag).map((row) => ({ rows, row })),
    );
    const size = 1 + (windowLag + 1) * n;
    const moments = computeMeanProducts(size, windows.length, (index, buffer, offset) => {
      const { rows, row } = windows[index];
      this.writeTerms(rows, row, windowLag, buffer, offset);
      buffer.set(rows.subarray(row * n, (row + 1) * n), offset + size - n);
    });
    for (let index = 0; index < size; index++) moments[index * (size + 1)] += RIDGE;
    return (lagCount) => {
      const [terms, targets] = [range(1 + lagCount * n), range(n, size - n)];
      const [cross, covariance] = [getSubmatrix(size, moments, terms, targets), getSubmatrix(size, moments, targets)];
      const slopes = cross.slice();
      solvePositiveDefinite(terms.length, getSubmatrix(size, moments, terms), slopes);
      addScaled(covariance, -1, multiplyMatrices([n, terms.length, n], cross, slopes, 'left'));
      return {
        slopes,
        score: factorizeCholesky(n, covariance) / n + (log(windows.length) * terms.length) / windows.length,
      };
    };
  }
}
