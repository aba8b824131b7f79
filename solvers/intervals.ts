import type { Literal } from '../src/core/circuit.ts';
import { makeLiteral, Netlist, UNASSIGNED } from './netlist.ts';
import type { Oracle } from './oracle.ts';

/** After this many consecutive conflicts, the SAT solver checks whether the branch is satisfiable. */
const MAX_CONSECUTIVE_CONFLICTS = 8;
const EFFORT_PER_PAUSE = 150_000;

/** All models that agree with `values` outside `freeInputs`. Both refer to indices of `oracle.inputs`. */
export interface Interval {
  values: Uint8Array;
  freeInputs: number[];
}

interface Branch {
  literal: number;
  /** The netlist's `assignedCount` before the branch. */
  assignedCount: number;
  isFlipped: boolean;
}

/** Backtraces from `gate` to a literal of an unassigned input that contributes to making `gate` false. */
function backtraceLiteral({ starts, operands, values, inputCount }: Netlist, gate: number): number {
  let objective = makeLiteral(gate, false);
  while (objective >>> 1 >= inputCount) {
    let index = starts[objective >>> 1];
    while (values[operands[index]] !== UNASSIGNED) index++;
    objective = operands[index] ^ (objective & 1);
  }
  return objective;
}

function readInterval(netlist: Netlist, inputs: number[], interval: Interval): void {
  const { values } = netlist;
  if (interval.freeInputs.length > 0) interval.freeInputs = [];
  for (let index = 0; index < inputs.length; index++) {
    const input = inputs[index];
    interval.values[input] = (values[2 * input] + 1) >> 1;
    if (values[2 * input] === UNASSIGNED) interval.freeInputs.push(input);
  }
  netlist.effort += inputs.length;
}

/**
 * Partitions the models into disjoint intervals. Branches on inputs until no gate is unjustified, so each branch
 * excludes the earlier intervals without a blocking clause. An interval is valid until the generator resumes.
 */
export function* enumerateIntervals(
  oracle: Oracle,
  assumptions: readonly Literal[],
): Generator<Interval | undefined, void, undefined> {
  const netlist = new Netlist(oracle.circuit, oracle.inputs, assumptions);
  const interval: Interval = { values: new Uint8Array(netlist.inputCount), freeInputs: [] };
  const allInputs = netlist.residue.inputs;
  const branches: Branch[] = [];
  const toCircuitLiteral = ({ literal }: Branch): Literal => oracle.inputs[literal >>> 1] * (literal & 1 ? -1 : 1);
  /** The conjunction of the first `satisfiableDepth` branches is known to be satisfiable. */
  let satisfiableDepth = -1;
  let isModelGuided = false;
  let conflictCount = MAX_CONSECUTIVE_CONFLICTS;
  let lastWrittenInputs: number[] | undefined;

  let isConsistent = netlist.isConsistent;
  for (;;) {
    if (netlist.effort > EFFORT_PER_PAUSE) {
      netlist.effort = 0;
      yield;
    }
    if (conflictCount >= MAX_CONSECUTIVE_CONFLICTS && satisfiableDepth < branches.length) {
      // Backtrack to the first branch not known to be satisfiable, and follow the solver's model from there.
      conflictCount = 0;
      const backtrackMark = branches[++satisfiableDepth]?.assignedCount;
      if (backtrackMark !== undefined) {
        netlist.undo(backtrackMark);
        // The completed branches below had no model, so no interval is yielded twice.
        branches.length = satisfiableDepth;
        isConsistent = true;
      }
      isModelGuided =
        isConsistent && (yield* oracle.isSatisfiable([...assumptions, ...branches.map(toCircuitLiteral)]));
      isConsistent = isModelGuided;
    }
    if (isConsistent) {
      const { assignedCount } = netlist;
      const unjustifiedGate = netlist.findUnjustifiedGate();
      if (unjustifiedGate >= 0) {
        netlist.simplifyIfWorthwhile();
        let literal = backtraceLiteral(netlist, unjustifiedGate);
        if (isModelGuided) literal = makeLiteral(literal >>> 1, oracle.model[literal >>> 1] === 1);
        branches.push({ literal, assignedCount, isFlipped: false });
        isConsistent = netlist.assume(literal);
        if (!isConsistent) conflictCount++;
        continue;
      }
      // Within one residue, only its own inputs change.
      const { inputs } = netlist.residue;
      readInterval(netlist, inputs === lastWrittenInputs ? inputs : allInputs, interval);
      lastWrittenInputs = inputs;
      yield interval;
      satisfiableDepth = branches.length;
      isModelGuided = false;
      conflictCount = 0;
    }
    while (branches.at(-1)?.isFlipped) branches.pop();
    const branch = branches.at(-1);
    if (!branch) return;
    satisfiableDepth = Math.min(satisfiableDepth, branches.length - 1);
    netlist.undo(branch.assignedCount);
    branch.literal ^= 1;
    branch.isFlipped = true;
    isConsistent = netlist.assume(branch.literal);
    if (!isConsistent) conflictCount++;
  }
}
