// A project file is a gzip stream of one line of JSON, the manifest, followed by the bytes of its files in order.
import * as v from 'valibot';
import { InputError, quote } from '../core/errors.ts';
import { inflate, wrapParseErrors } from '../formats/series/binary/inflate.ts';
import { ROLES } from '../formats/series/options.ts';
import { runWithFileContext } from '../formats/source.ts';
import { VERBS } from '../present/assumptions.ts';
import { SETTINGS } from '../present/settings.ts';
import { FILE_ROLES } from './file-roles.ts';
import { readFileBytes } from './files.ts';
import type { Project } from './project.ts';
import { COMMANDS, type NamedFile } from './query.ts';

export const PROJECT_EXTENSION = '.mslproj';
const FORMAT = 'mesochronal-project';
const VERSION = 1;
const MAX_PROJECT_BYTES = 2 ** 30;
const NEWLINE_BYTE = 10;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

const manifestSchema = v.object({
  command: v.picklist(COMMANDS),
  files: v.pipe(
    v.array(
      v.object({
        path: v.string(),
        role: v.picklist(FILE_ROLES),
        size: v.pipe(v.number(), v.integer(), v.minValue(0)),
      }),
    ),
    v.someItem(({ role }) => role === 'data'),
  ),
  settings: v.record(
    v.picklist(Object.keys(SETTINGS)),
    v.union([v.boolean(), v.number(), v.string(), v.array(v.string())]),
  ),
  // Pairs, because `v.record` drops keys such as "constructor", which a column may be named.
  roles: v.array(v.tuple([v.string(), v.picklist(ROLES)])),
  statements: v.array(
    v.object({
      // The library validates the knowledge on use.
      knowledge: v.custom<object>(isObject),
      text: v.string(),
      edgeConstraint: v.optional(v.object({ verb: v.picklist(VERBS), edge: v.tuple([v.string(), v.string()]) })),
    }),
  ),
  isKnowledgeSetAside: v.boolean(),
});

type Manifest = v.InferOutput<typeof manifestSchema>;

/** The JSON data of `project`, without the contents of its files. */
export function createManifest({ files, roles, ...choices }: Project): object {
  return {
    format: FORMAT,
    version: VERSION,
    ...choices,
    roles: Object.entries(roles),
    files: files.map(({ path, role, file }) => ({ path, role, size: file.size })),
  };
}

export function parseManifest(input: unknown): Manifest {
  const { format, version } = { format: undefined, version: undefined, ...(isObject(input) && input) };
  if (format !== FORMAT) throw new InputError('This is not a project file. “Save project” writes one.');
  if (version !== VERSION)
    throw new InputError(
      `The project has format version ${quote(version)}, but this release reads version ${VERSION}. Update mesochronal.`,
    );
  const { success, output, issues } = v.safeParse(manifestSchema, input, { abortEarly: true });
  if (success) return output;
  throw new InputError(
    `The project has an unknown value at ${quote(v.getDotPath(issues[0]))}. It is damaged, or from a newer release of mesochronal.`,
  );
}

/** `blobs` are the contents of `manifest.files`. */
export function restoreProject({ files, roles, ...choices }: Manifest, blobs: Blob[]): Project {
  return {
    ...choices,
    roles: Object.fromEntries(roles),
    files: files.map(({ path, role }, index) => ({ path, role, file: blobs[index] })),
  };
}

export function checkProjectSize(size: number): void {
  if (size > MAX_PROJECT_BYTES)
    throw new InputError(`The project exceeds the limit of ${MAX_PROJECT_BYTES / 2 ** 20} MB before compression.`);
}

export async function writeProjectFile(project: Project): Promise<Blob> {
  const header = new Blob([`${JSON.stringify(createManifest(project))}\n`]);
  checkProjectSize(project.files.reduce((sum, { file }) => sum + file.size, header.size));
  const parts = [header];
  // `readFileBytes` names a file that has changed on the disk; a failed stream does not.
  for (const file of project.files) parts.push(new Blob([(await readFileBytes(file, MAX_PROJECT_BYTES)) as BlobPart]));
  return new Response(new Blob(parts).stream().pipeThrough(new CompressionStream('gzip'))).blob();
}

export async function readProjectFile(file: NamedFile): Promise<Project> {
  const compressedBytes = await readFileBytes(file, MAX_PROJECT_BYTES);
  return runWithFileContext(file.path, async () => {
    const isGzip = compressedBytes[0] === 0x1f && compressedBytes[1] === 0x8b;
    const bytes = isGzip
      ? await wrapParseErrors('project file', () => inflate(compressedBytes, 'gzip', checkProjectSize))
      : new Uint8Array();
    let offset = bytes.indexOf(NEWLINE_BYTE) + 1;
    const manifest = parseManifest(await new Response(bytes.slice(0, offset)).json().catch(() => undefined));
    const blobs = manifest.files.map(({ size }) => {
      offset += size;
      return new Blob([bytes.subarray(offset - size, offset) as BlobPart]);
    });
    if (offset !== bytes.length)
      throw new InputError(`The project is damaged: expected ${offset} bytes; found ${bytes.length}.`);
    return restoreProject(manifest, blobs);
  });
}
