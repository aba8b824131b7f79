/** A coroutine that competes for pauses. It yields `undefined` to pause, and may yield items in between. */
export interface Task<Item> {
  coroutine: Generator<Item | undefined, unknown, undefined>;
  /** The task's current weight, given the pauses that it has used. At 0 it is suspended. */
  getShare(usedPauses: number): number;
}

/**
 * Stride scheduling (Waldspurger and Weihl 1995): each task gets pauses in proportion to its share, so a task with a
 * positive share is never starved. The order depends only on pause counts, and is the same on every machine.
 */
export class Scheduler<Item> {
  /** The pauses of all tasks. */
  pauseCount = 0;
  private entries: { task: Task<Item>; usedPauses: number; virtualTime: number }[] = [];

  add(task: Task<Item>): void {
    this.entries.push({ task, usedPauses: 0, virtualTime: 0 });
  }

  has(task: Task<Item>): boolean {
    return this.entries.some((entry) => entry.task === task);
  }

  /** Removes `task`, and closes its coroutine. */
  cancel(task: Task<Item>): void {
    this.entries = this.entries.filter((entry) => entry.task !== task);
    task.coroutine.return(undefined);
  }

  /** The task that runs until its next pause. At least one task must have a positive share. Ties go to the first. */
  selectTask(): Task<Item> {
    const shares = this.entries.map(({ task, usedPauses }) => task.getShare(usedPauses));
    const now = Math.min(...this.entries.map(({ virtualTime }, index) => (shares[index] > 0 ? virtualTime : Infinity)));
    const selectedIndex = this.entries.findIndex(({ virtualTime }, index) => shares[index] > 0 && virtualTime === now);
    // A suspended task accumulates no credit.
    for (const entry of this.entries) entry.virtualTime = Math.max(entry.virtualTime, now);
    const selected = this.entries[selectedIndex];
    selected.virtualTime += 1 / shares[selectedIndex];
    selected.usedPauses++;
    this.pauseCount++;
    return selected.task;
  }

  [Symbol.dispose](): void {
    for (const { task } of this.entries) this.cancel(task);
  }
}
