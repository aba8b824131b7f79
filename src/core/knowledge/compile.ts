import { isRecord } from '../check-graph.ts';
import { findStrongComponents } from '../components.ts';
import { filterObservational } from '../intervention.ts';
import { checkWeight, toCostUnits } from '../limits.ts';
import type { Measurement, Problem } from '../problem.ts';
import {
  compileList,
  compileRule,
  createAnyPathRule,
  createEdgeCountRule,
  createPathRules,
  type DescribedRule,
  negateRule,
  parsePaths,
} from './compile-rule.ts';
import { compileTiers } from './compile-tiers.ts';
import { KnowledgeEntry } from './entry.ts';
import { NODES_PER_RULE, NodeResolver } from './node-resolver.ts';
import { type Constraint, createEdgeRule, type Preference } from './rule.ts';
import { SignConstraints } from './signs.ts';
import type { Knowledge } from './types.ts';

interface CompileContext {
  resolver: NodeResolver;
  /** One for each measured graph. */
  measurements: Measurement[];
  addConstraint(entry: KnowledgeEntry, describedRule: DescribedRule): void;
  preferences: Preference[];
  signs: SignConstraints;
}

type SectionCompiler = (section: KnowledgeEntry, context: CompileContext) => void;

function createItemCompiler(
  compileItem: (item: KnowledgeEntry, resolver: NodeResolver) => DescribedRule | DescribedRule[],
): SectionCompiler {
  return (section, { resolver, addConstraint }) => {
    for (const item of section.getItems())
      for (const describedRule of [compileItem(item, resolver)].flat()) addConstraint(item, describedRule);
  };
}

function compileRequiredPaths(item: KnowledgeEntry, resolver: NodeResolver): DescribedRule[] {
  const paths = parsePaths(item, resolver);
  return createPathRules(paths, item, resolver).map((rule) => ({
    rule,
    text: `requirePath ${resolver.formatNode(rule.from)} -> ${resolver.formatNode(rule.to)}${paths.suffix}`,
  }));
}

function compileExogenous(item: KnowledgeEntry, resolver: NodeResolver): DescribedRule[] {
  return resolver.resolveNodes(item).nodes.map((node) => {
    resolver.addExpandedSize(resolver.allNodes.length / NODES_PER_RULE, item);
    return {
      rule: createEdgeCountRule(resolver.allNodes.toSpliced(node, 1), [node], 0, 0),
      text: `exogenous ${resolver.formatNode(node)}`,
    };
  });
}

function compileSelfLoops(section: KnowledgeEntry, { resolver, addConstraint }: CompileContext): void {
  const value = section.keyword;
  if (value !== 'all' && value !== 'none') section.fail(`"selfLoops" must be all or none, not ${section.displayText}.`);
  for (const node of resolver.allNodes) {
    const text = `selfLoops ${value} (${resolver.formatNode(node)} -> ${resolver.formatNode(node)})`;
    addConstraint(section, { rule: createEdgeRule(node, node, value === 'all'), text });
  }
}

/** The degree bounds, each with its nodes. A bound given for a node by name overrides those of wildcards. */
function parseDegreeBounds(
  section: KnowledgeEntry,
  resolver: NodeResolver,
): { entry: KnowledgeEntry; nodes: number[] }[] {
  if (!isRecord(section.value)) return [{ entry: section, nodes: resolver.allNodes }];
  const bounds = Object.keys(section.value).map((key) => {
    const entry = section.get(key);
    return { entry, ...resolver.resolveNodes(entry, key) };
  });
  const explicitNodes = new Set(bounds.flatMap(({ nodes, isWildcard }) => (isWildcard ? [] : nodes)));
  return bounds.map(({ entry, nodes, isWildcard }) => ({
    entry,
    nodes: isWildcard ? nodes.filter((node) => !explicitNodes.has(node)) : nodes,
  }));
}

function createDegreeCompiler(boundKind: 'min' | 'max', neighborKind: 'Parents' | 'Children'): SectionCompiler {
  return (section, { resolver, addConstraint }) => {
    for (const { entry, nodes } of parseDegreeBounds(section, resolver)) {
      const bound = entry.asInteger();
      for (const node of nodes) {
        const [from, to] = neighborKind === 'Parents' ? [resolver.allNodes, [node]] : [[node], resolver.allNodes];
        const rule =
          boundKind === 'min' ? createEdgeCountRule(from, to, bound) : createEdgeCountRule(from, to, 0, bound);
        addConstraint(entry, { rule, text: `${boundKind}${neighborKind} ${bound} for ${resolver.formatNode(node)}` });
      }
    }
  };
}

function compileEdgeCount(section: KnowledgeEntry, { resolver: { allNodes }, addConstraint }: CompileContext): void {
  for (const boundKind of section.getKeys(['min', 'max'])) {
    const entry = section.get(boundKind);
    const bound = entry.asInteger();
    const rule =
      boundKind === 'min'
        ? createEdgeCountRule(allNodes, allNodes, bound)
        : createEdgeCountRule(allNodes, allNodes, 0, bound);
    addConstraint(entry, { rule, text: `edges ${boundKind} ${bound}` });
  }
}

function compileKeepComponents(section: KnowledgeEntry, { measurements, addConstraint }: CompileContext): void {
  if (!section.asBoolean()) return;
  if (measurements.length > 0 && filterObservational(measurements).length === 0)
    section.fail(
      '"keepComponents" requires a measured graph without intervened nodes, since an intervention splits components.',
    );
  for (const [index, { directed, removedEdges }] of measurements.entries()) {
    if (removedEdges) continue;
    const text = measurements.length > 1 ? `keepComponents of measured graph ${index + 1}` : 'keepComponents';
    addConstraint(section, { rule: { kind: 'components', blocks: findStrongComponents(directed.required) }, text });
  }
}

function compilePreferences(section: KnowledgeEntry, { resolver, preferences }: CompileContext): void {
  for (const item of section.getItems()) {
    item.getKeys(['rule', 'weight']);
    if (item.get('rule').isAbsent) item.fail('A preference needs a "rule", as in { rule: A -> B, weight: 2 }.');
    const { rule, text } = compileRule(item.get('rule'), resolver);
    const entry = item.get('weight');
    if (!entry.isAbsent && typeof entry.value !== 'number')
      entry.fail(`"weight" must be a number, not ${entry.displayText}.`);
    const weight = entry.runWithLocation(() => checkWeight(entry.value ?? 1, '"weight"'));
    preferences.push({ rule, text: `prefer ${text}`, ...item.origin, cost: toCostUnits(weight) });
  }
}

const SECTION_COMPILERS: Record<Exclude<keyof Knowledge, 'source'>, SectionCompiler> = {
  require: createItemCompiler((item, resolver) => {
    const { from, to, text } = resolver.resolvePairs(item);
    return { rule: createEdgeCountRule(from, to, from.length * to.length), text: `require ${text}` };
  }),
  forbid: createItemCompiler((item, resolver) => {
    const { from, to, text } = resolver.resolvePairs(item);
    return { rule: createEdgeCountRule(from, to, 0, 0), text: `forbid ${text}` };
  }),
  exogenous: createItemCompiler(compileExogenous),
  positive: (section, { signs }) => signs.add(section, 1),
  negative: (section, { signs }) => signs.add(section, -1),
  requirePath: createItemCompiler(compileRequiredPaths),
  forbidPath: createItemCompiler((item, resolver) => {
    const paths = parsePaths(item, resolver);
    return {
      rule: negateRule(createAnyPathRule(paths, item, resolver)),
      text: `forbidPath ${paths.text}${paths.suffix}`,
    };
  }),
  selfLoops: compileSelfLoops,
  maxParents: createDegreeCompiler('max', 'Parents'),
  minParents: createDegreeCompiler('min', 'Parents'),
  maxChildren: createDegreeCompiler('max', 'Children'),
  minChildren: createDegreeCompiler('min', 'Children'),
  edges: compileEdgeCount,
  tiers: (section, { resolver, addConstraint }) => compileTiers(section, resolver, addConstraint),
  stronglyConnected(section, { resolver, addConstraint }) {
    if (section.asBoolean())
      addConstraint(section, { rule: { kind: 'components', blocks: [resolver.allNodes] }, text: 'stronglyConnected' });
  },
  keepComponents: compileKeepComponents,
  rules: createItemCompiler(compileRule),
  clauses: createItemCompiler((item, resolver) => compileList(item, 'any', resolver)),
  prefer: compilePreferences,
};

function createRootEntry(knowledge: Knowledge): KnowledgeEntry {
  if (!isRecord(knowledge as unknown)) return new KnowledgeEntry(knowledge, undefined);
  const { source, ...sections } = knowledge;
  // Any other value of `source` was supplied by the user, and is rejected as an unknown key.
  return isRecord(source?.lines) ? new KnowledgeEntry(sections, source) : new KnowledgeEntry(knowledge, undefined);
}

function compileSections(
  knowledge: Knowledge | Knowledge[],
  nodes: string[],
  measurements: Measurement[],
): Pick<Problem, 'constraints' | 'preferences'> & { signs: Int8Array } {
  const resolver = new NodeResolver(nodes);
  const constraints: Constraint[] = [];
  const preferences: Preference[] = [];
  const signs = new SignConstraints(resolver);
  const addConstraint = (entry: KnowledgeEntry, describedRule: DescribedRule): void => {
    resolver.addExpandedSize(1, entry);
    constraints.push({ ...describedRule, ...entry.origin });
  };
  for (const root of [knowledge].flat().map(createRootEntry)) {
    for (const key of root.getKeys(Object.keys(SECTION_COMPILERS)) as (keyof typeof SECTION_COMPILERS)[]) {
      const section = root.get(key);
      if (!section.isAbsent)
        SECTION_COMPILERS[key](section, { resolver, measurements, addConstraint, preferences, signs });
    }
  }
  return { constraints, preferences, signs: signs.toMatrix() };
}

/** Validates `knowledge` and compiles it to rules over the indices of `nodes`. The solver detects contradictions. */
export function compileKnowledge(
  knowledge: Knowledge | Knowledge[],
  nodes: string[],
  measurements: Measurement[],
): Pick<Problem, 'constraints' | 'preferences'> {
  const { constraints, preferences } = compileSections(knowledge, nodes, measurements);
  return { constraints, preferences };
}

/** The known sign of each edge's coefficient, at `from * nodes.length + to`: 1, -1, or 0 where none is known. */
export function compileSigns(knowledge: Knowledge | Knowledge[], nodes: string[]): Int8Array {
  return compileSections(knowledge, nodes, []).signs;
}
