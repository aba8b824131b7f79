import { type Markup, markup } from './markup.ts';

/** The file is inside the link, so it downloads from a report that is offline. */
export const renderCsvLink = (fileName: string, text: string): Markup =>
  markup`<p class="note hint"><a download="${fileName}" href="data:text/csv;charset=utf-8;base64,${new TextEncoder().encode(text).toBase64()}">Download ${fileName}</a></p>`;
