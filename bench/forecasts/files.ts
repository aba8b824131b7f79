import { readFileSync } from 'node:fs';
import { readAllSeries, type Series } from 'mesochronal';

export const readRecordings = (paths: string[]): Promise<Series[]> =>
  readAllSeries(paths.map((name) => ({ name, bytes: async () => readFileSync(name) })));
