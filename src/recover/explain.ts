import { Formula } from '../../encodings/formula.ts';
import type { LoadedSolver } from '../../solvers/load.ts';
import type { Oracle } from '../../solvers/oracle.ts';
import { createTrivialBounds } from '../../solvers/propagation/bounds.ts';
import type { Literal } from '../core/circuit.ts';
import { type Coroutine, runWithBudget } from '../core/coroutine.ts';
import { CapacityError } from '../core/errors.ts';
import { type Edge, formatEdge } from '../core/graph.ts';
import type { Constraint } from '../core/knowledge/rule.ts';
import type { Problem } from '../core/problem.ts';
import { loadClass } from './sat-search.ts';
import { SolverSession } from './session.ts';
import { SolveContext } from './solve-context.ts';
import type { Answer, ConflictItem } from './types.ts';

/** The budget of each stage, about half a second. */
const PAUSES_PER_STAGE = 500;
/** Above this formula size, a conflict that is not found quickly has too many pairs to be useful. */
const SMALL_FORMULA_WITNESSES = 16_000;
const LARGE_FORMULA_PAUSES = 50;
const MAX_WITNESSES = 130_000;

/** A larger, non-minimal conflict is less informative than the knowledge items plus the measured graph as one item. */
const MAX_UNPROVEN_ITEMS = 300;

type Explanation = Pick<Answer, 'conflict' | 'conflictMinimal' | 'solvableWithoutKnowledge'>;

/** An unsatisfiable set that shrinks monotonically, so that it is valid whenever the computation stops. */
interface Conflict<Item> {
  items: Item[];
  isMinimal: boolean;
}

/** Returns an unsatisfiable subset of `items`, or `undefined` if they are satisfiable. */
type CoreFinder<Item> = (items: Item[]) => Coroutine<Item[] | undefined>;

/** Removes chunks of halving size while the remaining items stay unsatisfiable. Earlier items are removed first. */
function* minimizeConflict<Item>(
  conflict: Conflict<Item>,
  findUnsatSubset: CoreFinder<Item>,
  initialChunkSize: number,
): Coroutine {
  for (let chunkSize = initialChunkSize; chunkSize >= 1; chunkSize >>>= 1) {
    const retainedItems = new Set<Item>();
    for (;;) {
      const removedItems = new Set(conflict.items.filter((item) => !retainedItems.has(item)).slice(0, chunkSize));
      if (removedItems.size === 0) break;
      const subset = yield* findUnsatSubset(conflict.items.filter((item) => !removedItems.has(item)));
      if (subset) conflict.items = subset;
      else for (const item of removedItems) retainedItems.add(item);
    }
  }
  conflict.isMinimal = true;
}

function toKnowledgeItem({ text, file, line }: Constraint): ConflictItem {
  return { kind: 'knowledge', text, ...(file !== undefined && { file }), ...(line !== undefined && { line }) };
}

function getInputField({ inputs }: Problem, measurementIndex: number): { input?: number } {
  return inputs.length > 1 ? { input: inputs.indexOf(measurementIndex) } : {};
}

function* isSatisfiable({ run, options }: SolveContext, session: SolverSession, problem: Problem): Coroutine<boolean> {
  const loadedClass = yield* loadClass(
    new SolveContext(problem, { ...options, nearest: false, within: undefined }, run),
    session,
  );
  return loadedClass !== undefined && (yield* loadedClass.oracle.isSatisfiable());
}

/** Creates a selector literal for each knowledge item and each measured pair, mapped to its conflict item. */
function* createSelectors(formula: Formula, problem: Problem): Coroutine<Map<Literal, ConflictItem>> {
  const { circuit } = formula;
  const items = new Map<Literal, ConflictItem>();
  for (const [index, measurement] of problem.measurements.entries()) {
    const walkEncoder = formula.getWalkEncoder(measurement);
    const selectorByPair = new Map<string, Literal>();
    const rateSelectors = measurement.rates.map(() => circuit.addInput());
    circuit.require(rateSelectors);
    for (const [rateIndex, rate] of measurement.rates.entries()) {
      for (const { kind, from, to, literal } of yield* walkEncoder.encodeMismatches(measurement, rate)) {
        const edge: Edge = [problem.nodes[from], problem.nodes[to]];
        const edgeText = formatEdge(edge, kind === 'directed' ? '->' : '<->');
        const isPresent = measurement[kind].required.has(from, to);
        const selector = selectorByPair.getOrInsertComputed(edgeText, () => circuit.addInput());
        const text = `measured ${isPresent ? '' : 'no '}${edgeText}`;
        items.set(selector, {
          kind,
          text,
          edge,
          measured: isPresent ? 'present' : 'absent',
          ...getInputField(problem, index),
        });
        circuit.require([-selector, -rateSelectors[rateIndex], -literal]);
      }
    }
  }
  for (const constraint of problem.constraints) {
    const selector = circuit.addInput();
    items.set(selector, toKnowledgeItem(constraint));
    circuit.require([-selector, formula.ruleEncoder.encode(constraint.rule)]);
    if (items.size % 20 === 0) yield;
  }
  return items;
}

function* findUnsatCore(oracle: Oracle, assumptions: Literal[]): Coroutine<Literal[] | undefined> {
  return (yield* oracle.isSatisfiable(assumptions)) ? undefined : oracle.getUnsatCore();
}

/** Refines the conflict to individual present and absent pairs of the measured graphs. */
function* explainByPairs(problem: Problem, session: SolverSession, explanation: Explanation): Coroutine {
  const formula = new Formula(problem, createTrivialBounds(problem.nodes.length));
  const items = yield* createSelectors(formula, problem);
  const { oracle } = session.open(formula);
  const conflict = { items: (yield* findUnsatCore(oracle, [...items.keys()])) ?? [], isMinimal: false };
  try {
    // The solver's unsatisfiable cores already remove many items at a time, so the chunk size is 1.
    yield* minimizeConflict(conflict, (retainedItems) => findUnsatCore(oracle, retainedItems), 1);
  } finally {
    if (conflict.isMinimal || conflict.items.length <= MAX_UNPROVEN_ITEMS) {
      explanation.conflict = conflict.items.map((selector) => items.get(selector) as ConflictItem);
      explanation.conflictMinimal = conflict.isMinimal;
    }
  }
}

function* buildExplanation(context: SolveContext, session: SolverSession, explanation: Explanation): Coroutine {
  // With `nearest`, only the knowledge can be unsatisfiable.
  let problem = context.isNearest ? { ...context.problem, measurements: [] } : context.problem;
  const knowledge = { items: problem.constraints, isMinimal: false };
  const updateConflict = (): void => {
    const graphs = problem.measurements.map(
      (_, index): ConflictItem => ({ kind: 'graph', text: 'the measured graph', ...getInputField(problem, index) }),
    );
    explanation.conflict = [...graphs, ...knowledge.items.map(toKnowledgeItem)];
  };
  const isSatisfiableWith = (overrides: Partial<Problem>): Coroutine<boolean> =>
    isSatisfiable(context, session, { ...problem, ...overrides });
  updateConflict();
  if (knowledge.items.length > 0) {
    explanation.solvableWithoutKnowledge =
      context.isNearest || (yield* runWithBudget(isSatisfiableWith({ constraints: [] }), PAUSES_PER_STAGE));
    // Knowledge that is unsatisfiable on its own is the simpler explanation.
    if ((yield* runWithBudget(isSatisfiableWith({ measurements: [] }), PAUSES_PER_STAGE / 5)) === false)
      problem = { ...problem, measurements: [] };
    const findUnsatSubset: CoreFinder<Constraint> = function* (constraints) {
      return (yield* isSatisfiableWith({ constraints })) ? undefined : constraints;
    };
    yield* runWithBudget(minimizeConflict(knowledge, findUnsatSubset, knowledge.items.length), PAUSES_PER_STAGE);
    updateConflict();
    explanation.conflictMinimal = knowledge.isMinimal && problem.measurements.length === 0;
  }
  const productCount = Math.max(
    0,
    ...problem.measurements.flatMap(({ rates }) => rates.map((rate) => (rate * rate) / 2)),
  );
  const witnessCount = productCount * problem.nodes.length ** 3;
  const isKnowledgeAtFault = explanation.solvableWithoutKnowledge !== false && knowledge.items.length > 0;
  if (witnessCount === 0 || witnessCount > (isKnowledgeAtFault ? MAX_WITNESSES : SMALL_FORMULA_WITNESSES)) return;
  // More knowledge may give a shorter conflict.
  const pairSearch = explainByPairs(
    isKnowledgeAtFault ? problem : { ...problem, constraints: knowledge.items },
    session,
    explanation,
  );
  yield* runWithBudget(pairSearch, witnessCount > SMALL_FORMULA_WITNESSES ? LARGE_FORMULA_PAUSES : PAUSES_PER_STAGE);
}

/** Finds an unsatisfiable set of items for a problem whose class is empty, under a bounded budget. */
export async function explainEmptyClass(context: SolveContext, solver: LoadedSolver): Promise<Explanation> {
  // An empty shard does not imply an empty class.
  if (context.options.explain === false || context.options.shard) return {};
  const explanation: Explanation = { conflict: [], conflictMinimal: false };
  using session = new SolverSession(context.run, solver, { narrow: context.options.narrow });
  try {
    await context.run.runToCompletion(buildExplanation(context, session, explanation));
  } catch (error) {
    // The class is still empty, and the partial explanation remains valid.
    if (!(error instanceof CapacityError)) throw error;
  }
  return explanation;
}
