import type { Edge } from '../core/graph.ts';
import { type Finding, formatForTerminal } from '../present/finding.ts';
import { createFitColumns, createFitFinding, FIT_PROBABILITY_NOTE } from '../present/fit-finding.ts';
import { formatNumber, getEdgeKey } from '../present/format.ts';
import {
  createCheckColumns,
  describeEquivalenceClass,
  describeEvidence,
  formatEdgeChanges,
  RIVAL_COLUMNS,
} from '../present/learn-details.ts';
import { createLearnFinding } from '../present/learn-finding.ts';
import {
  type Column,
  classifyEdges,
  createBreakdowns,
  createCoefficientColumns,
  EDGE_CATEGORY_LABELS,
  type EdgeCategory,
  formatEdgeProbability,
  formatLearnedEdge,
  getCoefficientNotes,
  getCoefficients,
  getEdgeNotes,
  type LearnedEdge,
} from '../present/learned-edges.ts';
import type { Coefficient, Fit, HypothesisResult, LearnResult } from '../series/types.ts';
import { formatTable, joinParagraphs, lowercaseHeadings } from './columns.ts';

const MAX_GRAPHS = 5;
const MAX_MODELS = 6;
/** Row limits per edge category. Edges that are less likely than not are limited to the `MAX_POSSIBLE_EDGES` most probable. */
const MAX_EDGES = 200;
const MAX_POSSIBLE_EDGES = 20;
const MAX_LAG_ROWS = 40;

function formatOmittedCount(omittedCount: number): string[] {
  return omittedCount > 0 ? [`  and ${formatNumber(omittedCount)} more, which --json lists`] : [];
}

function formatFindingLines({ headline, sentences, points = [], cautions, assumptions }: Finding): string[][] {
  return [
    [headline, ...sentences, ...assumptions].map(formatForTerminal),
    points,
    cautions.map((text) => `Warning: ${formatForTerminal(text)}`),
  ];
}

/** Formats the edges as one table, so that columns align, with a title line for each category. */
function formatEdgeLines(edges: LearnedEdge[], { stability, settings }: LearnResult): string[] {
  const groups = (Object.keys(EDGE_CATEGORY_LABELS) as EdgeCategory[]).map((category) => {
    const categoryEdges = edges.filter((edge) => edge.category === category);
    return {
      category,
      categoryEdges,
      visibleEdges: categoryEdges.slice(0, category === 'possible' ? MAX_POSSIBLE_EDGES : MAX_EDGES),
    };
  });
  const displayedEdges = groups.flatMap(({ visibleEdges }) => visibleEdges);
  const isPaperMethod = settings.method === 'paper';
  const columns: Column<LearnedEdge>[] = [
    { heading: 'Edge', formatCell: formatLearnedEdge },
    ...(isPaperMethod ? [] : [{ heading: 'Posterior probability', formatCell: formatEdgeProbability }]),
    ...createCoefficientColumns(displayedEdges, stability?.samples),
  ];
  const [heading, ...rows] = formatTable(lowercaseHeadings(columns), displayedEdges);
  const titledRows = groups.flatMap(({ category, categoryEdges, visibleEdges }) => {
    const title =
      isPaperMethod || visibleEdges.length === 0
        ? []
        : [EDGE_CATEGORY_LABELS[category].replace(/^./, (initial) => initial.toUpperCase())];
    return [
      ...title,
      ...rows.splice(0, visibleEdges.length),
      ...formatOmittedCount(categoryEdges.length - visibleEdges.length),
    ];
  });
  return displayedEdges.length > 0 ? [heading, ...titledRows] : [];
}

function formatBreakdowns(coefficients: Coefficient[]): string[][] {
  return createBreakdowns(coefficients).map(({ title, tables }) => [
    title,
    ...tables.flatMap(({ columns, rows }) => [
      ...formatTable(lowercaseHeadings(columns), rows.slice(0, MAX_LAG_ROWS)),
      ...formatOmittedCount(rows.length - MAX_LAG_ROWS),
    ]),
  ]);
}

function formatEvidenceLines({ fit: { evidence } }: LearnResult): string[] {
  if (evidence.length < 2) return [];
  const { title, note, columns } = describeEvidence(evidence);
  return [
    `${title}. ${note}`,
    ...formatTable(lowercaseHeadings(columns), evidence.slice(0, MAX_MODELS)),
    ...formatOmittedCount(evidence.length - MAX_MODELS),
  ];
}

function formatAlternativeLines({ rivals }: LearnResult): string[] {
  if (rivals.length === 0) return [];
  return [
    'Other graphs that fit about as well',
    ...formatTable(RIVAL_COLUMNS, rivals.slice(0, MAX_GRAPHS), 2).slice(1),
    ...formatOmittedCount(rivals.length - MAX_GRAPHS),
  ];
}

function formatEquivalenceClassLines(result: LearnResult): string[] {
  const { graphs, best } = result;
  const heading = describeEquivalenceClass(result);
  const subtractEdges = (edges: Edge[], excludedEdges: Edge[]): Edge[] => {
    const excludedKeys = new Set(excludedEdges.map(getEdgeKey));
    return edges.filter((edge) => !excludedKeys.has(getEdgeKey(edge)));
  };
  const members = graphs
    .slice(0, MAX_GRAPHS + 1)
    .map(({ directed }) =>
      formatEdgeChanges({
        added: subtractEdges(directed, best.directed),
        removed: subtractEdges(best.directed, directed),
      }),
    )
    .filter(Boolean)
    .slice(0, MAX_GRAPHS);
  if (!heading) return [];
  return [
    heading,
    ...members.map((member) => `  one ${member}`),
    ...formatOmittedCount(graphs.length - members.length - 1),
  ];
}

function formatCheckLines(title: string, { checks }: Fit, learned: LearnResult): string[] {
  const failedNames = checks.flatMap(({ passed, name }) => (passed ? [] : name));
  const outcome = failedNames.length > 0 ? `${failedNames.join(' and ')} failed` : `all ${checks.length} passed`;
  return checks.length > 0
    ? [`${title}: ${outcome}`, ...formatTable(createCheckColumns(learned), checks, 3).slice(1)]
    : [];
}

export function formatLearnResult(result: LearnResult, findingOverride?: Finding): string {
  const edges = classifyEdges(result);
  const finding = findingOverride ?? createLearnFinding(result, edges);
  const steps = finding.advice.map((step) => `  ${formatForTerminal(step)}`);
  return joinParagraphs([
    ...formatFindingLines(finding),
    formatEdgeLines(edges, result),
    getEdgeNotes(result, edges),
    ...formatBreakdowns(getCoefficients(edges)),
    steps.length > 0 ? ['What to do next', ...steps] : [],
    formatEvidenceLines(result),
    formatAlternativeLines(result),
    formatEquivalenceClassLines(result),
    formatCheckLines('Checks', result.fit, result),
  ]);
}

export function formatFitResult(result: HypothesisResult): string {
  const { learned, graph, fit } = result;
  const rows = graph.coefficients.map((coefficient) => ({ coefficient }));
  const table = formatTable(lowercaseHeadings(createFitColumns(result)), rows);
  return joinParagraphs([
    ...formatFindingLines(createFitFinding(result, classifyEdges(learned))),
    rows.length > 0 ? ['Your graph, fitted', ...table] : [],
    rows.length > 0 ? [...getCoefficientNotes(graph.coefficients, fit.per), FIT_PROBABILITY_NOTE] : [],
    ...formatBreakdowns(graph.coefficients),
    formatCheckLines('Checks of your graph', fit, learned),
  ]);
}
