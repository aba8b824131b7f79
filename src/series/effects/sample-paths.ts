import type { Random } from '../../core/random.ts';
import { sampleNormal } from '../numeric/distributions.ts';
import { clamp, range } from '../numeric/matrix.ts';
import { estimateRowCost, listDraws } from './ensemble.ts';
import { KalmanFilter } from './kalman-filter.ts';
import { addShocks, countShocks, getMaxLag, type HeldValues, Simulator } from './simulator.ts';
import type { StandardizedRecording } from './standardized-recording.ts';
import { factorizeCovariance, selectEvenly } from './statistics.ts';
import type { DrawGroup, Ensemble, SystemDraw } from './types.ts';

/** As many paths as take about `cost` multiplications a row. */
const PATHS = { min: 240, max: 4000, cost: 8e5 };
/** The filter reads as many rows as take about `cost` multiplications, with the mean of `drawCount` draws. */
const FILTER = { maxRows: 200, cost: 1e8, drawCount: 12 };

/** The paths of one draw. */
interface PathBatch {
  group: DrawGroup;
  draw: SystemDraw;
  simulator: Simulator;
  /** The error of each variable's baseline in each path. */
  offsets: Float64Array;
  /** Each variable's last value on its scale, in each path. */
  levels: Float64Array;
}

/** Monte Carlo paths that continue a recording. They come in antithetic pairs, so a linear model's mean is exact. */
export class SamplePaths {
  /** For each variable, the largest distance from its baseline at which it was held. */
  readonly maxHeldDeviations: number[];
  private readonly ensemble: Ensemble;
  private readonly recording: StandardizedRecording;
  private readonly random: Random;
  private readonly width: number;
  private readonly batches: PathBatch[];
  private time: number;

  constructor(ensemble: Ensemble, recording: StandardizedRecording, random: Random) {
    const pathCount = clamp(PATHS.cost / estimateRowCost(ensemble), PATHS.min, PATHS.max);
    this.ensemble = ensemble;
    this.recording = recording;
    this.random = random;
    this.width = 2 * Math.ceil(pathCount / listDraws(ensemble).length / 2);
    this.time = recording.times[recording.times.length - 1];
    this.maxHeldDeviations = ensemble.variables.map(() => 0);
    this.batches = ensemble.groups.flatMap((group) => this.startBatches(group));
  }

  /** Advances one row, with the variables of `given` held at those values. Returns each variable's values in the data's units. */
  advanceRow(given: Map<number, number>): Float64Array[] {
    const { recording, width, batches } = this;
    const { variables } = this.ensemble;
    const baselines = recording.computeBaselines(++this.time);
    const columns = variables.map(() => new Float64Array(batches.length * width));
    const heldLevels = new Map([...given].map(([node, value]) => [node, recording.scaleMaps[node].toScale(value)]));
    for (const [index, { group, draw, simulator, offsets, levels }] of batches.entries()) {
      const held: HeldValues = new Map();
      for (const [node, level] of heldLevels) {
        const values = levels.slice(node * width, (node + 1) * width).map((previous, path) => {
          const value =
            (level - recording.restoreLevel(node, 0, baselines[node], previous)) / variables[node].deviation;
          this.maxHeldDeviations[node] = Math.max(this.maxHeldDeviations[node], Math.abs(value));
          return value - offsets[node * width + path];
        });
        held.set(node, values);
      }
      const setForcing = (): void => this.addNoise(simulator.forcing, draw.noise);
      const measured = simulator.advanceRow(variables.length, group.stepsPerRow, setForcing, held);
      this.addNoise(measured, draw.measurementNoise ?? []);
      for (const [node, { toUnits }] of recording.scaleMaps.entries()) {
        for (let path = 0, cell = node * width; path < width; path++, cell++) {
          levels[cell] =
            heldLevels.get(node) ??
            recording.restoreLevel(node, measured[cell] + offsets[cell], baselines[node], levels[cell]);
          columns[node][index * width + path] = toUnits(levels[cell]);
        }
      }
    }
    return columns;
  }

  /** out += loadings · normal shocks. */
  private addNoise(out: Float64Array, loadings: SystemDraw['noise']): void {
    const shocks = new Float64Array(countShocks(loadings) * this.width);
    for (let index = 0; index < shocks.length; index += 2) {
      shocks[index] = sampleNormal(this.random);
      shocks[index + 1] = -shocks[index];
    }
    addShocks(out, loadings, shocks, this.width);
  }

  /** Filters the last rows. Returns the last levels, in which a missing value is the filter's estimate. */
  private filterRows(filter: KalmanFilter): number[] {
    const { recording } = this;
    const rowCount = recording.times.length;
    const windowLength = clamp(Math.floor(FILTER.cost / filter.size ** 3), filter.maxLag + 2, FILTER.maxRows);
    const firstRow = Math.max(0, rowCount - windowLength);
    const levels = recording.levels.map(
      (column) => column.subarray(0, firstRow + 1).findLast(Number.isFinite) ?? column.find(Number.isFinite) ?? 0,
    );
    for (let row = firstRow; row < rowCount; row++) {
      filter.addRow(recording.getRow(row), row > firstRow ? recording.getGap(row) : 1);
      const baselines = recording.computeBaselines(recording.times[row]);
      for (const [node, column] of recording.levels.entries())
        levels[node] = Number.isNaN(column[row])
          ? recording.restoreLevel(node, filter.mean[node], baselines[node], levels[node])
          : column[row];
    }
    return levels;
  }

  private startBatches(group: DrawGroup): PathBatch[] {
    const { width, recording } = this;
    const n = this.ensemble.variables.length;
    const maxLag = getMaxLag(group.draws);
    const filter = new KalmanFilter(n, { ...group, draws: selectEvenly(group.draws, FILTER.drawCount) }, maxLag);
    const lastLevels = this.filterRows(filter);
    const { indices, covariance } = filter.uncertainty;
    const stateNoise = factorizeCovariance(indices.length, covariance);
    for (const loading of stateNoise) loading[0] = indices[loading[0]] - n;
    const baselineNoise = range(n).map((node): SystemDraw['noise'][number] => [
      node,
      node,
      recording.baselineErrors[node],
    ]);
    return group.draws.map((draw) => {
      const simulator = new Simulator(group, draw, width, maxLag);
      const { history, current } = simulator;
      const offsets = new Float64Array(n * width);
      this.addNoise(offsets, baselineNoise);
      for (let cell = 0; cell < maxLag * current.length; cell++)
        history[cell] = filter.mean[n + Math.floor(cell / width)] - (offsets[cell % current.length] ?? 0);
      this.addNoise(history, stateNoise);
      return {
        group,
        draw,
        simulator,
        offsets,
        levels: offsets.map((_, cell) => lastLevels[Math.floor(cell / width)]),
      };
    });
  }
}
