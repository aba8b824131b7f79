import { createZeroMatrix, dot, invertPositiveDefinite, type Matrix, multiplySquare } from '../../numeric/matrix.ts';

/** The Gaussian deviance, log|Σ| + tr(Σ⁻¹·S) for each observation, of a covariance Σ given the observed one S. */
export class GaussianDeviance {
  /** Σ⁻¹, from the last call. */
  readonly precision: Matrix;
  /** The gradient of the deviance with respect to Σ, from the last call. */
  readonly gradient: Matrix;
  private readonly n: number;
  private readonly scratch: Matrix;

  constructor(n: number) {
    this.n = n;
    this.precision = createZeroMatrix(n);
    this.gradient = createZeroMatrix(n);
    this.scratch = createZeroMatrix(n);
  }

  computeDeviance(covariance: Matrix, observed: Matrix, count: number): number {
    const { n, precision, gradient, scratch } = this;
    const logDeterminant = invertPositiveDefinite(n, covariance, precision);
    multiplySquare(n, multiplySquare(n, precision, observed, scratch), precision, gradient);
    for (let index = 0; index < gradient.length; index++)
      gradient[index] = count * (precision[index] - gradient[index]);
    return count * (logDeterminant + dot(precision, observed));
  }
}
