import type { RunController } from '../../core/coroutine.ts';
import { InputError } from '../../core/errors.ts';
import { type Edge, type Graph, indexNodes, toEdgeList } from '../../core/graph.ts';
import type { Knowledge } from '../../core/knowledge/types.ts';
import { MAX_WEIGHT } from '../../core/limits.ts';
import { undersample } from '../../core/undersample.ts';
import type { SolveOptions, SolveResult } from '../../recover/types.ts';
import { type Cells, cellsToMatrix, type SearchConstraints } from '../models/constraints.ts';
import { sortAscending } from '../models/layout.ts';
import { range } from '../numeric/matrix.ts';
import type { FilledSettings } from '../types.ts';
import type { GraphFit, GraphFitter } from './graph-fitter.ts';
import type { QuadraticNeighborhood } from './quadratic.ts';

/** The number of solver graphs that are fitted, and the solver's work budget for each query. */
const CANDIDATE_LIMIT = 4;
const RIVAL_LIMIT = 16;
/** A graph with more extra edges than this cannot make up their penalties against one that fits. */
const MAX_EXTRA_EDGES = 1;
const EFFORT = { nearest: 0.01, thoroughNearest: 0.12, repair: 0.1, listing: 0.5 };

export interface ClassListing {
  graphs: Cells[];
  /** Whether the equivalence class is complete, and if not, whether the work budget truncated it. */
  isComplete: boolean;
  isTruncated: boolean;
}

/** The SAT queries of `learn`: on expert knowledge and on equivalence classes. */
export class SatQueries {
  readonly measured: Graph;
  private readonly knowledge: Knowledge[];
  private readonly settings: Pick<FilledSettings, 'solver' | 'seed' | 'limit' | 'effort'>;
  private readonly run: RunController;
  private readonly signal?: AbortSignal;
  readonly rules: SearchConstraints;
  private readonly nodes: string[];
  private readonly indexByName: Map<string, number>;
  /**
   * The knowledge without `keepComponents`, which refers to `measured`, for queries on other graphs. `rules` still
   * enforces it.
   */
  private readonly portableKnowledge: Knowledge[];

  constructor(
    measured: Graph,
    knowledge: Knowledge[],
    rules: SearchConstraints,
    settings: Pick<FilledSettings, 'solver' | 'seed' | 'limit' | 'effort'>,
    run: RunController,
    signal?: AbortSignal,
  ) {
    this.measured = measured;
    this.knowledge = knowledge;
    this.settings = settings;
    this.run = run;
    this.signal = signal;
    this.nodes = measured.nodes;
    this.indexByName = indexNodes(this.nodes);
    this.rules = rules;
    this.portableKnowledge = knowledge.map((source) => ({ ...source, keepComponents: undefined }));
  }

  toCells({ directed }: { directed: Edge[] }): Cells {
    const { indexByName, nodes } = this;
    return sortAscending(
      directed.map(([from, to]) => (indexByName.get(from) as number) * nodes.length + (indexByName.get(to) as number)),
    );
  }

  private toGraph(cells: Cells): Graph {
    return { nodes: this.nodes, directed: toEdgeList(cellsToMatrix(this.nodes.length, cells), this.nodes) };
  }

  /** Calls `solve` under a work budget, with the run's signal and deadline unless `isUninterruptible`. */
  private async solveWithBudget(graph: Graph, options: SolveOptions, isUninterruptible = false): Promise<SolveResult> {
    const { run, signal, knowledge } = this;
    const { solver, seed } = this.settings;
    const remainingSeconds = Math.max(1e-3, (run.deadline - performance.now()) / 1000);
    const stopOptions = isUninterruptible
      ? {}
      : { signal, timeout: remainingSeconds < Infinity ? remainingSeconds : undefined };
    const { solve } = await import('../../recover/solve.ts');
    const result = await solve(graph, {
      knowledge,
      solver,
      seed,
      check: false,
      explain: false,
      ...stopOptions,
      ...options,
    });
    if (result.status === 'interrupted' || result.status === 'timeout') run.stopReason ??= result.status;
    return result;
  }

  /** Finds a graph that satisfies the knowledge, so that even an immediately stopped run has a result. */
  async findFeasibleGraph(): Promise<Cells> {
    const requiredCells = sortAscending(this.rules.required);
    if (this.rules.computePenalty(requiredCells) < Infinity) return requiredCells;
    const options = { rate: 1, nearest: true, limit: 1, effort: EFFORT.repair, explain: true };
    const { graphs, conflict } = await this.solveWithBudget(this.measured, options, true);
    if (graphs.length > 0) return this.toCells(graphs[0]);
    if (!conflict)
      throw new InputError('No graph that satisfies all knowledge constraints was found. Relax the constraints.');
    const items = conflict.map(
      ({ text, file, line }) => `\n  ${text}${line === undefined ? '' : ` (${file}, line ${line})`}`,
    );
    throw new InputError(
      `No graph satisfies all of these knowledge constraints. Remove or change one:${items.join('')}`,
    );
  }

  /**
   * The paper's pipeline: the equivalence class of the measured graph or, if that is empty, of its nearest neighbors.
   */
  solveByPaperMethod(rate: number | string): Promise<SolveResult> {
    return this.solveWithBudget(this.measured, {
      rate,
      limit: this.settings.limit,
      nearest: true,
      effort: this.settings.effort,
    });
  }

  /** Finds the graphs that satisfy the knowledge and are nearest to the measured graph at `rate`. */
  async findNearestGraphs(rate: number, guesses: Cells[], isThorough = false): Promise<Cells[]> {
    const options = {
      rate,
      nearest: true,
      limit: isThorough ? 1 : CANDIDATE_LIMIT,
      effort: isThorough ? EFFORT.thoroughNearest * Math.max(1, this.nodes.length / 50) : EFFORT.nearest,
    };
    const { graphs } = await this.solveWithBudget(this.measured, {
      ...options,
      guesses: guesses.slice(0, CANDIDATE_LIMIT).map((cells) => this.toGraph(cells)),
    });
    return graphs.map((graph) => this.toCells(graph));
  }

  /**
   * The other graphs that give at `rivalRate` the measured graph that `cells` gives at `rate`, and are about as sparse.
   * If they are too many to list, the measured graph says too little to guide a search, and none is returned.
   */
  async findRivals(cells: Cells, rate: number, rivalRate: number): Promise<Cells[]> {
    const { graphs, status } = await this.solveWithBudget(undersample(this.toGraph(cells), { rate }), {
      rate: rivalRate,
      limit: RIVAL_LIMIT,
      knowledge: [
        ...this.portableKnowledge,
        { edges: { max: Math.min(this.nodes.length ** 2, cells.length + MAX_EXTRA_EDGES) } },
      ],
      effort: EFFORT.nearest,
    });
    const rivals = status === 'limit' ? [] : graphs.map((graph) => this.toCells(graph));
    return rivals.filter((graph) => rivalRate !== rate || graph.join() !== cells.join());
  }

  /**
   * Lists the graphs that satisfy the knowledge and are equivalent to `cells` at `rate`. The list always includes
   * `cells`.
   */
  async listEquivalenceClass(cells: Cells, rate: number): Promise<ClassListing> {
    const { graphs, status } = await this.solveWithBudget(undersample(this.toGraph(cells), { rate }), {
      rate,
      limit: this.settings.limit,
      // Preferences rank graphs, but exclude none from the class.
      knowledge: this.portableKnowledge.map((source) => ({ ...source, prefer: undefined })),
      effort: EFFORT.listing * this.settings.effort,
      check: undefined,
    });
    const members = graphs
      .map((graph) => this.toCells(graph))
      .filter((graph) => this.rules.computePenalty(graph) < Infinity);
    const containsGraph = members.some((graph) => graph.join() === cells.join());
    return {
      graphs: containsGraph ? members : [cells, ...members.slice(0, -1)],
      isComplete: status === 'complete',
      isTruncated: status === 'budget',
    };
  }

  /**
   * Finds the graphs that satisfy the knowledge at the minimum predicted score loss from `fit`: its nearest graphs at
   * rate 1.
   */
  async findRepairs(fits: GraphFitter, fit: GraphFit, neighborhood: QuadraticNeighborhood): Promise<Cells[]> {
    const { length: n } = this.nodes;
    const selfLoopCount = fits.countSelfLoops(fit.support);
    const computeWeight = (cell: number): number => {
      const parameterIndex = fits.layout.parameterByCell[cell];
      const penalty = parameterIndex < 0 ? 0 : fits.getPenalty(parameterIndex, selfLoopCount);
      const loss = fit.cells.includes(cell)
        ? neighborhood.predictChange(parameterIndex, undefined) - penalty
        : neighborhood.predictChange(undefined, parameterIndex) + penalty;
      return Math.min(MAX_WEIGHT, Math.max(0.1, Math.round(10 * (loss / 2 || 0)) / 10));
    };
    const weights = { directed: range(n).map((from) => range(n, from * n).map(computeWeight)) };
    const options = {
      rate: 1,
      nearest: true,
      limit: CANDIDATE_LIMIT,
      effort: EFFORT.repair,
      knowledge: this.portableKnowledge,
    };
    const { graphs } = await this.solveWithBudget({ ...this.toGraph(fit.cells), weights }, options);
    return graphs.map((graph) => this.toCells(graph));
  }
}
