import { extname } from 'node:path';
import { CheckError, InputError } from '../../core/errors.ts';
import { generate } from '../../core/generate.ts';
import { compare } from '../../recover/compare.ts';
import type { CompareCase, CompareOptions, CompareResult, Family } from '../../recover/compare-types.ts';
import { compareFigure } from '../../report/figure.ts';
import { compareReport } from '../../report/report.ts';
import type { CompareContext } from '../../report/types.ts';
import { formatComparison, formatComparisonCsv } from '../compare-text.ts';
import { getDisplayName, loadKnowledge, loadMeasuredGraphs, type MeasuredGraphFlags, writeOutput } from '../files.ts';
import type { KnowledgeFlags } from '../options.ts';
import { print, printJson, runInterruptibleJob, setExitCode } from '../terminal.ts';

interface CompareFlags
  extends KnowledgeFlags,
    MeasuredGraphFlags,
    Omit<CompareOptions, 'knowledge'>,
    Omit<Family, 'nodes'> {
  nodes?: number[];
  json?: boolean;
  csv?: boolean;
  output?: string[];
  report?: string;
}

type Writer = (result: CompareResult, context: CompareContext) => string | Promise<string>;

const WRITERS: Record<string, Writer | undefined> = {
  '.csv': formatComparisonCsv,
  '.json': (result) => `${JSON.stringify(result)}\n`,
  '.svg': (result) => compareFigure(result),
};

function resolveOutputs({ output = [], report }: CompareFlags): [string, Writer][] {
  const outputs = output.map((path): [string, Writer] => {
    const writer = WRITERS[extname(path).toLowerCase()];
    if (!writer)
      throw new InputError(`Cannot infer the format of --output ${path}. Use the extension .csv, .json or .svg.`);
    return [path, writer];
  });
  if (report !== undefined) outputs.push([report, compareReport]);
  return outputs;
}

/** Returns the benchmark cases and the node names that the knowledge may refer to. */
async function loadCases(paths: string[], flags: CompareFlags): Promise<[CompareCase[] | Family, string[]]> {
  const { nodes, density, trials, seed } = flags;
  if (paths.length === 0) {
    if (flags.interventions !== undefined)
      throw new InputError('--interventions requires measured graph files. Pass them, or remove the option.');
    if (!nodes)
      throw new InputError('Expected measured graph files, or --nodes to generate graphs: msl compare --nodes 8,10');
    return [{ nodes, density, trials, seed }, generate({ nodes: Math.min(...nodes) }).nodes];
  }
  if ([nodes, density, trials].some((value) => value !== undefined)) {
    throw new InputError(
      '--nodes, --density and --trials generate graphs. Remove these options or the file arguments.',
    );
  }
  const distinctPaths = [...new Set(paths)];
  const graphs = await loadMeasuredGraphs(distinctPaths, flags);
  return [graphs.map((measured, index) => ({ name: getDisplayName(distinctPaths[index]), measured })), graphs[0].nodes];
}

export async function runCompare(paths: string[], flags: CompareFlags): Promise<void> {
  if (flags.json && flags.csv) throw new InputError('--json and --csv both write to standard output. Remove one.');
  const outputs = resolveOutputs(flags);
  const [cases, nodes] = await loadCases(paths, flags);
  const knowledge = await loadKnowledge(flags, nodes);
  const { rate, ignoreBidirected, hiddenCauses, engines, timeout } = flags;
  const result = await runInterruptibleJob((runOptions) =>
    compare(cases, { rate, ignoreBidirected, hiddenCauses, engines, timeout, knowledge, ...runOptions }),
  );
  const context = {
    command: process.argv.slice(2),
    options: { knowledge, ignoreBidirected, hiddenCauses },
    measured: Array.isArray(cases) ? cases.flatMap(({ measured }) => measured) : [],
  };
  if (flags.json) await printJson(result);
  else await print(flags.csv ? await formatComparisonCsv(result) : formatComparison(result, context));
  for (const [path, write] of outputs) await writeOutput(path, await write(result, context));
  const disagreeingRun = result.runs.find(({ agrees, note }) => agrees === false && note);
  if (disagreeingRun)
    throw new CheckError(
      `The engines disagree on ${disagreeingRun.case}. ${disagreeingRun.engine}: ${disagreeingRun.note}.`,
    );
  setExitCode(result.status);
}
