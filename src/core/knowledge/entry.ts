import { isRecord } from '../check-graph.ts';
import { InputError, quote } from '../errors.ts';
import { checkInteger } from '../limits.ts';
import { formatSuggestion } from '../suggest.ts';
import type { Knowledge } from './types.ts';

/** An unvalidated value of the user's knowledge, with its path and source location. */
export class KnowledgeEntry {
  readonly value: unknown;
  private readonly source: Knowledge['source'];
  private readonly path: (string | number)[];

  constructor(value: unknown, source: Knowledge['source'], path: (string | number)[] = []) {
    this.value = value;
    this.source = source;
    this.path = path;
  }

  /** YAML gives null for a key with nothing after it. */
  get isAbsent(): boolean {
    return this.value === undefined || this.value === null;
  }

  get depth(): number {
    return this.path.length;
  }

  /** The value, formatted for a message. Lists and mappings are not printed, since they may be large or circular. */
  get displayText(): string {
    if (this.isAbsent) return 'nothing';
    if (typeof this.value !== 'object') return quote(typeof this.value === 'bigint' ? `${this.value}n` : this.value);
    return Array.isArray(this.value) ? `a list of ${this.value.length}` : 'a mapping';
  }

  /** The value in lower case if it is a string, for comparison with keywords. */
  get keyword(): string | undefined {
    return typeof this.value === 'string' ? this.value.toLowerCase() : undefined;
  }

  /** The file, and the line of this value or else of its nearest ancestor. */
  get origin(): { file?: string; line?: number } {
    if (!this.source) return {};
    const { file, lines } = this.source;
    for (let length = this.path.length; length > 0; length--) {
      const line = lines[this.path.slice(0, length).join('.')];
      if (typeof line === 'number') return { file, line };
    }
    return { file };
  }

  /** The file and line, or else the path, formatted for a message. */
  get location(): string {
    const { file, line } = this.origin;
    const segments = this.path
      .slice(0, 8)
      .map((segment) => (typeof segment === 'number' ? `[${segment}]` : `.${segment}`));
    const path = segments.join('').slice(1, 80);
    return line === undefined ? `${file ?? 'Knowledge'}${path && `, ${path}`}` : `${file}, line ${line}`;
  }

  fail(message: string): never {
    throw new InputError(`${this.location}: ${message}`);
  }

  /** Runs `check`, and prefixes the message of an `InputError` with this entry's location. */
  runWithLocation<Result>(check: () => Result): Result {
    try {
      return check();
    } catch (error) {
      if (error instanceof InputError) this.fail(error.message);
      throw error;
    }
  }

  get(key: string | number): KnowledgeEntry {
    return new KnowledgeEntry((this.value as Record<string, unknown>)[key], this.source, [...this.path, key]);
  }

  /** The items of a list. A string is treated as a list of one item. */
  getItems(): KnowledgeEntry[] {
    if (this.isAbsent) return [];
    if (typeof this.value === 'string') return [this];
    if (!Array.isArray(this.value)) this.fail(`${this.label} must be a list in [ ], not ${this.displayText}.`);
    return Array.from(this.value, (_, index) => this.get(index));
  }

  /** The keys of a mapping. Throws if one is not in `validKeys`. */
  getKeys(validKeys: readonly string[]): string[] {
    const { value } = this;
    if (!isRecord(value))
      this.fail(`Expected keys such as ${validKeys.slice(0, 3).join(', ')}, but found ${this.displayText}.`);
    const keys = Object.keys(value).filter((key) => value[key] !== undefined);
    const unknownKey = keys.find((key) => !validKeys.includes(key));
    if (unknownKey !== undefined)
      this.get(unknownKey).fail(`Unknown key ${quote(unknownKey)}.${formatSuggestion(unknownKey, validKeys)}`);
    return keys;
  }

  asInteger(min = 0): number {
    const value = /^\d+$/.test(this.keyword ?? '') ? Number(this.value) : this.value;
    if (typeof value !== 'number') this.fail(`${this.label} must be an integer, not ${this.displayText}.`);
    return this.runWithLocation(() => checkInteger(value, this.label, min));
  }

  /** False when absent. */
  asBoolean(): boolean {
    if (this.isAbsent || typeof this.value === 'boolean') return this.value === true;
    // YAML 1.1, which Python and R write, spells booleans as yes and no.
    if (this.keyword === 'yes' || this.keyword === 'no') return this.keyword === 'yes';
    return this.fail(`${this.label} must be true or false, not ${this.displayText}.`);
  }

  private get label(): string {
    const key = this.path.at(-1);
    return typeof key === 'string' ? quote(key) : 'This item';
  }
}
