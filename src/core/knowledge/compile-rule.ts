import { isRecord } from '../check-graph.ts';
import type { KnowledgeEntry } from './entry.ts';
import type { NodeResolver, PairSelection } from './node-resolver.ts';
import { createEdgeRule, type Rule } from './rule.ts';

/** The maximum nesting depth of lists and mappings. */
const MAX_DEPTH = 100;
const MAX_TEXT_LENGTH = 200;

const COUNT_OPERATORS = ['atMost', 'atLeast', 'exactly'];
const OPERATORS = ['not', 'all', 'any', 'if', 'path', ...COUNT_OPERATORS];
const COUNT_LABELS: Record<string, string> = { atMost: 'at most', atLeast: 'at least', exactly: 'exactly' };

/** A rule, and its description with the user's node names. */
export interface DescribedRule {
  rule: Rule;
  text: string;
}

export function joinTruncated(texts: string[]): string {
  const text = texts.slice(0, MAX_TEXT_LENGTH).join(', ');
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}...` : text;
}

/** Clamps `min` to size + 1 and `max` to `size`, which preserves their meaning. */
function clampBounds(size: number, min: number, max: number): { min: number; max: number } {
  return { min: Math.min(min, size + 1), max: Math.min(max, size) };
}

export function createEdgeCountRule(from: number[], to: number[], min: number, max = Infinity): Rule {
  return { kind: 'edges', from, to, ...clampBounds(from.length * to.length, min, max) };
}

export function createCountRule(subrules: Rule[], min: number, max = Infinity): Rule {
  return { kind: 'count', of: subrules, ...clampBounds(subrules.length, min, max) };
}

export function negateRule(rule: Rule): Rule {
  // Expressed as a bound on an edge count, a negation is usable by constraint propagation.
  if (rule.kind === 'edges' && rule.min === 1 && rule.max === rule.from.length * rule.to.length) {
    return createEdgeCountRule(rule.from, rule.to, 0, 0);
  }
  return rule.kind === 'not' ? rule.rule : { kind: 'not', rule };
}

export interface PathSelection extends PairSelection {
  within: number;
  /** For example ` within 3`; empty if the length is unbounded. */
  suffix: string;
}

export function parsePaths(entry: KnowledgeEntry, resolver: NodeResolver): PathSelection {
  // No shortest walk is longer than the number of nodes.
  const maxLength = resolver.allNodes.length;
  if (!isRecord(entry.value)) return { ...resolver.resolvePairs(entry), within: maxLength, suffix: '' };
  entry.getKeys(['from', 'to', 'within']);
  if (entry.get('from').isAbsent || entry.get('to').isAbsent) entry.fail('A path needs both "from" and "to".');
  const pairs = resolver.createPairs(resolver.resolveNodes(entry.get('from')), resolver.resolveNodes(entry.get('to')));
  if (entry.get('within').isAbsent) return { ...pairs, within: maxLength, suffix: '' };
  const within = entry.get('within').asInteger(1);
  return { ...pairs, within: Math.min(within, maxLength), suffix: ` within ${within}` };
}

export function createPathRules(
  { from, to, within }: PathSelection,
  entry: KnowledgeEntry,
  resolver: NodeResolver,
): (Rule & { kind: 'path' })[] {
  resolver.addExpandedSize(from.length * to.length, entry);
  return from.flatMap((start) => to.map((end) => ({ kind: 'path' as const, from: start, to: end, within })));
}

export function createAnyPathRule(paths: PathSelection, entry: KnowledgeEntry, resolver: NodeResolver): Rule {
  // If `to` is every node, a walk exists exactly if its first edge does; likewise for `from` and the last edge.
  const { from, to, within } = paths;
  if (within === 1 || Math.max(from.length, to.length) === resolver.allNodes.length)
    return createEdgeCountRule(from, to, 1);
  const rules = createPathRules(paths, entry, resolver);
  return rules.length === 1 ? rules[0] : createCountRule(rules, 1);
}

/** In an `of` list a wildcard expands to each edge that it matches, and duplicate edges count once. */
function compileCount(entry: KnowledgeEntry, operator: string, resolver: NodeResolver): DescribedRule {
  const bound = entry.get(operator).asInteger();
  const min = operator === 'atMost' ? 0 : bound;
  const max = operator === 'atLeast' ? Infinity : bound;
  const items = entry.get('of').getItems();
  const operands = items.map((item) =>
    isRecord(item.value) ? compileRule(item, resolver) : resolver.resolvePairs(item),
  );
  const text = `${COUNT_LABELS[operator]} ${bound} of (${joinTruncated(operands.map((subexpression) => subexpression.text))})`;
  if (operands.length === 1 && 'from' in operands[0])
    return { rule: createEdgeCountRule(operands[0].from, operands[0].to, min, max), text };
  const rules: Rule[] = [];
  const seenEdges = new Set<number>();
  for (const [index, subexpression] of operands.entries()) {
    if ('rule' in subexpression) {
      rules.push(subexpression.rule);
      continue;
    }
    resolver.addExpandedSize(subexpression.from.length * subexpression.to.length, items[index]);
    for (const from of subexpression.from) {
      for (const to of subexpression.to) {
        if (!seenEdges.has(from * resolver.allNodes.length + to)) rules.push(createEdgeRule(from, to, true));
        seenEdges.add(from * resolver.allNodes.length + to);
      }
    }
  }
  return { rule: createCountRule(rules, min, max), text };
}

/** Returns the operator of a rule, after checking that its operand key (`then` or `of`) is the only other key. */
function parseOperator(entry: KnowledgeEntry): string {
  const keys = entry.getKeys([...OPERATORS, 'then', 'of']);
  const operator = keys.find((key) => OPERATORS.includes(key));
  if (operator === undefined) entry.fail(`A rule needs one of the keys ${OPERATORS.join(', ')}.`);
  const requiredKeys = [operator];
  if (operator === 'if') requiredKeys.push('then');
  if (COUNT_OPERATORS.includes(operator)) requiredKeys.push('of');
  const extraKey = keys.find((key) => !requiredKeys.includes(key));
  if (extraKey)
    entry.get(extraKey).fail(`"${extraKey}" cannot be combined with "${operator}". Move it to a separate rule.`);
  const missingKey = requiredKeys.find((key) => entry.get(key).isAbsent);
  if (missingKey) entry.fail(`This rule needs a value for "${missingKey}".`);
  return operator;
}

export function compileList(entry: KnowledgeEntry, operator: 'all' | 'any', resolver: NodeResolver): DescribedRule {
  const operands = entry.getItems().map((item) => compileRule(item, resolver));
  const rules = operands.map((subexpression) => subexpression.rule);
  const text = `${operator} of (${joinTruncated(operands.map((subexpression) => subexpression.text))})`;
  return { rule: createCountRule(rules, operator === 'all' ? rules.length : 1), text };
}

export function compileRule(entry: KnowledgeEntry, resolver: NodeResolver): DescribedRule {
  if (entry.depth > MAX_DEPTH) entry.fail(`The nesting exceeds the limit of ${MAX_DEPTH} levels.`);
  resolver.addExpandedSize(1, entry);
  if (!isRecord(entry.value)) {
    const { from, to, text } = resolver.resolvePairs(entry);
    return { rule: createEdgeCountRule(from, to, 1), text };
  }
  const operator = parseOperator(entry);
  const operand = entry.get(operator);
  switch (operator) {
    case 'not': {
      const { rule, text } = compileRule(operand, resolver);
      return { rule: negateRule(rule), text: `not ${text}` };
    }
    case 'all':
    case 'any':
      return compileList(operand, operator, resolver);
    case 'if': {
      const [condition, consequent] = [operand, entry.get('then')].map((subexpression) =>
        compileRule(subexpression, resolver),
      );
      const text = `if ${joinTruncated([condition.text])} then ${joinTruncated([consequent.text])}`;
      return { rule: createCountRule([negateRule(condition.rule), consequent.rule], 1), text };
    }
    case 'path': {
      const paths = parsePaths(operand, resolver);
      return { rule: createAnyPathRule(paths, operand, resolver), text: `path ${paths.text}${paths.suffix}` };
    }
    default:
      return compileCount(entry, operator, resolver);
  }
}
