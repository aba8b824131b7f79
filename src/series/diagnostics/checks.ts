import { computeLag2PValue, SIGNIFICANCE_LEVEL } from '../preprocessing/residuals.ts';
import type { Sample } from '../preprocessing/sample.ts';
import type { Restriction, Symptom } from '../types.ts';

const TRANSITIONS_PER_VARIABLE = 10;
const MIN_TRANSITIONS = 50;

/** The result of a check. The check failed if `finding` is present. `secondFinding` is a further reason. */
export type CheckResult = { finding?: Symptom; secondFinding?: Symptom } & (
  | { name: 'stationarity' }
  | { name: 'sample size'; transitions: number; variables: number }
  | { name: 'first order'; pValue: number; isExplained: boolean }
  | { name: 'goodness of fit'; pValue?: number }
);

/**
 * Runs the checks that need no fitted graph. `isExplained` is true if the model accounts for dependence beyond lag 1.
 */
export function testSeries(
  sample: Sample,
  preparationFindings: Symptom[],
  restrictions: Restriction[] | 'measured',
  isExplained = false,
): CheckResult[] {
  const { transitionCount: transitions, n: variables } = sample;
  const minTransitions = Math.max(MIN_TRANSITIONS, TRANSITIONS_PER_VARIABLE * Math.min(variables, 20));
  const sampleSizeFinding =
    transitions < minTransitions
      ? ({ code: 'few-rows', transitions, variables, wanted: minTransitions } as const)
      : undefined;
  const tests: CheckResult[] = [
    { name: 'stationarity', finding: preparationFindings.find(({ code }) => code === 'regimes' || code === 'drift') },
    { name: 'sample size', transitions, variables, finding: sampleSizeFinding },
  ];
  const pValue = computeLag2PValue(sample);
  if (pValue === undefined) return tests;
  const finding =
    pValue < SIGNIFICANCE_LEVEL && !isExplained ? ({ code: 'memory', pValue, restrictions } as const) : undefined;
  return [...tests, { name: 'first order', pValue, isExplained, finding }];
}

/** The findings of preprocessing and of `tests`, without duplicates. */
export function collectFindings(preparationFindings: Symptom[], tests: CheckResult[]): Symptom[] {
  return [
    ...new Set([
      ...preparationFindings,
      ...tests.flatMap(({ finding, secondFinding }) => [finding ?? [], secondFinding ?? []].flat()),
    ]),
  ];
}
