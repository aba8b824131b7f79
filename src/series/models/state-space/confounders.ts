import { computeCorrelations, dot, range, sumValues } from '../../numeric/matrix.ts';
import { computePrincipalComponents } from '../../numeric/principal-components.ts';
import { memoizePerSample, type Sample } from '../../preprocessing/sample.ts';
import type { ParameterBlock } from '../layout.ts';
import type { ModelSpecification, SelectionState } from '../model.ts';
import { computeConfounderPenalty, computeParameterPenalty } from '../penalties.ts';
import { seedInContinuousTime } from './continuous.ts';
import { appendStates, type ComponentContext, type StateSpaceComponent, setComponentCount } from './system.ts';

const CONFOUNDER_KINDS = ['hidden', 'momentary', 'common'];
const INITIAL_PERSISTENCE = 0.5;
const MAX_CONFOUNDERS = 8;
const CONFOUNDER_PENALTY = 4;
const MIN_EIGENVALUE_RATIO = 3;
/** The extra penalty if the confounders could produce any covariance and so are untestable: Ledermann's bound. */
const UNTESTABLE_PENALTY = 10;

const computePenalty = (count: number, n: number): number =>
  CONFOUNDER_PENALTY * count + ((n - count) ** 2 <= n + count ? UNTESTABLE_PENALTY : 0);
const formatCount = (count: number, noun: string): string => `${count} ${noun}${count > 1 ? 's' : ''}`;
const getMaxConfounders = (n: number): number => Math.min(Math.floor((n - 1) / 2), MAX_CONFOUNDERS);
const countConfounders = ({ components }: ModelSpecification): number =>
  CONFOUNDER_KINDS.reduce((sum, kind) => sum + (components[kind] ?? 0), 0);

/** Proposes the count decremented, all confounders converted to this kind, and the count incremented. */
function proposeCounts(name: string, { sample }: SelectionState, best: ModelSpecification): ModelSpecification[] {
  const [kindCount, totalCount] = [best.components[name] ?? 0, countConfounders(best)];
  const singleKind = CONFOUNDER_KINDS.reduce(
    (specification, kind) => setComponentCount(specification, kind, kind === name ? totalCount : 0),
    best,
  );
  const canAdd = totalCount < getMaxConfounders(sample.n);
  return [
    ...(kindCount > 0 ? [setComponentCount(best, name, kindCount - 1)] : []),
    singleKind,
    ...(canAdd ? [setComponentCount(best, name, kindCount + 1)] : []),
  ];
}

/** The leading principal components of the correlation matrix of the one-step residuals. */
const getPrincipalComponents = memoizePerSample((sample): Float64Array[] => {
  const { n, panel } = sample;
  const [{ covariance }] = sample.getMoments(1).reference;
  return computePrincipalComponents(n, computeCorrelations(n, covariance, panel.inputs), Math.min(n, MAX_CONFOUNDERS));
});

/** The mean eigenvalue beyond these components. */
const getMeanRemainingEigenvalue = (n: number, components: Float64Array[]): number =>
  (n - sumValues(components.map((component) => dot(component, component)))) / (n - components.length || 1);

/**
 * The number of principal components whose eigenvalues far exceed the remaining ones and the sampling noise at this row
 * count.
 */
export function countEvidentConfounders(sample: Sample): number {
  const { n, transitionCount: count } = sample;
  const components = getPrincipalComponents(sample).slice(0, Math.max(1, getMaxConfounders(n)));
  const minRatio = MIN_EIGENVALUE_RATIO * (1 + Math.sqrt(n / count)) ** 2;
  return (
    1 +
    components.findLastIndex(
      (component, index) =>
        dot(component, component) > minRatio * getMeanRemainingEigenvalue(n, components.slice(0, index + 1)),
    )
  );
}

/**
 * For each variable, its loadings on the `count` leading principal components, and the fraction of its residual
 * variance that they leave unexplained.
 */
function computeLoadings(
  { sample }: ComponentContext,
  count: number,
): { loadings: number[][]; unexplainedFractions: number[] } {
  const { n } = sample;
  const components = getPrincipalComponents(sample).slice(0, count);
  const remainingEigenvalue = getMeanRemainingEigenvalue(n, components);
  // Part of each eigenvalue is the variables' own noise.
  const loadings = components.map((component) => {
    const sharedScale = Math.sqrt(Math.max(0.1, 1 - remainingEigenvalue / dot(component, component))) || 0;
    return Array.from(component, (value) => sharedScale * value);
  });
  return {
    loadings,
    unexplainedFractions: range(n).map((node) =>
      Math.max(1e-3, 1 - sumValues(loadings.map((row) => row[node] * row[node]))),
    ),
  };
}

/**
 * The effects of confounders with unit noise, one row each. `getScale` returns the effect size that explains a node's
 * entire residual variance.
 */
function createEffectsBlock(
  name: string,
  context: ComponentContext,
  count: number,
  getScale: (node: number) => number,
): ParameterBlock {
  const { sample } = context;
  const { loadings, unexplainedFractions } = computeLoadings(context, count);
  return {
    name,
    kind: 'effects of hidden causes',
    rows: count,
    columns: sample.n,
    describeParameter: (confounder, node) => ({
      role: sample.panel.inputs.includes(node) ? 'fixed' : 'optional',
      start: loadings[confounder][node] * getScale(node),
      startDeviation: 0.25 * getScale(node),
      priorDeviation: 2 * getScale(node),
      scale: 1.5 * getScale(node) * Math.sqrt(unexplainedFractions[node] / sample.transitionCount),
      penalty: computeConfounderPenalty(sample, node),
    }),
  };
}

const getNoiseScale = ({ sample, residualVariances, discretization }: ComponentContext, node: number): number =>
  Math.sqrt(residualVariances[node] / discretization.getNoiseGain(Math.max(0.1, sample.persistence[node])));

const getNoiseFractions = (context: ComponentContext, count: number): number[] =>
  computeLoadings(context, count).unexplainedFractions;

/** Autocorrelated latent confounders without parents. */
export const persistentConfounderComponent: StateSpaceComponent = {
  name: 'hidden',
  example: { hidden: 1 },
  confounderKind: 'lasting',
  hasLatentState: true,
  evadesDiagnostics: true,
  proposeSeeds: (sample, baseRate) =>
    seedInContinuousTime(
      'hidden',
      Math.min(getMaxConfounders(sample.n), Math.max(1, countEvidentConfounders(sample))),
      baseRate,
    ),
  proposeModels: (selectionState, best) => proposeCounts('hidden', selectionState, best),
  formatLabel: (count) => formatCount(count, 'lasting latent confounder'),
  computePenalty,
  createBlocks(context, count) {
    const { sample, discretization } = context;
    const start = discretization.getSelfEffect(INITIAL_PERSISTENCE);
    const gain = discretization.getEffectGain(INITIAL_PERSISTENCE);
    const scale = 2 / gain / Math.sqrt(sample.transitionCount);
    return [
      createEffectsBlock('lasting effects', context, count, (node) => getNoiseScale(context, node)),
      {
        name: `persistence of causes, ${discretization.label}`,
        rows: count,
        columns: 1,
        describeParameter: () => ({
          role: 'free',
          start,
          priorMean: discretization.isContinuous ? start : 0.1,
          priorDeviation: discretization.isContinuous ? 2 : 1,
          startDeviation: discretization.isContinuous ? 0 : 0.5,
          scale,
          penalty: computeParameterPenalty(sample) / 2,
        }),
      },
    ];
  },
  extendSystem(tape, system, [effect, persistence]) {
    const [size, count] = [system.transition.rows, effect.rows];
    const { transition, noise } = appendStates(tape, system, count);
    tape.add(transition.getBlock(0, size, effect.columns, count), effect.transposed);
    tape.add(transition.getBlock(size, size, count).diagonal, persistence.transposed);
    tape.add(noise.getBlock(size, size, count), tape.getIdentity(count));
    return { transition, noise };
  },
};

/** White-noise inputs that several variables share. */
export const whiteConfounderComponent: StateSpaceComponent = {
  name: 'momentary',
  example: { rate: 1, momentary: 1 },
  confounderKind: 'momentary',
  resemblesUndersampling: true,
  getNoiseFractions,
  hasLatentState: false,
  proposeModels: (selectionState, best) => proposeCounts('momentary', selectionState, best),
  formatLabel: (count) => formatCount(count, 'momentary latent confounder'),
  computePenalty,
  createBlocks: (context, count) => [
    createEffectsBlock('momentary effects', context, count, (node) => getNoiseScale(context, node)),
  ],
  extendSystem(tape, { transition, noise }, [effect]) {
    const totalNoise = tape.copy(noise);
    tape.addProduct(totalNoise.getBlock(0, 0, effect.columns), effect.transposed, effect);
    return { transition, noise: totalNoise };
  },
};

/**
 * White measurement noise that several variables share and that does not enter the dynamics, such as a market factor or
 * head motion.
 */
export const sharedNoiseComponent: StateSpaceComponent = {
  name: 'common',
  example: { rate: 1, common: 1 },
  confounderKind: 'measurement',
  resemblesUndersampling: true,
  getNoiseFractions,
  hasLatentState: true,
  proposeModels: (selectionState, best) => proposeCounts('common', selectionState, best),
  formatLabel: (count) => formatCount(count, 'shared disturbance'),
  computePenalty,
  createBlocks: (context, count) => [
    createEffectsBlock('disturbances', context, count, (node) => Math.sqrt(context.residualVariances[node])),
  ],
  addMeasurementNoise(tape, variance, [effect]) {
    tape.addProduct(variance, effect.transposed, effect);
  },
};
