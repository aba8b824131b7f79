import { assert, describe, expect, test } from 'vitest';
import { createSeededRandom } from '../../src/core/random.ts';
import { learn, score, simulate } from '../../src/index.ts';
import { getSpecificationKey, type ModelSpecification, type SelectionState } from '../../src/series/models/model.ts';
import { buildModel, FAMILIES } from '../../src/series/models/registry.ts';
import { getLagCount } from '../../src/series/models/state-space/model.ts';
import { prepareSample } from '../../src/series/preprocessing/prepare.ts';
import { createKalmanFilter } from './kalman.ts';

const createGraph = (nodes, edges) => ({ nodes: [...nodes], directed: edges.split(' ').map((edge) => [...edge]) });
const smallGraph = createGraph('ABC', 'AA BB CC AB BC AC');
const system = createGraph('ABCDEF', 'AA BB CC DD EE FF AB BC CD DE AE EF');
const namedModels = FAMILIES.flatMap((family) => family.models.map((model) => ({ ...model, family })));
const createSample = (series, options) =>
  prepareSample(series, { season: 'none', detrend: false, screen: false, ...options }).sample;

/**
 * False for the proposals that define no model: a mean over one step, lagged or moving-average effects above rate 1, and
 * colored noise in continuous time.
 */
function isWellDefined(specification: ModelSpecification): boolean {
  const { averaged, shocks, delayed, colored } = specification.components;
  if (colored && specification.rate === undefined) return false;
  return specification.rate === 1 ? !averaged : !shocks && !delayed;
}

/** The first five well-defined specifications that a family proposes for a model name. */
function proposeSpecifications({ family, name }: (typeof namedModels)[number], sample) {
  const ranking: ModelSpecification[] = [{ name: 'plain', rate: 2, components: {} }];
  const specifications = new Map<string, ModelSpecification>();
  const selectionState: SelectionState = {
    sample,
    ranking,
    requestedName: name,
    isExploratory: true,
    lacksSelfLoops: false,
    maxOmittedLag: 3,
    isEvaluated: (specification) => specifications.has(getSpecificationKey(specification)),
  };
  for (let iteration = 0; iteration < 3; iteration++)
    for (const specification of family.proposeModels(selectionState))
      specifications.set(getSpecificationKey(specification), specification);
  const wellDefined = [...specifications.values()].filter(isWellDefined);
  expect(wellDefined.length, `well-defined proposals for ${name}`).toBeGreaterThan(0);
  return wellDefined.slice(0, 5);
}

function buildRequiredModel(specification: ModelSpecification, sample) {
  const model = buildModel(specification, sample);
  assert(model, `buildModel returned undefined for ${getSpecificationKey(specification)}`);
  return model;
}

function createTestParameters({ layout }) {
  const random = createSeededRandom(5);
  const variableIndices = new Set([...layout.free, ...layout.optional]);
  return layout.starts.map((start, index) =>
    variableIndices.has(index) ? 0.8 * start + 0.1 * (random() - 0.5) : start,
  );
}

function expectTrueGradient(objective) {
  const parameters = createTestParameters(objective);
  const gradient = new Float64Array(parameters.length);
  expect(objective.computeDeviance(parameters, gradient)).toBeLessThan(Infinity);
  const computePerturbedDeviance = (index, step) =>
    objective.computeDeviance(parameters.with(index, parameters[index] + step), gradient.slice());
  for (const index of [...objective.layout.free, ...objective.layout.optional]) {
    const derivative = (computePerturbedDeviance(index, 1e-5) - computePerturbedDeviance(index, -1e-5)) / 2e-5;
    expect(Math.abs(derivative - gradient[index])).toBeLessThan(1e-4 * (1 + Math.abs(derivative)));
  }
}

describe.each(namedModels)('the model $name', (model) => {
  test.each([
    ['complete rows', {}, {}],
    ['missing cells and an input', { missing: 0.05 }, { inputs: ['A'] }],
  ])('has the gradient of its deviance, or is least squares, with %s', (_, simulationOptions, options) => {
    const sample = createSample(
      simulate(smallGraph, { ...model.example, samples: 600, ...simulationOptions }),
      options,
    );
    for (const builtModel of proposeSpecifications(model, sample).map((specification) =>
      buildRequiredModel(specification, sample),
    ))
      for (const objective of [
        builtModel.objective,
        builtModel.createExactObjective?.(),
        builtModel.createRefinedModel?.()?.objective,
      ])
        if (objective) expectTrueGradient(objective, sample);
  });

  const expectRecovery = async (options) => {
    const { nodes, best, fit } = await learn(simulate(system, { samples: 2000, seed: 1, ...model.example }), options);
    expect(fit.model).toBe(model.name);
    expect(score({ nodes, directed: best.directed }, system, { ignoreSelfLoops: true }).f1).toBeGreaterThan(0.9);
  };

  test('is selected by default for its example series, and recovers their graph', () => expectRecovery({}));
});

// Its marginal likelihood is checked in sampler.test.ts, and its coefficients in distributed-lag.test.ts.
test.each([
  ['auto', {}],
  ['distributed-lag', { missing: 0.05 }],
  ['instant', { uneven: 0.05 }],
])('the distributed-lag model recovers contemporaneous and lagged edges: model %s, %j', async (model, design) => {
  const { nodes, best, fit } = await learn(simulate(system, { rate: 1, instant: true, ...design }), { model });
  expect(fit.model).toBe('distributed-lag');
  expect(score({ nodes, directed: best.directed }, system, { ignoreSelfLoops: true }).f1).toBeGreaterThan(0.9);
});

describe('the deviance is that of a Kalman filter', () => {
  const [linearModels] = FAMILIES;
  const allComponents: ModelSpecification = {
    name: 'plain',
    rate: 3,
    components: { averaged: 1, noisy: 1, hidden: 2, momentary: 1, common: 1 },
  };
  const expectDevianceClose = (objective, parameters, reference) =>
    expect(objective.computeDeviance(parameters, parameters.slice()) / reference).toBeCloseTo(1, 3);

  test.each([...namedModels.filter(({ family }) => family === linearModels), { name: 'all components at once' }])(
    'on each window: $name',
    (model) => {
      const sample = createSample(simulate(smallGraph, { samples: 40, uneven: 0.15 }));
      for (const specification of model.family
        ? proposeSpecifications(model, sample).slice(0, 3)
        : [allComponents, { ...allComponents, name: 'continuous', rate: undefined }]) {
        const builtModel = buildRequiredModel(specification, sample);
        const parameters = createTestParameters(builtModel.objective);
        const runFilter = createKalmanFilter(builtModel, parameters, sample.panel);
        const { groups } = sample.getMoments(
          Math.max(...linearModels.models.map((component) => getLagCount(component, specification, sample))),
        );
        const rows = groups.flatMap(({ ends, gaps }) =>
          [...ends].map((end) => runFilter(end - gaps.length, end).at(-1)),
        );
        expect(rows).toHaveLength(sample.transitionCount);
        expectDevianceClose(
          builtModel.objective,
          parameters,
          rows.reduce((sum, deviance) => sum + deviance),
        );
      }
    },
  );

  test.each([{ rate: 1 }, { rate: 3, components: { momentary: 1 } }, { name: 'continuous' }])(
    'over the observed values: %j',
    (specification) => {
      const series = simulate(smallGraph, { samples: 60, missing: 0.25, uneven: 0.2 });
      for (const column of series.columns) column[0] ||= 0.5;
      const sample = createSample({ ...series, times: series.times });
      const builtModel = buildRequiredModel({ name: 'plain', components: {}, ...specification }, sample);
      const parameters = createTestParameters(builtModel.objective);
      const { gaps } = sample.panel;
      const end = gaps.indexOf(0, 1);
      expect(end).toBe(-1);
      const deviances = createKalmanFilter(builtModel, parameters, sample.panel)(0, gaps.length - 1).slice(1);
      expectDevianceClose(
        builtModel.createExactObjective(),
        parameters,
        deviances.reduce((sum, deviance) => sum + deviance),
      );
    },
  );
});
