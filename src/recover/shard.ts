import { supportsLookahead } from '../../solvers/lookahead/limits.ts';
import { computeKnowledgeBounds } from '../../solvers/propagation/bounds.ts';
import type { Cube } from '../../solvers/propagation/cubes.ts';
import { projectBounds } from '../../solvers/propagation/intervention.ts';
import { computeShardCubes } from '../../solvers/propagation/narrow.ts';
import { tuning } from '../../solvers/tuning.ts';
import type { Coroutine, RunController } from '../core/coroutine.ts';
import { InputError } from '../core/errors.ts';
import { createEdgeRule, type Rule } from '../core/knowledge/rule.ts';
import { checkInteger } from '../core/limits.ts';
import type { Problem } from '../core/problem.ts';
import type { SolveOptions } from './types.ts';

/** Partitions all graphs in the branching order of the search that will solve the cubes. */
function* partitionProblem(
  { nodes, measurements: [measurement], constraints }: Problem,
  run: RunController,
): Coroutine<Cube[]> {
  const bounds = projectBounds(
    computeKnowledgeBounds(nodes.length, constraints, [measurement]),
    measurement.removedEdges,
  );
  const propagationProblem = { bounds, measurement, rate: measurement.rates.at(-1) as number };
  if (!supportsLookahead(nodes.length, propagationProblem.rate)) return yield* computeShardCubes(propagationProblem);
  const { LookaheadSearch } = yield* run.loadModule(import('../../solvers/lookahead/search.ts'));
  const search = yield* LookaheadSearch.create(propagationProblem);
  return search ? yield* search.partitionIntoCubes(tuning.cubeCount) : [[]];
}

/** Adds the constraint "the graph lies in one of this shard's cubes" to `problem`, and returns those cubes. */
export function* restrictToShard(
  problem: Problem,
  { shard, nearest, within, minimal }: SolveOptions,
  run: RunController,
): Coroutine<Cube[]> {
  const shardCount = shard?.of ?? 1;
  const shardIndex = checkInteger(shard?.index, 'The shard', 1, shardCount);
  if (nearest || minimal || within !== undefined) {
    throw new InputError(
      'Nearest and minimal graphs are found by comparison with all others, so their search cannot be sharded. Use --each to distribute files instead.',
    );
  }
  const cubes = (yield* partitionProblem(problem, run)).filter(
    (_, cubeIndex) => cubeIndex % shardCount === shardIndex - 1,
  );
  const createCubeRule = (cube: Cube): Rule => ({
    kind: 'count',
    of: cube.map((edge) => createEdgeRule(...edge)),
    min: cube.length,
    max: cube.length,
  });
  problem.constraints.push({
    rule: { kind: 'count', of: cubes.map(createCubeRule), min: 1, max: cubes.length },
    text: `shard ${shardIndex}/${shardCount}`,
  });
  return cubes;
}
