import { quote } from '../../core/errors.ts';
import type { Edge } from '../../core/graph.ts';
import { createWildcardMatcher } from '../../core/knowledge/node-resolver.ts';
import type { TierSpec } from '../../core/knowledge/types.ts';
import { formatSuggestion } from '../../core/suggest.ts';
import { splitLag } from '../lagged-name.ts';
import { failAtLine, iterateLines, type Line } from '../source.ts';
import type { LocatedKnowledge } from './located-knowledge.ts';

const SECTIONS = ['addtemporal', 'forbiddirect', 'requiredirect', 'forbiddengroup', 'requiredgroup'];
const MAX_EDGES = 200_000;

function splitWords(text: string): string[] {
  return (text.match(/"[^"]*"|[^\s,;]+/g) ?? []).map((word) => word.replace(/^"(.*)"$/, '$1'));
}

function splitSections(text: string): Map<string, Line[]> {
  const sections = new Map(SECTIONS.map((name): [string, Line[]] => [name, []]));
  let currentSection: Line[] | undefined;
  for (const line of iterateLines(text)) {
    if (/^(\/knowledge$|\/\/|#)/i.test(line.text)) continue;
    const heading = sections.get(line.text.toLowerCase());
    if (heading) currentSection = heading;
    else if (currentSection) currentSection.push(line);
    else failAtLine(line.line, `Unknown section ${quote(line.text)}.${formatSuggestion(line.text, SECTIONS)}`);
  }
  return sections;
}

class TetradKnowledgeBuilder {
  private readonly nodes: string[];
  readonly knowledge = { tiers: [] as TierSpec[], forbid: [] as Edge[], require: [] as Edge[] };
  readonly lines: Record<string, number> = {};
  private readonly nodeSet: Set<string>;
  private expansionCount = 0;

  constructor(nodes: string[]) {
    this.nodes = nodes;
    this.nodeSet = new Set(nodes);
  }

  private parseLaggedName(word: string): { name: string; lag: number } {
    return this.nodeSet.has(word) ? { name: word, lag: 0 } : splitLag(word);
  }

  private isWildcard(word: string): boolean {
    return word.includes('*') && !this.nodeSet.has(word);
  }

  private chargeExpansion(count: number, line: number): void {
    this.expansionCount += count;
    if (this.expansionCount > MAX_EDGES)
      failAtLine(line, `The file expands to more than the limit of ${MAX_EDGES} edges.`);
  }

  /** An unknown name, or a wildcard without matches, is returned unchanged for the knowledge compiler to reject. */
  private expandWildcard(word: string, line: number): string[] {
    if (!this.isWildcard(word)) return [word];
    if (this.nodes.length === 0)
      failAtLine(line, `To expand ${quote(word)}, pass the graph's nodes as the option "nodes".`);
    this.chargeExpansion(this.nodes.length, line);
    const matches = this.nodes.filter(createWildcardMatcher(word));
    return matches.length > 0 ? matches : [word];
  }

  addEdges(key: 'forbid' | 'require', sources: string[], targets: string[], line: number, isGroup: boolean): void {
    this.chargeExpansion(sources.length * targets.length, line);
    for (const source of sources) {
      for (const target of targets) {
        const [from, to] = [this.parseLaggedName(source), this.parseLaggedName(target)];
        if (from.lag > 1 || to.lag > 0) {
          failAtLine(line, `${quote(`${source} ${target}`)} is not an edge of lag 1, such as "A:1 B". Remove it.`);
        }
        // Tetrad's groups and wildcards never connect a variable to itself, except to its lagged copy.
        const allowsSelfLoops = from.lag === 1 || (!isGroup && source === target && !this.isWildcard(source));
        const [sourceNames, targetNames] = [from.name, to.name].map((name) => this.expandWildcard(name, line));
        this.chargeExpansion(sourceNames.length * targetNames.length - 1, line);
        for (const sourceName of sourceNames) {
          for (const targetName of targetNames) {
            const isUnknownNode = this.nodes.length > 0 && !this.nodeSet.has(sourceName);
            if (sourceName === targetName && !allowsSelfLoops && !isUnknownNode) continue;
            this.lines[`${key}.${this.knowledge[key].length}`] = line;
            this.knowledge[key].push([sourceName, targetName]);
          }
        }
      }
    }
  }

  addTiers(rows: Line[]): void {
    const tiers = rows.map(({ line, text }) => {
      const [tierLabel = '', ...nodes] = splitWords(text);
      const match = /^(\d+)(\*?)(-?)$/.exec(tierLabel);
      if (!match) failRow({ line, text }, 'a tier, such as "1 A B" or "2* C D"');
      const laggedName = nodes.find((word) => this.parseLaggedName(word).lag > 0);
      if (laggedName)
        failAtLine(line, `${quote(laggedName)} is lagged. Every edge here spans one step, so remove tiers of lags.`);
      return { number: Number(match[1]), line, nodes, forbidWithin: match[2] !== '', onlyNext: match[3] !== '' };
    });
    // A file without temporal knowledge may still list empty tiers.
    if (tiers.every(({ nodes }) => nodes.length === 0)) return;
    tiers.sort((a, b) => a.number - b.number);
    for (const [index, { number: tierNumber, line, ...tier }] of tiers.entries()) {
      if (tierNumber === tiers[index - 1]?.number)
        failAtLine(line, `Tier ${tierNumber} is given twice. Put its nodes on one line.`);
      this.lines[`tiers.${index}`] = line;
      this.knowledge.tiers.push(tier.forbidWithin || tier.onlyNext ? tier : tier.nodes);
    }
  }
}

/** Throws for an invalid row. A single word is most likely a misspelled section heading. */
function failRow({ line, text }: Line, expected: string): never {
  const hint = splitWords(text).length === 1 ? formatSuggestion(text, SECTIONS) : '';
  return failAtLine(line, `Expected ${expected}, but found ${quote(text)}.${hint}`);
}

export function readTetradKnowledge(text: string, nodes: string[] = []): LocatedKnowledge {
  const builder = new TetradKnowledgeBuilder(nodes);
  for (const [section, rows] of splitSections(text)) {
    const key = section.startsWith('forbid') ? 'forbid' : 'require';
    if (section === 'addtemporal') builder.addTiers(rows);
    else if (section.endsWith('direct')) {
      for (const row of rows) {
        const words = splitWords(row.text);
        if (words.length !== 2) failRow(row, 'a source and a target, such as "A B"');
        builder.addEdges(key, [words[0]], [words[1]], row.line, false);
      }
    } else {
      for (let index = 0; index < rows.length; index += 2) {
        if (index + 1 === rows.length) failRow(rows[index], 'a line of sources and then a line of targets');
        builder.addEdges(key, splitWords(rows[index].text), splitWords(rows[index + 1].text), rows[index].line, true);
      }
    }
  }
  return builder;
}
