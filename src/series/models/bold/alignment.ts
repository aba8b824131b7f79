import type { Coroutine } from '../../../core/coroutine.ts';
import { cos, log, sin } from '../../numeric/kernels.ts';
import { addScaled, clamp, range } from '../../numeric/matrix.ts';
import type { FourierBlock } from './fourier-series.ts';
import { computeCube, type MatchedFilter } from './matched-filter.ts';

const ALIGNMENT_ITERATIONS = 6;
/** The number of other variables with which each variable is aligned. */
const REFERENCE_NODE_COUNT = 4;

/**
 * Shifts each variable of each block in time to match the variables most correlated with it. In fMRI the lags are
 * hemodynamic and carry no information on direction.
 */
export function* alignPhases(filter: MatchedFilter): Coroutine<void> {
  const { n, blocks, passband } = filter.fourier;
  const { values } = yield* filter.computeCorrelations();
  const getCorrelation = (a: number, b: number): number => values[a * n + b];
  // Aligning on a spurious correlation would inflate it.
  const nullThreshold = (2 * log(n) + 2) / (filter.efficiency * filter.fourier.count);
  const referenceNodes = range(n).map((node) =>
    range(n)
      .filter((otherNode) => otherNode !== node && getCorrelation(node, otherNode) ** 2 > nullThreshold)
      .sort((a, b) => Math.abs(getCorrelation(node, b)) - Math.abs(getCorrelation(node, a)))
      .slice(0, REFERENCE_NODE_COUNT),
  );
  const getWeight = filter.createGain((share, power) => share / power);
  for (const block of blocks) {
    const weights = range(block.size / 2).map((cycles) => getWeight((2 * cycles) / block.size));
    const referenceSpectrum = new Float64Array(block.size);
    for (let iteration = 0; iteration < ALIGNMENT_ITERATIONS; iteration++) {
      // Start with low frequencies: at high ones a long lag wraps the phase and reverses the gradient's sign.
      const bandwidth = passband * Math.min(1, (iteration + 1) / (ALIGNMENT_ITERATIONS - 2));
      for (let node = 0; node < n; node++) {
        referenceSpectrum.fill(0);
        for (const otherNode of referenceNodes[node])
          addScaled(referenceSpectrum, computeCube(getCorrelation(node, otherNode)), block.spectra[otherNode]);
        updateLag(block, node, referenceSpectrum, weights, bandwidth, filter.efficiency * block.gridIndices.length);
      }
      yield;
    }
  }
}

/**
 * One Newton step on the lag of `node`, with a prior deviation of about one row, on the lowest `bandwidth` fraction of
 * frequencies.
 */
function updateLag(
  block: FourierBlock,
  node: number,
  referenceSpectrum: Float64Array,
  weights: number[],
  bandwidth: number,
  count: number,
): void {
  const { size, spectra, lags } = block;
  const spectrum = spectra[node];
  let [slope, curvature, crossPower, nodePower, referencePower] = [0, 0, 0, 0, 0];
  for (let index = 2; index < bandwidth * size; index += 2) {
    const [weight, frequency] = [weights[index >> 1], (Math.PI * index) / size];
    const inPhasePower =
      weight * (referenceSpectrum[index] * spectrum[index] + referenceSpectrum[index + 1] * spectrum[index + 1]);
    slope +=
      weight *
      frequency *
      (referenceSpectrum[index] * spectrum[index + 1] - referenceSpectrum[index + 1] * spectrum[index]);
    curvature += frequency * frequency * inPhasePower;
    crossPower += inPhasePower;
    nodePower += weight * (spectrum[index] * spectrum[index] + spectrum[index + 1] * spectrum[index + 1]);
    referencePower +=
      weight *
      (referenceSpectrum[index] * referenceSpectrum[index] +
        referenceSpectrum[index + 1] * referenceSpectrum[index + 1]);
  }
  // Converts the cross power with `referenceSpectrum` to a log-likelihood.
  const likelihoodScale =
    (count * Math.abs(crossPower)) / (1.001 * nodePower * referencePower - crossPower * crossPower);
  const step = clamp(
    -(likelihoodScale * slope + lags[node]) / (likelihoodScale * Math.abs(curvature) + 1) || 0,
    -0.5,
    0.5,
  );
  lags[node] += step;
  const [rotationCos, rotationSin] = [cos((2 * Math.PI * step) / size), sin((2 * Math.PI * step) / size)];
  for (let index = 2, c = rotationCos, s = rotationSin; index < size; index += 2) {
    const [real, nextCos] = [spectrum[index], c * rotationCos - s * rotationSin];
    spectrum[index] = real * c - spectrum[index + 1] * s;
    spectrum[index + 1] = real * s + spectrum[index + 1] * c;
    s = s * rotationCos + c * rotationSin;
    c = nextCos;
  }
}
