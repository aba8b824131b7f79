/**
 * Parameters of the exact search, each as `[default, min, max]`. None changes the equivalence class. The property tests
 * sample these ranges, so that graphs small enough for brute force exercise the code paths of hard instances.
 */
export const TUNABLES = {
  /** Word operations between pauses. */
  effortPerPause: [400_000, 20, 400_000],

  // Propagation
  /** If two lines allow at most this many witnesses of a constraint, they are counted exactly against all four lines. */
  exactWitnessThreshold: [4, 1, 8],
  /** Tie-break weight: among constraints with similar witness counts, prefer the sparser far endpoint. */
  farEndDensityWeight: [2, 0, 10],
  /** Priority boost of a neighborhood in which all recent conflicts arose. */
  conflictActivityWeight: [3, 0, 10],
  /** Lines with more set bits are not filtered node by node, because the gain is too small. */
  maxFilteredWidth: [200, 2, 200],
  /** Step limit of one clique cover. The default is exact on nearly all sets. */
  maxCoverSteps: [3000, 0, 3000],

  // Stars
  /** Step limit of the star search, run once a node's parents × children are at most this percentage of n². */
  shallowStarSteps: [200, 0, 200],
  shallowStarPercent: [20, 0, 100],
  /** In hard mode, pruning down to this depth saves far more, so the star search gets `deepStarSteps`. */
  maxDeepStarDepth: [2, 0, 6],
  deepStarSteps: [20_000, 0, 20_000],

  // Splitting
  /** A search with no leaf after this many pauses enters hard mode. */
  hardModeAfterPauses: [15, 1, 15],
  /** More leaves indicate a large equivalence class, which the SAT solver enumerates faster than splitting bounds it. */
  mergeLeafThreshold: [8, 0, 50],
  /** A search counts as stalled above `stallLeafThreshold` leaves, and stops at `maxLeaves`. */
  stallLeafThreshold: [32, 0, 1000],
  maxLeaves: [200, 1, 1000],
  /**
   * A branch with at most `smallBranchEdges + smallBranchEdgesPerNode · n` unassigned edges is left to the SAT solver.
   */
  smallBranchEdges: [200, 0, 200],
  smallBranchEdgesPerNode: [10, 0, 10],
  /** Search nodes between checks for a stall in such a branch. */
  smallBranchCheckInterval: [300, 0, 300],
  /**
   * Base pause limits of any search, and of one with mostly deep conflicts. A term that grows with n is added to each.
   */
  basePauses: [3, 0, 100_000],
  maxStalledPauses: [5, 0, 100_000],

  // The portfolio of roots
  rootCount: [8, 1, 8],
  /** Search nodes in a root's first time slice. An easy problem completes within it. */
  initialNodeLimit: [1500, 1, 1500],
  /** A branch is suspended once its root's estimated cost is this multiple of the second best. */
  maxRootCostRatio: [3, 1, 10],

  // Cubes
  /** Minimum pauses, closed branches of one root, and estimated remaining nodes for a search to be parallelized. */
  minParallelPauses: [300, 0, 300],
  minClosedBranches: [14, 0, 14],
  minParallelNodes: [100_000, 0, 100_000],
  /** Pause limit on root selection, which every shard repeats. */
  shardRootPauses: [3000, 0, 3000],
  /** Cube run times vary by a factor of 1,000, so load balancing needs many cubes. */
  cubeCount: [300, 2, 300],
  /** If the cubes exceed their estimated cost by this factor, root selection resumes. */
  maxOverrunFactor: [6, 2, 1000],

  // Lookahead
  /** A line of the kernels is one 64-bit word. */
  maxLookaheadNodes: [64, 0, 64],
  /** Pauses of splitting before lookahead starts. Larger graphs get a multiple. */
  lookaheadAfterPauses: [1, 0, 100],
  /** With fewer unassigned edges the CNF is small, so it is written without waiting for lookahead. */
  minLookaheadEdges: [30, 0, 30],
  /** Limit on the edges probed at each search node. */
  maxLookaheadCandidates: [512, 1, 512],
  /** Within this many conflicts of a leaf, a branch with this many unassigned edges per node is not probed. */
  maxConflictsNearLeaf: [8, 0, 8],
  nearLeafEdgesPerNode: [3, 0, 3],
  /** If the knowledge rejects more of the listed graphs, listing is left to the SAT solver. */
  maxRejectedGraphs: [2000, 0, 2000],
  /** Pause limit on listing the graphs near a known one. */
  maxGuidedPauses: [100, 0, 100],

  // Listing
  /** Blocking clauses slow the solver down, so after this many models enumeration switches to intervals. */
  maxBlockedModels: [8, 0, 32],
  /** A netlist with fewer gates is not worth simplifying. */
  minSimplifiedGates: [300, 0, 300],

  // Factorization search, and the certificate derived from its graph
  /** Pauses without a solution before the factorization search starts. Large graphs get more. */
  factorizationAfterPauses: [100, 0, 100],
  /** Stars with at least this percentage of the maximum weight become cuts, since a refit could make them violate it. */
  cutThresholdPercent: [96, 80, 100],
  /** Maximum violating stars recorded per round and first child. */
  maxCutsPerNode: [400, 1, 400],
  maxCertificateRounds: [60, 1, 60],
  /** More labelings indicate symmetries, which the SAT solver enumerates faster. */
  maxLabelings: [200, 1, 1000],
} as const;

export type Tuning = Record<keyof typeof TUNABLES, number>;

/** The values in force. Only tests change them. */
export const tuning = Object.fromEntries(Object.entries(TUNABLES).map(([name, [value]]) => [name, value])) as Tuning;
