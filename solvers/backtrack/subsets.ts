/** A set of indices as a linked list: its largest index and the set of the others. The empty set has no `prefix`. */
export interface Subset {
  cost: number;
  lastIndex: number;
  prefix?: Subset;
}

function pushHeap(heap: Subset[], subset: Subset): void {
  let index = heap.length;
  for (; index > 0 && heap[(index - 1) >>> 1].cost > subset.cost; index = (index - 1) >>> 1)
    heap[index] = heap[(index - 1) >>> 1];
  heap[index] = subset;
}

function popHeap(heap: Subset[]): Subset {
  const minSubset = heap[0];
  const lastSubset = heap.pop() as Subset;
  let index = 0;
  for (let child = 1; child < heap.length; index = child, child = 2 * index + 1) {
    if (child + 1 < heap.length && heap[child + 1].cost < heap[child].cost) child++;
    if (heap[child].cost >= lastSubset.cost) break;
    heap[index] = heap[child];
  }
  if (heap.length > 0) heap[index] = lastSubset;
  return minSubset;
}

/** Yields all subsets of ascending `costs` in order of sum. Successors append the next index, or replace the last. */
export function* enumerateSubsetsByCost(costs: number[]): Generator<Subset> {
  const heap: Subset[] = [{ cost: 0, lastIndex: -1 }];
  while (heap.length > 0) {
    const subset = popHeap(heap);
    yield subset;
    const lastIndex = subset.lastIndex + 1;
    if (lastIndex === costs.length) continue;
    for (const prefix of [subset, subset.prefix])
      if (prefix) pushHeap(heap, { cost: prefix.cost + costs[lastIndex], lastIndex, prefix });
  }
}
