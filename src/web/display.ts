import morphdomModule from 'morphdom';
import type { Progress } from '../core/coroutine.ts';
import { parseRemedies } from '../present/finding.ts';
import { formatNumber } from '../present/format.ts';
import { renderSentence } from '../report/finding-html.ts';
import { type Content, markup } from '../report/markup.ts';
import { getElement } from './controls.ts';

// Its typings describe a CommonJS module with a `default` key, but the export is the function itself.
const morphdom = morphdomModule as unknown as typeof morphdomModule.default;

export function showStatus(text: string, state: 'busy' | 'done' | 'retryable'): void {
  getElement('status').textContent = text;
  getElement('stage').textContent = '';
  getElement('progress').removeAttribute('value');
  getElement('progress').hidden = state !== 'busy';
  getElement('cancel').hidden = state !== 'busy';
  getElement('again').hidden = state !== 'retryable';
}

export function showProgress({ stage, fraction, found }: Progress): void {
  getElement('stage').textContent = found ? `${stage}, ${formatNumber(found)} found` : stage;
  if (fraction === undefined) getElement('progress').removeAttribute('value');
  else getElement<HTMLProgressElement>('progress').value = fraction;
}

/** Renders the flags in a library message as remedy buttons. */
export function showMessage(id: 'error' | 'loaded', message = '', suffix?: Content): void {
  getElement(id).innerHTML = markup`${renderSentence(parseRemedies(message), true)}${suffix}`.text;
  getElement(id).hidden = !message;
}

/** Patches the children of an element, which preserves the keyboard focus. */
export function patchContent(id: string, html: string): void {
  const element = getElement(id);
  morphdom(element, Object.assign(element.cloneNode(), { innerHTML: html }), { childrenOnly: true });
}

export function showNodeOptions(nodes: string[]): void {
  for (const id of ['from', 'to'])
    getElement(id).replaceChildren(...nodes.map((name, index) => new Option(name, String(index))));
  getElement<HTMLSelectElement>('to').selectedIndex = Math.min(1, nodes.length - 1);
}

const MIN_VISIBLE_RATIO = 0.7;

/** The status bar repeats the headline while it is outside the viewport. */
const headlineObserver = new IntersectionObserver(
  (entries) =>
    getElement('headline').classList.toggle('needless', (entries.at(-1)?.intersectionRatio ?? 0) >= MIN_VISIBLE_RATIO),
  { rootMargin: '-40px 0px -50px', threshold: MIN_VISIBLE_RATIO },
);

export function scrollToResult(): void {
  document.querySelector('main')?.scrollIntoView();
}

/** Reorders the edge rows of `nextResult` to match the displayed table, with new rows last. */
function preserveRowOrder(row: Element, nextResult: Element): void {
  const nextRowsById = new Map([...nextResult.querySelectorAll('tr[id]')].map((nextRow) => [nextRow.id, nextRow]));
  const retainedRows = [...(row.parentElement?.children ?? [])].flatMap(({ id }) => nextRowsById.get(id) ?? []);
  retainedRows[0]?.parentElement?.prepend(...retainedRows);
}

/** The HTML of each displayed non-clickable figure, in document order. */
let staticFigures: string[] = [];

/** Empties the figures that are already displayed. The measured graph rarely changes, and is most of the HTML to parse. */
function stripUnchangedFigures(html: string): string {
  const previousFigures = staticFigures;
  staticFigures = [];
  return html.replace(/<figure>(.*?)<\/figure>/gs, (_, content: string) => {
    const index = staticFigures.push(content) - 1;
    // The slider changes the marks that have a key.
    const isUnchanged = content === previousFigures[index] && !content.includes(' data-key=');
    return `<figure id="figure-${index}">${isUnchanged ? '' : content}</figure>`;
  });
}

const isUnchangedElement = (currentElement: Element, nextElement: Element): boolean =>
  nextElement.matches('figure:empty') ||
  (currentElement.matches('figure, g, tr') && currentElement.isEqualNode(nextElement));

/** Patches the DOM, which is faster than replacing it and preserves the selected view and the keyboard focus. */
export function showResult(html: string): void {
  const result = getElement('result');
  const focusedElement = document.activeElement as HTMLElement;
  const hasFocusInResult = result.contains(focusedElement);
  const { choice, edge } = focusedElement.dataset;
  const { top } = focusedElement.getBoundingClientRect();
  const nextResult = document.createElement('div');
  nextResult.innerHTML = stripUnchangedFigures(html);
  for (const { name, value } of result.querySelectorAll<HTMLInputElement>('.switches :checked')) {
    const input = nextResult.querySelector<HTMLInputElement>(`[name="${name}"][value="${value}"]`);
    if (input) input.checked = true;
  }
  const row = focusedElement.closest('tr[id]');
  if (row) preserveRowOrder(row, nextResult);
  morphdom(result, nextResult, {
    childrenOnly: true,
    onBeforeElUpdated: (currentElement, nextElement) => !isUnchangedElement(currentElement, nextElement),
  });
  result.classList.remove('outdated');

  const headline = result.querySelector('h1');
  getElement('headline').textContent = headline?.textContent ?? '';
  getElement('headline').hidden = !headline;
  headlineObserver.disconnect();
  if (headline) headlineObserver.observe(headline);

  const button = choice && result.querySelector<HTMLElement>(`[data-choice="${choice}"][data-edge="${edge}"]`);
  if (button) {
    button.focus({ preventScroll: true });
    // Compensates for a height change of the content above the table.
    scrollBy(0, button.getBoundingClientRect().top - top);
    button.scrollIntoView({ block: 'nearest' });
  } else if (hasFocusInResult && (choice || !focusedElement.isConnected)) result.focus({ preventScroll: true });
}
