import { factorizeCovariance } from '../../effects/statistics.ts';
import type { SystemDraw } from '../../effects/types.ts';
import { AutodiffTape } from '../../numeric/autodiff.ts';
import type { Parameters } from '../layout.ts';
import type { Model } from '../model.ts';
import { type LinearModelPlan, recordSystem } from './objective.ts';

/** Returns a function that evaluates the system's matrices, on a tape of their own. */
function compileMatrices(plan: LinearModelPlan) {
  const tape = new AutodiffTape();
  const input = tape.createVariable(1, plan.layout.size);
  const { system, componentMatrices } = recordSystem(tape, input, plan);
  const measurementNoise = tape.createVariable(plan.layout.n);
  for (const [index, component] of plan.components.entries())
    component.addMeasurementNoise?.(tape, measurementNoise, componentMatrices[index]);
  return (parameters: Parameters) => {
    tape.beginPass(input, parameters);
    tape.runForward(0);
    return {
      size: system.transition.rows,
      transition: tape.readMatrix(system.transition),
      noise: tape.readMatrix(system.noise),
      measurementNoise: tape.readMatrix(measurementNoise),
    };
  };
}

export function createSystemExporter(plan: LinearModelPlan): NonNullable<Model['exportSystem']> {
  const { layout, blocks, context } = plan;
  const { stepsPerRow, isContinuous } = context.discretization;
  const { averaged, shocks, hidden = 0 } = context.specification.components;
  const { n } = layout;
  let computeMatrices: ReturnType<typeof compileMatrices> | undefined;
  return (parameters) => {
    computeMatrices ??= compileMatrices(plan);
    const { size, transition, noise, measurementNoise } = computeMatrices(parameters);
    // What remains without the variables' own noise is that of the latent states.
    const offset = layout.getOffset(blocks[0][1].name);
    const latentNoise = computeMatrices(parameters.slice().fill(-Infinity, offset, offset + n)).noise;
    const ownNoise = noise.map((value, cell) => value - latentNoise[cell]);
    const terms: SystemDraw['terms'] = [];
    for (let cell = 0; cell < transition.length; cell++)
      if (transition[cell] !== 0) terms.push([Math.floor(cell / size), cell % size, 1, transition[cell]]);
    return {
      shape: {
        stateCount: size,
        stepsPerRow,
        isContinuous,
        isAveraged: averaged > 0,
        innovationOffset: shocks ? n + hidden : undefined,
      },
      draw: {
        terms,
        noise: [...factorizeCovariance(size, ownNoise), ...factorizeCovariance(size, latentNoise, n)],
        measurementNoise: factorizeCovariance(n, measurementNoise),
      },
    };
  };
}
