import { InputError } from '../core/errors.ts';
import type { Graph } from '../core/graph.ts';
import { checkInteger } from '../core/limits.ts';
import { checkFormat, type GraphFormat, MAX_GRAPH_BYTES } from './graph/catalog.ts';
import type { ReadContext } from './graph/format.ts';
import { readJson } from './graph/json.ts';
import { hasPartialMarker, PARTIAL_LIST_NOTE } from './graph/partial-list.ts';
import { decodeInput, normalizeLines } from './input.ts';
import { checkSize, type NoteHandler, runWithFileContext } from './source.ts';

export interface ReadGraphOptions {
  /** The file's name, for messages. */
  file?: string;
  /** Default: detected from the content. */
  from?: GraphFormat;
  /** Read a matrix with the column as the source. */
  transpose?: boolean;
  /** 1-based index of the graph to read. Required if the file contains several graphs. */
  pick?: number;
  /** Receives notes on how an ambiguous file was interpreted and which content was ignored. */
  onNote?: NoteHandler;
}

function selectGraph<Item>(graphs: Item[], graphNumber?: number): Item {
  if (graphs.length === 0) throw new InputError('The file contains no graph.');
  if (graphNumber === undefined && graphs.length > 1) {
    throw new InputError(`The file contains ${graphs.length} graphs. Choose one with: msl convert FILE --pick 1`);
  }
  return graphs[checkInteger(graphNumber ?? 1, 'The graph to pick', 1, graphs.length) - 1];
}

async function detectAndRead(
  input: string | Uint8Array,
  { file, from }: ReadGraphOptions,
  context: ReadContext,
): Promise<Graph> {
  if (typeof input !== 'string' && input[0] !== '{'.charCodeAt(0))
    (await import('./graph/binary.ts')).rejectBinaryFormats(input, file);
  const text = await decodeInput(input);
  if (hasPartialMarker(text)) context.onNote(PARTIAL_LIST_NOTE);
  // Fast path: most inputs are native JSON, which needs no other format's module.
  if (!from && /^\s*\{\s*"[a-z]/.test(text)) return readJson(text, context);
  const normalizedText = normalizeLines(text);
  const reader = await (await import('./graph/detect-format.ts')).loadReader(normalizedText, file, from);
  return reader(normalizedText, context);
}

/** Reads a graph in any of the formats of docs/formats.md. */
export function readGraph(input: string | Uint8Array, options: ReadGraphOptions = {}): Promise<Graph> {
  return runWithFileContext(options.file, async () => {
    checkSize(input.length, MAX_GRAPH_BYTES);
    const { from, transpose = false, pick, onNote = () => {} } = options;
    if (from !== undefined) checkFormat(from);
    const consultedOptions = { transpose: false, pick: false };
    const graph = await detectAndRead(input, options, {
      file: options.file,
      isFormatExplicit: from !== undefined,
      hasSelection: pick !== undefined,
      onNote,
      shouldTranspose() {
        consultedOptions.transpose = true;
        return transpose;
      },
      selectGraph(graphs) {
        consultedOptions.pick = true;
        return selectGraph(graphs, pick);
      },
    });
    if (transpose && !consultedOptions.transpose) onNote('The input is not a matrix, so --transpose has no effect.');
    return consultedOptions.pick ? graph : selectGraph([graph], pick);
  });
}
