import { formatEdge, formatName } from '../core/graph.ts';
import type { CheckResult } from '../series/diagnostics/checks.ts';
import type { Cell, Diagnostic, NextStep, Remedy, Restriction, Symptom, Variant } from '../series/types.ts';
import { formatCount, formatEdgeList, formatList, formatNumber, formatPercent } from './format.ts';

type DiagnosticMessage = { finding: string; cure?: Remedy; harm: number };

const formatPValue = (pValue: number): string => (pValue < 0.001 ? 'p < 0.001' : `p = ${pValue.toPrecision(2)}`);
/** For a passed check. States the threshold if pValue < 0.05, which would otherwise read as a failure. */
const formatPassingPValue = (pValue: number): string =>
  `${formatPValue(pValue)}${pValue < 0.05 ? '; only p < 0.001 fails' : ''}`;
const formatNodeNames = (nodes: string[]): string => formatList(nodes.map(formatName));
const formatRate = (rate: number | null): string => (rate === null ? 'no finite rate' : `rate ${rate}`);

function formatCell({ node, row, recording, value, date, change }: Cell): string {
  const timestamp = date === undefined ? undefined : new Date(date).toJSON()?.replace(/(T00:00:00|:00)?\.000Z$|Z$/, '');
  const location = `${timestamp ? `on ${timestamp.replace('T', ' at ')}` : `in row ${row}`}${recording === undefined ? '' : ` of ${formatName(recording)}`}`;
  const magnitude = change === undefined ? value : `a change of ${Number(change.toPrecision(6))}`;
  return `${formatName(node)} ${location} (${magnitude})`;
}

const formatCells = ({ count, cells }: { count: number; cells: Cell[] }): string =>
  `${formatList(cells.map(formatCell))}${count > cells.length ? ' among others' : ''}`;

const createEffortRemedy = (effort: number): Remedy => ({ text: 'Search longer', options: { effort: 4 * effort } });

/** The remedy that removes `restrictions` from the search, or undefined if there are none. */
function createRelaxationRemedy(restrictions: Restriction[]): Remedy | undefined {
  if (restrictions.length === 0) return undefined;
  if (restrictions.includes('graph')) return { text: 'Compare it with the best graph found' };
  const labels = restrictions.map((name) => (name === 'knowledge' ? 'the knowledge' : `a fixed ${name}`));
  return {
    text: `Learn without ${labels.join(' or ')}`,
    options: Object.fromEntries(restrictions.map((name) => [name, null])),
  };
}

const VARIANT_PHRASES: Record<Variant, string> = {
  given: 'in the data as given',
  'flexible-baseline': 'once a flexible baseline is removed',
  ranks: 'in the ranks',
};

const BOOTSTRAP_REMEDY: Remedy = { text: 'See from resamples which edges hold', options: { bootstrap: 20 } };

function createMemoryRemedy({ restrictions, lags }: Extract<Symptom, { code: 'memory' }>): Remedy {
  if (restrictions === 'measured') return { text: 'Learn the system graph from the series, which allows for those' };
  if (lags !== undefined) return { text: 'Allow a longer lag', options: { lags: lags + 1 } };
  return (
    createRelaxationRemedy(restrictions.filter((name) => name !== 'knowledge' && name !== 'graph')) ?? BOOTSTRAP_REMEDY
  );
}

/** `toFraction` divides a count by the number of variables. */
function describeSymptom(symptom: Symptom, toFraction: (count: number) => number): DiagnosticMessage {
  switch (symptom.code) {
    case 'logarithms':
      return {
        finding: `Logarithms were taken of ${formatNodeNames(symptom.nodes)}, whose changes grow with their size. Their coefficients are on that scale.`,
        harm: 0,
      };
    case 'counts':
      return {
        finding: `Square roots were taken of ${formatNodeNames(symptom.nodes)}, which look like counts. Their coefficients are on that scale.`,
        cure: { text: 'To keep their units, turn that off', options: { log: ['none'] } },
        harm: 0,
      };
    case 'transformed': {
      const groups = Map.groupBy(symptom.columns, ({ kinds }) => kinds.join(', then '));
      const phrases = [...groups].map(
        ([kinds, columns]) => `${formatNodeNames(columns.map(({ node }) => node))} (${kinds})`,
      );
      return { finding: `Coefficients are on the transformed scale for ${phrases.join('; ')}.`, harm: 0 };
    }
    case 'indicators':
      return {
        finding: `Taken as inputs, because each is a 0/1 step or pulse: ${formatNodeNames(symptom.nodes)}.`,
        cure: { text: 'If the system drives them, turn that off', options: { inputs: ['none'] } },
        harm: 0,
      };
    case 'filled': {
      const { columns, copiedRows, spacing } = symptom;
      const fills = columns.map(
        ({ node, method, count }) =>
          `${formatCount(count, 'value')} of ${formatName(node)} ${method === 'carried' ? 'carried forward' : 'interpolated linearly'}`,
      );
      if (copiedRows > 0) fills.unshift(formatCount(copiedRows, 'repeated row'));
      return {
        finding: `Filled in, and so taken as missing: ${formatList(fills)}.${spacing > 1 ? ` Every ${spacing} rows count as one.` : ''}`,
        cure: { text: 'If they were measured, keep them', options: { screen: false } },
        harm: 0,
      };
    }
    case 'interventions':
      return {
        finding: `Taken as set from outside in some recordings, and so as having no parents there: ${formatNodeNames(symptom.nodes)}.`,
        harm: 0,
      };
    case 'curves':
      return {
        finding: `These effects are nonlinear, and their coefficients are average slopes: ${formatEdgeList(symptom.edges)}.`,
        harm: 0,
      };
    case 'regimes': {
      const { count, changePoints, isModeled } = symptom;
      const changes = changePoints.map(
        ({ row, time, recording, edges }) =>
          `at row ${row}${time === null ? '' : ` (${time})`}${recording === undefined ? '' : ` of ${formatName(recording)}`} for ${formatEdgeList(edges)}`,
      );
      if (count > changes.length) changes.push(`and at ${formatCount(count - changes.length, 'further row')}`);
      const finding = `The coefficients change ${changes.join('; ')}.`;
      return isModeled
        ? { finding: `${finding} An edge is in the graph if it acts in any regime.`, harm: 0.1 }
        : {
            finding: `${finding} This model holds them constant.`,
            cure: { text: 'Fit each regime', options: { model: 'distributed-lag', rate: null } },
            harm: 0.4,
          };
    }
    case 'low-pass':
      return {
        finding: `There is almost no power at high frequencies in ${formatNodeNames(symptom.nodes)}, as after a low-pass filter. A filter mixes neighboring rows, which can add or reverse edges.`,
        cure: { text: 'Use the unfiltered series, if there are any' },
        harm: 0.2 + 0.3 * toFraction(symptom.nodes.length),
      };
    case 'season': {
      const cycles = symptom.cycles.map(
        ({ rows, name }) => `${formatNumber(Number(rows.toPrecision(5)))} rows${name ? ` (a ${name})` : ''}`,
      );
      return {
        finding: `A season was removed from every variable: a cycle of ${cycles.join(', and one of ')}.`,
        harm: 0,
      };
    }
    case 'trend':
      return {
        finding: `A trend was found in ${formatNodeNames(symptom.nodes)}, so a straight line was removed from every variable.`,
        harm: 0,
      };
    case 'outliers':
      return {
        finding: `${formatCount(symptom.count, 'outlier')} set aside as missing: ${formatCells(symptom)}.`,
        harm: 0,
      };
    case 'gaps':
      return {
        finding: `${formatCount(symptom.cells, 'cell')} missing (${formatPercent(symptom.share)}); every other cell was used.`,
        harm: 0,
      };
    case 'redundant': {
      const reasons = symptom.columns.map(({ node, reason }) => `${formatName(node)} ${reason}`);
      return {
        finding: `${formatCount(symptom.columns.length, 'column')} left out as redundant: ${reasons.join('; ')}.`,
        harm: 0,
      };
    }
    case 'absent':
      return {
        finding: `Not every recording has ${formatNodeNames(symptom.nodes)}; where a variable is absent, it was taken as missing.`,
        cure: { text: 'Check that no name is spelt in two ways' },
        harm: 0.05,
      };
    case 'drift':
      return {
        finding: `${symptom.differenced ? 'Even the change' : 'The level'} of ${formatNodeNames(symptom.nodes)} drifts, as with a unit root or a trend. A shared drift can make edges appear that are not there.`,
        cure: symptom.differenced
          ? { text: 'Add rows, or leave those variables out' }
          : { text: 'Use the changes from row to row', options: { difference: true } },
        harm: 0.2 + 0.5 * toFraction(symptom.nodes.length),
      };
    case 'skewed':
      return {
        finding: `The largest values of ${formatNodeNames(symptom.nodes)} stand far out, so a few rows can decide an edge.${symptom.logsTried ? ' Logarithms were tried, and did not make the series plainer.' : ''}`,
        cure: symptom.logsTried ? undefined : { text: 'Take their logarithms', options: { log: symptom.nodes } },
        harm: 0.1 + 0.3 * toFraction(symptom.nodes.length),
      };
    case 'few-rows':
      return {
        finding: `${formatCount(symptom.transitions, 'transition')} for ${formatCount(symptom.variables, 'variable')} show only strong edges; ${symptom.wanted} would be a start.`,
        cure: { text: 'Add recordings, or choose fewer variables' },
        harm: 0.6 * (1 - symptom.transitions / symptom.wanted) + 0.05,
      };
    case 'memory':
      return {
        finding: `The series depend on more than one lag (${formatPValue(symptom.pValue)}), as with measurement noise, averaging or a latent confounder, and this model does not.`,
        cure: createMemoryRemedy(symptom),
        harm: 0.3,
      };
    case 'delay': {
      const lagList = formatList(symptom.delays.map(({ edge, rows }) => `${formatEdge(edge)} at lag ${rows}`));
      if (symptom.modelled)
        return { finding: `Some effects are largest at a lag of more than one row: ${lagList}.`, harm: 0 };
      return {
        finding: `Some effects seem to have a lag of more than one row, and the graph may lack them: ${lagList}.`,
        cure: { text: 'Model the lags', options: { model: 'delayed', rate: null } },
        harm: Math.min(0.5, 0.05 + toFraction(symptom.delays.length) / 3),
      };
    }
    case 'misfit':
      return {
        finding: `The graph leaves structure in the residuals: its misfit is ${symptom.ratio.toFixed(1)} times what chance would give (${formatPValue(symptom.pValue)}).`,
        cure: createRelaxationRemedy(symptom.restrictions) ?? BOOTSTRAP_REMEDY,
        harm: 0.8 * (1 - 1 / Math.sqrt(symptom.ratio)),
      };
    case 'knowledge-cost': {
      const changes = [
        symptom.missing.length > 0 && `adds ${formatEdgeList(symptom.missing)}`,
        symptom.extra.length > 0 && `drops ${formatEdgeList(symptom.extra)}`,
      ];
      const differenceSentence = changes.some(Boolean)
        ? ` Without it, the best graph ${changes.filter(Boolean).join(' and ')}.`
        : '';
      return {
        finding: `The data are at odds with the ${symptom.restrictions.join(' and the ')}: that costs ${symptom.behind.toFixed(0)} against the free fit, where 10 is strong.${differenceSentence}`,
        cure: createRelaxationRemedy(symptom.restrictions),
        harm: Math.min(1, 0.5 + toFraction(symptom.missing.length + symptom.extra.length) / 3),
      };
    }
    case 'restarts-disagree':
      return {
        finding: `The search's ${symptom.starts} starts ended in different graphs, and it was still finding better ones.`,
        cure: createEffortRemedy(symptom.effort),
        harm: 0.5,
      };
    case 'rate-open':
      return {
        finding: `The rate is open: ${symptom.rates.map(({ rate, probability }) => `${formatRate(rate)} (${formatPercent(probability)})`).join(', ')}. The posterior probabilities allow for that.`,
        harm: 0.02,
      };
    case 'directions-open':
      return {
        finding:
          'The series are smoothed and not clearly skewed, so the direction of an edge is little better than a guess.',
        cure: { text: 'Add recordings or knowledge' },
        harm: 0.45,
      };
    case 'no-mechanism':
      return {
        finding: `No mechanistic model predicts these data clearly better than a distributed-lag regression in every variant of the preprocessing; together they have ${formatPercent(symptom.weight)} of the weight. So an edge may be indirect, and the posterior probabilities are calibrated on real systems with known graphs.`,
        cure: { text: 'Add knowledge, such as which variables are inputs' },
        harm: 0.45,
      };
    case 'fragile':
      return {
        finding: `These edges depend on the preprocessing, and are improbable ${symptom.variants.map((variant) => VARIANT_PHRASES[variant]).join(' or ')}: ${formatEdgeList(symptom.edges)}.`,
        harm: Math.min(0.5, 0.05 + toFraction(symptom.edges.length) / 3),
      };
    case 'undecided':
      return { finding: 'No edge between two variables is sure.', harm: 0.4 };
    case 'class-cut':
      return {
        finding: 'The equivalence class of the best graph is too hard to list to its end within the work budget.',
        cure: { text: 'Undersample the best graph, and solve that' },
        harm: 0.01,
      };
    case 'nearest-unproven':
      return { finding: 'These graphs are the nearest found, and are not proven to be the nearest.', harm: 0.1 };
  }
}

function formatMessage({ finding, cure }: DiagnosticMessage): string {
  return cure ? `${finding} ${cure.text}.` : finding;
}

/** Adds a message to each symptom, and sorts by severity (`harm`), descending. */
export function createDiagnostics(symptoms: Symptom[], variableCount: number): Diagnostic[] {
  return symptoms
    .map((symptom) => {
      const message = describeSymptom(symptom, (count) => count / variableCount);
      return { ...symptom, ...message, text: formatMessage(message), harm: Number(message.harm.toFixed(2)) };
    })
    .sort((a, b) => b.harm - a.harm);
}

export function formatCheck(test: CheckResult): string {
  if (test.finding) return formatMessage(describeSymptom(test.finding, () => 0));
  switch (test.name) {
    case 'stationarity':
      return 'No variable drifts.';
    case 'sample size':
      return `${formatCount(test.transitions, 'transition')} are enough for ${formatCount(test.variables, 'variable')}.`;
    case 'first order':
      return test.isExplained
        ? 'The model allows for dependence on more than one lag.'
        : `One lag is enough (${formatPassingPValue(test.pValue)}).`;
    case 'goodness of fit':
      return test.pValue === undefined || test.pValue < 0.001
        ? 'The graph fits closely enough, and the posterior probabilities allow for the structure left in its residuals.'
        : `The graph explains the data (${formatPassingPValue(test.pValue)}).`;
  }
}

export function formatNextStep(step: NextStep): string {
  switch (step.code) {
    case 'more-rows':
      return `About ${formatNumber(step.rows)} rows in all would settle whether ${step.edges.length > 1 ? 'these are' : 'this is'} real: ${formatEdgeList(step.edges)}.`;
    case 'faster-sampling':
      return `Faster sampling would do more than further rows to orient ${formatList(step.edges.map((edge) => edge.map(formatName).join(' -- ')))}.`;
    case 'experiment': {
      const [from, to] = step.edges[0].map(formatName);
      return `An experiment would settle the most open direction: change ${from}, and see whether ${to} follows.`;
    }
  }
}
