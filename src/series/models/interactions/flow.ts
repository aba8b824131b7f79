import {
  createIdentityMatrix,
  factorizeCholesky,
  type Matrix,
  multiplyTransposedLeft,
  range,
  solvePositiveDefinite,
  sumValues,
  transposeMatrix,
} from '../../numeric/matrix.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { Parameters } from '../layout.ts';
import type { SmoothObjective } from '../objective.ts';
import { InteractionEquations } from './equations.ts';

const ROWS_FOR_JACOBIAN = 150;
/**
 * The fraction of an increment's variance attributed to the trapezoid rule. Without it, spurious terms would fit the
 * discretisation error.
 */
const DISCRETIZATION_ERROR = 0.05;

/**
 * dx/dt = M·x + interaction terms + noise, by the trapezoid rule. The terms include both endpoints of a step, so the
 * density of the later one has the Jacobian I − J/2, where J is the derivative of the right-hand side.
 */
export function createFlowObjective(sample: Sample): SmoothObjective {
  const { n, transitionCount: count, imputedRows: rows } = sample;
  const equations = new InteractionEquations(sample, true, (variance) => DISCRETIZATION_ERROR * variance);
  /** I − J/2 at `state`; at the mean, if it is omitted. */
  const computeJacobian = (parameters: Parameters, state?: Float64Array): Matrix => {
    const matrix = createIdentityMatrix(n);
    for (const [target, { terms }] of equations.regressions.entries()) {
      const values = equations.getTargetSlice(parameters, target);
      for (let k = 0; k < n; k++) matrix[target * n + k] -= values[k] / 2;
      for (let term = n; state && term < terms.length; term++) {
        if (values[term] === 0) continue;
        const [i, k] = terms[term].factors;
        matrix[target * n + i] -= (values[term] / 2) * state[k];
        matrix[target * n + k] -= (values[term] / 2) * state[i];
      }
    }
    return matrix;
  };
  const computeLogSquaredDeterminant = (matrix: Matrix): number =>
    factorizeCholesky(n, multiplyTransposedLeft(n, matrix, matrix));
  return {
    ...equations.objectiveFields,
    cost: 4 * n ** 3 + equations.objectiveFields.cost,
    computeDeviance(parameters, gradient) {
      const mean = computeJacobian(parameters);
      const inverse = transposeMatrix(n, n, mean);
      const deviance =
        equations.computeDeviance(parameters, gradient) -
        count * solvePositiveDefinite(n, multiplyTransposedLeft(n, mean, mean), inverse);
      for (const target of equations.endogenousNodes) {
        const targetGradient = equations.getTargetSlice(gradient, target);
        for (let k = 0; k < n; k++) targetGradient[k] += count * inverse[k * n + target];
      }
      return deviance;
    },
    computeExtraDeviance(parameters) {
      const [{ ends }] = sample.getMoments(1).groups;
      const sampledRows = range(Math.min(count, ROWS_FOR_JACOBIAN)).map(
        (index, _, indices) => ends[Math.floor((index * count) / indices.length)],
      );
      // Antithetic pairs of states, so that the linear term cancels, as it does over all rows.
      const logDeterminants = sampledRows.flatMap((end) => {
        const state = rows.subarray(end * n, (end + 1) * n);
        return [state, state.map((value) => -value)].map((signedState) =>
          computeLogSquaredDeterminant(computeJacobian(parameters, signedState)),
        );
      });
      return (
        count *
          (computeLogSquaredDeterminant(computeJacobian(parameters)) -
            sumValues(logDeterminants) / logDeterminants.length) || 0
      );
    },
    // No unrestricted model includes both endpoints of a step.
    computeMisfit: () => ({ statistic: 0, parameterCount: 0 }),
  };
}
