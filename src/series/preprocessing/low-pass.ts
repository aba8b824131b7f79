import { median } from 'd3-array';
import FFT from 'fft.js';
import type { Coroutine } from '../../core/coroutine.ts';
import { cos } from '../numeric/kernels.ts';
import type { Series } from '../types.ts';
import { sampleColumn } from './recorded-columns.ts';

const SEGMENT_LENGTH = 128;
/** A noise-driven system of order 2 loses a factor of 256 over two octaves; a filter loses far more. */
const MIN_ATTENUATION = 10_000;
/** The lowest and highest frequency bin at which the pass band may end. */
const [MIN_EDGE_BIN, MAX_EDGE_BIN] = [6, 40];

const fft = new FFT(SEGMENT_LENGTH);

/** Welch's periodogram over the segments of `values` without NaN. The squared Hann window keeps leakage low. */
function computeSpectrum(values: Float64Array): Float64Array {
  const power = new Float64Array(SEGMENT_LENGTH / 2);
  const spectrum = new Float64Array(2 * SEGMENT_LENGTH);
  const taper = new Float64Array(SEGMENT_LENGTH).map((_, index) => {
    const weight = 1 - cos((2 * Math.PI * index) / SEGMENT_LENGTH);
    return weight * weight;
  });
  for (let start = 0; start + SEGMENT_LENGTH <= values.length;) {
    const segment = values.subarray(start, start + SEGMENT_LENGTH);
    const gapIndex = segment.findLastIndex(Number.isNaN);
    start += gapIndex < 0 ? SEGMENT_LENGTH / 2 : gapIndex + 1;
    if (gapIndex >= 0) continue;
    fft.realTransform(
      spectrum,
      segment.map((value, index) => (value - segment[0]) * taper[index]),
    );
    for (let bin = 0; bin < power.length; bin++)
      power[bin] += spectrum[2 * bin] * spectrum[2 * bin] + spectrum[2 * bin + 1] * spectrum[2 * bin + 1];
  }
  return power;
}

/** True if the spectrum of `values` falls by MIN_ATTENUATION from one octave to the next but one. */
function isLowPassFiltered(values: Float64Array): boolean {
  const power = computeSpectrum(values);
  for (let edge = MIN_EDGE_BIN; edge <= MAX_EDGE_BIN; edge += 2) {
    // The minimum ignores the peak of a cycle, which is no pass band.
    const passBand = Math.min(...power.subarray(edge / 2, edge + 1));
    const stopBand = median(power.subarray(Math.min(2 * edge, power.length - 8), 4 * edge)) as number;
    if (passBand > MIN_ATTENUATION * stopBand) return true;
  }
  return false;
}

export function* findFilteredColumns(series: Series[], names: string[]): Coroutine<string[]> {
  const filteredNames: string[] = [];
  for (const name of names) {
    if (isLowPassFiltered(sampleColumn(series, name))) filteredNames.push(name);
    yield;
  }
  return filteredNames;
}
