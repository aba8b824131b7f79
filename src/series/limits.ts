export const MAX_VARIABLES = 500;
export const MAX_LEARNED_VARIABLES = 400;
/** Maximum row count × column count of one file. */
export const MAX_VALUES = 25_000_000;
export const MAX_SERIES_BYTES = 400 * 2 ** 20;
export const MAX_RESAMPLES = 10_000;
export const MAX_LAGS = 100;
export const MAX_REGIMES = 24;
/** Maximum variable count × count of the regimes after the first. */
export const MAX_REGIME_COEFFICIENTS = 400;
