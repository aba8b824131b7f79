import { median } from 'd3-array';
import type { RunOptions } from '../../src/core/coroutine.ts';
import { generate } from '../../src/core/generate.ts';
import type { Graph } from '../../src/core/graph.ts';

export interface RunSettings {
  /** The number of graphs per setting. */
  trialCount: number;
  seed: number;
}

export interface Figure {
  /** The file's name, without `.svg`. */
  name: string;
  svg: string;
  /** The plotted data. The first row is the header. */
  table: (string | number)[][];
}

/** The node count and density of the paper's random graphs. */
export interface GraphSetting {
  nodeCount: number;
  densityPercent: number;
  /** The tick label on the x axis. */
  label: string;
}

export const createDensitySettings = (nodeCount: number, densityPercents: number[]): GraphSetting[] =>
  densityPercents.map((densityPercent) => ({ nodeCount, densityPercent, label: `${densityPercent}%` }));

export function generateSystems(
  { nodeCount, densityPercent }: GraphSetting,
  { trialCount, seed }: RunSettings,
): Graph[] {
  // Seeds differ between settings; with a shared seed, a denser graph would be a supergraph of a sparser one.
  const firstSeed = (seed * 7_000_003 + (nodeCount * 100 + densityPercent) * 10_000) % 2 ** 31;
  return Array.from({ length: trialCount }, (_, trial) =>
    generate({ nodes: nodeCount, density: densityPercent / 100, seed: firstSeed + trial }),
  );
}

export function getCpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Aborts a run after `seconds` of CPU time, which depends less on machine load than wall time does. */
export function createCpuTimeout(seconds: number): RunOptions {
  const controller = new AbortController();
  const deadline = getCpuSeconds() + seconds;
  return { signal: controller.signal, onProgress: () => getCpuSeconds() >= deadline && controller.abort() };
}

export const computeMedian = (values: number[]): number => median(values) as number;
