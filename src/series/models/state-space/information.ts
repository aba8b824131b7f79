import { exp } from '../../numeric/kernels.ts';
import {
  addScaled,
  createIdentityMatrix,
  createZeroMatrix,
  getSubmatrix,
  invertPositiveDefinite,
  type Matrix,
  multiplySquare,
  multiplyTransposedLeft,
  multiplyTransposedRight,
  range,
  transposeMatrix,
} from '../../numeric/matrix.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { SmoothObjective } from '../objective.ts';
import { MAX_ROOT_RATE } from './discrete.ts';

/** x ← A·x + noise of independent components, seen at every `rate`-th step. */
interface SampledSystem {
  n: number;
  rate: number;
  transition: Matrix;
  variances: Float64Array;
  /** The second moments of the earlier row of a transition. */
  pastMoments: Matrix;
}

/** The coefficient of an edge, or the log variance of the noise of `to`. */
interface SystemParameter {
  from?: number;
  to: number;
}

/**
 * The Hessian of one row's expected deviance, 2·tr(Σ⁻¹·dΦ·S·dΦᵀ) + tr(Σ⁻¹·dΣ·Σ⁻¹·dΣ), where Φ = A^rate and Σ is the noise
 * of `rate` steps. Each derivative is a sum of `rate` matrices of rank one, so an entry takes O(rate²) multiplications.
 */
function computeInformation(system: SampledSystem, parameters: SystemParameter[]): Matrix {
  const { n, rate, transition, variances, pastMoments } = system;
  const [powers, noises] = [[createIdentityMatrix(n)], [createZeroMatrix(n)]];
  for (let step = 0; step < rate; step++) {
    const scaled = powers[step].map((value, cell) => value * variances[cell % n]);
    noises.push(multiplyTransposedRight(n, scaled, powers[step]));
    addScaled(noises[step + 1], 1, noises[step]);
    powers.push(multiplySquare(n, transition, powers[step]));
  }
  const precision = createZeroMatrix(n);
  invertPositiveDefinite(n, noises[rate], precision);
  // dΦ = Σₖ Aᵏ·dA·A^(rate−1−k). dΣ is D + Dᵀ, with D = Σₖ Aᵏ·dA·Σ(rate−1−k)·(Aᵏ⁺¹)ᵀ for a coefficient, and
  // D = Σₖ Aᵏ·dQ·(Aᵏ)ᵀ / 2 for a variance. So the left factors are the powers, and only the right ones differ.
  const steps = range(rate);
  const lefts = powers.slice(0, rate);
  const rights = [
    ...steps.map((k) => multiplySquare(n, powers[k + 1], noises[rate - 1 - k])),
    ...lefts.map((power) => power.map((value, cell) => (value * variances[cell % n]) / 2)),
  ];
  /** aᵀ·Σ⁻¹·b for each a of `firsts` and b of `seconds`. */
  const computeInnerProducts = (firsts: Matrix[], seconds: Matrix[]): Matrix[][] => {
    const weighted = seconds.map((second) => multiplySquare(n, precision, second));
    return firsts.map((first) => weighted.map((second) => multiplyTransposedLeft(n, first, second)));
  };
  const [leftLeft, leftRight, rightRight] = [
    computeInnerProducts(lefts, lefts),
    computeInnerProducts(lefts, rights),
    computeInnerProducts(rights, rights),
  ];
  const pastPast = lefts.toReversed().map((first, _, reversed) => {
    const weighted = multiplySquare(n, first, pastMoments);
    return reversed.map((second) => multiplyTransposedRight(n, weighted, second));
  });
  const { length } = parameters;
  const information = createZeroMatrix(length);
  for (const [i, a] of parameters.entries()) {
    const [aFrom, aOffset] = [a.from ?? a.to, a.from === undefined ? rate : 0];
    for (let j = 0; j <= i; j++) {
      const b = parameters[j];
      const bFrom = b.from ?? b.to;
      const bOffset = b.from === undefined ? rate : 0;
      let sum = 0;
      for (let k = 0; k < rate; k++) {
        for (let l = 0; l < rate; l++) {
          const meanTerm = aOffset + bOffset === 0 ? pastPast[k][l][aFrom * n + bFrom] : 0;
          sum +=
            leftLeft[k][l][a.to * n + b.to] * (meanTerm + rightRight[aOffset + k][bOffset + l][aFrom * n + bFrom]) +
            leftRight[k][bOffset + l][a.to * n + bFrom] * leftRight[l][aOffset + k][b.to * n + aFrom];
        }
      }
      information[i * length + j] = information[j * length + i] = 2 * sum;
    }
  }
  return information;
}

/** For the parameters of `createBaseBlocks`. `undefined` if the rows are unevenly spaced or `rate` is high. */
export function createInformation(sample: Sample, rate: number): SmoothObjective['information'] {
  const { n, spacings, transitionCount } = sample;
  // The inner products take 8·rate² matrices.
  if (spacings.length > 1 || spacings[0] !== 1 || rate > MAX_ROOT_RATE) return undefined;
  return {
    computeHessian(parameters, indices) {
      const system = {
        n,
        rate,
        transition: transposeMatrix(n, n, parameters),
        variances: parameters.subarray(n * n).map(exp),
        pastMoments: getSubmatrix(2 * n, sample.getMoments(1).products[0], range(n)),
      };
      const described = indices.map((index) => ({
        from: index < n * n ? Math.floor(index / n) : undefined,
        to: index % n,
      }));
      return computeInformation(system, described).map((value) => value * transitionCount);
    },
    estimateCost: (parameterCount) => (8 * rate + 10) * rate * (n ** 3 + 2000) + 20 * (rate * parameterCount) ** 2,
  };
}
