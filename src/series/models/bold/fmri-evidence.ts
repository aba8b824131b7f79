import { runSynchronously } from '../../../core/coroutine.ts';
import { exp, log } from '../../numeric/kernels.ts';
import { clamp, createZeroMatrix, dot, type Matrix, range, sumValues } from '../../numeric/matrix.ts';
import type { Panel } from '../../preprocessing/panel.ts';
import { listSpreadBlocks } from '../../preprocessing/subsampling.ts';
import { selectRows } from '../../preprocessing/windows.ts';
import { computeAutocorrelations } from './autocorrelation.ts';
import { FourierSeries, standardizeValues } from './fourier-series.ts';
import { computeCube } from './matched-filter.ts';

/** Limits on the rows and the values that are analyzed. */
const MAX_TESTED_ROWS = 5000;
const MAX_TESTED_VALUES = 480_000;
const BLOCK_COUNT = 4;
const BAND_COUNT = 6;
const MAX_LAG = 24;
/** The number of sub-bands from which the power decay within a band is estimated. */
const SUBBAND_COUNT = 4;
/** Brain regions are linked, so the absence of in-phase dependence is evidence against fMRI. */
const NO_COHERENCE_LOG_ODDS = -4;
/** A χ² that one pair in one band rarely exceeds under the null hypothesis. */
const SIGNIFICANT_CHI_SQUARE = 6;
/** Time units too long for an fMRI sampling interval. */
const NON_FMRI_TIME_UNITS = ['minute', 'hour', 'day', 'week', 'month', 'quarter', 'year'];

/** A long panel reduced to spread blocks of rows. Each part of a recording within a block becomes a recording. */
export function truncatePanel(panel: Panel): Panel {
  const n = panel.nodes.length;
  const maxRows = Math.min(MAX_TESTED_ROWS, Math.floor(MAX_TESTED_VALUES / n));
  if (panel.times.length <= maxRows) return panel;
  const selectedRows: number[] = [];
  const recordings = listSpreadBlocks(panel.times.length, maxRows, BLOCK_COUNT).flatMap((block) =>
    panel.recordings.flatMap((recording) => {
      const start = Math.max(block.start, recording.start);
      const length = Math.min(block.end, recording.end) - start;
      // A short fragment would lower the mean recording length, which is evidence against fMRI.
      if (2 * length < Math.min(block.end - block.start, recording.end - recording.start)) return [];
      const end = selectedRows.push(...range(length, start));
      return { ...recording, start: end - length, end };
    }),
  );
  const [times, gaps] = [panel.times, panel.gaps].map((values) => selectRows(values, 1, selectedRows));
  for (const { start } of recordings) gaps[start] = 0;
  const sourceRows = Int32Array.from(selectedRows, (row) => panel.sourceRows[row]);
  return { ...panel, recordings, rows: selectRows(panel.rows, n, selectedRows), times, gaps, sourceRows };
}

/** Interpolates linearly from `from` to `to` as `value` goes from `start` to `end`, clamped at both ends. */
const interpolateClamped = (value: number, [start, end]: number[], [from, to]: number[]): number =>
  from + (to - from) * clamp((value - start) / (end - start), 0, 1);

const computeNormalDensity = (value: number, mean: number, variance: number): number =>
  exp(-((value - mean) ** 2) / variance / 2) / Math.sqrt(variance);

/**
 * Each band's effective sample size. It is smaller where the power decays within the band, since few frequencies
 * dominate.
 */
function computeBandEffectiveRows(fourier: FourierSeries): number[] {
  const powers = fourier.computePowers(BAND_COUNT * SUBBAND_COUNT);
  const rowsPerBand = (fourier.count * fourier.passband) / BAND_COUNT;
  const biasCorrection = 1 + (2 * SUBBAND_COUNT) / (rowsPerBand * fourier.n);
  return range(BAND_COUNT).map((band) => {
    const subbandPowers = powers.slice(band * SUBBAND_COUNT, (band + 1) * SUBBAND_COUNT);
    const flatness =
      sumValues(subbandPowers) ** 2 / sumValues(subbandPowers.map((power) => power * power)) / SUBBAND_COUNT;
    return rowsPerBand * Math.min(1, biasCorrection * flatness || 0);
  });
}

/** The dependence among the variables, as χ² in excess of its null expectation. */
interface Coherence {
  /** The in-phase and the quadrature component. */
  inPhase: number;
  quadrature: number;
  standardError: number;
  /** The significant in-phase component that has the minority sign of its pair. */
  oppositeSign: number;
  /** Each pair's correlation as a z-score. */
  zScores: Matrix;
}

function computeCoherence(fourier: FourierSeries): Coherence {
  const { n, inputCount } = fourier;
  const [zScores, positive, negative] = range(3).map(() => createZeroMatrix(n));
  let [inPhase, quadrature, termCount] = [0, 0, 0];
  for (const [band, effectiveRows] of computeBandEffectiveRows(fourier).entries()) {
    const [real, imaginary] = [false, true].map((isQuadrature) =>
      runSynchronously(fourier.computeCovariance(band, BAND_COUNT, isQuadrature)),
    );
    for (let i = inputCount; i < n; i++) {
      for (let j = inputCount; j < i; j++) {
        const scale = Math.sqrt(real[i * n + i] * real[j * n + j]);
        if (!(scale > 0)) continue;
        const [realCoherency, imaginaryCoherency] = [real[i * n + j] / scale, imaginary[i * n + j] / scale];
        inPhase += effectiveRows * realCoherency * realCoherency - 1;
        quadrature += effectiveRows * imaginaryCoherency * imaginaryCoherency - (1 - realCoherency * realCoherency);
        zScores[j * n + i] = zScores[i * n + j] += realCoherency * Math.sqrt(effectiveRows / BAND_COUNT);
        (realCoherency > 0 ? positive : negative)[i * n + j] += Math.max(
          0,
          effectiveRows * realCoherency * realCoherency - SIGNIFICANT_CHI_SQUARE,
        );
        termCount++;
      }
    }
  }
  const oppositeSign = sumValues(
    positive.map((positiveStatistic, cell) => Math.min(positiveStatistic, negative[cell])),
  );
  return {
    inPhase,
    quadrature,
    oppositeSign,
    standardError: Math.sqrt(2 * termCount + 4 * Math.max(0, quadrature)),
    zScores,
  };
}

/**
 * In fMRI about a twelfth of the dependence is in quadrature. With lagged effects over half is, unless causes are
 * latent.
 */
function computePhaseEvidence({ inPhase, quadrature, standardError }: Coherence): number {
  if (!(inPhase > standardError)) return NO_COHERENCE_LOG_ODDS;
  const [share, shareVariance] = [Math.max(0, quadrature / inPhase), (standardError / inPhase) ** 2];
  const fmriDensity =
    0.9 * computeNormalDensity(share, 0.06, 0.07 ** 2 + shareVariance) +
    0.1 * computeNormalDensity(share, 0.2, 0.12 ** 2 + shareVariance);
  const alternativeDensity =
    0.85 * computeNormalDensity(share, 0.65, 0.3 ** 2 + shareVariance) +
    0.15 * computeNormalDensity(share, 0.03, 0.1 ** 2 + shareVariance);
  return Math.max(-10, log(fmriDensity / alternativeDensity) || -10);
}

/**
 * A link between regions has one sign at all frequencies. That of two coupled oscillators changes sign between their
 * modes.
 */
function computeSignConsistencyEvidence({ inPhase, standardError, oppositeSign }: Coherence): number {
  return inPhase > standardError ? interpolateClamped(oppositeSign / inPhase, [0.03, 0.08], [0, -8]) : 0;
}

/**
 * Seven in eight of the strongest links between regions are positive. Only spanning-tree links count, as their signs
 * are independent.
 */
function computeSignEvidence(n: number, zScores: Matrix): number {
  const [linkScores, unvisitedNodes] = [new Float64Array(n), new Set(range(n))];
  const nullThreshold = Math.max(2.5, 2 * Math.sqrt(log(Math.max(1, n / 2))));
  let evidence = 0;
  while (unvisitedNodes.size > 0) {
    const nextNode = [...unvisitedNodes].reduce((best, node) =>
      Math.abs(linkScores[node]) > Math.abs(linkScores[best]) ? node : best,
    );
    if (Math.abs(linkScores[nextNode]) > nullThreshold)
      evidence += log(linkScores[nextNode] > 0 ? 0.88 / 0.5 : 0.12 / 0.5);
    unvisitedNodes.delete(nextNode);
    for (const node of unvisitedNodes)
      if (Math.abs(zScores[nextNode * n + node]) > Math.abs(linkScores[node]))
        linkScores[node] = zScores[nextNode * n + node];
  }
  // In a short scan of many regions few links are individually significant, but jointly they skew the correlations.
  const cubes = zScores.map(computeCube);
  const skewStatistic = sumValues(cubes) / Math.sqrt(2 * dot(cubes, cubes)) || 0;
  // Cap the evidence, since series from other domains can also be all positively correlated.
  return clamp(evidence, interpolateClamped(skewStatistic, [2, 5], [-4, 5]), 5);
}

/**
 * How much faster than exponentially the autocorrelation decays, at the most informative lag. White noise does not
 * affect it.
 */
export function computeConcavity(panel: Panel, autocorrelations = computeAutocorrelations(panel, MAX_LAG)): number {
  const correlationByLag = [1, ...autocorrelations];
  const lag = [1, 2, 4, 8].find((step) => correlationByLag[2 * step] < 0.75 * correlationByLag[step]) ?? 8;
  return correlationByLag[lag] > 0.2
    ? (correlationByLag[2 * lag] ** 2 - correlationByLag[lag] * correlationByLag[3 * lag]) / correlationByLag[lag] ** 2
    : 0;
}

/** The median over the variables and recordings of the third and fourth moments. */
function computeShapeMoments(fourier: FourierSeries): number[] {
  const columns = fourier.blocks.flatMap((block) =>
    fourier
      .filterBlock(block, () => 1)
      .map(standardizeValues)
      .filter((_, node) => node >= fourier.inputCount && block.hasVariable[node]),
  );
  return [(x: number) => x * x * x, (x: number) => x * x * x * x].map(
    (computePower) =>
      Float64Array.from(columns, (column) => sumValues(column.map(computePower)) / column.length).sort()[
        columns.length >> 1
      ],
  );
}

/**
 * The log odds that the series are smoothed as in fMRI, from features that need no graph. The weights are not fitted:
 * they follow known properties of the BOLD signal.
 */
export function computeFmriLogOdds(fullPanel: Panel): number {
  const panel = truncatePanel(fullPanel);
  const fourier = new FourierSeries(panel);
  const coherence = computeCoherence(fourier);
  const powers = fourier.computePowers(BAND_COUNT, 1);
  const autocorrelations = computeAutocorrelations(panel, MAX_LAG);
  const concavity = computeConcavity(panel, autocorrelations);
  const [skew, kurtosis] = computeShapeMoments(fourier);
  return sumValues([
    computePhaseEvidence(coherence),
    computeSignConsistencyEvidence(coherence),
    // A few inhibitory links make many correlations negative, so they are weak evidence if the response has the
    // expected shape.
    Math.max(computeSignEvidence(fourier.n, coherence.zScores), interpolateClamped(concavity, [0.06, 0.1], [-4, -0.5])),
    // The impulse response rises and then falls, unlike that of a first-order system, unless noise masks it.
    interpolateClamped(concavity, [0.01, 0.08], [-1, 3.5]),
    // The response does not oscillate, nor does that of the usual band-pass filter.
    interpolateClamped(Math.min(...autocorrelations), [-0.7, -0.5], [-4, 0]),
    // The signal has little power at high frequencies and is nearly normal.
    interpolateClamped(
      (powers[BAND_COUNT - 2] + powers[BAND_COUNT - 1]) / 2 / Math.max(...powers),
      [0.28, 0.45],
      [0, -8],
    ),
    interpolateClamped(Math.abs(skew), [0.7, 2], [0, -6]),
    interpolateClamped(kurtosis, [7, 20], [0, -8]),
    // A scan has more than a few dozen rows, sampled seconds apart.
    interpolateClamped(fourier.count / panel.recordings.length, [25, 45], [-8, 0]),
    NON_FMRI_TIME_UNITS.includes(panel.clock?.unit ?? '') ? -8 : 0,
  ]);
}
