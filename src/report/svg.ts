import { type Content, type Markup, markup } from './markup.ts';

export const TEXT_COLOR = '#1c2430';
export const MUTED_COLOR = '#566273';
export const GRID_COLOR = '#e2e6ec';

/** Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness. */
export const PALETTE = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#555555', '#f0e442'];

/** An upper estimate, since font metrics are unavailable outside a browser. */
export function estimateTextWidth(text: string, fontSize: number): number {
  let widthInEms = 0;
  for (const character of text)
    widthInEms += character >= '\u2e80' ? 1 : /[mwMW]/.test(character) ? 0.95 : /[A-Z]/.test(character) ? 0.7 : 0.56;
  return widthInEms * fontSize;
}

/** Breaks at spaces into lines no wider than `width`. */
export function wrapText(text: string, width: number, fontSize: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ').filter(Boolean)) {
    const extendedLine = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && estimateTextWidth(extendedLine, fontSize) <= width) lines[lines.length - 1] = extendedLine;
    else lines.push(word);
  }
  return lines;
}

/** An SVG fragment with its top left corner at the origin. */
export interface Drawing {
  width: number;
  height: number;
  content: Content;
}

export function translateContent(x: number, y: number, content: Content): Markup {
  return markup`<g transform="translate(${x} ${y})">${content}</g>`;
}

/** Styled by attributes alone, so that it looks the same in a page, a drawing program and LaTeX. */
export function renderSvgDocument({ width, height, content }: Drawing, label: string): Markup {
  return markup`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" role="img" aria-label="${label}" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="${TEXT_COLOR}"><rect width="${width}" height="${height}" fill="#fff"/>${content}</svg>`;
}

export interface LegendEntry {
  label: string;
  /** Drawn in the box from (0, -6) to (24, 6). */
  symbol: Markup;
}

/** Entries in rows no wider than `width`. */
export function drawLegend(entries: LegendEntry[], width: number): Drawing {
  let x = 0;
  let rowCount = Math.min(1, entries.length);
  const content = entries.map(({ label, symbol }) => {
    const entryWidth = 46 + estimateTextWidth(label, 12);
    if (x > 0 && x + entryWidth > width) [x, rowCount] = [0, rowCount + 1];
    x += entryWidth;
    return translateContent(x - entryWidth, rowCount * 20 - 10, markup`${symbol}<text x="30" y="4">${label}</text>`);
  });
  return { width, height: rowCount * 20, content };
}
