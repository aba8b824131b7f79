import type { Edge, Graph } from '../core/graph.ts';
import type { AssumedEdges } from '../present/assumptions.ts';
import { getEdgeKey } from '../present/format.ts';
import { EDGE_STYLES, LINK_KINDS, type Link, type LinkKind } from './edge-styles.ts';
import { computeLayout, type Layout } from './layout.ts';
import { drawCellSymbol, drawMatrix, type MatrixNodes } from './matrix.ts';
import { drawArrowSymbol, drawNetwork, hasVisibleLabels } from './network.ts';
import type { Drawing, LegendEntry } from './svg.ts';
import type { View } from './types.ts';

export interface Panel {
  title: string;
  links: Link[];
  /** Latent confounders, drawn only in this panel and indexed after the scene's nodes. */
  latentNodes?: string[];
  /** True if the edges handle clicks, on the web page. */
  isClickable?: boolean;
}

/** Rendering options that only the web page sets. */
export interface DisplayOptions {
  /** Whether edges can be required and forbidden. */
  isEditable?: boolean;
  /** Computed lazily. Passing it to the next scene preserves the node positions. */
  layout?: Layout;
}

/** Graphs on the same nodes, shown side by side. The system graph comes last. */
export interface Scene extends DisplayOptions, MatrixNodes {
  panels: Panel[];
}

export const ASSUMED_KINDS = { require: 'required', forbid: 'forbidden' } as const;
/** With more forbidden edges per node, as from a wildcard, none is drawn. The caption still lists them. */
const MAX_FORBIDDEN_PER_NODE = 4;

/** The panel of the system graph. Assumed edges replace the links of the same edge, in a distinct style. */
export function createSystemPanel(
  title: string,
  links: Link[],
  assumptions: AssumedEdges,
  scene: Omit<Scene, 'panels'>,
): Panel {
  const forbiddenEdges =
    assumptions.forbid.length <= MAX_FORBIDDEN_PER_NODE * scene.nodes.length ? assumptions.forbid : [];
  const linksByEdge = new Map(links.map((link) => [getEdgeKey(link.edge), link]));
  const marks = [...createLinks(assumptions.require, 'required'), ...createLinks(forbiddenEdges, 'forbidden')].map(
    (mark) => {
      const { label, note } = (mark.kind === 'required' && linksByEdge.get(getEdgeKey(mark.edge))) || {};
      linksByEdge.delete(getEdgeKey(mark.edge));
      return { ...mark, label, note };
    },
  );
  return { title, links: [...linksByEdge.values(), ...marks], isClickable: scene.isEditable };
}

export function getAssumedLinks({ panels }: Scene): Link[] {
  return (panels.at(-1)?.links ?? []).filter(({ kind }) => kind === 'required' || kind === 'forbidden');
}

export function createLinks(edges: Edge[] | undefined, kind: LinkKind, isBidirected = false): Link[] {
  return (edges ?? []).map((edge): Link => ({ edge, kind, isBidirected }));
}

export function createGraphLinks({ directed, bidirected, unknown }: Graph): Link[] {
  // The solver ignores an edge that is also listed as not measured.
  const excludeEdges = (edges: Edge[] = [], excludedEdges: Edge[] = [], isSymmetric = false): Edge[] => {
    const getKey = (edge: Edge): string => getEdgeKey(isSymmetric ? edge.toSorted() : edge);
    const keys = new Set(excludedEdges.map(getKey));
    return keys.size > 0 ? edges.filter((edge) => !keys.has(getKey(edge))) : edges;
  };
  return [
    ...createLinks(excludeEdges(directed, unknown?.directed), 'directed'),
    ...createLinks(excludeEdges(bidirected, unknown?.bidirected, true), 'bidirected', true),
    ...createLinks(unknown?.directed, 'unmeasured'),
    ...createLinks(unknown?.bidirected, 'unmeasured', true),
  ];
}

/** The views that are legible at this graph size, the default first. */
export function getAvailableViews({ nodes, panels, regions }: Scene): View[] {
  const maxLinkCount = Math.max(...panels.map(({ links }) => links.filter(({ isHidden }) => !isHidden).length));
  if (nodes.length > 150 || maxLinkCount > 1200) return ['matrix'];
  return !regions && nodes.length <= 50 && maxLinkCount <= 90 + 2 * nodes.length
    ? ['network', 'matrix']
    : ['matrix', 'network'];
}

export const hasLabels = ({ panels }: Scene): boolean => panels.some(({ links }) => hasVisibleLabels(links));

/** Lays the nodes out by the system graph, or by the measured one if no system graph was found. */
export function ensureLayout(scene: Scene): Scene & { layout: Layout } {
  const linksByPanel = scene.panels.map(({ links }) =>
    links.filter((link) => !link.isBidirected && link.kind !== 'forbidden' && link.kind !== 'possible'),
  );
  const layoutLinks = linksByPanel.findLast((links) => links.some(({ kind }) => kind !== 'required')) ?? [];
  const nodes = getPanelNodes(scene, scene.panels.at(-1));
  // A reused layout may have fewer latent confounders.
  if (!scene.layout || scene.layout.positions.length < nodes.length)
    scene.layout = computeLayout(
      nodes,
      layoutLinks.map(({ edge }) => edge),
    );
  return { ...scene, layout: scene.layout };
}

function getPanelNodes({ nodes }: Scene, panel?: Panel): string[] {
  return [...nodes, ...(panel?.latentNodes ?? [])];
}

export function drawPanel(scene: Scene, panel: Panel, view: View): Drawing {
  const { links, isClickable } = panel;
  const nodes = getPanelNodes(scene, panel);
  if (view === 'matrix') return drawMatrix({ nodes, regions: scene.regions }, links, isClickable);
  return drawNetwork(nodes, links, ensureLayout(scene).layout, isClickable, scene.nodes.length);
}

export function createLegendEntries(scene: Scene, panel: Panel, view: View): LegendEntry[] {
  const { links } = panel;
  const usedKinds = new Set(links.map(({ kind }) => kind));
  const drawSymbol = view === 'matrix' ? drawCellSymbol : drawArrowSymbol;
  return LINK_KINDS.filter((name) => usedKinds.has(name)).map(
    (name): LegendEntry => ({
      label: EDGE_STYLES[name].label,
      symbol: drawSymbol(EDGE_STYLES[name], getPanelNodes(scene, panel), links),
    }),
  );
}
