import { readFileSync } from 'node:fs';
import { Command, Option } from 'commander';
import { parseNumber } from '../src/cli/options.ts';
import { reportCalibration } from './series/calibration.ts';
import { benchmarkNetworks } from './series/networks.ts';
import { benchmarkRings } from './series/rings.ts';
import { benchmarkScenarios } from './series/scenarios.ts';
import { benchmarkLongSeries, benchmarkSpeed } from './series/speed.ts';
import type { RunSettings } from './series/trial.ts';

const SECTIONS = ['rings', 'worlds', 'calibration', 'speed', 'long', 'networks'] as const;

interface Flags extends RunSettings {
  only?: (typeof SECTIONS)[number][];
  pairs?: string;
  folder?: string;
}

const program = new Command('npm run bench:learn --')
  .addOption(new Option('--only <sections...>', 'default: all').choices(SECTIONS))
  .option('--runs <n>', 'default: 100 rings, 10 per scenario, 5 for speed; slower rows run a fraction', parseNumber)
  .option('--seed <n>', 'the first seed', parseNumber, 1000)
  .option(
    '--pairs <file>',
    'for calibration: JSON of [probability, isTrue] pairs, instead of those from the section worlds',
  )
  .option(
    '--folder <directory>',
    'for networks: contains NAME.truth.txt and a directory NAME of recordings per network',
  )
  .parse();
const { only: selectedSections, pairs: pointsPath, folder: directory, ...runSettings } = program.opts<Flags>();
const isSelected = (section: (typeof SECTIONS)[number]): boolean => selectedSections?.includes(section) ?? true;
if (selectedSections?.includes('networks') && !directory) program.error('The section networks needs --folder.');

if (isSelected('rings')) await benchmarkRings(runSettings);
const scenarioPoints =
  isSelected('worlds') || (isSelected('calibration') && !pointsPath) ? await benchmarkScenarios(runSettings) : [];
if (isSelected('calibration'))
  reportCalibration(pointsPath ? JSON.parse(readFileSync(pointsPath, 'utf8')) : scenarioPoints);
if (isSelected('speed')) await benchmarkSpeed(runSettings);
if (isSelected('long')) benchmarkLongSeries(runSettings);
if (isSelected('networks') && directory) await benchmarkNetworks(directory);
