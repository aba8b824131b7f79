/** The patterns of the option `log` or `inputs` that select variables. `none` selects none, unless it is in `names`. */
export const getLogPatterns = (log: string[], names: string[]): string[] =>
  log.filter((pattern) => pattern !== 'none' || names.includes(pattern));
