import { checkSystemGraph } from '../core/check-graph.ts';
import { InputError, quote } from '../core/errors.ts';
import { type Edge, formatEdge, type Graph } from '../core/graph.ts';
import { formatSuggestion } from '../core/suggest.ts';
import { computeScoreGap, listRestrictions, runChecks } from './diagnostics/search-findings.ts';
import { createContext, finishJob, startJob } from './learn.ts';
import { fitGraphForReport } from './posterior/model-average.ts';
import { searchLagModel, searchVariant, type VariantSearch } from './posterior/variant-search.ts';
import { rejectReferences } from './preprocessing/column-references.ts';
import type { Candidate } from './search/candidate.ts';
import { TUNING } from './search/tuning.ts';
import { buildFittedGraph, summarizeFit } from './summary.ts';
import type { HypothesisResult, LearnOptions, Series } from './types.ts';

/** Score gap, on the BIC scale, above which the graph is rejected. */
const REJECTION_MARGIN = 20;
const NULL_COMPARISON = { verdict: null, behind: null, missing: null, unsupported: null };

/**
 * Tests `graph` against `series` and against the best graph found. If `graph` has no self-loop, self-loops are
 * estimated.
 */
export async function fitGraph(
  graph: Graph,
  series: Series | Series[],
  options: LearnOptions = {},
): Promise<HypothesisResult> {
  const { nodes, directed } = checkSystemGraph(graph);
  const responses = directed.filter(([from, to]) => from !== to).map(([, to]) => to);
  const job = await startJob(series, options, responses);
  const { sample, settings, run, labeler } = job;
  const { names, inputs } = sample.panel;
  const redundantNames = job.redundantColumns.map(({ node }) => node);
  rejectReferences(
    'The graph',
    job.redundantColumns.filter(({ node }) => directed.some((edge) => edge.includes(node))),
  );
  const unknownNode = nodes.find((name) => !names.includes(name) && !redundantNames.includes(name));
  if (unknownNode !== undefined)
    throw new InputError(
      `The graph has the node ${quote(unknownNode)}, but the series do not.${formatSuggestion(unknownNode, names)}`,
    );
  if (settings.method === 'paper')
    throw new InputError('fitGraph requires method "likelihood"; received "paper". Remove --method.');
  const hasSelfLoops = directed.some(([from, to]) => from === to);
  const isTested = ([from, to]: Edge): boolean =>
    from !== to || (hasSelfLoops && !inputs.includes(sample.panel.nodes.indexOf(to)));
  const subtractEdges = (edges: Edge[], excludedEdges: Edge[]): Edge[] => {
    const excluded = new Set(excludedEdges.map((edge) => formatEdge(edge)));
    return edges.filter((edge) => isTested(edge) && !excluded.has(formatEdge(edge)));
  };
  const pairs = names.flatMap((from) => names.map((to): Edge => [from, to]));
  const context = await createContext(job, [
    { require: directed.filter(isTested), forbid: subtractEdges(pairs, directed) },
  ]);
  const { result: learnResult, inference } = await finishJob(job);
  // The two graphs are compared on the data as given, under the kind of model that suits those.
  const { first: free } = inference;
  const reference = (inference.weight <= 0.5 ? free.flexible : free.selection?.ranking[0]) as Candidate;
  const search: VariantSearch =
    reference === free.flexible
      ? { context, flexible: await searchLagModel(context), weight: 0, completion: 1 }
      : await searchVariant(context, settings, {
          isMechanistic: true,
          getDispersion: async () => reference.fits.dispersion,
        });
  const { selection, flexible, weight } = search;
  const choice = { chosen: (selection?.chosen ?? flexible) as Candidate, first: search, weight };
  const reported = await fitGraphForReport(choice.chosen, choice.chosen.best.cells);
  const checks = runChecks(choice, job, [...listRestrictions(settings), 'graph'], labeler);
  const scoreGap = computeScoreGap(selection?.ranking[0] ?? choice.chosen, reference);
  return {
    status: run.stopReason ?? 'complete',
    nodes: names,
    verdict: scoreGap <= TUNING.rivalMargin ? 'supported' : scoreGap <= REJECTION_MARGIN ? 'doubtful' : 'rejected',
    behind: scoreGap,
    graph: buildFittedGraph(choice.chosen, reported, labeler),
    rate: choice.chosen.model.specification.rate ?? null,
    fit: summarizeFit(choice, reported, checks),
    missing: subtractEdges(learnResult.best.directed, directed),
    unsupported: subtractEdges(directed, learnResult.best.directed),
    learned: learnResult,
    settings,
    ...(run.stopReason && NULL_COMPARISON),
  };
}
