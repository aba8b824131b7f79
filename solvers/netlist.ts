import { findLowestBit } from '../src/core/bit-matrix.ts';
import type { Circuit, Literal } from '../src/core/circuit.ts';
import { IntList } from '../src/core/int-list.ts';
import { tuning } from './tuning.ts';

export const UNASSIGNED = 0;

/** Here a literal is `2 * node`, plus 1 if negated. */
export const makeLiteral = (node: number, value: boolean): number => 2 * node + (value ? 0 : 1);

/** The subcircuit that remains relevant while the first `assignedCount` assignments hold. */
interface Residue {
  assignedCount: number;
  /** The unassigned inputs. */
  inputs: number[];
  /** The unjustified gates and their transitive fan-in, in descending order. */
  gates: number[];
  /** Pairs of a literal and its `fanoutEnds` entry before this residue. */
  savedFanoutEnds: number[];
}

/**
 * The cone of influence of a circuit's requirements, with propagation and undo. Nodes are in topological order, inputs
 * first. A clause is a gate that must be false.
 *
 * A false gate with no false operand is unjustified. When no gate is unjustified, the unassigned inputs are free.
 */
export class Netlist {
  readonly inputCount: number;
  readonly nodeCount: number;
  /** The operands of a node lie from `starts[node]` to `starts[node + 1]`. */
  readonly starts: Int32Array;
  readonly operands: Int32Array;
  /** By literal: 1 true, -1 false, or `UNASSIGNED`. */
  readonly values: Int8Array;
  /** The number of assigned nodes, which is the length of the trail. */
  assignedCount = 0;
  /** False if unit propagation alone refutes the requirements. */
  readonly isConsistent: boolean;
  /** Approximate step count. */
  effort = 0;
  /** The literals made true, in order. */
  private readonly trail: Int32Array;
  private propagatedCount = 0;
  private unassignedInputCount: number;
  /** Bit set of the unjustified gates. */
  private readonly unjustified: Int32Array;
  private readonly falseOperandCounts: Int32Array;
  private readonly nonTrueOperandCounts: Int32Array;
  /** The gates that have a literal as an operand: `fanouts` from `fanoutStarts[literal]` to `fanoutEnds[literal]`. */
  private readonly fanoutStarts: Int32Array;
  private readonly fanoutEnds: Int32Array;
  private readonly fanouts: Int32Array;
  /** Stack of nested residues. The first is the whole netlist. */
  private readonly residues: Residue[];
  /** By node. All 0 except during `simplifyIfWorthwhile`. */
  private readonly relevanceFlags: Uint8Array;

  /** `inputs` are all the circuit's inputs but the constant. `assumptions` must hold too. */
  constructor(circuit: Circuit, inputs: readonly Literal[], assumptions: readonly Literal[]) {
    const ends = circuit.ends.data;
    const circuitOperands = circuit.operands.data;
    const clauses = new Int32Array(circuit.requirements.length + 2 * assumptions.length);
    clauses.set(circuit.requirements.getView());
    for (const [index, literal] of assumptions.entries()) clauses[circuit.requirements.length + 2 * index] = literal;

    const reachableFlags = new Uint8Array(circuit.variableCount + 1);
    for (let index = 0; index < clauses.length; index++) reachableFlags[Math.abs(clauses[index])] = 1;
    for (let gate = circuit.variableCount; gate > 0; gate--) {
      if (reachableFlags[gate])
        for (let index = ends[gate - 1]; index < ends[gate]; index++)
          reachableFlags[Math.abs(circuitOperands[index])] = 1;
    }

    const nodeByVariable = new Int32Array(circuit.variableCount + 1).fill(-1);
    const starts = new IntList();
    const operands = new IntList();
    const pushOperand = (literal: Literal): void =>
      operands.push(makeLiteral(nodeByVariable[Math.abs(literal)], literal > 0));
    for (const input of inputs) {
      nodeByVariable[input] = starts.length;
      starts.push(0);
    }
    for (let gate = 1; gate <= circuit.variableCount; gate++) {
      if (!reachableFlags[gate] || nodeByVariable[gate] >= 0) continue;
      nodeByVariable[gate] = starts.length;
      starts.push(operands.length);
      for (let index = ends[gate - 1]; index < ends[gate]; index++) pushOperand(circuitOperands[index]);
    }
    const firstClause = starts.length;
    for (let index = 0; index < clauses.length; index++) {
      starts.push(operands.length);
      for (; clauses[index] !== 0; index++) pushOperand(-clauses[index]);
    }
    this.inputCount = inputs.length;
    this.unassignedInputCount = inputs.length;
    this.nodeCount = starts.length;
    starts.push(operands.length);
    this.starts = starts.getView();
    this.operands = operands.getView();
    this.values = new Int8Array(2 * this.nodeCount);
    this.trail = new Int32Array(this.nodeCount);
    this.unjustified = new Int32Array((this.nodeCount + 31) >>> 5);
    this.falseOperandCounts = new Int32Array(this.nodeCount);
    this.nonTrueOperandCounts = new Int32Array(this.nodeCount);
    this.fanoutStarts = new Int32Array(2 * this.nodeCount + 1);
    this.fanouts = new Int32Array(operands.length);
    this.indexFanouts();
    this.fanoutEnds = this.fanoutStarts.slice(1);
    this.relevanceFlags = new Uint8Array(this.nodeCount);
    const gates: number[] = [];
    for (let gate = this.nodeCount - 1; gate >= this.inputCount; gate--) gates.push(gate);
    this.residues = [{ assignedCount: 0, inputs: [...inputs.keys()], gates, savedFanoutEnds: [] }];

    let isConsistent = true;
    for (let gate = this.inputCount; gate < this.nodeCount; gate++) {
      if (gate >= firstClause) this.enqueue(makeLiteral(gate, false));
      // The constant, and an empty clause, are gates without operands.
      if (this.nonTrueOperandCounts[gate] === 0 && !this.enqueue(makeLiteral(gate, true))) isConsistent = false;
    }
    this.isConsistent = this.propagate() && isConsistent;
  }

  get residue(): Residue {
    return this.residues[this.residues.length - 1];
  }

  isUnjustified(gate: number): boolean {
    return (this.unjustified[gate >>> 5] & (1 << gate)) !== 0;
  }

  /** Returns the first unjustified gate, or -1 if there is none. */
  findUnjustifiedGate(): number {
    const { unjustified } = this;
    this.effort += unjustified.length >>> 1;
    for (let word = 0; word < unjustified.length; word++)
      if (unjustified[word] !== 0) return (word << 5) | findLowestBit(unjustified[word]);
    return -1;
  }

  /** Assigns an unassigned literal and propagates. Returns false on a conflict. */
  assume(literal: number): boolean {
    this.enqueue(literal);
    return this.propagate();
  }

  /**
   * Detaches the gates outside the fan-in of all unjustified gates, until `undo` backtracks past this point. Runs only
   * once 40% of the residue's inputs are assigned, when propagation has cost about as much as this pass.
   */
  simplifyIfWorthwhile(): void {
    const { starts, operands, values, residue, relevanceFlags } = this;
    const { length } = residue.gates;
    if (length < tuning.minSimplifiedGates || this.unassignedInputCount > 0.6 * residue.inputs.length) return;
    const gates: number[] = [];
    for (const gate of residue.gates) {
      if (!relevanceFlags[gate] && !this.isUnjustified(gate)) continue;
      relevanceFlags[gate] = 1;
      gates.push(gate);
      for (let index = starts[gate]; index < starts[gate + 1]; index++)
        if (values[operands[index]] === UNASSIGNED) relevanceFlags[operands[index] >>> 1] = 1;
    }
    const inputs = residue.inputs.filter((input) => values[2 * input] === UNASSIGNED);
    const savedFanoutEnds: number[] = [];
    // Operands precede their gates, so a flag is cleared only after its last use.
    for (const node of [...inputs, ...gates.toReversed()]) {
      this.detachFanouts(2 * node, savedFanoutEnds);
      this.detachFanouts(2 * node + 1, savedFanoutEnds);
      relevanceFlags[node] = 0;
    }
    this.effort += 4 * length;
    this.residues.push({ assignedCount: this.assignedCount, inputs, gates, savedFanoutEnds });
  }

  /** Backtracks until the trail has `assignedCount` literals. */
  undo(assignedCount: number): void {
    while (this.residue.assignedCount > assignedCount) {
      const { assignedCount: start, savedFanoutEnds } = this.residues.pop() as Residue;
      this.unassign(start);
      for (let index = 0; index < savedFanoutEnds.length; index += 2)
        this.fanoutEnds[savedFanoutEnds[index]] = savedFanoutEnds[index + 1];
    }
    this.unassign(assignedCount);
  }

  private unassign(assignedCount: number): void {
    const { trail, values, fanouts, fanoutStarts, fanoutEnds, falseOperandCounts, nonTrueOperandCounts, unjustified } =
      this;
    while (this.assignedCount > assignedCount) {
      const literal = trail[--this.assignedCount];
      values[literal] = UNASSIGNED;
      values[literal ^ 1] = UNASSIGNED;
      if (literal < 2 * this.inputCount) this.unassignedInputCount++;
      unjustified[literal >>> 6] &= ~(1 << (literal >>> 1));
      if (this.assignedCount >= this.propagatedCount) continue;
      for (let index = fanoutStarts[literal]; index < fanoutEnds[literal]; index++)
        nonTrueOperandCounts[fanouts[index]]++;
      for (let index = fanoutStarts[literal ^ 1]; index < fanoutEnds[literal ^ 1]; index++) {
        const gate = fanouts[index];
        if (--falseOperandCounts[gate] === 0 && values[2 * gate] < 0) unjustified[gate >>> 5] |= 1 << gate;
      }
    }
    this.propagatedCount = assignedCount;
  }

  /** Moves the irrelevant fan-out gates of `literal` past `fanoutEnds[literal]`. */
  private detachFanouts(literal: number, savedFanoutEnds: number[]): void {
    const { fanouts, fanoutEnds, relevanceFlags } = this;
    let end = fanoutEnds[literal];
    for (let index = end - 1; index >= this.fanoutStarts[literal]; index--) {
      const gate = fanouts[index];
      if (relevanceFlags[gate]) continue;
      fanouts[index] = fanouts[--end];
      fanouts[end] = gate;
    }
    if (end < fanoutEnds[literal]) savedFanoutEnds.push(literal, fanoutEnds[literal]);
    fanoutEnds[literal] = end;
  }

  private indexFanouts(): void {
    const { starts, operands, fanoutStarts, fanouts } = this;
    for (let index = 0; index < operands.length; index++) fanoutStarts[operands[index]]++;
    for (let literal = 1; literal < fanoutStarts.length; literal++) fanoutStarts[literal] += fanoutStarts[literal - 1];
    for (let gate = this.nodeCount - 1; gate >= 0; gate--) {
      this.nonTrueOperandCounts[gate] = starts[gate + 1] - starts[gate];
      for (let index = starts[gate]; index < starts[gate + 1]; index++) fanouts[--fanoutStarts[operands[index]]] = gate;
    }
  }

  private enqueue(literal: number): boolean {
    if (this.values[literal] !== UNASSIGNED) return this.values[literal] > 0;
    this.values[literal] = 1;
    this.values[literal ^ 1] = -1;
    if (literal < 2 * this.inputCount) this.unassignedInputCount--;
    this.trail[this.assignedCount++] = literal;
    return true;
  }

  /** A false gate whose other operands are true needs its last one false. */
  private refuteLastOperand(gate: number): void {
    for (let index = this.starts[gate]; index < this.starts[gate + 1]; index++) {
      if (this.values[this.operands[index]] <= 0) {
        this.enqueue(this.operands[index] ^ 1);
        return;
      }
    }
  }

  private propagate(): boolean {
    const {
      trail,
      values,
      starts,
      operands,
      fanouts,
      fanoutStarts,
      fanoutEnds,
      falseOperandCounts,
      nonTrueOperandCounts,
      unjustified,
    } = this;
    let isConsistent = true;
    // A literal's counters are always updated in full, so that `undo` can reverse them.
    while (isConsistent && this.propagatedCount < this.assignedCount) {
      const literal = trail[this.propagatedCount++];
      const node = literal >>> 1;
      this.effort +=
        4 + fanoutEnds[literal] - fanoutStarts[literal] + fanoutEnds[literal ^ 1] - fanoutStarts[literal ^ 1];
      for (let index = fanoutStarts[literal ^ 1]; index < fanoutEnds[literal ^ 1]; index++) {
        const gate = fanouts[index];
        if (falseOperandCounts[gate]++ > 0) continue;
        unjustified[gate >>> 5] &= ~(1 << gate);
        if (!this.enqueue(2 * gate + 1)) isConsistent = false;
      }
      for (let index = fanoutStarts[literal]; index < fanoutEnds[literal]; index++) {
        const gate = fanouts[index];
        const nonTrueCount = --nonTrueOperandCounts[gate];
        if (nonTrueCount === 0 && !this.enqueue(2 * gate)) isConsistent = false;
        if (nonTrueCount === 1 && values[2 * gate] < 0 && falseOperandCounts[gate] === 0) this.refuteLastOperand(gate);
      }
      if (literal & 1) {
        if (node < this.inputCount || falseOperandCounts[node] > 0) continue;
        unjustified[node >>> 5] |= 1 << node;
        if (nonTrueOperandCounts[node] === 1) this.refuteLastOperand(node);
      } else if (nonTrueOperandCounts[node] > 0) {
        for (let index = starts[node]; index < starts[node + 1]; index++)
          if (!this.enqueue(operands[index])) isConsistent = false;
      }
    }
    return isConsistent;
  }
}
