import { formatCoefficientsCsv } from '../formats/study/design.ts';
import { renderSection } from '../report/components.ts';
import { type Content, Markup, markup } from '../report/markup.ts';
import type { View } from '../report/types.ts';
import type { GroupResult } from '../series/groups/types.ts';
import type { DisplayedAnalysis } from './analyses.ts';
import { createClassContext, type DisplayedResult, isSeriesOutcome, type Outcome, requireModel } from './query.ts';
import { buildCommand, formatAnalysisCommands, MODEL_FILE } from './report-commands.ts';

/** The `--json` output of that command. A truncated equivalence class adds its listed graphs as `firstGraphs`. */
function getJsonResult(outcome: Outcome): object {
  if (isSeriesOutcome(outcome)) return { ...outcome.seriesResult, pictures: undefined };
  const { solveResult, edges } = outcome;
  return edges ? { count: edges.count, ...edges, firstGraphs: solveResult.graphs } : solveResult;
}

export function saveFile(name: string, content: string | Blob): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

async function renderFigure({ query, outcome }: DisplayedResult): Promise<string> {
  const scene = document.querySelector('#result .scene');
  const view = scene?.querySelector<HTMLInputElement>('[type="radio"]:checked')?.value as View;
  const display = { layout: query.layout };
  if (isSeriesOutcome(outcome)) {
    const { drawSeries } = await import('../report/series-content.ts');
    return drawSeries(outcome.seriesResult, { view, regions: outcome.regions }, display);
  }
  const graph = scene?.querySelector<HTMLInputElement>('.stepper input')?.valueAsNumber;
  const { drawClass } = await import('../report/class-content.ts');
  return drawClass(outcome.solveResult, { ...createClassContext(query), edges: outcome.edges, view, graph }, display);
}

function renderAnalysis(displayed: DisplayedResult, analysis: DisplayedAnalysis): Content {
  const { outcome } = displayed;
  const isReproducible =
    isSeriesOutcome(outcome) && outcome.seriesResult.status !== 'interrupted' && !analysis.isCancelled;
  return [
    new Markup(analysis.html),
    isReproducible &&
      renderSection(
        `To reproduce the ${analysis.name}`,
        markup`<pre id="${analysis.name}-command">${formatAnalysisCommands(displayed, analysis)}</pre>`,
      ),
  ];
}

async function renderReport(displayed: DisplayedResult, analyses: DisplayedAnalysis[]): Promise<string> {
  const { query, outcome, notes } = displayed;
  const { renderClassReport, renderSeriesReport } = await import('../report/report.ts');
  const context = {
    ...buildCommand(displayed),
    layout: query.layout,
    appendix: analyses.map((analysis) => renderAnalysis(displayed, analysis)),
  };
  return isSeriesOutcome(outcome)
    ? renderSeriesReport(outcome.seriesResult, {
        ...context,
        notes: [...outcome.notes, ...notes],
        regions: outcome.regions,
      })
    : renderClassReport(outcome.solveResult, { ...context, ...createClassContext(query), edges: outcome.edges, notes });
}

export async function downloadResult(
  artifact: string,
  displayed: DisplayedResult,
  analyses: DisplayedAnalysis[],
): Promise<void> {
  if (artifact === 'result') saveFile('result.json', `${JSON.stringify(getJsonResult(displayed.outcome))}\n`);
  else if (artifact === 'model') saveFile(MODEL_FILE, `${JSON.stringify(requireModel(displayed.outcome))}\n`);
  else if (artifact === 'figure') saveFile('figure.svg', await renderFigure(displayed));
  else if (artifact === 'report') saveFile('report.html', await renderReport(displayed, analyses));
  else saveFile('subjects.csv', await formatCoefficientsCsv(getJsonResult(displayed.outcome) as GroupResult));
}
