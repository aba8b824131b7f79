import type { SystemDraw, SystemShape } from '../effects/types.ts';
import type { Matrix } from '../numeric/matrix.ts';
import type { Sample } from '../preprocessing/sample.ts';
import type { HiddenCause, SimulateOptions, Variant } from '../types.ts';
import type { Cells } from './constraints.ts';
import type { CustomSearch } from './custom-search.ts';
import type { Parameters } from './layout.ts';
import type { Objective } from './objective.ts';

/** Identifies a model, as plain data. */
export interface ModelSpecification {
  /** The name of its family, or of its dynamics within the family. */
  name: string;
  /** System steps per row; `undefined` if time is not discrete. */
  rate?: number;
  /** The count of each component, by name. */
  components: Record<string, number>;
}

/** One step of a fitted linear system. The measured variables are its first states. */
export interface Propagator {
  size: number;
  /** The row is the target. */
  matrix: Matrix;
  stepsPerRow: number;
  /** The index of the first of n further states to which an impulse is also applied. */
  innovationOffset?: number;
}

/** A model of one sample, with its descriptions. */
export interface Model {
  specification: ModelSpecification;
  /** An identifier, a short label, and a one-sentence description. */
  name: string;
  label: string;
  description: string;
  /** The time unit of the reported coefficients, and the number of those in the parameters' unit. */
  timeUnit?: { unit: string; count: number };
  /** The rate at which its graph undersamples to the measured graph, if it does. The SAT route applies only then. */
  graphRate?: number;
  /** Estimates the sign of each edge of a graph, for start values. */
  estimateSigns?(cells: Cells): number[];
  /** True if it explains dependence on more than the previous row. */
  hasLatentState: boolean;
  /** Whether an edge can be confused with its reverse. Default true. */
  hasAmbiguousDirections?: boolean;
  /** The further variants of the data for which it holds. Default: all. */
  variants?: Variant[];
  /** Based on the moments, with missing values imputed once. */
  objective: Objective;
  /** The exact likelihood of the observed values, which is slower. */
  createExactObjective?(): Objective;
  /** A model-specific search that replaces the generic one. */
  customSearch?: CustomSearch;
  /** A model that uses more of the data than competing models can, and so is fitted only after this one is selected. */
  createRefinedModel?(): Model | undefined;
  /** The χ² per degree of freedom that is expected on suitable data, since the model is only an approximation. */
  expectedMisfitRatio?: number;
  /** For a refined model: the minimum dispersion, regardless of misfit. */
  minDispersion?: number;
  /** True if its edge directions are close to unidentifiable. */
  hasUnidentifiedDirections?: boolean;
  /** The one-step prediction residuals, row-major. */
  computeResiduals?(parameters: Parameters): Float64Array;
  getConfounders?(parameters: Parameters): { affects: number[]; kind: HiddenCause['kind'] }[];
  /** True if the fit leaves a component unused, and so duplicates that of a simpler model. */
  hasUnusedComponent?(parameters: Parameters): boolean;
  getPropagator?(parameters: Parameters): Propagator;
  /** The system at `parameters`, as saved models hold it. Absent if the model has no dynamics of its own. */
  exportSystem?(parameters: Parameters): { shape: SystemShape; draw: SystemDraw };
}

/** The state of model selection, from which a family proposes models. */
export interface SelectionState {
  sample: Sample;
  /** The models tried so far, best first. */
  ranking: ModelSpecification[];
  /** True if `specification` has been fitted, or excluded by its bound. */
  isEvaluated(specification: ModelSpecification): boolean;
  /** The rates that the user allows, if specified. */
  rates?: number[];
  /** The model name that the user requested, if any. Only matching models may be proposed. */
  requestedName?: string;
  /**
   * True if models should be fitted without specific evidence for them: they are cheap, or the best one fails a test.
   */
  isExploratory: boolean;
  /**
   * True if most variables of the best model have no self-loop, so that twice its rate may fit though the intermediate
   * rates do not.
   */
  lacksSelfLoops: boolean;
  /** The longest lag, in rows, of an effect that the best model omits; 0 if it omits none. */
  maxOmittedLag: number;
}

/** A model that a user can request by name. */
export interface NamedModel {
  name: string;
  /** How `simulate` makes series of this kind. */
  example: SimulateOptions;
}

export interface ModelFamily {
  models: NamedModel[];
  /** The names of its specifications. */
  specificationNames: string[];
  /** A lower bound on the deviance of `specification`, if one is known. */
  getDevianceBound?(sample: Sample, specification: ModelSpecification): number;
  /** True if the series match this family so clearly that no other family is fitted. */
  isExclusiveMatch?(selectionState: SelectionState): boolean;
  /** The specifications to fit next. Those already fitted are skipped. */
  proposeModels(selectionState: SelectionState): ModelSpecification[];
  /** `undefined` if `specification` cannot be fitted to `sample`. */
  buildModel(specification: ModelSpecification, sample: Sample): Model | undefined;
}

/** A system step; or, if `isContinuous`, the time unit of the data. */
export function getTimeUnit({ panel: { clock } }: Sample, isContinuous: boolean): Model['timeUnit'] {
  if (!isContinuous) return { unit: 'system step', count: 1 };
  return clock ? { unit: clock.unit ?? 'unit of time', count: clock.step } : { unit: 'row', count: 1 };
}

/**
 * The latent confounders of a fit. A latent cause of a single variable only autocorrelates its noise, and is omitted.
 */
export const getSharedConfounders = (
  model: Model,
  parameters: Parameters,
): ReturnType<NonNullable<Model['getConfounders']>> =>
  (model.getConfounders?.(parameters) ?? []).filter(({ affects }) => affects.length > 1);

/** The components with a positive count. */
export const getActiveComponents = ({ components }: ModelSpecification): ModelSpecification['components'] =>
  Object.fromEntries(Object.entries(components).filter(([, count]) => count > 0));

export function getSpecificationKey(specification: ModelSpecification): string {
  return JSON.stringify([
    specification.name,
    specification.rate,
    Object.entries(getActiveComponents(specification)).sort(([a], [b]) => (a < b ? -1 : 1)),
  ]);
}

/** The name of its component, if it has exactly one kind. */
export function getSoleComponent(specification: ModelSpecification): string | undefined {
  const [name, ...otherNames] = Object.keys(getActiveComponents(specification));
  return otherNames.length === 0 ? name : undefined;
}

/** True if it has no components. */
export const hasNoComponents = ({ components }: ModelSpecification): boolean =>
  Object.values(components).every((count) => count === 0);

/** True if two specifications differ only in the counts of their components. */
export function differsOnlyInCounts(a: ModelSpecification, b: ModelSpecification): boolean {
  const getKindKey = (specification: ModelSpecification): string =>
    [specification.name, specification.rate, ...Object.keys(getActiveComponents(specification)).sort()].join();
  return getKindKey(a) === getKindKey(b);
}

/** A key for the difference between two specifications, independent of their unchanged components. */
export function getMoveKey(from: ModelSpecification, to: ModelSpecification): string {
  const changes = Object.keys({ ...from.components, ...to.components })
    .sort()
    .map((name) => [name, Math.sign((to.components[name] ?? 0) - (from.components[name] ?? 0))]);
  const dynamicsChange = from.name === to.name && from.rate === to.rate ? [] : [to.name, to.rate];
  return JSON.stringify([dynamicsChange, changes.filter(([, sign]) => sign !== 0)]);
}
