const CLICKABLE_EDGE_SELECTOR = '.clickable [data-edge]:has(.target)';
/** The distance between sample points along a curve, in SVG user units. */
const SAMPLE_SPACING = 3;

function getDistanceToPath(hitArea: SVGPathElement, x: number, y: number): number {
  const pointer = new DOMPoint(x, y).matrixTransform(hitArea.getScreenCTM()?.inverse());
  let minDistance = Infinity;
  for (let offset = hitArea.getTotalLength(); offset >= 0; offset -= SAMPLE_SPACING) {
    const point = hitArea.getPointAtLength(offset);
    minDistance = Math.min(minDistance, Math.hypot(point.x - pointer.x, point.y - pointer.y));
  }
  return minDistance;
}

/** The edge nearest to the pointer. Hit areas overlap in dense graphs, where the topmost is rarely the nearest. */
function findEdgeAtPointer({ target, clientX: x, clientY: y }: MouseEvent): SVGElement | null {
  const topmostEdge = (target as Element).closest<SVGElement>(CLICKABLE_EDGE_SELECTOR);
  if (!topmostEdge || target instanceof SVGTextElement) return topmostEdge;
  const hitAreas = document.elementsFromPoint(x, y).filter((element) => element.matches('path.target'));
  const distances = hitAreas.map((hitArea) => getDistanceToPath(hitArea as SVGPathElement, x, y));
  return hitAreas[distances.indexOf(Math.min(...distances))]?.closest('[data-edge]') ?? topmostEdge;
}

let hoveredEdge: SVGElement | null = null;

function setHighlight(isHighlighted: boolean): void {
  hoveredEdge?.classList.toggle('aimed', isHighlighted);
  hoveredEdge?.closest('.arrows')?.classList.toggle('aiming', isHighlighted);
}

/** Highlights the edge that a click would select. */
export function highlightHoveredEdge(event: MouseEvent): void {
  setHighlight(false);
  hoveredEdge = findEdgeAtPointer(event);
  setHighlight(true);
}

/** Prefers the highlighted edge, since a click's coordinates are rounded and may be nearer to another edge. */
export function getClickedEdge({ target }: MouseEvent): SVGElement | null {
  const topmostEdge = (target as Element).closest<SVGElement>(CLICKABLE_EDGE_SELECTOR);
  return topmostEdge && (hoveredEdge?.isConnected ? hoveredEdge : topmostEdge);
}
