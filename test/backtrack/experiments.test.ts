import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../support/command.ts';

test('the experiments write their figures and count every trial', () => {
  const outputDirectory = createTempDirectory();
  const args = ['bench/paper/run.ts', '4', '11', '12', '--trials', '3', '--out', outputDirectory];
  const tables = execFileSync(process.execPath, args, { encoding: 'utf8' });
  // No sparse graph measured at rate 3 has a solution at rate 2.
  expect(tables).toContain('| 20% | 0 | 0 | 0 | 0 | 0 | 3 | 0 |');
  for (const name of ['search-space', 'times-8', 'rate-3-as-2', 'errors-exact']) {
    expect(readFileSync(join(outputDirectory, `${name}.svg`), 'utf8')).toMatch(/<svg.*30%/s);
  }
});
