import { RunController } from '../core/coroutine.ts';
import { InputError } from '../core/errors.ts';
import type { Knowledge } from '../core/knowledge/types.ts';
import { createDiagnostics, formatNextStep } from '../present/diagnostics.ts';
import type { SolveResult } from '../recover/types.ts';
import { collectFindings } from './diagnostics/checks.ts';
import {
  collectSearchFindings,
  listRestrictions,
  reportRestrictionCost,
  runChecks,
  suggestNextSteps,
} from './diagnostics/search-findings.ts';
import { listChangePoints, reportVariation } from './diagnostics/variation.ts';
import { computeImpulseResponses } from './effects/impulse-responses.ts';
import { buildSavedModel } from './effects/model-builder.ts';
import { createPictures } from './effects/pictures.ts';
import { MAX_LEARNED_VARIABLES } from './limits.ts';
import { reorderNodes } from './measured/measured-graph.ts';
import type { Cells } from './models/constraints.ts';
import type { EdgePosterior } from './models/custom-search.ts';
import { range } from './numeric/matrix.ts';
import { computeStability, learnResample } from './posterior/bootstrap.ts';
import { classifyEdges, selectMedianGraph } from './posterior/edge-classification.ts';
import { type Inference, inferPosterior } from './posterior/inference.ts';
import { averageModels, fitGraphForReport } from './posterior/model-average.ts';
import { createSequentialMapper, mapTasks } from './posterior/tasks.ts';
import { searchLagModel, searchVariant, type VariantSearch } from './posterior/variant-search.ts';
import { resolveColumnReferences } from './preprocessing/column-references.ts';
import { assignInterventions } from './preprocessing/interventions.ts';
import { NodeLabeler } from './preprocessing/node-labeler.ts';
import type { PreparedSample } from './preprocessing/prepare.ts';
import { preprocessUntilStopped } from './preprocessing/preprocess.ts';
import { assignRegimes, listRegimeSwitches, type RegimeSwitch } from './preprocessing/regimes.ts';
import type { Candidate } from './search/candidate.ts';
import { selectByPaperMethod } from './search/paper.ts';
import { createSearchContext, type SearchContext } from './search/search-context.ts';
import { type CheckedOptions, checkInterventionalOptions, checkLearnOptions, fillSettings } from './settings.ts';
import {
  buildFittedGraph,
  computeRatePosterior,
  listAlternativeGraphs,
  listLatentConfounders,
  roundProbability,
  summarizeFit,
} from './summary.ts';
import type {
  ChangePoint,
  FilledSettings,
  FittedGraph,
  LearnOptions,
  LearnResult,
  NextStep,
  Resample,
  Restriction,
  Series,
  Stability,
  Symptom,
} from './types.ts';

/** Validated series and options, with the run's timeout started. */
export interface Job extends PreparedSample {
  switches: RegimeSwitch[];
  options: CheckedOptions;
  settings: FilledSettings;
  /** Includes the source file and line of each item. */
  knowledge: Knowledge[];
  run: RunController;
  labeler: NodeLabeler;
}

/** `responses` are columns that must not be detected as inputs. */
export async function startJob(
  series: Series | Series[],
  rawOptions: LearnOptions,
  responses?: string[],
): Promise<Job> {
  const options = checkLearnOptions(rawOptions);
  const run = new RunController(options);
  const prepared = await preprocessUntilStopped(series, { ...options, responses }, run);
  const { n, panel } = prepared.sample;
  if (n > MAX_LEARNED_VARIABLES) {
    throw new InputError(
      `${prepared.messagePrefix}There are ${n} variables; the limit for learning is ${MAX_LEARNED_VARIABLES}. Select a subset with --columns.`,
    );
  }
  const allSeries = [series].flat();
  await run.runToCompletion(assignRegimes(prepared, allSeries, options));
  prepared.findings.push(...assignInterventions(panel, allSeries));
  const inputs = [...new Set([...options.inputs, ...allSeries.flatMap((recording) => recording.inputs ?? [])])];
  if (panel.interventions) checkInterventionalOptions(options);
  return {
    ...prepared,
    switches: listRegimeSwitches(prepared, allSeries),
    options,
    settings: fillSettings({ ...resolveColumnReferences(series, options, prepared), inputs }),
    knowledge: [options.knowledge ?? []].flat(),
    run,
    labeler: new NodeLabeler(panel),
  };
}

export function createContext({ sample, run, options, settings }: Job, knowledge: Knowledge[]): Promise<SearchContext> {
  return createSearchContext(sample, settings, knowledge, run, options.signal);
}

/** Searches the data as given, and reports the score cost of the user's restrictions against an unrestricted fit. */
async function searchGivenData(
  job: Job,
): Promise<{ search: VariantSearch; nearest?: SolveResult; restrictionCosts: Symptom[] }> {
  const { settings, knowledge, run, labeler } = job;
  const context = await createContext(job, knowledge);
  if (settings.method === 'paper') {
    const { nearest, ...selection } = await selectByPaperMethod(context, settings);
    const search = {
      context,
      selection,
      weight: 1,
      posterior: await averageModels(selection),
      completion: Number(!run.stopReason),
    };
    return { search, nearest, restrictionCosts: [] };
  }
  let lifted: Restriction[] = knowledge.length > 0 ? ['knowledge'] : [];
  let unrestricted: Promise<VariantSearch> | undefined;
  const searchUnrestricted = async (): Promise<VariantSearch | undefined> => {
    if (lifted.length === 0 || run.stopReason) return undefined;
    const freeSettings = { ...settings, rate: lifted.includes('rate') ? undefined : settings.rate };
    unrestricted ??= searchVariant(await createContext(job, []), freeSettings, {
      isMechanistic: lifted.includes('rate'),
    });
    const search = await unrestricted;
    return run.stopReason ? undefined : search;
  };
  const search = await searchVariant(context, settings, {
    // Misfit that the restrictions cause must not discount the evidence.
    async getDispersion({ model, best }) {
      // Latent confounders can compensate for a misspecified rate, so that no test fails.
      if (settings.rate !== undefined && model.getConfounders?.(best.parameters).length) lifted = ['rate', ...lifted];
      return (await searchUnrestricted())?.selection?.ranking[0].fits.dispersion;
    },
  });
  const free = await searchUnrestricted();
  const [bound, unbound] = [search, free].map((own) =>
    free && free.weight < 0.5 ? own?.flexible : own?.selection?.ranking[0],
  );
  const isViolated =
    unbound &&
    (lifted.includes('rate') ||
      context.satQueries.rules.computePenalty(unbound.best.cells) > 0 ||
      context.satQueries.rules.signs.some(Boolean));
  return {
    search,
    restrictionCosts: bound && isViolated ? reportRestrictionCost(lifted, bound, unbound, labeler) : [],
  };
}

async function listEquivalenceClass(
  { model, context: { run, satQueries } }: Candidate,
  reported: Cells,
  nearest?: SolveResult,
): Promise<{ graphs: Cells[]; isComplete: boolean; findings: Symptom[] }> {
  if (nearest) {
    const findings: Symptom[] = nearest.optimal === false ? [{ code: 'nearest-unproven' }] : [];
    const graphs = nearest.graphs.map((graph) => satQueries.toCells(graph));
    return { graphs, isComplete: nearest.status === 'complete' && nearest.optimal !== false, findings };
  }
  const { graphRate = 1 } = model;
  if (graphRate === 1 || run.stopReason) return { graphs: [reported], isComplete: true, findings: [] };
  run.progress = { stage: 'listing the class' };
  const { graphs, isComplete, isTruncated } = await satQueries.listEquivalenceClass(reported, graphRate);
  return { graphs, isComplete, findings: isTruncated ? [{ code: 'class-cut' }] : [] };
}

/** Only the distributed-lag model tells which edges change, so it is fitted for that even if it is not reported. */
async function findChangePoints(
  { switches, sample, labeler }: Job,
  { chosen, first }: Inference,
  best: FittedGraph,
): Promise<ChangePoint[]> {
  if (switches.length === 0) return [];
  const flexible = first.flexible ?? (await searchLagModel(first.context));
  const { coefficients } =
    chosen === flexible ? best : buildFittedGraph(flexible, flexible.fitReportedGraph(flexible.best.cells), labeler);
  return listChangePoints(switches, coefficients, sample.panel.regimes?.isKnown);
}

/** Refits the chosen model to `settings.bootstrap` resamples. */
async function runBootstrap(
  { settings, options, run, labeler }: Job,
  { model, fits, context }: Candidate,
  reported: Cells,
): Promise<Stability> {
  const { map = createSequentialMapper('resampling', learnResample) } = options;
  const tasks = range(settings.bootstrap).map(
    (index): Resample => ({
      panel: context.sample.panel,
      settings,
      form: model.specification,
      dispersion: fits.dispersion,
      index,
    }),
  );
  const graphs = await mapTasks(tasks, map, run, options);
  return computeStability(
    labeler,
    reported,
    graphs.flatMap((directed) => (directed ? [context.satQueries.toCells({ directed })] : [])),
  );
}

/** Runs `job` and returns its result with the underlying inference. */
export async function finishJob(job: Job): Promise<{ result: LearnResult; inference: Inference }> {
  const { sample, cycles, settings, options, run, labeler } = job;
  const { search, nearest, restrictionCosts } = await searchGivenData(job);
  const inference = await inferPosterior(search, cycles, settings, options);
  const { chosen, posterior } = inference;
  const reported = await fitGraphForReport(
    chosen,
    nearest ? chosen.best.cells : selectMedianGraph(inference.estimate, sample.n),
  );
  const isStopped = run.stopReason !== undefined;
  const classification = classifyEdges(posterior, sample.n, reported.cells);
  const best = buildFittedGraph(chosen, reported, labeler);
  const changePoints = await findChangePoints(job, inference, best);
  const findings = [...job.findings, ...reportVariation(changePoints, best.coefficients)];
  const checks = runChecks(inference, { ...job, findings }, listRestrictions(settings), labeler);
  const fit = summarizeFit(inference, reported, checks);
  const toProbabilities = ({ edges }: EdgePosterior): number[][] =>
    labeler.buildMatrix((cell) => roundProbability(edges[cell]));
  const graphSummary = {
    rates: computeRatePosterior(fit.evidence),
    best,
    probabilities: toProbabilities(posterior),
    robustness: inference.robustness.map((entry) => ({
      variant: entry.variant,
      probabilities: toProbabilities(entry.posterior),
    })),
    sure: labeler.toEdges(classification.sure),
    undirected: labeler.toEdges(classification.undirected),
    possible: classification.possible.map((cell) => labeler.toEdge(cell)),
    hidden: listLatentConfounders(chosen, reported, labeler),
  };
  const responses = await run.runToCompletion(
    computeImpulseResponses(
      chosen.fits,
      chosen.model,
      reported,
      sample.panel.nodes,
      chosen.context.createRandom('responses'),
    ),
  );
  const listing = await listEquivalenceClass(chosen, reported.cells, nearest);
  const stability = settings.bootstrap > 0 ? await runBootstrap(job, chosen, reported.cells) : undefined;
  // After a stopped search, 'undecided' reflects the search and not the data.
  const searchFindings = [
    ...collectSearchFindings(inference, graphSummary, labeler, settings.effort),
    ...restrictionCosts,
  ].filter(({ code }) => !(isStopped && code === 'undecided'));
  const diagnostics = createDiagnostics(
    [...collectFindings(findings, checks), ...searchFindings, ...listing.findings],
    sample.n,
  );
  const nextSteps = isStopped ? [] : suggestNextSteps(inference, classification, labeler, sample.panel.gaps.length);
  const result: LearnResult = {
    status: run.stopReason ?? (listing.isComplete ? 'complete' : 'limit'),
    nodes: sample.panel.names,
    rate: chosen.model.specification.rate ?? null,
    ...graphSummary,
    changePoints,
    rivals: listAlternativeGraphs(chosen, reported.cells, labeler),
    measured: {
      ...reorderNodes(search.context.measured, sample.panel.names),
      warnings: createDiagnostics(job.findings, sample.n).map(({ text }) => text),
    },
    graphs: listing.graphs.map((cells) => ({ directed: labeler.toEdges(cells) })),
    fit,
    responses,
    stability,
    diagnostics,
    warnings: diagnostics.map(({ text }) => text),
    nextSteps: (nextSteps as NextStep[]).map((step) => ({ ...step, text: formatNextStep(step) })),
    settings,
  };
  return { result, inference };
}

/** Learns the best-fitting system graph of one or more recordings, with a posterior probability for every edge. */
export async function learn(series: Series | Series[], options: LearnOptions = {}): Promise<LearnResult> {
  const job = await startJob(series, options);
  const { result, inference } = await finishJob(job);
  const { saveModel, pictures } = job.options;
  const model =
    (saveModel || pictures) && !job.run.stopReason ? await buildSavedModel([series].flat(), job, inference) : undefined;
  if (model && saveModel) result.model = model;
  if (model && pictures) result.pictures = await createPictures(model, [series].flat(), job);
  return { ...result, status: job.run.stopReason ?? result.status };
}
