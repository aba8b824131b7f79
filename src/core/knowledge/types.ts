import type { Edge } from '../graph.ts';

/** `'A -> B'` or `['A', 'B']`. `*` matches any node, and inside a name any substring. */
export type EdgeSpec = string | Edge;
export type PathSpec = EdgeSpec | { from: string; to: string; within?: number };
/** One bound for every node, or a bound by node. */
export type DegreeSpec = number | Record<string, number>;

/**
 * `forbidWithin` forbids edges between members (except self-loops); `onlyNext` forbids edges that skip the next tier.
 */
export type TierSpec = string[] | { nodes: string[]; forbidWithin?: boolean; onlyNext?: boolean };

export type RuleSpec =
  | EdgeSpec
  | { path: PathSpec }
  | { not: RuleSpec }
  | { all: RuleSpec[] }
  | { any: RuleSpec[] }
  | { if: RuleSpec; then: RuleSpec }
  | { atMost: number; of: RuleSpec[] }
  | { atLeast: number; of: RuleSpec[] }
  | { exactly: number; of: RuleSpec[] };

/** Expert knowledge about the system graph. See docs/knowledge.md. */
export interface Knowledge {
  require?: EdgeSpec[];
  forbid?: EdgeSpec[];
  /** Nodes with no parent but themselves. */
  exogenous?: string[];
  /** Edges whose coefficient has this sign, if they are present. An explicit edge overrides a wildcard. */
  positive?: EdgeSpec[];
  negative?: EdgeSpec[];
  requirePath?: PathSpec[];
  forbidPath?: PathSpec[];
  selfLoops?: 'all' | 'none';
  maxParents?: DegreeSpec;
  minParents?: DegreeSpec;
  maxChildren?: DegreeSpec;
  minChildren?: DegreeSpec;
  edges?: { min?: number; max?: number };
  /** No edge runs from a later tier to an earlier one. */
  tiers?: TierSpec[];
  /** `false` adds no constraint, like omitting the key. */
  stronglyConnected?: boolean;
  /** The system graph has the same strongly connected components as the measured graph. */
  keepComponents?: boolean;
  rules?: RuleSpec[];
  /** Clauses over the edge literals: in each, at least one literal holds. */
  clauses?: (EdgeSpec | { not: EdgeSpec })[][];
  /** Soft rules: violating one costs its weight (default 1). */
  prefer?: { rule: RuleSpec; weight?: number }[];
  /** Set by file readers, for messages: the line of each value, by a path such as `rules.0.then`. */
  source?: { file: string; lines: Record<string, number> };
}
