/** A further regressor that a variable gives at `lag`: hinge `index` of its curve, or its product with regime `index`. */
export interface Feature {
  kind: 'curve' | 'regime';
  lag: number;
  index: number;
}

/**
 * The columns that each variable contributes to the regressions, in this order: its lags from 0 to `lagCount`, its
 * innovation, and its features.
 */
export interface DesignShape {
  lagCount: number;
  features: Feature[];
}

export const getColumnCount = ({ lagCount, features }: DesignShape): number => lagCount + 2 + features.length;

/** `undefined` for the columns of the lags and the innovation. */
export const getFeature = ({ lagCount, features }: DesignShape, column: number): Feature | undefined =>
  features[column - lagCount - 2];
