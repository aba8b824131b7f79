import { type Coroutine, StoppedError } from '../src/core/coroutine.ts';
import { type Component, ComponentFinder } from './components.ts';
import { makeLiteral, type Netlist } from './netlist.ts';
import { MAX_TABLE_INPUTS, TruthTable } from './truth-table.ts';

const EFFORT_PER_PAUSE = 150_000;
/** Effort limit for completing a lower bound after an interruption. */
const MAX_EFFORT_AFTER_STOP = 100 * EFFORT_PER_PAUSE;
/** Approximate cache capacity in 32-bit words. A full cache is cleared. */
const MAX_CACHE_WORDS = 30_000_000;

export interface ModelCount {
  modelCount: bigint;
  /** By input: the fraction of the models in which it is true. */
  marginals?: Float64Array;
}

/** Yields a nested count and is resumed with its result, so recursion depth does not use the call stack. */
interface CountCoroutine extends Generator<CountCoroutine, ModelCount, ModelCount> {}

interface CacheEntry {
  key: Int32Array;
  count: ModelCount;
  next?: CacheEntry;
}

function computeRatio(numerator: bigint, denominator: bigint): number {
  return denominator === 0n ? 0 : Number((numerator << 53n) / denominator) / 2 ** 53;
}

/**
 * #SAT by DPLL with component caching: branches on an input, counts k free inputs as 2^k, multiplies the counts of
 * independent components, and caches the count of each component.
 */
class ModelCounter {
  /** If true, only one satisfiable branch of each component is counted, which gives a lower bound. */
  isStopRequested = false;
  private readonly netlist: Netlist;
  private readonly shouldComputeMarginals: boolean;
  private readonly componentFinder: ComponentFinder;
  private readonly table: TruthTable;
  private readonly cache = new Map<number, CacheEntry>();
  private cachedWordCount = 0;
  /** By input: buffer that passes marginals from a component to the enclosing one. */
  private readonly scratch: Float64Array;

  constructor(netlist: Netlist, shouldComputeMarginals: boolean) {
    this.netlist = netlist;
    this.shouldComputeMarginals = shouldComputeMarginals;
    this.componentFinder = new ComponentFinder(netlist);
    this.table = new TruthTable(netlist);
    this.scratch = new Float64Array(netlist.inputCount);
  }

  /** Counts the models of `nodes` under the current assignment. */
  *countComponents(nodes: Int32Array, inputCount: number): CountCoroutine {
    const { scratch } = this;
    const freeInputs: number[] = [];
    const components = this.componentFinder
      .findComponents(nodes, freeInputs)
      .sort((a, b) => a.inputCount - b.inputCount);
    let modelCount = 1n << BigInt(freeInputs.length);
    for (const component of components) {
      const componentCount =
        component.inputCount <= MAX_TABLE_INPUTS
          ? this.countByTruthTable(component)
          : yield this.countByBranching(component);
      modelCount *= componentCount.modelCount;
      if (modelCount === 0n) return { modelCount };
      if (componentCount.marginals)
        for (let index = 0; index < component.inputCount; index++)
          scratch[component.nodes[index]] = componentCount.marginals[index];
    }
    if (!this.shouldComputeMarginals) return { modelCount };
    for (const input of freeInputs) scratch[input] = 0.5;
    const marginals = new Float64Array(inputCount);
    for (let index = 0; index < inputCount; index++) {
      const value = this.netlist.values[2 * nodes[index]];
      marginals[index] = value === 0 ? scratch[nodes[index]] : Number(value > 0);
    }
    return { modelCount, marginals };
  }

  private countByTruthTable({ nodes, inputCount }: Component): ModelCount {
    const marginals = this.shouldComputeMarginals ? new Float64Array(inputCount) : undefined;
    return { modelCount: BigInt(this.table.countModels(nodes, inputCount, marginals)), marginals };
  }

  private *countByBranching({ nodes, inputCount, branchInput: pivot }: Component): CountCoroutine {
    const { netlist } = this;
    // The key includes each gate's value, to distinguish an unjustified gate from an unassigned operand.
    const key = new Int32Array(nodes.length);
    let hash = 0;
    for (let index = 0; index < nodes.length; index++) {
      key[index] = 2 * nodes[index] - netlist.values[2 * nodes[index]];
      hash = (Math.imul(hash, 31) + key[index]) & 0x3fffffff;
    }
    for (let entry = this.cache.get(hash); entry; entry = entry.next) {
      if (entry.key.length === key.length && entry.key.every((keyElement, index) => keyElement === key[index]))
        return entry.count;
    }
    let total: ModelCount = { modelCount: 0n };
    for (const value of [false, true]) {
      if (this.isStopRequested && (total.modelCount > 0n || netlist.effort > MAX_EFFORT_AFTER_STOP)) break;
      const { assignedCount } = netlist;
      if (netlist.assume(makeLiteral(pivot, value)))
        total = addModelCounts(total, yield this.countComponents(nodes, inputCount));
      netlist.undo(assignedCount);
    }
    this.cachedWordCount += nodes.length + (this.shouldComputeMarginals ? 2 * inputCount : 0) + 80;
    if (this.cachedWordCount > MAX_CACHE_WORDS) {
      this.cache.clear();
      this.cachedWordCount = 0;
    }
    this.cache.set(hash, { key, count: total, next: this.cache.get(hash) });
    return total;
  }
}

/** Adds the counts of two disjoint sets of models. Mutates and may return `second`. */
export function addModelCounts(first: ModelCount, second: ModelCount): ModelCount {
  if (second.modelCount === 0n) return first;
  second.modelCount += first.modelCount;
  if (first.marginals && second.marginals) {
    const weight = computeRatio(first.modelCount, second.modelCount);
    for (let index = 0; index < first.marginals.length; index++)
      second.marginals[index] += weight * (first.marginals[index] - second.marginals[index]);
  }
  return second;
}

/** Counts the models of `netlist`. If interrupted, returns a lower bound with `exact` false. */
export function* countModels(
  netlist: Netlist,
  shouldComputeMarginals: boolean,
): Coroutine<ModelCount & { exact: boolean }> {
  if (!netlist.isConsistent) return { modelCount: 0n, exact: true };
  const counter = new ModelCounter(netlist, shouldComputeMarginals);
  const stack = [
    counter.countComponents(
      Int32Array.from({ length: netlist.nodeCount }, (_, node) => node),
      netlist.inputCount,
    ),
  ];
  let result: ModelCount = { modelCount: 0n };
  while (stack.length > 0) {
    if (netlist.effort > EFFORT_PER_PAUSE && !counter.isStopRequested) {
      netlist.effort = 0;
      try {
        yield;
      } catch (error) {
        if (!(error instanceof StoppedError)) throw error;
        counter.isStopRequested = true;
      }
    }
    const step = stack[stack.length - 1].next(result);
    if (step.done) {
      result = step.value;
      stack.pop();
    } else stack.push(step.value);
  }
  return { ...result, exact: !counter.isStopRequested };
}
