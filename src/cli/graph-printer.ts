import { type BitMatrix, findLowestBit } from '../core/bit-matrix.ts';
import { type Edge, formatEdge } from '../core/graph.ts';
import { formatGraphSummary } from '../present/class-details.ts';
import type { ClassMember } from '../recover/class-enumerator.ts';
import type { GraphDetails } from '../recover/verify-graph.ts';
import { formatOverruled } from './class-text.ts';
import { encodeForOutput } from './terminal.ts';

const MAX_CACHED_ROWS = 100_000;
const JSON_SEPARATORS = [',', ','];
const TEXT_SEPARATORS = [', ', '\n  '];

function isDeepEqual(a: unknown, b: unknown): boolean {
  if (!Array.isArray(a) || !Array.isArray(b)) return a === b;
  return a.length === b.length && a.every((item, index) => isDeepEqual(item, b[index]));
}

/** True only if `a` and `b` format to the same text. */
function hasSameDetails(a: GraphDetails, b: GraphDetails): boolean {
  return (
    a.cost === b.cost &&
    isDeepEqual(a.rates, b.rates) &&
    isDeepEqual(a.confounded, b.confounded) &&
    isDeepEqual(a.overruled, b.overruled)
  );
}

/** Serializes graphs as text or JSON bytes. A long list repeats the same rows, so encoded rows are cached. */
export class GraphPrinter {
  private readonly nodes: string[];
  private readonly isJson: boolean;
  private readonly includesRates: boolean;
  /** The number of bytes and of graphs buffered since the last `drain`. */
  byteLength = 0;
  bufferedGraphCount = 0;
  private bytes = Buffer.alloc(1024);
  /** Encoded edges, indexed by matrix word and then keyed by that word's bits. */
  private readonly rowCache: (Map<number, Buffer> | undefined)[] = [];
  private encodedRowCount = 0;
  private graphCount = 0;
  /** The bytes before and after the edges of the previous graph, which the next graph usually shares. */
  private cachedAffixes?: { edgeCount: number; details: GraphDetails; prefix: Buffer; suffix: Buffer };

  constructor(nodes: string[], isJson: boolean, includesRates: boolean) {
    this.nodes = nodes;
    this.isJson = isJson;
    this.includesRates = includesRates;
    if (isJson) this.writeAscii('{"graphs":[');
  }

  add({ graph, details }: ClassMember): void {
    const edgeCount = graph.count();
    if (this.cachedAffixes?.edgeCount !== edgeCount || !hasSameDetails(this.cachedAffixes.details, details)) {
      const [prefix, suffix] = this.formatAffixes(edgeCount, details).map(encodeForOutput);
      this.cachedAffixes = { edgeCount, details, prefix, suffix };
    }
    this.bufferedGraphCount++;
    this.graphCount++;
    if (!this.isJson) {
      this.writeAscii('Graph ');
      this.writeAscii(String(this.graphCount));
    } else if (this.graphCount > 1) this.writeAscii(',');
    this.write(this.cachedAffixes.prefix);
    this.writeEdges(graph);
    this.write(this.cachedAffixes.suffix);
  }

  /** Empties the buffer. The returned bytes are valid until the next `add`. */
  drain(): Buffer {
    const drainedBytes = this.bytes.subarray(0, this.byteLength);
    this.byteLength = 0;
    this.bufferedGraphCount = 0;
    return drainedBytes;
  }

  private formatAffixes(edgeCount: number, details: GraphDetails): string[] {
    if (this.isJson) return ['{"directed":[', `],${JSON.stringify(details).slice(1)}`];
    const heading = formatGraphSummary(edgeCount, {
      rates: this.includesRates ? details.rates : undefined,
      cost: details.cost,
    });
    return [`: ${heading}\n  ${edgeCount > 0 ? '' : 'no edges'}`, `\n${formatOverruled(details)}\n`];
  }

  private writeEdges({ size, wordsPerRow: words, data }: BitMatrix): void {
    const [edgeSeparator, rowSeparator] = this.isJson ? JSON_SEPARATORS : TEXT_SEPARATORS;
    let separator = '';
    for (let from = 0, index = 0; from < size; from++) {
      for (let word = 0; word < words; word++, index++) {
        if (data[index] === 0) continue;
        this.writeAscii(separator);
        this.write(
          this.rowCache[index]?.get(data[index]) ?? this.encodeRow(index, from, word, data[index], edgeSeparator),
        );
        separator = edgeSeparator;
      }
      if (separator) separator = rowSeparator;
    }
  }

  private encodeRow(index: number, from: number, word: number, bits: number, separator: string): Buffer {
    const parts: string[] = [];
    for (let remainingBits = bits; remainingBits; remainingBits &= remainingBits - 1) {
      const edge: Edge = [this.nodes[from], this.nodes[(word << 5) | findLowestBit(remainingBits)]];
      parts.push(this.isJson ? JSON.stringify(edge) : formatEdge(edge));
    }
    const encodedRow = encodeForOutput(parts.join(separator));
    if (++this.encodedRowCount < MAX_CACHED_ROWS)
      this.rowCache[index] = (this.rowCache[index] ?? new Map()).set(bits, encodedRow);
    return encodedRow;
  }

  private write(chunk: Buffer): void {
    this.reserve(chunk.length);
    this.bytes.set(chunk, this.byteLength);
    this.byteLength += chunk.length;
  }

  /** For a few characters, this loop is several times faster than a native `Buffer` call. */
  private writeAscii(text: string): void {
    this.reserve(text.length);
    for (let index = 0; index < text.length; index++) this.bytes[this.byteLength++] = text.charCodeAt(index);
  }

  private reserve(byteCount: number): void {
    if (this.byteLength + byteCount > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes], 2 * (this.byteLength + byteCount));
  }
}
