import { type Edge, formatEdge, indexNodes } from '../core/graph.ts';
import { VERBS } from '../present/assumptions.ts';
import { formatNumber, formatPercent, getEdgeKey } from '../present/format.ts';
import type { Column } from '../present/learned-edges.ts';
import type { PrimerEntry } from '../present/primer.ts';
import { EDGE_STYLES } from './edge-styles.ts';
import { type Content, type Markup, markup } from './markup.ts';
import { ASSUMED_KINDS, getAssumedLinks, type Scene } from './scene.ts';

const MAX_ROWS = 300;
/** A table with more rows gets a scroll container. */
const MAX_ROWS_WITHOUT_SCROLL = 24;
/** On a phone, the rows of a table with more columns are stacked. */
const MAX_NARROW_COLUMNS = 3;

export function renderSection(title: string, ...content: Content[]): Markup {
  return markup`<section><h2>${title}</h2>\n${content}</section>\n`;
}

const NO_WRAP_PATTERN = /((?<!\S)\S+(?: (?:<?->|--) \S+)+|<- [<>]?\d+%|-?[\d.,]+ ± [\d.,]+)/;

/** Wraps each edge and each value ± error in a span that avoids line breaks. */
export function preventLineBreaks(text: string): Content {
  return text
    .split(NO_WRAP_PATTERN)
    .map((part, index) =>
      index % 2 === 0 ? part : markup`<span class="${part.includes('±') ? 'value' : 'edge'}">${part}</span>`,
    );
}

export function renderNote(text: Content): Markup {
  return markup`<p class="note">${text}</p>`;
}

export function renderPrimer(primerEntries: PrimerEntry[]): Markup {
  const entries = primerEntries.map(
    ([term, definition]) => markup`<div><dt>${term}</dt><dd>${preventLineBreaks(definition)}</dd></div>`,
  );
  return renderSection('How to read this', markup`<dl>${entries}</dl>`);
}

/** Renders the first MAX_ROWS items, and states how many are omitted. */
export function renderTable<Item>(
  headings: string[],
  items: Item[],
  renderItemCells: (item: Item) => Content[],
  renderRowAttributes: (item: Item) => Content = () => false,
): Markup {
  const isStacked = headings.length > MAX_NARROW_COLUMNS;
  const renderCell = (content: Content, index: number): Markup =>
    markup`<td${isStacked && index > 0 && markup` data-label="${headings[index]}"`}>${typeof content === 'string' && index > 0 ? preventLineBreaks(content) : content}</td>`;
  const rows = items
    .slice(0, MAX_ROWS)
    .map((item) => markup`<tr${renderRowAttributes(item)}>${renderItemCells(item).map(renderCell)}</tr>\n`);
  const omittedCount = items.length - rows.length;
  const isScrollable = rows.length > MAX_ROWS_WITHOUT_SCROLL;
  return markup`<div class="table${isStacked && ' stacked'}${isScrollable && ' boxed'}" tabindex="0"><table><thead><tr>${headings.map((text) => markup`<th scope="col">${text}</th>`)}</tr></thead>
<tbody>${rows}</tbody></table></div>${isScrollable && markup`<p class="note hint">Scroll the table for all ${rows.length} rows.</p>`}${omittedCount > 0 && renderNote(`${formatNumber(omittedCount)} more rows are in the JSON result.`)}`;
}

export function renderColumnTable<Row>(columns: Column<Row>[], rows: Row[]): Markup {
  const headings = columns.map(({ heading }) => heading);
  return renderTable(headings, rows, (row) => columns.map(({ formatCell }) => formatCell(row)));
}

export function renderShareCell(share?: number): Content {
  return (
    share !== undefined &&
    markup`<span class="share"><meter value="${share}" aria-hidden="true"></meter> ${formatPercent(share)}</span>`
  );
}

/**
 * One row per item, and per assumed edge in the scene. An assumed edge shows its assumption in place of
 * its state. If `scene.isEditable`, each row has buttons to require and forbid the edge.
 */
export function renderEdgeTable<Item extends { edge: Edge; state: string; name?: string }>(
  scene: Scene,
  headings: string[],
  items: Item[],
  renderItemCells: (item: Item) => Content[],
): Content {
  const nodeIndexes = indexNodes(scene.nodes);
  const formatEdgeIndexes = (edge: Edge): string => edge.map((name) => nodeIndexes.get(name)).join();
  const assumptionLinks = getAssumedLinks(scene);
  const kindsByEdge = new Map(assumptionLinks.map(({ edge, kind }) => [getEdgeKey(edge), kind]));
  const listedKeys = new Set(items.map(({ edge }) => getEdgeKey(edge)));
  const rows: { edge: Edge; item?: Item }[] = [
    ...items.map((item) => ({ edge: item.edge, item })),
    ...assumptionLinks.filter(({ edge }) => !listedKeys.has(getEdgeKey(edge))),
  ];
  // In a truncated table, assumed edges go first so that their buttons remain. Otherwise the order is kept, to avoid a reflow.
  if (scene.isEditable && rows.length > MAX_ROWS)
    rows.sort((a, b) => Number(kindsByEdge.has(getEdgeKey(b.edge))) - Number(kindsByEdge.has(getEdgeKey(a.edge))));
  const renderButtons = (edge: Edge): Content =>
    VERBS.map(
      (verb) =>
        markup`<button type="button" data-choice="${verb}" data-edge="${formatEdgeIndexes(edge)}" aria-pressed="${String(kindsByEdge.get(getEdgeKey(edge)) === ASSUMED_KINDS[verb])}" aria-label="${verb} ${formatEdge(edge)}">${verb}</button> `,
    );
  const renderRowCells = ({ edge, item }: (typeof rows)[number]): Content[] => {
    const kind = kindsByEdge.get(getEdgeKey(edge));
    return [
      item?.name ?? formatEdge(edge),
      kind ? EDGE_STYLES[kind].label : item?.state,
      ...(item ? renderItemCells(item) : headings.map(() => '')),
      ...(scene.isEditable ? [renderButtons(edge)] : []),
    ];
  };
  const allHeadings = ['Edge', 'State', ...headings, ...(scene.isEditable ? ['Your knowledge'] : [])];
  // With an id, a re-rendered row keeps its DOM element and the keyboard focus.
  const renderRowId = ({ edge }: { edge: Edge }): Content =>
    scene.isEditable && markup` id="edge-${formatEdgeIndexes(edge)}"`;
  return rows.length > 0 ? renderTable(allHeadings, rows, renderRowCells, renderRowId) : renderNote('There are none.');
}
