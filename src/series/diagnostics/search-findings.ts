import { formatEdge } from '../../core/graph.ts';
import { isSelfLoop, reverseCell } from '../models/constraints.ts';
import { log } from '../numeric/kernels.ts';
import { range, sumValues } from '../numeric/matrix.ts';
import type { EdgeClassification } from '../posterior/edge-classification.ts';
import type { Inference } from '../posterior/inference.ts';
import type { NodeLabeler } from '../preprocessing/node-labeler.ts';
import type { PreparedSample } from '../preprocessing/prepare.ts';
import { SIGNIFICANCE_LEVEL } from '../preprocessing/residuals.ts';
import { SELECTION } from '../search/budgets.ts';
import type { Candidate } from '../search/candidate.ts';
import type { FilledSettings, LearnResult, NextStep, Restriction, Symptom } from '../types.ts';
import { type CheckResult, testSeries } from './checks.ts';

/** A restriction that costs more than this, on the BIC scale, is reported as inconsistent with the data. */
const MAX_RESTRICTION_COST = 10;
/** An edge is fragile if its probability is above the first under one variant, and below the second under another. */
const FRAGILE_RANGE = { high: 0.75, low: 0.25 };
const MIN_RATE_PROBABILITY = 0.9;
/** The score margin at which an edge has probability 0.9: 2 log 9. */
const CONFIDENT_SCORE_MARGIN = 4.4;

export function listRestrictions({ rate, model, method, knowledge }: FilledSettings): Restriction[] {
  const isActive = {
    rate: rate !== undefined,
    model: model !== 'auto',
    method: method === 'paper',
    knowledge: knowledge.length > 0,
  };
  return (Object.keys(isActive) as (keyof typeof isActive)[]).filter((name) => isActive[name]);
}

function testFit({ fits, best, model }: Candidate, restrictions: Restriction[]): CheckResult[] {
  const { pValue, ratio, degreesOfFreedom } = fits.testGoodnessOfFit(best);
  if (degreesOfFreedom === 0) return [];
  const isMisfit =
    pValue < SIGNIFICANCE_LEVEL &&
    ratio > (model.expectedMisfitRatio ?? (restrictions.length > 0 ? 1 : SELECTION.harmfulMisfit));
  return [
    {
      name: 'goodness of fit',
      pValue,
      finding: isMisfit ? { code: 'misfit', ratio, pValue, restrictions } : undefined,
    },
  ];
}

/** The checks of the reported model. Those of its fit are invalid after a stopped search, and are left out. */
export function runChecks(
  { chosen, first: { selection, flexible }, weight }: Pick<Inference, 'chosen' | 'first' | 'weight'>,
  { sample, findings, isScreened }: PreparedSample,
  restrictions: Restriction[],
  labeler: NodeLabeler,
): CheckResult[] {
  const lags = chosen === flexible ? chosen.context.lagCount : undefined;
  const checks = testSeries(sample, findings, restrictions, chosen.model.hasLatentState && lags !== 1).filter(
    ({ name }) => isScreened || name !== 'stationarity',
  );
  const order = checks.find(({ name }) => name === 'first order');
  if (lags !== undefined && order?.finding?.code === 'memory') order.finding.lags = lags;
  if (chosen.context.run.stopReason || !selection) return checks;
  if (chosen !== selection.chosen)
    return [...checks, { name: 'goodness of fit', finding: { code: 'no-mechanism', weight } }];
  const delays = (selection.residuals?.laggedEffects ?? []).map(({ from, to, rows }) => ({
    edge: labeler.toEdge(from * sample.n + to),
    rows,
  }));
  // Measurement noise also leaves lagged effects in the residuals, so `delay` does not replace `memory`.
  if (order && delays.length > 0)
    order[order.finding ? 'secondFinding' : 'finding'] = { code: 'delay', delays, modelled: false };
  return [...checks, ...testFit(chosen, restrictions)];
}

/** The best score of `candidate` minus that of `reference`, under the dispersion of `reference`. */
export function computeScoreGap(candidate: Candidate, reference: Candidate): number {
  // Exclude the penalties of user preferences, which are not evidence.
  const computeEvidenceScore = (scored: Candidate): number =>
    scored.computeScore(reference.fits.dispersion) - scored.best.score + scored.best.bic;
  return computeEvidenceScore(candidate) - computeEvidenceScore(reference);
}

/** Reports the score cost of the user's knowledge or rate relative to the `unrestricted` fit. */
export function reportRestrictionCost(
  restrictions: Restriction[],
  restricted: Candidate,
  unrestricted: Candidate,
  labeler: NodeLabeler,
): Symptom[] {
  const scoreGap = Math.max(0, computeScoreGap(restricted, unrestricted));
  const [restrictedCells, unrestrictedCells] = [restricted.best.cells, unrestricted.best.cells];
  const subtractCells = (cells: number[], excludedCells: number[]) =>
    labeler.toEdges(cells.filter((cell) => !excludedCells.includes(cell)));
  return scoreGap > MAX_RESTRICTION_COST
    ? [
        {
          code: 'knowledge-cost',
          restrictions,
          behind: scoreGap,
          missing: subtractCells(unrestrictedCells, restrictedCells),
          extra: subtractCells(restrictedCells, unrestrictedCells),
        },
      ]
    : [];
}

/** Collects the findings on uncertainty in the search and in the posterior. */
export function collectSearchFindings(
  { chosen, first, posterior: { edges }, robustness }: Inference,
  result: Pick<LearnResult, 'best' | 'sure' | 'undirected' | 'possible' | 'rates'>,
  labeler: NodeLabeler,
  effort: number,
): Symptom[] {
  const { model, explorer, fits, best } = chosen;
  const { n } = fits.layout;
  const countNonLoopEdges = (edges: [string, string][]): number => edges.filter(([from, to]) => from !== to).length;
  const findings: Symptom[] = [];
  const probableEdges = new Set(
    range(n * n).flatMap((cell) => (edges[cell] > 0.5 && !isSelfLoop(n, cell) ? formatEdge(labeler.toEdge(cell)) : [])),
  );
  const modeledLags = result.best.coefficients.flatMap(({ edge, delay }) =>
    delay && delay > 1 && probableEdges.has(formatEdge(edge)) ? [{ edge, rows: delay }] : [],
  );
  if (modeledLags.length > 0) findings.push({ code: 'delay', delays: modeledLags, modelled: true });
  const supportedCells = range(n * n).filter(
    (cell) => !isSelfLoop(n, cell) && robustness.some(({ posterior }) => posterior.edges[cell] > FRAGILE_RANGE.high),
  );
  const dissents = robustness
    .map(({ variant, posterior }) => ({
      variant,
      cells: supportedCells.filter((cell) => posterior.edges[cell] < FRAGILE_RANGE.low),
    }))
    .filter(({ cells }) => cells.length > 0);
  if (dissents.length > 0)
    findings.push({
      code: 'fragile',
      edges: labeler.toEdges([...new Set(dissents.flatMap(({ cells }) => cells))]),
      variants: dissents.map(({ variant }) => variant),
    });
  const edgeCount = countNonLoopEdges(result.best.directed);
  if (countNonLoopEdges(result.sure) === 0 && (edgeCount > 0 || countNonLoopEdges(result.possible) > n / 2))
    findings.push({ code: 'undecided' });
  // The remaining findings concern the mechanistic models.
  if (edgeCount === 0 || chosen === first.flexible) return findings;
  if (model.hasUnidentifiedDirections) findings.push({ code: 'directions-open' });
  if (result.rates[0].probability < MIN_RATE_PROBABILITY)
    findings.push({ code: 'rate-open', rates: result.rates.filter(({ probability }) => probability >= 0.05) });
  if (
    explorer.lastImprovingStart > 4 &&
    2 * explorer.lastImprovingStart > explorer.startCount &&
    fits.testGoodnessOfFit(best).pValue < SIGNIFICANCE_LEVEL
  )
    findings.push({ code: 'restarts-disagree', starts: explorer.startCount, effort });
  return findings;
}

/** Suggests more rows for uncertain links, and faster sampling or an experiment for unoriented ones. */
export function suggestNextSteps(
  { chosen, first, weight, posterior: { edges, links } }: Inference,
  classification: EdgeClassification,
  labeler: NodeLabeler,
  rowCount: number,
): Omit<NextStep, 'text'>[] {
  const { fits, model } = chosen;
  const { n, penalties, parameterByCell } = fits.layout;
  // More rows do not lift a probability that the calibration or another variant holds down.
  const uncertainCells = classification.possible.filter(
    (cell) => !isSelfLoop(n, cell) && links[cell] < 0.9 && weight === 1,
  );
  const steps: Omit<NextStep, 'text'>[] = [];
  if (uncertainCells.length > 0) {
    // The deviance gain of a true edge is linear in the row count, while its penalty is nearly constant.
    const factors = uncertainCells.map((cell) => {
      const penalty = penalties[parameterByCell[cell]] || 10;
      return (penalty + CONFIDENT_SCORE_MARGIN + 2) / Math.max(1, penalty + 2 * log(links[cell] / (1 - links[cell])));
    });
    const requiredRows = rowCount * Math.max(1.5, 1.3 * (sumValues(factors) / factors.length));
    steps.push({
      code: 'more-rows',
      edges: labeler.toEdges(uncertainCells),
      rows: Number(requiredRows.toPrecision(2)),
    } as NextStep);
  }
  const unorientedCells = classification.undirected.toSorted(
    (a, b) => edges[reverseCell(n, b)] - edges[reverseCell(n, a)],
  );
  // Only a model with dynamics between the rows shows that faster sampling would help.
  if (unorientedCells.length > 0 && chosen !== first.flexible && model.timeUnit && model.specification.rate !== 1)
    steps.push({ code: 'faster-sampling', edges: labeler.toEdges(unorientedCells) });
  if (unorientedCells.length > 0) steps.push({ code: 'experiment', edges: [labeler.toEdge(unorientedCells[0])] });
  return steps;
}
