import { formatEdge } from '../core/graph.ts';
import type {
  EdgeSurvival,
  Effect,
  EffectsResult,
  ForecastResult,
  HeldOutCheck,
  HeldOutErrors,
  ReplicationCheck,
  SkippedCheck,
  SurrogateCheck,
  ThinningCheck,
  ValidationResult,
} from '../series/effects/types.ts';
import { formatCount, formatList, formatNumber, formatPercent, getEdgeKey } from './format.ts';
import { formatProbability } from './learned-edges.ts';

const CAVEATS = { 'open-sign': 'sign open', 'unit-root': 'unit root' };
/** A smaller share of the variance is not listed. */
const MIN_VARIANCE_SHARE = 0.01;

export interface SummarySection {
  title: string;
  note?: string;
  /** The first row holds the headings. */
  table?: string[][];
}

/** A result of `effects`, `forecast` or `validate` in words and tables, for the terminal and the report. */
export interface Summary {
  headline: string;
  cautions: string[];
  sections: SummarySection[];
}

/** Rounds to the second significant digit of `width`, but shows at least 3 digits of `value`. */
function formatValue(value: number, width = 0): string {
  const digits = width > 0 ? Math.floor(Math.log10(Math.abs(value) || width)) - Math.floor(Math.log10(width)) + 2 : 3;
  return String(Number(value.toPrecision(Math.min(12, Math.max(3, digits)))));
}

const formatInterval = (lower: number, upper: number): string =>
  `${formatValue(lower, upper - lower)} to ${formatValue(upper, upper - lower)}`;

const formatEffect = ({ estimate, caveat }: Effect): string => (caveat ? CAVEATS[caveat] : formatValue(estimate ?? 0));

export const formatDuration = (value: number, unit: string): string =>
  unit === 'unit of time' ? `${value} time unit${value === 1 ? '' : 's'}` : formatCount(value, unit);

export function summarizeEffects(result: EffectsResult): Summary {
  const { longRunEffects, directEffects, mediatedEffects, varianceDecomposition, models, linearized, horizon } = result;
  const shares = new Map(
    varianceDecomposition.map((share) => [getEdgeKey([share.source, share.target]), share.estimate ?? 0]),
  );
  const rows = longRunEffects.flatMap((effect, index) => {
    const { source, target, estimate, lower, upper } = effect;
    const share = shares.get(getEdgeKey([source, target])) ?? 0;
    const interval = lower === null || upper === null ? '' : formatInterval(lower, upper);
    const parts = [directEffects[index], mediatedEffects[index]].map(formatEffect);
    const cells = [formatEdge([source, target]), formatEffect(effect), interval, ...parts, formatPercent(share)];
    return estimate !== 0 || share >= MIN_VARIANCE_SHARE ? [{ cells, share }] : [];
  });
  const signedCount = longRunEffects.filter(({ lower, upper }) => Number(lower) * Number(upper) > 0).length;
  const hasCaveat = (caveat: Effect['caveat']): boolean =>
    [longRunEffects, directEffects, mediatedEffects].some((effects) =>
      effects.some((effect) => effect.caveat === caveat),
    );
  const note = [
    "A long-run effect is the change in the target's steady state if the source is held one unit higher.",
    'It is direct if all other variables are held too, and the rest is mediated.',
    `The variance is the share of the target's forecast error at ${formatCount(horizon, 'row')} that the source's shocks cause.`,
    `The intervals average over graphs and models: ${formatList(
      models.map(({ label, weight }) => `${label} (${formatPercent(weight)})`),
      '; ',
    )}.`,
  ];
  return {
    headline: `Of ${formatCount(longRunEffects.length, 'long-run effect')}, ${formatNumber(signedCount)} ${signedCount === 1 ? 'has' : 'have'} a 90% interval that excludes 0.`,
    cautions: [
      hasCaveat('open-sign') &&
        'Where the sign is open, systems with opposite signs fit equally well. Knowledge of one sign, by --positive or --negative, can settle the others.',
      hasCaveat('unit-root') &&
        'Where there is a unit root, the data do not show that the target settles, so it has no long-run effect.',
      linearized.length > 0 &&
        `These were modelled on a nonlinear scale, so their effects hold for small changes around the median: ${formatList(linearized)}.`,
    ].filter((caution) => caution !== false),
    sections: [
      {
        title: "Long-run effects, in the data's units",
        note: note.join(' '),
        table: [
          ['Effect', 'Long run', '90% interval', 'Direct', 'Mediated', 'Variance'],
          ...rows.sort((a, b) => b.share - a.share).map(({ cells }) => cells),
        ],
      },
    ],
  };
}

export function summarizeForecast({
  nodes,
  mean,
  lower,
  upper,
  times,
  timeUnit,
  held,
  warnings,
}: ForecastResult): Summary {
  const rows = nodes.flatMap((node, column) =>
    times.map((time, step) => {
      const [low, high] = [lower[step][column], upper[step][column]];
      return [
        node,
        formatDuration(time, timeUnit),
        low < high ? formatValue(mean[step][column], high - low) : String(mean[step][column]),
        low < high ? formatInterval(low, high) : 'given',
      ];
    }),
  );
  return {
    headline: `A forecast of ${formatCount(nodes.length, 'variable')} for ${formatCount(times.length, 'row')}${held.length > 0 ? `, given ${formatList(held)}` : ''}.`,
    cautions: warnings,
    sections: [
      { title: "The forecast, in the data's units", table: [['Variable', 'After', 'Mean', '90% interval'], ...rows] },
    ],
  };
}

function describeHeldOut({ rowCount, errors, coverage, variables }: HeldOutCheck): Omit<SummarySection, 'title'> {
  const formatErrors = ({ model, autoregression, vectorAutoregression }: HeldOutErrors): string[] =>
    [model, autoregression, vectorAutoregression].map((error) => formatValue(error));
  return {
    note: `Root mean squared errors one row ahead, on ${formatCount(rowCount, 'later row')}. The model's 90% intervals hold ${formatPercent(coverage)} of those values.`,
    table: [
      ['Variable', 'This model', 'Autoregression', 'VAR'],
      ['All, standardized', ...formatErrors(errors)],
      ...variables.map((variable) => [variable.node, ...formatErrors(variable)]),
    ],
  };
}

const tabulateEdges = (edges: EdgeSurvival[], headings: string[]): string[][] => [
  ['Edge', 'All rows', ...headings],
  ...edges.map(({ source, target, probability, probabilities, isFound }) => [
    formatEdge([source, target]),
    formatProbability(probability),
    ...probabilities.map((value, index) => `${isFound[index] ? 'found' : 'lost'}, ${formatProbability(value)}`),
  ]),
];

const countFound = (edges: EdgeSurvival[], predicate: (isFound: boolean[]) => boolean): string =>
  `${edges.filter(({ isFound }) => predicate(isFound)).length} of ${formatCount(edges.length, 'edge')}`;

const describeReplication = ({ edges }: ReplicationCheck): Omit<SummarySection, 'title'> => ({
  note: `Both halves have ${countFound(edges, (isFound) => isFound.every(Boolean))}. Beside each is its posterior probability.`,
  table: tabulateEdges(edges, ['First half', 'Second half']),
});

const describeThinning = ({ factors, edges }: ThinningCheck): Omit<SummarySection, 'title'> => ({
  note: factors
    .map(
      ({ factor, label, addedCount }, index) =>
        `One row in ${factor} keeps ${countFound(edges, (isFound) => isFound[index])} and adds ${addedCount} (${label}).`,
    )
    .join(' '),
  table: tabulateEdges(
    edges,
    factors.map(({ factor }) => `1 row in ${factor}`),
  ),
});

const describeSurrogates = ({
  edgeCount,
  sureCount,
  edgeCounts,
  sureCounts,
}: SurrogateCheck): Omit<SummarySection, 'title'> => ({
  note: `With the columns shifted against each other in time, every edge is false. That gives ${formatCount(edgeCounts.join(' and '), 'edge')} (${sureCounts.join(' and ')} sure), against ${edgeCount} (${sureCount} sure) in the data.`,
});

export function summarizeValidation({ label, heldOut, replication, thinning, surrogates }: ValidationResult): Summary {
  const createSection = <Check extends object>(
    title: string,
    check: Check | SkippedCheck,
    describeCheck: (check: Check) => Omit<SummarySection, 'title'>,
  ): SummarySection => ({
    title,
    ...('skipped' in check ? { note: `Skipped. ${check.skipped}` } : describeCheck(check)),
  });
  const comparison = 'errors' in heldOut && formatPercent(heldOut.errors.model / heldOut.errors.vectorAutoregression);
  return {
    headline: `The model is: ${label}.${comparison ? ` Its held-out error is ${comparison === '>99%' ? '100%' : comparison} of a VAR's.` : ''}`,
    cautions: [],
    sections: [
      createSection('Held-out error', heldOut, describeHeldOut),
      createSection('Replication in the two halves', replication, describeReplication),
      createSection('Thinning', thinning, describeThinning),
      createSection('Time-shifted surrogates', surrogates, describeSurrogates),
    ],
  };
}
