import { createProblem } from '../../core/create-problem.ts';
import { InputError, quote } from '../../core/errors.ts';
import type { Knowledge } from '../../core/knowledge/types.ts';
import type { RedundantColumn, Series, Structure, TransformOptions } from '../types.ts';
import { listColumns } from './panel.ts';
import type { PreparedSample } from './prepare.ts';
import { formatReasons } from './redundancy.ts';

/** Throws if `subject`, such as `The graph`, refers to any of the redundant `columns`. */
export function rejectReferences(subject: string, columns: RedundantColumn[]): void {
  if (columns.length === 0) return;
  throw new InputError(
    `${subject} refers to a column that was left out: ${formatReasons(columns)}. Remove the reference, or exclude a column that determines it.`,
  );
}

/**
 * Returns `options` with the rows of `structure` named, so that they do not shift when a column is left out. Throws if
 * `knowledge` refers to such a column.
 */
export function resolveColumnReferences<
  Options extends TransformOptions & { knowledge?: Knowledge | Knowledge[]; structure?: Structure },
>(series: Series | Series[], options: Options, { sample, redundantColumns }: PreparedSample): Options {
  if (redundantColumns.length === 0) return options;
  const { knowledge, structure } = options;
  const { names, inputs } = listColumns([series].flat(), options);
  const compileKnowledge = (nodes: string[]): unknown =>
    createProblem({ nodes, directed: [], bidirected: [] }, { knowledge });
  // An error with all columns is not caused by leaving some out.
  compileKnowledge(names);
  try {
    compileKnowledge(sample.panel.names);
  } catch (error) {
    const namedColumns = redundantColumns.filter(({ node }) => String(error).includes(quote(node)));
    rejectReferences('The knowledge', namedColumns.length > 0 ? namedColumns : redundantColumns);
  }
  if (!structure || structure.nodes) return options;
  const regions = names.filter((name) => !inputs.has(name));
  const nodes = [names, regions].find(({ length }) => length === structure.weights.length);
  return nodes ? { ...options, structure: { ...structure, nodes } } : options;
}
