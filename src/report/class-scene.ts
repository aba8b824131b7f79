import type { Edge, Graph } from '../core/graph.ts';
import { getAssumedEdges } from '../present/assumptions.ts';
import { formatConfounders, formatGraphSummary, formatPair } from '../present/class-details.ts';
import {
  type ClassResult,
  type ClassStatistics,
  computeEdgeShares,
  isClassEmpty,
  rankOpenEdges,
} from '../present/class-statistics.ts';
import {
  formatEdgeList,
  formatList,
  formatNumber,
  formatPercent,
  formatRequestedRates,
  getEdgeKey,
} from '../present/format.ts';
import type { ConflictItem, Overruled, SystemGraph } from '../recover/types.ts';
import type { Link } from './edge-styles.ts';
import { hasSeparateMarks } from './matrix.ts';
import {
  createGraphLinks,
  createLinks,
  createSystemPanel,
  type DisplayOptions,
  type Panel,
  type Scene,
} from './scene.ts';
import type { Stepper } from './scene-html.ts';
import type { ClassContext } from './types.ts';

const MAX_MEASURED_PANELS = 5;
/** A conflict with more items is only listed, since its marks would obscure the graph. */
const MAX_MARKED_CONFLICT_ITEMS = 40;
/** The slider has at most MAX_STEPS graphs, with at most MAX_STEPPED_EDGES edges in total. */
const MAX_STEPS = 500;
const MAX_STEPPED_EDGES = 100_000;

type Member = Pick<SystemGraph, 'directed'> & Partial<SystemGraph>;

/** Assigns an integer key to each link whose visibility depends on the slider step. */
class LinkKeyRegistry {
  private readonly keysByName = new Map<string, number>();

  getKey(...parts: string[]): number {
    return this.keysByName.getOrInsert(getEdgeKey(parts), this.keysByName.size);
  }

  getOverruledKey({ kind, edge, input = 0 }: Overruled): number {
    return this.getKey(...edge, kind, String(input));
  }
}

function describeMember(member: Member, unsharedEdges: Edge[]): string {
  const { directed, overruled = [], confounded = [] } = member;
  const sentences = [
    formatGraphSummary(directed.length, member),
    unsharedEdges.length > 0 ? `Beyond the shared edges: ${formatEdgeList(unsharedEdges)}` : 'Only the shared edges',
  ];
  if (overruled.length > 0) sentences.push(`Overrules ${formatList(overruled.map(formatPair))}`);
  if (confounded.length > 0) sentences.push(`Needs ${formatConfounders(confounded)}`);
  return `${sentences.join('. ')}.`;
}

function createClassLinks(statistics: ClassStatistics, keys: LinkKeyRegistry): Link[] {
  const addKey = (link: Link): Link => ({ ...link, key: keys.getKey(...link.edge) });
  const openLinks = rankOpenEdges(statistics).map(({ edge, share }): Link => {
    const label = share === undefined ? undefined : formatPercent(share);
    return { edge, kind: 'open', note: label };
  });
  return [
    ...createLinks(statistics.always, 'certain'),
    ...[...openLinks, ...createLinks(statistics.undecided, 'undecided')].map(addKey),
  ];
}

/** Links of the first graph, plus hidden links of the others if the figure has one element per edge. */
function createMemberLinks(nodes: string[], members: Member[], keys: LinkKeyRegistry): Link[] {
  const firstGraphKeys = new Set(members[0]?.directed.map(getEdgeKey));
  const links = computeEdgeShares(members).map(({ edge, share }): Link => {
    return {
      edge,
      kind: 'member',
      key: share < 1 ? keys.getKey(...edge) : undefined,
      isHidden: !firstGraphKeys.has(getEdgeKey(edge)),
    };
  });
  return hasSeparateMarks(nodes, links)
    ? links
    : links.filter(({ isHidden }) => !isHidden).map(({ edge, kind }) => ({ edge, kind }));
}

/** The links of the system panel, and the slider steps for `graphs`. */
export function createSystemLinks(
  nodes: string[],
  graphs: Member[],
  statistics: ClassStatistics | undefined,
  keys = new LinkKeyRegistry(),
): { links: Link[]; members: Member[]; stepper?: Stepper } {
  const maxGraphCount = Math.floor(MAX_STEPPED_EDGES / (graphs[0]?.directed.length + 1));
  const members = graphs.slice(0, Math.max(1, Math.min(MAX_STEPS, maxGraphCount)));
  const links = statistics ? createClassLinks(statistics, keys) : createMemberLinks(nodes, members, keys);
  // Without keyed links the slider cannot toggle edges, so only the first graph is shown.
  if (!statistics && !links.some(({ key }) => key !== undefined)) return { links, members: members.slice(0, 1) };
  if (members.length < 2 && (members.length === 0 || !statistics || statistics.count === '1'))
    return { links, members };
  const sharedEdges =
    statistics?.always ?? computeEdgeShares(members).flatMap(({ edge, share }) => (share === 1 ? [edge] : []));
  const sharedKeys = new Set(sharedEdges.map(getEdgeKey));
  const steps = members.map((member) => {
    const unsharedEdges = member.directed.filter((edge) => !sharedKeys.has(getEdgeKey(edge)));
    const overruled = (member.overruled ?? []).map((item) => keys.getOverruledKey(item));
    return {
      keys: [...unsharedEdges.map((edge) => keys.getKey(...edge)), ...overruled],
      text: describeMember(member, unsharedEdges),
    };
  });
  const isComplete = statistics?.count === String(members.length);
  return { links, members, stepper: { steps, hasOverview: statistics !== undefined, isComplete } };
}

function createOverruledLinks(
  members: Member[],
  input: number,
  keys: LinkKeyRegistry,
  showsFirstOnly: boolean,
): Link[] {
  const links = new Map<number, Link>();
  for (const [index, { overruled = [] }] of members.entries()) {
    for (const item of overruled) {
      const key = keys.getOverruledKey(item);
      if ((item.input ?? 0) !== input || links.has(key)) continue;
      const kind = item.measured === 'present' ? 'overruled' : 'implied';
      const note = `cost ${formatNumber(item.cost)}`;
      links.set(key, {
        edge: item.edge,
        isBidirected: item.kind === 'bidirected',
        kind,
        note,
        key,
        isHidden: showsFirstOnly && index > 0,
      });
    }
  }
  return [...links.values()];
}

function createConflictLinks(conflict: ConflictItem[], input: number): Link[] {
  if (conflict.length > MAX_MARKED_CONFLICT_ITEMS) return [];
  return conflict.flatMap(({ kind, edge, measured, input: itemInput = 0 }) =>
    edge && kind !== 'knowledge' && itemInput === input
      ? createLinks([edge], measured === 'absent' ? 'lacking' : 'conflicting', kind === 'bidirected')
      : [],
  );
}

export function createMeasuredPanel(graph: Graph, title: string, marks: Link[] = []): Panel {
  return { title, links: [...createGraphLinks(graph), ...marks] };
}

function getSystemTitle(result: ClassResult, statistics: ClassStatistics | undefined, hasSteps: boolean): string {
  if (isClassEmpty(result)) return 'System: no graph fits';
  if (statistics) return statistics.count === '1' ? 'System graph' : 'System: the equivalence class';
  if (!('graphs' in result) || result.count === 0) return 'System: not known';
  if (result.optimal === false) return 'System: a fit not proven best';
  return hasSteps ? 'System: one listed graph at a time' : 'System: the first listed graph';
}

export function createClassScene(
  result: ClassResult,
  context: ClassContext,
  statistics: ClassStatistics | undefined,
  display: DisplayOptions,
): { scene: Scene; stepper?: Stepper } {
  const keys = new LinkKeyRegistry();
  const graphs = 'graphs' in result ? result.graphs : [];
  const { links, members, stepper } = createSystemLinks(result.nodes, graphs, statistics, keys);
  const measured = [context.measured].flat();
  const rates = [context.options.rate].flat();
  const panels = measured.slice(0, MAX_MEASURED_PANELS).map((graph, index) => {
    const name = measured.length > 1 ? `Measured ${index + 1} of ${measured.length}` : 'Measured';
    const marks = [
      ...createOverruledLinks(members, index, keys, !statistics),
      ...createConflictLinks(result.conflict ?? [], index),
    ];
    return createMeasuredPanel(graph, `${name}, ${formatRequestedRates(rates[index] ?? rates[0])}`, marks);
  });
  const hasSteps = links.some(({ key }) => key !== undefined);
  const scene = { ...display, nodes: result.nodes, panels };
  const assumptions = getAssumedEdges(context.options.knowledge, result.nodes);
  const system = createSystemPanel(getSystemTitle(result, statistics, hasSteps), links, assumptions, scene);
  if (display.isEditable || statistics || graphs.length + system.links.length > 0) panels.push(system);
  return { scene, stepper };
}
