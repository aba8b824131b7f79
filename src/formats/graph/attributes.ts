import { quote } from '../../core/errors.ts';
import { parseCellValue } from './cells.ts';
import type { GraphBuilder } from './graph-builder.ts';
import { isEdgeType, normalizeMark } from './marks.ts';
import type { AddEdge } from './time-slices.ts';

const TYPE_KEY = /^(edge.?|link.?)?(type|kind)$|^(edge|link|mark|arrow|interaction|direction)$/i;
const LAG_KEY = /^(time.?)?(lag|tau|delay)$/i;
/** An unrecognized type that matches this direction pattern is rejected; any other, such as `inhibits`, is a label. */
const DIRECTION_PATTERN =
  /direct|confound|both|revers|back(ward|$)|mutual|recipro|contemp|instant|^no(ne|.edge)$|[<>←→↔]|^[-~=*.o]{2,}$/i;

export interface RawEdge {
  from: string;
  to: string;
  /** The mark implied by the format's own syntax. Default `->`. */
  syntaxMark?: string;
  /** The pair was not measured. */
  isUnknown?: boolean;
}

/** Merges two marks of one edge. `->` and `---` are format defaults, so a more specific mark overrides them. */
function mergeMarks(currentMark: string, newMark: string, { from, to }: RawEdge, builder: GraphBuilder): string {
  if (currentMark === newMark || currentMark === '->' || currentMark === '---') return newMark;
  if (newMark === '->' && currentMark === '<-') return currentMark;
  if (newMark === 'unknown bidirected' && currentMark === '<->') return newMark;
  return builder.fail(
    `The edge from ${quote(from)} to ${quote(to)} is given both as ${quote(currentMark)} and as ${quote(newMark)}. Keep one.`,
  );
}

/**
 * Adds an edge with named attributes, as in an edge list, DOT, GraphML or networkx. Only type and lag attributes are
 * interpreted.
 */
export function addAttributedEdge(
  builder: GraphBuilder,
  edge: RawEdge,
  attributes: Iterable<[string, string]>,
  addEdge: AddEdge = (from, mark, to) => builder.addEdge(from, mark, to),
): void {
  let mark = normalizeMark(edge.syntaxMark ?? '->');
  const isDrawnReversed = mark === '<-';
  let lag: number | undefined;
  for (const [key, value] of attributes) {
    if (value === '') continue;
    if (TYPE_KEY.test(key) && (isEdgeType(value) || DIRECTION_PATTERN.test(value))) {
      mark = mergeMarks(mark, normalizeMark(value), edge, builder);
    } else if (LAG_KEY.test(key)) {
      lag = Math.abs(parseCellValue(value) ?? Number.NaN);
      if (!Number.isInteger(lag)) builder.fail(`The lag must be an integer; received ${quote(value)}.`);
    } else builder.ignoredAttributes.add(key);
  }
  // `dir=back` only affects the layout, so the lag applies to the actual source.
  const isReversed = mark === '<-' && (isDrawnReversed || edge.isUnknown);
  const [from, to] = isReversed ? [edge.to, edge.from] : [edge.from, edge.to];
  if (isReversed) mark = '->';
  if (edge.isUnknown) mark = lag === 0 || /<->|bidirected/.test(mark) ? 'unknown bidirected' : 'unknown directed';
  if (lag === undefined) addEdge(from, mark, to);
  else builder.addLaggedEdge(from, mark, to, lag);
}
