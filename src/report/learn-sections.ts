import { formatCsv } from '../formats/model-files.ts';
import { getAssumedEdges } from '../present/assumptions.ts';
import { computeClassStatistics } from '../present/class-statistics.ts';
import {
  createCheckColumns,
  createVariantColumns,
  describeEquivalenceClass,
  describeEvidence,
  RIVAL_COLUMNS,
} from '../present/learn-details.ts';
import {
  type Column,
  createBreakdowns,
  createCoefficientColumns,
  EDGE_CATEGORY_LABELS,
  formatEdgeProbability,
  formatLearnedEdge,
  getEdgeNotes,
  type LearnedEdge,
} from '../present/learned-edges.ts';
import type { Coefficient, Evidence, Fit, LearnResult } from '../series/types.ts';
import { createMeasuredPanel, createSystemLinks } from './class-scene.ts';
import { renderColumnTable, renderEdgeTable, renderNote, renderSection } from './components.ts';
import { renderCsvLink } from './csv-link.ts';
import { renderCurves } from './curve-plots.ts';
import type { Content } from './markup.ts';
import { createSystemPanel, type Panel, type Scene } from './scene.ts';
import { renderScene } from './scene-html.ts';

const MAX_MODELS = 10;
/** Above this node count the measured graph is illegible, and is omitted to limit the report's size. */
const MAX_NODES_WITH_DETAILS = 50;

export const createEstimatedPanel = ({ measured }: LearnResult): Panel =>
  createMeasuredPanel(measured, 'Measured, as estimated');

const formatEdgesCsv = (edges: LearnedEdge[]): string =>
  formatCsv(
    ['source', 'target', 'state', 'probability', 'coefficient', 'error', 'sign group'],
    edges.map(({ edge, category, probability, coefficient }) => [
      ...edge,
      category,
      probability,
      coefficient?.value,
      coefficient?.valueError,
      coefficient?.signGroup,
    ]),
  );

export function renderLearnedEdges(title: string, result: LearnResult, edges: LearnedEdge[], scene: Scene): Content {
  const { best, stability, settings } = result;
  const hasPosterior = settings.method !== 'paper';
  const columns: Column<LearnedEdge>[] = [
    ...(hasPosterior ? [{ heading: 'Posterior probability', formatCell: formatEdgeProbability }] : []),
    ...createCoefficientColumns(edges, stability?.samples),
  ];
  const rows = edges.map((edge) => ({
    ...edge,
    name: formatLearnedEdge(edge),
    state: hasPosterior ? EDGE_CATEGORY_LABELS[edge.category] : 'in this graph',
  }));
  return renderSection(
    title,
    best.coefficients.length > 0 && renderNote(getEdgeNotes(result, edges).join(' ')),
    renderEdgeTable(
      scene,
      columns.map(({ heading }) => heading),
      rows,
      (row) => columns.map(({ formatCell }) => formatCell(row)),
    ),
    result.pictures && edges.length > 0 && renderCsvLink('edges.csv', formatEdgesCsv(edges)),
  );
}

/** The coefficients by level, by regime and by lag. */
export function renderBreakdowns(coefficients: Coefficient[]): Content {
  return [
    renderCurves(coefficients),
    createBreakdowns(coefficients).map(({ title, tables }) =>
      renderSection(
        title,
        tables.map(({ columns, rows }) => renderColumnTable(columns, rows)),
      ),
    ),
  ];
}

export function renderRobustness(result: LearnResult, edges: LearnedEdge[]): Content {
  const columns = createVariantColumns(result);
  return (
    columns.length > 0 &&
    edges.length > 0 &&
    renderSection(
      'Each edge under each variant of the preprocessing',
      renderNote('These are the posterior probabilities from one variant alone. Those above combine all variants.'),
      renderColumnTable([{ heading: 'Edge', formatCell: formatLearnedEdge }, ...columns], edges),
    )
  );
}

export function renderChecks(title: string, { checks }: Fit, learned: LearnResult): Content {
  return checks.length > 0 && renderSection(title, renderColumnTable(createCheckColumns(learned), checks));
}

function renderModelTable(evidence: Evidence[]): Content {
  const { title, note, columns } = describeEvidence(evidence);
  return renderSection(
    title,
    renderNote([note, evidence.length > MAX_MODELS && ` These are the best of ${evidence.length}.`]),
    renderColumnTable(columns, evidence.slice(0, MAX_MODELS)),
  );
}

export function renderEvidence({ fit: { evidence }, rivals }: LearnResult): Content {
  return [
    evidence.length > 1 && renderModelTable(evidence),
    rivals.length > 0 && renderSection('Other graphs that fit about as well', renderColumnTable(RIVAL_COLUMNS, rivals)),
  ];
}

/** The measured graph, and the equivalence class if it has more than one member. */
export function renderEquivalenceClass(result: LearnResult, { nodes, layout, regions }: Scene): Content {
  const { graphs, status, settings } = result;
  if (nodes.length > MAX_NODES_WITH_DETAILS) return false;
  const panels = [createEstimatedPanel(result)];
  const classDescription = describeEquivalenceClass(result);
  if (graphs.length < 2 || !classDescription) return renderScene('class', { nodes, panels, layout, regions });
  // The paper's method lists nearest graphs, and the result does not say whether they are proven nearest.
  const isPaperMethod = settings.method === 'paper';
  const { links, stepper } = createSystemLinks(
    nodes,
    graphs,
    status === 'complete' && !isPaperMethod ? computeClassStatistics(graphs) : undefined,
  );
  const title = isPaperMethod ? 'The nearest graphs found' : 'The equivalence class of the best graph';
  panels.push(createSystemPanel(title, links, getAssumedEdges(settings.knowledge, nodes), { nodes }));
  return renderScene('class', { nodes, panels, layout, regions }, stepper);
}
