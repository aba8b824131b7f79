import { bisectLeft, maxIndex } from 'd3-array';
import FFT from 'fft.js';
import type { Coroutine } from '../../core/coroutine.ts';
import { computeChiSquareTail } from '../numeric/distributions.ts';
import { cos, log, sin } from '../numeric/kernels.ts';
import {
  computeCorrelations,
  dot,
  factorizeCholesky,
  getSubmatrix,
  type Matrix,
  range,
  sumValues,
  sweepPivot,
} from '../numeric/matrix.ts';
import type { Recording } from './panel.ts';
import type { Moments, Sample } from './sample.ts';
import { buildSeasonalBasis, type Cycle, createSinusoids } from './seasons.ts';
import type { Basis } from './standardization.ts';
import { listSpreadBlocks, subsampleRows } from './subsampling.ts';
import { buildWindows, computeMeanProducts } from './windows.ts';

/** Significance levels for a calendar cycle, and for a cycle detected in the data over all frequencies. */
const CALENDAR_ALPHA = 0.001;
const SEARCH_ALPHA = 1e-5;
const MIN_CYCLES = { calendar: 2, detected: 5 };
const MAX_HARMONICS = 12;
const MAX_PEAKS = 3;
const MAX_INTERACTION_VARIABLES = 20;
/**
 * In smooth series each interaction term has a null χ² of up to 15 instead of 1. Interaction terms must therefore
 * exceed the sinusoids by MIN_INTERACTION_MARGIN per term, or by the factor MIN_INTERACTION_RATIO.
 */
const MIN_INTERACTION_MARGIN = 25;
const MIN_INTERACTION_RATIO = 6;
const MAX_TESTED_ROWS = 2 ** 14;
/** The periodogram is summed over at most this many blocks of up to MAX_TESTED_ROWS rows. */
const MAX_PERIODOGRAM_BLOCKS = 4;
const PADDING_FACTOR = 4;
/** A spectral peak is compared with BACKGROUND_BINS frequencies on each side, and again with the nearest FLANK_BINS. */
const BACKGROUND_BINS = 16;
const FLANK_BINS = 5;
/** The maximum of a white-noise periodogram exceeds log(length) by this margin with probability below 0.01. */
const NULL_PEAK_MARGIN = 5;

/** A regressor's value for the window that ends at a row. */
type Regressor = (row: number) => number;

type ChiSquareTest = { statistic: number; degreesOfFreedom: number };

/** A spectral peak and the uncertainty of its frequency. */
type SpectralPeak = { frequency: number; uncertainty: number };

/**
 * Distinguishes a deterministic cycle from an endogenous one: only the former improves the autoregressive prediction.
 */
class SeasonDetector {
  private readonly sample: Sample;
  private readonly recording: Recording;
  /** The last row of each window of `recording`, and those that the regressions use. */
  private readonly allEnds: Int32Array;
  private readonly ends: Int32Array;
  private readonly size: number;
  /** With the missing cells imputed. */
  private readonly rows: Float64Array;
  private readonly lags: number;

  constructor(sample: Sample, recording: Recording, lags: number, { groups, rows }: Pick<Moments, 'groups' | 'rows'>) {
    this.sample = sample;
    this.recording = recording;
    this.lags = lags;
    this.rows = rows;
    const [{ start, end }, { ends, size }] = [recording, groups[0]];
    this.allEnds = ends.subarray(bisectLeft(ends, start), bisectLeft(ends, end));
    this.ends = subsampleRows(this.allEnds, MAX_TESTED_ROWS);
    this.size = size;
  }

  *detectCycles(season: number | 'auto'): Coroutine<Cycle[]> {
    const { times, clock } = this.sample.panel;
    const span = times[this.recording.end - 1] - times[this.recording.start] + 1;
    if (season !== 'auto')
      return [{ rows: season, harmonics: [...new Set([1, ...(yield* this.findHarmonics(season, []))])] }];
    const cycles: Cycle[] = [];
    for (const { name, steps: rows } of clock?.cycles ?? []) {
      const harmonics = rows >= 2 && span >= MIN_CYCLES.calendar * rows ? yield* this.findHarmonics(rows, cycles) : [];
      if (harmonics.length > 0) cycles.push({ rows, name, harmonics });
    }
    for (const { frequency, uncertainty } of yield* this.findSpectralLines()) {
      yield;
      const integerPeriod = Math.round(1 / frequency);
      const rows =
        Math.abs(1 / integerPeriod - frequency) < uncertainty ? integerPeriod : Number((1 / frequency).toPrecision(7));
      const sinusoids = createSinusoids(1 / rows);
      if (span < MIN_CYCLES.detected * rows || this.isEndogenous(cycles, sinusoids)) continue;
      const isFixed = this.computePValue(cycles, sinusoids) < SEARCH_ALPHA / span;
      cycles.push({ rows, harmonics: isFixed ? [...new Set([1, ...(yield* this.findHarmonics(rows, cycles))])] : [] });
    }
    return cycles;
  }

  private *findHarmonics(rows: number, knownCycles: Cycle[]): Coroutine<number[]> {
    const harmonics: number[] = [];
    for (
      let multiple = 1, consecutiveFailures = 0;
      multiple <= Math.min(MAX_HARMONICS, rows / 2) && consecutiveFailures < 3;
      multiple++
    ) {
      yield;
      const isSignificant =
        this.computePValue([...knownCycles, { rows, harmonics }], createSinusoids(multiple / rows)) < CALENDAR_ALPHA;
      if (isSignificant) harmonics.push(multiple);
      consecutiveFailures = isSignificant ? 0 : consecutiveFailures + 1;
    }
    return harmonics;
  }

  private createRegressors(sinusoids: Basis): Regressor[] {
    return sinusoids.map((sinusoid) => (row) => sinusoid(this.sample.panel.times[row]));
  }

  /** True if lag-1 interaction terms predict better than `sinusoids`, as in a predator-prey cycle. */
  private isEndogenous(knownCycles: Cycle[], sinusoids: Basis): boolean {
    const { sample, ends, size } = this;
    const { n } = sample;
    if (n > MAX_INTERACTION_VARIABLES || ends.length < 2 * n * n + 4 * size) return false;
    const { rows } = this;
    const products = range(n).flatMap((a) =>
      range(a + 1).map((b) => (row: number) => rows[(row - 1) * n + a] * rows[(row - 1) * n + b]),
    );
    const [interactionTest, seasonalTest] = [products, this.createRegressors(sinusoids)]
      .map((columns) => this.testRegressors(knownCycles, columns))
      .map(({ testJointly, marginalTests }) => testJointly?.() ?? marginalTests[0]);
    const margin = (interactionTest.statistic - seasonalTest.statistic) / interactionTest.degreesOfFreedom;
    return (
      margin > MIN_INTERACTION_MARGIN ||
      interactionTest.statistic > MIN_INTERACTION_RATIO * (interactionTest.degreesOfFreedom + seasonalTest.statistic)
    );
  }

  /**
   * The p-value for adding `sinusoids`. With many variables, both a marginal test and the joint test must be
   * significant.
   */
  private computePValue(knownCycles: Cycle[], sinusoids: Basis): number {
    const { testJointly, marginalTests } = this.testRegressors(knownCycles, this.createRegressors(sinusoids));
    const getPValue = ({ statistic, degreesOfFreedom }: ChiSquareTest): number =>
      computeChiSquareTail(statistic, degreesOfFreedom);
    const marginalPValue =
      marginalTests.length > 0 ? Math.min(1, this.sample.n ** 2 * Math.min(...marginalTests.map(getPValue))) : 0;
    return marginalPValue < CALENDAR_ALPHA && testJointly
      ? Math.max(marginalPValue, getPValue(testJointly()))
      : marginalPValue;
  }

  /**
   * The χ² for adding `columns` to the autoregression, given a linear trend and `knownCycles`. `testJointly` is defined
   * if the rows suffice. If they do not, or the variables are many, `marginalTests` tests each variable on its own lag.
   */
  private testRegressors(
    knownCycles: Cycle[],
    columns: Regressor[],
  ): { testJointly?: () => ChiSquareTest; marginalTests: ChiSquareTest[] } {
    const { sample, ends, size, rows } = this;
    const { n, panel } = sample;
    const [startTime, endTime] = [panel.times[ends[0]], panel.times[ends[ends.length - 1]]];
    const trendBasis: Basis = [() => 1, (time) => (time - startTime) / (endTime - startTime)];
    const terms = [...this.createRegressors([...trendBasis, ...buildSeasonalBasis(knownCycles)]), ...columns];
    const width = size + terms.length;
    const moments = computeMeanProducts(width, ends.length, (index, buffer, offset) => {
      buffer.set(rows.subarray((ends[index] + 1) * n - size, (ends[index] + 1) * n), offset);
      for (let k = 0; k < terms.length; k++) buffer[offset + size + k] = terms[k](ends[index]);
    });
    const endogenousIndices = range(n - panel.inputs.length, size - n + panel.inputs.length);
    const baseIndices = range(terms.length - columns.length, size);
    const addedIndices = range(columns.length, width - columns.length);
    const testLikelihoodRatio = (targets: number[], conditioningIndices: number[]): ChiSquareTest => {
      const effectiveCount = ends.length - conditioningIndices.length - (targets.length + addedIndices.length + 1) / 2;
      const indices = [...conditioningIndices, ...addedIndices, ...targets];
      const selectedMoments = getSubmatrix(width, moments, indices);
      const sweepToLogDeterminant = (from: number, to: number): number => {
        for (let index = from; index < to; index++)
          if (selectedMoments[index * indices.length + index] > 1e-7)
            sweepPivot(indices.length, selectedMoments, index);
        return factorizeCholesky(
          targets.length,
          getSubmatrix(indices.length, selectedMoments, range(targets.length, indices.length - targets.length)),
        );
      };
      const logDeterminantDrop =
        sweepToLogDeterminant(0, conditioningIndices.length) -
        sweepToLogDeterminant(conditioningIndices.length, conditioningIndices.length + addedIndices.length);
      return { statistic: effectiveCount * logDeterminantDrop, degreesOfFreedom: targets.length * addedIndices.length };
    };
    const testJointly =
      ends.length > 2 * width
        ? () => testLikelihoodRatio(endogenousIndices, [...range(size - endogenousIndices.length), ...baseIndices])
        : undefined;
    if (testJointly && n <= 2 * MAX_INTERACTION_VARIABLES) return { testJointly, marginalTests: [] };
    return {
      testJointly,
      marginalTests: endogenousIndices.map((index) =>
        testLikelihoodRatio([index], [index - n, ...range(panel.inputs.length, size - n), ...baseIndices]),
      ),
    };
  }

  /**
   * Finds spectral lines after prewhitening each variable by its own lag. A resonance near the seasonal frequency masks
   * the line, so if none is found the full autoregression prewhitens instead.
   */
  private *findSpectralLines(): Coroutine<SpectralPeak[]> {
    const { sample, rows } = this;
    const { n, persistence } = sample;
    const { groups, products, reference } = yield* sample.loadMoments(1);
    const univariatePeaks = yield* this.findPeaks(
      (row, node) => persistence[node] * rows[(row - 1) * n + node],
      getSubmatrix(groups[0].size, products[0], range(n)),
    );
    if (univariatePeaks.length > 0 || this.lags < 2) return univariatePeaks;
    const [{ predictor, covariance }] = reference;
    return yield* this.findPeaks(
      (row, node) => dot(predictor.subarray(node * n, (node + 1) * n), rows.subarray((row - 1) * n, row * n)),
      computeCorrelations(n, covariance),
    );
  }

  /** Finds the peaks that exceed the local background in the periodogram of the residuals from `predictValue`. */
  private *findPeaks(
    predictValue: (row: number, node: number) => number,
    correlation: Matrix,
  ): Coroutine<SpectralPeak[]> {
    const { sample, allEnds, rows } = this;
    const { n, panel } = sample;
    const getResidual = (row: number, node: number): number => rows[row * n + node] - predictValue(row, node);
    const blockCount = Math.min(MAX_PERIODOGRAM_BLOCKS, Math.ceil(allEnds.length / MAX_TESTED_ROWS));
    const blocks = listSpreadBlocks(allEnds.length, blockCount * MAX_TESTED_ROWS, blockCount).map(({ start, end }) =>
      allEnds.subarray(start, end),
    );
    const getGridIndex = (ends: Int32Array, row: number): number => Math.round(panel.times[row] - panel.times[ends[0]]);
    const span = Math.max(...blocks.map((ends) => getGridIndex(ends, ends[ends.length - 1]))) + 1;
    if (allEnds.length < 4 * BACKGROUND_BINS || span > 4 * MAX_TESTED_ROWS) return [];
    const size = PADDING_FACTOR * 2 ** (32 - Math.clz32(span - 1));
    const fft = new FFT(size);
    const [column, spectrum, power] = [
      new Float64Array(size),
      new Float64Array(2 * size),
      new Float64Array(size / 2 + 1),
    ];
    for (let node = panel.inputs.length; node < n; node++) {
      for (const ends of blocks) {
        yield;
        column.fill(0);
        for (const row of ends) column[getGridIndex(ends, row)] = getResidual(row, node);
        fft.realTransform(spectrum, column);
        const total = dot(column, column) || 1;
        for (let index = 0; index < power.length; index++)
          power[index] +=
            (spectrum[2 * index] * spectrum[2 * index] + spectrum[2 * index + 1] * spectrum[2 * index + 1]) / total;
      }
    }
    const binWidth = Math.round(size / span);
    // Correlated variables have correlated null peaks.
    const effectiveVariableCount = (n * n) / dot(correlation, correlation);
    const isPeak = (index: number): boolean =>
      power[index] > power[index - 1] && power[index] >= (power[index + 1] ?? 0);
    const isProminent = (index: number): boolean => {
      // Use the higher side, or the edge of a filter's passband would be detected as a line.
      const sides = [
        power.slice(Math.max(0, index - BACKGROUND_BINS * binWidth), index),
        power.slice(index + 1, index + BACKGROUND_BINS * binWidth),
      ];
      // A filter's passband may be narrower than BACKGROUND_BINS. A true line's power drops immediately outside its
      // main lobe.
      const flanks = [
        power.subarray(index - FLANK_BINS * binWidth, index - binWidth - 1),
        power.subarray(index + binWidth + 2, index + FLANK_BINS * binWidth),
      ];
      const backgroundPower = Math.max(
        ...sides.map((side) => side.sort()[side.length >> 1] ?? 0),
        ...flanks.map((flank) => sumValues(flank) / flank.length || 0),
      );
      return (
        power[index] / backgroundPower >
        1 +
          (log(span) + NULL_PEAK_MARGIN) /
            Math.LN2 /
            Math.sqrt(effectiveVariableCount * Math.sqrt(effectiveVariableCount))
      );
    };
    const peaks = range(power.length - MIN_CYCLES.detected * binWidth, MIN_CYCLES.detected * binWidth)
      .filter(isPeak)
      .sort((a, b) => power[b] - power[a])
      .slice(0, MAX_PEAKS)
      .filter(isProminent)
      .sort((a, b) => a - b)
      .map((index) => {
        const [low, high] = [power[index - 1], power[index + 1] ?? power[index - 1]];
        return {
          frequency: (index + (high - low) / (2 * (2 * power[index] - low - high))) / size,
          uncertainty: 0.25 / span,
        };
      });
    for (let index = 0; blockCount > 1 && index < peaks.length; index++) {
      yield;
      peaks[index] = this.refinePeak(peaks[index], getResidual);
    }
    return peaks;
  }

  /**
   * Locates `peak` in the periodogram of all rows, so that its sinusoid stays in phase over the whole recording. The
   * residuals are demodulated and summed in segments that are short relative to the uncertainty (a zoom transform).
   */
  private refinePeak(
    { frequency, uncertainty }: SpectralPeak,
    getResidual: (row: number, node: number) => number,
  ): SpectralPeak {
    const { allEnds } = this;
    const { n, panel } = this.sample;
    const getTime = (row: number): number => panel.times[row] - panel.times[allEnds[0]];
    const [span, segmentLength] = [getTime(allEnds[allEnds.length - 1]) + 1, 1 / (16 * uncertainty)];
    const segmentCount = Math.ceil(span / segmentLength);
    const [real, imaginary] = range(2).map(() => new Float64Array(segmentCount * n));
    for (const row of allEnds) {
      const angle = 2 * Math.PI * frequency * getTime(row);
      const [cosine, sine, offset] = [cos(angle), sin(angle), Math.floor(getTime(row) / segmentLength) * n];
      for (let node = panel.inputs.length; node < n; node++) {
        const residual = getResidual(row, node);
        real[offset + node] += cosine * residual;
        imaginary[offset + node] -= sine * residual;
      }
    }
    const size = 64 * 2 ** (32 - Math.clz32(segmentCount));
    const [fft, power] = [new FFT(size), new Float64Array(size)];
    const [column, spectrum] = range(2).map(() => new Float64Array(2 * size));
    for (let node = panel.inputs.length; node < n; node++) {
      for (let segment = 0; segment < segmentCount; segment++)
        column.set([real[segment * n + node], imaginary[segment * n + node]], 2 * segment);
      fft.transform(spectrum, column);
      for (let index = 0; index < size; index++)
        power[index] += spectrum[2 * index] ** 2 + spectrum[2 * index + 1] ** 2;
    }
    const shift = ((maxIndex(power) + size / 2) % size) - size / 2;
    return { frequency: frequency + shift / (size * segmentLength), uncertainty: 0.25 / span };
  }
}

/** Returns the cycle of period `season`, or for 'auto' the significant calendar and spectral cycles. */
export function* detectCycles(sample: Sample, season: number | 'auto'): Coroutine<Cycle[]> {
  const { panel, n, transitionCount, missingShare } = sample;
  const recording = panel.recordings[maxIndex(panel.recordings, ({ start, end }) => end - start)];
  const lags = n <= 20 && Math.min(transitionCount, recording.end - recording.start) > 30 * n ? 2 : 1;
  const windows =
    missingShare > 0 ? yield* sample.loadMoments(lags) : { ...buildWindows(panel, lags), rows: panel.rows };
  return yield* new SeasonDetector(sample, recording, lags, windows).detectCycles(season);
}
