// The Gibbs sampler of the distributed-lag model against exact enumeration on three variables.
import { CholeskyDecomposition, inverse, Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { runSynchronously } from '../../src/core/coroutine.ts';
import { createSeededRandom } from '../../src/core/random.ts';
import { SearchConstraints } from '../../src/series/models/constraints.ts';
import { LagSampler } from '../../src/series/models/distributed-lag/sampler.ts';
import { createTermTable } from '../../src/series/models/distributed-lag/terms.ts';
import { createNormalSampler, sumValues } from './support.ts';

const NODES = ['A', 'B', 'C'];
const PAIRS = NODES.flatMap((from) => NODES.map((to) => from + to));
const [ROW_COUNT, LAG_COUNT] = [40, 2];
const WIDTH = LAG_COUNT + 2;
const SHAPE = { lagCount: LAG_COUNT, features: [] };
const TERM_TABLE = createTermTable(NODES.length, SHAPE);
const SWEEP_COUNT = 16_000;
/** The Monte Carlo error. The sampler's factor for a sign is a normal approximation given the other parents. */
const TOLERANCE = { exact: 0.01, counted: 0.03, sign: 0.04 };

/** For each variable, the columns of its lags 0 to 2 and of its innovation. The effects are weak, so most edges are uncertain. */
function simulateDesign() {
  const drawNormal = createNormalSampler(3);
  const [values, rows] = [Array(LAG_COUNT).fill([0, 0, 0]), []];
  while (rows.length < ROW_COUNT) {
    const [previous, earlier] = [values.at(-1), values.at(-2)];
    const innovations = NODES.map(drawNormal);
    const a = 0.4 * previous[0] + innovations[0];
    const b = 0.4 * a + 0.3 * previous[0] + innovations[1];
    const current = [a, b, 0.3 * previous[2] + 0.4 * b - 0.3 * earlier[1] + 0.4 * a + innovations[2]];
    values.push(current);
    rows.push(NODES.flatMap((_, node) => [current[node], previous[node], earlier[node], innovations[node]]));
  }
  return new Matrix(rows);
}

const design = simulateDesign();

/** P(T < bound) for Student's t with `ROW_COUNT` degrees of freedom, by the midpoint rule. */
function computeStudentCdf(bound) {
  const points = Array.from({ length: 2000 }, (_, index) => (index - 999.5) / 100);
  const sumDensities = (values) => sumValues(values.map((t) => (1 + (t * t) / ROW_COUNT) ** (-(ROW_COUNT + 1) / 2)));
  return sumDensities(points.filter((t) => t < bound)) / sumDensities(points);
}

/**
 * The prior times the marginal likelihood of `target` with one term for each source, from the covariance of its rows:
 * y ~ N(0, σ²(I + XDXᵀ)) and p(σ²) ∝ 1/σ². `signs` truncates the prior of the sum over an edge's lags.
 */
function computeWeight(target, terms, signs) {
  const columns = terms.flatMap((term, source) => term.columns.map((column) => source * WIDTH + column));
  const response = design.getColumnVector(target * WIDTH);
  let weight = Math.exp(sumValues(terms.map(({ logPrior }) => logPrior)));
  if (columns.length === 0) return weight * (response.dot(response) / ROW_COUNT) ** (-ROW_COUNT / 2);
  const predictors = design.subMatrixColumn(columns);
  const prior = Matrix.diag(terms.flatMap(({ precisions }) => precisions.map((precision) => 1 / precision)));
  const cholesky = new CholeskyDecomposition(
    symmetrize(Matrix.eye(ROW_COUNT).add(predictors.mmul(prior).mmul(predictors.transpose()))),
  );
  const variance = response.dot(cholesky.solve(response)) / ROW_COUNT;
  weight *= variance ** (-ROW_COUNT / 2) / Matrix.rowVector(cholesky.lowerTriangularMatrix.diag()).product();
  for (const [source, { lagCount }] of terms.entries()) {
    const sign = signs[NODES[source] + NODES[target]];
    if (!sign || lagCount === 0) continue;
    const contrast = Matrix.columnVector(
      columns.map((column) => Number(Math.floor(column / WIDTH) === source && column % WIDTH <= LAG_COUNT)),
    );
    const projection = inverse(predictors.transpose().mmul(predictors).add(inverse(prior))).mmul(contrast);
    const mean = projection.dot(predictors.transpose().mmul(response));
    weight *= 2 * computeStudentCdf((sign * mean) / Math.sqrt(variance * projection.dot(contrast)));
  }
  return weight;
}

const symmetrize = (matrix) => Matrix.add(matrix, matrix.transpose()).div(2);
const listCombinations = ([first, second, third]) =>
  first.flatMap((a) => second.flatMap((b) => third.map((c) => [a, b, c])));

/** The choices of terms for `target`, merged by their edges and contemporaneous pairs. */
function listParentSets(target, signs) {
  const parentSets = new Map();
  const choices = NODES.map((_, source) => (source === target ? TERM_TABLE.self : TERM_TABLE.cross));
  for (const terms of listCombinations(choices)) {
    const listPairs = (predicate) =>
      NODES.flatMap((from, source) => (predicate(terms[source]) ? from + NODES[target] : []));
    const edges = listPairs(({ lagCount }) => lagCount > 0);
    const contemporaneous = listPairs(({ columns }) => columns.includes(0) || columns.includes(WIDTH - 1));
    parentSets.getOrInsert(`${edges} ${contemporaneous}`, { edges, contemporaneous, weight: 0 }).weight +=
      computeWeight(target, terms, signs);
  }
  return [...parentSets.values()];
}

const CYCLES = ['AB BA', 'AC CA', 'BC CB', 'AB BC CA', 'AC CB BA'].map((cycle) => cycle.split(' '));
const parentSetCache = new Map();

/** `getPriorFactor` maps the edges of a graph to the factor by which the knowledge multiplies its prior. */
function enumeratePosterior(getPriorFactor = (_edges) => 1, signs = {}) {
  const sums = { edges: PAIRS.map(() => 0), links: PAIRS.map(() => 0) };
  let totalWeight = 0;
  const choices = parentSetCache.getOrInsertComputed(JSON.stringify(signs), () =>
    NODES.map((_, target) => listParentSets(target, signs)),
  );
  for (const parentSets of listCombinations(choices)) {
    const [edges, contemporaneous] = ['edges', 'contemporaneous'].map((key) => parentSets.flatMap((set) => set[key]));
    if (CYCLES.some((cycle) => cycle.every((pair) => contemporaneous.includes(pair)))) continue;
    const weight = parentSets.reduce((product, set) => product * set.weight, Number(getPriorFactor(edges)));
    totalWeight += weight;
    for (const [cell, pair] of PAIRS.entries()) {
      if (edges.includes(pair)) sums.edges[cell] += weight;
      if (edges.includes(pair) || edges.includes(pair[1] + pair[0])) sums.links[cell] += weight;
    }
  }
  return [...sums.edges, ...sums.links].map((sum) => sum / totalWeight);
}

function samplePosterior(knowledge, start) {
  const matrix = Float64Array.from(design.transpose().mmul(design).div(ROW_COUNT).to1DArray());
  const input = {
    moments: {
      n: NODES.length,
      shape: SHAPE,
      pools: NODES.map(() => ({ matrix, share: 1 })),
      experiments: [],
      scales: [1, 1, 1],
    },
    rowCount: ROW_COUNT,
    inputCount: 0,
    constraints: new SearchConstraints({ nodes: NODES, directed: [] }, [knowledge]),
    start: start.map((pair) => PAIRS.indexOf(pair)),
  };
  const { edges, links } = runSynchronously(new LagSampler(input, createSeededRandom(1)).samplePosterior(SWEEP_COUNT));
  return [...edges, ...links];
}

const computeMaxDifference = (first, second) => Math.max(...first.map((value, k) => Math.abs(value - second[k])));

test('the probabilities of edges and links are those of exact enumeration', () => {
  const expected = enumeratePosterior();
  expect(expected.filter((probability) => probability > 0.1 && probability < 0.9).length).toBeGreaterThan(8);
  expect(computeMaxDifference(samplePosterior({}, []), expected)).toBeLessThan(TOLERANCE.exact);
});

test.each([
  {
    knowledge: { forbid: ['A -> B', 'C -> C'], require: ['C -> A'] },
    start: ['CA'],
    tolerance: TOLERANCE.exact,
    getPriorFactor: (edges) => !edges.includes('AB') && !edges.includes('CC') && edges.includes('CA'),
  },
  { knowledge: { negative: ['A -> B'] }, signs: { AB: -1 }, tolerance: TOLERANCE.sign },
  { knowledge: { positive: ['B -> A'] }, signs: { BA: 1 }, tolerance: TOLERANCE.sign },
  {
    knowledge: { rules: [{ atMost: 1, of: ['A -> B', 'B -> C', 'A -> C'] }] },
    getPriorFactor: (edges) => edges.filter((edge) => ['AB', 'BC', 'AC'].includes(edge)).length <= 1,
  },
  {
    knowledge: { prefer: [{ rule: { all: ['B -> A', 'C -> B'] }, weight: 2 }] },
    getPriorFactor: (edges) => (edges.includes('BA') && edges.includes('CB') ? Math.exp(2) : 1),
  },
])(
  'they also agree under the knowledge of case %#',
  ({ knowledge, start = [], getPriorFactor, signs, tolerance = TOLERANCE.counted }) => {
    const expected = enumeratePosterior(getPriorFactor, signs);
    expect(computeMaxDifference(expected, enumeratePosterior())).toBeGreaterThan(2 * tolerance);
    expect(computeMaxDifference(samplePosterior(knowledge, start), expected)).toBeLessThan(tolerance);
  },
);
