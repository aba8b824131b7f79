import { greatest, least } from 'd3-array';
import type { Coroutine } from '../../core/coroutine.ts';
import { type Cells, cellsToMatrix } from '../models/constraints.ts';
import type { Estimate } from '../models/custom-search.ts';
import { type Parameters, type Support, sortAscending } from '../models/layout.ts';
import type { Model } from '../models/model.ts';
import { getSubmatrix, sumValues } from '../numeric/matrix.ts';
import type { Panel } from '../preprocessing/panel.ts';
import type { GraphFit, GraphFitter } from '../search/graph-fitter.ts';
import type { Proposal, QuadraticNeighborhood } from '../search/quadratic.ts';
import type { Coefficient, LagCoefficient } from '../types.ts';
import { computeSignGroups } from './signs.ts';

/** The reported graph, fitted under the chosen model. */
export interface ReportedFit {
  cells: Cells;
  support: Support;
  parameters: Parameters;
  standardErrors: Map<number, number | undefined>;
  /** Contains the inverse Hessian. */
  curvature?: Proposal;
  /** The terms of each parameter that is a sum over lags. */
  lags?: Map<number, LagCoefficient[]>;
  features?: Estimate['features'];
}

export const toReportedFit = ({ cells, support, parameters }: GraphFit): ReportedFit => ({
  cells,
  support,
  parameters,
  standardErrors: new Map(),
});

/** Fits the edges of `requestedCells` that the model can represent. `neighborhood` is centered on the best fit. */
export function* fitReportedGraph(
  fits: GraphFitter,
  neighborhood: QuadraticNeighborhood,
  requestedCells: Cells,
): Coroutine<ReportedFit> {
  const { layout } = fits;
  const best = neighborhood.fit;
  const cells = new Set(requestedCells);
  const retainedTerms = best.support.filter((index) => layout.getEdges(index).every((cell) => cells.has(cell)));
  const coveredCells = new Set(layout.getGraph(retainedTerms));
  const toggles = best.support.filter((index) => !retainedTerms.includes(index));
  for (const index of toggles) neighborhood.toggleParameter(index);
  const addedTerms: Support = [];
  for (const defaultTerm of fits.getSupport(requestedCells.filter((cell) => !coveredCells.has(cell)))) {
    // Several terms, such as those of different lags, may represent the same edge.
    const terms = neighborhood.candidates.filter(
      (index) => layout.getEdges(index).join() === String(layout.cells[defaultTerm]),
    );
    const term = least(terms, (index) => neighborhood.predictChange(undefined, index) + layout.penalties[index]);
    addedTerms.push(term ?? defaultTerm);
    if (term === undefined) continue;
    neighborhood.toggleParameter(term);
    toggles.push(term);
  }
  const support = sortAscending([...retainedTerms, ...addedTerms]);
  const standardErrors = new Map(
    [...neighborhood.included].map((index) => [index, neighborhood.getStandardError(index)]),
  );
  const curvature = neighborhood.createProposal();
  for (const index of toggles.reverse()) neighborhood.toggleParameter(index);
  const inverse = curvature.support.length === support.length ? curvature.inverseHessian : undefined;
  const fit =
    support.join() === best.support.join()
      ? { ...best, value: 0 }
      : yield* fits.minimizeObjective(support, best.parameters, { inverseHessian: inverse, maxSteps: 60 });
  if (fit.value === Infinity) return yield* fitReportedGraph(fits, neighborhood, best.cells);
  return { cells: fits.getCells(support), support, parameters: fit.parameters, standardErrors, curvature };
}

/** The standard error of the sum of `terms`, which are parameters of the reported fit. */
function computeSumError(
  { layout, dispersion }: GraphFitter,
  { curvature, standardErrors }: ReportedFit,
  terms: Support,
): number | undefined {
  if (terms.length === 1 || terms.some((index) => !standardErrors.get(index)))
    return terms.length === 1 ? standardErrors.get(terms[0]) : undefined;
  if (!curvature?.inverseHessian) return undefined;
  const parameters = [...layout.free, ...curvature.support];
  const covariances = getSubmatrix(
    parameters.length,
    curvature.inverseHessian,
    terms.map((index) => parameters.indexOf(index)),
  );
  const getScale = (position: number): number => layout.scales[terms[position % terms.length]];
  return Math.sqrt(
    2 *
      dispersion *
      sumValues(covariances.map((value, cell) => value * getScale(cell) * getScale(Math.floor(cell / terms.length)))),
  );
}

/** For each cell of the graph, the coefficient of its term with the largest z-score, summed over that term's lags. */
export function computeCoefficients(
  fits: GraphFitter,
  model: Model,
  { nodes, scales }: Panel,
  reported: ReportedFit,
): Map<number, Omit<Coefficient, 'edge'>> {
  const { layout, constraints } = fits;
  const { n } = layout;
  const { cells, support, parameters, standardErrors } = reported;
  const groups = computeSignGroups(cellsToMatrix(n, cells), model.graphRate ?? 1);
  const knownSignGroups = new Set(groups.filter((_, index) => constraints.signs[cells[index]] !== 0));
  const globalSign = chooseGlobalSign(fits, model, reported);
  const termsByCell = Map.groupBy(
    support.flatMap((index) => layout.getEdges(index).map((cell) => ({ cell, index }))),
    ({ cell }) => cell,
  );
  return new Map(
    cells.map((cell, position) => {
      const [from, to] = [Math.floor(cell / n), cell % n];
      const terms = termsByCell.get(cell)?.map(({ index }) => index) ?? [];
      const strongest = greatest(terms, (index) => Math.abs(parameters[index]) / layout.scales[index]);
      if (strongest === undefined) return [cell, { value: 0, standardized: 0 }];
      const getFactors = (index: number): number[] => layout.describeParameter(index).factors ?? [from];
      const factors = getFactors(strongest);
      const summed = terms.filter((index) => getFactors(index).join() === factors.join());
      const lags =
        reported.lags?.get(strongest) ??
        summed.map((index) => ({
          lag: layout.describeParameter(index).lag ?? 1,
          value: parameters[index],
          error: standardErrors.get(index),
        }));
      const count = model.timeUnit?.count ?? 1;
      const unit = factors.reduce((size, factor) => size / scales[factor], scales[to]) / count;
      const [sum, error] = [
        globalSign * sumValues(summed.map((index) => parameters[index])),
        computeSumError(fits, reported, summed),
      ];
      const delay = greatest(lags, ({ value }) => Math.abs(value))?.lag;
      const coefficient = {
        value: sum * unit,
        standardized: sum / count,
        error: error && error / count,
        valueError: error && error * unit,
        signGroup: knownSignGroups.has(groups[position]) ? undefined : groups[position],
        times: factors.length > 1 ? nodes[factors[factors[0] === from ? 1 : 0]] : undefined,
        delay: delay === 1 ? undefined : delay,
        lags:
          lags.length > 1
            ? lags.map((term) => ({ lag: term.lag, value: term.value * unit, error: term.error && term.error * unit }))
            : undefined,
      };
      return [cell, coefficient];
    }),
  );
}

/**
 * A global sign flip is unidentifiable at an even rate. By convention the self-loops have a positive sum, or else the
 * largest coefficient is positive.
 */
export function chooseGlobalSign(
  { layout, constraints: rules }: GraphFitter,
  { graphRate = 1 }: Model,
  { support, parameters, cells }: ReportedFit,
): number {
  if (graphRate % 2 === 1 || cells.some((cell) => rules.signs[cell] !== 0)) return 1;
  const selectValues = (predicate: (index: number) => unknown): number[] =>
    support.filter(predicate).map((index) => parameters[index]);
  const [largest = 1] = selectValues((index) => layout.cells[index] >= 0).sort((a, b) => Math.abs(b) - Math.abs(a));
  return Math.sign(sumValues(selectValues((index) => layout.isSelf[index])) || largest) || 1;
}
