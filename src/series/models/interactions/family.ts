import { range } from '../../numeric/matrix.ts';
import { memoizePerSample, type Sample } from '../../preprocessing/sample.ts';
import { computeRepeatShare } from '../../preprocessing/tails.ts';
import { getTimeUnit, type Model, type ModelFamily, type ModelSpecification } from '../model.ts';
import { createFlowObjective } from './flow.ts';
import { createMapObjective } from './map.ts';
import { exportInteractionSystem } from './system-export.ts';
import { hasPredictiveInteraction } from './terms.ts';

const MAX_VARIABLES = 150;
const MAX_REPEAT_SHARE = 0.1;
const FLOW: ModelSpecification = { name: 'products', components: {} };
const MAP: ModelSpecification = { ...FLOW, rate: 1 };

/** On discrete or censored values, products would fit the scale of measurement, and a flow's likelihood is unbounded. */
const hasContinuousValues = memoizePerSample(({ n, panel }: Sample): boolean =>
  range(n - panel.inputs.length, panel.inputs.length).every(
    (node) => computeRepeatShare(panel, node) < MAX_REPEAT_SHARE,
  ),
);

function buildInteractionModel(specification: ModelSpecification, sample: Sample): Model {
  const isContinuous = specification.rate === undefined;
  const objective = (isContinuous ? createFlowObjective : createMapObjective)(sample);
  return {
    specification,
    name: 'products',
    label: `${isContinuous ? 'continuous time' : 'rate 1'}, interaction terms`,
    description: `A system ${isContinuous ? 'in continuous time' : 'that takes one step a row'}, in which interaction terms (products of two variables) act beside the variables themselves.`,
    timeUnit: getTimeUnit(sample, isContinuous),
    // In a linear test, an interaction term appears as a longer memory.
    hasLatentState: true,
    // A baseline cannot be subtracted from the factors of a product.
    variants: ['ranks'],
    objective,
    exportSystem: (parameters) => exportInteractionSystem(sample, objective.layout, isContinuous, parameters),
  };
}

/**
 * Interaction terms, as in predator–prey dynamics. Each specification is fitted only if some interaction is predictive.
 */
export const interactionFamily: ModelFamily = {
  models: [{ name: 'products', example: { continuous: true, products: true, samples: 4000 } }],
  specificationNames: ['products'],
  proposeModels({ sample, requestedName, rates, ranking }) {
    const allowed = rates ? [MAP].filter(() => rates.includes(1)) : [FLOW, MAP];
    if (requestedName) return requestedName === 'products' ? allowed : [];
    const shouldScreen = ranking.length > 0 && sample.n <= MAX_VARIABLES && hasContinuousValues(sample);
    return shouldScreen
      ? allowed.filter((specification) => hasPredictiveInteraction(sample, specification === MAP))
      : [];
  },
  buildModel: (specification, sample) =>
    sample.spacings.join() === '1' ? buildInteractionModel(specification, sample) : undefined,
};
