import { checkSystemGraph } from '../core/check-graph.ts';
import { InputError, quote } from '../core/errors.ts';
import { type Graph, indexNodes, toBitMatrix, toEdgeList } from '../core/graph.ts';
import { checkInteger } from '../core/limits.ts';
import { parseOptions } from '../core/options.ts';
import { createSeededRandom } from '../core/random.ts';
import { MAX_VALUES, MAX_VARIABLES } from './limits.ts';
import { sampleNormal } from './numeric/distributions.ts';
import { range } from './numeric/matrix.ts';
import { parseAssignments } from './preprocessing/assignments.ts';
import { matchNames } from './preprocessing/match-names.ts';
import { applyMeasurementModel, DETECTION_LIMIT } from './simulation/measurement.ts';
import { recordingsSchema, type SimulationSettings, simulateSchema } from './simulation/options.ts';
import { SystemSimulator } from './simulation/system.ts';
import {
  OBSERVATION_KINDS,
  type ObservationKind,
  type SimulateOptions,
  type SimulateRecordingsOptions,
  type Simulation,
} from './simulation/types.ts';

/** Steps before the first sample: 0.95 to this power is below 10⁻¹¹. */
const BURN_IN = 500;
const DEFAULT_SPREAD = 0.1;
/** The mean of a variable that is knocked out. It keeps its own noise. */
const KNOCKOUT_LEVEL = -2;

function checkCombination(settings: SimulationSettings): void {
  const { smoothed, samples, subjects } = settings;
  const conflict = (['continuous', 'break', 'curve'] as const).find((name) => settings[name]);
  if (smoothed && conflict)
    throw new InputError(
      `--smoothed and --${conflict} are mutually exclusive: a smoothed system reaches equilibrium between rows. Remove --${conflict}.`,
    );
  if (subjects && settings.knockouts.length > 0)
    throw new InputError('--subjects and --knockouts are mutually exclusive. Remove one.');
  if (settings.spread !== undefined && !subjects) throw new InputError('--spread requires --subjects.');
  if (settings.break) checkInteger(settings.break, 'The row of --break', 2, samples);
}

function resolveObservationKinds(items: string[], nodes: string[]): (ObservationKind | undefined)[] {
  const kindsByNode = new Map<string, ObservationKind>();
  for (const { patterns, kind } of parseAssignments(items, OBSERVATION_KINDS, 'observe'))
    for (const name of matchNames(patterns, nodes, 'observe')) kindsByNode.set(name, kind);
  return nodes.map((name) => kindsByNode.get(name));
}

/** Runs `system` for one recording. `inputColumns` holds the values of the step inputs, by node. */
function runSystem(
  system: SystemSimulator,
  settings: SimulationSettings,
  inputColumns: Map<number, Float64Array>,
): Float64Array[] {
  const { samples, averaged, continuous } = settings;
  const { n, stepsPerRow } = system;
  const setInputs = (row: number): void => {
    for (const [node, column] of inputColumns) system.interventions.set(node, { level: column[row], deviation: 0 });
  };
  setInputs(0);
  for (let step = 0; step < BURN_IN * (continuous ? 4 : 1); step++) system.step();
  const columns = range(n).map(() => new Float64Array(samples));
  for (let row = 0; row < samples; row++) {
    if (row + 1 === settings.break) system.switchRegime();
    setInputs(row);
    for (let step = 1; step <= stepsPerRow; step++) {
      system.step();
      const weight = averaged ? 1 / stepsPerRow : Number(step === stepsPerRow);
      for (let node = 0; weight > 0 && node < n; node++) columns[node][row] += weight * system.state[node];
    }
  }
  return columns;
}

function generateRecordings(graph: Graph, settings: SimulationSettings): Simulation[] {
  const { samples, uneven, subjects, spread = DEFAULT_SPREAD } = settings;
  const { nodes, directed } = checkSystemGraph(graph);
  const n = checkInteger(nodes.length, 'The number of nodes', 1, MAX_VARIABLES);
  const knockouts = [...matchNames(settings.knockouts, nodes, 'knockouts')];
  const recordingCount = subjects ?? 1 + knockouts.length;
  checkInteger(samples, 'The number of samples', 1, Math.floor(MAX_VALUES / n / recordingCount));
  checkCombination(settings);
  const kinds = resolveObservationKinds(settings.observe, nodes);
  const censoredNodes = nodes.filter((_, node) => kinds[node] === 'censored');
  const inputs = [...matchNames(settings.step, nodes, 'step')];
  const edges = toEdgeList(toBitMatrix(directed, indexNodes(nodes)), nodes);
  for (const [from, to] of edges)
    if (inputs.includes(to))
      throw new InputError(
        `The step input ${quote(to)} must have no parent; the graph has ${quote(`${from} -> ${to}`)}.`,
      );
  // The onsets are evenly spaced, so that the inputs are not collinear.
  const inputColumns = new Map(
    inputs.map((name, index) => [
      nodes.indexOf(name),
      new Float64Array(samples).fill(1, Math.floor((samples * (index + 1)) / (inputs.length + 1))),
    ]),
  );
  const random = createSeededRandom(settings.seed);
  const system = new SystemSimulator(
    n,
    edges.map(([from, to]) => [nodes.indexOf(from), nodes.indexOf(to)]),
    settings,
    random,
  );
  return range(recordingCount).map((index) => {
    const targets = index > 0 ? knockouts.slice(index - 1, index) : [];
    system.startRecording(subjects ? spread : 0);
    for (const name of targets) system.interventions.set(nodes.indexOf(name), { level: KNOCKOUT_LEVEL, deviation: 1 });
    const coefficients = system.links.map(({ weight, changesSign, curve }, edgeIndex) => ({
      edge: edges[edgeIndex],
      value: weight,
      ...(changesSign && { valueAfterBreak: -weight }),
      ...(curve && { curve }),
    }));
    const columns = runSystem(system, settings, inputColumns);
    for (const column of subjects ? columns : []) {
      const mean = sampleNormal(random);
      column.set(column.map((value) => value + mean));
    }
    applyMeasurementModel(columns, settings, kinds, random);
    for (const [node, column] of inputColumns) columns[node].set(column);
    const times = uneven > 0 ? range(samples).filter(() => random() >= uneven) : undefined;
    return {
      ...(subjects && { name: `sub-${index + 1}` }),
      ...(knockouts.length > 0 && { name: index > 0 ? `knockout-${targets[0]}` : 'control', targets }),
      nodes,
      columns: times ? columns.map((column) => Float64Array.from(times, (row) => column[row])) : columns,
      ...(times && { times }),
      coefficients,
      ...(censoredNodes.length > 0 && { censoring: { nodes: censoredNodes, limit: DETECTION_LIMIT } }),
    };
  });
}

/**
 * A series from a system with this graph and unit Gaussian noise. Weights are drawn from ±0.3 to 0.9, then scaled down
 * if necessary to a spectral radius of 0.95. One seed gives the same system under every measurement model.
 */
export function simulate(graph: Graph, options: SimulateOptions = {}): Simulation {
  return generateRecordings(graph, { ...parseOptions(simulateSchema, options), knockouts: [] })[0];
}

/** Like `simulate`, for a panel of `subjects`, or for a control recording and one for each of `knockouts`. */
export function simulateRecordings(graph: Graph, options: SimulateRecordingsOptions = {}): Simulation[] {
  return generateRecordings(graph, parseOptions(recordingsSchema, options));
}
