import type { Knowledge } from '../core/knowledge/types.ts';
import { decodeInput, normalizeLines } from './input.ts';
import { checkSize, runWithFileContext } from './source.ts';

export const MAX_KNOWLEDGE_BYTES = 2 ** 20;

const TETRAD_HEADING =
  /^[ \t]*(\/knowledge|addtemporal|forbiddirect|requiredirect|forbiddengroup|requiredgroup)[ \t]*$/im;

export interface ReadKnowledgeOptions {
  /** The file's name, for messages and explanations. */
  file?: string;
  /** The graph's nodes. A Tetrad file with wildcards needs them. */
  nodes?: string[];
}

/** Reads a YAML, JSON or Tetrad file. Names and keys are validated on use, and those errors include the line number. */
export function readKnowledge(input: string | Uint8Array, options: ReadKnowledgeOptions = {}): Promise<Knowledge> {
  const { file = 'knowledge', nodes } = options;
  return runWithFileContext(file, async () => {
    checkSize(input.length, MAX_KNOWLEDGE_BYTES);
    const text = normalizeLines(await decodeInput(input));
    const { knowledge, lines } = TETRAD_HEADING.test(text)
      ? (await import('./knowledge/tetrad.ts')).readTetradKnowledge(text, nodes)
      : (await import('./knowledge/yaml.ts')).readYaml(text);
    return { ...knowledge, source: { file, lines } };
  });
}

/** Serializes the knowledge as YAML. */
export async function writeKnowledge({ source: _, ...knowledge }: Knowledge): Promise<string> {
  const { Document, isScalar, visit } = await import('yaml');
  const document = new Document(knowledge, { aliasDuplicateObjects: false });
  visit(document, {
    // Use flow style, so that a pair or a tier takes one line.
    Seq(key, list) {
      list.flow = typeof key === 'number' && list.items.every(isScalar);
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
