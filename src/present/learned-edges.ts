import { type Edge, formatEdge, formatName, indexNodes } from '../core/graph.ts';
import type { Coefficient, HiddenCause, LearnResult } from '../series/types.ts';
import { getAssumedEdges } from './assumptions.ts';
import { formatCount, formatList, formatNumber, formatPercent, getEdgeKey } from './format.ts';

/** An edge outside the best graph is listed if at least this fraction of the resamples contains it. */
const MIN_RESAMPLE_SHARE = 0.2;
const MAX_TABLE_COLUMNS = 6;

/** In display order. `likely` edges and `undirected` links have a probability above 0.5. */
export const EDGE_CATEGORY_LABELS = {
  required: 'required by you',
  sure: 'sure',
  undirected: 'linked, direction open',
  likely: 'possible, and more likely than not',
  possible: 'possible, but less likely than not',
};
export type EdgeCategory = keyof typeof EDGE_CATEGORY_LABELS;

export interface LearnedEdge {
  edge: Edge;
  category: EdgeCategory;
  probability: number;
  /** For an undirected link: the posterior probability of the reverse direction. */
  reverseProbability?: number;
  coefficient?: Coefficient;
  /** The fraction of the bootstrap resamples that contain the edge. */
  resampleShare?: number;
}

export const isSelfLoop = ({ edge }: { edge: Edge }): boolean => edge[0] === edge[1];

/** The edges to report, ordered by category. */
export function classifyEdges(result: LearnResult): LearnedEdge[] {
  const { nodes, best, probabilities, stability } = result;
  const nodeIndexes = indexNodes(nodes);
  const getProbability = (from: string, to: string): number =>
    probabilities[nodeIndexes.get(from) as number][nodeIndexes.get(to) as number];
  const coefficients = new Map(best.coefficients.map((coefficient) => [getEdgeKey(coefficient.edge), coefficient]));
  const resampledEdges = stability?.samples ? stability.edges : undefined;
  const shares = resampledEdges && new Map(resampledEdges.map(({ edge, share }) => [getEdgeKey(edge), share]));
  // Calibration or a stop can leave a link of the best graph with a probability below 0.5.
  const isLikely = (edge: Edge): boolean => getProbability(...edge) > 0.5;
  const uncertainEdges = [...best.directed, ...result.possible];
  const candidates: Record<EdgeCategory, Edge[]> = {
    required: getAssumedEdges(result.settings.knowledge, nodes).require,
    sure: result.sure,
    undirected: result.undirected,
    likely: result.settings.method === 'paper' ? best.directed : uncertainEdges.filter(isLikely),
    possible: [
      ...uncertainEdges,
      ...(resampledEdges ?? []).flatMap(({ edge, share }) => (share >= MIN_RESAMPLE_SHARE ? [edge] : [])),
    ],
  };
  const visitedKeys = new Set<string>();
  return (Object.keys(EDGE_CATEGORY_LABELS) as EdgeCategory[]).flatMap((category) => {
    const categoryEdges: LearnedEdge[] = [];
    for (const edge of candidates[category]) {
      const [from, to] = edge;
      const key = getEdgeKey(edge);
      if (visitedKeys.has(key)) continue;
      const isUndirected = category === 'undirected';
      visitedKeys.add(key).add(isUndirected ? getEdgeKey([to, from]) : key);
      categoryEdges.push({
        edge,
        category,
        probability: getProbability(from, to),
        reverseProbability: isUndirected ? getProbability(to, from) : undefined,
        coefficient: coefficients.get(key),
        resampleShare: shares && (shares.get(key) ?? 0),
      });
    }
    return category === 'sure' ? categoryEdges : categoryEdges.sort((a, b) => b.probability - a.probability);
  });
}

export function formatLearnedEdge({ edge, category }: { edge: Edge; category: EdgeCategory }): string {
  return category === 'undirected' ? edge.map(formatName).join(' -- ') : formatEdge(edge);
}

/** Clamps `probability` to [0.001, 0.999], since an estimate from finite data is never 0% or 100%. */
export function formatProbability(probability: number): string {
  return formatPercent(Math.min(0.999, Math.max(0.001, probability)));
}

export function formatEdgeProbability({
  category,
  probability,
  reverseProbability,
}: Partial<LearnedEdge> & { probability: number }): string {
  if (category === 'required') return 'assumed';
  return reverseProbability === undefined
    ? formatProbability(probability)
    : `-> ${formatProbability(probability)}, <- ${formatProbability(reverseProbability)}`;
}

/** Formats `value` ± `error`, both rounded to the second significant digit of `error`. */
export function formatEstimate(value: number, error?: number): string {
  if (!error) return `${Number(value.toPrecision(3))}${error === 0 ? '' : ' ± ?'}`;
  const decimals = 1 - Math.floor(Math.log10(error));
  if (decimals > 6 || decimals < -6) return `${value.toExponential(2)} ± ${error.toExponential(1)}`;
  const formatRounded = (number: number): string =>
    decimals >= 0
      ? number.toFixed(decimals).replace(/^-(?=[0.]+$)/, '')
      : formatNumber(Math.round(number * 10 ** decimals) * 10 ** -decimals);
  return `${formatRounded(value)} ± ${formatRounded(error)}`;
}

/** `undefined` is the group of the coefficients whose sign is identified. */
const getSignGroups = (coefficients: Coefficient[]): Set<number | undefined> =>
  new Set(coefficients.map(({ signGroup }) => signGroup));

/** The lag to which a coefficient applies, or the number of lags that it sums. Undefined for a lag of one step. */
export function describeLags({ delay, lags }: Coefficient): string | undefined {
  if (lags) return `sum of ${formatCount(lags.length, 'lag')}`;
  if (delay === undefined) return undefined;
  return delay === 0 ? 'contemporaneous' : `at lag ${formatNumber(delay)}`;
}

/** A curve is U-shaped, or the inverse, if both ends lie two standard errors beyond an inner corner. */
function describeCurve(curve: NonNullable<Coefficient['curve']>): string {
  const ends = [curve[0], curve[curve.length - 1]];
  const hasTurn = (sign: number): boolean =>
    curve.some((corner) =>
      ends.every(({ value, error }) => sign * (value - corner.value) > 2 * Math.hypot(error, corner.error)),
    );
  return hasTurn(1) ? 'U-shaped' : hasTurn(-1) ? 'hump-shaped' : 'nonlinear';
}

/** The interaction variable, lag and sign group of a coefficient, where present. */
function formatCoefficientRemarks(coefficient: Coefficient, includesSignGroup: boolean): string {
  const { signGroup, times, curve, regimes } = coefficient;
  return [
    times !== undefined && `interaction term with ${formatName(times)}`,
    describeLags(coefficient),
    curve && describeCurve(curve),
    regimes && 'differs by regime',
    includesSignGroup && signGroup !== undefined && `sign group ${signGroup}`,
  ]
    .filter(Boolean)
    .join(', ');
}

export interface Column<Row> {
  heading: string;
  formatCell(row: Row): string;
}

type FittedEdge = Pick<LearnedEdge, 'coefficient' | 'resampleShare'>;

/** The coefficient columns that are non-empty for at least one of `edges`. */
export function createCoefficientColumns(edges: FittedEdge[], resampleCount = 0): Column<FittedEdge>[] {
  const createCellFormatter = (formatCell: (coefficient: Coefficient) => string) => (row: FittedEdge) =>
    row.coefficient ? formatCell(row.coefficient) : '';
  const groups = getSignGroups(getCoefficients(edges));
  const columns: Column<FittedEdge>[] = [
    {
      heading: 'Standardized',
      formatCell: createCellFormatter(({ standardized, error }) => formatEstimate(standardized, error)),
    },
    {
      heading: 'In units',
      formatCell: createCellFormatter(({ value, valueError }) => formatEstimate(value, valueError)),
    },
    {
      heading: `In ${formatCount(resampleCount, 'resample')}`,
      formatCell: ({ resampleShare }) => (resampleShare === undefined ? '' : formatPercent(resampleShare)),
    },
    {
      heading: 'Note',
      formatCell: createCellFormatter((coefficient) => formatCoefficientRemarks(coefficient, groups.size > 1)),
    },
  ];
  return columns.filter(({ formatCell }) => edges.some((edge) => formatCell(edge) !== ''));
}

interface CoefficientTable {
  columns: Column<Coefficient>[];
  rows: Coefficient[];
}

/** Tables with a column for each of `keys`, at most MAX_TABLE_COLUMNS each. `getCell` is undefined for an empty cell. */
function splitTable<Key>(
  coefficients: Coefficient[],
  keys: Key[],
  getHeading: (key: Key) => string,
  getCell: (coefficient: Coefficient, key: Key) => { value: number; error?: number } | undefined,
): CoefficientTable[] {
  const createColumn = (key: Key): Column<Coefficient> => ({
    heading: getHeading(key),
    formatCell(coefficient) {
      const cell = getCell(coefficient, key);
      return cell ? formatEstimate(cell.value, cell.error) : '';
    },
  });
  const groups = Map.groupBy(new Set(keys), (_, index) => Math.floor(index / MAX_TABLE_COLUMNS));
  return Array.from(groups.values(), (group) => ({
    columns: [{ heading: 'Edge', formatCell: ({ edge }) => formatEdge(edge) }, ...group.map(createColumn)],
    rows: coefficients.filter((coefficient) => group.some((key) => getCell(coefficient, key))),
  }));
}

/** The coefficients by regime and by lag, as far as any has those. */
export function createBreakdowns(coefficients: Coefficient[]): { title: string; tables: CoefficientTable[] }[] {
  const regimeTables = splitTable(
    coefficients,
    coefficients.flatMap(({ regimes = [] }) => regimes.map(({ regime }) => regime)),
    (regime) => `In ${regime}`,
    ({ regimes }, name) => regimes?.find(({ regime }) => regime === name),
  );
  const lagTables = splitTable(
    coefficients,
    coefficients.flatMap(({ lags = [] }) => lags.map(({ lag }) => lag)).sort((a, b) => a - b),
    (lag) => `Lag ${lag}`,
    ({ lags }, key) => lags?.find(({ lag }) => lag === key),
  );
  return [
    { title: 'The coefficient in each regime, in units', tables: regimeTables },
    { title: 'The coefficient at each lag, in units', tables: lagTables },
  ].filter(({ tables }) => tables.length > 0);
}

export const getCoefficients = (edges: Pick<LearnedEdge, 'coefficient'>[]): Coefficient[] =>
  edges.flatMap(({ coefficient }) => coefficient ?? []);

export function getCoefficientNotes(coefficients: Coefficient[], timeUnit?: string): string[] {
  if (coefficients.length === 0) return [];
  let period = timeUnit ? `, in one ${timeUnit}` : '';
  if (coefficients.some(({ lags }) => lags)) period = ', summed over its lags';
  const notes = [
    `A coefficient is the change in the target for a unit of the source${period}; standardized, both are in standard deviations. ± is one standard error, given the graph.`,
  ];
  const groups = getSignGroups(coefficients);
  const signPhrase = groups.size > 1 ? 'the signs of a sign group' : 'these signs';
  if (groups.size > 1 || !groups.has(undefined))
    notes.push(`The data cannot tell ${signPhrase} from their opposites, all flipped at once.`);
  return notes;
}

/** The notes under the table of learned edges. */
export function getEdgeNotes({ best, fit }: LearnResult, edges: LearnedEdge[]): string[] {
  const notes = getCoefficientNotes(best.coefficients, fit.per);
  const hasUnlikelyEdge = edges.some(({ category, coefficient }) => category === 'possible' && coefficient);
  return hasUnlikelyEdge
    ? [...notes, 'The best graph has each edge with a coefficient, also those that are less likely than not.']
    : notes;
}

const CONFOUNDER_PHRASES: Record<HiddenCause['kind'], string> = {
  lasting: 'A lasting latent confounder drives',
  momentary: 'A momentary latent confounder drives',
  measurement: 'A latent confounder disturbs the measurements of',
};

export function describeConfounder({ kind, affects }: HiddenCause): string {
  return `${CONFOUNDER_PHRASES[kind]} ${formatList(affects.map(formatName))}.`;
}
