import { range, sumValues } from '../../numeric/matrix.ts';
import type { Prediction } from '../../preprocessing/autoregression.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import { type ParameterBlock, ParameterLayout, type Parameters } from '../layout.ts';
import { getTimeUnit, type Model, type ModelSpecification } from '../model.ts';
import { computeResidualVariances, createBaseBlocks } from './blocks.ts';
import { createLinearObjective, type LinearModelPlan } from './objective.ts';
import { estimateSigns } from './sign-estimation.ts';
import type { ComponentContext, Dynamics, StateSpaceComponent } from './system.ts';
import { createSystemExporter } from './system-export.ts';

function describeModel(specification: ModelSpecification, labels: string[]): string {
  const rateText =
    specification.rate === undefined
      ? 'in continuous time'
      : specification.rate === 1
        ? 'not undersampled'
        : `undersampled at rate ${specification.rate}`;
  const [averagingLabel, ...otherLabels] = labels[0] === 'averaged' ? labels : ['', ...labels];
  const componentText =
    otherLabels.length > 0
      ? `, with ${[otherLabels.slice(0, -1).join(', '), otherLabels.at(-1)].filter(Boolean).join(' and ')}`
      : '';
  return `A linear system, ${rateText}${averagingLabel && ', seen as means over each interval'}${componentText}.`;
}

/** The number of lags that a component requires in the likelihood. */
export function getLagCount(
  { name, getMaxLag, hasLatentState }: StateSpaceComponent,
  { components }: ModelSpecification,
  sample: Sample,
): number {
  return components[name] > 0 && hasLatentState ? (getMaxLag?.(components[name]) ?? sample.maxLagCount) : 1;
}

/** `undefined` if the components are incompatible, or the row times are not multiples of the system's step. */
export function buildLinearModel(
  specification: ModelSpecification,
  sample: Sample,
  dynamics: Dynamics,
  availableComponents: StateSpaceComponent[],
): Model | undefined {
  const discretization = dynamics.createDiscretization(specification.rate);
  const context: ComponentContext = {
    sample,
    specification,
    discretization,
    residualVariances: computeResidualVariances(sample),
  };
  const components = availableComponents.filter(({ name }) => specification.components[name] > 0);
  const isOnStepGrid = sample.spacings.every((gap) => Number.isInteger(gap * discretization.stepsPerRow));
  if (!isOnStepGrid || components.some((component) => component.isApplicable?.(context) === false)) return undefined;
  const getCount = (component: StateSpaceComponent): number => specification.components[component.name];
  const sharedVarianceComponent = components.find((component) => component.getNoiseFractions);
  const blocks = [
    createBaseBlocks(
      context,
      Math.min(1, ...components.map(({ informationFraction = 1 }) => informationFraction)),
      sharedVarianceComponent?.getNoiseFractions?.(context, getCount(sharedVarianceComponent)),
    ),
    ...components.map((component) => component.createBlocks?.(context, getCount(component)) ?? []),
  ];
  const layout = new ParameterLayout(sample.n, blocks.flat());
  const lags = Math.max(1, ...components.map((component) => getLagCount(component, specification, sample)));
  const hasLatentState = components.some((component) => component.hasLatentState);
  const plan: LinearModelPlan = { context, components, blocks, layout, lags, hasLatentState };
  const penalty =
    discretization.penalty +
    sumValues(components.map((component) => component.computePenalty(getCount(component), sample.n)));
  const objective = createLinearObjective(plan, penalty, false);
  const labels = components.map((component) => component.formatLabel(getCount(component)));
  const getConfounders = (parameters: Parameters) =>
    components.flatMap(({ confounderKind: kind }, index) => {
      const [effects] = blocks[index + 1];
      const getAffectedNodes = (confounder: number): number[] =>
        range(sample.n).filter(
          (node) => parameters[layout.getOffset(effects.name) + confounder * sample.n + node] !== 0,
        );
      return kind ? range(effects.rows).map((confounder) => ({ kind, affects: getAffectedNodes(confounder) })) : [];
    });
  return {
    specification,
    name: components.length === 0 || discretization.isContinuous ? dynamics.name : components[0].name,
    label: [discretization.label, ...labels].join(', '),
    description: describeModel(specification, labels),
    timeUnit: getTimeUnit(sample, discretization.isContinuous),
    graphRate: components.some((component) => component.recordMeasurement || component.hasIndirectEffects)
      ? undefined
      : specification.rate,
    estimateSigns:
      discretization.stepsPerRow > 1 && !discretization.isContinuous
        ? (cells) => estimateSigns(sample, cells, discretization.stepsPerRow)
        : undefined,
    hasLatentState,
    hasAmbiguousDirections: discretization.stepsPerRow > 1,
    objective,
    createExactObjective: () => createLinearObjective(plan, penalty, true),
    computeResiduals(parameters) {
      const { imputer: completion, groups } = sample.getMoments(lags);
      const predictions = objective.getCompiledSystem().likelihood.computePredictions(parameters) as Prediction[];
      return sample.computeTestedResiduals(completion.sampleRows(predictions), groups, predictions);
    },
    getConfounders,
    hasUnusedComponent(parameters) {
      const isUsed = ({ name, rows, columns }: ParameterBlock): boolean =>
        parameters
          .subarray(layout.getOffset(name), layout.getOffset(name) + rows * columns)
          .some((value) => value !== 0);
      const hasUnusedBlock = blocks.slice(1).some(([first]) => first && !isUsed(first));
      return (
        hasUnusedBlock ||
        getConfounders(parameters).some(({ affects, kind }) => affects.length < (kind === 'momentary' ? 2 : 1))
      );
    },
    exportSystem: createSystemExporter(plan),
    getPropagator(parameters) {
      const step = objective.getCompiledSystem().computeTransition(parameters);
      // An impulse is an innovation, so it also applies to the states that hold the innovations.
      return {
        ...step,
        stepsPerRow: discretization.stepsPerRow,
        innovationOffset: specification.components.shocks
          ? sample.n + (specification.components.hidden ?? 0)
          : undefined,
      };
    },
  };
}
