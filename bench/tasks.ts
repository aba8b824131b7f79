import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Graph, undersample } from 'mesochronal';
import {
  createNoisyGraph,
  generateHubGraph,
  generateModularGraph,
  generateRing,
  generateSelfLoopRing,
  generateSmallWorld,
} from './families.ts';

export interface Task {
  /** `list` prints the entire equivalence class; `solve` stops at 1,000 graphs. */
  job: 'solve' | 'list' | 'count' | 'edges' | 'nearest';
  name: string;
  measured: Graph;
  rate: number[];
  maxParents?: number;
  /** For `edges`: omit the edge frequencies, which clingo does not compute. */
  omitsShares?: boolean;
  /** For `list`: skip the library call, which would store every graph as an object. */
  isCommandOnly?: boolean;
  /** The expected digest and count, if known. */
  digest?: string;
  count?: number;
}

export interface Family {
  name: string;
  createTasks: () => Task[];
}

/** Loads families from `directory`, in which each subdirectory has graph files and an answers.json. */
export function loadKnownFamilies(directory: string): Family[] {
  const readJson = (path: string) => JSON.parse(readFileSync(join(directory, path), 'utf8'));
  const loadCases = (job: Task['job'], subdirectory: string, namePattern = /./): Task[] =>
    Object.entries<{ rate: number; digest?: string; count?: number }>(readJson(`${subdirectory}/answers.json`))
      .filter(([name]) => namePattern.test(name))
      .map(([name, { rate, digest, count }]) => ({
        job: job === 'solve' && count && count > 1000 ? 'list' : job,
        name,
        measured: readJson(`${subdirectory}/${name}`),
        rate: [rate],
        digest,
        count,
      }));
  return [
    { name: 'solve: paper', createTasks: () => loadCases('solve', 'paper') },
    {
      name: 'solve: large, and rates from 20 nodes',
      createTasks: () => [...loadCases('solve', 'large'), ...loadCases('solve', 'rates', /^n[2-9]\d-/)],
    },
    {
      name: 'solve: first 1,000 of large gene networks',
      createTasks: () => loadCases('solve', 'networks', /-(50|100)\./),
    },
    { name: 'edges: large gene networks', createTasks: () => loadCases('edges', 'networks', /-(50|100)\./) },
    { name: 'edges: small networks', createTasks: () => loadCases('edges', 'networks', /^(?!.*-(50|100)\.)/) },
    { name: 'count: crowded', createTasks: () => loadCases('count', 'crowded') },
    { name: 'list: crowded', createTasks: () => loadCases('list', 'crowded') },
    { name: 'nearest: noisy, 8 and 10 nodes', createTasks: () => loadCases('nearest', 'noisy', /^n(8|10)-/) },
  ];
}

function createMeasurement(system: Graph, rate = 2): Pick<Task, 'measured' | 'rate'> {
  return { measured: undersample(system, { rate }), rate: [rate] };
}

/** The README's table. It has few cases, since clingo times out on several. */
export function createReadmeFamilies(firstSeed: number): Family[] {
  const seeds = [firstSeed, firstSeed + 1, firstSeed + 2];
  const createFamily = (
    name: string,
    job: Task['job'],
    createCases: () => Pick<Task, 'measured' | 'rate' | 'omitsShares'>[],
  ): Family => ({
    name,
    createTasks: () => createCases().map((task, index) => ({ job, name: `case ${index + 1}`, ...task })),
  });
  const ringCases = [
    [60, 10, 2],
    [100, 4, 2],
    [100, 2, 3],
    [32, 4.4, 4],
  ];
  return [
    createFamily('Solve rings of 32 to 100 nodes, at rates 2 to 4', 'solve', () =>
      ringCases.map(([nodeCount, densityPercent, rate]) =>
        createMeasurement(generateRing(nodeCount, densityPercent, firstSeed), rate),
      ),
    ),
    createFamily('Certain and open edges, 60 nodes with hubs', 'edges', () =>
      seeds.map((seed) => ({ ...createMeasurement(generateHubGraph(60, seed)), omitsShares: true })),
    ),
    createFamily('Prove the nearest graphs, 8 nodes with 5 errors', 'nearest', () =>
      seeds.map((seed) => ({ measured: createNoisyGraph(generateRing(8, 25, seed), 5, seed, false), rate: [2] })),
    ),
    createFamily('Count the class of 5 nodes at 70%', 'count', () =>
      seeds.map((seed) => createMeasurement(generateRing(5, 70, seed))),
    ),
  ];
}

function createSeededFamily(
  seeds: number[],
  name: string,
  createCase: (seed: number) => Pick<Task, 'measured'> & Partial<Task>,
): Family {
  const job = name.split(':')[0] as Task['job'];
  return {
    name,
    createTasks: () => seeds.map((seed) => ({ job, name: `seed ${seed}`, rate: [2], ...createCase(seed) })),
  };
}

function createRingFamily(seeds: number[], [nodeCount, densityPercent, rate]: number[]): Family {
  return createSeededFamily(seeds, `solve: ring of ${nodeCount} at ${densityPercent}%, rate ${rate}`, (seed) =>
    createMeasurement(generateRing(nodeCount, densityPercent, seed), rate),
  );
}

export function createDenseFamilies(seeds: number[]): Family[] {
  return [
    [16, 30, 2],
    [20, 25, 2],
    [25, 21, 2],
  ].map((ring) => createRingFamily(seeds, ring));
}

export function createGeneratedFamilies(seeds: number[]): Family[] {
  const createFamily = createSeededFamily.bind(null, seeds);
  const ringCases = [
    [10, 25, 2],
    [24, 10, 3],
    [20, 9, 4],
    [60, 10, 2],
    [70, 10, 2],
    [100, 4, 2],
    [2000, 0.15, 2],
    [100, 2, 3],
    [32, 4.4, 4],
  ];
  const getMaxInDegree = ({ nodes: nodeNames, directed }: Graph): number =>
    Math.max(...nodeNames.map((node) => directed.filter(([, to]) => to === node).length));
  return [
    ...ringCases.map((ring) => createRingFamily(seeds, ring)),
    ...[
      [30, 10, 2],
      [20, 8, 3],
    ].map(([nodeCount, densityPercent, rate]) =>
      createFamily(`solve: ring of ${nodeCount} at ${densityPercent}% with self-loops, rate ${rate}`, (seed) =>
        createMeasurement(generateSelfLoopRing(nodeCount, densityPercent, seed), rate),
      ),
    ),
    createFamily('solve: small world, 30 nodes', (seed) => createMeasurement(generateSmallWorld(30, seed))),
    createFamily('solve: ring of 32 sampled at rate 4, rates 2..6', (seed) => ({
      ...createMeasurement(generateRing(32, 4.4, seed), 4),
      rate: [2, 3, 4, 5, 6],
    })),
    createFamily('solve: ring of 35 with a wrong pair, no solution', (seed) => ({
      measured: createNoisyGraph(generateRing(35, 10, seed), 1, seed, false),
    })),
    createFamily('solve: 14 components of 7, rate 3', (seed) =>
      createMeasurement(generateModularGraph(14, 7, seed), 3),
    ),
    ...[20, 200].flatMap((nodeCount) => [
      createFamily(`solve: hubs, ${nodeCount} nodes`, (seed) => createMeasurement(generateHubGraph(nodeCount, seed))),
      createFamily(`solve: hubs with maxParents, ${nodeCount} nodes`, (seed) => ({
        ...createMeasurement(generateHubGraph(nodeCount, seed)),
        maxParents: getMaxInDegree(generateHubGraph(nodeCount, seed)),
      })),
      createFamily(`edges: hubs without shares, ${nodeCount} nodes`, (seed) => ({
        ...createMeasurement(generateHubGraph(nodeCount, seed)),
        omitsShares: true,
      })),
    ]),
    createFamily('list: ring of 5 at 70%', (seed) => ({
      ...createMeasurement(generateRing(5, 70, seed)),
      isCommandOnly: true,
    })),
    createFamily('count: ring of 8 at 40%', (seed) => createMeasurement(generateRing(8, 40, seed))),
    createFamily('nearest: 8 nodes, 5 errors', (seed) => ({
      measured: createNoisyGraph(generateRing(8, 25, seed), 5, seed, false),
    })),
    createFamily('nearest: 8 nodes, 10 weighted errors', (seed) => ({
      measured: createNoisyGraph(generateRing(8, 25, seed), 10, seed, true),
    })),
  ];
}
