import { getMinDeviance } from '../../preprocessing/saturated.ts';
import {
  differsOnlyInCounts,
  getSoleComponent,
  hasNoComponents,
  type ModelFamily,
  type ModelSpecification,
  type SelectionState,
} from '../model.ts';
import { countEvidentConfounders } from './confounders.ts';
import { buildLinearModel, getLagCount } from './model.ts';
import { type Dynamics, type StateSpaceComponent, setComponentCount } from './system.ts';

/** The model names that exclude all other components. */
const EXCLUSIVE_MODEL_NAMES = ['plain', 'noisy'];

/** A rate-1 alternative with more confounders than this is fitted only as a neighbour of the best model. */
const MAX_EXPLORATORY_CONFOUNDERS = 2;

/**
 * Up to this many variables, the plain rates are fitted first even if confounders are evident: a high rate gives the
 * same evidence.
 */
const MAX_SMALL_VARIABLE_COUNT = 16;

/** The best specification at `rate` that has no other component. */
const findBestSingleComponent = (
  { name }: StateSpaceComponent,
  rate: number,
  { ranking }: SelectionState,
): ModelSpecification | undefined =>
  ranking.find((specification) => specification.rate === rate && getSoleComponent(specification) === name);

const proposeLargerCounts = (
  component: StateSpaceComponent,
  from: ModelSpecification,
  selectionState: SelectionState,
): ModelSpecification[] =>
  component
    .proposeModels(selectionState, from)
    .filter((specification) => specification.components[component.name] > from.components[component.name]);

/** Linear systems: any of `dynamics`, with any subset of `components`. */
export function createLinearFamily(dynamics: Dynamics[], components: StateSpaceComponent[]): ModelFamily {
  const specificationNames = dynamics.map(({ name }) => name);
  /** The nearest specification that matches the requested model name and rates. */
  const conformToRequest = (
    specification: ModelSpecification,
    { requestedName, rates }: SelectionState,
  ): ModelSpecification[] => {
    if (rates && !rates.includes(specification.rate as number)) return [];
    if (requestedName === undefined) return [specification];
    const isComponent = components.some(({ name }) => name === requestedName);
    if (EXCLUSIVE_MODEL_NAMES.includes(requestedName))
      return specification.name === 'plain'
        ? [{ ...specification, components: isComponent ? { [requestedName]: 1 } : {} }]
        : [];
    if (isComponent)
      return [
        setComponentCount(specification, requestedName, Math.max(1, specification.components[requestedName] ?? 0)),
      ];
    return specification.name === requestedName ? [specification] : [];
  };
  return {
    models: [...dynamics, ...components],
    specificationNames,
    getDevianceBound(sample, specification) {
      const lags = Math.max(1, ...components.map((component) => getLagCount(component, specification, sample)));
      // A lag that is too short to be selected may still lead to a longer one that is.
      return lags > sample.maxLagCount || specification.components.delayed ? -Infinity : getMinDeviance(sample, lags);
    },
    proposeModels(selectionState) {
      const { ranking, isExploratory, requestedName } = selectionState;
      const best = ranking.find(({ name }) => specificationNames.includes(name));
      const proposeRates = (from?: ModelSpecification): ModelSpecification[] =>
        dynamics.flatMap((candidateDynamics) =>
          candidateDynamics
            .proposeRates(
              { ...selectionState, isExploratory: isExploratory || requestedName === candidateDynamics.name },
              from,
            )
            .map(
              (rate): ModelSpecification => ({
                name: candidateDynamics.name,
                rate,
                components: { ...from?.components, ...(rate === 1 && { averaged: 0 }) },
              }),
            ),
        );
      const baseModel = ranking.find(
        (specification) => specificationNames.includes(specification.name) && hasNoComponents(specification),
      );
      const baseRateProposals = proposeRates(baseModel);
      const evidentCount = best ? countEvidentConfounders(selectionState.sample) : 0;
      const filterUnevaluated = (proposed: ModelSpecification[]): ModelSpecification[] =>
        proposed
          .flatMap((specification) => conformToRequest(specification, selectionState))
          .filter((specification) => !selectionState.isEvaluated(specification));
      // A rate-1 alternative's count is incremented while its score improves, so that it is compared at its optimum.
      const rateOneProposals = components
        .filter(
          ({ resemblesUndersampling, hasLatentState }) =>
            resemblesUndersampling && best && (isExploratory || !hasLatentState),
        )
        .flatMap((component) => {
          const bestSingle = findBestSingleComponent(component, 1, selectionState);
          if (!bestSingle)
            return [{ name: 'plain', rate: 1, components: { [component.name]: Math.max(1, evidentCount) } }];
          return isExploratory &&
            evidentCount === 0 &&
            bestSingle.components[component.name] < MAX_EXPLORATORY_CONFOUNDERS
            ? proposeLargerCounts(component, bestSingle, selectionState)
            : [];
        });
      const candidateComponents = components.filter(
        ({ evadesDiagnostics }) =>
          isExploratory || (evadesDiagnostics && selectionState.sample.n <= MAX_SMALL_VARIABLE_COUNT),
      );
      const neighbors = best
        ? candidateComponents.flatMap((component) => component.proposeModels(selectionState, best))
        : [];
      const resized = neighbors.filter((specification) => best && differsOnlyInCounts(specification, best));
      const seedProposals =
        baseModel && isExploratory
          ? components.flatMap((component) => component.proposeSeeds?.(selectionState.sample, baseModel.rate) ?? [])
          : [];
      // Cheap and probable specifications come first.
      const localProposals = [...resized, ...proposeRates(best), ...neighbors];
      const stages =
        evidentCount > 0 && isExploratory && selectionState.sample.n > MAX_SMALL_VARIABLE_COUNT
          ? [rateOneProposals, baseRateProposals, seedProposals, localProposals]
          : [baseRateProposals, seedProposals, rateOneProposals, localProposals];
      return stages.map(filterUnevaluated).find((stage) => stage.length > 0) ?? [];
    },
    buildModel: (specification, sample) =>
      buildLinearModel(specification, sample, dynamics[specificationNames.indexOf(specification.name)], components),
  };
}
