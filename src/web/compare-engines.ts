import type { RunOptions } from '../core/coroutine.ts';
import { createCompareFinding } from '../present/compare-finding.ts';
import { compare } from '../recover/compare.ts';
import type { Engine } from '../recover/compare-types.ts';
import { renderRunTable } from '../report/compare-content.ts';
import { renderSection } from '../report/components.ts';
import { renderFindingText } from '../report/finding-html.ts';
import { createClassContext, PAGE_SOLVERS, type Query } from './query.ts';

/** The default timeout of each engine. */
const ENGINE_TIMEOUT_SECONDS = 3;

export async function compareEngines(query: Query, runOptions: RunOptions): Promise<string> {
  const { measured, options } = createClassContext(query);
  const { rate, knowledge, ignoreBidirected, hiddenCauses, timeout = ENGINE_TIMEOUT_SECONDS } = options;
  const engines = [...PAGE_SOLVERS, 'backtrack-paper', 'backtrack-naive'] as Engine[];
  const compareOptions = { rate, knowledge, ignoreBidirected, hiddenCauses, engines, timeout };
  const result = await compare([{ name: 'this graph', measured }], { ...compareOptions, ...runOptions });
  const finding = createCompareFinding(result, { options: compareOptions, measured });
  if (options.nearest) finding.cautions.push('The comparison is of exact matches, and allows no errors.');
  return renderSection(finding.headline, renderFindingText(finding), renderRunTable(result)).text;
}
