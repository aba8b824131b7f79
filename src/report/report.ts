import type { CompareResult } from '../recover/compare-types.ts';
import type { EdgesResult, SolveResult } from '../recover/types.ts';
import type { EffectsResult, ForecastResult, ValidationResult } from '../series/effects/types.ts';
import type { GroupResult } from '../series/groups/types.ts';
import type { HypothesisResult, LearnResult } from '../series/types.ts';
import type { PageContext } from './document.ts';
import type { ClassContext, CompareContext, LearnContext, ReportContext } from './types.ts';

// The drawing modules are imported lazily to keep the library's import time low.

export async function renderClassReport(
  result: SolveResult | EdgesResult,
  context: ClassContext & PageContext,
): Promise<string> {
  const { renderClassContent } = await import('./class-content.ts');
  const content = renderClassContent(result, context, { layout: context.layout });
  return (await import('./document.ts')).renderReportDocument(content, {
    ...context,
    status: (context.edges ?? result).status,
  });
}

export async function renderSeriesReport(
  result: LearnResult | HypothesisResult | GroupResult,
  context: LearnContext & PageContext = {},
): Promise<string> {
  const { renderSeriesContent } = await import('./series-content.ts');
  const content = renderSeriesContent(result, context, { layout: context.layout });
  return (await import('./document.ts')).renderReportDocument(content, {
    ...context,
    status: result.status,
    options: ('learned' in result ? result.learned : result).settings,
  });
}

/** A self-contained HTML page on a result of `solve`. */
export const solveReport: (result: SolveResult, context: ClassContext) => Promise<string> = renderClassReport;

/** A self-contained HTML page on a result of `edges`. */
export const edgesReport: (result: EdgesResult, context: ClassContext) => Promise<string> = renderClassReport;

/** A self-contained HTML page on a result of `learn`, `fitGraph` or `learnGroup`. */
export const learnReport: (
  result: LearnResult | HypothesisResult | GroupResult,
  context?: LearnContext,
) => Promise<string> = renderSeriesReport;

/** A self-contained HTML page on a result of `compare`. */
export async function compareReport(result: CompareResult, context: CompareContext = {}): Promise<string> {
  const { renderCompareContent } = await import('./compare-content.ts');
  return (await import('./document.ts')).renderReportDocument(renderCompareContent(result, context), context);
}

/** A self-contained HTML page on a result of `computeEffects`, `forecastSeries` or `validateModel`. */
export async function modelReport(
  result: EffectsResult | ForecastResult | ValidationResult,
  context: ReportContext = {},
): Promise<string> {
  const { renderAnswerContent } = await import('./model-sections.ts');
  return (await import('./document.ts')).renderReportDocument(renderAnswerContent(result), context);
}
