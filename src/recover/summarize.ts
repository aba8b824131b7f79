import { BitMatrix } from '../core/bit-matrix.ts';
import type { Coroutine } from '../core/coroutine.ts';
import { InputError } from '../core/errors.ts';
import { type Graph, toEdgeList } from '../core/graph.ts';
import { BackboneAndCount, type CountRequest, summarizeByBacktracking, summarizeBySat } from './backbone-and-count.ts';
import { explainEmptyClass } from './explain.ts';
import { getKnownMembers } from './factorization-task.ts';
import { runPortfolio } from './portfolio.ts';
import { SolveContext } from './solve-context.ts';
import type {
  Answer,
  ClassOptions,
  ClassSettings,
  CountResult,
  EdgeShare,
  EdgesOptions,
  EdgesResult,
} from './types.ts';

/** The model counting budget of `edges` when no `timeout` is set. */
const DEFAULT_COUNT_PAUSES = 500;
const MAX_EXPERIMENTS = 5;

/** `isComplete` tests whether the backbone and count fully determine the result, even if the run was then stopped. */
async function summarizeClass(
  context: SolveContext,
  request: CountRequest,
  settings: Partial<ClassSettings>,
  isComplete: (backbone: BackboneAndCount) => boolean,
): Promise<[Answer, BackboneAndCount]> {
  const session = await context.startSession();
  const backbone = new BackboneAndCount(context.problem.nodes.length);
  try {
    await context.run.runToCompletion(
      context.usesBacktracking
        ? summarizeByBacktracking(context, backbone)
        : (runPortfolio(context, session, {
            start: () => summarizeBySat(context, session, backbone, request),
            hasFoundGraph: () => backbone.size > 0n,
            hasFinalBounds: () => backbone.hasFinalBackbone,
          }) as Coroutine),
    );
  } finally {
    session.close();
  }
  if (context.run.stopReason && backbone.size === 0n)
    for (const graph of await getKnownMembers(context)) backbone.add(graph);
  const answer = context.createAnswer(session, settings, isComplete(backbone) ? 'complete' : undefined);
  const isEmpty = backbone.isCounted && backbone.size === 0n;
  return [isEmpty ? { ...answer, ...(await explainEmptyClass(context, session.solver)) } : answer, backbone];
}

/** The exact size of the equivalence class. A stopped run returns a lower bound. */
export async function count(measured: Graph | Graph[], options: ClassOptions = {}): Promise<CountResult> {
  const context = SolveContext.create(measured, options);
  if (context.options.minimal)
    throw new InputError('Minimal graphs cannot be counted without listing them. Use solve.');
  const [answer, backbone] = await summarizeClass(
    context,
    { includesShares: false, maxPauses: Infinity },
    {},
    ({ isCounted }) => isCounted,
  );
  return { ...answer, count: String(backbone.size), exact: backbone.isCounted };
}

function getSometimesEdges({ seenPresent, seenAbsent }: BackboneAndCount): BitMatrix {
  return seenPresent.clone().intersectWith(seenAbsent);
}

function getUndecidedEdges(backbone: BackboneAndCount): BitMatrix {
  return BitMatrix.createFull(backbone.decided.size).subtract(backbone.decided).subtract(getSometimesEdges(backbone));
}

/** For each edge, whether it is in all, some or none of the graphs of the equivalence class. */
export async function edges(measured: Graph | Graph[], options: EdgesOptions = {}): Promise<EdgesResult> {
  const context = SolveContext.create(measured, options);
  const { shares, timeout } = context.options;
  const maxPauses = !shares ? 0 : timeout === undefined ? DEFAULT_COUNT_PAUSES : Infinity;
  const [answer, backbone] = await summarizeClass(
    context,
    { includesShares: shares, maxPauses },
    { shares },
    (partialBackbone) => getUndecidedEdges(partialBackbone).count() === 0,
  );
  const { nodes } = answer;
  const sometimes = getSometimesEdges(backbone);
  const result: EdgesResult = {
    ...answer,
    always: toEdgeList(backbone.seenPresent.clone().intersectWith(backbone.decided).subtract(sometimes), nodes),
    sometimes: toEdgeList(sometimes, nodes),
    undecided: toEdgeList(getUndecidedEdges(backbone), nodes),
  };
  if (!shares || !backbone.isCounted) return result;
  const edgeShares: EdgeShare[] = [];
  sometimes.forEach((from, to) => {
    // Rounding removes the low-order bits, which depend on the summation order.
    const share = Number(backbone.shares?.get(from * nodes.length + to)?.toPrecision(12));
    edgeShares.push({ edge: [nodes[from], nodes[to]], share });
  });
  const byEvenness = edgeShares.toSorted((a, b) =>
    Math.round(1e9 * (Math.abs(a.share - 0.5) - Math.abs(b.share - 0.5))),
  );
  return {
    ...result,
    count: String(backbone.size),
    shares: edgeShares,
    experiments: byEvenness.slice(0, MAX_EXPERIMENTS),
  };
}
