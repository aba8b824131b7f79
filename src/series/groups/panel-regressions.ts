import { median } from 'd3-array';
import type { Coroutine } from '../../core/coroutine.ts';
import { dot, getSubmatrix, multiplyMatrices, range, solvePositiveDefinite, sumValues } from '../numeric/matrix.ts';
import { CenteringCorrection } from '../preprocessing/centering.ts';
import type { Recording } from '../preprocessing/panel.ts';
import { Sample } from '../preprocessing/sample.ts';
import { selectRows } from '../preprocessing/windows.ts';
import { fitMixedRegression, type Slope, type SubjectMoments } from './mixed-regression.ts';

/** A regressor: `node`, `lag` rows earlier. */
export interface Term {
  node: number;
  lag: number;
}

export interface Equation {
  /** In the order of the terms, with one entry for each subject of the panel. Empty if fewer than two subjects have rows. */
  slopes: Slope[];
  /** For each row of the panel, the residual under its subject's shrunken slopes; NaN if the row was not used. */
  residuals: Float64Array;
}

/** A gap of up to this multiple of the median gap counts as a lag of one row. */
const MAX_GAP_RATIO = 1.5;

/** Multilevel regressions of one variable on lags of others, in a panel that is centered within each recording. */
export class PanelRegressions {
  readonly sample: Sample;
  /** The recordings of each subject. */
  readonly recordingsBySubject: Recording[][];
  /** For each row, the number of consecutive rows that precede it. */
  private readonly historyLengths: Int32Array;
  private readonly equations = new Map<string, Equation>();

  /** The rows from which the centering loss is estimated. */
  private readonly lossSample: Sample;

  constructor(sample: Sample, recordingsBySubject: Recording[][], lossSample = sample) {
    this.lossSample = lossSample;
    this.sample = sample;
    this.recordingsBySubject = recordingsBySubject;
    const { gaps } = sample.panel;
    const maxGap = MAX_GAP_RATIO * (median(gaps.filter((gap) => gap > 0)) ?? 1);
    this.historyLengths = new Int32Array(gaps.length);
    for (const [row, gap] of gaps.entries())
      if (gap > 0 && gap <= maxGap) this.historyLengths[row] = this.historyLengths[row - 1] + 1;
  }

  /** The same regressions in the subjects at `indices` alone, with their own centering loss. */
  selectSubjects(indices: number[]): PanelRegressions {
    const { n, panel } = this.sample;
    const recordingsBySubject = indices.map((index) => this.recordingsBySubject[index]);
    const selectedRows: number[] = [];
    const recordings = recordingsBySubject.flat().map((recording) => {
      const start = selectedRows.length;
      for (let row = recording.start; row < recording.end; row++) selectedRows.push(row);
      return { ...recording, start, end: selectedRows.length };
    });
    const [times, gaps] = [panel.times, panel.gaps].map((values) => selectRows(values, 1, selectedRows));
    const lossSample = new Sample({ ...panel, recordings, times, gaps, rows: selectRows(panel.rows, n, selectedRows) });
    return new PanelRegressions(this.sample, recordingsBySubject, lossSample);
  }

  *fitEquation(target: number, terms: Term[]): Coroutine<Equation> {
    const key = JSON.stringify([target, terms]);
    const equation = this.equations.get(key) ?? (yield* this.computeEquation(target, terms));
    this.equations.set(key, equation);
    return equation;
  }

  /**
   * Centering correlates a lagged regressor with the error (Nickell bias). Returns the resulting loss in Xᵀ(y − Xβ) for
   * each unit of residual variance and for a recording without unused rows, in which it hardly depends on the length.
   */
  private *computeCenteringLoss(variables: Term[], maxLag: number): Coroutine<Float64Array> {
    const { n, panel } = this.lossSample;
    const size = variables.length - 1;
    const noLoss = new Float64Array(size);
    if (!CenteringCorrection.isRequired(panel)) return noLoss;
    const { groups, products, centeringLosses } = yield* this.lossSample.loadMoments(maxLag);
    const group = groups.findIndex(({ gaps }) => gaps.length === maxLag);
    if (!centeringLosses || group < 0) return noLoss;
    const indices = variables.map(({ node, lag }) => (maxLag - lag) * n + node);
    const select = (matrix: Float64Array, rows: number[], columns: number[]): Float64Array =>
      getSubmatrix(groups[group].size, matrix, rows, columns);
    const [regressors, response] = [indices.slice(0, size), indices.slice(size)];
    const pooledSlopes = select(products[group], regressors, response);
    if (Number.isNaN(solvePositiveDefinite(size, select(products[group], regressors, regressors), pooledSlopes)))
      return noLoss;
    const residualWeights = Float64Array.of(...pooledSlopes.map((slope) => -slope), 1);
    const variance = dot(residualWeights, select(products[group], response, indices));
    if (!(variance > 0)) return noLoss;
    const meanLength = panel.gaps.length / panel.recordings.length;
    return multiplyMatrices(
      [size, size + 1, 1],
      select(centeringLosses[group], regressors, indices),
      residualWeights,
    ).map((loss) => (loss * meanLength) / variance);
  }

  private *computeEquation(target: number, terms: Term[]): Coroutine<Equation> {
    const { n, panel } = this.sample;
    const { rows, interventions } = panel;
    const size = terms.length;
    const variables = [...terms, { node: target, lag: 0 }];
    const offsets = variables.map(({ node, lag }) => node - lag * n);
    const maxLag = Math.max(...terms.map(({ lag }) => lag));
    const isUsable = (row: number): boolean =>
      this.historyLengths[row] >= maxLag &&
      !interventions?.targets[interventions.indices[row]].includes(target) &&
      offsets.every((offset) => !Number.isNaN(rows[row * n + offset]));
    const losses = yield* this.computeCenteringLoss(variables, maxLag);
    const subjects: (SubjectMoments & { index: number; usedRows: number[] })[] = [];
    for (const [index, recordings] of this.recordingsBySubject.entries()) {
      const rowsByRecording = recordings.map(({ start, end }) => range(end - start, start).filter(isUsable));
      const usedRows = rowsByRecording.flat();
      const usedShare = sumValues(recordings.map(({ start, end }, k) => rowsByRecording[k].length / (end - start)));
      const meanCount = usedShare * (panel.isDetrended ? 2 : 1);
      const degreesOfFreedom = usedRows.length - meanCount;
      if (degreesOfFreedom < 1) continue;
      const design = new Float64Array(usedRows.length * (size + 1));
      for (let cell = 0; cell < design.length; cell++)
        design[cell] = rows[usedRows[Math.floor(cell / (size + 1))] * n + offsets[cell % (size + 1)]];
      const products = multiplyMatrices([size + 1, usedRows.length, size + 1], design, design, 'left');
      subjects.push({
        index,
        usedRows,
        gram: getSubmatrix(size + 1, products, range(size)),
        cross: getSubmatrix(size + 1, products, range(size), [size]),
        sumOfSquares: products[products.length - 1],
        degreesOfFreedom,
        meanCount,
        // A regressor that is constant in this subject has no loss.
        centeringLoss: losses.map((loss, term) => loss * usedShare * Math.min(1, products[term * (size + 2)])),
      });
      yield;
    }
    const residuals = new Float64Array(panel.gaps.length).fill(Number.NaN);
    if (subjects.length < 2) return { slopes: [], residuals };
    const { slopes, coefficients } = yield* fitMixedRegression(subjects);
    for (const [position, { usedRows }] of subjects.entries())
      for (const row of usedRows)
        residuals[row] = coefficients[position].reduce(
          (residual, slope, term) => residual - slope * rows[row * n + offsets[term]],
          rows[row * n + target],
        );
    const positions = new Map(subjects.map(({ index }, position) => [index, position]));
    const scatter = <Value>(values: Value[]): (Value | undefined)[] =>
      this.recordingsBySubject.map((_, index) => values[positions.get(index) ?? -1]);
    return {
      slopes: slopes.map(({ pooled, shrunken, unpooled }) => ({
        pooled,
        shrunken: scatter(shrunken),
        unpooled: scatter(unpooled),
      })),
      residuals,
    };
  }
}
