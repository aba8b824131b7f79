// At rate u the directed edges are G · Y and the bidirected ones Yᵀ · Y, where Y = G^(u−1). Both are sums over the
// middle node, and invariant to its label. So the two factors can be fitted independently, up to a permutation.
import type { Coroutine } from '../../src/core/coroutine.ts';
import { createBoundedParameters, type GradientDescent } from './descent.ts';
import type { Evidence } from './evidence.ts';
import type { Matrix } from './workspace.ts';

/** Row s of each factor belongs to one unlabeled node: its parents, and the targets of its walks of u − 1 steps. */
export interface StarFactors {
  parents: Matrix;
  ends: Matrix;
}

/** Fits the stars to the evidence, in place. */
export function* factorizeEvidence(
  descent: GradientDescent,
  { parents, ends }: StarFactors,
  evidence: Evidence,
): Coroutine {
  const { workspace } = descent;
  const parentParameters = createBoundedParameters(workspace, parents);
  const endParameters = createBoundedParameters(workspace, ends);
  const derivatives = workspace.allocateMatrix();
  const transposed = workspace.allocateMatrix();
  yield* descent.runDescent([parentParameters, endParameters], () => {
    descent.computeDerivatives(
      workspace.addCrossProduct(workspace.clear(derivatives), parents, ends),
      evidence.directed,
    );
    workspace.addProduct(parentParameters.gradient, ends, workspace.transpose(transposed, derivatives));
    workspace.addProduct(endParameters.gradient, parents, derivatives);
    descent.computeDerivatives(
      workspace.addCrossProduct(workspace.clear(derivatives), ends, ends),
      evidence.bidirected,
    );
    workspace.addProduct(endParameters.gradient, ends, derivatives);
  });
}
