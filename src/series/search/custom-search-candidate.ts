import type { ReportedFit } from '../effects/coefficients.ts';
import type { Cells } from '../models/constraints.ts';
import { type CustomSearch, createPointMass, type EdgePosterior, type Estimate } from '../models/custom-search.ts';
import { selectMedianGraph } from '../posterior/edge-classification.ts';
import { Candidate } from './candidate.ts';

/** A candidate whose model provides a custom search, which is run once. */
export class CustomSearchCandidate extends Candidate {
  private searchPosterior?: EdgePosterior;
  private bestEstimate?: Estimate;

  private get customSearch(): CustomSearch {
    return this.model.customSearch as CustomSearch;
  }

  /** After a stopped search, the posterior is a point mass on the best graph. */
  get posterior(): EdgePosterior {
    return this.searchPosterior ?? createPointMass(this.fits.layout.n, this.best.cells);
  }

  override get isExhausted(): boolean {
    return true;
  }

  override get parameterCount(): number {
    return this.bestEstimate?.parameterCount ?? super.parameterCount;
  }

  /** Fits `cells`, or the best graph if `cells` violates the knowledge. */
  fitReportedGraph(cells: Cells): ReportedFit {
    const { fits, best } = this;
    const isBest = cells.join() === best.cells.join() || fits.constraints.computePenalty(cells) === Infinity;
    const support = isBest ? best.support : fits.getSupport(cells);
    const { parameters, errors, lags, features } = isBest
      ? (this.bestEstimate as Estimate)
      : this.customSearch.estimate(cells);
    return { cells: fits.getCells(support), support, parameters, standardErrors: errors, lags, features };
  }

  private recordGraph(cells: Cells): void {
    const { fits } = this;
    this.bestEstimate = this.customSearch.estimate(cells);
    const { parameters, deviance, penalty } = this.bestEstimate;
    fits.clearFits();
    fits.recordFit(fits.getSupport(cells), parameters, deviance, penalty);
  }

  override fitInitialGraph(): void {
    this.recordGraph(this.context.feasibleGraph);
  }

  override async runInitialSearch(reference?: Candidate): Promise<void> {
    const { fits, context } = this;
    const { run, feasibleGraph: start, effort } = context;
    const result = this.searchPosterior
      ? undefined
      : await run.runToCompletion(
          this.customSearch.search({
            fitter: fits,
            start,
            random: this.random,
            effort,
            bestOtherScore: reference?.best.score,
          }),
        );
    if (!result) return;
    this.searchPosterior = result.posterior;
    const medianGraph = selectMedianGraph(result.posterior, fits.layout.n);
    this.recordGraph(fits.constraints.computePenalty(medianGraph) < Infinity ? medianGraph : result.feasibleGraph);
  }

  override async runRandomRestarts(): Promise<void> {}

  override inheritFits(): Promise<void> {
    return this.runInitialSearch();
  }

  override async resumeSearch(): Promise<void> {}

  override async fitReversedEdges(): Promise<void> {}

  /** The custom search applies its own dispersion, so only the score changes. */
  override withDispersion(dispersion: number): Candidate {
    const successor = new CustomSearchCandidate(
      this.context,
      this.model,
      Math.min(dispersion, this.fits.inflation),
      dispersion,
    );
    const { support, parameters, deviance } = this.best;
    successor.fits.recordFit(support, parameters, deviance, this.bestEstimate?.penalty);
    successor.searchPosterior = this.searchPosterior;
    successor.bestEstimate = this.bestEstimate;
    successor.scoreOffset = (this.scoreOffset * this.fits.dispersion) / dispersion;
    return successor;
  }
}
