import { splitLag } from '../lagged-name.ts';
import type { GraphBuilder } from './graph-builder.ts';
import { isLink, reverseMark } from './marks.ts';

export type AddEdge = (from: string, mark: string, to: string) => void;

/** True if `text` is a lagged copy of one of `nodes`, as `X:1` is of `X`. */
export function isLaggedNode(text: string, nodes: ReadonlySet<string>): boolean {
  const { name, lag } = splitLag(text);
  return lag > 0 && nodes.has(name);
}

export function getLaggedNameError(name: string, nodes: ReadonlySet<string>): string | undefined {
  return isLaggedNode(name, nodes) ? 'would be read as a lagged copy of another node' : undefined;
}

/**
 * Declares the nodes and returns a function that adds edges. If `names` have lags, the time slices are collapsed into
 * one.
 */
export function declareSlices(builder: GraphBuilder, names: string[]): AddEdge {
  const nameSet = new Set(names);
  if (!names.some((name) => isLaggedNode(name, nameSet))) {
    builder.declareNodes(names);
    return (from, mark, to) => builder.addEdge(from, mark, to);
  }
  builder.declareNodes(new Set(names.map((name) => splitLag(name).name)));
  return (from, mark, to) => {
    const [source, target] = [splitLag(from), splitLag(to)];
    if (Math.min(source.lag, target.lag) > 0 && Math.abs(source.lag - target.lag) <= 1) {
      builder.addNote('Edges between two lagged nodes are omitted', `${from} ${mark} ${to}`);
    } else if (source.lag >= target.lag) builder.addLaggedEdge(source.name, mark, target.name, source.lag - target.lag);
    else
      builder.addLaggedEdge(target.name, isLink(mark) ? reverseMark(mark) : mark, source.name, target.lag - source.lag);
  };
}
