// AssemblyScript. Selects the branching edge by lookahead. An edge is `from << 6 | to`. Only operations that IEEE 754
// fixes are used, so every engine makes the same choices.
import {
  addEffort,
  CANDIDATES,
  CHILDREN_BLOCK,
  copyState,
  countNodes,
  FORK_BLOCK,
  findLowestNode,
  getCertain,
  getLine,
  getPossible,
  getShares,
  getSnapshot,
  getUnsatisfied,
  getWeight,
  LANE_MASKS,
  measuredBlock,
  PARENTS_BLOCK,
  STATE,
  size,
  toBit,
} from './assembly/lines.as';
import {
  assignTrue,
  markAllChanged,
  propagate,
  resetPropagation,
  restrictLine,
  WEIGHT_SLOPE,
  weightIncrease,
} from './assembly/propagation.as';

export { configureLayout, takeEffort } from './assembly/lines.as';

const NO_EDGE = -1;
/** Below this estimated weight increase, assigning false to an edge forces no witness, and is not probed. */
const MIN_PROBED_INCREASE: f32 = 0.3;
/** After this many failed literals, the candidates are selected again. */
const MAX_FAILED_LITERALS = 5;

/** Snapshot 0 is reserved for probing. */
export function saveState(index: i32): void {
  copyState(getSnapshot(index + 1), STATE);
}

export function restoreState(index: i32): void {
  copyState(STATE, getSnapshot(index + 1));
  resetPropagation(false);
}

/** Assigns an edge and propagates. Returns false on a conflict, after which a state must be restored. */
export function assignEdge(edge: i32, isPresent: bool): bool {
  const from = edge >> 6;
  const to = edge & 63;
  const isConsistent = isPresent
    ? assignTrue(CHILDREN_BLOCK, from, to, true)
    : restrictLine(CHILDREN_BLOCK, from, ~toBit(to));
  return isConsistent && propagate();
}

/** Revises every line. Returns false on a conflict. */
export function propagateAll(): bool {
  markAllChanged();
  return propagate();
}

function getUnassignedChildren(node: i32): u64 {
  return getPossible(CHILDREN_BLOCK, node) & ~getCertain(CHILDREN_BLOCK, node);
}

function isUnassigned(edge: i32): bool {
  return (getUnassignedChildren(edge >> 6) & toBit(edge & 63)) !== 0;
}

export function countUnassignedEdges(): i32 {
  let count = 0;
  for (let node = 0; node < size; node++) count += countNodes(getUnassignedChildren(node));
  return count;
}

export function findUnassignedEdge(): i32 {
  for (let node = 0; node < size; node++)
    if (getUnassignedChildren(node)) return (node << 6) | findLowestNode(getUnassignedChildren(node));
  return NO_EDGE;
}

/** Whether the certain edges give the measured graph. */
export function isSatisfied(): bool {
  for (let node = 0; node < size; node++) {
    if (getUnsatisfied(FORK_BLOCK, node)) return false;
    for (let block = measuredBlock; block > PARENTS_BLOCK; block -= 2) if (getUnsatisfied(block, node)) return false;
  }
  return true;
}

/** Adds the weight of each constraint between `node` and `otherNodes` to the shares of its witnesses. */
function addShares(block: i32, node: i32, farBlock: i32, otherNodes: u64): void {
  const possible = getPossible(block, node);
  const start = getShares(block, node);
  const end = start + ((size as usize) << 2);
  const farLines = getLine(farBlock, 0);
  addEffort(countNodes(otherNodes) * (size >> 2));
  // Two constraints share each pass over the vectors.
  for (let remaining = otherNodes; remaining; remaining &= remaining - 1) {
    let first = possible & load<u64>(farLines + ((ctz(remaining) as usize) << 5));
    remaining &= remaining - 1;
    let second = remaining ? possible & load<u64>(farLines + ((ctz(remaining) as usize) << 5)) : 0;
    const firstWeight = f32x4.splat(getWeight(countNodes(first)));
    const secondWeight = f32x4.splat(getWeight(countNodes(second)));
    for (let address = start; address < end; address += 16, first >>= 4, second >>= 4) {
      const firstTerm = v128.and(firstWeight, v128.load(((first as usize) & 15) << 4, LANE_MASKS));
      const secondTerm = v128.and(secondWeight, v128.load(((second as usize) & 15) << 4, LANE_MASKS));
      v128.store(address, f32x4.add(v128.load(address), f32x4.add(firstTerm, secondTerm)));
    }
  }
}

function computeShares(): void {
  for (let block = CHILDREN_BLOCK; block < measuredBlock; block++) {
    for (let node = 0; node < size; node++) {
      for (let offset = 0; offset < size; offset += 4)
        v128.store(getShares(block, node) + ((offset as usize) << 2), f32x4.splat(0));
      let farBlock = PARENTS_BLOCK - (block & 1);
      for (let totalBlock = block + 2; totalBlock < measuredBlock + 2; totalBlock += 2, farBlock += 2)
        addShares(block, node, farBlock, getUnsatisfied(totalBlock, node));
      if (block === measuredBlock - 1) addShares(block, node, block, getUnsatisfied(FORK_BLOCK, node));
    }
  }
}

function getEdgeShare(from: i32, to: i32): f32 {
  return (
    load<f32>(getShares(CHILDREN_BLOCK, from) + ((to as usize) << 2)) +
    load<f32>(getShares(PARENTS_BLOCK, to) + ((from as usize) << 2))
  );
}

/** The number of walks that an edge excludes directly. */
function countExcludedWalks(from: i32, to: i32): i32 {
  return (
    countNodes(getPossible(CHILDREN_BLOCK, from) & ~getPossible(FORK_BLOCK, to)) +
    countNodes(getPossible(measuredBlock - 2, to) & ~getPossible(measuredBlock, from)) +
    countNodes(getPossible(measuredBlock - 1, from) & ~getPossible(measuredBlock + 1, to))
  );
}

/** Writes the `maxCount` best unassigned edges to `CANDIDATES` as (score, edge), best first. Returns their number. */
function preselectCandidates(maxCount: i32): i32 {
  let count = 0;
  let minScore: f32 = -1;
  for (let from = 0; from < size; from++) {
    addEffort(8 * countNodes(getUnassignedChildren(from)));
    for (let remaining = getUnassignedChildren(from); remaining; remaining &= remaining - 1) {
      const to = findLowestNode(remaining);
      const excludedCount = (countExcludedWalks(from, to) + 1) as f32;
      const score = getEdgeShare(from, to) * excludedCount * excludedCount;
      if (score <= minScore) continue;
      if (count < maxCount) count++;
      const lastAddress = CANDIDATES + (((count - 1) as usize) << 3);
      let address = lastAddress;
      for (; address > CANDIDATES && load<f32>(address - 8) < score; address -= 8)
        store<u64>(address, load<u64>(address - 8));
      store<f32>(address, score);
      store<i32>(address, (from << 6) | to, 4);
      if (count === maxCount) minScore = load<f32>(lastAddress);
    }
  }
  return count;
}

/** The weight increase that assigning `edge` causes, or -1 on a conflict. Restores snapshot 0. */
function probeEdge(edge: i32, isPresent: bool): f32 {
  resetPropagation(true);
  const increase = assignEdge(edge, isPresent) ? max<f32>(weightIncrease, 1e-9) : -1;
  restoreState(-1);
  return increase;
}

/**
 * Probes up to `maxCandidateCount` edges, at most 512, and assigns the failed literals. Returns the edge to branch on,
 * or `NO_EDGE` if the state is satisfied, or -2 on a conflict. A single candidate is returned without a probe.
 */
export function selectEdge(maxCandidateCount: i32): i32 {
  while (!isSatisfied()) {
    if (maxCandidateCount > 1 && !propagateAll()) return -2;
    if (isSatisfied()) break;
    computeShares();
    const candidateCount = preselectCandidates(maxCandidateCount);
    if (candidateCount === 0) return -2;
    if (maxCandidateCount === 1) return load<i32>(CANDIDATES, 4);
    saveState(-1);
    let bestEdge = NO_EDGE;
    let bestScore: f64 = -1;
    let failedCount = 0;
    for (let index = 0; index < candidateCount; index++) {
      const edge = load<i32>(CANDIDATES + ((index as usize) << 3), 4);
      if (!isUnassigned(edge)) continue;
      const trueIncrease = probeEdge(edge, true);
      let falseIncrease = WEIGHT_SLOPE * getEdgeShare(edge >> 6, edge & 63);
      if (trueIncrease >= 0 && falseIncrease > MIN_PROBED_INCREASE) falseIncrease = probeEdge(edge, false);
      if (trueIncrease < 0 || falseIncrease < 0) {
        if (!assignEdge(edge, trueIncrease >= 0)) return -2;
        saveState(-1);
        failedCount++;
        continue;
      }
      const score = (trueIncrease as f64) * (trueIncrease as f64) * (falseIncrease as f64);
      if (score <= bestScore) continue;
      bestScore = score;
      bestEdge = edge;
    }
    if (bestEdge !== NO_EDGE && failedCount < MAX_FAILED_LITERALS && isUnassigned(bestEdge) && !isSatisfied())
      return bestEdge;
  }
  return NO_EDGE;
}
