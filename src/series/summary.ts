import { formatCheck } from '../present/diagnostics.ts';
import type { CheckResult } from './diagnostics/checks.ts';
import { computeCoefficients, type ReportedFit } from './effects/coefficients.ts';
import type { Cells } from './models/constraints.ts';
import { LAG_SPECIFICATION } from './models/distributed-lag/model.ts';
import { getSharedConfounders } from './models/model.ts';
import { log } from './numeric/kernels.ts';
import { sumValues } from './numeric/matrix.ts';
import { computeOdds } from './posterior/edge-posterior.ts';
import type { Inference } from './posterior/inference.ts';
import { computePredictiveLead } from './posterior/model-weight.ts';
import type { NodeLabeler } from './preprocessing/node-labeler.ts';
import type { Candidate } from './search/candidate.ts';
import { TUNING } from './search/tuning.ts';
import type { Evidence, Fit, FittedGraph, HiddenCause, LearnResult, Rival } from './types.ts';

const MAX_ALTERNATIVES = 10;

type ModelChoice = Pick<Inference, 'chosen' | 'first' | 'weight'>;

export function buildFittedGraph(
  { fits, model, context: { sample } }: Candidate,
  reported: ReportedFit,
  labeler: NodeLabeler,
): FittedGraph {
  const coefficients = computeCoefficients(fits, model, sample.panel, reported);
  const cells = labeler.sortCells(reported.cells);
  // Sign groups are numbered in the user's order.
  const groups = [...new Set(cells.flatMap((cell) => coefficients.get(cell)?.signGroup ?? []))];
  return {
    directed: labeler.toEdges(cells),
    coefficients: cells.map((cell) => {
      const coefficient = coefficients.get(cell) as NonNullable<ReturnType<typeof coefficients.get>>;
      const features = reported.features?.get(cell);
      return {
        edge: labeler.toEdge(cell),
        ...coefficient,
        ...features,
        // The average over regimes or over a curve may be near 0 at every lag.
        ...((features?.curve ?? features?.regimes) && { delay: undefined }),
        signGroup: groups.indexOf(coefficient.signGroup as number) + 1 || undefined,
      };
    }),
  };
}

export function listAlternativeGraphs(
  { fits, best, model }: Candidate,
  reported: Cells,
  labeler: NodeLabeler,
): Rival[] {
  // Its only scored graph is the mode of one chain, which is no rival to the graph from the replicates.
  if (model.name === LAG_SPECIFICATION.name) return [];
  const seen = new Set([reported.join()]);
  const alternatives = fits
    .getFitsWithin(TUNING.rivalMargin)
    .filter(({ cells }) => !seen.has(cells.join()) && seen.add(cells.join()));
  return alternatives.slice(0, MAX_ALTERNATIVES).map(({ cells, score }) => ({
    directed: labeler.toEdges(cells),
    added: labeler.toEdges(cells.filter((cell) => !reported.includes(cell))),
    removed: labeler.toEdges(reported.filter((cell) => !cells.includes(cell))),
    behind: score - best.score,
  }));
}

export function listLatentConfounders(
  { model }: Candidate,
  { parameters }: ReportedFit,
  labeler: NodeLabeler,
): HiddenCause[] {
  return getSharedConfounders(model, parameters).map(({ affects, kind }) => ({
    affects: labeler.toNames(affects),
    kind,
  }));
}

export const roundProbability = (probability: number): number =>
  Number(Math.min(1, probability).toPrecision(probability > 0.999 ? 7 : 4));

/** The mechanistic models share `weight` by their scores, and the distributed-lag model has the rest. */
function listModelEvidence(
  { chosen, first: { selection, flexible }, weight }: ModelChoice,
  edgeCount: number,
): Evidence[] {
  const ranking = selection?.ranking ?? [];
  const odds = ranking.map(({ score }) => computeOdds(score - ranking[0].score));
  const describeModel = (candidate: Candidate, behind: number, probability: number): Evidence => ({
    model: candidate.model.name,
    rate: candidate.model.specification.rate ?? null,
    label: candidate.model.label,
    edges: candidate.model.specification === chosen.model.specification ? edgeCount : candidate.best.cells.length,
    behind,
    probability: roundProbability(probability),
  });
  const lead = flexible && selection ? computePredictiveLead(ranking[0], flexible) : 0;
  const offset = chosen === flexible ? Math.max(0, -lead) : 0;
  const mechanistic = ranking.map((candidate, index) =>
    describeModel(candidate, offset + candidate.score - ranking[0].score, (weight * odds[index]) / sumValues(odds)),
  );
  if (!flexible) return mechanistic;
  if (chosen === flexible) return [describeModel(flexible, 0, 1 - weight), ...mechanistic];
  return [...mechanistic, describeModel(flexible, Math.max(0, lead), 1 - weight)].sort((a, b) => a.behind - b.behind);
}

export function computeRatePosterior(evidence: Evidence[]): LearnResult['rates'] {
  return [...new Set(evidence.map(({ rate }) => rate))]
    .map((rate) => ({
      rate,
      probability: roundProbability(
        sumValues(evidence.filter((entry) => entry.rate === rate).map(({ probability }) => probability)),
      ),
    }))
    .sort((a, b) => b.probability - a.probability);
}

export function summarizeFit(choice: ModelChoice, reported: ReportedFit, checks: CheckResult[]): Fit {
  const { chosen, first } = choice;
  const { model, fits, context } = chosen;
  const { sample, run } = context;
  // A refined model's deviance is of other data.
  const { deviance } = (chosen === first.selection?.chosen ? first.selection.ranking[0] : chosen).best;
  const { transitionCount: count, n, panel } = sample;
  const valueCount = count * (n - panel.inputs.length) * (1 - sample.missingShare);
  return {
    model: model.name,
    label: model.label,
    description: model.description,
    per: model.timeUnit?.unit,
    samples: count,
    recordings: new Set(panel.recordings.map(({ index }) => index)).size,
    logLikelihood: -(deviance + valueCount * log(2 * Math.PI)) / 2,
    dispersion: fits.dispersion,
    adequate: checks.every(({ finding }) => !finding) && (run.stopReason ? null : true),
    checks: checks.map((check) => ({
      name: check.name,
      passed: !check.finding,
      text: formatCheck(check),
      ...('pValue' in check && { pValue: check.pValue }),
    })),
    evidence: listModelEvidence(choice, reported.cells.length),
  };
}
