import {
  createDifferenceColumns,
  createEdgeFormatter,
  createSubjectColumns,
  formatSubjectsTitle,
  getTestedEdges,
} from '../present/group-finding.ts';
import { createNetworkViews, formatFixed, type NetworkView, sortByEffectSize } from '../present/group-networks.ts';
import { formatEstimate } from '../present/learned-edges.ts';
import type { GroupResult } from '../series/groups/types.ts';
import { renderColumnTable, renderNote, renderSection, renderTable } from './components.ts';
import { type Content, markup } from './markup.ts';
import type { Panel } from './scene.ts';
import { renderScene } from './scene-html.ts';

/** The strongest edges get a table of their subjects. */
const MAX_SUBJECT_TABLES = 20;

function createNetworkPanel({ title, isDirected, links }: NetworkView): Panel {
  return {
    title,
    links: links.map(({ edge, mean }) => ({
      edge,
      kind: isDirected ? 'directed' : 'bidirected',
      isBidirected: !isDirected,
      label: formatFixed(mean).replace('-', '−'),
    })),
  };
}

function renderNetworks(result: GroupResult): Content {
  const { nodes } = result.learned;
  return createNetworkViews(result).map((view, index) =>
    renderSection(
      view.title,
      renderNote(view.description),
      view.links.length > 0 && [
        renderScene(`network-${index}`, { nodes, panels: [createNetworkPanel(view)] }),
        renderColumnTable(view.columns, view.links),
      ],
    ),
  );
}

function renderSubjectTables(result: GroupResult): Content {
  const formatEdge = createEdgeFormatter(result);
  return sortByEffectSize(result.edges)
    .slice(0, MAX_SUBJECT_TABLES)
    .map(({ edge, values, shrunken }) => {
      const table =
        shrunken &&
        renderTable(
          ['Subject', 'Shrunken', '90% interval', 'Fitted alone'],
          [...result.subjects.entries()],
          ([index, { id }]) => {
            const interval = shrunken[index];
            const bounds = interval ? `${formatFixed(interval.lower)} to ${formatFixed(interval.upper)}` : '';
            return [id, formatFixed(interval?.value), bounds, formatFixed(values[index] ?? undefined)];
          },
        );
      return table && markup`<details><summary>Each subject's ${formatEdge({ edge })}</summary>${table}</details>`;
    });
}

export function renderGroups(result: GroupResult): Content {
  const { comparison, edges } = result;
  const edgeColumn = { heading: 'Edge', formatCell: createEdgeFormatter(result) };
  const comparedEdges = getTestedEdges(result);
  return [
    comparison &&
      comparedEdges.length > 0 &&
      renderSection(
        'Differences between the groups',
        renderNote(
          `Under each group is the mean of its subjects' coefficients. A difference is ${comparison.groups[1]} less ${comparison.groups[0]}, and ± is its standard error.`,
        ),
        renderColumnTable(
          [
            edgeColumn,
            { heading: 'Verdict', formatCell: ({ found }) => (found ? 'differs' : 'not significant') },
            { heading: 'Difference', formatCell: ({ value, error }) => formatEstimate(value, error) },
            ...createDifferenceColumns(comparison.groups),
          ],
          comparedEdges,
        ),
      ),
    edges.length > 0 &&
      renderSection(
        formatSubjectsTitle(result),
        renderNote(
          'They are in the standard deviations of the whole study. The error is that of the mean. The spread is the standard deviation between subjects, less what their own errors explain.',
        ),
        renderColumnTable([edgeColumn, ...createSubjectColumns(result)], sortByEffectSize(edges)),
        renderSubjectTables(result),
      ),
    renderNetworks(result),
  ];
}
