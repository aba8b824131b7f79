import { drawIndex, type Random } from '../../core/random.ts';
import { sampleNormal } from '../numeric/distributions.ts';
import { computeSpectralRadius, createZeroMatrix, range } from '../numeric/matrix.ts';
import type { SimulationSettings } from './options.ts';
import type { CurveKind } from './types.ts';

const MIN_WEIGHT = 0.3;
const MAX_WEIGHT = 0.9;
const MAX_RADIUS = 0.95;
/** The number of steps per row that discretise a system in continuous time. */
const CONTINUOUS_STEPS_PER_ROW = 20;
const CHILDREN_PER_CONFOUNDER = 3;
/** The range of the autocorrelation of colored noise, from one step to the next. */
const NOISE_POLES = { min: 0.3, max: 0.9 };

/** Bounded functions of the source, so that they cannot destabilize the system. */
const CURVES: Record<CurveKind, (value: number) => number> = {
  'u-shape': (value) => 8 * Math.tanh((value * value) / 8) - 1,
  threshold: (value) => (value > 1 ? 4 : 0),
  saturation: (value) => 2 * Math.tanh(2 * value),
};

export interface Link {
  from: number;
  to: number;
  weight: number;
  /** The lag in steps, minus one; −1 for a contemporaneous effect. */
  lagIndex: number;
  /** The other factor, if the link is an interaction term. */
  interactingNode?: number;
  curve?: CurveKind;
  /** True if `switchRegime` negates the weight. */
  changesSign?: boolean;
}

const applyCurve = (curve: CurveKind | undefined, value: number): number => (curve ? CURVES[curve](value) : value);

const drawWeight = (random: Random): number =>
  (MIN_WEIGHT + (MAX_WEIGHT - MIN_WEIGHT) * random()) * (random() < 0.5 ? -1 : 1);

/** Draws up to CHILDREN_PER_CONFOUNDER distinct targets, each with a weight. */
export function drawEffects(n: number, random: Random): { to: number; weight: number }[] {
  const nodes = range(n);
  return range(Math.min(n, CHILDREN_PER_CONFOUNDER)).map(() => ({
    to: nodes.splice(drawIndex(random, nodes.length), 1)[0],
    weight: drawWeight(random) * 1.3,
  }));
}

/**
 * The spectral radius of the companion matrix of `links`, with `diagonal` added to each self-effect. Stable if below 1.
 */
function computeCompanionRadius(n: number, links: Link[], diagonal: number): number {
  const size = n * (1 + Math.max(0, ...links.map(({ lagIndex }) => lagIndex)));
  const matrix = createZeroMatrix(size);
  for (let index = 0; index < size; index++)
    matrix[index < n ? index * size + index : (index - n) * size + index] = index < n ? diagonal : 1;
  for (const { from, to, weight, lagIndex, interactingNode, curve } of links)
    if (interactingNode === undefined && !curve && lagIndex >= 0) matrix[(lagIndex * n + from) * size + to] += weight;
  for (const { from, to, weight } of links.filter(({ lagIndex }) => lagIndex < 0))
    for (let source = 0; source < size; source++) matrix[source * size + to] += weight * matrix[source * size + from];
  return computeSpectralRadius(size, matrix);
}

/** A random system with a given graph, simulated one step at a time. */
export class SystemSimulator {
  readonly n: number;
  private readonly design: SimulationSettings;
  private readonly random: Random;
  /** In the order of the graph's edges. In continuous time the weights are rates per row. */
  readonly links: Link[];
  readonly stepsPerRow: number;
  /** By node: the mean and standard deviation of the values that replace its equation. */
  readonly interventions = new Map<number, { level: number; deviation: number }>();
  /** The weights of `links` before any subject's deviations. */
  private readonly baseWeights: number[];
  /** Most recent first. Latent confounders follow the measured nodes. */
  private readonly states: Float64Array[];
  private readonly confounderLinks: Link[] = [];
  private readonly size: number;
  /** The innovations of each of `states`. */
  private readonly innovations: Float64Array[];
  /** For each measured node with colored noise, its autocorrelation and its last value. */
  private readonly noiseFilters: { pole: number; value: number }[];

  constructor(n: number, edges: [number, number][], design: SimulationSettings, random: Random) {
    this.n = n;
    this.design = design;
    this.random = random;
    const { continuous, smoothed, hidden, momentary, delay } = design;
    this.stepsPerRow = continuous ? CONTINUOUS_STEPS_PER_ROW : smoothed ? 1 : design.rate;
    let crossEdgeCount = 0;
    this.links = edges.map(([from, to]) => {
      const isSelected = from !== to && crossEdgeCount++ % 2 === 0;
      // Edges are sorted by source, so a contemporaneous edge with from < to closes no cycle.
      const lagIndex = isSelected ? (design.instant && from < to ? -1 : (delay - 1) * this.stepsPerRow) : 0;
      const weight = drawWeight(random);
      const modifiers = isSelected && { curve: design.curve, changesSign: design.break !== undefined };
      return { from, to, weight: from === to && continuous ? -Math.abs(weight) : weight, lagIndex, ...modifiers };
    });
    if (design.products) this.addInteractions();
    this.stabilizeWeights();
    this.baseWeights = this.links.map(({ weight }) => weight);
    this.size = n + hidden + momentary;
    for (let confounder = n; confounder < this.size; confounder++) {
      if (confounder < n + hidden)
        this.confounderLinks.push({ from: confounder, to: confounder, weight: continuous ? 0 : 0.7, lagIndex: 0 });
      for (const effect of drawEffects(n, random))
        this.confounderLinks.push({ from: confounder, ...effect, lagIndex: 0 });
    }
    this.states = range(2 + (delay - 1) * this.stepsPerRow).map(() => new Float64Array(this.size));
    this.innovations = this.states.map((state) => state.slice());
    this.noiseFilters = range(design.colored ? n : 0).map(() => ({
      pole: NOISE_POLES.min + (NOISE_POLES.max - NOISE_POLES.min) * random(),
      value: 0,
    }));
  }

  get state(): Float64Array {
    return this.states[0];
  }

  /** Clears the interventions, and resets each weight to its base plus a normal deviation of scale `spread`. */
  startRecording(spread: number): void {
    this.interventions.clear();
    for (const [index, link] of this.links.entries())
      link.weight = this.baseWeights[index] + (spread > 0 ? spread * sampleNormal(this.random) : 0);
    if (spread > 0) this.stabilizeWeights();
  }

  switchRegime(): void {
    for (const link of this.links) if (link.changesSign) link.weight *= -1;
  }

  private addInteractions(): void {
    for (let node = 0; node < this.n; node++) {
      const [first, second] = this.links.filter(({ from, to }) => to === node && from !== to);
      if (!second) continue;
      [first.interactingNode, second.interactingNode, second.weight] = [second.from, first.from, first.weight];
      // The two links are one term.
      [first.curve, second.curve, second.changesSign] = [undefined, undefined, first.changesSign];
    }
  }

  private stabilizeWeights(): void {
    const { n, links, stepsPerRow } = this;
    const { continuous, smoothed, delay } = this.design;
    // The radius of the absolute weights bounds that of every regime and every knockout.
    const isVarying = this.design.break !== undefined || this.design.knockouts.length > 0;
    const getBoundingLinks = (): Link[] =>
      isVarying ? links.map((link) => ({ ...link, weight: Math.abs(link.weight) })) : links;
    if (!continuous && delay === 1 && !this.design.instant) {
      const scale = Math.min(1, (smoothed ? 0.5 : MAX_RADIUS) / computeCompanionRadius(n, getBoundingLinks(), 0));
      for (const link of links) link.weight *= scale;
      return;
    }
    const getScaledLinks = (): Link[] =>
      getBoundingLinks().map((link) => ({
        ...link,
        lagIndex: Math.floor(link.lagIndex / stepsPerRow),
        weight: link.weight / (continuous ? stepsPerRow : 1),
      }));
    const [diagonal, maxRadius] = continuous ? [1 - 1 / stepsPerRow, 1 - 0.1 / stepsPerRow] : [0, MAX_RADIUS];
    while (computeCompanionRadius(n, getScaledLinks(), diagonal) > maxRadius)
      for (const link of links) link.weight *= 0.9;
  }

  step(): void {
    const { states, random, size, n, design, stepsPerRow, interventions } = this;
    const next = states.pop() as Float64Array;
    const [current] = states;
    const timeStep = design.continuous ? 1 / stepsPerRow : 1;
    const noiseScale = Math.sqrt(timeStep);
    for (let node = 0; node < size; node++) {
      // Skewed innovations make the direction of a contemporaneous effect identifiable.
      let innovation = design.smoothed ? sampleNormal(random) ** 2 - 1 : sampleNormal(random);
      const filter = this.noiseFilters[node];
      if (filter) innovation = filter.value = filter.pole * filter.value + innovation;
      next[node] =
        noiseScale * innovation + (design.continuous && node < n + design.hidden ? (1 - timeStep) * current[node] : 0);
    }
    if (design.shocks) this.innovations.unshift(next.slice());
    for (const { from, to, weight } of this.confounderLinks)
      next[to] += from < n + design.hidden ? timeStep * weight * current[from] : weight * next[from];
    for (const [node, { level, deviation }] of interventions) next[node] = level + deviation * sampleNormal(random);
    const links = interventions.size > 0 ? this.links.filter(({ to }) => !interventions.has(to)) : this.links;
    if (design.smoothed) this.solveEquilibrium(next, links);
    else {
      for (const { from, to, weight, lagIndex, interactingNode, curve } of links) {
        if (lagIndex < 0) continue;
        // Two links share one interaction term, which saturates for large values.
        const source = design.shocks && from !== to ? this.innovations[lagIndex + 1] : states[lagIndex];
        const effect =
          interactingNode === undefined
            ? applyCurve(curve, source[from])
            : 2 * Math.tanh((current[from] * current[interactingNode]) / 2);
        next[to] += timeStep * weight * effect;
      }
      for (const { from, to, weight, lagIndex, curve } of links)
        if (lagIndex < 0) next[to] += weight * applyCurve(curve, next[from]);
    }
    if (design.shocks) this.innovations.pop();
    states.unshift(next);
  }

  /** Replaces the inputs in `state` by the system's equilibrium under them. */
  private solveEquilibrium(state: Float64Array, links: Link[]): void {
    let increment = state.slice();
    for (let iteration = 0; iteration < 20; iteration++) {
      const nextIncrement = new Float64Array(this.size);
      for (const { from, to, weight } of links)
        if (from !== to) nextIncrement[to] += Math.abs(weight) * increment[from];
      for (let node = 0; node < this.n; node++) state[node] += nextIncrement[node];
      increment = nextIncrement;
    }
  }
}
