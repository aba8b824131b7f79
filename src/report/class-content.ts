import type { Edge } from '../core/graph.ts';
import { checkInteger } from '../core/limits.ts';
import {
  formatConflictHeading,
  formatConflictSource,
  formatPair,
  formatSolverSummary,
} from '../present/class-details.ts';
import { createClassFinding } from '../present/class-finding.ts';
import {
  type ClassResult,
  type ClassStatistics,
  getClassStatistics,
  rankOpenEdges,
} from '../present/class-statistics.ts';
import type { Finding } from '../present/finding.ts';
import { formatMatchedRates, formatNumber } from '../present/format.ts';
import {
  ARROW_ENTRY,
  COST_ENTRY,
  EQUIVALENCE_CLASS_ENTRY,
  findGlossaryEntries,
  MEASURED_GRAPH_ENTRY,
} from '../present/primer.ts';
import type { SystemGraph } from '../recover/types.ts';
import { createClassScene } from './class-scene.ts';
import {
  renderEdgeTable,
  renderNote,
  renderPrimer,
  renderSection,
  renderShareCell,
  renderTable,
} from './components.ts';
import type { ReportContent } from './document.ts';
import { renderFinding } from './finding-html.ts';
import { type Content, markup } from './markup.ts';
import type { DisplayOptions, Scene } from './scene.ts';
import { createCaption, drawSceneFigure } from './scene-figure.ts';
import { formatStepLabel, getSceneAtStep, renderScene } from './scene-html.ts';
import type { ClassContext, ClassFigureOptions } from './types.ts';

function getInputNames({ measured }: ClassContext): string[] {
  return [measured].flat().map((_, index) => `measured graph ${index + 1}`);
}

function renderConflict(result: ClassResult, context: ClassContext): Content {
  const { conflict = [] } = result;
  const heading = formatConflictHeading(result);
  const sortedConflict = conflict.toSorted((a, b) => Number(b.kind === 'knowledge') - Number(a.kind === 'knowledge'));
  const rows = renderTable(['Statement', 'From'], sortedConflict, (item) => [
    item.text,
    formatConflictSource(item, getInputNames(context)) ??
      (item.kind === 'knowledge' ? 'your knowledge' : 'the measured graph'),
  ]);
  return heading && renderSection('What cannot hold together', renderNote(heading), rows);
}

function renderOverruledPairs([{ overruled = [], rates }, ...otherGraphs]: SystemGraph[]): Content {
  const rows = renderTable(['Pair', 'Measured as', 'The system graph implies', 'Cost'], overruled, (item) => [
    formatPair(item) + (item.input === undefined ? '' : ` in measured graph ${item.input + 1}`),
    item.measured,
    item.measured === 'present' ? 'absent' : 'present',
    formatNumber(item.cost),
  ]);
  const title = `Measured pairs that the ${otherGraphs.length > 0 ? 'first ' : ''}graph overrules, at ${formatMatchedRates(rates)}`;
  return overruled.length > 0 && renderSection(title, rows);
}

function renderEdges(scene: Scene, statistics: ClassStatistics | undefined, [firstGraph]: SystemGraph[]): Content {
  if (!statistics) {
    const rows = (firstGraph?.directed ?? []).map((edge) => ({ edge, state: 'in this graph' }));
    return (
      firstGraph &&
      renderSection(
        'Edges of the first listed graph',
        renderEdgeTable(scene, [], rows, () => []),
      )
    );
  }
  const rows: { edge: Edge; state: string; share?: number }[] = [
    ...rankOpenEdges(statistics).map((openEdge) => ({ ...openEdge, state: 'open' })),
    ...statistics.undecided.map((edge) => ({ edge, state: 'undecided' })),
    ...statistics.always.map((edge) => ({ edge, state: 'certain', share: 1 })),
  ];
  return renderSection(
    'Edges of the system',
    statistics.sometimes.length > 0 &&
      renderNote(
        'A share is the fraction of the equivalence class that has the edge. It counts graphs, and is not a probability.',
      ),
    renderEdgeTable(scene, ['Share'], rows, ({ share }) => [renderShareCell(share)]),
  );
}

function createFinding(result: ClassResult, context: ClassContext, statistics?: ClassStatistics): Finding {
  return createClassFinding(result, { ...context, inputs: getInputNames(context), statistics });
}

export function renderClassContent(
  result: ClassResult,
  context: ClassContext,
  display: DisplayOptions = {},
): ReportContent {
  const statistics = getClassStatistics(result, context.options, context.edges);
  const { scene, stepper } = createClassScene(result, context, statistics, display);
  const graphs = 'graphs' in result ? result.graphs : [];
  const finding = createFinding(result, context, statistics);
  const glossary = findGlossaryEntries(renderFinding(finding).text);
  const body = [
    renderScene('class', scene, stepper),
    renderConflict(result, context),
    graphs.length > 0 && renderOverruledPairs(graphs),
    renderEdges(scene, statistics, graphs),
    renderPrimer([
      ARROW_ENTRY,
      MEASURED_GRAPH_ENTRY,
      EQUIVALENCE_CLASS_ENTRY,
      ...(result.cost === undefined ? [] : [COST_ENTRY]),
      ...glossary,
    ]),
    markup`<p class="note method">${formatSolverSummary(result)}</p>`,
  ];
  return { finding, body, layout: scene.layout };
}

/** The report's figure at slider step `context.graph`. */
export function drawClass(
  result: ClassResult,
  context: ClassContext & ClassFigureOptions,
  display: DisplayOptions = {},
): string {
  const statistics = getClassStatistics(result, context.options, context.edges);
  const { scene, stepper } = createClassScene(result, context, statistics, display);
  scene.regions = context.regions;
  const caption = createCaption(createFinding(result, context, statistics));
  const step = context.graph ?? (stepper && !stepper.hasOverview ? 1 : 0);
  checkInteger(step, 'The graph to draw', 0, stepper?.steps.length ?? 1);
  if (!stepper || step === 0) return drawSceneFigure(scene, context.view, caption);
  const stepCaption = `Shown: ${formatStepLabel(stepper, step)} ${stepper.steps[step - 1].text}`;
  return drawSceneFigure(getSceneAtStep(scene, stepper, step), context.view, [...caption, stepCaption]);
}
