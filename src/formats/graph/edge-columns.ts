const SOURCE_HEADING =
  /^(source|src|from|cause|parent|regulator|tf|tail|origin|sender|start|variablei|(node|var|variable|gene)[1a])(node|id|name|gene|variable)?$/;
const TARGET_HEADING =
  /^(target|tgt|dst|dest|destination|to|effect|child|head|receiver|end|variablej|(node|var|variable|gene)[2b])(node|id|name|gene|variable)?$/;

/** Lowercases `heading` and strips whitespace and punctuation. */
export function normalizeHeading(heading: string): string {
  return heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

/** Returns the source and target column indices if `cells` is the header of an edge list. */
export function findEndpointColumns(cells: string[]): [number, number] | undefined {
  const headings = cells.slice(0, 100).map(normalizeHeading);
  const [source, target] = [SOURCE_HEADING, TARGET_HEADING].map((pattern) =>
    headings.findIndex((heading) => pattern.test(heading)),
  );
  return source >= 0 && target >= 0 ? [source, target] : undefined;
}

/** Returns the endpoint column missing from a header that has the other endpoint and a type or weight column. */
export function findMissingEndpoint(cells: string[]): string | undefined {
  const headings = cells.map(normalizeHeading);
  if (findEndpointColumns(cells) || !headings.some((heading) => /^(type|weight)$/.test(heading))) return undefined;
  if (headings.some((heading) => SOURCE_HEADING.test(heading))) return 'target';
  return headings.some((heading) => TARGET_HEADING.test(heading)) ? 'source' : undefined;
}
