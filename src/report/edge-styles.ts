import { type Edge, formatEdge, formatName } from '../core/graph.ts';
import { type Content, type Markup, markup } from './markup.ts';
import { PALETTE, TEXT_COLOR } from './svg.ts';

const [BLUE, RED, GREEN] = PALETTE;
const PURPLE = '#a2478f';
const AMBER = '#b86e00';
const GRAY = '#7d8794';

/** Outlines around the origin, 10 wide. */
export const SHAPES = {
  square: 'm-4.5-4.5h9v9h-9z',
  block: 'm-7-7h14v14h-14z',
  frame: 'm-4.5-4.5h9v9h-9zm1.6 1.6v5.8h5.8v-5.8z',
  diamond: 'm0-3.4l3.4 3.4-3.4 3.4-3.4-3.4z',
  triangle: 'm0-4.5l4.8 9h-9.6z',
  lozenge: 'm0-5l5 5-5 5-5-5z',
  dot: 'm-1.8 0a1.8 1.8 0 103.6 0a1.8 1.8 0 10-3.6 0z',
  ring: 'm-7 0a7 7 0 1014 0a7 7 0 10-14 0zm2 0a5 5 0 1110 0a5 5 0 11-10 0z',
  disc: 'm-4.6 0a4.6 4.6 0 109.2 0a4.6 4.6 0 10-9.2 0z',
  cross: 'm0-1.5l3.3-3.3 1.5 1.5-3.3 3.3 3.3 3.3-1.5 1.5-3.3-3.3-3.3 3.3-1.5-1.5 3.3-3.3-3.3-3.3 1.5-1.5z',
  plus: 'm-1.1-1.1v-3.7h2.2v3.7h3.7v2.2h-3.7v3.7h-2.2v-3.7h-3.7v-2.2z',
};

export interface EdgeStyle {
  label: string;
  color: string;
  /** The stroke width. 0 for a badge that is overlaid on another link's arrow. */
  width: number;
  dash?: string;
  /** The mark in the matrix view. */
  shape: keyof typeof SHAPES;
  /** The lighter fill in the matrix view, used if other marks are overlaid. */
  tint?: string;
  /** True if `shape` is also drawn on the arrow. */
  hasBadge?: boolean;
  /** True for an undirected link, which has no arrowhead. */
  isUndirected?: boolean;
}

const solidStyle = { color: TEXT_COLOR, width: 1.5, shape: 'square' } as const;
const dashedStyle = { color: BLUE, width: 1.9, dash: '7 4', shape: 'frame' } as const;
const dottedStyle = { color: GRAY, width: 1.4, dash: '1.5 3.5', shape: 'dot' } as const;
const crossStyle = { color: RED, width: 1.7, shape: 'cross', hasBadge: true } as const;
const plusStyle = { color: RED, width: 1.5, dash: '2 3', shape: 'plus', hasBadge: true } as const;

/** In drawing order. Styles that share a figure differ in stroke and shape as well as in color. */
const STYLE_TABLE = {
  unmeasured: { ...dottedStyle, label: 'not measured' },
  directed: { label: 'directed', color: '#46536a', width: 1.2, shape: 'square', tint: '#a7b3c5' },
  bidirected: { label: 'bidirected', color: PURPLE, width: 1.2, dash: '4 3', shape: 'diamond' },
  member: { ...solidStyle, label: 'edge of this graph' },
  certain: { ...solidStyle, label: 'certain: in every graph' },
  open: { ...dashedStyle, label: 'open: in some graphs' },
  undecided: { ...dottedStyle, label: 'undecided' },
  sure: { ...solidStyle, label: 'sure (90% or more)', width: 1.9 },
  undirected: { label: 'linked, direction open', color: AMBER, width: 2.2, shape: 'lozenge', isUndirected: true },
  likely: { ...dashedStyle, label: 'possible, and likely (50 to 90%)', width: 1.4 },
  possible: { ...dottedStyle, label: 'possible (under 50%)' },
  confounding: {
    label: 'effect of a latent confounder',
    color: PURPLE,
    width: 1.3,
    dash: '9 3 2 3',
    shape: 'triangle',
  },
  differing: { label: 'differs between the groups', color: RED, width: 0, shape: 'ring', hasBadge: true },
  required: { label: 'required by you', color: GREEN, width: 2.4, shape: 'disc', hasBadge: true },
  forbidden: { ...crossStyle, label: 'forbidden by you', width: 1, dash: '2 3' },
  unsupported: { ...crossStyle, label: 'not in the best graph' },
  overruled: { ...crossStyle, label: 'measured, but overruled' },
  implied: { ...plusStyle, label: 'absent, but implied' },
  conflicting: { ...crossStyle, label: 'its presence is in conflict' },
  lacking: { ...plusStyle, label: 'its absence is in conflict' },
} satisfies Record<string, EdgeStyle>;

export type LinkKind = keyof typeof STYLE_TABLE;
export const EDGE_STYLES: Record<LinkKind, EdgeStyle> = STYLE_TABLE;
export const LINK_KINDS = Object.keys(EDGE_STYLES) as LinkKind[];

/** An edge to draw. */
export interface Link {
  edge: Edge;
  kind: LinkKind;
  isBidirected?: boolean;
  /** Added to the tooltip. */
  note?: string;
  /** Drawn on the arrow if the panel has few enough links. */
  label?: string;
  /** Set if only some members of the equivalence class have the edge. Slider steps refer to this key. */
  key?: number;
  /** True if the link is hidden until the slider selects a member that has it. */
  isHidden?: boolean;
}

export function sortByDrawingOrder(links: Link[]): Link[] {
  return links.toSorted((a, b) => LINK_KINDS.indexOf(a.kind) - LINK_KINDS.indexOf(b.kind));
}

/** Wraps `marks` in a group with the link's tooltip and the data attributes that scripts query. */
export function drawLinkGroup(link: Link, nodeIndexes: Map<string, number>, marks: Content): Markup {
  const directedName = formatEdge(link.edge, link.isBidirected ? '<->' : '->');
  const name = EDGE_STYLES[link.kind].isUndirected ? link.edge.map(formatName).join(' -- ') : directedName;
  const key = link.key !== undefined && markup` data-key="${link.key}"`;
  return markup`<g data-edge="${link.edge.map((node) => nodeIndexes.get(node)).join()}" data-kind="${link.kind}"${key}${link.isHidden && markup` display="none"`}><title>${name} (${EDGE_STYLES[link.kind].label}${link.note && `; ${link.note}`})</title>${marks}</g>`;
}

/** Knowledge can constrain only edges between measured variables. */
export const isClickableLink = ({ kind }: Link): boolean => kind !== 'confounding' && kind !== 'differing';
