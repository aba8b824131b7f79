import { parseXml, XmlElement } from '@rgrove/parse-xml';

export const SPECIAL_CHARACTER_NAMES = [
  '<script>alert(1)</script>',
  '"><img src=x onerror=alert(1)>',
  "it's & co",
  '=SUM(A1)',
  '__proto__',
  '海馬',
  ']]>--> $& \\',
];

/** Every element of an SVG text. A strict parser throws unless the text is well-formed. */
export function getElements(svg, name?) {
  const flattenTree = (element) => [
    element,
    ...element.children.filter((child) => child instanceof XmlElement).flatMap(flattenTree),
  ];
  return flattenTree(parseXml(svg).root).filter((element) => !name || element.name === name);
}

export const getTexts = (svg) => getElements(svg, 'text').map((element) => element.text);

/** The edges of link kind `kind` in a figure or a report, as `A>B`. */
export function getDrawnEdges(text, nodes, kind) {
  const marks = text.matchAll(
    new RegExp(`<g data-edge="(\\d+),(\\d+)" data-kind="${kind}"(?: data-key="\\d+")?>`, 'g'),
  );
  return [...new Set([...marks].map(([, from, to]) => `${nodes[from]}>${nodes[to]}`))].sort();
}

export const toEdgeKeys = (edges) => edges.map((edge) => edge.join('>')).sort();

export const getHeadline = (html) => /<h1>(.*?)<\/h1>/.exec(html)[1];
