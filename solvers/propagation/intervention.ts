// Propagation treats a measurement under an intervention as an ordinary measurement of the intervened graph. These
// functions translate between that graph and the system graph. Without `removedEdges`, each returns its argument.
import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import { applyIntervention } from '../../src/core/intervention.ts';
import type { EdgeBounds } from '../../src/core/problem.ts';
import type { Bounds } from './bounds.ts';
import type { Cube } from './cubes.ts';

/** Bounds on the intervened graph of each system graph within `bounds`. */
export function projectBounds(bounds: Bounds, removedEdges: BitMatrix | undefined): Bounds {
  if (!removedEdges) return bounds;
  const { size } = removedEdges;
  const minDegrees = bounds.minDegrees.slice();
  // A minimum degree may have been met by removed edges. The maximum degrees still hold.
  removedEdges.forEach((from, to) => {
    for (const neighborhood of [from, size + to]) minDegrees[neighborhood] = Math.max(0, minDegrees[neighborhood] - 1);
  });
  return {
    certain: applyIntervention(bounds.certain, removedEdges),
    possible: applyIntervention(bounds.possible, removedEdges),
    minDegrees,
    maxDegrees: bounds.maxDegrees,
  };
}

/** Cubes that contain the intervened graph of each system graph in `cubes`. They may overlap. */
export function projectCubes(cubes: Cube[], removedEdges: BitMatrix | undefined): Cube[] {
  return removedEdges ? cubes.map((cube) => cube.filter(([from, to]) => !removedEdges.has(from, to))) : cubes;
}

/** Bounds on the system graph: `systemBounds` for the removed edges, and `intervenedBounds` for all others. */
export function liftBounds(
  intervenedBounds: EdgeBounds,
  systemBounds: EdgeBounds,
  removedEdges: BitMatrix | undefined,
): EdgeBounds {
  if (!removedEdges) return intervenedBounds;
  const liftMatrix = (key: keyof EdgeBounds): BitMatrix =>
    systemBounds[key].clone().intersectWith(removedEdges).unionWith(intervenedBounds[key]);
  return { certain: liftMatrix('certain'), possible: liftMatrix('possible') };
}
