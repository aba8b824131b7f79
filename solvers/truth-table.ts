import { countBits } from '../src/core/bit-matrix.ts';
import { type Netlist, UNASSIGNED } from './netlist.ts';

/** Up to this many inputs, bit-parallel evaluation of a component (32 assignments per word) is cheaper than branching. */
export const MAX_TABLE_INPUTS = 11;

const LOW_COLUMNS = [0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00, 0xffff0000];
const WORDS_PER_COLUMN = 2 ** (MAX_TABLE_INPUTS - 5);

export class TruthTable {
  private readonly netlist: Netlist;
  /** By node: the offset of its column in `columns`. */
  private readonly columnOffsets: Int32Array;
  /** The column of the satisfying rows, then one column per input, then the columns of gates. */
  private columns = new Int32Array(WORDS_PER_COLUMN * (MAX_TABLE_INPUTS + 1));

  constructor(netlist: Netlist) {
    this.netlist = netlist;
    this.columnOffsets = new Int32Array(netlist.nodeCount);
    for (let input = 0; input < MAX_TABLE_INPUTS; input++) {
      for (let word = 0; word < WORDS_PER_COLUMN; word++) {
        this.columns[(input + 1) * WORDS_PER_COLUMN + word] =
          input < 5 ? LOW_COLUMNS[input] : -((word >>> (input - 5)) & 1);
      }
    }
  }

  /** Counts the models of a component whose first `inputCount` nodes are inputs. Fills `marginals` if present. */
  countModels(componentNodes: Int32Array, inputCount: number, marginals?: Float64Array): number {
    const { starts, operands, values } = this.netlist;
    const { columnOffsets } = this;
    const wordsPerRow = 1 << Math.max(0, inputCount - 5);
    let nextOffset = WORDS_PER_COLUMN * (MAX_TABLE_INPUTS + 1);
    if (this.columns.length < nextOffset + wordsPerRow * componentNodes.length) {
      const grownColumns = new Int32Array(2 * (nextOffset + wordsPerRow * componentNodes.length));
      grownColumns.set(this.columns);
      this.columns = grownColumns;
    }
    const { columns } = this;
    for (let word = 0; word < wordsPerRow; word++) columns[word] = inputCount >= 5 ? -1 : ~(-1 << (1 << inputCount));
    for (let index = 0; index < inputCount; index++)
      columnOffsets[componentNodes[index]] = (index + 1) * WORDS_PER_COLUMN;
    for (let index = inputCount; index < componentNodes.length; index++) {
      const gate = componentNodes[index];
      let accumulator = -1;
      let accumulatorMask = 0;
      for (let operand = starts[gate]; operand < starts[gate + 1]; operand++) {
        const literal = operands[operand];
        if (values[literal] !== UNASSIGNED) continue;
        // An offset is stored as ~offset if the gate is the negation of that column.
        const signedOffset = columnOffsets[literal >>> 1];
        const negationMask = (signedOffset >> 31) ^ -(literal & 1);
        const column = signedOffset ^ (signedOffset >> 31);
        if (accumulator >= 0) {
          for (let word = 0; word < wordsPerRow; word++)
            columns[nextOffset + word] =
              (columns[accumulator + word] ^ accumulatorMask) & (columns[column + word] ^ negationMask);
        }
        accumulatorMask = accumulator >= 0 ? 0 : negationMask;
        accumulator = accumulator >= 0 ? nextOffset : column;
      }
      if (values[2 * gate] === UNASSIGNED) {
        columnOffsets[gate] = accumulator ^ accumulatorMask;
        if (accumulator === nextOffset) nextOffset += wordsPerRow;
      } else
        for (let word = 0; word < wordsPerRow; word++)
          columns[word] &= ~(columns[accumulator + word] ^ accumulatorMask);
    }
    this.netlist.effort += (wordsPerRow * componentNodes.length) >>> 1;
    const modelCount = this.countSatisfyingRows(0, wordsPerRow);
    if (marginals)
      for (let index = 0; index < inputCount; index++)
        marginals[index] =
          modelCount && this.countSatisfyingRows((index + 1) * WORDS_PER_COLUMN, wordsPerRow) / modelCount;
    return modelCount;
  }

  private countSatisfyingRows(column: number, wordsPerRow: number): number {
    let rowCount = 0;
    for (let word = 0; word < wordsPerRow; word++)
      rowCount += countBits(this.columns[word] & this.columns[column + word]);
    return rowCount;
  }
}
