// The tasks of `learn` that threads share. Their code loads on first use.
import type * as bootstrap from '../../series/posterior/bootstrap.ts';
import type * as replicates from '../../series/posterior/replicates.ts';

export const learnResample: typeof bootstrap.learnResample = async (task, options) =>
  (await import('../../series/posterior/bootstrap.ts')).learnResample(task, options);

export const learnReplicates: typeof replicates.learnReplicates = async (batch, options) =>
  (await import('../../series/posterior/replicates.ts')).learnReplicates(batch, options);
