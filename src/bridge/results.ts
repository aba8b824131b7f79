// The commands that the bindings cover, and how each one's JSON becomes data frames.

import { formatCountResult, formatEdgesResult, formatSolveSummary } from '../cli/class-text.ts';
import { formatGroupResult } from '../cli/group-text.ts';
import { formatFitResult, formatLearnResult } from '../cli/learn-text.ts';
import { type Edge, formatEdge, indexNodes } from '../core/graph.ts';
import { summarizeEffects, summarizeForecast, summarizeValidation } from '../present/model-summaries.ts';
import type { CountResult, EdgesResult, SolveResult } from '../recover/types.ts';
import type { EffectsResult, ForecastResult, ValidationResult } from '../series/effects/types.ts';
import type { GroupResult } from '../series/groups/types.ts';
import type { FittedGraph, HypothesisResult, LearnResult } from '../series/types.ts';
import type { ResultSchema, TableSchema } from './tables.ts';

const PAIR_COLUMNS = { source: 'text', target: 'text' } as const;
const INTERVAL_COLUMNS = { lower: 'number', upper: 'number' } as const;
const FITTED_EDGE_COLUMNS = {
  ...PAIR_COLUMNS,
  probability: 'number',
  coefficient: 'number',
  error: 'number',
  standardized: 'number',
  is_oriented: 'boolean',
  sign_group: 'integer',
} as const;

const toPair = ([source, target]: Edge): { source: string; target: string } => ({ source, target });
const indexByEdge = <Item extends { edge: Edge }>(items: Item[] = []): Map<string, Item> =>
  new Map(items.map((item) => [formatEdge(item.edge), item]));

function listFittedEdges({ directed, coefficients }: FittedGraph, learned: LearnResult): object[] {
  const nodeIndices = indexNodes(learned.nodes);
  const unorientedEdges = new Set(learned.undirected.map((edge) => formatEdge(edge)));
  const coefficientsByEdge = indexByEdge(coefficients);
  return directed.map((edge) => {
    const [sourceIndex, targetIndex] = edge.map((name) => nodeIndices.get(name) as number);
    const { value, valueError, standardized, signGroup } = coefficientsByEdge.get(formatEdge(edge)) ?? {};
    return {
      ...toPair(edge),
      probability: learned.probabilities[sourceIndex][targetIndex],
      coefficient: value,
      error: valueError,
      standardized,
      is_oriented: !unorientedEdges.has(formatEdge(edge)),
      sign_group: signGroup,
    };
  });
}

function createProbabilityTable<Result>(getLearned: (result: Result) => LearnResult): TableSchema<Result> {
  return {
    description: 'every ordered pair of variables, the most probable first',
    columns: { ...PAIR_COLUMNS, probability: 'number' },
    listRows(result) {
      const { nodes, probabilities } = getLearned(result);
      return nodes
        .flatMap((source, row) =>
          nodes.map((target, column) => ({ source, target, probability: probabilities[row][column] })),
        )
        .sort((a, b) => b.probability - a.probability);
    },
  };
}

const learn: ResultSchema<LearnResult> = {
  formatSummary: (result) => formatLearnResult(result),
  tables: {
    edges: {
      description: 'the edges of the best graph; the signs within a sign_group may all be flipped',
      columns: FITTED_EDGE_COLUMNS,
      listRows: (result) => listFittedEdges(result.best, result),
    },
    probabilities: createProbabilityTable((result) => result),
    change_points: {
      description: 'the first row of each new regime, from 1',
      columns: { recording: 'text', row: 'integer', time: 'text', regime: 'text' },
      listRows: ({ changePoints }) => changePoints.map((point) => ({ ...point, time: point.time?.toString() })),
    },
  },
};

const fit: ResultSchema<HypothesisResult> = {
  formatSummary: (result) => formatFitResult(result),
  tables: {
    edges: {
      description: 'the edges of your graph',
      columns: FITTED_EDGE_COLUMNS,
      listRows: ({ graph, learned }) => listFittedEdges(graph, learned),
    },
    differences: {
      description: 'the edges of the best graph that are missing from yours, and your unsupported edges',
      columns: { ...PAIR_COLUMNS, difference: 'text' },
      listRows: (result) =>
        (['missing', 'unsupported'] as const).flatMap((difference) =>
          (result[difference] ?? []).map((edge) => ({ ...toPair(edge), difference })),
        ),
    },
    probabilities: createProbabilityTable(({ learned }) => learned),
  },
};

const group: ResultSchema<GroupResult> = {
  formatSummary: (result) => formatGroupResult(result),
  tables: {
    edges: {
      description: 'the edges of the shared graph',
      columns: FITTED_EDGE_COLUMNS,
      listRows: ({ learned }) => listFittedEdges(learned.best, learned),
    },
    coefficients: {
      description:
        "each subject's standardized coefficient of each edge: fitted alone, and shrunken with a 90% interval",
      columns: {
        subject: 'text',
        group: 'text',
        ...PAIR_COLUMNS,
        coefficient: 'number',
        shrunken: 'number',
        ...INTERVAL_COLUMNS,
      },
      listRows: ({ subjects, edges }) =>
        subjects.flatMap(({ id, group }, index) =>
          edges.map(({ edge, values, shrunken }) => {
            const { value, ...interval } = shrunken?.[index] ?? {};
            return { subject: id, group, ...toPair(edge), coefficient: values[index], shrunken: value, ...interval };
          }),
        ),
    },
    networks: {
      description: 'every pair in the temporal, contemporaneous and between-subject networks; empty for fMRI',
      columns: {
        network: 'text',
        ...PAIR_COLUMNS,
        mean: 'number',
        error: 'number',
        spread: 'number',
        p_value: 'number',
      },
      listRows: ({ networks }) =>
        (['temporal', 'contemporaneous', 'between'] as const).flatMap((network) =>
          (networks?.[network] ?? []).map((link) => ({ ...link, network, ...toPair(link.edge), p_value: link.pValue })),
        ),
    },
    differences: {
      description: "each edge's mean coefficient in the second group minus that in the first",
      columns: { ...PAIR_COLUMNS, difference: 'number', error: 'number', p_value: 'number', q_value: 'number' },
      listRows: ({ edges }) =>
        edges.flatMap(({ edge, difference }) => {
          if (!difference) return [];
          const { value, error, pValue, qValue } = difference;
          return { ...toPair(edge), difference: value, error, p_value: pValue, q_value: qValue };
        }),
    },
    probabilities: createProbabilityTable(({ learned }) => learned),
  },
};

const solve: ResultSchema<SolveResult> = {
  formatSummary: (result, paths) => formatSolveSummary(result, { ...result.settings }, paths),
  tables: {
    edges: {
      description: 'the edges of each listed graph; graphs are numbered from 1',
      columns: { graph: 'integer', ...PAIR_COLUMNS },
      listRows: ({ graphs }) =>
        graphs.flatMap(({ directed }, index) => directed.map((edge) => ({ graph: index + 1, ...toPair(edge) }))),
    },
  },
};

const count: ResultSchema<CountResult> = {
  formatSummary: (result, paths) => formatCountResult(result, { ...result.settings }, paths),
  tables: {},
};

const edges: ResultSchema<EdgesResult> = {
  formatSummary: (result, paths) => formatEdgesResult(result, { ...result.settings }, paths),
  tables: {
    edges: {
      description: 'the edges that are present always or sometimes, or undecided, with their share of the class',
      columns: { ...PAIR_COLUMNS, presence: 'text', share: 'number' },
      listRows(result) {
        const sharesByEdge = indexByEdge(result.shares);
        return (['always', 'sometimes', 'undecided'] as const).flatMap((presence) =>
          result[presence].map((edge) => ({
            ...toPair(edge),
            presence,
            share: presence === 'always' ? 1 : sharesByEdge.get(formatEdge(edge))?.share,
          })),
        );
      },
    },
  },
};

function createEffectTable(
  key: 'longRunEffects' | 'directEffects' | 'mediatedEffects' | 'varianceDecomposition',
  description: string,
): TableSchema<EffectsResult> {
  const columns = { ...PAIR_COLUMNS, estimate: 'number', ...INTERVAL_COLUMNS, caveat: 'text' } as const;
  return { description, columns, listRows: (result) => result[key] };
}

function createCurveTable(
  key: 'impulseResponses' | 'cumulativeEffects',
  description: string,
): TableSchema<EffectsResult> {
  return {
    description,
    columns: { ...PAIR_COLUMNS, time: 'number', estimate: 'number', ...INTERVAL_COLUMNS },
    listRows: (result) =>
      result[key].flatMap(({ estimate, lower, upper, ...pair }) =>
        result.times.map((time, index) => ({
          ...pair,
          time,
          estimate: estimate[index],
          lower: lower[index],
          upper: upper[index],
        })),
      ),
  };
}

const effects: ResultSchema<EffectsResult> = {
  formatSummary: (result) => summarizeEffects(result).headline,
  tables: {
    long_run_effects: createEffectTable(
      'longRunEffects',
      "the change in the target's steady state if the source is held one unit higher",
    ),
    direct_effects: createEffectTable('directEffects', 'the same if all other variables are held too'),
    mediated_effects: createEffectTable('mediatedEffects', 'the long-run effect minus the direct effect'),
    impulse_responses: createCurveTable('impulseResponses', 'the response to an impulse of one unit'),
    cumulative_effects: createCurveTable('cumulativeEffects', 'the same, summed over rows'),
    variance_decomposition: createEffectTable(
      'varianceDecomposition',
      "the source's share of the target's forecast error variance",
    ),
  },
};

const forecast: ResultSchema<ForecastResult> = {
  formatSummary: (result) => summarizeForecast(result).headline,
  tables: {
    forecasts: {
      description: 'each variable at each step, with a 90% interval; time counts from the last row',
      columns: { step: 'integer', time: 'number', variable: 'text', mean: 'number', ...INTERVAL_COLUMNS },
      listRows: ({ nodes, times, mean, lower, upper }) =>
        times.flatMap((time, row) =>
          nodes.map((variable, column) => ({
            step: row + 1,
            time,
            variable,
            mean: mean[row][column],
            lower: lower[row][column],
            upper: upper[row][column],
          })),
        ),
    },
  },
};

const validate: ResultSchema<ValidationResult> = {
  formatSummary: (result) => summarizeValidation(result).headline,
  tables: {
    held_out: {
      description: 'the root mean squared error of one-step predictions, by the model and by two baselines',
      columns: { variable: 'text', model: 'number', autoregression: 'number', vector_autoregression: 'number' },
      listRows: ({ heldOut }) =>
        'skipped' in heldOut
          ? []
          : heldOut.variables.map((errors) => ({
              ...errors,
              variable: errors.node,
              vector_autoregression: errors.vectorAutoregression,
            })),
    },
    replication: {
      description: "each edge's probability in all rows and in each half",
      columns: { ...PAIR_COLUMNS, probability: 'number', first_half: 'number', second_half: 'number' },
      listRows: ({ replication }) =>
        'skipped' in replication
          ? []
          : replication.edges.map((edge) => ({
              ...edge,
              first_half: edge.probabilities[0],
              second_half: edge.probabilities[1],
            })),
    },
    thinning: {
      description: "each edge's probability if only one in every factor rows is kept",
      columns: { ...PAIR_COLUMNS, factor: 'integer', probability: 'number' },
      listRows: ({ thinning }) =>
        'skipped' in thinning
          ? []
          : thinning.edges.flatMap((edge) =>
              thinning.factors.map(({ factor }, index) => ({
                ...edge,
                factor,
                probability: edge.probabilities[index],
              })),
            ),
    },
    surrogates: {
      description: 'the edges found in each copy whose columns are shifted against each other',
      columns: { edge_count: 'integer', sure_count: 'integer' },
      listRows: ({ surrogates }) =>
        'skipped' in surrogates
          ? []
          : surrogates.edgeCounts.map((edgeCount, index) => ({
              edge_count: edgeCount,
              sure_count: surrogates.sureCounts[index],
            })),
    },
  },
};

export const RESULT_SCHEMAS: Record<string, ResultSchema<unknown>> = {
  learn,
  fit,
  group,
  solve,
  count,
  edges,
  effects,
  forecast,
  validate,
};
