import type { Coroutine } from '../../src/core/coroutine.ts';
import type { BoundedParameters, GradientDescent } from './descent.ts';
import type { Evidence } from './evidence.ts';

/** Fits a graph with real-valued edges to all `evidence`, in place. It repairs a partially correct graph. */
export function* fitRelaxedGraph(descent: GradientDescent, graph: BoundedParameters, evidence: Evidence[]): Coroutine {
  const { workspace } = descent;
  const { values: edges, gradient } = graph;
  const maxRate = Math.max(...evidence.map(({ rate }) => rate));
  /** The powers of the graph, from the first. */
  const walks = Array.from({ length: maxRate }, (_, index) => (index === 0 ? edges : workspace.allocateMatrix()));
  const [derivatives, forks, firstStepDerivatives, transposed] = Array.from({ length: 4 }, () =>
    workspace.allocateMatrix(),
  );

  const backpropagateEvidence = ({ rate, directed, bidirected }: Evidence): void => {
    workspace.clear(forks);
    for (let index = 0; index < rate - 1; index++) workspace.addCrossProduct(forks, walks[index], walks[index]);
    descent.computeDerivatives(forks, bidirected);
    descent.computeDerivatives(workspace.copy(derivatives, walks[rate - 1]), directed);
    // A walk is a first step and a shorter walk. First-step derivatives are summed transposed, sparse factor first.
    workspace.clear(firstStepDerivatives);
    for (let index = rate - 2; index >= 0; index--) {
      workspace.addProduct(firstStepDerivatives, walks[index], workspace.transpose(transposed, derivatives));
      workspace.addCrossProduct(workspace.clear(transposed), edges, derivatives);
      workspace.addProduct(workspace.copy(derivatives, transposed), walks[index], forks);
    }
    workspace.kernels.blendMatrices(gradient, 1, derivatives, 1);
    workspace.kernels.blendMatrices(gradient, 1, workspace.transpose(transposed, firstStepDerivatives), 1);
  };

  yield* descent.runDescent([graph], () => {
    for (let index = 1; index < maxRate; index++) workspace.multiplyMatrices(walks[index], edges, walks[index - 1]);
    for (const rateEvidence of evidence) backpropagateEvidence(rateEvidence);
  });
}
