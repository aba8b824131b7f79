import { quote } from '../../core/errors.ts';
import type { NoteHandler } from '../source.ts';
import { formatTruncatedList } from './sheet.ts';

const MAX_LISTED_ITEMS = 20;

/** Records how a file was read. Every array, column, sheet or header row that is not used must be excluded here. */
export class Inventory {
  private readonly sentences: string[] = [];
  private readonly namesByReason = new Map<string, Set<string>>();

  readonly addNote: NoteHandler = (sentence) => void this.sentences.push(sentence);

  /** `reason` completes the phrase "Excluded as". */
  exclude(reason: string, items: { name: string }[]): void {
    for (const { name } of items) this.namesByReason.getOrInsert(reason, new Set()).add(name);
  }

  /** Returns the empty string if there is nothing to report. */
  formatNote(): string {
    const clauses = [...this.namesByReason].map(
      ([reason, names]) => `as ${reason}: ${formatTruncatedList([...names].map(quote), MAX_LISTED_ITEMS)}`,
    );
    return [...this.sentences, ...(clauses.length > 0 ? [`Excluded ${clauses.join('; ')}.`] : [])].join(' ');
  }
}
