import { range } from '../../numeric/matrix.ts';
import { ParitySystem } from '../../numeric/parity-system.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { Cells } from '../constraints.ts';

/** The bit that represents a negative sign. Each edge has one of the higher bits. */
const NEGATIVE_BIT = 1n;

/** The edges whose signs multiply to that of a measured value. */
interface SignEquation {
  edges: bigint;
  value: number;
}

const sortByMagnitude = (equations: SignEquation[]): SignEquation[] =>
  equations.sort((a, b) => Math.abs(b.value) - Math.abs(a.value));

/**
 * Estimates the sign of each edge of a system graph. A measured effect with a unique walk has the product of that
 * walk's signs, and two residuals correlate with the product of the signs of the edges from their common parent.
 * Gradient descent cannot correct many wrong signs.
 */
export function estimateSigns(sample: Sample, cells: Cells, rate: number): number[] {
  const { n } = sample;
  const [{ predictor, covariance }] = sample.getMoments(1).reference;
  const getEdgeBit = (edge: number): bigint => 2n << BigInt(edge);
  const outgoingEdges = range(n).map((): { to: number; bit: bigint }[] => []);
  for (const [edge, cell] of cells.entries())
    outgoingEdges[Math.floor(cell / n)].push({ to: cell % n, bit: getEdgeBit(edge) });
  const [walks, forks]: SignEquation[][] = [[], []];
  for (let source = 0; source < n; source++) {
    // For each node that is reached, the edges of the one walk to it; `undefined` if there are several.
    let walksByEndpoint = new Map<number, bigint | undefined>([[source, 0n]]);
    for (let length = 0; length < rate; length++) {
      const next = new Map<number, bigint | undefined>();
      for (const [node, edges] of walksByEndpoint)
        for (const { to, bit } of outgoingEdges[node])
          next.set(to, next.has(to) || edges === undefined ? undefined : edges ^ bit);
      walksByEndpoint = next;
    }
    for (const [end, edges] of walksByEndpoint)
      if (edges !== undefined) walks.push({ edges, value: predictor[end * n + source] });
    for (const [index, first] of outgoingEdges[source].entries())
      for (const second of outgoingEdges[source].slice(0, index))
        forks.push({ edges: first.bit ^ second.bit, value: covariance[first.to * n + second.to] });
  }
  const parities = new ParitySystem();
  for (const { edges, value } of [...sortByMagnitude(walks), ...sortByMagnitude(forks)])
    if (parities.reduce(edges) > NEGATIVE_BIT) parities.add(value < 0 ? edges ^ NEGATIVE_BIT : edges);
  return cells.map((_, edge) => (parities.reduce(getEdgeBit(edge)) & NEGATIVE_BIT ? -1 : 1));
}
