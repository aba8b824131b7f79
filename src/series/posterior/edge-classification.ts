import { type Cells, isSelfLoop, reverseCell } from '../models/constraints.ts';
import type { EdgePosterior } from '../models/custom-search.ts';
import { range } from '../numeric/matrix.ts';

const CONFIDENT_PROBABILITY = 0.9;
const POSSIBLE_PROBABILITY = 0.2;
/** A link is unoriented if the reverse edge alone has at least this fraction of the link's probability. */
const MIN_REVERSE_SHARE = 0.15;

/** The cells in each confidence category. */
export interface EdgeClassification {
  sure: Cells;
  undirected: Cells;
  /** In descending probability. */
  possible: Cells;
}

const isUnoriented = ({ edges, links }: EdgePosterior, cell: number): boolean =>
  links[cell] - edges[cell] >= MIN_REVERSE_SHARE * links[cell];

/** Selects the edges with probability above 0.5, and the more probable direction of each other link above 0.5. */
export function selectMedianGraph({ edges, links }: EdgePosterior, n: number): Cells {
  return range(n * n).filter((cell) => {
    const reverse = reverseCell(n, cell);
    if (reverse === cell) return edges[cell] > 0.5;
    const isMoreProbable = edges[cell] > edges[reverse] || (edges[cell] === edges[reverse] && cell < reverse);
    if (isMoreProbable) return edges[cell] > 0.5 || (links[cell] > 0.5 && isUnoriented({ edges, links }, cell));
    return edges[cell] > 0.5 && edges[cell] + edges[reverse] - links[cell] > 0.4;
  });
}

export function classifyEdges({ edges, links }: EdgePosterior, n: number, reported: Cells): EdgeClassification {
  const reportedCells = new Set(reported);
  const sure = reported.filter((cell) => edges[cell] >= CONFIDENT_PROBABILITY);
  const undirected = reported.filter(
    (cell) =>
      !isSelfLoop(n, cell) &&
      !reportedCells.has(reverseCell(n, cell)) &&
      edges[cell] < CONFIDENT_PROBABILITY &&
      links[cell] > 0.5 &&
      isUnoriented({ edges, links }, cell),
  );
  const classifiedCells = new Set([...sure, ...undirected, ...undirected.map((cell) => reverseCell(n, cell))]);
  const possible = range(n * n).filter(
    (cell) => !classifiedCells.has(cell) && (edges[cell] >= POSSIBLE_PROBABILITY || reportedCells.has(cell)),
  );
  return { sure, undirected, possible: possible.sort((a, b) => edges[b] - edges[a]) };
}
