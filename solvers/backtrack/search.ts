import { findLowestBit } from '../../src/core/bit-matrix.ts';
import type { Coroutine, GraphSearch } from '../../src/core/coroutine.ts';
import type { CandidateGraph } from './candidate.ts';
import { ConstraintQueue } from './constraint-queue.ts';
import type { EdgeConstraint } from './edge-constraints.ts';
import { IdentificationIterator } from './identifications.ts';
import type { RuleSet } from './knowledge.ts';

export interface SearchStatistics {
  /** Identifications and supergraphs that passed the conflict check. */
  searchNodes?: number;
}

/** Section 3.2: a depth-first search over identifications, with the supergraph step at its leaves. */
export class TreeSearch {
  private solutionCount = 0;
  private readonly candidate: CandidateGraph;
  private readonly pruningRules: RuleSet;
  private readonly statistics: SearchStatistics;

  constructor(candidate: CandidateGraph, pruningRules: RuleSet, statistics: SearchStatistics) {
    this.candidate = candidate;
    this.pruningRules = pruningRules;
    this.statistics = statistics;
  }

  /** Yields once each supergraph of the candidate that satisfies all `constraints` without a conflict. */
  *enumerateGraphs(constraints: EdgeConstraint[], isDynamic: boolean): GraphSearch {
    const constraintQueue = new ConstraintQueue(this.candidate, constraints);
    const stack: { identifications: IdentificationIterator; satisfiedCount: number; previousSolutionCount: number }[] =
      [];
    do {
      let isNewLevel = false;
      if (this.visitNode()) {
        const constraint = yield* isDynamic
          ? constraintQueue.selectMostConstrained()
          : constraintQueue.selectFirstUnsatisfied();
        if (constraint)
          stack.push({
            identifications: new IdentificationIterator(this.candidate, constraint),
            satisfiedCount: constraintQueue.satisfiedCount,
            previousSolutionCount: 0,
          });
        else yield* this.enumerateSupergraphs();
        isNewLevel = constraint !== undefined;
      }
      for (; stack.length > 0; stack.pop(), isNewLevel = false) {
        const level = stack[stack.length - 1];
        if (!isNewLevel) level.identifications.excludeCurrent(this.solutionCount === level.previousSolutionCount);
        level.previousSolutionCount = this.solutionCount;
        constraintQueue.satisfiedCount = level.satisfiedCount;
        if (yield* level.identifications.next()) break;
      }
    } while (stack.length > 0);
  }

  /** Counts a search node, and returns whether to expand it. */
  private visitNode(): boolean {
    this.statistics.searchNodes = (this.statistics.searchNodes ?? 0) + 1;
    this.candidate.stepCounter.stepCount += 60 + this.pruningRules.stepCount;
    return this.pruningRules.isSatisfiedBy(this.candidate.graph);
  }

  /** The edges that can each be added without a conflict. By Corollary 3.2 no supergraph has any other. */
  private *findAddableEdges(): Coroutine<number[]> {
    const { candidate } = this;
    const { size, wordsPerRow, allowedBits, graph, stepCounter } = candidate;
    const mark = candidate.getTrailMark();
    const addableEdges: number[] = [];
    for (let from = 0, index = 0; from < size; from++) {
      for (let word = 0; word < wordsPerRow; word++, index++) {
        for (let bits = allowedBits[index] & ~graph.data[index]; bits; bits &= bits - 1) {
          const to = (word << 5) | findLowestBit(bits);
          if (candidate.addEdge(from, to)) addableEdges.push(from * size + to);
          candidate.undo(mark);
          if (stepCounter.shouldPause(2)) yield;
        }
      }
      if (stepCounter.shouldPause(wordsPerRow)) yield;
    }
    return addableEdges;
  }

  private *enumerateSupergraphs(): GraphSearch {
    const { candidate } = this;
    const { size, graph, stepCounter } = candidate;
    this.solutionCount++;
    yield graph;
    const addableEdges = yield* this.findAddableEdges();
    // Pairs of an index into `addableEdges` and a trail mark, one per added edge.
    const stack: number[] = [];
    for (let edgeIndex = 0; edgeIndex < addableEdges.length || stack.length > 0; edgeIndex++) {
      if (stepCounter.shouldPause(4)) yield;
      if (edgeIndex === addableEdges.length) {
        candidate.undo(stack.pop() as number);
        edgeIndex = stack.pop() as number;
        continue;
      }
      const mark = candidate.getTrailMark();
      if (candidate.addEdge((addableEdges[edgeIndex] / size) | 0, addableEdges[edgeIndex] % size) && this.visitNode()) {
        stack.push(edgeIndex, mark);
        yield graph;
      } else candidate.undo(mark);
    }
  }
}
