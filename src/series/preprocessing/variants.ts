import { median, pairs } from 'd3-array';
import { cos, sin } from '../numeric/kernels.ts';
import { dot, range, solvePositiveDefinite, transposeMatrix } from '../numeric/matrix.ts';
import type { Variant } from '../types.ts';
import { buildResidualMap } from './autoregression.ts';
import { trackBaselines } from './baselines.ts';
import { takeNormalScores } from './normal-scores.ts';
import type { Panel, Recording } from './panel.ts';
import { Sample } from './sample.ts';
import type { Cycle } from './seasons.ts';
import { createLinearTerm, subtractFit } from './standardization.ts';
import { mapWindows } from './windows.ts';

/** Knots are √rows apart, which keeps the bias of removing the baseline below the sampling error, and at least this far. */
const MIN_KNOT_SPACING = 25;
/** A χ²(n) above base + perVariable · n is a jump, if it is the largest within so many rows. */
const JUMP_STATISTIC = { base: 20, perVariable: 2 };
const MIN_SEGMENT_ROWS = 20;
const BACKFITTING_PASSES = 3;
const RIDGE = 1e-6;

/** Changes the `rows` of a standardized panel in place. `cycles` are the seasons that were found. */
type Transformer = (panel: Panel, cycles: Cycle[]) => void;

/** Subtracts from each column the least-squares fit of `carrier` times a piecewise linear function of the row. */
function subtractSpline(
  { nodes: { length: n }, rows }: Panel,
  { start, end }: Recording,
  carrier: Float64Array,
  spacing: number,
): void {
  const segmentCount = Math.max(1, Math.round((end - start) / spacing));
  const getPosition = (row: number): number => ((row - start + 0.5) * segmentCount) / (end - start);
  for (let node = 0; node < n; node++) {
    // The tridiagonal normal equations of the values at the knots.
    const diagonal = new Float64Array(segmentCount + 1).fill(RIDGE);
    const [offDiagonal, values] = [new Float64Array(segmentCount), new Float64Array(segmentCount + 1)];
    for (let row = start; row < end; row++) {
      const value = rows[row * n + node];
      if (Number.isNaN(value)) continue;
      const knot = Math.floor(getPosition(row));
      const right = (getPosition(row) - knot) * carrier[row - start];
      const left = carrier[row - start] - right;
      diagonal[knot] += left * left;
      diagonal[knot + 1] += right * right;
      offDiagonal[knot] += left * right;
      values[knot] += left * value;
      values[knot + 1] += right * value;
    }
    for (let knot = 0; knot < segmentCount; knot++) {
      diagonal[knot + 1] -= (offDiagonal[knot] * offDiagonal[knot]) / diagonal[knot];
      values[knot + 1] -= (offDiagonal[knot] * values[knot]) / diagonal[knot];
    }
    values[segmentCount] /= diagonal[segmentCount];
    for (let knot = segmentCount - 1; knot >= 0; knot--)
      values[knot] = (values[knot] - offDiagonal[knot] * values[knot + 1]) / diagonal[knot];
    for (let row = start; row < end; row++) {
      const knot = Math.floor(getPosition(row));
      rows[row * n + node] -=
        carrier[row - start] * (values[knot] + (getPosition(row) - knot) * (values[knot + 1] - values[knot]));
    }
  }
}

/** Starts a new recording at each row whose innovation is far too large for chance, and shifts the level for good. */
function splitAtJumps(panel: Panel): void {
  const { groups, reference, rows } = new Sample(panel).getMoments(1);
  const { length: n } = panel.nodes;
  const threshold = JUMP_STATISTIC.base + JUMP_STATISTIC.perVariable * n;
  const statistics = new Float64Array(panel.gaps.length);
  for (const [group, { ends, size }] of groups.entries()) {
    const { predictor, covariance } = reference[group];
    // Maps a window to its innovation, followed by the precision times that.
    const map = new Float64Array(2 * n * size);
    for (const offset of [0, n * size]) map.set(buildResidualMap(n, predictor), offset);
    solvePositiveDefinite(n, covariance, map.subarray(n * size));
    for (const [firstRow, values] of mapWindows(rows, n, ends, size, transposeMatrix(2 * n, size, map))) {
      for (let row = firstRow, offset = 0; offset < values.length; row++, offset += 2 * n) {
        let statistic = 0;
        for (let node = 0; node < n; node++) statistic += values[offset + node] * values[offset + n + node];
        if (statistic < threshold || row < MIN_SEGMENT_ROWS || row > panel.gaps.length - MIN_SEGMENT_ROWS) continue;
        const direction = values.subarray(offset + n, offset + 2 * n);
        const getLevel = (first: number): number =>
          median(range(MIN_SEGMENT_ROWS, first), (other) => dot(direction, rows.subarray(other * n))) as number;
        if (getLevel(row) - getLevel(row - MIN_SEGMENT_ROWS) > statistic / 2) statistics[row] = statistic;
      }
    }
  }
  const isJump = (row: number): boolean =>
    statistics[row] > 0 &&
    statistics.subarray(row - MIN_SEGMENT_ROWS, row + MIN_SEGMENT_ROWS).every((other) => other <= statistics[row]);
  panel.gaps = panel.gaps.slice();
  panel.recordings = panel.recordings.flatMap((recording) => {
    const jumps = range(
      recording.end - recording.start - 2 * MIN_SEGMENT_ROWS,
      recording.start + MIN_SEGMENT_ROWS,
    ).filter(isJump);
    for (const row of jumps) panel.gaps[row] = 0;
    return pairs([recording.start, ...jumps, recording.end], (start, end) => ({ ...recording, start, end }));
  });
}

/** Subtracts a piecewise linear baseline, and seasons whose amplitude and phase vary at half its pace. */
function subtractBaseline(panel: Panel, cycles: Cycle[]): void {
  const spacing = Math.max(MIN_KNOT_SPACING, Math.sqrt(panel.gaps.length));
  for (const recording of panel.recordings) {
    const times = panel.times.subarray(recording.start, recording.end);
    const splines = [{ carrier: times.map(() => 1), spacing }];
    for (const { rows: period } of cycles.filter((cycle) => 2 * cycle.rows < times.length))
      for (const wave of [cos, sin])
        splines.push({
          carrier: times.map((time) => wave((2 * Math.PI * time) / period)),
          spacing: 2 * Math.max(spacing, period),
        });
    for (let pass = 0; pass < (splines.length > 1 ? BACKFITTING_PASSES : 1); pass++)
      for (const spline of splines) subtractSpline(panel, recording, spline.carrier, spline.spacing);
  }
  panel.isDetrended = true;
}

function centerRecordings(panel: Panel): void {
  for (const recording of panel.recordings)
    subtractFit(panel, recording, panel.isDetrended ? [createLinearTerm(panel, recording)] : []);
}

function rescaleColumns({ nodes: { length: n }, rows, scales }: Panel): void {
  for (let node = 0; node < n; node++) {
    let sumOfSquares = 0;
    let count = 0;
    for (let cell = node; cell < rows.length; cell += n) {
      sumOfSquares += rows[cell] * rows[cell] || 0;
      count += Number(!Number.isNaN(rows[cell]));
    }
    const deviation = Math.sqrt(sumOfSquares / count) || 1;
    for (let cell = node; cell < rows.length; cell += n) rows[cell] /= deviation;
    scales[node] *= deviation;
  }
}

const TRANSFORMERS: Record<Exclude<Variant, 'given'>, Transformer[]> = {
  'flexible-baseline': [
    splitAtJumps,
    (panel, cycles) =>
      trackBaselines(panel, () => {
        subtractBaseline(panel, cycles);
        rescaleColumns(panel);
      }),
  ],
  ranks: [takeNormalScores, centerRecordings, rescaleColumns],
};

/** The variants that apply to `panel`. A baseline would take a slow input with it, and `detrend: false` forbids one. */
export function listVariants({ inputs }: Panel, detrend?: boolean): Variant[] {
  return detrend === false || inputs.length > 0 ? ['given', 'ranks'] : ['given', 'ranks', 'flexible-baseline'];
}

export function transformPanel(panel: Panel, variant: Exclude<Variant, 'given'>, cycles: Cycle[]): Panel {
  const copy = { ...panel, rows: panel.rows.slice(), scales: [...panel.scales] };
  for (const transform of TRANSFORMERS[variant]) transform(copy, cycles);
  return copy;
}
