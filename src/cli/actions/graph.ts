import { checkSystemGraph } from '../../core/check-graph.ts';
import { InputError } from '../../core/errors.ts';
import { type GenerateOptions, generate } from '../../core/generate.ts';
import type { Graph } from '../../core/graph.ts';
import { undersample } from '../../core/undersample.ts';
import { runWithFileContext } from '../../formats/source.ts';
import { getDisplayName, type LoadOptions, loadGraph, type SaveOptions, saveGraph } from '../files.ts';
import { printJson, warn } from '../terminal.ts';

interface OutputFlags extends SaveOptions {
  output?: string;
  json?: boolean;
}

async function writeGraphOutput(graph: Graph, { output = '-', json, to, lossy }: OutputFlags): Promise<void> {
  if (json && output === '-' && to && to !== 'json') {
    throw new InputError(`--json and --to ${to} both write to standard output. Remove one, or add --output.`);
  }
  if (!json || output !== '-') await saveGraph(output, graph, { to, lossy });
  if (json) await printJson(graph);
}

export async function runGenerate(flags: GenerateOptions & OutputFlags): Promise<void> {
  const graph = generate({ nodes: flags.nodes, density: flags.density, seed: flags.seed });
  if (flags.density !== undefined && Math.round(flags.density * flags.nodes ** 2) < graph.directed.length) {
    warn(`The ring alone has ${graph.directed.length} edges, which exceeds --density ${flags.density}.`);
  }
  await writeGraphOutput(graph, flags);
}

export async function runUndersample(
  path: string,
  flags: { rate?: number; intervened?: string[] } & LoadOptions & OutputFlags,
): Promise<void> {
  const system = await loadGraph(path, flags);
  await runWithFileContext(getDisplayName(path), () => {
    const { unknown } = checkSystemGraph(system);
    if (unknown?.directed?.length || unknown?.bidirected?.length) {
      throw new InputError('This graph has unknown pairs. To undersample it, make each an edge or remove it.');
    }
  });
  if (system.weights) warn('The weights of a system graph are ignored.');
  await writeGraphOutput(undersample(system, { rate: flags.rate, intervened: flags.intervened }), flags);
}

export async function runConvert(path: string, flags: LoadOptions & OutputFlags): Promise<void> {
  await writeGraphOutput(await loadGraph(path, flags), flags);
}
