import { computeLag2PValue, SIGNIFICANCE_LEVEL } from '../../preprocessing/residuals.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { Model, ModelFamily, ModelSpecification, SelectionState } from '../model.ts';
import { computeConcavity, computeFmriLogOdds, truncatePanel } from './fmri-evidence.ts';
import { createJointObjective } from './joint.ts';
import { RegionalRegression } from './regional.ts';

const SPECIFICATION: ModelSpecification = { name: 'smoothed', components: {} };
/**
 * Thresholds on the fMRI log odds: below MIN_LOG_ODDS the model is skipped; above EXCLUSIVE_LOG_ODDS it may be the only
 * one.
 */
const MIN_LOG_ODDS = -2;
const EXCLUSIVE_LOG_ODDS = 4;
/** These log odds imply the expected response shape, so some regions may be pure noise. */
const DECISIVE_LOG_ODDS = 6.5;
/** With more variables the features are estimated precisely, and EXCLUSIVE_LOG_ODDS / 2 suffices. */
const MAX_SMALL_VARIABLES = 30;
const MIN_PERSISTENCE = 0.1;
const MIN_CONCAVITY = 0.05;
/** From this row count, smoothing must appear in both the autocorrelation and the lag-2 test; below it, in either. */
const MIN_TESTABLE_ROWS = 400;
/** The minimum fraction of transitions that span one step. */
const MIN_UNIT_GAP_SHARE = 0.75;
const MAX_MISSING_SHARE = 0.3;
/** Subjects who differ in a link's strength still agree on its presence, and a larger dispersion would remove loops. */
const MAX_DISPERSION = 3;

/** True if the rows lie on a regular time grid and cover enough of it. */
function isEvenlySampled({ panel: { gaps, times, recordings }, transitionCount: count }: Sample): boolean {
  const isDense = recordings.every(({ start, end }) => times[end - 1] - times[start] < 4 * (end - start));
  const isOnGrid = gaps.every((gap) => Math.abs(gap - Math.round(gap)) < 0.1);
  return isDense && isOnGrid && gaps.filter((gap) => Math.round(gap) === 1).length >= MIN_UNIT_GAP_SHARE * count;
}

const logOddsCache = new WeakMap<Sample, number>();

function getFmriLogOdds(sample: Sample): number {
  return logOddsCache.getOrInsertComputed(sample, () =>
    isEvenlySampled(sample) && sample.missingShare < MAX_MISSING_SHARE ? computeFmriLogOdds(sample.panel) : -Infinity,
  );
}

/**
 * True if no other model need be tried. With few variables all correlations can be positive by coincidence or through a
 * latent confounder, so every variable must also be smoother than a first-order system.
 */
export function isClearlyFmri(sample: Sample): boolean {
  const { n, panel, persistence, transitionCount: count } = sample;
  const logOdds = getFmriLogOdds(sample);
  if (n > MAX_SMALL_VARIABLES) return logOdds > EXCLUSIVE_LOG_ODDS / 2;
  if (!(logOdds > EXCLUSIVE_LOG_ODDS)) return false;
  const lag2PValue = computeLag2PValue(sample);
  if (logOdds > DECISIVE_LOG_ODDS && (lag2PValue ?? 1) < SIGNIFICANCE_LEVEL) return true;
  if (!persistence.slice(panel.inputs.length).every((autocorrelation) => autocorrelation > MIN_PERSISTENCE))
    return false;
  const isConcave = computeConcavity(truncatePanel(panel)) > MIN_CONCAVITY;
  return count < MIN_TESTABLE_ROWS
    ? isConcave || (lag2PValue ?? 1) < SIGNIFICANCE_LEVEL
    : isConcave && (lag2PValue ?? 0) < SIGNIFICANCE_LEVEL;
}

const isPossiblyFmri = (sample: Sample): boolean => getFmriLogOdds(sample) > MIN_LOG_ODDS;

const isUnrestricted = ({ requestedName: requestedModel, rates }: SelectionState): boolean => !requestedModel && !rates;

function createSmoothedModel(sample: Sample): Model {
  const regional = new RegionalRegression(sample, -2 * Math.max(MIN_LOG_ODDS, getFmriLogOdds(sample)));
  const metadata = {
    specification: SPECIFICATION,
    name: 'smoothed',
    label: 'smoothed',
    description:
      'A system that settles between samples, seen through smoothing and measurement noise. Its rate and self-loops cannot be told, and its directions rest on the skewness of the series.',
    hasLatentState: true,
    // It has a filter of its own, and takes its directions from the skewness that ranks would remove.
    variants: [],
  } satisfies Partial<Model>;
  return {
    ...metadata,
    objective: regional.objective,
    customSearch: regional,
    get hasUnidentifiedDirections() {
      return !regional.orienter?.isSkewed;
    },
    createRefinedModel() {
      const objective = createJointObjective(sample, regional);
      return (
        objective && {
          ...metadata,
          objective,
          expectedMisfitRatio: 20,
          minDispersion: Math.min(MAX_DISPERSION, regional.dispersion),
        }
      );
    },
  };
}

export const smoothedFamily: ModelFamily = {
  models: [{ name: 'smoothed', example: { smoothed: true, samples: 4000 } }],
  specificationNames: ['smoothed'],
  isExclusiveMatch: (state) => isUnrestricted(state) && isClearlyFmri(state.sample),
  proposeModels: (state) =>
    state.requestedName === 'smoothed' || (isUnrestricted(state) && isPossiblyFmri(state.sample))
      ? [SPECIFICATION]
      : [],
  buildModel: (_, sample) => (isEvenlySampled(sample) ? createSmoothedModel(sample) : undefined),
};
