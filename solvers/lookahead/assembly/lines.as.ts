// The memory of the lookahead kernels. A line is one 64-bit set: the targets of the walks of one length from a node,
// or the sources of those to it. The lines of one length and direction form the block `2 · length + side`, where
// side 0 is outgoing, so `block ^ 1` is the transpose. The blocks of length `rate` hold the measured graph.

/** Its possible set is a node's siblings, and its unsatisfied set the bidirected edges without a common cause. */
export const FORK_BLOCK = 1;
export const CHILDREN_BLOCK = 2;
export const PARENTS_BLOCK = 3;

// Byte offsets in the 32-byte record of a line. The possible set is at offset 0. state.ts has the same layout.
export const CERTAIN = 8;
/** Certain walks that are not yet made of shorter certain walks. */
export const UNSATISFIED = 16;
/** The summed weight of the constraints that have their witnesses in this line, as of its last revision. */
export const WEIGHT_SUM = 24;
export const MIN_WIDTH = 28;
export const MAX_WIDTH = 29;

// Addresses, for at most 64 nodes at rate 8.
/** By witness count: the weight of a constraint. */
export const WEIGHTS: usize = 1024;
/** By 4-bit value: a vector with those lanes set. */
export const LANE_MASKS: usize = 3072;
/** By block: the set of nodes whose lines await revision. */
export const CHANGED: usize = 3328;
export const CANDIDATES: usize = 4096;
export const STATE: usize = 8192;
/** The walks that were assigned true and await propagation. Each is queued at most once. */
export const QUEUE: usize = 49152;
/** By line and bit: the summed weight of the constraints to which that bit is half of a witness. */
const SHARES: usize = 163840;
const SNAPSHOTS: usize = 458752;

export let size: i32 = 0;
/** The outgoing block of the measured graph. */
export let measuredBlock: i32 = 0;
let blockBytes: usize = 0;
let stateBytes: usize = 0;
/** Approximate count of word operations. */
let effort: i32 = 0;

/** Clears the state, and returns its address. */
export function configureLayout(nodeCount: i32, rate: i32): usize {
  size = nodeCount;
  measuredBlock = 2 * rate;
  blockBytes = (nodeCount as usize) << 5;
  stateBytes = ((measuredBlock + 2) as usize) * blockBytes;
  getSnapshot(0);
  // The weight is 1 at two witnesses. Witness counts are higher above rate 2, where a flatter curve selects better.
  for (let count = 1; count < 512; count++) {
    const ratio: f32 = 2 / (count as f32);
    store<f32>((count as usize) << 2, rate === 2 ? ratio * ratio * ratio : ratio * ratio, WEIGHTS);
  }
  for (let index: usize = 0; index < 64; index++)
    store<i32>(index << 2, -(((index >> 2) >> (index & 3)) & 1), LANE_MASKS);
  return STATE;
}

export function addEffort(amount: i32): void {
  effort += amount;
}

export function takeEffort(): i32 {
  const amount = effort;
  effort = 0;
  return amount;
}

export function toBit(node: i32): u64 {
  return (1 as u64) << (node as u64);
}

export function findLowestNode(nodes: u64): i32 {
  return ctz(nodes) as i32;
}

export function countNodes(nodes: u64): i32 {
  return popcnt(nodes) as i32;
}

export function getLine(block: i32, node: i32): usize {
  return STATE + (block as usize) * blockBytes + ((node as usize) << 5);
}

export function getPossible(block: i32, node: i32): u64 {
  return load<u64>(getLine(block, node));
}

export function getCertain(block: i32, node: i32): u64 {
  return load<u64>(getLine(block, node), CERTAIN);
}

export function getUnsatisfied(block: i32, node: i32): u64 {
  return load<u64>(getLine(block, node), UNSATISFIED);
}

export function getShares(block: i32, node: i32): usize {
  return SHARES + ((block as usize) << 14) + ((node as usize) << 8);
}

export function getWeight(witnessCount: i32): f32 {
  return load<f32>((witnessCount as usize) << 2, WEIGHTS);
}

/** The address of the snapshot at `index`. Grows the memory to hold it. */
export function getSnapshot(index: i32): usize {
  const address = SNAPSHOTS + (index as usize) * stateBytes;
  const missingPageCount = (((address + stateBytes) >> 16) as i32) + 1 - memory.size();
  if (missingPageCount > 0) memory.grow(missingPageCount);
  return address;
}

export function copyState(target: usize, source: usize): void {
  for (let offset = blockBytes, end = stateBytes; offset < end; offset += 32) {
    v128.store(target + offset, v128.load(source + offset));
    v128.store(target + offset, v128.load(source + offset, 16), 16);
  }
  effort += (stateBytes >> 5) as i32;
}
