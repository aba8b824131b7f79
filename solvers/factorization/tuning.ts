/** The likelihood and step parameters of one gradient descent. */
export interface DescentParameters {
  /** A pair with one witness of weight 1 is implied with probability 1 − e^−gain. */
  gain: number;
  /** The assumed probabilities that an implied pair is not measured, and that a non-implied pair is. */
  falseNegativeRate: number;
  falsePositiveRate: number;
  /** The root mean squares of a cell's gradient step and of its noise, in units of √(value + `floor`). */
  stepSize: number;
  noise: number;
  floor: number;
  /** Multiplicative and additive shrinkage of each cell per step, which keeps matrices sparse and products fast. */
  decay: number;
  shrink: number;
}

/** Parameters of the factorization search. They affect its run time, never whether a graph is accepted. */
export const DEFAULT_TUNING = {
  /** Step counts of a short factorization and of the first long one, and the growth factor of the long ones. */
  shortSteps: 300,
  longSteps: 600,
  stepGrowthFactor: 1.3,
  /** A factorization starts from random cells that sum to about this in a row. */
  initialDegree: 2,
  /** Maximum ratio of the steps in short runs to the steps in long runs. */
  maxShortRunRatio: 4,
  /** For long factorizations: low assumed error rates, as dense graphs need. */
  longDescent: {
    gain: 3,
    falseNegativeRate: 0.003,
    falsePositiveRate: 0.003,
    stepSize: 0.3,
    noise: 0.2,
    floor: 0.01,
    decay: 0.055,
    shrink: 0.0027,
  } as DescentParameters,
  /** For short factorizations: higher assumed error rates. */
  shortDescent: {
    gain: 2,
    falseNegativeRate: 0.18,
    falsePositiveRate: 0.004,
    stepSize: 0.35,
    noise: 0.19,
    floor: 0.012,
    decay: 0.043,
    shrink: 0.01,
  } as DescentParameters,
  /** For a labeled graph, whose matrix powers would amplify larger steps. */
  refitDescent: {
    gain: 1.2,
    falseNegativeRate: 0.05,
    falsePositiveRate: 0.02,
    stepSize: 0.3,
    noise: 0.04,
    floor: 0.005,
    decay: 0.008,
    shrink: 0.0045,
  } as DescentParameters,
  refitSteps: 120,
  /** For a descent from the identity matrix, where nearly all pairs are initially unexplained. */
  selfLoopDescent: {
    gain: 1.3,
    falseNegativeRate: 0.22,
    falsePositiveRate: 0.18,
    stepSize: 0.55,
    noise: 0.07,
    floor: 0.002,
    decay: 0.006,
    shrink: 0.0034,
  } as DescentParameters,
  selfLoopSteps: 300,
  /** Above this node count `floor` scales as 1/n, or the noise of the many zero cells would sum to false witnesses. */
  maxFullFloorNodes: 100,
  /** Over this final fraction of a descent, the noise falls to 0 and `stepSize` is scaled down to `finalStepScale`. */
  cooldownFraction: 0.15,
  finalStepScale: 0.3,
  /** Rounds of softassign, and Sinkhorn steps in each. */
  softassignRounds: 30,
  sinkhornSteps: 3,
  /** Inverse temperature of the first and last round, relative to the standard deviation of the scores. */
  initialInverseTemperature: 1.3,
  finalInverseTemperature: 3,
  /** The fraction of the previous assignment that each round retains. */
  damping: 0.3,
  /** Weight of the degree similarity, in the initial assignment and in each round. */
  initialPriorWeight: 0.5,
  priorWeight: 1.2,
  /** Weight of common parents and children relative to walks, above rate 2. */
  siblingWeight: 0.2,
  /** Labelings per factorization, and the penalties on repeating an earlier label and on taking a parent's label. */
  labelingCount: 3,
  repeatPenalty: 1,
  parentPenalty: 1.5,
  /** Consecutive rebuilds of the best graph, the fraction of nodes whose edges are removed, and the steps of each. */
  rebuildCount: 3,
  rebuildFraction: 0.15,
  rebuildSteps: 80,
  /** Approximately this fraction of the candidates, those of lowest cost, is refined by annealing. */
  refineFraction: 0.2,
  /** A cell above this becomes an edge. */
  threshold: 0.35,
};

export type FactorizationTuning = typeof DEFAULT_TUNING;
