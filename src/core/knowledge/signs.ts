import type { KnowledgeEntry } from './entry.ts';
import { NODES_PER_RULE, type NodeResolver, type PairSelection } from './node-resolver.ts';

type Sign = 1 | -1;

const formatSign = (sign: Sign): string => (sign > 0 ? 'positive' : 'negative');

/** Collects the sections `positive` and `negative`, which constrain coefficients but not the graph. */
export class SignConstraints {
  private readonly resolver: NodeResolver;
  private readonly items: (PairSelection & { entry: KnowledgeEntry; sign: Sign })[] = [];

  constructor(resolver: NodeResolver) {
    this.resolver = resolver;
  }

  add(section: KnowledgeEntry, sign: Sign): void {
    for (const entry of section.getItems()) {
      const pairs = this.resolver.resolvePairs(entry);
      this.resolver.addExpandedSize((pairs.from.length * pairs.to.length) / NODES_PER_RULE, entry);
      this.items.push({ ...pairs, entry, sign });
    }
  }

  /** The sign of each edge, in row-major order. Wildcards apply only to edges that are not listed explicitly. */
  toMatrix(): Int8Array {
    const { resolver } = this;
    const size = resolver.allNodes.length;
    const signs = new Int8Array(size * size);
    const items = this.items.toSorted((a, b) => Number(a.isWildcard) - Number(b.isWildcard));
    const itemIndexByCell = new Int32Array(signs.length);
    for (const [index, { from, to, isWildcard, entry, sign }] of items.entries()) {
      for (const source of from) {
        for (const target of to) {
          const cell = source * size + target;
          const previousItem = items[itemIndexByCell[cell]];
          if (signs[cell] === 0) {
            signs[cell] = sign;
            itemIndexByCell[cell] = index;
          } else if (previousItem.sign !== sign && previousItem.isWildcard === isWildcard) {
            entry.fail(
              `${resolver.formatNode(source)} -> ${resolver.formatNode(target)} is ${formatSign(sign)} here, ` +
                `but ${formatSign(previousItem.sign)} at ${previousItem.entry.location}. Keep one of the two.`,
            );
          }
        }
      }
    }
    return signs;
  }
}
