// A reference implementation of the linear models from their definitions: a Kalman filter on ml-matrix.
import { determinant, inverse, Matrix } from 'ml-matrix';

const CONTINUOUS_STEPS_PER_ROW = 16;
const BASELINE_PERSISTENCE = 0.99;

/** One step of the full state, with its measurement noise. Parameters are read by the names of their blocks. */
function buildSystem({ specification, objective: { layout } }, parameters) {
  const { n } = layout;
  const { rate, components } = specification;
  const rateLabel = rate ? `rate ${rate}` : 'continuous time';
  const readBlock = (name, rowCount, columnCount = n) =>
    Matrix.from1DArray(
      rowCount,
      columnCount,
      parameters.slice(layout.getOffset(name)).slice(0, rowCount * columnCount),
    );
  const [confounderCount, extraLagCount] = [components.hidden ?? 0, components.delayed ?? 0];
  const filterCount = components.colored ?? 0;
  const size =
    n + confounderCount + (filterCount + extraLagCount + (components.shocks ?? 0) + (components.wandering ?? 0)) * n;
  let [step, noise] = [Matrix.zeros(size, size), Matrix.zeros(size, size)];
  step.setSubMatrix(readBlock(`coefficients, ${rateLabel}`, n).transpose(), 0, 0);
  const independentNoise = Matrix.diag(readBlock(`noise, ${rateLabel}`, 1).exp().to1DArray());
  const getSharedCovariance = (name, count) =>
    count ? readBlock(name, count).transpose().mmul(readBlock(name, count)) : Matrix.zeros(n, n);
  noise.setSubMatrix(independentNoise.add(getSharedCovariance('momentary effects', components.momentary)), 0, 0);
  if (filterCount) {
    // The noise passes through one first-order filter after another. No tested model has confounders or lags as well.
    const poles = readBlock('noise poles', filterCount);
    noise = Matrix.zeros(size, size).setSubMatrix(noise.subMatrix(0, n - 1, 0, n - 1), size - n, size - n);
    for (let filter = 0; filter < filterCount; filter++) {
      step.setSubMatrix(Matrix.eye(n), filter * n, (filter + 1) * n);
      step.setSubMatrix(Matrix.diag(poles.getRow(filter)), (filter + 1) * n, (filter + 1) * n);
    }
  }
  const observation = Matrix.eye(n, size);
  if (components.wandering) {
    // Each measurement is the sum of its variable and a first-order baseline.
    const pole = rate ? BASELINE_PERSISTENCE ** (1 / rate) : Math.log(BASELINE_PERSISTENCE);
    const variances = Matrix.diag(readBlock('baseline variances', 1).exp().to1DArray());
    step.setSubMatrix(Matrix.eye(n).mul(pole), size - n, size - n);
    noise.setSubMatrix(variances.mul(rate ? 1 - pole ** 2 : -2 * pole), size - n, size - n);
    observation.setSubMatrix(Matrix.eye(n), 0, size - n);
  }
  if (confounderCount) {
    step.setSubMatrix(readBlock('lasting effects', confounderCount).transpose(), 0, n);
    step.setSubMatrix(
      Matrix.diag(readBlock(`persistence of causes, ${rateLabel}`, confounderCount, 1).to1DArray()),
      n,
      n,
    );
    noise.setSubMatrix(Matrix.eye(confounderCount), n, n);
  }
  if (extraLagCount)
    step.setSubMatrix(readBlock('delayed effects', extraLagCount * n).transpose(), 0, n + confounderCount);
  for (let lag = 0; lag < extraLagCount; lag++)
    step.setSubMatrix(Matrix.eye(n), n + confounderCount + lag * n, lag && confounderCount + lag * n);
  for (let to = 0; components.shocks && to < n; to++) {
    for (let from = 0; from < n; from++) {
      if (from !== to) step.set(to, size - n + from, step.get(to, from)).set(to, from, 0);
      const innovationCovariance = noise.get(to, from);
      noise
        .set(to, size - n + from, innovationCovariance)
        .set(size - n + to, from, innovationCovariance)
        .set(size - n + to, size - n + from, innovationCovariance);
    }
  }
  if (!rate) {
    const timeStep = 1 / CONTINUOUS_STEPS_PER_ROW / 2 ** 16;
    [step, noise] = [Matrix.eye(size).add(step.mul(timeStep)), noise.mul(timeStep)];
    for (let doubling = 0; doubling < 16; doubling++)
      [step, noise] = [step.mmul(step), step.mmul(noise).mmul(step.transpose()).add(noise)];
  }
  const measurementNoise = getSharedCovariance('disturbances', components.common);
  if (components.noisy) measurementNoise.add(Matrix.diag(readBlock('measurement noise', 1).exp().to1DArray()));
  return { step, noise, observation, measurementNoise, steps: rate ?? CONTINUOUS_STEPS_PER_ROW };
}

/**
 * Returns a function that filters from the stationary state at row `first` to row `last`, and returns each row's
 * deviance.
 */
export function createKalmanFilter(model, parameters, { nodes, rows, gaps }) {
  const n = nodes.length;
  const { step, noise, observation, measurementNoise, steps } = buildSystem(model, parameters);
  const size = step.rows;
  // The state is followed by the mean of its last steps, or by its copy.
  const createStep = (carryWeight, weight) => {
    const loading = Matrix.eye(size + n, size).setSubMatrix(Matrix.mul(observation, weight), size, 0);
    const transition = Matrix.zeros(size + n, size + n).setSubMatrix(loading.mmul(step), 0, 0);
    return [
      transition.setSubMatrix(Matrix.eye(n).mul(carryWeight), size, size),
      loading.mmul(noise).mmul(loading.transpose()),
    ];
  };
  const [firstStep, laterStep] = model.specification.components.averaged
    ? [createStep(0, 1 / steps), createStep(1, 1 / steps)]
    : [createStep(0, 1), createStep(0, 1)];
  const predictState = ([mean, covariance], gap) => {
    for (let remainingSteps = gap * steps; remainingSteps > 0; remainingSteps--) {
      const [transition, processNoise] = remainingSteps < steps ? laterStep : firstStep;
      [mean, covariance] = [
        transition.mmul(mean),
        transition.mmul(covariance).mmul(transition.transpose()).add(processNoise),
      ];
    }
    return [mean, covariance];
  };
  const burnInRows = model.specification.components.wandering ? 600 : 60;
  const stationary = predictState([Matrix.zeros(size + n, 1), Matrix.zeros(size + n, size + n)], burnInRows);
  return (first, last) => {
    let [mean, covariance] = stationary;
    const deviances = [];
    for (let row = first; row <= last; row++) {
      if (row > first) [mean, covariance] = predictState([mean, covariance], gaps[row]);
      const observedNodes = [...nodes.keys()].filter((node) => !Number.isNaN(rows[row * n + node]));
      const stateIndices = observedNodes.map((node) => size + node);
      const residual = Matrix.columnVector(
        observedNodes.map((node) => rows[row * n + node] - mean.get(size + node, 0)),
      );
      const innovationCovariance = covariance
        .selection(stateIndices, stateIndices)
        .add(measurementNoise.selection(observedNodes, observedNodes));
      const gain = covariance.subMatrixColumn(stateIndices).mmul(inverse(innovationCovariance));
      deviances.push(
        Math.log(determinant(innovationCovariance)) +
          residual.transpose().mmul(inverse(innovationCovariance)).mmul(residual).get(0, 0),
      );
      mean = mean.clone().add(gain.mmul(residual));
      covariance = covariance.clone().sub(gain.mmul(covariance.subMatrixRow(stateIndices)));
    }
    return deviances;
  };
}
