import { InputError } from '../core/errors.ts';
import { compileKnowledge } from '../core/knowledge/compile.ts';
import { decodeInput, normalizeLines } from '../formats/input.ts';
import { MAX_KNOWLEDGE_BYTES, readKnowledge, writeKnowledge } from '../formats/knowledge.ts';
import { runWithFileContext } from '../formats/source.ts';
import { readFileBytes } from './files.ts';
import { joinStatements, type Statement, splitStatements } from './knowledge.ts';
import type { NamedFile } from './query.ts';

const COMMENTED_BLOCK_HEADING = '# Not in use:';
const COMMENTED_BLOCK_PATTERN = new RegExp(`^${COMMENTED_BLOCK_HEADING}((?:\\n# .*)+)`, 'm');

/**
 * The command rejects a name that the data lack, so `inapplicableStatements` are written as a block of YAML comments
 * at the end. `readStatements` restores them.
 */
export async function writeStatements(statements: Statement[], inapplicableStatements: Statement[]): Promise<string> {
  const applicableStatements = new Set(statements).difference(new Set(inapplicableStatements));
  const text = await writeKnowledge(joinStatements([...applicableStatements]));
  if (inapplicableStatements.length === 0) return text;
  const commentedText = (await writeKnowledge(joinStatements(inapplicableStatements))).replace(/^(?=.)/gm, '# ');
  return `${text}${COMMENTED_BLOCK_HEADING}\n${commentedText}`;
}

/** Throws InputError if a statement outside the commented block is invalid for `nodes`. */
export async function readStatements(namedFile: NamedFile, nodes: string[]): Promise<Statement[]> {
  const file = namedFile.path;
  const bytes = await readFileBytes(namedFile, MAX_KNOWLEDGE_BYTES);
  const text = await runWithFileContext(file, async () => normalizeLines(await decodeInput(bytes)));
  const knowledge = await readKnowledge(text, { file, nodes });
  compileKnowledge(knowledge, nodes, []);
  const statements = splitStatements(knowledge, nodes);
  const block = COMMENTED_BLOCK_PATTERN.exec(text);
  if (block) {
    // Blank lines replace the preceding text, so that the line numbers hold.
    const blockText = text.slice(0, block.index).replace(/[^\n]/g, '') + block[1].replace(/^# /gm, '');
    statements.push(...splitStatements(await readKnowledge(blockText, { file, nodes }), nodes));
  }
  if (statements.length === 0) throw new InputError(`${file}: The file contains no knowledge.`);
  return statements;
}
