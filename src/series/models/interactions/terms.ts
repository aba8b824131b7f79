import { runSynchronously } from '../../../core/coroutine.ts';
import { range } from '../../numeric/matrix.ts';
import {
  getMaxLag,
  hasSharedTerms,
  type RegressionTerm,
  screenInteractions,
} from '../../preprocessing/interaction-screen.ts';
import type { Sample } from '../../preprocessing/sample.ts';

export {
  getLaggedRow,
  hasPredictiveInteraction,
  hasSharedTerms,
  type RegressionTerm,
} from '../../preprocessing/interaction-screen.ts';

/** The number of candidate interaction terms per target, unless `hasSharedTerms`. */
const MAX_CANDIDATE_INTERACTIONS = 36;

/** The candidate terms of `target`. The first n are the variables at lag 1. */
export function getCandidateTerms(sample: Sample, target: number, includesLongerLags: boolean): RegressionTerm[] {
  const { n } = sample;
  const sources = hasSharedTerms(sample) ? range(n) : [target];
  const laggedTerms = range(includesLongerLags ? getMaxLag(sample) - 1 : 0, 2).flatMap((lag) =>
    sources.map((source) => ({ factors: [source], lag })),
  );
  const screenedTerms = runSynchronously(screenInteractions(sample))[target].filter(
    ({ lag }) => includesLongerLags || lag === 1,
  );
  return [
    ...range(n).map((source) => ({ factors: [source], lag: 1 })),
    ...laggedTerms,
    ...(hasSharedTerms(sample) ? screenedTerms : screenedTerms.slice(0, MAX_CANDIDATE_INTERACTIONS)),
  ];
}
