// Unit propagation on the lines: the chain, fork and witness rules, and the degree bounds. Each function that returns
// a Boolean returns false on a conflict.
import {
  addEffort,
  CERTAIN,
  CHANGED,
  CHILDREN_BLOCK,
  countNodes,
  FORK_BLOCK,
  findLowestNode,
  getCertain,
  getLine,
  getPossible,
  getShares,
  getUnsatisfied,
  getWeight,
  MAX_WIDTH,
  MIN_WIDTH,
  measuredBlock,
  PARENTS_BLOCK,
  QUEUE,
  size,
  toBit,
  UNSATISFIED,
  WEIGHT_SUM,
} from './lines.as';

/** The relative increase of a constraint's weight when it loses one witness, for typical witness counts. */
export const WEIGHT_SLOPE: f32 = 0.7;

let queueEnd: usize = QUEUE;
/**
 * A probe does not revise the transposed lines, each of which loses one bit. It estimates their weight increase from
 * the shares, which makes it several times as fast.
 */
let isProbing = false;
/** The increase of the total constraint weight since `resetPropagation`. */
export let weightIncrease: f32 = 0;

export function resetPropagation(shouldProbe: bool): void {
  queueEnd = QUEUE;
  isProbing = shouldProbe;
  weightIncrease = 0;
  for (let block = CHILDREN_BLOCK; block < measuredBlock; block++) store<u64>((block as usize) << 3, 0, CHANGED);
}

function markChanged(block: i32, nodes: u64): void {
  const offset = (block as usize) << 3;
  store<u64>(offset, load<u64>(offset, CHANGED) | nodes, CHANGED);
}

export function markAllChanged(): void {
  for (let block = CHILDREN_BLOCK; block < measuredBlock; block++)
    markChanged(block, (-1 as u64) >> ((64 - size) as u64));
}

function removeWalks(block: i32, node: i32, removed: u64): bool {
  const line = getLine(block, node);
  if (removed & load<u64>(line, CERTAIN)) return false;
  store<u64>(line, load<u64>(line) ^ removed);
  markChanged(block, toBit(node));
  if (!isProbing) markChanged(block ^ 1, removed);
  const transposedLines = getLine(block ^ 1, 0);
  const transposedShares = getShares(block ^ 1, 0) + ((node as usize) << 2);
  let removedShare: f32 = 0;
  for (let remaining = removed; remaining; remaining &= remaining - 1) {
    const otherNode = ctz(remaining) as usize;
    const transposedLine = transposedLines + (otherNode << 5);
    store<u64>(transposedLine, load<u64>(transposedLine) & ~toBit(node));
    removedShare += load<f32>(transposedShares + (otherNode << 8));
  }
  weightIncrease += WEIGHT_SLOPE * removedShare;
  return true;
}

export function restrictLine(block: i32, node: i32, mask: u64): bool {
  const removed = getPossible(block, node) & ~mask;
  return removed === 0 || removeWalks(block, node, removed);
}

/** `isSatisfied` means that the walk consists of shorter certain walks. An edge needs none. */
export function assignTrue(block: i32, node: i32, otherNode: i32, isSatisfied: bool): bool {
  const line = getLine(block, node);
  const transposedLine = getLine(block ^ 1, otherNode);
  if (load<u64>(line, CERTAIN) & toBit(otherNode)) return true;
  if (!(load<u64>(line) & toBit(otherNode))) return false;
  store<u64>(line, load<u64>(line, CERTAIN) | toBit(otherNode), CERTAIN);
  store<u64>(transposedLine, load<u64>(transposedLine, CERTAIN) | toBit(node), CERTAIN);
  const side = block & 1;
  if (!isSatisfied && block > PARENTS_BLOCK) {
    store<u64>(line, load<u64>(line, UNSATISFIED) | toBit(otherNode), UNSATISFIED);
    store<u64>(transposedLine, load<u64>(transposedLine, UNSATISFIED) | toBit(node), UNSATISFIED);
    for (let shorterBlock = CHILDREN_BLOCK + side; shorterBlock < block; shorterBlock += 2) {
      markChanged(shorterBlock, toBit(node));
      markChanged(shorterBlock ^ 1, toBit(otherNode));
    }
  }
  store<i32>(queueEnd, ((block - side) << 12) | (side ? (otherNode << 6) | node : (node << 6) | otherNode));
  queueEnd += 4;
  return true;
}

function markSatisfied(block: i32, transposedBlock: i32, node: i32, otherNodes: u64): void {
  const line = getLine(block, node);
  let satisfied = load<u64>(line, UNSATISFIED) & otherNodes;
  store<u64>(line, load<u64>(line, UNSATISFIED) ^ satisfied, UNSATISFIED);
  for (; satisfied; satisfied &= satisfied - 1) {
    const transposedLine = getLine(transposedBlock, findLowestNode(satisfied));
    store<u64>(transposedLine, load<u64>(transposedLine, UNSATISFIED) & ~toBit(node), UNSATISFIED);
  }
}

/** Concatenates the walk from `node` to `otherNode` with each walk from `otherNode`. */
function applyChainRule(block: i32, node: i32, otherNode: i32): bool {
  let extensionBlock = CHILDREN_BLOCK + (block & 1);
  for (let totalBlock = block + 2; totalBlock < measuredBlock + 2; totalBlock += 2, extensionBlock += 2) {
    if (!restrictLine(extensionBlock, otherNode, getPossible(totalBlock, node))) return false;
    const ends = getCertain(extensionBlock, otherNode);
    markSatisfied(totalBlock, totalBlock ^ 1, node, ends);
    if (totalBlock >= measuredBlock) break;
    for (let remaining = ends & ~getCertain(totalBlock, node); remaining; remaining &= remaining - 1)
      if (!assignTrue(totalBlock, node, findLowestNode(remaining), true)) return false;
  }
  const certain = getCertain(block, node);
  const slack = (load<u8>(getLine(block, node), MAX_WIDTH) as i32) - countNodes(certain);
  return slack > 0 || (slack === 0 && restrictLine(block, node, certain));
}

/** Two walks of one length out of a node make their ends siblings. */
function applyForkRule(block: i32, from: i32, to: i32): bool {
  markSatisfied(FORK_BLOCK, FORK_BLOCK, to, getCertain(block, from));
  return restrictLine(block, from, getPossible(FORK_BLOCK, to));
}

/** The weight of a bidirected edge, from its common causes at all lengths, or -1 on a conflict. Assigns a unique one. */
function reviseFork(node: i32, otherNode: i32): f32 {
  let witnessCount = 0;
  let witnessBlock = 0;
  let witness = 0;
  for (let block = PARENTS_BLOCK; block < measuredBlock; block += 2) {
    const witnesses = getPossible(block, node) & getPossible(block, otherNode);
    if (!witnesses) continue;
    witnessCount += countNodes(witnesses);
    witnessBlock = block;
    witness = findLowestNode(witnesses);
  }
  if (witnessCount > 1) return getWeight(witnessCount);
  if (witnessCount === 0) return -1;
  return assignTrue(witnessBlock, node, witness, false) && assignTrue(witnessBlock, otherNode, witness, false) ? 0 : -1;
}

/**
 * The summed weight of the constraints between `node` and `otherNodes`, whose witnesses are the intersections of a line
 * in `block` with those in `farBlock`, or -1 on a conflict. Assigns unique witnesses.
 */
function reviseConstraints(block: i32, node: i32, farBlock: i32, otherNodes: u64): f32 {
  const possible = getPossible(block, node);
  const farLines = getLine(farBlock, 0);
  let weightSum: f32 = 0;
  addEffort(2 * countNodes(otherNodes) + 16);
  for (let remaining = otherNodes; remaining; remaining &= remaining - 1) {
    const otherNode = findLowestNode(remaining);
    const witnesses = possible & load<u64>(farLines + ((otherNode as usize) << 5));
    const witnessCount = countNodes(witnesses);
    if (witnessCount > 1) weightSum += getWeight(witnessCount);
    else if (farBlock === block) {
      const weight = reviseFork(node, otherNode);
      if (weight < 0) return -1;
      weightSum += weight;
    } else {
      if (witnessCount === 0) return -1;
      const witness = findLowestNode(witnesses);
      if (!assignTrue(block, node, witness, false) || !assignTrue(farBlock, otherNode, witness, false)) return -1;
    }
  }
  return weightSum;
}

function reviseLine(block: i32, node: i32): bool {
  const line = getLine(block, node);
  const side = block & 1;
  const possible = load<u64>(line);
  const slack = countNodes(possible) - (load<u8>(line, MIN_WIDTH) as i32);
  if (slack < 0) return false;
  if (slack === 0) {
    for (let remaining = possible & ~load<u64>(line, CERTAIN); remaining; remaining &= remaining - 1)
      if (!assignTrue(block, node, findLowestNode(remaining), false)) return false;
  }
  // A line restricts the lines of the certain intermediate nodes of its walks.
  for (let firstBlock = CHILDREN_BLOCK + side; firstBlock < block; firstBlock += 2) {
    for (let middles = getCertain(firstBlock, node); middles; middles &= middles - 1)
      if (!restrictLine(block - firstBlock + side, findLowestNode(middles), possible)) return false;
  }
  let weightSum: f32 = 0;
  let farBlock = PARENTS_BLOCK - side;
  for (let totalBlock = block + 2; totalBlock < measuredBlock + 2; totalBlock += 2, farBlock += 2) {
    const weight = reviseConstraints(block, node, farBlock, getUnsatisfied(totalBlock, node));
    if (weight < 0) return false;
    weightSum += weight;
  }
  // Most common causes are at the greatest length, so the bidirected edges are revised with that line.
  if (block === measuredBlock - 1) {
    const weight = reviseConstraints(block, node, block, getUnsatisfied(FORK_BLOCK, node));
    if (weight < 0) return false;
    weightSum += weight;
  }
  weightIncrease += max<f32>(weightSum - load<f32>(line, WEIGHT_SUM), 0);
  store<f32>(line, weightSum, WEIGHT_SUM);
  return true;
}

export function propagate(): bool {
  let block = CHILDREN_BLOCK;
  for (let cleanBlockCount = 0; cleanBlockCount < measuredBlock - CHILDREN_BLOCK;) {
    while (queueEnd > QUEUE) {
      queueEnd -= 4;
      const walk = load<i32>(queueEnd);
      const walkBlock = walk >> 12;
      const from = (walk >> 6) & 63;
      const to = walk & 63;
      addEffort(100);
      if (!applyForkRule(walkBlock, from, to)) return false;
      if (!applyChainRule(walkBlock, from, to) || !applyChainRule(walkBlock + 1, to, from)) return false;
    }
    const changed = load<u64>((block as usize) << 3, CHANGED);
    if (changed) {
      store<u64>((block as usize) << 3, changed & (changed - 1), CHANGED);
      if (!reviseLine(block, findLowestNode(changed))) return false;
      cleanBlockCount = 0;
    } else {
      cleanBlockCount++;
      block = block + 1 < measuredBlock ? block + 1 : CHILDREN_BLOCK;
    }
  }
  return true;
}
