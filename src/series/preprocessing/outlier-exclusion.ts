import type { Coroutine } from '../../core/coroutine.ts';
import type { Cell, Series } from '../types.ts';
import { detectOutliers } from './outliers.ts';
import type { Panel } from './panel.ts';
import type { InspectedSeries } from './recorded-columns.ts';
import type { Sample } from './sample.ts';
import { computeQuantiles, computeRepeatShare, isOnTail } from './tails.ts';

/** At most 2 cells plus this fraction of a column are excluded as outliers; more indicate a heavy-tailed column. */
const MAX_OUTLIER_SHARE = 0.03;
/** A column that repeats more often, as do counts of rare events, has no outliers. */
const MAX_REPEAT_SHARE = 0.5;
const MAX_REPORTED_CELLS = 100;

/** The outliers to set to missing, in addition to `excludedCells`. None is in `keptRows`. */
export function* selectOutliers(sample: Sample, excludedCells: number[], keptRows: Set<number>): Coroutine<number[]> {
  const { n, panel } = sample;
  const selectedCells: number[] = [];
  const outliers = (yield* detectOutliers(sample)).filter((cell) => !keptRows.has(Math.floor(cell / n)));
  for (const [node, cells] of Map.groupBy(new Set(outliers), (cell) => cell % n)) {
    yield;
    if (computeRepeatShare(panel, node) > MAX_REPEAT_SHARE) continue;
    const quantiles = computeQuantiles(panel, node);
    let quota = 2 + MAX_OUTLIER_SHARE * panel.gaps.length - excludedCells.filter((cell) => cell % n === node).length;
    for (const cell of cells) if (!isOnTail(quantiles, panel.rows[cell]) && quota-- > 0) selectedCells.push(cell);
  }
  return selectedCells;
}

export function describeCells(
  series: Series | Series[],
  { nodes, recordings, sourceRows }: Panel,
  cells: number[],
  isDifferenced: (name: string) => boolean,
): Cell[] {
  const allSeries: InspectedSeries[] = [series].flat();
  return cells
    .sort((a, b) => a - b)
    .slice(0, MAX_REPORTED_CELLS)
    .map((cell) => {
      const [row, node] = [Math.floor(cell / nodes.length), nodes[cell % nodes.length]];
      const { name, index } = recordings.find(({ end }) => row < end) as Panel['recordings'][number];
      const { columns, nodes: seriesNodes, dates } = allSeries[index];
      const [column, sourceRow] = [columns[seriesNodes.indexOf(node)], sourceRows[row]];
      return {
        node,
        row: (allSeries[index].sourceRows?.[sourceRow] ?? sourceRow) + 1,
        recording: allSeries.length > 1 ? name : undefined,
        value: column[sourceRow],
        // Rows that were dropped since the file was read would shift the dates.
        ...(dates?.length === column.length && { date: dates[sourceRow] }),
        ...(isDifferenced(node) && { change: column[sourceRow] - column[sourceRow - 1] }),
      };
    });
}
