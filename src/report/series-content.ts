import type { Finding } from '../present/finding.ts';
import { createFitColumns, createFitFinding, diffHypothesis, FIT_PROBABILITY_NOTE } from '../present/fit-finding.ts';
import { getEdgeKey } from '../present/format.ts';
import { createGroupFinding, getDifferingEdges } from '../present/group-finding.ts';
import { describeEquivalenceClass, getLearnResult, isLagModel, type SeriesResult } from '../present/learn-details.ts';
import { createLearnFinding } from '../present/learn-finding.ts';
import { classifyEdges, getCoefficientNotes, getCoefficients, type LearnedEdge } from '../present/learned-edges.ts';
import {
  ARROW_ENTRY,
  ARROW_LABELS_NOTE,
  EQUIVALENCE_CLASS_ENTRY,
  findGlossaryEntries,
  GROUPS_ENTRY,
  LAG_ARROW_ENTRY,
  LAG_MEASURED_GRAPH_ENTRY,
  MATRIX_ROOT_ENTRY,
  MEASURED_GRAPH_ENTRY,
  POSTERIOR_ENTRY,
  VERDICT_ENTRY,
} from '../present/primer.ts';
import type { HypothesisResult } from '../series/types.ts';
import { renderColumnTable, renderNote, renderPrimer, renderSection } from './components.ts';
import type { ReportContent } from './document.ts';
import { renderFinding, renderSentence } from './finding-html.ts';
import { renderGroups } from './group-sections.ts';
import { createCoefficientLink, createLearnScene } from './learn-scene.ts';
import {
  createEstimatedPanel,
  renderBreakdowns,
  renderChecks,
  renderEquivalenceClass,
  renderEvidence,
  renderLearnedEdges,
  renderRobustness,
} from './learn-sections.ts';
import { type Content, markup } from './markup.ts';
import { renderPictures } from './model-sections.ts';
import { renderImpulseResponses } from './response-plots.ts';
import { createLinks, type DisplayOptions, getAvailableViews, hasLabels, type Panel, type Scene } from './scene.ts';
import { createCaption, drawSceneFigure } from './scene-figure.ts';
import { renderScene } from './scene-html.ts';
import type { FigureOptions } from './types.ts';

/** Above this node count, figures omit the measured graph, which would be illegible. */
const MAX_NODES_BESIDE_MEASURED = 12;

function createHypothesisPanel(result: HypothesisResult, edges: LearnedEdge[]): Panel {
  const { reversedEdges, extraEdges } = diffHypothesis(result, edges);
  const contradictedKeys = new Set([...reversedEdges, ...extraEdges].map(getEdgeKey));
  const links = result.graph.coefficients.map((coefficient) =>
    createCoefficientLink(
      coefficient.edge,
      contradictedKeys.has(getEdgeKey(coefficient.edge)) ? 'unsupported' : 'member',
      coefficient,
    ),
  );
  return { title: 'Your graph, fitted', links };
}

/** The edges, finding and scene shared by the report and the figure. */
function createOverview(
  result: SeriesResult,
  options: FigureOptions,
  display: DisplayOptions,
): { edges: LearnedEdge[]; finding: Finding; scene: Scene } {
  const learned = getLearnResult(result);
  const edges = classifyEdges(learned);
  const scene = createLearnScene(learned, edges, options, display);
  if ('verdict' in result) {
    scene.panels = [createHypothesisPanel(result, edges), { ...scene.panels[0], title: 'The best graph found' }];
    return { edges, scene, finding: createFitFinding(result, edges) };
  }
  if (!('subjects' in result)) return { edges, scene, finding: createLearnFinding(result, edges) };
  const significantEdges = getDifferingEdges(result).map(({ edge }) => edge);
  scene.panels[0].links.push(...createLinks(significantEdges, 'differing'));
  return { edges, scene, finding: createGroupFinding(result, edges) };
}

function renderHypothesis(result: HypothesisResult): Content {
  const { graph, fit, learned } = result;
  const rows = graph.coefficients.map((coefficient) => ({ coefficient }));
  const notes = [...getCoefficientNotes(graph.coefficients, fit.per), FIT_PROBABILITY_NOTE];
  return [
    rows.length > 0 &&
      renderSection(
        'Your graph, fitted',
        renderNote(notes.join(' ')),
        renderColumnTable(createFitColumns(result), rows),
      ),
    renderBreakdowns(graph.coefficients),
    renderChecks('Checks of your graph against the data alone', fit, learned),
  ];
}

export function renderSeriesContent(
  result: SeriesResult,
  options: FigureOptions,
  display: DisplayOptions = {},
): ReportContent {
  const learned = getLearnResult(result);
  const { edges, scene, finding } = createOverview(result, options, display);
  const steps = finding.advice.map((step) => markup`<li>${renderSentence(step, display.isEditable)}</li>`);
  const figure = renderScene('best', scene);
  const classDescription = describeEquivalenceClass(learned);
  const isHypothesis = 'verdict' in result;
  const tables = isHypothesis
    ? [
        renderHypothesis(result),
        renderLearnedEdges('The edges of the best graph', learned, edges, scene),
        renderRobustness(learned, edges),
      ]
    : [
        'subjects' in result && renderGroups(result),
        renderLearnedEdges('The edges', learned, edges, scene),
        renderRobustness(learned, edges),
        renderBreakdowns(getCoefficients(edges)),
        steps.length > 0 && renderSection('What to do next', markup`<ul>${steps}</ul>`),
      ];
  const details = !isHypothesis && [
    learned.pictures ? renderPictures(learned.pictures, learned.nodes.length) : renderImpulseResponses(learned),
    renderChecks('Does the model fit?', learned.fit, learned),
    renderEvidence(learned),
  ];
  const [arrowEntry, measuredGraphEntry] = isLagModel(learned.fit)
    ? [LAG_ARROW_ENTRY, LAG_MEASURED_GRAPH_ENTRY]
    : [ARROW_ENTRY, MEASURED_GRAPH_ENTRY];
  const primer = isHypothesis
    ? [VERDICT_ENTRY, arrowEntry, POSTERIOR_ENTRY]
    : [
        ...('comparison' in result && result.comparison ? [GROUPS_ENTRY] : []),
        arrowEntry,
        POSTERIOR_ENTRY,
        measuredGraphEntry,
        ...((learned.rate ?? 1) > 1 && learned.settings.method !== 'paper' ? [MATRIX_ROOT_ENTRY] : []),
        ...(learned.graphs.length > 1 || classDescription?.startsWith('Equivalence class')
          ? [EQUIVALENCE_CLASS_ENTRY]
          : []),
      ];
  const glossary = findGlossaryEntries(markup`${renderFinding(finding)}${tables}${details}`.text);
  const body = [
    figure,
    tables,
    renderPrimer([...primer, ...glossary]),
    details,
    !isHypothesis && [
      renderEquivalenceClass(learned, scene),
      classDescription && markup`<p class="note method">${classDescription}</p>`,
    ],
  ];
  return { finding: { ...finding, advice: [] }, body, layout: scene.layout };
}

export function drawSeries(result: SeriesResult, options: FigureOptions, display: DisplayOptions = {}): string {
  const { scene, finding } = createOverview(result, options, display);
  if (scene.panels.length === 1 && scene.nodes.length <= MAX_NODES_BESIDE_MEASURED)
    scene.panels.unshift(createEstimatedPanel(getLearnResult(result)));
  const showsLabels = (options.view ?? getAvailableViews(scene)[0]) === 'network' && hasLabels(scene);
  return drawSceneFigure(scene, options.view, [...createCaption(finding), showsLabels ? ARROW_LABELS_NOTE : '']);
}
