import { sumValues } from '../../numeric/matrix.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { SmoothObjective } from '../objective.ts';
import { computeVarianceFloor } from '../penalties.ts';
import { InteractionEquations } from './equations.ts';

/**
 * Regresses each row on the previous rows and their interaction terms. Tested against the regression with all terms.
 */
export function createMapObjective(sample: Sample): SmoothObjective {
  const equations = new InteractionEquations(sample, false, (variance, target) =>
    computeVarianceFloor(sample, target, variance),
  );
  const { endogenousNodes, regressions } = equations;
  const minDeviance = sumValues(
    endogenousNodes.map((target) =>
      equations.computeTargetDeviance(target, regressions[target].minResidualVariance ?? Infinity),
    ),
  );
  const termCount = sumValues(endogenousNodes.map((target) => regressions[target].terms.length));
  const bartlettFactor = 1 - termCount / endogenousNodes.length / sample.transitionCount / 2;
  return {
    ...equations.objectiveFields,
    computeDeviance: (parameters, gradient) => equations.computeDeviance(parameters, gradient),
    computeMisfit: (parameters) =>
      minDeviance < Infinity
        ? {
            statistic: bartlettFactor * (equations.computeDeviance(parameters, parameters.slice()) - minDeviance),
            parameterCount: termCount,
          }
        : { statistic: 0, parameterCount: 0 },
  };
}
