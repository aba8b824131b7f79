/** The marker is at the end of a list, since the status is known only after the last graph is written. */
export const MARKER_SEARCH_BYTES = 400;

/** Contains no comma, quote or double hyphen, so that it needs no escaping in any format. */
export const formatPartialMarker = (status: string, graphCount: number): string =>
  `Partial list: not the whole equivalence class. Status: ${status}. Graphs listed: ${graphCount}`;

export const hasPartialMarker = (text: string): boolean =>
  /Partial list: not the whole equivalence class\. Status: \w+/.test(text.slice(-MARKER_SEARCH_BYTES));

export const PARTIAL_LIST_NOTE = 'This result lists only a part of its equivalence class.';
