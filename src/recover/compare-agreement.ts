import { type Edge, formatEdge } from '../core/graph.ts';
import type { CompareRun } from './compare-types.ts';

const MAX_STORED_CHARACTERS = 2 ** 23;

/** The graphs of one run: an order-independent checksum of all, and the first ones in full for messages. */
export class GraphSetDigest {
  count = 0;
  readonly storedKeys = new Set<string>();
  private characterCount = 0;
  private checksum = 0;

  add(directed: Edge[]): void {
    const key = JSON.stringify(directed);
    // FNV-1a with a final bit mix, so that the hashes of similar graphs do not cancel in the sum.
    let hash = 0x811c9dc5;
    for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
    this.checksum = (this.checksum + Math.imul(hash ^ (hash >>> 15), 0x85ebca6b)) | 0;
    this.count++;
    this.characterCount += key.length;
    if (this.hasAllKeys) this.storedKeys.add(key);
  }

  get hasAllKeys(): boolean {
    return this.characterCount <= MAX_STORED_CHARACTERS;
  }

  equals(other: GraphSetDigest): boolean {
    return this.count === other.count && this.checksum === other.checksum;
  }
}

export interface RunOutcome {
  run: CompareRun;
  digest: GraphSetDigest;
}

/** Describes a graph that `outcome` contains and the second outcome, a complete run, provably lacks. */
function describeExtraGraph(outcome: RunOutcome, { run, digest }: RunOutcome): string | undefined {
  if (run.status !== 'complete' || !digest.hasAllKeys) return undefined;
  for (const key of outcome.digest.storedKeys) {
    if (digest.storedKeys.has(key)) continue;
    const edges = (JSON.parse(key) as Edge[]).map((edge) => formatEdge(edge)).join(', ') || 'no edges';
    return `${outcome.run.engine} found a graph that ${run.engine} did not: ${edges}`;
  }
  return undefined;
}

function describeDifference(outcome: RunOutcome, reference: RunOutcome): string | undefined {
  const { run, digest } = outcome;
  const description = describeExtraGraph(outcome, reference) ?? describeExtraGraph(reference, outcome);
  const isDifferent =
    run.status === 'complete' ? !digest.equals(reference.digest) : digest.count > reference.digest.count;
  if (description || !isDifferent) return description;
  return `Its ${digest.count} graphs are not the ${reference.digest.count} of ${reference.run.engine}`;
}

/** Sets `agrees` and `note` on the runs of one case, by comparing each with the class that most runs found. */
export function markAgreement(outcomes: RunOutcome[]): void {
  const completeOutcomes = outcomes.filter(({ run }) => run.status === 'complete');
  const agreementCounts = completeOutcomes.map(
    ({ digest }) => completeOutcomes.filter((other) => other.digest.equals(digest)).length,
  );
  const reference = completeOutcomes[agreementCounts.indexOf(Math.max(...agreementCounts))];
  if (!reference) return;
  for (const outcome of outcomes) {
    if (outcome === reference) continue;
    const note = describeDifference(outcome, reference);
    if (note) {
      Object.assign(outcome.run, { agrees: false, note });
      reference.run.agrees ??= false;
    } else if (outcome.run.status === 'complete') {
      outcome.run.agrees = true;
      reference.run.agrees = true;
    }
  }
}
