// Counts of edges and of rules are totalizers (cardinality.ts). Paths are the Bellman-Ford recurrence, unrolled:
//   R(1, v) = x(source, v)      R(k + 1, v) = R(k, v) ∨ ⋁ over u of R(k, u) ∧ x(u, v)
import { type Circuit, FALSE, type Literal, TRUE } from '../src/core/circuit.ts';
import type { Rule } from '../src/core/knowledge/rule.ts';
import { encodeCountInRange } from './cardinality.ts';
import { LiteralMatrix } from './literal-matrix.ts';

/** Encodes rules as gates over the edge literals. */
export class RuleEncoder {
  private readonly circuit: Circuit;
  private readonly edges: LiteralMatrix;
  /** Keyed by source and maximum length, so that path rules with the same key share their gates. */
  private readonly reachabilityCache = new Map<string, Literal[]>();

  constructor(circuit: Circuit, edges: LiteralMatrix) {
    this.circuit = circuit;
    this.edges = edges;
  }

  /** A literal that is true exactly when the rule holds. */
  encode(rule: Rule): Literal {
    const { circuit, edges } = this;
    switch (rule.kind) {
      case 'edges':
        return encodeCountInRange(circuit, this.getEdgeLiterals(rule.from, rule.to), rule.min, rule.max);
      case 'count':
        return encodeCountInRange(
          circuit,
          rule.of.map((subrule) => this.encode(subrule)),
          rule.min,
          rule.max,
        );
      case 'not':
        return -this.encode(rule.rule);
      case 'path': {
        const key = `${rule.from} ${rule.within}`;
        return this.reachabilityCache.getOrInsertComputed(key, () =>
          this.encodeReachability(edges, rule.from, rule.within),
        )[rule.to];
      }
      case 'components':
        return this.encodeComponents(rule.blocks);
    }
  }

  private getEdgeLiterals(sources: number[], targets: number[]): Literal[] {
    const literals: Literal[] = [];
    for (const from of sources) {
      for (const to of targets) {
        const literal = this.edges.get(from, to);
        if (literal !== FALSE) literals.push(literal);
      }
    }
    return literals;
  }

  /**
   * For each node, a literal for "a walk of 1 to `maxLength` steps leads to it from `source`". One gate layer per step.
   */
  private encodeReachability(edges: LiteralMatrix, source: number, maxLength: number): Literal[] {
    const { circuit } = this;
    const parents = edges.transpose().rows;
    let reached = parents.map((_, node) => edges.get(source, node));
    let hasChanged = reached.map((literal) => literal !== FALSE);
    for (let step = 1; step < Math.min(maxLength, parents.length) && hasChanged.includes(true); step++) {
      const previousLayer = reached;
      reached = parents.map((cells, node) => {
        if (previousLayer[node] === TRUE) return TRUE;
        const disjuncts = [previousLayer[node]];
        for (let offset = 0; offset < cells.length; offset += 2) {
          const parent = cells[offset];
          if (hasChanged[parent] && parent !== node && parent !== source)
            disjuncts.push(circuit.andPair(previousLayer[parent], cells[offset + 1]));
        }
        return circuit.or(disjuncts);
      });
      hasChanged = reached.map((literal, node) => literal !== previousLayer[node]);
    }
    return reached;
  }

  /** Each block is strongly connected by its own edges, and no cycle runs through two blocks. */
  private encodeComponents(blocks: number[][]): Literal {
    const { circuit, edges } = this;
    const conditions: Literal[] = [];
    const condensation = new LiteralMatrix(blocks.length);
    for (const [from, block] of blocks.entries()) {
      const blockEdges = new LiteralMatrix(block.length);
      for (const [row, a] of block.entries())
        for (const [column, b] of block.entries()) blockEdges.add(row, column, edges.get(a, b));
      for (const orientedEdges of [blockEdges, blockEdges.transpose()])
        conditions.push(circuit.and(this.encodeReachability(orientedEdges, 0, block.length - 1).slice(1)));
      for (const [to, targetBlock] of blocks.entries())
        if (to !== from) condensation.add(from, to, circuit.or(this.getEdgeLiterals(block, targetBlock)));
    }
    for (let block = 0; block < blocks.length; block++)
      conditions.push(-this.encodeReachability(condensation, block, blocks.length)[block]);
    return circuit.and(conditions);
  }
}
