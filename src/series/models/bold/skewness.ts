import {
  addScaled,
  createZeroMatrix,
  dot,
  type Matrix,
  multiplySquare,
  multiplyTransposedRight,
  range,
} from '../../numeric/matrix.ts';
import type { ThirdMoments } from './third-moments.ts';

/**
 * Prior standard deviations of the skewnesses and nonlinearities around their means. Without them, two variables cannot
 * be oriented.
 */
const SKEW_PRIOR_DEVIATION = 0.5;
const NONLINEARITY_PRIOR_DEVIATION = 0.1;

/** Writes T(·, v, v) for the vector v that starts at `row` to the same offset in `out`. */
function contractTensor(n: number, tensor: Float64Array, vectors: Matrix, row: number, out: Matrix): void {
  for (let i = 0; i < n; i++) {
    let sum = 0;
    for (let j = 0; j < n; j++) {
      const offset = (i * n + j) * n;
      let inner = (tensor[offset + j] * vectors[row + j]) / 2;
      for (let k = 0; k < j; k++) inner += tensor[offset + k] * vectors[row + k];
      sum += inner * vectors[row + j];
    }
    out[row + i] = 2 * sum;
  }
}

/**
 * The χ² distance between the observed third moments and those that the graph implies. Covariances barely distinguish a
 * -> b from b -> a, but skewed inputs do, and Gaussian noise adds nothing to third moments. An input with loadings v
 * adds skew · v⊗v⊗v. Sensor saturation would mimic a skewed input, so each sensor has a nonlinearity: with its whitened
 * axis a and its signal's covariance c, it adds nonlinearity · (a⊗c⊗c + c⊗a⊗c + c⊗c⊗a). Only inner products of these
 * terms are computed.
 */
export class SkewnessLikelihood {
  private readonly moments: ThirdMoments;
  /** The χ² of a model without skew. */
  private readonly nullDeviance: number;
  /** The inner products of the nonlinearity terms with each other and with the tensor. */
  private readonly nonlinearityGram: Matrix;
  private readonly nonlinearityProjections: number[];
  private readonly scratch: Matrix[];

  constructor(moments: ThirdMoments) {
    const { n, tensor, weight, whitening, signal } = moments;
    this.moments = moments;
    this.nullDeviance = weight * dot(tensor, tensor);
    const [ac, ca, cc] = [
      multiplyTransposedRight(n, whitening, signal),
      multiplyTransposedRight(n, signal, whitening),
      multiplyTransposedRight(n, signal, signal),
    ];
    this.nonlinearityGram = multiplyTransposedRight(n, whitening, whitening).map(
      (aa, index) => 3 * aa * cc[index] ** 2 + 6 * ac[index] * ca[index] * cc[index],
    );
    const contracted = createZeroMatrix(n);
    this.nonlinearityProjections = range(n).map((i) => {
      contractTensor(n, tensor, signal, i * n, contracted);
      return 3 * dot(contracted.subarray(i * n, i * n + n), whitening.subarray(i * n));
    });
    this.scratch = range(7).map(() => createZeroMatrix(n));
  }

  /**
   * `parameters` holds n skewnesses, then n nonlinearities. Adds to `loadingsGradient` and overwrites
   * `parameterGradient`.
   */
  computeDeviance(
    loadings: Matrix,
    parameters: Float64Array,
    loadingsGradient: Matrix,
    parameterGradient: Float64Array,
  ): number {
    const { n, weight, tensor, whitening, signal } = this.moments;
    const { nonlinearityGram, nonlinearityProjections } = this;
    const [vectors, contractions, gram, sensorProjections, signalProjections, sum, scratch] = this.scratch;
    multiplySquare(n, loadings, whitening, vectors);
    multiplyTransposedRight(n, vectors, vectors, gram);
    multiplyTransposedRight(n, vectors, whitening, sensorProjections);
    multiplyTransposedRight(n, vectors, signal, signalProjections);
    let misfit = 0;
    for (let i = 0; i < n; i++) {
      let gramSum = 0;
      for (let j = 0; j < n; j++) gramSum += nonlinearityGram[i * n + j] * parameters[n + j];
      misfit += parameters[n + i] * (gramSum - 2 * nonlinearityProjections[i]);
      parameterGradient[n + i] = 2 * weight * (gramSum - nonlinearityProjections[i]);
    }
    for (let l = 0; l < n; l++) {
      contractTensor(n, tensor, vectors, l * n, contractions);
      let [projection, gramSum, crossTerm] = [0, 0, 0];
      for (let k = 0, index = l * n; k < n; k++, index++) {
        const [product, a, c, nonlinearity] = [
          gram[index],
          sensorProjections[index],
          signalProjections[index],
          parameters[n + k],
        ];
        projection += contractions[index] * vectors[index];
        gramSum += parameters[k] * product * product * product;
        crossTerm += 3 * nonlinearity * a * c * c;
        parameterGradient[n + k] += 6 * weight * parameters[l] * a * c * c;
        // From here on, these three matrices hold the weights of the vectors in the gradient.
        gram[index] = parameters[k] * product * product;
        sensorProjections[index] = nonlinearity * c * c;
        signalProjections[index] = 2 * nonlinearity * a * c;
      }
      misfit += parameters[l] * (gramSum - 2 * projection + 2 * crossTerm);
      parameterGradient[l] = 2 * weight * (gramSum - projection + crossTerm);
    }
    multiplySquare(n, gram, vectors, sum);
    addScaled(sum, 1, multiplySquare(n, sensorProjections, whitening, scratch));
    addScaled(sum, 1, multiplySquare(n, signalProjections, signal, scratch));
    for (let l = 0; l < n; l++)
      for (let index = l * n; index < l * n + n; index++)
        sum[index] = parameters[l] * (sum[index] - contractions[index]);
    addScaled(loadingsGradient, 6 * weight, multiplyTransposedRight(n, sum, whitening, scratch));
    let deviance = this.nullDeviance + weight * misfit;
    for (const [start, priorDeviation] of [
      [0, SKEW_PRIOR_DEVIATION],
      [n, NONLINEARITY_PRIOR_DEVIATION],
    ]) {
      let mean = 0;
      for (let i = start; i < start + n; i++) mean += parameters[i] / n;
      for (let i = start; i < start + n; i++) {
        deviance += ((parameters[i] - mean) / priorDeviation) ** 2;
        parameterGradient[i] += (2 * (parameters[i] - mean)) / priorDeviation ** 2;
      }
    }
    return deviance;
  }
}
