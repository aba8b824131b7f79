import { createSeededRandom } from '../../src/core/random.ts';
import { sampleNormal } from '../../src/series/numeric/distributions.ts';
import { runMsl } from '../support/command.ts';

/** `'AB BC'` is A -> B and B -> C. */
const parseEdges = (text) => text.split(' ').map((edge) => [...edge]);
export const createGraph = (nodes, edges) => ({ nodes: [...nodes], directed: parseEdges(edges) });
export const formatEdges = (edges) =>
  edges
    .map((edge) => edge.join(''))
    .sort()
    .join(' ');
export const removeSelfLoops = (edges) => edges.filter(([from, to]) => from !== to);
export const getDiagnosticCodes = ({ diagnostics }) => diagnostics.map(({ code }) => code);
export const findDiagnostic = ({ diagnostics }, expectedCode) => diagnostics.find(({ code }) => code === expectedCode);
export const findCoefficient = ({ coefficients }, text) => coefficients.find(({ edge }) => edge.join('') === text);
export const getProbability = ({ nodes, probabilities }, [from, to]) =>
  probabilities[nodes.indexOf(from)][nodes.indexOf(to)];
export const sumValues = (values) => values.reduce((total, value) => total + value, 0);
export const computeFraction = (values, predicate) => values.filter(predicate).length / values.length;

export function createNormalSampler(seed) {
  const random = createSeededRandom(seed);
  return () => sampleNormal(random);
}

/**
 * A linear system with weights such as `{ AB: 0.5 }` and unit noise, implemented independently of `simulate`. `inputs`
 * fixes a node's value at each step.
 */
export function simulateLinear(weights, { rows = 1000, rate = 1, seed = 1, inputs = {}, nodes = undefined } = {}) {
  const names = [...(nodes ?? new Set(Object.keys(weights).join('')))].sort();
  const drawNormal = createNormalSampler(seed);
  const columns = names.map(() => []);
  let state = Object.fromEntries(names.map((name) => [name, 0]));
  for (let step = -100; step < rows * rate; step++) {
    const computeNext = (to) =>
      inputs[to]?.(step) ?? sumValues(names.map((from) => (weights[from + to] ?? 0) * state[from])) + drawNormal();
    state = Object.fromEntries(names.map((to) => [to, computeNext(to)]));
    if (step >= 0 && step % rate === 0) for (const [index, name] of names.entries()) columns[index].push(state[name]);
  }
  return { nodes: names, columns };
}

export const formatTrueEdges = (weights) => Object.keys(weights).sort().join(' ');

export const mapCells = (series, transform) => ({
  ...series,
  columns: series.columns.map((column, node) => Array.from(column, (value, row) => transform(value, row, node))),
});

/**
 * A system with the effects of each edge by lag, such as `{ AB: [0.5, 0, 0.3] }`, and unit noise. An effect at lag 0
 * must point to a later node.
 */
export function simulateLags(effects, { rows = 400, seed = 1 } = {}) {
  const nodes = [...new Set(Object.keys(effects).join(''))].sort();
  const drawNormal = createNormalSampler(seed);
  const columns = nodes.map(() => []);
  for (let row = 0; row < rows + 100; row++) {
    for (const [target, to] of nodes.entries()) {
      const terms = nodes.flatMap((from, source) =>
        (effects[from + to] ?? []).map((effect, lag) => effect * (columns[source][row - lag] ?? 0)),
      );
      columns[target].push(sumValues(terms) + drawNormal());
    }
  }
  return { nodes, columns: columns.map((column) => column.slice(100)) };
}

export const formatCsv = ({ nodes, columns }) =>
  [nodes, ...Array.from(columns[0], (_, row) => columns.map((column) => column[row]))].join('\n');

/** The result of `msl learn --json` on `series`. */
export const runLearnCommand = (series, ...flags) =>
  JSON.parse(runMsl(['learn', '-', '--json', ...flags], { input: formatCsv(series) }).stdout);

/** The sure edges between different nodes that are not keys of `weights`. */
export const listFalseSureEdges = ({ sure }, weights) =>
  removeSelfLoops(sure).filter((edge) => !(edge.join('') in weights));
