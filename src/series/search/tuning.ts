/** The constants of the search. */
export const TUNING = {
  /**
   * The lasso weight for a random start, in deviance per standard error. A much larger one stops the descent at sparse
   * local optima.
   */
  weakLasso: 1.5,
  /** The same for random restarts. The true matrix root of a high rate has large coefficients, which a stronger one hides. */
  restartLasso: 0.45,
  /** The fractions of `weakLasso` that such a descent applies first. */
  lassoPath: [0.12, 0.36],
  /**
   * The lasso weight for the default start, which is near the optimum. Not used for models with components, whose
   * coefficients are less certain.
   */
  strongLasso: 3.5,
  /** Above this row count, both weights grow with its square root. */
  referenceRowCount: 800,
  /** The adaptive lasso of the second descent: its weight is this at zero, and halves at one standard error. */
  adaptiveLasso: 8,
  /** Excluded edges that the quadratic approximation covers: max(minCandidates, candidatesPerNode · n). */
  minCandidates: 100,
  candidatesPerNode: 1.5,
  /** The step for the Hessian, in standard errors. */
  hessianStep: 1e-3,
  /** A curvature below this, where 2 is typical, means that a parameter is unidentified. */
  minCurvature: 1e-4,
  /** Inverting a Hessian and sweeping it through a search takes about as long as this many multiplications per size³. */
  sweepCost: 10,
  /** A Hessian that costs more multiplications than this is computed once and reused for subsequent fits. */
  hessianReuseCost: 3e10,
  /** The number of single moves that are refitted if the greedy sequence of moves gives no improvement. */
  maxRefittedMoves: 4,
  /** What a stepwise search is expected to gain at most: per node at its start, and later as a multiple of its last gain. */
  maxStepwiseGainPerNode: 5,
  maxRemainingGainRatio: 2,
  /** Graphs within this much of the best score are rivals: the odds against them are under 20 to 1. */
  rivalMargin: 6,
  /** The reduction of a self-loop's penalty if all other variables have one. */
  selfLoopBonus: 4,
  /** Fits that score this much worse than the best are not cached. */
  cacheMargin: 30,
  /**
   * An adequate fit has a larger p-value than this, uses at most `maxMomentFraction` of the moments of two rows, and
   * has at most `maxSparseDegree` terms per node.
   */
  minAdequatePValue: 0.01,
  /** The excess χ² that such a fit may have, per pair of nodes. */
  excessChiSquarePerPair: 0.15,
  maxMomentFraction: 0.36,
  maxSparseDegree: 4.5,
  /** The maximum number of edges per node of a graph that is transferred to a richer model. */
  maxTransferDegree: 3,
  /** In multiplications: the interval between yields, and the overhead of an evaluation per call and per parameter. */
  yieldInterval: 5e6,
  callCost: 5000,
  parameterCost: 150,
};
