import { MAX_VARIABLES } from '../../limits.ts';
import type { Correlations } from './matched-filter.ts';

/** Lower bound on a residual variance. */
const MIN_VARIANCE = 1e-4;
/** Lower bound on the signal fraction of a parent's residual variance given the other parents. */
const MIN_SIGNAL_SHARE = 0.5;
/** The fraction of the estimated noise that is subtracted. In real scans the rest is shared between regions. */
const INDEPENDENT_NOISE_SHARE = 0.65;

const projected = new Float64Array(MAX_VARIABLES);
const slopes = new Float64Array(MAX_VARIABLES);

/**
 * One variable's regression on its parents, with cheap evaluation of one additional parent. The parents' noise is
 * subtracted from their variances: otherwise a parent would only partly screen off its own parents, which would cause
 * spurious links.
 */
export class Regression {
  private readonly correlations: Correlations;
  readonly target: number;
  readonly parents: number[];
  /** The residual variance as a fraction of the total. */
  private readonly variance: number;
  /**
   * The parents' Cholesky factor in row-major order, the noise subtracted from each, and the target's loadings on the
   * factor.
   */
  private readonly factor: number[] = [];
  private readonly removedNoise: number[] = [];
  private readonly loadings: number[];

  constructor(correlations: Correlations, target: number, parents: number[]) {
    this.correlations = correlations;
    this.target = target;
    this.parents = parents;
    for (const [parentIndex, parent] of parents.entries()) {
      const residualVariance = this.projectNode(parent, parentIndex);
      const noise = Math.min(
        INDEPENDENT_NOISE_SHARE * correlations.noiseShares[parent],
        (1 - MIN_SIGNAL_SHARE) * residualVariance,
      );
      for (let index = 0; index < parentIndex; index++) this.factor.push(projected[index]);
      this.factor.push(Math.sqrt(residualVariance - noise));
      this.removedNoise.push(noise);
    }
    this.variance = this.computeResidualVariance(target);
    this.loadings = parents.map((_, index) => projected[index]);
  }

  /**
   * Writes the loadings of `node` on the first `count` parents to `projected`. Returns its residual variance given
   * their signals.
   */
  private projectNode(node: number, count: number): number {
    const { parents, factor } = this;
    const { n, values, noiseShares } = this.correlations;
    let residualVariance = 1;
    for (let i = 0, index = 0; i < count; i++) {
      let value = values[node * n + parents[i]];
      for (let j = 0; j < i; j++) value -= factor[index++] * projected[j];
      projected[i] = value / factor[index++];
      residualVariance -= projected[i] * projected[i];
    }
    return Math.max(MIN_VARIANCE, residualVariance, INDEPENDENT_NOISE_SHARE * noiseShares[node]);
  }

  /**
   * The residual variance of `node`, including the noise propagated from the parents. Writes their coefficients to
   * `slopes`.
   */
  private computeResidualVariance(node: number): number {
    const { factor, removedNoise } = this;
    let residualVariance = this.projectNode(node, removedNoise.length);
    for (let i = removedNoise.length - 1; i >= 0; i--) {
      let value = projected[i];
      for (let j = i + 1; j < removedNoise.length; j++) value -= factor[(j * (j + 1)) / 2 + i] * slopes[j];
      slopes[i] = value / factor[(i * (i + 3)) / 2];
      residualVariance += slopes[i] * slopes[i] * removedNoise[i];
    }
    return residualVariance;
  }

  /** The partial correlation of `node` with the target, given the parents. */
  computePartialCorrelation(node: number): number {
    const { loadings, variance } = this;
    const residualVariance = this.computeResidualVariance(node);
    let partialCovariance = this.correlations.values[node * this.correlations.n + this.target];
    for (let index = 0; index < loadings.length; index++) partialCovariance -= loadings[index] * projected[index];
    return (
      partialCovariance /
      Math.sqrt(Math.max(residualVariance * variance, 1.0001 * partialCovariance * partialCovariance))
    );
  }

  toggleParent(node: number): Regression {
    const { correlations, target, parents } = this;
    const nextParents = parents.includes(node) ? parents.filter((parent) => parent !== node) : [...parents, node];
    return new Regression(correlations, target, nextParents);
  }

  /** For each parent: its coefficient, and the coefficient's variance for a sample size of 1. */
  computeCoefficients(): { value: number; variance: number }[] {
    const { correlations, target, parents, variance } = this;
    this.computeResidualVariance(target);
    const values = [...slopes.subarray(0, parents.length)];
    return parents.map((parent, index) => {
      const parentVariance = this.toggleParent(parent).computeResidualVariance(parent);
      const signal = Math.max(
        MIN_SIGNAL_SHARE * parentVariance,
        parentVariance - INDEPENDENT_NOISE_SHARE * correlations.noiseShares[parent],
      );
      return { value: values[index], variance: (variance * parentVariance) / (signal * signal) };
    });
  }
}

/** Each variable's regression on its parents in a graph. */
export function fitRegressions(correlations: Correlations, cells: number[]): Regression[] {
  const { n } = correlations;
  const parents = Array.from({ length: n }, (): number[] => []);
  for (const cell of cells) if (cell % (n + 1) !== 0) parents[cell % n].push(Math.floor(cell / n));
  return parents.map((targetParents, target) => new Regression(correlations, target, targetParents));
}
