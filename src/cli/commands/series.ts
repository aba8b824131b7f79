import { type Command, Option } from 'commander';
import { ESTIMATORS, LEARN_METHODS } from '../../series/types.ts';
import { addBatchDispatch } from '../batch/dispatch.ts';
import {
  addKnowledgeOptions,
  addSignOptions,
  collectValues,
  createEachOption,
  createInterventionsOption,
  createJobsOption,
  createJsonOption,
  createReportOption,
  createSeedOption,
  createShardOption,
  createSolverOption,
  createTimeoutOption,
  parseNumber,
} from '../options.ts';
import { addSeriesInputOptions } from './series-input.ts';

const parseSeason = (text: string): number | string => (['none', 'auto'].includes(text) ? text : parseNumber(text));

function addSeriesOptions(command: Command): Command {
  return addSeriesInputOptions(command)
    .option('--difference', 'use first differences')
    .option('--detrend', 'remove a linear trend from each column (default: if a trend is found)')
    .option('--no-detrend', 'keep trends and baseline drift')
    .option(
      '--season <rows|none>',
      'remove a seasonal cycle with this period in rows (default: detected from the dates and the data)',
      parseSeason,
    )
    .option(
      '--log <names>',
      'take the logarithms of these columns; * is all, and none is none (default: where they improve the fit)',
      collectValues,
    )
    .option(
      '--transform <names=kind>',
      'log, log1p, sqrt, rank, difference or none, for these columns; may be repeated',
      collectValues,
    )
    .option(
      '--inputs <names>',
      'exogenous inputs: columns that drive the system and are not driven by it; 0/1 steps and pulses are added, unless one name is none',
      collectValues,
    )
    .option('--no-screen', 'keep outliers and filled-in values (default: they are excluded and reported)')
    .option(
      '--alpha <level>',
      "the significance level of each measured pair's test (default: that of BIC)",
      parseNumber,
    );
}

const createEstimatorOption = (flag: string): Option =>
  new Option(`${flag} <name>`, 'measure by a structural VAR, or by the PC algorithm (default: svar)').choices(
    ESTIMATORS,
  );

export const createLabelsOption = (): Option =>
  new Option('--labels <file>', "a table of each variable's network, to order the matrix of a figure or a report");

export function addModelOptions(command: Command): Command {
  return command
    .option('--rate <n|min..max>', 'system steps between samples (default: chosen by the evidence)')
    .option('--model <name>', 'such as plain, noisy, distributed-lag, or smoothed for fMRI (default: auto)')
    .option('--lags <n>', 'the longest lag, in rows (default: 1 to 5, by the number of rows)', parseNumber)
    .option(
      '--break <time>',
      'a known change point, as a time or a row number, or none; may be repeated (default: detected)',
      collectValues,
    )
    .option('--regime <column>', 'the column that labels the regime of each row')
    .addOption(createInterventionsOption());
}

/** Adds the options that `learn`, `fit` and `group` share. */
export function addSearchOptions(command: Command): Command {
  return addSignOptions(addKnowledgeOptions(addSeriesOptions(command)))
    .option('--structure <file>', 'a matrix of how strongly each pair is connected, as a prior on the edges')
    .addOption(createSolverOption())
    .option('--effort <n>', "the search's work budget, as a multiple of the default", parseNumber)
    .addOption(createTimeoutOption())
    .addOption(createSeedOption());
}

export function addSeriesCommands(program: Command): void {
  addSearchOptions(addModelOptions(program.command('learn').description('learn the system graph from time series')))
    .addOption(
      new Option('--method <name>', 'paper stops at the nearest graphs (default: likelihood)').choices(LEARN_METHODS),
    )
    .option('--bootstrap <n>', "learn again from n resamples, for each edge's stability", parseNumber)
    .addOption(createEstimatorOption('--estimator'))
    .option('--limit <n>', 'list at most n graphs of the equivalence class; 0 lists all (default: 1000)', parseNumber)
    .option('-o, --output <file>', 'write the best graph, in the format of the extension; .svg is a figure')
    .addOption(
      new Option('--save-model <file.json>', 'write the fitted model, for effects and forecast').conflicts([
        'each',
        'shard',
      ]),
    )
    .addOption(createReportOption())
    .addOption(createLabelsOption())
    .addOption(createJsonOption())
    .addOption(createJobsOption())
    .addOption(createEachOption())
    .addOption(createShardOption())
    .action(
      addBatchDispatch('learn', async (paths, flags) => (await import('../actions/learn.ts')).runLearn(paths, flags)),
    );

  const fitCommand = program
    .command('fit')
    .description('test your own system graph against time series, and against the best graph found')
    .argument('<graph>', 'the system graph; if it lists no self-loop, the data choose them');
  addSearchOptions(addModelOptions(fitCommand))
    .option('-o, --output <file.svg>', 'write a figure of your graph beside the best')
    .addOption(createReportOption())
    .addOption(createLabelsOption())
    .addOption(createJsonOption())
    .action(async (graph, paths, flags) => (await import('../actions/fit.ts')).runFit(graph, paths, flags));

  addSeriesOptions(program.command('estimate').description('estimate the measured graph of time series, with weights'))
    .addOption(createEstimatorOption('--method'))
    .option('-o, --output <file>', 'write the graph, in the format of the extension; .json keeps the weights')
    .addOption(createJsonOption())
    .action(async (paths, flags) => (await import('../actions/estimate.ts')).runEstimate(paths, flags));

  program
    .command('score')
    .description('compare a found graph with the true one: omission, commission and F1')
    .argument('<found>', 'a graph, or the JSON that learn printed; - is standard input')
    .argument('<truth>', 'the true graph')
    .option('--ignore-self-loops', 'exclude self-loops from both graphs')
    .addOption(createJsonOption())
    .action(async (estimatedPath, truthPath, flags) =>
      (await import('../actions/score.ts')).runScore(estimatedPath, truthPath, flags),
    );
}
