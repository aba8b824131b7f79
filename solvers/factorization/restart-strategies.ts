import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine, GraphSearch } from '../../src/core/coroutine.ts';
import type { EdgeBounds } from '../../src/core/problem.ts';
import type { Random } from '../../src/core/random.ts';
import { createBoundedParameters, GradientDescent } from './descent.ts';
import type { Evidence } from './evidence.ts';
import { factorizeEvidence } from './factorize.ts';
import { fitRelaxedGraph } from './fit.ts';
import { SoftassignLabeler } from './label.ts';
import type { DescentParameters, FactorizationTuning } from './tuning.ts';
import type { Matrix, Workspace } from './workspace.ts';

/** Strategies that each produce graphs within the bounds that approximately fit the evidence. */
export class RestartStrategies {
  private readonly workspace: Workspace;
  private readonly tuning: FactorizationTuning;
  private readonly random: Random;
  private readonly lowerBounds: Matrix;
  private readonly upperBounds: Matrix;

  constructor(workspace: Workspace, tuning: FactorizationTuning, random: Random, { certain, possible }: EdgeBounds) {
    this.workspace = workspace;
    this.tuning = tuning;
    this.random = random;
    this.lowerBounds = workspace.fromGraph(certain);
    this.upperBounds = workspace.fromGraph(possible);
  }

  /** Factorizes `evidence[0]`, and yields one graph per labeling of its stars. */
  *searchFromStars(evidence: Evidence[], parameters: DescentParameters, stepCount: number): GraphSearch {
    const { workspace, tuning, random } = this;
    const [primaryEvidence] = evidence;
    if (primaryEvidence.rate === 1) return;
    const drawInitialValue = (): number => (random() * 2 * tuning.initialDegree) / workspace.size;
    const stars = {
      parents: workspace.fill(workspace.allocateMatrix(), drawInitialValue),
      ends: workspace.fill(workspace.allocateMatrix(), drawInitialValue),
    };
    yield* workspace.runInScope(
      factorizeEvidence(new GradientDescent(workspace, tuning, parameters, stepCount), stars, primaryEvidence),
    );
    const labeler = new SoftassignLabeler(workspace, tuning, stars, primaryEvidence.rate);
    const edges = workspace.allocateMatrix();
    for (let labelingIndex = 0; labelingIndex < tuning.labelingCount; labelingIndex++) {
      yield* workspace.runInScope(labeler.writeNextLabeling(edges));
      yield yield* workspace.runInScope(this.fitAndRound(edges, evidence, tuning.refitDescent, tuning.refitSteps));
    }
  }

  /** With self-loops each star contains its own node, so gradient descent from the identity needs no labeling. */
  *searchFromSelfLoops(evidence: Evidence[]): GraphSearch {
    const { workspace, tuning } = this;
    const selfLoops = workspace.fill(workspace.allocateMatrix(), (from, to) => Number(from === to));
    yield yield* this.fitAndRound(selfLoops, evidence, tuning.selfLoopDescent, tuning.selfLoopSteps);
  }

  /** Removes the edges of random nodes from `graph` and refits them, which undoes swaps that no single flip can. */
  *searchByRebuilding(evidence: Evidence[], graph: BitMatrix): GraphSearch {
    const { workspace, tuning, random } = this;
    const retainedFlags = Array.from({ length: workspace.size }, () => random() >= tuning.rebuildFraction);
    const edges = workspace.fill(workspace.allocateMatrix(), (from, to) =>
      Number(graph.has(from, to) && (from === to || (retainedFlags[from] && retainedFlags[to]))),
    );
    yield yield* this.fitAndRound(edges, evidence, tuning.refitDescent, tuning.rebuildSteps);
  }

  private *fitAndRound(
    edges: Matrix,
    evidence: Evidence[],
    parameters: DescentParameters,
    stepCount: number,
  ): Coroutine<BitMatrix> {
    const { workspace, tuning } = this;
    yield* fitRelaxedGraph(
      new GradientDescent(workspace, tuning, parameters, stepCount),
      createBoundedParameters(workspace, edges, this.lowerBounds, this.upperBounds),
      evidence,
    );
    return workspace.toGraph(edges, tuning.threshold);
  }
}
