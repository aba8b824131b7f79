import type { Coroutine } from '../../core/coroutine.ts';
import { type Parameters, type Support, sortAscending } from '../models/layout.ts';
import {
  addScaled,
  createIdentityMatrix,
  createZeroMatrix,
  getSubmatrix,
  type Matrix,
  multiplyMatrices,
  range,
  solvePositiveDefinite,
  sweepPivot,
} from '../numeric/matrix.ts';
import type { GraphFit, GraphFitter } from './graph-fitter.ts';
import { TUNING } from './tuning.ts';

export function getCandidateCount({ layout }: GraphFitter): number {
  return Math.max(TUNING.minCandidates, Math.round(TUNING.candidatesPerNode * layout.n));
}

/** A graph to fit, with start values and, if available, an approximate inverse Hessian. */
export interface Proposal {
  support: Support;
  start: Parameters;
  inverseHessian?: Matrix;
}

/**
 * A second-order approximation of the deviance near a fit. Predicts the effect of adding and dropping parameters
 * without refitting.
 */
export class QuadraticNeighborhood {
  fit: GraphFit;
  /** The excluded parameters that it covers: those with the steepest gradient. */
  candidates: Support;
  /** The gradient at the fit, per standard error of each parameter. */
  private readonly scaledGradient: Float64Array;
  readonly included: Set<number>;
  private readonly fitter: GraphFitter;
  private readonly covered: number[];
  private readonly position: Map<number, number>;
  /** The Hessian, bordered by the linear term, and swept on the included parameters. */
  private swept: Matrix;
  private readonly size: number;

  constructor(fits: GraphFitter, fit: GraphFit) {
    const { evaluator, layout, signs } = fits;
    this.fitter = fits;
    this.fit = fit;
    this.included = new Set(fit.support);
    evaluator.evaluate(fit.parameters);
    this.scaledGradient = evaluator.gradient.map((derivative, index) => derivative * layout.scales[index]);
    const getGradientMagnitude = (index: number): number =>
      this.scaledGradient[index] * signs[index] > 0 ? 0 : Math.abs(this.scaledGradient[index]);
    this.candidates = fits.allowed
      .filter((index) => !this.included.has(index))
      .sort((a, b) => getGradientMagnitude(b) - getGradientMagnitude(a))
      .slice(0, getCandidateCount(fits));
    this.covered = [...layout.free, ...fit.support, ...this.candidates];
    this.position = new Map(this.covered.map((index, rowIndex) => [index, rowIndex]));
    this.size = this.covered.length + 1;
    this.swept = createZeroMatrix(0);
  }

  /** Writes the Hessian per standard error, in closed form if the objective has one, or by finite differences. */
  private *fillHessian(hessian: Matrix): Coroutine {
    const { size, covered, fit } = this;
    const { evaluator, layout, smooth } = this.fitter;
    const parameters = fit.parameters.slice();
    const information = smooth?.information;
    if (information) {
      yield;
      const values = information.computeHessian(parameters, covered);
      for (const [i, index] of covered.entries()) {
        values[i * size] += 2 * layout.precisions[index];
        for (let j = 0; j < covered.length; j++)
          hessian[i * size + j] = values[i * covered.length + j] * layout.scales[index] * layout.scales[covered[j]];
      }
      evaluator.totalCost += information.estimateCost(covered.length);
      return;
    }
    try {
      smooth?.useExpectedMoments?.(parameters);
      evaluator.evaluate(parameters);
      const baseGradient = covered.map((index) => evaluator.gradient[index]);
      for (const [i, index] of covered.entries()) {
        let step = TUNING.hessianStep;
        parameters[index] += step * layout.scales[index];
        if (evaluator.evaluate(parameters) === Infinity) {
          step = -step;
          parameters[index] += 2 * step * layout.scales[index];
          evaluator.evaluate(parameters);
        }
        for (let j = 0; j < covered.length; j++) {
          const halfCurvature =
            ((evaluator.gradient[covered[j]] - baseGradient[j]) * layout.scales[covered[j]]) / step / 2;
          hessian[i * size + j] += halfCurvature;
          hessian[j * size + i] += halfCurvature;
        }
        parameters[index] = fit.parameters[index];
        if (evaluator.shouldYield()) yield;
      }
    } finally {
      smooth?.useExpectedMoments?.();
    }
  }

  *computeHessian(): Coroutine<this> {
    const { size, covered, scaledGradient } = this;
    const { evaluator, layout } = this.fitter;
    const { parameters } = this.fit;
    const hessian = createZeroMatrix(size);
    yield* this.fillHessian(hessian);
    const includedIndices = range(size - 1 - this.candidates.length);
    const inverse = invertWithRidge(size, hessian, includedIndices);
    for (let i = 0, last = size - 1; i < last; i++) {
      let linearTerm = -scaledGradient[covered[i]];
      for (const j of includedIndices)
        linearTerm += (hessian[i * size + j] * parameters[covered[j]]) / layout.scales[covered[j]];
      hessian[i * size + last] = hessian[last * size + i] = linearTerm;
    }
    this.swept = sweepLeadingBlock(size, hessian, inverse, includedIndices.length);
    evaluator.totalCost += size * size * includedIndices.length;
    return this;
  }

  /** Reuses the approximation for `fit`, whose support is the current one. */
  reuseForFit(fit: GraphFit): void {
    this.candidates = [...this.fit.support, ...this.candidates].filter((index) => !this.included.has(index));
    this.fit = fit;
  }

  private getDiagonal(rowIndex: number): number {
    return this.swept[rowIndex * (this.size + 1)];
  }

  private getLinearTerm(rowIndex: number): number {
    return this.swept[rowIndex * this.size + this.size - 1];
  }

  isCovered(index: number): boolean {
    return this.position.has(index);
  }

  predictChange(dropped: number | undefined, added: number | undefined): number {
    const { size, swept, position, fitter: fits } = this;
    const [i, j] = [position.get(dropped as number), position.get(added as number)];
    const loss = i === undefined ? 0 : (this.getLinearTerm(i) * this.getLinearTerm(i)) / (-2 * this.getDiagonal(i));
    if (j === undefined) return loss / fits.dispersion;
    const coupling = i === undefined ? 0 : swept[i * size + j] / this.getDiagonal(i);
    const curvature = this.getDiagonal(j) - coupling * swept[(i ?? 0) * size + j];
    const linearTerm = this.getLinearTerm(j) - coupling * this.getLinearTerm(i ?? 0);
    const gain =
      linearTerm * fits.signs[added as number] < 0
        ? 0
        : (linearTerm * linearTerm) / (2 * Math.max(TUNING.minCurvature, Math.abs(curvature)));
    return (loss - gain) / fits.dispersion;
  }

  estimateGain(index: number): number {
    const { scaledGradient, fitter: fits } = this;
    return scaledGradient[index] * fits.signs[index] > 0
      ? 0
      : (scaledGradient[index] * scaledGradient[index]) / 4 / fits.dispersion;
  }

  toggleParameter(index: number): void {
    const { size, swept, included } = this;
    const rowIndex = this.position.get(index) as number;
    const isRemoval = included.delete(index);
    if (!isRemoval) {
      included.add(index);
      swept[rowIndex * (size + 1)] = Math.max(TUNING.minCurvature, Math.abs(this.getDiagonal(rowIndex)));
    }
    sweepPivot(size, swept, rowIndex, isRemoval);
    this.fitter.evaluator.totalCost += 6 * size * size;
  }

  /** The optimum of the quadratic over the included parameters. */
  createProposal(): Proposal {
    const { layout } = this.fitter;
    const support = sortAscending(this.included);
    const includedIndices = [...layout.free, ...support];
    const rowIndices = includedIndices.map((index) => this.position.get(index) as number);
    const start = this.fit.parameters.slice();
    for (const [i, index] of includedIndices.entries())
      start[index] = this.getLinearTerm(rowIndices[i]) * layout.scales[index];
    return { support, start, inverseHessian: getSubmatrix(this.size, this.swept, rowIndices).map((value) => -value) };
  }

  getStandardError(index: number): number | undefined {
    const { layout, dispersion } = this.fitter;
    const variance =
      -2 * this.getDiagonal(this.position.get(index) as number) * layout.scales[index] * layout.scales[index];
    return variance * layout.precisions[index] < 0.5 ? Math.sqrt(variance * dispersion) : undefined;
  }
}

/**
 * The inverse of the leading block, after adding to it in place the smallest ridge of a geometric sequence that makes
 * it positive definite.
 */
function invertWithRidge(size: number, hessian: Matrix, includedIndices: number[]): Matrix {
  for (let ridge = TUNING.minCurvature / 100; ridge < 1e12; ridge *= 10) {
    for (const index of includedIndices) hessian[index * size + index] += ridge;
    const inverse = createIdentityMatrix(includedIndices.length);
    if (
      Number.isFinite(
        solvePositiveDefinite(includedIndices.length, getSubmatrix(size, hessian, includedIndices), inverse),
      )
    )
      return inverse;
  }
  return createIdentityMatrix(includedIndices.length);
}

/** Equivalent to `sweepPivot` on each of the first `count` pivots, computed from their inverse and two products. */
function sweepLeadingBlock(size: number, matrix: Matrix, inverse: Matrix, count: number): Matrix {
  const trailingCount = size - count;
  const cross = getSubmatrix(size, matrix, range(count), range(trailingCount, count));
  const coefficients = multiplyMatrices([count, count, trailingCount], inverse, cross);
  const schurComplement = getSubmatrix(size, matrix, range(trailingCount, count));
  addScaled(schurComplement, -1, multiplyMatrices([trailingCount, count, trailingCount], cross, coefficients, 'left'));
  for (let i = 0; i < count; i++) {
    for (let j = 0; j < count; j++) matrix[i * size + j] = -inverse[i * count + j];
    for (let j = 0; j < trailingCount; j++)
      matrix[i * size + count + j] = matrix[(count + j) * size + i] = coefficients[i * trailingCount + j];
  }
  for (let i = 0; i < trailingCount; i++)
    matrix.set(schurComplement.subarray(i * trailingCount, (i + 1) * trailingCount), (count + i) * size + count);
  return matrix;
}
