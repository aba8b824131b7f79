import { type Edge, formatEdge } from '../core/graph.ts';
import type { Answer, ConflictItem, Overruled, SystemGraph } from '../recover/types.ts';
import { formatCount, formatList, formatMatchedRates, formatNumber } from './format.ts';

/** Such as "10 edges, rate 2 or 5, cost 1". */
export function formatGraphSummary(edgeCount: number, { rates, cost }: Partial<SystemGraph>): string {
  const rateSuffix = rates ? `, ${formatMatchedRates(rates)}` : '';
  return `${formatCount(edgeCount, 'edge')}${rateSuffix}${cost === undefined ? '' : `, cost ${formatNumber(cost)}`}`;
}

export function formatPair({ kind, edge }: Overruled): string {
  return formatEdge(edge, kind === 'bidirected' ? '<->' : '->');
}

export function formatOverruledPair(item: Overruled): string {
  const inputSuffix = item.input === undefined ? '' : ` in graph ${item.input + 1}`;
  return `${formatPair(item)}, measured as ${item.measured}${inputSuffix} (cost ${formatNumber(item.cost)})`;
}

/** Returns undefined if every conflict item is an entire measured graph, which the headline already states. */
export function formatConflictHeading({ conflict = [], conflictMinimal }: Answer): string | undefined {
  if (conflict.every(({ kind }) => kind === 'graph')) return undefined;
  return `These cannot hold together${conflictMinimal ? ', and each is needed for that' : ' (a smaller set may exist)'}:`;
}

/** The source file of a conflict item, or undefined if it names neither a file nor an input. */
export function formatConflictSource({ file, line, input }: ConflictItem, inputNames: string[]): string | undefined {
  if (input !== undefined) return inputNames[input];
  return file && (line === undefined ? file : `${file}, line ${line}`);
}

/** `confounded` lists the measured bidirected edges that a graph attributes to latent confounders. */
export function formatConfounders(confounded: Edge[]): string {
  return `latent confounders for ${formatList(confounded.map((edge) => formatEdge(edge, '<->')))}`;
}

export function formatSolverSummary({
  solver,
  crossCheck,
  status,
  settings,
}: Answer & { crossCheck?: string }): string {
  if (!crossCheck) return `Solver: ${solver}.`;
  const isSkippedForCost = crossCheck === 'skipped' && status === 'complete' && settings && settings.check !== false;
  return `Solver: ${solver}. Cross-check: ${crossCheck}${isSkippedForCost ? ', as it would take longer (`msl solve --check` runs it)' : ''}.`;
}
