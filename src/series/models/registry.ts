import type { Sample } from '../preprocessing/sample.ts';
import { smoothedFamily } from './bold/smoothed.ts';
import { LAG_SPECIFICATION } from './distributed-lag/model.ts';
import { interactionFamily } from './interactions/family.ts';
import type { Model, ModelFamily, ModelSpecification } from './model.ts';
import { averagingComponent } from './state-space/averaged.ts';
import { coloredNoiseComponent } from './state-space/colored-noise.ts';
import {
  persistentConfounderComponent,
  sharedNoiseComponent,
  whiteConfounderComponent,
} from './state-space/confounders.ts';
import { continuousDynamics } from './state-space/continuous.ts';
import { discreteDynamics } from './state-space/discrete.ts';
import { createLinearFamily } from './state-space/family.ts';
import { lagComponent } from './state-space/lagged.ts';
import { measurementNoiseComponent } from './state-space/measurement-noise.ts';
import { movingAverageComponent } from './state-space/moving-average.ts';
import { wanderingComponent } from './state-space/wandering.ts';

/** The mechanistic models. To add one, add a `ModelFamily`, or a `Dynamics` or `StateSpaceComponent` to the linear family. */
export const FAMILIES: ModelFamily[] = [
  createLinearFamily(
    [discreteDynamics, continuousDynamics],
    [
      averagingComponent,
      measurementNoiseComponent,
      coloredNoiseComponent,
      persistentConfounderComponent,
      whiteConfounderComponent,
      sharedNoiseComponent,
      movingAverageComponent,
      lagComponent,
      wanderingComponent,
    ],
  ),
  interactionFamily,
  smoothedFamily,
];

/** The names by which the distributed-lag model is requested. */
export const LAG_MODEL_NAMES = [LAG_SPECIFICATION.name, 'instant'];

/** The valid values of the option `model`, other than `auto`. */
export const MODELS = [...FAMILIES.flatMap(({ models }) => models.map(({ name }) => name)), ...LAG_MODEL_NAMES];

export const getFamily = ({ name }: ModelSpecification): ModelFamily =>
  FAMILIES.find(({ specificationNames }) => specificationNames.includes(name)) as ModelFamily;

export function buildModel(specification: ModelSpecification, sample: Sample): Model | undefined {
  return getFamily(specification).buildModel(specification, sample);
}
