import type { Knowledge } from '../../core/knowledge/types.ts';

/** Parsed knowledge, with the line number of each value keyed by its path. */
export interface LocatedKnowledge {
  knowledge: Knowledge;
  lines: Record<string, number>;
}
