/** The specification of one model parameter. */
export interface ParameterSpecification {
  /**
   * An `optional` parameter is zero unless it is in the support; a `self` is an optional parameter that maps to a
   * self-loop.
   */
  role: 'fixed' | 'free' | 'optional' | 'self';
  /** The default start value. */
  start: number;
  /** An approximate standard error, which is the optimiser's scale for the parameter. */
  scale: number;
  /** The standard deviation of a weak normal prior, which keeps an unidentified parameter finite. */
  priorDeviation: number;
  /** The prior's mean. Default 0. */
  priorMean?: number;
  /** The standard deviation of a random start about the prior's mean. Default: a random start keeps `start`. */
  startDeviation?: number;
  /** Added to the score if the parameter is nonzero. */
  penalty: number;
  /** The edges that it maps to, as `from * n + to`: at most two. */
  cells?: number[];
  /** The two variables whose product it multiplies. */
  factors?: number[];
  /** The lag in rows, if greater than one. */
  lag?: number;
}

/** A matrix of parameters. A block's values are transferred to the block of the same name in another model. */
export interface ParameterBlock {
  name: string;
  /** Without a name match, values are transferred from a block of the same kind that the new model lacks. */
  kind?: string;
  rows: number;
  columns: number;
  describeParameter(row: number, column: number): ParameterSpecification;
}

export type Parameters = Float64Array;

/** The indices of the included optional parameters, ascending. */
export type Support = number[];

export const sortAscending = (values: Iterable<number>): number[] => [...values].sort((a, b) => a - b);

/** A model's parameter blocks, concatenated into flat arrays. */
export class ParameterLayout {
  readonly n: number;
  readonly size: number;
  readonly free: number[] = [];
  readonly optional: number[] = [];
  readonly isSelf: Uint8Array;
  readonly starts: Float64Array;
  readonly scales: Float64Array;
  readonly priorMeans: Float64Array;
  readonly precisions: Float64Array;
  readonly startDeviations: Float64Array;
  readonly penalties: Float64Array;
  /** For each parameter, the first and second edge that it maps to; −1 for none. */
  readonly cells: Int32Array;
  readonly secondCells: Int32Array;
  /** For each edge, the first parameter that maps to that edge only; −1 if the model has none. */
  readonly parameterByCell: Int32Array;
  private readonly blocks: (ParameterBlock & { offset: number })[] = [];

  constructor(n: number, blocks: ParameterBlock[]) {
    let size = 0;
    for (const block of blocks) {
      this.blocks.push({ ...block, offset: size });
      size += block.rows * block.columns;
    }
    const createVector = (): Float64Array => new Float64Array(size);
    this.n = n;
    this.size = size;
    this.isSelf = new Uint8Array(size);
    [this.starts, this.scales, this.priorMeans] = [createVector(), createVector(), createVector()];
    [this.precisions, this.startDeviations, this.penalties] = [createVector(), createVector(), createVector()];
    [this.cells, this.secondCells] = [new Int32Array(size), new Int32Array(size)];
    this.parameterByCell = new Int32Array(n * n).fill(-1);
    for (const block of this.blocks) {
      for (let row = 0, index = block.offset; row < block.rows; row++)
        for (let column = 0; column < block.columns; column++)
          this.registerParameter(index++, block.describeParameter(row, column));
    }
  }

  private registerParameter(
    index: number,
    {
      role,
      start,
      scale,
      priorDeviation,
      priorMean = 0,
      startDeviation = 0,
      penalty,
      cells = [],
    }: ParameterSpecification,
  ): void {
    if (role !== 'fixed') (role === 'free' ? this.free : this.optional).push(index);
    this.isSelf[index] = Number(role === 'self');
    this.starts[index] = start;
    this.scales[index] = scale;
    this.priorMeans[index] = priorMean;
    this.precisions[index] = role === 'fixed' ? 0 : 1 / (priorDeviation * priorDeviation);
    this.startDeviations[index] = role === 'fixed' ? 0 : startDeviation;
    this.penalties[index] = penalty;
    this.cells[index] = cells[0] ?? -1;
    this.secondCells[index] = cells[1] ?? -1;
    if (cells.length === 1 && this.parameterByCell[cells[0]] < 0) this.parameterByCell[cells[0]] = index;
  }

  getOffset(name: string): number {
    return this.blocks.find((block) => block.name === name)?.offset as number;
  }

  describeParameter(index: number): ParameterSpecification {
    const block = this.blocks.findLast(({ offset }) => offset <= index) as ParameterBlock & { offset: number };
    return block.describeParameter(
      Math.floor((index - block.offset) / block.columns),
      (index - block.offset) % block.columns,
    );
  }

  /** The parameter of the same kind that maps to the reverse edge, or −1. */
  getReverseParameter(index: number): number {
    const { n, cells, secondCells } = this;
    const [from, to] = [Math.floor(cells[index] / n), cells[index] % n];
    if (cells[index] < 0 || from === to || secondCells[index] >= 0) return -1;
    const transposedIndex = index + (to - from) * (n - 1);
    return cells[transposedIndex] === to * n + from && secondCells[transposedIndex] < 0
      ? transposedIndex
      : this.parameterByCell[to * n + from];
  }

  getEdges(index: number): number[] {
    if (this.cells[index] < 0) return [];
    return this.secondCells[index] < 0 ? [this.cells[index]] : [this.cells[index], this.secondCells[index]];
  }

  /** The graph of `support`, as ascending cells. */
  getGraph(support: Support): number[] {
    return sortAscending(new Set(support.flatMap((index) => this.getEdges(index))));
  }

  /**
   * Copies into `start` the values of the blocks shared with `from`, and returns it; `undefined` if no block is shared.
   */
  transferValues(from: ParameterLayout, values: Parameters, start: Parameters): Parameters | undefined {
    let hasSharedBlock = false;
    const unmatchedBlocks = from.blocks.filter(
      (block) => block.kind && !this.blocks.some(({ name }) => name === block.name),
    );
    for (const { name, kind, rows, columns, offset } of this.blocks) {
      const sourceBlock =
        from.blocks.find((block) => block.name === name && block.columns === columns) ??
        unmatchedBlocks.find((block) => block.kind === kind);
      if (sourceBlock)
        start.set(
          values.subarray(sourceBlock.offset, sourceBlock.offset + Math.min(rows, sourceBlock.rows) * columns),
          offset,
        );
      hasSharedBlock ||= sourceBlock !== undefined;
    }
    return hasSharedBlock ? start : undefined;
  }
}
