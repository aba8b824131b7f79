import { InputError, quote } from '../../core/errors.ts';
import { isMissing } from '../series/text/cells.ts';
import { runWithFileContext } from '../source.ts';
import { RecordTable } from './record-table.ts';

export interface Region {
  node: string;
  /** The region's name in the table. */
  label: string;
  network?: string;
}

const NAME_PATTERNS = [/^(?:(?:region|roi|parcel|node|label)?name)$/, /^(?:label|region|roi|parcel|node|variable)s?$/];
const INDEX_PATTERN = /^(?:index|(?:region|roi|parcel|node|label)?(?:id|number|label))$/;
const NETWORK_PATTERN = /network|^(?:system|community|module|yeo\d*|lobe|group)$/;
/** Schaefer's atlas names the network within the label, as in `7Networks_LH_Vis_1`. */
const NETWORK_IN_LABEL = /^\d+Networks_[LR]H_([^_]+)/;

/**
 * Looks up each node in a region table, such as a BIDS `dseg.tsv`, by name or by the index column. The generated names
 * `X1`, `X2` and so on map to the rows in order. A node that is not in the table, such as an input, has no network.
 */
export function readRegions(input: Uint8Array | string, name: string | undefined, nodes: string[]): Promise<Region[]> {
  return runWithFileContext(name, async () => {
    const headerPattern = new RegExp(
      [...NAME_PATTERNS, INDEX_PATTERN, NETWORK_PATTERN].map(({ source }) => source).join('|'),
    );
    const table = await RecordTable.parse(input, headerPattern, '"name" and "network"');
    const [nameColumn, indexColumn, networkColumn] = [
      table.findColumn(...NAME_PATTERNS, INDEX_PATTERN),
      table.findColumn(INDEX_PATTERN),
      table.findColumn(NETWORK_PATTERN),
    ];
    const rows = table.rows
      .map(({ cells }) => cells)
      .filter((cells) => !/^(?:background|unknown)$/i.test(cells[nameColumn] ?? ''));
    const rowsByKey = new Map(
      [indexColumn, nameColumn].flatMap((index) => rows.map((cells) => [cells[index], cells] as const)),
    );
    const columnNumbers = nodes.map((node) => Number(/^X(\d+)$/.exec(node)?.[1] ?? 0));
    const maxColumnNumber = Math.max(...columnNumbers);
    if (maxColumnNumber > 0 && maxColumnNumber !== rows.length && !nodes.some((node) => rowsByKey.has(node))) {
      throw new InputError(
        `The table has ${rows.length} regions, but the series has ${maxColumnNumber} unnamed columns. Give the series a header.`,
      );
    }
    const matchedRows = nodes.map((node, index) => rowsByKey.get(node) ?? rows[columnNumbers[index] - 1]);
    if (2 * matchedRows.filter(Boolean).length < nodes.length) {
      throw new InputError(
        `Most of the variables, such as ${quote(nodes[matchedRows.findIndex((cells) => !cells)])}, are not in the table.`,
      );
    }
    const normalizeCase = table.createCaseNormalizer(networkColumn);
    return nodes.map((node, index) => {
      const label = matchedRows[index]?.[nameColumn] || node;
      const cell = matchedRows[index]?.[networkColumn] ?? '';
      return { node, label, network: isMissing(cell) ? NETWORK_IN_LABEL.exec(label)?.[1] : normalizeCase(cell) };
    });
  });
}
