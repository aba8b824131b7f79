import { closeSync, openSync, readSync } from 'node:fs';
import { extname } from 'node:path';
import { isStopReason } from '../core/coroutine.ts';
import type { Graph } from '../core/graph.ts';
import { inferFormatFromPath } from '../formats/graph/catalog.ts';
import { hasPartialMarker, MARKER_SEARCH_BYTES } from '../formats/graph/partial-list.ts';
import type { ClassEnumerator, ClassMember } from '../recover/class-enumerator.ts';
import { toSystemGraph } from '../recover/solve.ts';
import { DEFAULT_LIMIT, type SolveSummary, type Status, type SystemGraph } from '../recover/types.ts';
import { statIfExists, writeOutput } from './files.ts';
import { GraphPrinter } from './graph-printer.ts';
import { getMsSinceStop } from './signals.ts';
import { print, stdoutState, warn } from './terminal.ts';

const CHUNK_LENGTH = 2 ** 17;
const GRAPHS_PER_CHUNK = 500;
/** After a stop signal, a long list continues for this duration and is then truncated. */
const GRACE_PERIOD_MS = 300;
/** Up to this many bytes of a list written to a file are also buffered, to be printed if the write fails. */
const MAX_FALLBACK_BYTES = 2 ** 23;

export interface ListOptions {
  json: boolean;
  /** Whether the graphs go to standard output. */
  isPrinted: boolean;
  /** Maximum length of `figureGraphs`. */
  maxFigureGraphs: number;
  /** Aborts the search when no consumer of its graphs remains. */
  abortSearch(): void;
}

/** True if `path` is absent, empty, or a partial list. */
function isReplaceable(path: string): boolean {
  const stats = statIfExists(path);
  if (!stats?.isFile() || stats.size === 0) return !stats?.isDirectory();
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(MARKER_SEARCH_BYTES);
    const position = Math.max(0, stats.size - buffer.length);
    return hasPartialMarker(buffer.toString('latin1', 0, readSync(descriptor, buffer, { position })));
  } finally {
    closeSync(descriptor);
  }
}

/** Streams the graphs of a listing to standard output, a file and a figure, and counts those delivered. */
export class GraphList {
  private readonly listing: ClassEnumerator;
  private readonly options: ListOptions;
  readonly figureGraphs: SystemGraph[] = [];
  private readonly nodes: string[];
  private readonly printer: GraphPrinter;
  private readonly chunks = this.processChunks();
  private isPrinted: boolean;
  private graphCount = 0;
  private truncationStatus?: 'limit' | 'interrupted';
  /** Graphs queued for the file. Defined only while a file is being written. */
  private pendingGraphs?: Graph[];

  constructor(listing: ClassEnumerator, options: ListOptions) {
    this.listing = listing;
    this.options = options;
    const { nodes, measurements } = listing.context.problem;
    this.nodes = nodes;
    this.isPrinted = options.isPrinted;
    this.printer = new GraphPrinter(
      nodes,
      options.json,
      measurements.some(({ rates }) => rates.length > 1),
    );
  }

  /** Writes the list in the format of the extension of `path`. If the write fails, the list is printed instead. */
  async save(path: string): Promise<void> {
    const { writeGraph, writeClassList } = await import('../formats/write-graph.ts');
    const format = inferFormatFromPath(path);
    // Reject node names that the format cannot represent before the search starts.
    await writeGraph({ nodes: this.nodes, directed: [] }, format);
    this.pendingGraphs = [];
    // Create the file only after the first chunk, so that a killed search leaves no temporary file.
    await this.chunks.next();
    const content = writeClassList(this.streamGraphs(this.pendingGraphs), format, () => this.getStatus());
    const isSaved = await writeOutput(path, content, (existingPath) => this.chooseTarget(existingPath));
    this.pendingGraphs = undefined;
    if (isSaved || this.isPrinted) return;
    warn('The graphs are printed instead.');
    const { bufferedGraphCount } = this.printer;
    this.isPrinted = true;
    await this.flush();
    if (bufferedGraphCount < this.graphCount) this.truncateAt(bufferedGraphCount);
  }

  /** Consumes the rest of the listing and returns its summary. */
  async finish(): Promise<SolveSummary> {
    for await (const _ of this.chunks);
    const summary = this.listing.summary as SolveSummary;
    return this.truncationStatus ? { ...summary, status: this.truncationStatus, count: this.graphCount } : summary;
  }

  /** Valid once the listing is consumed. */
  private getStatus(): Status {
    return this.truncationStatus ?? (this.listing.summary as SolveSummary).status;
  }

  /** The list of a stopped search replaces only an empty file or another partial list. */
  private chooseTarget(existingPath: string): string {
    if (!isStopReason(this.getStatus())) return existingPath;
    const extension = extname(existingPath);
    let partialPath = existingPath;
    while (!isReplaceable(partialPath))
      partialPath = `${partialPath.slice(0, partialPath.length - extension.length)}.partial${extension}`;
    if (partialPath !== existingPath)
      warn(`The search was stopped, so ${existingPath} is unchanged. The partial list is in ${partialPath}.`);
    return partialPath;
  }

  /** Calls `next()` explicitly, since `for await` would close the `chunks` generator when the write fails. */
  private async *streamGraphs(pendingGraphs: Graph[]): AsyncGenerator<Graph> {
    do yield* pendingGraphs.splice(0);
    while (!(await this.chunks.next()).done);
  }

  private truncateAt(count: number): void {
    this.truncationStatus ??= 'limit';
    this.graphCount = count;
    this.options.abortSearch();
  }

  /** Yields after each printed chunk. */
  private async *processChunks(): AsyncGenerator<void> {
    for await (const batch of this.listing.generateBatches()) {
      for (const member of batch) {
        if (
          this.graphCount % GRAPHS_PER_CHUNK === 0 &&
          this.graphCount > DEFAULT_LIMIT &&
          getMsSinceStop() > GRACE_PERIOD_MS
        ) {
          this.truncationStatus ??= 'interrupted';
        }
        if (stdoutState.isClosed && !this.pendingGraphs && this.graphCount >= this.options.maxFigureGraphs)
          this.truncateAt(this.graphCount);
        if (this.truncationStatus) break;
        this.addMember(member);
        if ((this.isPrinted && this.printer.byteLength > CHUNK_LENGTH) || this.graphCount % GRAPHS_PER_CHUNK === 0)
          yield await this.flush();
      }
      yield await this.flush();
    }
  }

  private async flush(): Promise<void> {
    if (this.isPrinted) await print(this.printer.drain());
  }

  private addMember(member: ClassMember): void {
    const { nodes, figureGraphs, printer } = this;
    this.graphCount++;
    if (figureGraphs.length < this.options.maxFigureGraphs) figureGraphs.push(toSystemGraph(member, nodes));
    this.pendingGraphs?.push({ nodes, directed: toSystemGraph(member, nodes).directed });
    if (this.isPrinted || (this.pendingGraphs && printer.byteLength < MAX_FALLBACK_BYTES)) printer.add(member);
  }
}
