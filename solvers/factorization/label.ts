// Softassign, the graduated assignment of Gold and Rangarajan. A star is the same node in both factors, so their
// product over nodes and their product over stars are isomorphic weighted graphs. Matching the two labels the stars.
import type { Coroutine } from '../../src/core/coroutine.ts';
import type { StarFactors } from './factorize.ts';
import type { FactorizationTuning } from './tuning.ts';
import type { Matrix, Workspace } from './workspace.ts';

/** One relation, between nodes and between stars. */
interface RelationPair {
  nodes: Matrix;
  stars: Matrix;
}

function standardizeValues(values: Float64Array): Float64Array {
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  const variance = values.reduce((sum, value) => sum + (value - mean) * (value - mean), 0) / values.length;
  return values.map((value) => (value - mean) / Math.sqrt(variance + 1e-9));
}

/** Zeroes the diagonal of `relation` and scales it. Returns its row sums and its diagonal, standardized. */
function normalizeRelation(workspace: Workspace, relation: Matrix, scratch: Matrix): Float64Array[] {
  const { size, paddedSize, kernels } = workspace;
  const cells = workspace.getCells(relation);
  const sums = new Float64Array(size);
  const diagonal = new Float64Array(size);
  for (let row = 0; row < size; row++) {
    for (let column = 0; column < size; column++) sums[row] += cells[row * paddedSize + column];
    diagonal[row] = cells[row * paddedSize + row];
    cells[row * paddedSize + row] = 0;
  }
  workspace.centerMatrix(workspace.copy(scratch, relation));
  workspace.scale(relation, Math.sqrt(size / (kernels.computeDotProduct(scratch, scratch) + 1e-9)));
  return [sums, diagonal].map(standardizeValues);
}

/** G^u both ways; having a common child; and having a common parent. The last two agree in full only at rate 2. */
function computeRelationPairs(workspace: Workspace, { parents, ends }: StarFactors): RelationPair[] {
  const [parentsTransposed, endsTransposed] = [parents, ends].map((matrix) =>
    workspace.transpose(workspace.allocateMatrix(), matrix),
  );
  const multiplyMatrices = (a: Matrix, b: Matrix): Matrix => workspace.addProduct(workspace.allocateMatrix(), a, b);
  return [
    { nodes: multiplyMatrices(parentsTransposed, ends), stars: multiplyMatrices(ends, parentsTransposed) },
    { nodes: multiplyMatrices(endsTransposed, parents), stars: multiplyMatrices(parents, endsTransposed) },
    { nodes: multiplyMatrices(parentsTransposed, parents), stars: multiplyMatrices(ends, endsTransposed) },
    { nodes: multiplyMatrices(endsTransposed, ends), stars: multiplyMatrices(parents, parentsTransposed) },
  ];
}

/** Normalizes `relationPairs`, and returns the degree similarity by node and star. */
function computeDegreeSimilarity(workspace: Workspace, relationPairs: RelationPair[]): Matrix {
  const similarity = workspace.allocateMatrix();
  const nodeFeatures = relationPairs.flatMap(({ nodes }) => normalizeRelation(workspace, nodes, similarity));
  const starFeatures = relationPairs.flatMap(({ stars }) => normalizeRelation(workspace, stars, similarity));
  return workspace.fill(similarity, (node, star) => {
    let distance = 0;
    for (let index = 0; index < nodeFeatures.length; index++) {
      const difference = nodeFeatures[index][node] - starFeatures[index][star];
      distance += difference * difference;
    }
    return -distance / nodeFeatures.length;
  });
}

/** Assigns node labels to stars, with a different labeling on each call. */
export class SoftassignLabeler {
  private readonly workspace: Workspace;
  private readonly tuning: FactorizationTuning;
  private readonly stars: StarFactors;
  private readonly rate: number;
  private readonly relationPairs: RelationPair[];
  /** By node and star: the unary score of the match, independent of the neighbors' labels. */
  private readonly prior: Matrix;
  private labelingCount = 0;

  constructor(workspace: Workspace, tuning: FactorizationTuning, stars: StarFactors, rate: number) {
    this.workspace = workspace;
    this.tuning = tuning;
    this.stars = stars;
    this.rate = rate;
    this.relationPairs = computeRelationPairs(workspace, stars);
    this.prior = computeDegreeSimilarity(workspace, this.relationPairs);
    for (const { nodes } of rate > 2 ? this.relationPairs.slice(2) : []) workspace.scale(nodes, tuning.siblingWeight);
  }

  /** Writes to `graph` the edges of the stars under the next labeling. */
  *writeNextLabeling(graph: Matrix): Coroutine {
    const { workspace, tuning, prior } = this;
    const { parents, ends } = this.stars;
    const [assignment, scratch] = [workspace.allocateMatrix(), workspace.allocateMatrix()];
    yield* this.computeAssignment(assignment);
    workspace.addCrossProduct(workspace.clear(graph), parents, workspace.transpose(scratch, assignment));
    // At rate 2 `ends` are the children, and so a second estimate of each edge.
    if (this.rate === 2) workspace.scale(workspace.addProduct(graph, assignment, ends), 0.5);
    // In a sparse graph, a labeling shifted one step along the edges scores nearly as well as the true one. So later
    // labelings penalize the earlier ones, and the most common shift: each star labeled as its parent.
    workspace.kernels.blendMatrices(prior, 1, assignment, -tuning.repeatPenalty);
    if (this.labelingCount++ === 0)
      workspace.kernels.blendMatrices(prior, 1, workspace.transpose(scratch, parents), -tuning.parentPenalty);
  }

  private *computeAssignment(assignment: Matrix): Coroutine {
    const { workspace, tuning, prior } = this;
    const { kernels } = workspace;
    const { softassignRounds, initialInverseTemperature, finalInverseTemperature, damping } = tuning;
    const [scores, centered, partialProduct, transposed] = Array.from({ length: 4 }, () => workspace.allocateMatrix());
    kernels.blendMatrices(assignment, 0, prior, tuning.initialPriorWeight);
    this.applySoftassign(assignment);
    for (let round = 0; round < softassignRounds; round++) {
      // Centering the assignment and the scores removes the relations' row and column effects, and leaves them sparse.
      workspace.centerMatrix(workspace.transpose(centered, assignment));
      workspace.clear(scores);
      for (const { nodes, stars } of this.relationPairs) {
        workspace.addProduct(
          scores,
          nodes,
          workspace.transpose(transposed, workspace.multiplyMatrices(partialProduct, stars, centered)),
        );
        yield* workspace.yieldIfDue();
      }
      // Near a uniform assignment the scores are small, so they are divided by their standard deviation.
      const standardDeviation =
        Math.sqrt(kernels.computeDotProduct(workspace.centerMatrix(scores), scores) + 1e-12) / workspace.size;
      const inverseTemperature =
        initialInverseTemperature + ((finalInverseTemperature - initialInverseTemperature) * round) / softassignRounds;
      kernels.blendMatrices(scores, inverseTemperature / standardDeviation, prior, tuning.priorWeight);
      this.applySoftassign(scores);
      kernels.blendMatrices(assignment, damping, scores, 1 - damping);
    }
  }

  /** Converts `scores` to an approximately doubly stochastic matrix. */
  private applySoftassign(scores: Matrix): void {
    const { workspace } = this;
    workspace.kernels.exponentiateRows(workspace.centerMatrix(scores), workspace.ones);
    for (let step = 0; step < this.tuning.sinkhornSteps; step++) workspace.kernels.applySinkhornStep(scores);
  }
}
