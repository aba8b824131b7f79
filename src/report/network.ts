import { indexNodes } from '../core/graph.ts';
import {
  drawLinkGroup,
  EDGE_STYLES,
  type EdgeStyle,
  isClickableLink,
  type Link,
  SHAPES,
  sortByDrawingOrder,
} from './edge-styles.ts';
import { type Layout, NODE_RADIUS, type NodePosition } from './layout.ts';
import { type Markup, markup } from './markup.ts';
import { abbreviateNames } from './names.ts';
import { type Drawing, TEXT_COLOR } from './svg.ts';

const MAX_LABELED_LINKS = 30;

interface Point {
  x: number;
  y: number;
}

/** A cubic Bézier curve. */
type Curve = [Point, Point, Point, Point];

function evaluateCurve([a, b, c, d]: Curve, t: number): Point {
  const [wa, wb, wc, wd] = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
  return { x: wa * a.x + wb * b.x + wc * c.x + wd * d.x, y: wa * a.y + wb * b.y + wc * c.y + wd * d.y };
}

function offsetPoint(from: Point, angle: number, length: number): Point {
  return { x: from.x + length * Math.cos(angle), y: from.y + length * Math.sin(angle) };
}

const getAngle = (from: Point, to: Point): number => Math.atan2(to.y - from.y, to.x - from.x);
const getDistance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);

function isNearNode({ x, y, halfWidth }: NodePosition, point: Point, gap: number): boolean {
  const horizontalDistance = Math.max(0, Math.abs(point.x - x) - halfWidth + NODE_RADIUS);
  return horizontalDistance ** 2 + (point.y - y) ** 2 < (NODE_RADIUS + gap) ** 2;
}

/** The point at which a ray from the node's center at `angle` crosses its outline. */
function findOutlinePoint(position: NodePosition, angle: number): Point {
  let length = NODE_RADIUS;
  while (isNearNode(position, offsetPoint(position, angle, length), 1.5)) length++;
  return offsetPoint(position, angle, length);
}

/** An arc that leaves and arrives at `bend` radians from the straight line. */
function createArc(from: NodePosition, to: NodePosition, bend: number): Curve {
  const [start, end] = [
    findOutlinePoint(from, getAngle(from, to) + bend * 1.5),
    findOutlinePoint(to, getAngle(to, from) - bend * 1.5),
  ];
  const controlDistance = getDistance(start, end) / 3;
  return [
    start,
    offsetPoint(start, getAngle(start, end) + bend, controlDistance),
    offsetPoint(end, getAngle(end, start) - bend, controlDistance),
    end,
  ];
}

function createSelfLoop(position: NodePosition, outwardAngle: number): Curve {
  const base = offsetPoint(findOutlinePoint(position, outwardAngle), outwardAngle, -NODE_RADIUS);
  const [start, end] = [
    offsetPoint(base, outwardAngle - 0.5, NODE_RADIUS),
    offsetPoint(base, outwardAngle + 0.5, NODE_RADIUS),
  ];
  return [start, offsetPoint(start, outwardAngle - 0.5, 36), offsetPoint(end, outwardAngle + 0.5, 36), end];
}

/** The angle of a self-loop: `outwardAngle` if no arrow is near it, else the angle farthest from the arrows. */
function findSelfLoopAngle(position: NodePosition, neighbors: NodePosition[], outwardAngle: number): number {
  const getClearance = (angle: number): number =>
    Math.min(0.5, ...neighbors.map((neighbor) => 1 - Math.cos(getAngle(position, neighbor) - angle)));
  const angles = [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6].map(
    (angleOffset) => outwardAngle + (angleOffset * Math.PI) / 6,
  );
  return angles.reduce((best, angle) => (getClearance(angle) > getClearance(best) ? angle : best));
}

/** The first arc among `bends` that intersects the fewest other nodes. */
function findBestArc(from: NodePosition, to: NodePosition, bends: number[], positions: NodePosition[]): Curve {
  const chordLength = getDistance(from, to);
  const nearbyNodes = positions.filter(
    (candidate) =>
      candidate !== from &&
      candidate !== to &&
      getDistance(from, candidate) + getDistance(candidate, to) < chordLength * 1.2 + candidate.halfWidth,
  );
  const sampleCount = Math.ceil(chordLength / 14);
  let best = { curve: createArc(from, to, bends[0]), collisionCount: Infinity };
  for (const bend of bends) {
    // Long arcs bend less, so that they stay inside the figure.
    const curve = createArc(from, to, bend * Math.min(1, Math.sqrt(150 / chordLength)));
    const samplePoints = Array.from({ length: sampleCount }, (_, index) =>
      evaluateCurve(curve, (index + 0.5) / sampleCount),
    );
    const collisionCount = nearbyNodes.filter((position) =>
      samplePoints.some((point) => isNearNode(position, point, 4)),
    ).length;
    if (collisionCount < best.collisionCount) best = { curve, collisionCount };
    if (collisionCount === 0) break;
  }
  return best.curve;
}

/** Arrowheads are paths, since SVG markers need ids, which collide between inlined figures. */
function drawArrow(curve: Curve, style: EdgeStyle, isBidirected = false): Markup {
  const headSize = 6.5 + style.width * 1.3;
  const drawHead = (tip: Point, controlPoint: Point): Markup => {
    const [left, right] = [-0.36, 0.36].map((angleOffset) =>
      offsetPoint(tip, getAngle(tip, controlPoint) + angleOffset, headSize),
    );
    return markup`M${tip.x} ${tip.y}L${left.x} ${left.y} ${right.x} ${right.y}z`;
  };
  const [start, b, c, end] = curve;
  const a = isBidirected ? offsetPoint(start, getAngle(start, b), headSize * 0.8) : start;
  const d = style.isUndirected ? end : offsetPoint(end, getAngle(end, c), headSize * 0.8);
  const badgePosition = evaluateCurve(curve, style.width > 0 ? 0.5 : 0.3);
  const dash = style.dash && markup` stroke-dasharray="${style.dash}"`;
  const badge = style.hasBadge && markup`M${badgePosition.x} ${badgePosition.y}${SHAPES[style.shape]}`;
  return markup`<path d="M${a.x} ${a.y}C${b.x} ${b.y} ${c.x} ${c.y} ${d.x} ${d.y}" fill="none" stroke="${style.color}" stroke-width="${style.width}"${dash}/><path d="${!style.isUndirected && style.width > 0 && drawHead(end, c)}${isBidirected && drawHead(start, b)}${badge}" fill="${style.color}"/>`;
}

/** The arrow of a legend entry. */
export function drawArrowSymbol(style: EdgeStyle): Markup {
  const curve = [-4, 6, 12, 27].map((x) => ({ x, y: 0 })) as Curve;
  return drawArrow(curve, style, style === EDGE_STYLES.bidirected);
}

/** Self-loops get no label, since it would cover them. */
const getLabel = ({ edge, label = '' }: Link): string => (edge[0] === edge[1] ? '' : label);

export function hasVisibleLabels(links: Link[]): boolean {
  return links.length <= MAX_LABELED_LINKS && links.some(getLabel);
}

function drawLabel(curve: Curve, label: string): Markup {
  const { x, y } = evaluateCurve(curve, 0.58);
  return markup`<rect x="${x - label.length * 3}" y="${y - 6}" width="${label.length * 6}" height="12" rx="4" fill="#fff" fill-opacity="0.9"/><text x="${x}" y="${y + 3.5}" font-size="10" text-anchor="middle">${label}</text>`;
}

/** A wide invisible stroke for pointer hit testing, since a thin dashed line is hard to hit. */
function drawHitArea([a, b, c, d]: Curve): Markup {
  return markup`<path class="target" d="M${a.x} ${a.y}C${b.x} ${b.y} ${c.x} ${c.y} ${d.x} ${d.y}" fill="none" stroke-width="11" pointer-events="stroke"/>`;
}

/** Draws nodes and arrows. Nodes at index `firstLatentIndex` and above are latent confounders. */
export function drawNetwork(
  nodes: string[],
  links: Link[],
  { width, height, positions }: Layout,
  isClickable = false,
  firstLatentIndex = nodes.length,
): Drawing {
  const nodeIndexes = indexNodes(nodes);
  const getEndpoints = (link: Link): number[] => link.edge.map((name) => nodeIndexes.get(name) as number);
  const directedKeys = new Set(links.filter((link) => !link.isBidirected).map((link) => getEndpoints(link).join()));
  const center = { x: width / 2, y: height / 2 + 1 };
  const neighbors = nodes.map((): NodePosition[] => []);
  for (const [i, j] of links.map(getEndpoints).filter(([a, b]) => a !== b)) {
    neighbors[i].push(positions[j]);
    neighbors[j].push(positions[i]);
  }
  const createCurve = (link: Link): Curve => {
    const [i, j] = link.isBidirected ? getEndpoints(link).sort((a, b) => a - b) : getEndpoints(link);
    if (i === j)
      return createSelfLoop(
        positions[i],
        findSelfLoopAngle(positions[i], neighbors[i], getAngle(center, positions[i])),
      );
    const outwardSign = Math.sin(getAngle(positions[i], center) - getAngle(positions[i], positions[j])) > 0 ? -1 : 1;
    const hasParallelEdge = directedKeys.has(`${j},${i}`) || (link.isBidirected && directedKeys.has(`${i},${j}`));
    let bends = hasParallelEdge ? [0.2, 0.32] : [0, 0.2, -0.2, 0.34, -0.34];
    if (link.isBidirected && hasParallelEdge) bends = [0.55 * outwardSign, -0.55 * outwardSign];
    return findBestArc(positions[i], positions[j], bends, positions);
  };
  const showsLabels = hasVisibleLabels(links);
  const arrows = sortByDrawingOrder(links).map((link) => {
    const curve = createCurve(link);
    const label = showsLabels && getLabel(link) && drawLabel(curve, getLabel(link));
    return drawLinkGroup(link, nodeIndexes, [
      isClickable && isClickableLink(link) && drawHitArea(curve),
      drawArrow(curve, EDGE_STYLES[link.kind], link.isBidirected),
      label,
    ]);
  });
  const names = abbreviateNames(nodes);
  const getNodeAttributes = (index: number): Markup =>
    index < firstLatentIndex
      ? markup`fill="#f3f5f9" stroke="${TEXT_COLOR}"`
      : markup`fill="#fff" stroke="${EDGE_STYLES.confounding.color}" stroke-dasharray="4 3"`;
  const outlines = positions
    .slice(0, nodes.length)
    .map(
      ({ x, y, halfWidth }, index) =>
        markup`<g><title>${nodes[index]}</title><rect x="${x - halfWidth}" y="${y - NODE_RADIUS}" width="${2 * halfWidth}" height="${2 * NODE_RADIUS}" rx="${NODE_RADIUS}" ${getNodeAttributes(index)}/><text x="${x}" y="${y + 4}" text-anchor="middle">${names[index]}</text></g>`,
    );
  return { width, height, content: markup`<g class="arrows">${arrows}</g>${outlines}` };
}
