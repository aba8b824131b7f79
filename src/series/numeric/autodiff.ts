import { createIdentityMatrix } from './matrix.ts';
import { type Operation, Tape, type TapeMatrix } from './tape.ts';

/** The squared norm of Φ^(2^k) must fall below DECAY_TOLERANCE for some k ≤ MAX_DOUBLINGS. */
const MAX_DOUBLINGS = 18;
const DECAY_TOLERANCE = 1e-10;
/** A spectral radius below which the doubling iteration is certain to converge. */
export const MAX_SPECTRAL_RADIUS = 1 - 1e-4;
const TYPICAL_DOUBLINGS = 6;

/** The differentiable operations on a tape. */
export class AutodiffTape extends Tape {
  private readonly identities = new Map<number, TapeMatrix>();

  getIdentity(n: number): TapeMatrix {
    return this.identities.getOrInsertComputed(n, () => this.createConstant(n, n, createIdentityMatrix(n)));
  }

  /** target += factor · source. All additions to `target` must be recorded before any operation reads it. */
  add(target: TapeMatrix, source: TapeMatrix, factor = 1): TapeMatrix {
    const backward = source.gradientOffset ? [this.createAddOperation(source.gradient, target.gradient, factor)] : [];
    this.record([this.createAddOperation(target, source, factor)], backward);
    return target;
  }

  /** factor · source, as a new matrix. */
  copy(source: TapeMatrix, factor = 1): TapeMatrix {
    return this.add(this.createVariable(source.rows, source.columns), source, factor);
  }

  /** target += factor · left · right. Faster if `left` is sparse. */
  addProduct(target: TapeMatrix, left: TapeMatrix, right: TapeMatrix, factor = 1): TapeMatrix {
    const backward: Operation[] = [];
    if (left.gradientOffset)
      backward.push(this.createMultiplyOperation(left.gradient, target.gradient, right.transposed, factor));
    if (right.gradientOffset)
      backward.push(this.createMultiplyOperation(right.gradient, left.transposed, target.gradient, factor));
    this.record([this.createMultiplyOperation(target, left, right, factor)], backward);
    return target;
  }

  multiplyMatrices(left: TapeMatrix, right: TapeMatrix, factor = 1): TapeMatrix {
    return this.addProduct(this.createVariable(left.rows, right.columns), left, right, factor);
  }

  /** Applies `transform` to each entry of a row vector. `derivative` receives the entry x and y = transform(x). */
  mapEntries(
    source: TapeMatrix,
    transform: (x: number) => number,
    derivative: (x: number, y: number) => number,
  ): TapeMatrix {
    const out = this.createVariable(1, source.columns);
    const { offset, columns, columnStride, gradientOffset } = source;
    const runForward = (): void => {
      const { heap } = this;
      for (let j = 0; j < columns; j++) heap[out.offset + j] = transform(heap[offset + j * columnStride]);
    };
    const runBackward = (): void => {
      const { heap } = this;
      for (let j = 0, sourceOffset = offset; j < columns; j++, sourceOffset += columnStride)
        heap[sourceOffset + gradientOffset] +=
          heap[out.offset + out.gradientOffset + j] * derivative(heap[sourceOffset], heap[out.offset + j]);
    };
    this.record([runForward], [runBackward]);
    return out;
  }

  /** Records the Cholesky factorisation of `matrix`. The log-determinant is stored in front of the factor. */
  private recordCholesky(matrix: TapeMatrix): {
    logDeterminant: TapeMatrix;
    createSolveOperation: (right: TapeMatrix) => Operation;
  } {
    const n = matrix.rows;
    const [logDeterminant, factor] = [this.allocateStorage(1), this.allocateStorage(n)];
    const { cholesky, solve } = this.kernels;
    const factorizeMatrix = (): boolean => {
      const value = cholesky(n, 8 * factor.offset, 0);
      this.heap[logDeterminant.offset] = value;
      return !Number.isFinite(value);
    };
    this.cost += n ** 3 / 4 + 60 * n * n;
    this.record([this.createClearOperation(factor), this.createAddOperation(factor, matrix), factorizeMatrix], []);
    const createSolveOperation = ({ offset, columns }: TapeMatrix): Operation => {
      this.cost += n * (n + 30) * columns;
      return () => solve(n, 8 * factor.offset, columns, 8 * offset);
    };
    return { logDeterminant, createSolveOperation };
  }

  /** matrix⁻¹ · right, for a positive definite matrix. */
  solve(matrix: TapeMatrix, right: TapeMatrix): TapeMatrix {
    const { createSolveOperation } = this.recordCholesky(matrix);
    const out = this.copy(right);
    // The gradient is solved in place; the backward pass of the copy then propagates it to `right`.
    this.record(
      [createSolveOperation(out)],
      [
        createSolveOperation(out.gradient),
        this.createMultiplyOperation(matrix.gradient, out.gradient, out.transposed, -1),
      ],
    );
    return out;
  }

  /** The Gaussian deviance of one observation, log|Σ| + tr(Σ⁻¹·S), given the covariance Σ and the observed one S. */
  computeGaussianDeviance(covariance: TapeMatrix, observed: TapeMatrix): TapeMatrix {
    const n = covariance.rows;
    const { logDeterminant, createSolveOperation } = this.recordCholesky(covariance);
    const [out, precision, ratio, gradient] = [
      this.createVariable(1),
      this.allocateStorage(n),
      this.allocateStorage(n),
      this.allocateStorage(n),
    ];
    const sumDeviance = (): void => {
      const { heap } = this;
      heap[out.offset] = heap[logDeterminant.offset];
      for (let i = 0; i < n; i++) heap[out.offset] += heap[ratio.offset + i * (n + 1)];
    };
    const { addMatrix } = this.kernels;
    const createBackpropagation =
      (source: TapeMatrix, { offset, rowStride, columnStride }: TapeMatrix): Operation =>
      () =>
        addMatrix(
          n,
          n,
          8 * source.offset,
          8 * n,
          8,
          8 * offset,
          8 * rowStride,
          8 * columnStride,
          this.heap[out.offset + out.gradientOffset],
        );
    this.record(
      [
        this.createClearOperation(precision),
        this.createAddOperation(precision, this.getIdentity(n)),
        createSolveOperation(precision),
        this.createClearOperation(ratio),
        this.createMultiplyOperation(ratio, precision, observed),
        sumDeviance,
      ],
      [
        this.createClearOperation(gradient),
        this.createAddOperation(gradient, precision),
        this.createMultiplyOperation(gradient, ratio, precision, -1),
        createBackpropagation(gradient, covariance.gradient),
        ...(observed.gradientOffset ? [createBackpropagation(precision, observed.gradient)] : []),
      ],
    );
    return out;
  }

  /**
   * The residual covariance of `predictor`, which predicts the last n variables from the preceding ones. The constant
   * `moments` holds the second moments of all variables. The gradient with respect to the result must be symmetric.
   */
  computeResidualCovariance(predictor: TapeMatrix, moments: TapeMatrix): TapeMatrix {
    const { rows: n, columns: pastSize } = predictor;
    const [out, crossResidual] = [this.createVariable(n), this.allocateStorage(n, pastSize)];
    const cross = moments.getBlock(pastSize, 0, n, pastSize);
    const halfProduct = this.allocateStorage(n);
    this.record(
      [
        this.createClearOperation(crossResidual),
        this.createAddOperation(crossResidual, cross, -2),
        this.createMultiplyOperation(crossResidual, predictor, moments.getBlock(0, 0, pastSize)),
        this.createClearOperation(halfProduct),
        this.createMultiplyOperation(halfProduct, predictor, crossResidual.transposed, 0.5),
        this.createAddOperation(out, halfProduct),
        this.createAddOperation(out, halfProduct.transposed),
        this.createAddOperation(out, moments.getBlock(pastSize, pastSize, n)),
      ],
      [
        this.createAddOperation(crossResidual, cross),
        this.createMultiplyOperation(predictor.gradient, out.gradient, crossResidual, 2),
      ],
    );
    return out;
  }

  /** Solves the Lyapunov equation C = Φ·C·Φᵀ + Q by the doubling iteration. Defined for stable Φ only. */
  solveLyapunov(transition: TapeMatrix, noise: TapeMatrix): TapeMatrix {
    const n = transition.rows;
    const { cost: initialCost } = this;
    const [out, temporary, adjoint] = [this.createVariable(n), this.allocateStorage(n), this.allocateStorage(n)];
    const squares = Array.from({ length: MAX_DOUBLINGS + 1 }, () => this.allocateStorage(n));
    const createAccumulation = (sum: TapeMatrix, power: TapeMatrix): Operation[] => [
      this.createClearOperation(temporary),
      this.createMultiplyOperation(temporary, power, sum),
      this.createMultiplyOperation(sum, temporary, power.transposed),
    ];
    const steps = squares.slice(0, -1).map((square, index) => ({
      forward: [
        ...createAccumulation(out, square),
        this.createClearOperation(squares[index + 1]),
        this.createMultiplyOperation(squares[index + 1], square, square),
      ],
      backward: createAccumulation(adjoint, square.transposed),
    }));
    this.cost = initialCost + ((this.cost - initialCost) * TYPICAL_DOUBLINGS) / MAX_DOUBLINGS;
    let doublingCount = 0;
    const runForward = (): boolean => {
      for (doublingCount = 0; ; doublingCount++) {
        const squaredNorm = this.kernels.dot(
          n * n,
          8 * squares[doublingCount].offset,
          8 * squares[doublingCount].offset,
        );
        if (squaredNorm < DECAY_TOLERANCE) return false;
        if (doublingCount === MAX_DOUBLINGS || !(squaredNorm < 1 / DECAY_TOLERANCE)) return true;
        for (const operation of steps[doublingCount].forward) operation();
      }
    };
    const runBackward = (): void => {
      for (let index = 0; index < doublingCount; index++) for (const operation of steps[index].backward) operation();
    };
    this.record(
      [
        this.createClearOperation(squares[0]),
        this.createAddOperation(squares[0], transition),
        this.createAddOperation(out, noise),
        runForward,
      ],
      [
        this.createClearOperation(adjoint),
        this.createAddOperation(adjoint, out.gradient, 0.5),
        this.createAddOperation(adjoint, out.gradient.transposed, 0.5),
        runBackward,
        this.createAddOperation(noise.gradient, adjoint),
        this.createClearOperation(temporary),
        this.createMultiplyOperation(temporary, transition, out),
        this.createMultiplyOperation(transition.gradient, adjoint, temporary, 2),
      ],
    );
    return out;
  }
}
