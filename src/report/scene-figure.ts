import { InputError } from '../core/errors.ts';
import { type Finding, stripRemedies } from '../present/finding.ts';
import { markup } from './markup.ts';
import { createLegendEntries, drawPanel, getAvailableViews, type Scene } from './scene.ts';
import { drawLegend, estimateTextWidth, renderSvgDocument, translateContent, wrapText } from './svg.ts';
import type { View } from './types.ts';

const MAX_COLUMNS = 3;
const LINE_HEIGHT = 17;
const MIN_CAPTION_WIDTH = 440;

/** A figure is used without its report, so the caption states the finding and its assumptions. */
export function createCaption({ headline, sentences, points = [], cautions, assumptions }: Finding): string[] {
  return [headline, ...[cautions, sentences, points, assumptions].map((part) => part.map(stripRemedies).join(' '))];
}

/** The panels side by side as one SVG file, each with its title and legend. The caption's first paragraph is bold. */
export function drawSceneFigure(scene: Scene, requestedView?: View, caption: string[] = []): string {
  const views = getAvailableViews(scene);
  const view = requestedView ?? views[0];
  if (!views.includes(view))
    throw new InputError(`Expected view ${views.join(' or ')} for this graph; received "${view}".`);
  const drawings = scene.panels.map((panel) => drawPanel(scene, panel, view));
  const columnCount = Math.min(drawings.length, MAX_COLUMNS);
  const minPanelWidth = caption.length > 0 ? MIN_CAPTION_WIDTH / columnCount : 200;
  const titleWidths = scene.panels.map(({ title }) => estimateTextWidth(title, 15));
  const width = 24 + Math.max(minPanelWidth, ...drawings.map((drawing) => drawing.width), ...titleWidths);
  const legends = scene.panels.map((panel) => {
    const entries = createLegendEntries(scene, panel, view);
    return drawLegend(entries.length > 1 || caption.length > 0 ? entries : [], width - 32);
  });
  const top = scene.panels.some(({ title }) => title) ? 30 : 0;
  const maxDrawingHeight = Math.max(...drawings.map((drawing) => drawing.height));
  const height = top + maxDrawingHeight + Math.max(...legends.map((legendDrawing) => legendDrawing.height)) + 8;
  const panels = scene.panels.map(({ title }, index) =>
    translateContent((index % MAX_COLUMNS) * width, Math.floor(index / MAX_COLUMNS) * height, [
      title &&
        markup`<text x="${width / 2}" y="22" font-size="14" font-weight="bold" text-anchor="middle">${title}</text>`,
      translateContent((width - drawings[index].width) / 2, top, drawings[index].content),
      translateContent(24, top + maxDrawingHeight, legends[index].content),
    ]),
  );
  const bottom = Math.ceil(panels.length / MAX_COLUMNS) * height;
  const lines = caption
    .flatMap((paragraph, index) =>
      wrapText(paragraph, columnCount * width - 40, 12).map((text) => ({ text, isBold: index === 0 })),
    )
    .map(
      ({ text, isBold }, index) =>
        markup`<text x="20" y="${bottom + (index + 1) * LINE_HEIGHT}"${isBold && markup` font-weight="bold"`}>${text}</text>`,
    );
  const figure = {
    width: columnCount * width,
    height: bottom + (lines.length > 0 ? (lines.length + 1) * LINE_HEIGHT : 0),
    content: [panels, lines],
  };
  return `${renderSvgDocument(figure, scene.panels.map(({ title }) => title).join('; ') || 'Graph').text}\n`;
}
