import type { GraphBuilder } from './graph-builder.ts';
import { reverseMark } from './marks.ts';

/** A tool's encoding of an edge between i and j in the cells [i,j] and [j,i]. */
export interface Convention {
  tool: string;
  /** The marks from i to j, keyed by the two cell values as `[i,j] [j,i]`. */
  marks: Map<string, string[]>;
  /** The diagonal cell of a node with a self-loop, if the tool writes one. */
  selfLoopCode?: number;
}

/** Builds a convention from each pair of codes and its reverse. */
function createConvention(tool: string, pairs: [number, number, ...string[]][], selfLoopCode?: number): Convention {
  const entries = pairs.flatMap(([forwardCode, reverseCode, ...marks]): [string, string[]][] => [
    [`${forwardCode} ${reverseCode}`, marks],
    [`${reverseCode} ${forwardCode}`, marks.map(reverseMark)],
  ]);
  return { tool, marks: new Map(entries), selfLoopCode };
}

/**
 * Lists every combination of `endpointCodes`. A cell encodes the endpoint at its row's node if `isRowEndpoint`, else at
 * its column's.
 */
function listCodePairs(endpointCodes: Record<string, number>, isRowEndpoint: boolean): [number, number, string][] {
  return Object.entries(endpointCodes).flatMap(([sourceMark, sourceCode]) =>
    Object.entries(endpointCodes).map(([targetMark, targetCode]): [number, number, string] => [
      isRowEndpoint ? sourceCode : targetCode,
      isRowEndpoint ? targetCode : sourceCode,
      `${reverseMark(sourceMark)}-${targetMark}`,
    ]),
  );
}

/** Each convention with its distinctive codes. At least one must occur, since the other codes are ambiguous. */
const MARK_CONVENTIONS: [Convention, number[]][] = [
  [
    createConvention(
      'causal-learn',
      [
        ...listCodePairs({ '-': -1, '>': 1, o: 2, '*': 3 }, true),
        // A tail and an arrowhead at one end is 4, and two arrowheads are 5.
        [4, 5, '-->', '<->'],
        [4, 4, '---', '<->'],
      ],
      -1,
    ),
    [-1, 5],
  ],
  [createConvention('pcalg', listCodePairs({ '-': 3, '>': 2, o: 1 }, false)), [3]],
];

/** pcalg's amat.cpdag, which Tetrad writes too. */
export const CPDAG = createConvention('pcalg', [
  [0, 1, '-->'],
  [1, 1, '---'],
]);

export const PLAIN_MATRIX_HINT = 'To read each nonzero cell as an edge, run: msl convert FILE --from matrix';

/** Detects an amat.cpdag by file name, or by Tetrad's layout: quoted names, and a space after every cell. */
export function isCpdagFile(text: string, file = ''): boolean {
  return /amat[._-]?cpdag[^/\\]*$/i.test(file) || /^"[^\n]*" \n"[^"\n]+" [01 ]* \n/.test(text);
}

/** True if every nonzero cell off the diagonal forms a valid code pair with its transpose. */
function hasValidPairs({ marks }: Convention, values: Float64Array[]): boolean {
  return values.every((row, i) =>
    row.every((value, j) => i === j || value === 0 || marks.has(`${value} ${values[j][i]}`)),
  );
}

export function matchesConvention(convention: Convention, values: Float64Array[]): boolean {
  return (
    values.every((row, i) => row[i] === 0 || row[i] === convention.selfLoopCode) && hasValidPairs(convention, values)
  );
}

/** True if the rows could also be distinct edges between numbered nodes, with a weight in any third column. */
function isPossibleEdgeList(values: Float64Array[]): boolean {
  const endpoints = values.map((row) => row.subarray(0, 2));
  return (
    values.length <= 3 &&
    new Set(endpoints.map(String)).size === values.length &&
    endpoints.every((pair) => pair.every((value) => Number.isInteger(value) && value >= 0))
  );
}

/** Detects which tool's edge codes `values` uses. Throws if the matrix is ambiguous. */
export function detectConvention(
  values: Float64Array[],
  hasRowLabels: boolean,
  builder: GraphBuilder,
): Convention | undefined {
  const distinctCodes = new Set<number>();
  for (const row of values)
    for (const value of row) if (value !== 0 && distinctCodes.size < 10) distinctCodes.add(value);
  const codes = [...distinctCodes];
  const hasOnlyCodes = (allowedCodes: number[]): boolean => codes.every((code) => allowedCodes.includes(code));
  if (hasOnlyCodes([1, Number.NaN])) return undefined;
  const [convention] =
    MARK_CONVENTIONS.find(
      ([candidate, distinctiveCodes]) =>
        values.some((row, i) => row.some((value, j) => i !== j && distinctiveCodes.includes(value))) &&
        hasValidPairs(candidate, values),
    ) ?? [];
  if (convention && matchesConvention(convention, values)) return convention;
  const hasOnlyCounts = values.length <= 3 && codes.every((code) => Number.isInteger(code) && code > 0);
  if (!hasRowLabels && (hasOnlyCounts || isPossibleEdgeList(values))) {
    builder.fail(
      `This may be a matrix or an edge list. Give an edge list the header source,target, or convert it with --from csv. ${PLAIN_MATRIX_HINT}`,
    );
  }
  if (
    hasOnlyCodes([1, 2, 3]) ||
    (convention && hasOnlyCodes([-1, 1])) ||
    (distinctCodes.has(4) && matchesConvention(MARK_CONVENTIONS[0][0], values))
  ) {
    builder.fail(`The codes ${codes.sort().join(', ')} may be edge types or weights. ${PLAIN_MATRIX_HINT}`);
  }
  if (values.length > 2 && values.every((row, i) => row.every((value, j) => i === j || value !== 0))) {
    builder.fail(
      'No cell is 0, so every pair would be an edge. Set the weak ones to 0; for a time series, use msl learn.',
    );
  }
  return undefined;
}
