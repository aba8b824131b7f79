import { formatCsv, formatEffectsCsv, formatForecastCsv, formatValidationCsv } from '../formats/model-files.ts';
import { formatCount, formatNumber, getEdgeKey } from '../present/format.ts';
import {
  type Summary,
  type SummarySection,
  summarizeEffects,
  summarizeForecast,
  summarizeValidation,
} from '../present/model-summaries.ts';
import type {
  EffectsResult,
  ForecastResult,
  Pictures,
  ValidationResult,
  VariablePictures,
} from '../series/effects/types.ts';
import { range } from '../series/numeric/matrix.ts';
import { renderNote, renderSection, renderTable } from './components.ts';
import { renderCsvLink } from './csv-link.ts';
import type { ReportContent } from './document.ts';
import type { Content, Markup } from './markup.ts';
import { createResponsePlot } from './response-plots.ts';
import { renderPlots, type SmallPlot } from './small-plot.ts';
import { MUTED_COLOR, PALETTE } from './svg.ts';

const MAX_RESPONSE_PLOTS = 20;
const MAX_FORECAST_PLOTS = 24;
const MAX_RESIDUAL_POINTS = 400;
/** The 97.5% quantile of the normal distribution. */
const CRITICAL_VALUE = 1.96;

const renderSummaryTable = ({ table: [headings, ...rows] = [] }: SummarySection): Content =>
  rows.length > 0 && renderTable(headings, rows, (cells) => cells);

const renderSummarySection = (section: SummarySection, ...content: Content[]): Markup =>
  renderSection(section.title, section.note && renderNote(section.note), renderSummaryTable(section), content);

const formatTimeUnit = (unit: string): string => (unit === 'unit of time' ? "the data's unit" : `${unit}s`);

function renderResponses({ impulseResponses, varianceDecomposition, times, timeUnit }: EffectsResult): Content {
  const shares = new Map(
    varianceDecomposition.map(({ source, target, estimate }) => [getEdgeKey([source, target]), estimate ?? 0]),
  );
  const getShare = ({ source, target }: (typeof impulseResponses)[number]): number =>
    shares.get(getEdgeKey([source, target])) ?? 0;
  const curves = impulseResponses
    .filter(({ source, target }) => source !== target)
    .sort((a, b) => getShare(b) - getShare(a));
  const plots = curves.slice(0, MAX_RESPONSE_PLOTS).map((curve) => createResponsePlot(curve, times));
  const note = renderNote([
    `In “B, after A”, A gets an impulse of one unit. The line is the response of B, by every path, in its own units. Time runs in ${formatTimeUnit(timeUnit)}. The band holds 90%, over all graphs and models.`,
    curves.length > plots.length && ` These are the ${plots.length} strongest of ${formatNumber(curves.length)}.`,
  ]);
  return plots.length > 0 && renderSection('Impulse responses', note, renderPlots(plots, 'narrow'));
}

function renderEffects(effects: EffectsResult, notes: string[] = []): Content {
  const [section] = summarizeEffects(effects).sections;
  return [
    effects.longRunEffects.length > 0 &&
      renderSummarySection(section, notes.map(renderNote), renderCsvLink('effects.csv', formatEffectsCsv(effects))),
    renderResponses(effects),
  ];
}

/** `history` has the last values of the variables that are plotted; without it the first variables are. */
function renderForecast(forecast: ForecastResult, history?: VariablePictures[], ...content: Content[]): Markup {
  const { nodes, mean, lower, upper } = forecast;
  const steps = range(mean.length, 1);
  const plots = (history ?? nodes.slice(0, MAX_FORECAST_PLOTS).map((node) => ({ node, recent: [] }))).map(
    ({ node, recent }): SmallPlot => {
      const getValues = (matrix: number[][]): number[] => matrix.map((row) => row[nodes.indexOf(node)]);
      return {
        caption: node,
        label: `The forecast of ${node}`,
        layers: [
          { kind: 'line', x: range(recent.length, 1 - recent.length), y: recent, color: MUTED_COLOR },
          { kind: 'band', x: steps, y: getValues(lower), upper: getValues(upper) },
          { kind: steps.length > 1 ? 'line' : 'dots', x: steps, y: getValues(mean) },
        ],
      };
    },
  );
  return renderSection(
    'Forecast',
    renderNote(
      "The blue line is the mean in the data's units, and the band holds 90%. Time runs in rows since the last one.",
    ),
    renderPlots(plots, 'wide'),
    content,
    renderCsvLink('forecast.csv', formatForecastCsv(forecast)),
  );
}

function renderSeries({ recording, rowCount, rows, variables }: Pictures, nodeCount: number): Markup {
  const plots = variables.map(
    ({ node, values, baseline, excluded }): SmallPlot => ({
      caption: node,
      label: `The series of ${node}, with its baseline and ${formatCount(excluded.length, 'value')} set aside`,
      layers: [
        { kind: 'thin line', x: rows, y: values, color: MUTED_COLOR },
        { kind: 'line', x: rows, y: baseline },
        { kind: 'dots', x: excluded.map(({ row }) => row), y: excluded.map(({ value }) => value), color: PALETTE[1] },
      ],
    }),
  );
  const note = renderNote([
    'The blue line was removed: the level, and any trend and seasons. Orange dots were set aside, as outliers or filled-in values. Time runs in rows.',
    recording !== undefined && ` This is the last recording, ${recording}.`,
    rows.length < rowCount && ` The lines pass through ${rows.length} of the ${formatNumber(rowCount)} rows.`,
    variables.length < nodeCount && ` These are the first ${variables.length} of ${formatNumber(nodeCount)} variables.`,
  ]);
  return renderSection('The series', note, renderPlots(plots, 'wide'));
}

function renderResiduals({ rowCount, variables }: Pictures): Markup {
  const { length } = variables[0].residuals;
  const rows = range(length, rowCount - length + 1);
  const plots = variables.flatMap(({ node, residuals, autocorrelations }): SmallPlot[] => {
    const bound = CRITICAL_VALUE / Math.sqrt(residuals.filter((value) => value !== null).length || 1);
    const lags = range(autocorrelations.length, 1);
    return [
      {
        caption: node,
        label: `The residuals of ${node}`,
        layers: [{ kind: 'thin line', x: rows.slice(-MAX_RESIDUAL_POINTS), y: residuals.slice(-MAX_RESIDUAL_POINTS) }],
      },
      {
        caption: `${node}, by lag`,
        label: `The autocorrelation of the residuals of ${node}`,
        layers: [
          { kind: 'band', x: [0, lags.length + 1], y: [-bound, -bound], upper: [bound, bound], color: MUTED_COLOR },
          { kind: 'bars', x: lags, y: autocorrelations },
        ],
        coveredValues: [-0.3, 0.3],
      },
    ];
  });
  const table = rows.map((row, index) => [row, ...variables.map(({ residuals }) => residuals[index])]);
  return renderSection(
    'Residuals and their autocorrelation',
    renderNote(
      'These are the errors of one row ahead in the last rows, in predicted standard deviations. If the model is right, 19 of 20 bars stay in the grey band.',
    ),
    renderPlots(plots, 'narrow'),
    renderCsvLink('residuals.csv', formatCsv(['row', ...variables.map(({ node }) => node)], table)),
  );
}

/** The sections that the option `pictures` adds to a result of `learn`. */
export function renderPictures(pictures: Pictures, nodeCount: number): Content {
  const { effects, forecast, variables } = pictures;
  return [
    renderEffects(effects, summarizeEffects(effects).cautions),
    forecast && renderForecast(forecast, variables, forecast.warnings.map(renderNote)),
    renderSeries(pictures, nodeCount),
    renderResiduals(pictures),
  ];
}

export function renderAnswerContent(result: EffectsResult | ForecastResult | ValidationResult): ReportContent {
  const createContent = ({ headline, cautions }: Summary, body: Content): ReportContent => ({
    finding: { headline, cautions, sentences: [], assumptions: [], advice: [] },
    body,
  });
  if ('longRunEffects' in result) return createContent(summarizeEffects(result), renderEffects(result));
  if ('mean' in result) {
    const summary = summarizeForecast(result);
    return createContent(summary, renderForecast(result, undefined, renderSummaryTable(summary.sections[0])));
  }
  const summary = summarizeValidation(result);
  const sections = summary.sections.map((section) => renderSummarySection(section));
  return createContent(summary, [sections, renderCsvLink('validation.csv', formatValidationCsv(result))]);
}
