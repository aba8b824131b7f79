import { score } from '../../series/score.ts';
import type { ScoreOptions } from '../../series/types.ts';
import { loadGraph } from '../files.ts';
import { formatScoreResult } from '../series-text.ts';
import { print, printJson } from '../terminal.ts';

export async function runScore(
  estimatedPath: string,
  truthPath: string,
  flags: ScoreOptions & { json?: boolean },
): Promise<void> {
  const result = score(await loadGraph(estimatedPath), await loadGraph(truthPath), flags);
  await (flags.json ? printJson(result) : print(formatScoreResult(result)));
}
