/** The compiled form of all knowledge: a predicate on a system graph, with nodes as indices. */
export type Rule =
  /** Between `min` and `max` of the edges in `from` × `to` are present. Neither list repeats a node. */
  | { kind: 'edges'; from: number[]; to: number[]; min: number; max: number }
  /** Between `min` and `max` of the rules hold. */
  | { kind: 'count'; of: Rule[]; min: number; max: number }
  | { kind: 'not'; rule: Rule }
  /** A walk of 1 to `within` steps exists. */
  | { kind: 'path'; from: number; to: number; within: number }
  /** These blocks, which partition the nodes, are exactly the strongly connected components. */
  | { kind: 'components'; blocks: number[][] };

/** One item of hard knowledge: the unit in which conflicts are explained. */
export interface Constraint {
  rule: Rule;
  /** The description with the user's node names, such as `require A -> B`. */
  text: string;
  file?: string;
  line?: number;
}

export interface Preference extends Constraint {
  /** The cost of violating the rule, in cost units. */
  cost: number;
}

export function createEdgeRule(from: number, to: number, isPresent: boolean): Rule {
  return { kind: 'edges', from: [from], to: [to], min: Number(isPresent), max: Number(isPresent) };
}

/** Flattens `rule` into rules whose conjunction is equivalent to it, none of which is itself a conjunction. */
export function flattenConjunction(rule: Rule): Rule[] {
  const isConjunction = rule.kind === 'count' && rule.min === rule.of.length && rule.max >= rule.min;
  return isConjunction ? rule.of.flatMap(flattenConjunction) : [rule];
}
