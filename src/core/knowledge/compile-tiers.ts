import { isRecord } from '../check-graph.ts';
import { createCountRule, createEdgeCountRule, type DescribedRule, joinTruncated } from './compile-rule.ts';
import type { KnowledgeEntry } from './entry.ts';
import { NODES_PER_RULE, type NodeResolver } from './node-resolver.ts';

function getTierMembers(tier: KnowledgeEntry): KnowledgeEntry[] {
  if (!isRecord(tier.value)) return typeof tier.value === 'number' ? [tier] : tier.getItems();
  tier.getKeys(['nodes', 'forbidWithin', 'onlyNext']);
  return tier.get('nodes').getItems();
}

/** The nodes of each tier. Wildcards match only the nodes that no tier lists by name. */
function assignNodes(tiers: KnowledgeEntry[], resolver: NodeResolver): number[][] {
  const members = tiers.flatMap((tier, tierIndex) =>
    getTierMembers(tier).map((entry) => ({ tierIndex, entry, ...resolver.resolveNodes(entry) })),
  );
  const explicitNodes = new Set(members.flatMap(({ nodes, isWildcard }) => (isWildcard ? [] : nodes)));
  const tierByNode = new Map<number, number>();
  for (const { tierIndex, entry, nodes, isWildcard } of members) {
    resolver.addExpandedSize(nodes.length, entry);
    for (const node of nodes) {
      if (isWildcard && explicitNodes.has(node)) continue;
      const previousTier = tierByNode.get(node) ?? tierIndex;
      if (previousTier !== tierIndex)
        entry.fail(
          `${resolver.formatNode(node)} is in the tiers ${previousTier + 1} and ${tierIndex + 1}. Keep it in one.`,
        );
      tierByNode.set(node, tierIndex);
    }
  }
  const nodesByTier = tiers.map((): number[] => []);
  for (const [node, tierIndex] of tierByNode) nodesByTier[tierIndex].push(node);
  return nodesByTier;
}

export function compileTiers(
  section: KnowledgeEntry,
  resolver: NodeResolver,
  addConstraint: (entry: KnowledgeEntry, describedRule: DescribedRule) => void,
): void {
  const tiers = section.getItems();
  const nodesByTier = assignNodes(tiers, resolver);
  const orderedNodes = nodesByTier.flat();
  let start = 0;
  for (const [tierIndex, tier] of tiers.entries()) {
    const nodes = nodesByTier[tierIndex];
    const end = start + nodes.length;
    const name = `tier ${tierIndex + 1} (${joinTruncated(nodes.map((node) => resolver.formatNode(node)))})`;
    const hasFlag = (key: string): boolean => isRecord(tier.value) && tier.get(key).asBoolean() && nodes.length > 0;
    const forbidTargets = (targets: number[], text: string): void => {
      resolver.addExpandedSize(targets.length / NODES_PER_RULE, tier);
      if (targets.length > 0) addConstraint(tier, { rule: createEdgeCountRule(nodes, targets, 0, 0), text });
    };
    if (nodes.length > 0) forbidTargets(orderedNodes.slice(0, start), `no edge from ${name} to an earlier tier`);
    if (hasFlag('onlyNext')) {
      forbidTargets(
        orderedNodes.slice(end + (nodesByTier[tierIndex + 1]?.length ?? 0)),
        `no edge from ${name} past the next tier`,
      );
    }
    if (hasFlag('forbidWithin') && nodes.length > 1) {
      resolver.addExpandedSize(nodes.length ** 2 / NODES_PER_RULE, tier);
      const rowRules = nodes.map((node, row) => createEdgeCountRule([node], nodes.toSpliced(row, 1), 0, 0));
      addConstraint(tier, {
        rule: createCountRule(rowRules, rowRules.length),
        text: `no edge between members of ${name}`,
      });
    }
    start = end;
  }
}
