import type { RunOptions } from '../core/coroutine.ts';
import type { Graph } from '../core/graph.ts';
import { MAX_GRAPH_BYTES } from '../formats/graph/catalog.ts';
import type { NoteHandler } from '../formats/source.ts';
import { isClassEmpty, isUnproven } from '../present/class-statistics.ts';
import { formatList } from '../present/format.ts';
import { solve } from '../recover/solve.ts';
import { edges } from '../recover/summarize.ts';
import type { EdgesResult, SolveResult } from '../recover/types.ts';
import { renderClassContent } from '../report/class-content.ts';
import { createMeasuredPanel } from '../report/class-scene.ts';
import type { ReportContent } from '../report/document.ts';
import { renderFinding } from '../report/finding-html.ts';
import type { Layout } from '../report/layout.ts';
import { markup } from '../report/markup.ts';
import { renderScene } from '../report/scene-html.ts';
import type { AnalysisRequest } from './analyses.ts';
import { filterByRole, type ProjectFile } from './file-roles.ts';
import { getSeriesFiles, readFileBytes } from './files.ts';
import { renderPreview } from './preview.ts';
import { createClassContext, type InputData, type InputSource, type Outcome, type Query } from './query.ts';

/** An interim result is displayed if a stage takes longer than this. */
const INTERIM_DELAY_MS = 120;

interface TaskContext {
  runOptions: RunOptions;
  showInterim(html: string): void;
}

type RenderedOutcome = Outcome & { html: string; layout?: Layout };

function renderOutcome(
  { finding, body, layout }: ReportContent,
  { unusedStatements: unused }: Query,
): Pick<RenderedOutcome, 'html' | 'layout'> {
  const unusedList = formatList(
    unused.map(({ text }) => text),
    '; ',
  );
  if (unusedList)
    finding.cautions.push(`Not in use, since it is set aside or names a variable that these data lack: ${unusedList}.`);
  return { html: markup`${renderFinding(finding, true)}${body}`.text, layout };
}

async function awaitWithInterim<Result>(promise: Promise<Result>, onDelay: () => void): Promise<Result> {
  const timer = setTimeout(onDelay, INTERIM_DELAY_MS);
  return promise.finally(() => clearTimeout(timer));
}

/** Solves in stages, and displays a stage's result if the next stage exceeds INTERIM_DELAY_MS. */
async function solveClass(query: Query, { showInterim, runOptions }: TaskContext): Promise<RenderedOutcome> {
  const context = createClassContext(query);
  const { measured } = context;
  const options = { ...context.options, ...runOptions };
  const createOutcome = (solveResult: SolveResult, edgesResult?: EdgesResult): RenderedOutcome => {
    const content = renderClassContent(
      solveResult,
      { ...context, edges: edgesResult },
      { isEditable: true, layout: query.layout },
    );
    return { solveResult, edges: edgesResult, ...renderOutcome(content, query) };
  };
  const solveResult = await awaitWithInterim(solve(measured, { ...options, explain: false }), () => {
    const [firstInput] = measured;
    if (!query.layout)
      showInterim(
        renderScene('class', { nodes: firstInput.nodes, panels: [createMeasuredPanel(firstInput, 'Measured')] }).text,
      );
  });
  if (isClassEmpty(solveResult)) {
    // Computing the conflict takes far longer than proving that the equivalence class is empty.
    showInterim(createOutcome(solveResult).html);
    const explainedResult = await solve(measured, options);
    return createOutcome(isClassEmpty(explainedResult) ? explainedResult : solveResult);
  }
  if (solveResult.status !== 'limit' || isUnproven(solveResult)) return createOutcome(solveResult);
  return createOutcome(
    solveResult,
    await awaitWithInterim(edges(measured, options), () => showInterim(createOutcome(solveResult).html)),
  );
}

async function readMeasuredGraphs(files: ProjectFile[], options: { onNote: NoteHandler }): Promise<Graph[]> {
  const { readGraph } = await import('../formats/read-graph.ts');
  const graphFiles = filterByRole(files, 'data');
  const graphs = await Promise.all(
    graphFiles.map(async (file) =>
      readGraph(await readFileBytes(file, MAX_GRAPH_BYTES), { ...options, file: file.path }),
    ),
  );
  const [table] = getSeriesFiles(files, 'interventions');
  if (!table) return graphs;
  const { readInterventions } = await import('../formats/study/interventions.ts');
  const recordings = graphFiles.map(({ path }, index) => ({ name: path, variables: graphs[index].nodes }));
  const targets = await readInterventions(await table.bytes(), table.name, recordings);
  return graphs.map((graph, index) =>
    targets[index].length > 0
      ? { ...graph, intervened: [...new Set(graph.intervened).union(new Set(targets[index]))] }
      : graph,
  );
}

/** The tasks of the worker. They also render the HTML, so that the main thread only inserts it. */
export const tasks = {
  async read({ kind, files, readOptions, roles }: InputSource): Promise<{ data: InputData; notes: string[] }> {
    const notes = new Set<string>();
    const options = { ...readOptions, onNote: (note: string) => void notes.add(note) };
    if (kind === 'graph')
      return { data: { kind, graphs: await readMeasuredGraphs(files, options) }, notes: [...notes] };
    const { readAllSeries } = await import('../formats/series/read.ts');
    const recordings = await readAllSeries(getSeriesFiles(files, 'data'), {
      ...options,
      roles,
      events: getSeriesFiles(files, 'events'),
      confounds: getSeriesFiles(files, 'confounds'),
      interventions: getSeriesFiles(files, 'interventions')[0],
    });
    return { data: { kind, recordings }, notes: [...notes] };
  },

  async preview({ files, readOptions, roles }: InputSource): Promise<string> {
    const [{ name, bytes }] = getSeriesFiles(files, 'data');
    const { previewSeries } = await import('../formats/series/read.ts');
    return renderPreview(await previewSeries(await bytes(), name, { ...readOptions, roles }), name);
  },

  async runQuery(query: Query, taskContext: TaskContext): Promise<RenderedOutcome> {
    if (query.data.kind === 'graph') return solveClass(query, taskContext);
    const [{ runSeriesCommand }, { renderSeriesContent }] = await Promise.all([
      import('./series-commands.ts'),
      import('../report/series-content.ts'),
    ]);
    const notes: string[] = [];
    const { seriesResult, regions, model } = await runSeriesCommand(
      query.data.recordings,
      query,
      taskContext.runOptions,
      notes,
    );
    const content = renderSeriesContent(seriesResult, { regions }, { isEditable: true, layout: query.layout });
    content.finding.assumptions.push(...notes);
    return { seriesResult, regions, model, notes, ...renderOutcome(content, query) };
  },

  async runAnalysis(request: AnalysisRequest, { runOptions }: TaskContext): Promise<string> {
    const { data } = request.query;
    return data.kind === 'graph'
      ? (await import('./compare-engines.ts')).compareEngines(request.query, runOptions)
      : (await import('./model-analyses.ts')).runModelAnalysis(data.recordings, request, runOptions);
  },
};

export type Tasks = typeof tasks;
