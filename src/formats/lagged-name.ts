/** Splits Tetrad's lagged name `X:k` into the variable `X` and the lag k. */
export function splitLag(text: string): { name: string; lag: number } {
  const match = /:(\d{1,3})$/.exec(text);
  return match?.index ? { name: text.slice(0, match.index), lag: Number(match[1]) } : { name: text, lag: 0 };
}
