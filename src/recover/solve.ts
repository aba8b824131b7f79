import { type Graph, toEdgeList } from '../core/graph.ts';
import { ClassEnumerator, type ClassMember } from './class-enumerator.ts';
import { SolveContext } from './solve-context.ts';
import type { SolveOptions, SolveResult, SolveSummary, SystemGraph } from './types.ts';

export function toSystemGraph({ graph, details }: ClassMember, nodes: string[]): SystemGraph {
  return { directed: toEdgeList(graph, nodes), ...details };
}

/** Every system graph that gives the measured graph, or all of several. */
export async function solve(measured: Graph | Graph[], options: SolveOptions = {}): Promise<SolveResult> {
  const enumerator = new ClassEnumerator(SolveContext.create(measured, options), Infinity);
  const graphs: SystemGraph[] = [];
  for await (const batch of enumerator.generateBatches()) {
    for (const member of batch) graphs.push(toSystemGraph(member, enumerator.context.problem.nodes));
  }
  return { ...(enumerator.summary as SolveSummary), graphs };
}

export interface ClassStream extends AsyncIterable<SystemGraph> {
  /** Set once the stream has ended. Its status tells whether the graphs were the whole class. */
  readonly summary: SolveSummary | undefined;
}

/** Like `solve`, but yields the graphs as they are found, in no set order. Here `limit` is 0 by default. */
export function streamClass(measured: Graph | Graph[], options: SolveOptions = {}): ClassStream {
  const enumerator = new ClassEnumerator(
    SolveContext.create(measured, { ...options, limit: options.limit ?? 0 }),
    0,
    true,
  );
  return {
    get summary() {
      return enumerator.summary;
    },
    async *[Symbol.asyncIterator]() {
      for await (const batch of enumerator.generateBatches()) {
        for (const member of batch) yield toSystemGraph(member, enumerator.context.problem.nodes);
      }
    },
  };
}
