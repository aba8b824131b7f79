// The multilevel vector autoregression of a panel: the subjects' coefficients of the learned graph, and three networks.

import type { Coroutine } from '../../core/coroutine.ts';
import type { Edge } from '../../core/graph.ts';
import type { Job } from '../learn.ts';
import {
  createIdentityMatrix,
  type Matrix,
  multiplySquare,
  multiplyTransposedLeft,
  multiplyTransposedRight,
  range,
  solvePositiveDefinite,
  sumValues,
} from '../numeric/matrix.ts';
import { buildPanel } from '../preprocessing/panel.ts';
import type { Coefficient } from '../types.ts';
import type { Slope } from './mixed-regression.ts';
import type { Equation, PanelRegressions, Term } from './panel-regressions.ts';
import {
  estimateBetweenCorrelations,
  listPairs,
  poolResidualCorrelations,
  sumOuterProducts,
} from './partial-correlations.ts';
import { summarizeMean, toInterval } from './statistics.ts';
import { type GroupEdge, type GroupNetworks, MAX_NETWORK_VARIABLES } from './types.ts';

/** The endogenous nodes, in the user's order. */
function listResponses({ sample: { panel } }: PanelRegressions): number[] {
  return panel.names.map((name) => panel.nodes.indexOf(name)).filter((node) => !panel.inputs.includes(node));
}

const listFirstLags = (nodes: number[]): Term[] => nodes.map((node) => ({ node, lag: 1 }));

/** `isFisherZ` converts the estimates to correlations. */
function summarizeSlope(edge: Edge, slope: Slope | undefined, subjectCount: number, isFisherZ = false): GroupEdge {
  if (!slope) return { edge, values: new Array(subjectCount).fill(null) };
  const { pooled, shrunken, unpooled } = slope;
  const convert = isFisherZ ? Math.tanh : Number;
  const summary = summarizeMean(pooled.mean, shrunken.filter(Boolean).length - 1, isFisherZ);
  return {
    edge,
    values: unpooled.map((value) => (value === undefined ? null : convert(value))),
    ...summary,
    spread: pooled.spread * (isFisherZ ? 1 - summary.mean ** 2 : 1),
    shrunken: shrunken.map((estimate) => (estimate ? toInterval(estimate, convert) : null)),
  };
}

function* estimateTerm(regressions: PanelRegressions, edge: Edge, lag: number, terms: Term[]): Coroutine<GroupEdge> {
  const { nodes, scales } = regressions.sample.panel;
  const [source, target] = edge.map((name) => nodes.indexOf(name));
  const { slopes } = yield* regressions.fitEquation(target, terms);
  const slope = slopes[terms.findIndex((term) => term.node === source && term.lag === lag)];
  return {
    ...summarizeSlope(edge, slope, regressions.recordingsBySubject.length),
    lag,
    scale: scales[target] / scales[source],
  };
}

/** Each edge at its main lag, given the first lag of all variables and the other terms of the graph. */
export function* estimateGraphEdges(
  regressions: PanelRegressions,
  coefficients: Coefficient[],
): Coroutine<GroupEdge[]> {
  const { n, panel } = regressions.sample;
  const edges = [];
  for (const { edge, delay = 1 } of coefficients) {
    const terms = listFirstLags(n <= MAX_NETWORK_VARIABLES ? range(n) : [panel.nodes.indexOf(edge[1])]);
    for (const parent of coefficients.filter((coefficient) => coefficient.edge[1] === edge[1])) {
      const node = panel.nodes.indexOf(parent.edge[0]);
      for (const lag of [parent.delay ?? 1, ...(parent.lags ?? []).map((entry) => entry.lag)])
        if (!terms.some((term) => term.node === node && term.lag === lag)) terms.push({ node, lag });
    }
    edges.push(yield* estimateTerm(regressions, edge, delay, terms));
  }
  return edges;
}

export function* estimateTemporalNetwork(regressions: PanelRegressions): Coroutine<GroupEdge[]> {
  const { n, panel } = regressions.sample;
  const edges = [];
  for (const source of panel.names)
    for (const target of listResponses(regressions))
      edges.push(yield* estimateTerm(regressions, [source, panel.nodes[target]], 1, listFirstLags(range(n))));
  return edges;
}

/** The means before centering, in the panel's units, of the subjects that have every one of `responses`. */
function computeSubjectMeans(
  job: Job,
  { recordingsBySubject }: PanelRegressions,
  responses: number[],
): { means: number[]; rowCount: number }[] {
  const { n, panel } = job.sample;
  const log = job.findings.find((finding) => finding.code === 'logarithms')?.nodes ?? job.options.log;
  const uncentered = buildPanel(
    job.series,
    { ...job.options, log },
    job.redundantColumns.map(({ node }) => node),
  );
  return recordingsBySubject
    .map((recordings) => {
      const rows = recordings.flatMap(({ start, end }) => range(end - start, start));
      const means = responses.map((node) => {
        // Outliers are NaN in `panel` only.
        const cells = rows.map((row) => row * n + node).filter((cell) => !Number.isNaN(panel.rows[cell]));
        return sumValues(cells.map((cell) => uncentered.rows[cell])) / cells.length / panel.scales[node];
      });
      return { means, rowCount: rows.length };
    })
    .filter(({ means }) => means.every(Number.isFinite));
}

/** (I − A)⁻¹ · Σ · (I − A)⁻ᵀ, for the mean lag-1 coefficients A among `responses` and the residual covariance Σ. */
function computeLongRunCovariance(responses: number[], equations: Equation[], residuals: number[][]): Matrix {
  const size = responses.length;
  const difference = createIdentityMatrix(size).map(
    (value, cell) => value - equations[Math.floor(cell / size)].slopes[responses[cell % size]].pooled.mean.value,
  );
  // M⁻¹ = (MᵀM)⁻¹ · Mᵀ
  const inverse = multiplyTransposedLeft(size, difference, createIdentityMatrix(size));
  solvePositiveDefinite(size, multiplyTransposedLeft(size, difference, difference), inverse);
  const covariance = sumOuterProducts(size, residuals).map((value) => value / residuals.length);
  return multiplyTransposedRight(size, multiplySquare(size, inverse, covariance), inverse);
}

/** Undefined above MAX_NETWORK_VARIABLES, or if fewer than two subjects have consecutive complete rows. */
export function* estimateNetworks(job: Job, regressions: PanelRegressions): Coroutine<GroupNetworks | undefined> {
  const { n, panel } = job.sample;
  if (n > MAX_NETWORK_VARIABLES) return undefined;
  const { recordingsBySubject } = regressions;
  const [responses, terms] = [listResponses(regressions), listFirstLags(range(n))];
  const equations: Equation[] = [];
  for (const target of responses) equations.push(yield* regressions.fitEquation(target, terms));
  if (equations.some(({ slopes }) => slopes.length === 0)) return undefined;
  const size = responses.length;
  const pairEdges = listPairs(size).map(([i, j]): Edge => [panel.nodes[responses[i]], panel.nodes[responses[j]]]);
  const residualsBySubject = recordingsBySubject.map((recordings) =>
    recordings
      .flatMap(({ start, end }) => range(end - start, start))
      .map((row) => equations.map(({ residuals }) => residuals[row]))
      .filter((vector) => vector.every(Number.isFinite)),
  );
  const correlations = yield* poolResidualCorrelations(size, residualsBySubject);
  const subjectMeans = computeSubjectMeans(job, regressions, responses);
  const between = estimateBetweenCorrelations(
    size,
    subjectMeans,
    computeLongRunCovariance(responses, equations, residualsBySubject.flat()),
  );
  return {
    temporal: yield* estimateTemporalNetwork(regressions),
    contemporaneous: pairEdges.map((edge, index) =>
      summarizeSlope(edge, correlations[index], recordingsBySubject.length, true),
    ),
    between: between?.map((estimate, index) => ({
      edge: pairEdges[index],
      ...summarizeMean(estimate, subjectMeans.length - size, true),
    })),
  };
}
