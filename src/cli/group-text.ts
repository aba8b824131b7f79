import {
  createCommonGraphFinding,
  createDifferenceColumns,
  createEdgeFormatter,
  createSubjectColumns,
  describeComparison,
  formatSubjectsTitle,
  getDifferingEdges,
} from '../present/group-finding.ts';
import { createNetworkViews, sortByEffectSize } from '../present/group-networks.ts';
import { type Column, classifyEdges } from '../present/learned-edges.ts';
import type { GroupResult } from '../series/groups/types.ts';
import { formatTable, joinParagraphs, lowercaseHeadings } from './columns.ts';
import { formatLearnResult } from './learn-text.ts';

const MAX_ROWS = 40;

function formatTruncatedTable<Row>(columns: Column<Row>[], rows: Row[]): string[] {
  return [
    ...formatTable(columns, rows.slice(0, MAX_ROWS)),
    ...(rows.length > MAX_ROWS ? [`  and ${rows.length - MAX_ROWS} more, which --json lists`] : []),
  ];
}

export function formatGroupResult(result: GroupResult): string {
  const { learned, edges, comparison } = result;
  const commonGraphText = formatLearnResult(learned, createCommonGraphFinding(result, classifyEdges(learned)));
  const edgeColumn = { heading: '', formatCell: createEdgeFormatter(result) };
  const paragraphs = createNetworkViews(result).map(({ title, description, columns, links }) => [
    `${title}. ${description}`,
    ...formatTruncatedTable(lowercaseHeadings(columns), links),
  ]);
  if (edges.length > 0)
    paragraphs.push([
      `${formatSubjectsTitle(result)}:`,
      ...formatTruncatedTable(
        [edgeColumn, ...lowercaseHeadings(createSubjectColumns(result))],
        sortByEffectSize(edges),
      ),
      "Each subject's shrunken coefficients and 90% intervals are in --json, --report and -o FILE.csv.",
    ]);
  const comparisonText = describeComparison(result);
  if (comparison && comparisonText)
    paragraphs.push([
      comparisonText,
      ...formatTruncatedTable([edgeColumn, ...createDifferenceColumns(comparison.groups)], getDifferingEdges(result)),
    ]);
  return paragraphs.length > 0 ? `${commonGraphText}\n${joinParagraphs(paragraphs)}` : commonGraphText;
}
