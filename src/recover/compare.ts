import * as v from 'valibot';
import { OPTIMISATIONS } from '../../solvers/backtrack/optimisations.ts';
import { createProblem } from '../core/create-problem.ts';
import { CapacityError, InputError } from '../core/errors.ts';
import { generate } from '../core/generate.ts';
import type { Graph } from '../core/graph.ts';
import { createEnumSchema, createIntegerSchema, parseOptions, runEntries, seedSchema } from '../core/options.ts';
import { parseRates } from '../core/rates.ts';
import { undersample } from '../core/undersample.ts';
import { GraphSetDigest, markAgreement, type RunOutcome } from './compare-agreement.ts';
import {
  type CompareCase,
  type CompareOptions,
  type CompareResult,
  type CompareRun,
  type CompareSummary,
  ENGINES,
  type Engine,
  type Family,
} from './compare-types.ts';
import { problemEntries } from './options.ts';
import { solve, streamClass } from './solve.ts';
import type { SolveOptions, SolveSummary } from './types.ts';

const MAX_TRIALS = 10_000;
const WARM_UP_RUN_COUNT = 3;

const compareSchema = v.strictObject({
  ...problemEntries,
  ...runEntries,
  timeout: v.nullish(runEntries.timeout.wrapped, 5),
  engines: v.nullish(v.array(createEnumSchema(ENGINES), 'a list of engines')),
});

/** `generate` checks the sizes and the densities. */
const familySchema = v.strictObject({
  nodes: v.custom<Family['nodes']>(() => true),
  density: v.nullish(v.custom<Family['nodes']>(() => true)),
  trials: v.nullish(createIntegerSchema(1, MAX_TRIALS), 5),
  seed: v.nullish(seedSchema, 1),
});

/** The options of `solve` that run `engine` alone, without cross-check, explanation or limit. */
export function getEngineOptions(engine: Engine): SolveOptions {
  const baseOptions = { check: false, explain: false, limit: 0 };
  if (engine === 'backtrack-paper') return { ...baseOptions, solver: 'backtrack', optimisations: { dynamic: false } };
  if (engine === 'backtrack-naive') {
    const optimizations = Object.fromEntries(OPTIMISATIONS.map((name) => [name, false]));
    return { ...baseOptions, solver: 'backtrack', optimisations: optimizations };
  }
  const solver = engine.replace(/-plain$/, '') as SolveOptions['solver'];
  return { ...baseOptions, solver, narrow: solver === engine };
}

/** A case whose measured graph is generated lazily. */
interface Job {
  name: string;
  group: string;
  getMeasured: () => Graph | Graph[];
}

function createFamilyJobs(family: Family, options: CompareOptions): Job[] {
  const { nodes, density, trials, seed } = parseOptions(familySchema, family);
  const [rate, ...extraRates] = [options.rate ?? 2].flat().flatMap(parseRates);
  if (extraRates.length > 0)
    throw new InputError('Generated graphs require a single "rate", such as 2, not a range or a list.');
  return [...new Set([nodes].flat())].flatMap((nodeCount) =>
    [...new Set([density].flat())].flatMap((edgeDensity) => {
      // Validates the setting now, instead of after the preceding settings have run.
      generate({ nodes: nodeCount, density: edgeDensity, seed });
      const group =
        edgeDensity === undefined
          ? `${nodeCount} nodes`
          : `${nodeCount} nodes, ${Number((100 * edgeDensity).toFixed(4))}%`;
      return Array.from({ length: trials }, (_, trial) => ({
        name: `${group}, seed ${seed + trial}`,
        group,
        getMeasured: () =>
          undersample(generate({ nodes: nodeCount, density: edgeDensity, seed: seed + trial }), { rate }),
      }));
    }),
  );
}

function createJobs(input: Graph | CompareCase[] | Family, options: CompareOptions): Job[] {
  if (!Array.isArray(input) && !('directed' in input)) return createFamilyJobs(input, options);
  return (Array.isArray(input) ? input : [{ name: 'graph', measured: input }]).map(({ name, measured }) => {
    createProblem(measured, options);
    return { name, group: name, getMeasured: () => measured };
  });
}

/** Loads and warms up `engine`, so that this is excluded from the timings. Returns the reason if it is unavailable. */
async function warmUpEngine(engine: Engine): Promise<string | undefined> {
  try {
    for (let seed = 1; seed <= WARM_UP_RUN_COUNT; seed++) {
      await solve(undersample(generate({ nodes: 6, density: 0.4, seed })), getEngineOptions(engine));
    }
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

type RunMetrics = Omit<CompareRun, 'case' | 'group' | 'engine'>;

async function measureRun(
  measured: Graph | Graph[],
  options: SolveOptions,
  digest: GraphSetDigest,
): Promise<RunMetrics> {
  const startTime = performance.now();
  const getMetrics = (): Pick<RunMetrics, 'seconds' | 'count'> => ({
    seconds: Math.round(1000 * (performance.now() - startTime)) / 1e6,
    count: digest.count,
  });
  try {
    const stream = streamClass(measured, options);
    for await (const { directed } of stream) digest.add(directed);
    const { status, statistics } = stream.summary as SolveSummary;
    return { status: status as RunMetrics['status'], ...getMetrics(), ...statistics };
  } catch (error) {
    if (error instanceof CapacityError) return { status: 'out-of-memory', ...getMetrics(), note: error.message };
    throw error;
  }
}

function summarizeRuns(runs: CompareRun[]): CompareSummary[] {
  const runsByGroup = Map.groupBy(runs, ({ engine, group }) => `${engine} ${group}`);
  return [...runsByGroup.values()].map((groupRuns) => {
    const times = groupRuns.flatMap(({ status, seconds = 0 }) => (status === 'complete' ? [seconds] : []));
    times.sort((a, b) => a - b);
    const middle = groupRuns.length >>> 1;
    const median = middle < times.length && {
      medianSeconds: (times[(groupRuns.length - 1) >>> 1] + times[middle]) / 2,
    };
    return {
      group: groupRuns[0].group,
      engine: groupRuns[0].engine,
      runs: groupRuns.length,
      complete: times.length,
      ...median,
    };
  });
}

/** Lists each class with each engine, and reports their times, their work, and whether they agree. */
export async function compare(
  input: Graph | CompareCase[] | Family,
  rawOptions: CompareOptions = {},
): Promise<CompareResult> {
  const options = parseOptions(compareSchema, rawOptions);
  const { engines: requestedEngines, ...sharedOptions } = options;
  const { signal, onProgress, timeout } = sharedOptions;
  const engines = [...new Set(requestedEngines ?? ENGINES)];
  const jobs = createJobs(input, options);
  if (jobs.length === 0 || engines.length === 0) throw new InputError('Give at least one case and one engine.');
  const unavailableReasons = new Map<Engine, string | undefined>();
  for (const engine of engines) unavailableReasons.set(engine, await warmUpEngine(engine));

  const runs: CompareRun[] = [];
  for (const job of jobs) {
    if (signal?.aborted) break;
    const measured = job.getMeasured();
    const outcomes: RunOutcome[] = [];
    for (const engine of engines) {
      if (signal?.aborted) break;
      const fraction = (runs.length + outcomes.length) / (jobs.length * engines.length);
      const reportProgress = (): void => onProgress?.({ stage: `${engine} on ${job.name}`, fraction });
      reportProgress();
      const settings = { ...sharedOptions, onProgress: reportProgress };
      const digest = new GraphSetDigest();
      const note = unavailableReasons.get(engine);
      const metrics: RunMetrics = note
        ? { status: 'unavailable', note }
        : await measureRun(measured, { ...settings, ...getEngineOptions(engine) }, digest);
      outcomes.push({ run: { case: job.name, group: job.group, engine, ...metrics }, digest });
    }
    markAgreement(outcomes);
    runs.push(...outcomes.map(({ run }) => run));
    // Short runs never yield to the event loop, so an abort would not be delivered without this timer.
    await new Promise((resolve) => setTimeout(resolve));
  }
  const agreementValues = new Set(runs.map(({ agrees }) => agrees));
  const isInterrupted = runs.length < jobs.length * engines.length || runs.at(-1)?.status === 'interrupted';
  return {
    status: isInterrupted ? 'interrupted' : 'complete',
    agreement: agreementValues.has(false) ? 'disagreed' : agreementValues.has(true) ? 'agreed' : 'unchecked',
    timeout,
    runs,
    summary: summarizeRuns(runs),
  };
}
