import { type Edge, formatEdge } from '../core/graph.ts';
import { parseRates, type RateSpec } from '../core/rates.ts';
import type { PerInput } from '../recover/types.ts';

const MAX_LIST_ITEMS = 12;

/** Adds thousands separators and rounds to 6 decimals. Accepts a decimal string, since counts can exceed 2^53. */
export function formatNumber(value: number | string): string {
  // Fast path: printing a long list of graphs formats millions of small integers.
  if (Number.isInteger(value) && Math.abs(value as number) < 1000) return String(value);
  // Avoids toLocaleString, whose locale data take longer to load than most commands run.
  const [integerPart, fraction] = String(typeof value === 'number' ? Number(value.toFixed(6)) : value).split('.');
  const groupedDigits = integerPart.replace(/\B(?=(\d{3})+$)/g, ',');
  return fraction ? `${groupedDigits}.${fraction}` : groupedDigits;
}

export function formatCount(value: number | string, noun: string): string {
  return `${formatNumber(value)} ${noun}${String(value) === '1' ? '' : 's'}`;
}

/** Never rounds to 0% or 100%, which would read as never and always. */
export function formatPercent(share: number): string {
  if (share > 0 && share < 0.005) return '<1%';
  return share < 1 && share >= 0.995 ? '>99%' : `${Math.round(share * 100)}%`;
}

export function formatList(items: string[], separator = ', '): string {
  const omittedCount = items.length - MAX_LIST_ITEMS;
  return (
    items.slice(0, MAX_LIST_ITEMS).join(separator) + (omittedCount > 0 ? ` and ${formatNumber(omittedCount)} more` : '')
  );
}

export function formatEdgeList(edges: Edge[]): string {
  return formatList(edges.map((edge) => formatEdge(edge)));
}

export const getEdgeKey = (edge: string[]): string => JSON.stringify(edge);

/** The requested rates: one range for all measured graphs, or one per graph. */
export function formatRequestedRates(specs: RateSpec | RateSpec[] = 2): string {
  const ranges = [specs]
    .flat()
    .map(parseRates)
    .map((rates) => (rates.length > 1 ? `${rates[0]} to ${rates.at(-1)}` : `${rates[0]}`));
  return `rate ${ranges.join(' and ')}`;
}

export function getRatesByInput(rates: PerInput<number[]>): number[][] {
  return (Array.isArray(rates[0]) ? rates : [rates]) as number[][];
}

/** The rates at which a graph matches. */
export function formatMatchedRates(rates: PerInput<number[]>): string {
  return `rate ${getRatesByInput(rates)
    .map((inputRates) => inputRates.join(' or '))
    .join(' and ')}`;
}

export function formatStopReason(status: string): string {
  if (status === 'budget') return 'The work budget ran out';
  return status === 'timeout' ? 'The time ran out' : 'The run was interrupted';
}

/** The timeout in seconds that a remedy suggests: 10 × `timeout`, or 60 if it is unset. */
export function suggestTimeout(timeout?: number): number {
  return timeout ? Math.ceil(timeout * 10) : 60;
}
