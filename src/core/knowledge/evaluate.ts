import type { BitMatrix } from '../bit-matrix.ts';
import { findReachableNodes, findStrongComponents } from '../components.ts';
import type { Rule } from './rule.ts';

/** Evaluates `rule` on `graph` directly. It shares no code with the rule's encoding, which it is used to verify. */
export function evaluateRule(rule: Rule, graph: BitMatrix): boolean {
  switch (rule.kind) {
    case 'edges': {
      let presentCount = 0;
      for (const from of rule.from) for (const to of rule.to) if (graph.has(from, to)) presentCount++;
      return presentCount >= rule.min && presentCount <= rule.max;
    }
    case 'count': {
      let satisfiedCount = 0;
      for (const subrule of rule.of) if (evaluateRule(subrule, graph)) satisfiedCount++;
      return satisfiedCount >= rule.min && satisfiedCount <= rule.max;
    }
    case 'not':
      return !evaluateRule(rule.rule, graph);
    case 'path':
      return findReachableNodes(graph, rule.from, rule.within).has(rule.to);
    case 'components': {
      const components = findStrongComponents(graph);
      const componentByNode = new Int32Array(graph.size);
      for (const [index, component] of components.entries())
        for (const node of component) componentByNode[node] = index;
      return (
        components.length === rule.blocks.length &&
        rule.blocks.every((block) => block.every((node) => componentByNode[node] === componentByNode[block[0]]))
      );
    }
  }
}
