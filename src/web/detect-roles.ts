import { maxIndex } from 'd3-array';
import { InputError } from '../core/errors.ts';
import { decodeInput } from '../formats/input.ts';
import { normalizeName } from '../formats/series/roles/name-patterns.ts';
import { readTable } from '../formats/table.ts';
import { addFiles, type FileRole, type ProjectFile } from './file-roles.ts';
import { readFileBytes } from './files.ts';
import type { InputData, NamedFile } from './query.ts';

/** Larger files are classified by name alone. */
const MAX_INSPECTED_BYTES = 2 ** 18;
const ROLE_PATH_PATTERNS: [FileRole, RegExp][] = [
  ['events', /(^|[/_])events\.tsv$/i],
  ['confounds', /confounds[^/]*\.[ct]sv$/i],
  ['participants', /(^|\/)participants\.[ct]sv$/i],
];
/** A file with such a name is not a series, even if its format is unknown or it has no header. */
const METADATA_PATH_PATTERN = /(^|[/_-])(labels?|dseg|lut|participants|demographics)\.[^/]*$/i;
const SUBJECT_HEADER_PATTERN = /^(participant|subject|subj|sub|patient)(id)?$/;
const REGION_HEADER_PATTERN = /^((region|roi|parcel|node|label)?name|label|region|roi|parcel|node|variable)$/;
/** Files of these roles contain no series, so they are attached to the current data if they come alone. */
const STANDALONE_ROLES: FileRole[] = ['participants', 'interventions'];

/** Returns '' for a large or binary file. */
async function readSmallText(file: NamedFile): Promise<string> {
  if (file.file.size > MAX_INSPECTED_BYTES || !/\.(csv|tsv|txt|dat)$/i.test(file.path)) return '';
  return decodeInput(await readFileBytes(file));
}

/** Classifies a table by its header, and by whether a column names each row. */
function classifyTable(text: string): FileRole {
  const allRows = readTable(text).rows.map(({ cells }) => cells);
  // Title rows have fewer cells than the header.
  const headerIndex = maxIndex(allRows, (cells) => cells.filter(Boolean).length);
  const [header = [], ...rows] = allRows.slice(headerIndex);
  const names = header.map((name) => normalizeName({ name }));
  if (names.includes('recording') && names.includes('target') && names.length <= 3) return 'interventions';
  // In a wide table of series, most headers are times.
  if (2 * header.filter((name) => /\d/.test(name)).length > header.length) return 'data';
  const hasKeyColumn = (headerPattern: RegExp, cellPattern: RegExp): boolean =>
    names.some(
      (name, index) =>
        headerPattern.test(name) &&
        new Set(rows.map((cells) => cells[index]).filter((cell = '') => cellPattern.test(cell))).size === rows.length,
    );
  if (rows.length > 0 && (hasKeyColumn(SUBJECT_HEADER_PATTERN, /./) || hasKeyColumn(/^id$/, /^\p{L}/u)))
    return 'participants';
  if (rows.length > 0 && hasKeyColumn(REGION_HEADER_PATTERN, /\p{L}/u)) return 'labels';
  return rows.some((cells) => cells.some((cell) => /^[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?$/i.test(cell)))
    ? 'data'
    : 'unused';
}

/** A malformed file counts as data, so that its reader reports the error. */
async function ignoreInputError<Result>(read: () => Result | Promise<Result>): Promise<Result | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Assigns a role to each of the files that were selected together. */
export async function detectFileRoles(kind: InputData['kind'], files: NamedFile[]): Promise<ProjectFile[]> {
  const texts = await Promise.all(files.map(async (file) => (await ignoreInputError(() => readSmallText(file))) ?? ''));
  const getFirstLine = (text: string): string => text.split(/[\r\n]/, 1)[0];
  const textsByFirstLine = Map.groupBy(texts, getFirstLine);
  const detectRole = async ({ path }: NamedFile, index: number): Promise<FileRole> => {
    const [pathRole] = ROLE_PATH_PATTERNS.find(([, pattern]) => pattern.test(path)) ?? [];
    const firstLine = getFirstLine(texts[index]);
    // The recordings of one study share their header.
    const hasUniqueHeader = /\p{L}{2}/u.test(firstLine) && textsByFirstLine.get(firstLine)?.length === 1;
    const role =
      pathRole ?? (hasUniqueHeader ? await ignoreInputError(() => classifyTable(texts[index])) : undefined) ?? 'data';
    if (kind === 'graph') return role === 'interventions' ? role : 'data';
    return role === 'data' && METADATA_PATH_PATTERN.test(path) ? 'unused' : role;
  };
  const roles = await Promise.all(files.map(detectRole));
  const hasData = roles.includes('data');
  return addFiles(
    [],
    files.map((file, index) => ({
      ...file,
      role: hasData || STANDALONE_ROLES.includes(roles[index]) ? roles[index] : 'data',
    })),
  );
}
