// Reference implementations of the definitions, on plain arrays. They use none of the product's code.

export const createNodeNames = (n) => Array.from({ length: n }, (_, i) => `N${i}`);

/** A string key that identifies a graph's directed edges. */
export const getGraphKey = ({ directed }) =>
  directed
    .map(([from, to]) => `${from}>${to}`)
    .sort()
    .join(' ');

export const getSortedKeys = (graphs) => graphs.map(getGraphKey).sort();

export const getMeasuredKey = (graph) => `${getGraphKey(graph)} | ${getGraphKey({ directed: graph.bidirected })}`;

/** The graph whose edge `from * n + to` is that bit of `bits`. */
export function createGraphFromBits(n, bits) {
  const nodes = createNodeNames(n);
  const pairs = nodes.flatMap((from) => nodes.map((to) => [from, to]));
  return { nodes, directed: pairs.filter((_, bit) => (bits >> bit) & 1) };
}

export const enumerateGraphs = (n) => Array.from({ length: 2 ** (n * n) }, (_, bits) => createGraphFromBits(n, bits));

export function undersampleByDefinition({ nodes, directed }, rate) {
  const getSuccessors = (reached) => nodes.filter((to) => directed.some(([a, b]) => b === to && reached.includes(a)));
  const siblings = [];
  const walks = nodes.flatMap((from) => {
    let reached = getSuccessors([from]);
    for (let length = 1; length < rate; length++) {
      siblings.push(reached);
      reached = getSuccessors(reached);
    }
    return reached.map((to) => [from, to]);
  });
  const bidirected = nodes
    .flatMap((a, i) => nodes.slice(i + 1).map((b) => [a, b]))
    .filter(([a, b]) => siblings.some((group) => group.includes(a) && group.includes(b)));
  return { nodes, directed: walks, bidirected };
}

/** The graph without the edges into the `intervened` nodes. */
export const removeIncomingEdges = ({ nodes, directed }, intervened = []) => ({
  nodes,
  directed: directed.filter(([, to]) => !intervened.includes(to)),
});

export const measureByDefinition = (graph, rate, intervened) => ({
  ...undersampleByDefinition(removeIncomingEdges(graph, intervened), rate),
  intervened,
});

const classCache = new Map();

/** Every non-empty class on `n` nodes (at most 4), by the key of its measured graph. */
export function enumerateClasses(n, rate) {
  return classCache.getOrInsertComputed(`${n} ${rate}`, () => {
    const classes = new Map();
    for (const graph of enumerateGraphs(n)) {
      const measured = undersampleByDefinition(graph, rate);
      classes.getOrInsert(getMeasuredKey(measured), { measured, graphs: [] }).graphs.push(graph);
    }
    return classes;
  });
}

export const findClassByBruteForce = (measured, rate) =>
  enumerateClasses(measured.nodes.length, rate).get(getMeasuredKey(measured))?.graphs ?? [];
