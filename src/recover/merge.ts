import * as v from 'valibot';
import { isStopReason, runSynchronously } from '../core/coroutine.ts';
import { InputError } from '../core/errors.ts';
import { type Edge, indexNodes, toBitMatrix } from '../core/graph.ts';
import { toCostUnits } from '../core/limits.ts';
import { createIntegerSchema, parseOptions } from '../core/options.ts';
import { GraphStore } from './graph-store.ts';
import { shardCountSchema } from './options.ts';
import { type Answer, type CountResult, DEFAULT_LIMIT, type PerInput, type SolveResult, type Status } from './types.ts';

export interface MergeOptions {
  /** The total number of shards. With fewer results than that, the status is `interrupted`. */
  of: number;
  /** As given to `solve`. */
  limit?: number;
}

const mergeSchema = v.strictObject({ of: shardCountSchema, limit: v.nullish(createIntegerSchema(0), DEFAULT_LIMIT) });

export function isFinished({ status }: { status: Status }): boolean {
  return !isStopReason(status);
}

function intersectRates(lists: PerInput<number[]>[]): PerInput<number[]> {
  const [firstList] = lists;
  if (Array.isArray(firstList[0]))
    return firstList.map((_, index) => intersectRates(lists.map((list) => list[index] as number[])) as number[]);
  return (firstList as number[]).filter((rate) => lists.every((list) => (list as number[]).includes(rate)));
}

function mergeAnswers(results: Answer[], shardCount: number): Answer {
  const [{ nodes, solver, intervened, impossibleRates }] = results;
  const status =
    results.length < shardCount ? 'interrupted' : (results.find((result) => !isFinished(result))?.status ?? 'complete');
  const { shard: _shard, ...settings } = results.find((result) => result.settings)?.settings ?? {};
  const answer = {
    status,
    nodes,
    solver,
    ...('rate' in settings && { settings }),
    ...(intervened && { intervened }),
  } as Answer;
  // A rate is impossible only if it is impossible in every shard, so all shards must be complete.
  if (!impossibleRates || status !== 'complete') return answer;
  return { ...answer, impossibleRates: intersectRates(results.map((result) => result.impossibleRates ?? [])) };
}

function mergeLists(results: SolveResult[], answer: Answer, limit: number): SolveResult {
  const allGraphs = results.flatMap(({ graphs }) => graphs);
  const nodeIndices = indexNodes(answer.nodes);
  const store = new GraphStore(answer.nodes.length);
  for (const { directed, cost } of allGraphs)
    store.add(toBitMatrix(directed, nodeIndices), cost === undefined ? undefined : toCostUnits(cost));
  const graphs = Array.from(runSynchronously(store.sortIndices(() => limit || Infinity)), (index) => allGraphs[index]);
  const isTruncated = graphs.length < allGraphs.length || results.some(({ status }) => status === 'limit');
  const status = answer.status === 'complete' && isTruncated ? 'limit' : answer.status;
  const hasAgreed = status === 'complete' && results.every(({ crossCheck }) => crossCheck === 'agreed');
  const settings = answer.settings && { settings: { ...answer.settings, limit } };
  return {
    ...answer,
    ...settings,
    status,
    count: graphs.length,
    graphs,
    crossCheck: hasAgreed ? 'agreed' : 'skipped',
    statistics: {},
  };
}

/** Joins the results of different shards of one `solve` or `count` into that of a single run. */
export function merge(results: SolveResult[], options: MergeOptions): SolveResult;
export function merge(results: CountResult[], options: MergeOptions): CountResult;
export function merge(results: SolveResult[] | CountResult[], options: MergeOptions): SolveResult | CountResult {
  const { of: shardCount, limit } = parseOptions(mergeSchema, options);
  if (results.length === 0 || results.length > shardCount)
    throw new InputError(`Give from 1 to ${shardCount} results, one for each shard.`);
  const answer = mergeAnswers(results, shardCount);
  if ('graphs' in results[0]) return mergeLists(results as SolveResult[], answer, limit);
  return {
    ...answer,
    count: String(results.reduce((sum, { count }) => sum + BigInt(count), 0n)),
    exact: answer.status === 'complete',
  };
}

export interface EdgeFrequency {
  edge: Edge;
  /** The number of subjects in which the edge is always present, and in which it is sometimes present. */
  always: number;
  sometimes: number;
}

/** How often each edge occurs over several subjects, the most frequent first. */
export function edgeFrequencies(subjects: { always: Edge[]; sometimes: Edge[] }[]): EdgeFrequency[] {
  const frequencyByEdge = new Map<string, EdgeFrequency>();
  for (const subject of subjects) {
    for (const kind of ['always', 'sometimes'] as const) {
      for (const edge of subject[kind]) {
        frequencyByEdge.getOrInsert(JSON.stringify(edge), { edge, always: 0, sometimes: 0 })[kind]++;
      }
    }
  }
  return [...frequencyByEdge.values()].sort((a, b) => b.always - a.always || b.sometimes - a.sometimes);
}
