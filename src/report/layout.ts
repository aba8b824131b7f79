import { mean } from 'd3-array';
import { forceCollide, forceLink, forceSimulation } from 'd3-force';
import { type Edge, indexNodes, toBitMatrix } from '../core/graph.ts';
import { abbreviateNames } from './names.ts';
import { estimateTextWidth } from './svg.ts';

export const NODE_RADIUS = 14;
/** Up to this node count the layout is circular, so that no arrow crosses a node at any density. */
const MAX_CIRCULAR_NODES = 12;
const MARGIN = 40;
const SIMULATION_TICKS = 150;

export interface NodePosition {
  x: number;
  y: number;
  /** Half the width of the node's outline. */
  halfWidth: number;
}

export interface Layout {
  width: number;
  height: number;
  positions: NodePosition[];
}

/** The undirected shortest-path length of each node pair. Disconnected pairs get 0.7 × diameter + 1. */
function computeGraphDistances(
  nodes: string[],
  edges: Edge[],
): { source: number; target: number; pathLength: number }[] {
  const matrix = toBitMatrix(edges, indexNodes(nodes), true);
  const neighbors = nodes.map((_, node) => matrix.getRowColumns(node));
  let diameter = 1;
  const distances = nodes.map((_, source) => {
    const distancesByNode = new Map([[source, 0]]);
    for (const [node, pathLength] of distancesByNode) {
      diameter = Math.max(diameter, pathLength);
      for (const neighbor of neighbors[node])
        if (!distancesByNode.has(neighbor)) distancesByNode.set(neighbor, pathLength + 1);
    }
    return distancesByNode;
  });
  return distances.flatMap((distancesByNode, source) =>
    Array.from({ length: source }, (_, target) => ({
      source,
      target,
      pathLength: distancesByNode.get(target) ?? diameter * 0.7 + 1,
    })),
  );
}

/** Kamada–Kawai layout: a spring per node pair, with rest length proportional to their graph distance. Deterministic. */
function runForceLayout(positions: NodePosition[], nodes: string[], edges: Edge[], spacing: number): void {
  const pairs = computeGraphDistances(nodes, edges);
  // The area grows with the number of nodes, whatever the graph's diameter.
  const edgeLength = Math.max(
    spacing,
    (0.58 * spacing * Math.sqrt(nodes.length)) / (mean(pairs, ({ pathLength }) => pathLength) ?? 1),
  );
  const stiffness = Math.min(1, 12 / nodes.length);
  const linkForce = forceLink<NodePosition, (typeof pairs)[number]>(pairs)
    .distance(({ pathLength }) => pathLength * edgeLength)
    .strength(({ pathLength }) => stiffness / pathLength);
  const simulation = forceSimulation(positions)
    .stop()
    .alphaDecay(0.02)
    .force('springs', linkForce)
    .tick(SIMULATION_TICKS);
  const collisionForce = forceCollide<NodePosition>(({ halfWidth }) => halfWidth + 18);
  simulation.force('apart', collisionForce).alpha(0.05).tick(40);
}

function arrangeOnCircle(positions: NodePosition[], spacing: number): void {
  const [centerX, centerY] = [mean(positions, ({ x }) => x) ?? 0, mean(positions, ({ y }) => y) ?? 0];
  const getAngle = ({ x, y }: NodePosition): number => Math.atan2(y - centerY, x - centerX);
  const sortedPositions = positions.toSorted((a, b) => getAngle(a) - getAngle(b));
  const firstIndex = sortedPositions.indexOf(positions[0]);
  const radius = positions.length === 1 ? 0 : Math.max(95 + 11 * positions.length, (spacing * positions.length) / 5.5);
  for (const [index, position] of sortedPositions.entries()) {
    const angle =
      (2 * Math.PI * (index - firstIndex)) / positions.length - (positions.length === 2 ? Math.PI : Math.PI / 2);
    position.x = radius * Math.cos(angle);
    position.y = radius * Math.sin(angle);
  }
}

/** Computes node positions that keep `edges` short. Deterministic. */
export function computeLayout(nodes: string[], edges: Edge[]): Layout {
  const positions = abbreviateNames(nodes).map(
    (name): NodePosition => ({
      x: Number.NaN,
      y: Number.NaN,
      halfWidth: Math.max(NODE_RADIUS, estimateTextWidth(name, 12) / 2 + 5),
    }),
  );
  const spacing = 46 + 2 * (mean(positions, ({ halfWidth }) => halfWidth) ?? 0);
  runForceLayout(positions, nodes, edges, spacing);
  if (nodes.length <= MAX_CIRCULAR_NODES) arrangeOnCircle(positions, spacing);
  const left = Math.min(...positions.map(({ x, halfWidth }) => x - halfWidth)) - MARGIN;
  const top = Math.min(...positions.map(({ y }) => y)) - NODE_RADIUS - MARGIN;
  const translatedPositions: NodePosition[] = positions.map(({ x, y, halfWidth }) => ({
    x: x - left,
    y: y - top,
    halfWidth,
  }));
  return {
    width: Math.max(...translatedPositions.map(({ x, halfWidth }) => x + halfWidth)) + MARGIN,
    height: Math.max(...translatedPositions.map(({ y }) => y)) + NODE_RADIUS + MARGIN,
    positions: translatedPositions,
  };
}
