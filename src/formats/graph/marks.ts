import { ARROWS } from '../../core/edge-text.ts';
import { LINK_TYPES, type LinkType } from './format.ts';

/**
 * An endpoint is a tail (-), an arrowhead, a circle (o, or dagitty's @), a wildcard (*) or tigramite's conflict (x).
 */
export const UNDETERMINED_MARK = /^[-<ox@*][-?][->ox@*]$|^--$/;
/** tigramite's marks for a directed plus a bidirected edge, mapped to the directed mark. */
export const CONFOUNDED_MARKS = new Map([
  ['+->', '->'],
  ['<-+', '<-'],
]);
/** Tetrad's mark for a pair that has an edge only in some resamples. */
export const NO_EDGE = '...';

const MARK_BY_WORD = new Map([
  ['directed', '->'],
  ['bidirected', '<->'],
  ['bi-directed', '<->'],
  ['undirected', '---'],
]);

/** Returns the canonical spelling of an edge type. */
export function normalizeMark(type: string): string {
  return ARROWS.get(type) ?? MARK_BY_WORD.get(type) ?? MARK_BY_WORD.get(type.toLowerCase()) ?? type.toLowerCase();
}

/** True if `mark` connects two nodes, whether or not its direction is determined. */
export function isLink(mark: string): boolean {
  return ARROWS.has(mark) || UNDETERMINED_MARK.test(mark) || CONFOUNDED_MARKS.has(mark);
}

/** True if `type` specifies an edge's orientation, as opposed to being a label. */
export function isEdgeType(type: string): boolean {
  const mark = normalizeMark(type);
  return isLink(mark) || mark === NO_EDGE || LINK_TYPES.includes(mark as LinkType);
}

/** Returns `mark` with its endpoints swapped. */
export function reverseMark(mark: string): string {
  return Array.from(mark, (character) => ({ '<': '>', '>': '<' })[character] ?? character)
    .reverse()
    .join('');
}
