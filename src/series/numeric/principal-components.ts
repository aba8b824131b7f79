import { addScaled, dot, type Matrix, multiplyMatrices, range } from './matrix.ts';

const ITERATION_COUNT = 30;

/**
 * The `count` leading eigenvectors of `covariance`, each scaled by the square root of its eigenvalue, by power
 * iteration.
 */
export function computePrincipalComponents(n: number, covariance: Matrix, count: number): Float64Array[] {
  const deflated = covariance.slice();
  return range(count).map(() => {
    const maxVarianceIndex = range(n).reduce((best, index) =>
      deflated[index * (n + 1)] > deflated[best * (n + 1)] ? index : best,
    );
    let vector: Float64Array = deflated.slice(maxVarianceIndex * n, (maxVarianceIndex + 1) * n);
    let eigenvalue = 0;
    for (let iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      const next = multiplyMatrices([1, n, n], vector, deflated);
      const norm = Math.sqrt(dot(next, next)) || 1;
      eigenvalue = norm / (Math.sqrt(dot(vector, vector)) || 1);
      vector = next.map((value) => value / norm);
    }
    const component = vector.map((value) => value * Math.sqrt(eigenvalue));
    addScaled(deflated, -1, multiplyMatrices([n, 1, n], component, component));
    return component;
  });
}
