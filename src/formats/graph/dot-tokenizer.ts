import { findClosingQuote } from '../../core/edge-text.ts';
import { failAtOffset, quoteTextAt } from '../source.ts';

const WHITESPACE_OR_COMMENT = /\s+|(?:\/\/|#)[^\n]*|\/\*[\s\S]*?\*\//y;
const PUNCTUATION = /->|--|[{}[\]=;,:+]/y;
const IDENTIFIER = /[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*|-?(?:\.\d+|\d+(?:\.\d*)?)/y;
/** Graphviz would split `IL-6` or `5HT` into two nodes. */
const INVALID_IDENTIFIER_SUFFIX = /[\w.\u0080-\uffff]|-[\d.]/y;
const KEYWORD = /^(strict|(di|sub)?graph|node|edge)$/i;

/** A streaming tokenizer for the DOT language (graphviz.org/doc/info/lang.html). */
export class DotTokenizer {
  private readonly text: string;
  /** `id`, `end`, a punctuation token, or a keyword in lower case. */
  kind = '';
  line = 1;
  private value = '';
  private start = 0;
  private end = 0;
  private nextNewlineOffset: number;

  constructor(text: string) {
    this.text = text;
    this.nextNewlineOffset = text.indexOf('\n');
    this.advance();
  }

  fail(hint: string): never {
    const { text, start } = this;
    return failAtOffset(text, start, `Cannot read the DOT at ${quoteTextAt(text, start)}. ${hint}`);
  }

  accept(kind: string): boolean {
    if (this.kind !== kind) return false;
    this.advance();
    return true;
  }

  expect(kind: string, expected = kind): void {
    if (!this.accept(kind)) this.fail(`Expected ${expected}. Put unusual names in quotes, and close each bracket.`);
  }

  /** Reads an identifier or value. Concatenations such as `"a" + "b"` are joined. */
  readId(): string {
    let id = '';
    do {
      id += this.value;
      this.expect('id', 'a name');
    } while (this.accept('+'));
    return id;
  }

  private match(pattern: RegExp): boolean {
    pattern.lastIndex = this.end;
    if (!pattern.test(this.text)) return false;
    this.end = pattern.lastIndex;
    return true;
  }

  private advance(): void {
    const { text } = this;
    while (this.match(WHITESPACE_OR_COMMENT));
    this.start = this.end;
    while (this.nextNewlineOffset >= 0 && this.nextNewlineOffset < this.start) {
      this.line++;
      this.nextNewlineOffset = text.indexOf('\n', this.nextNewlineOffset + 1);
    }
    this.kind = 'id';
    if (this.start === text.length) this.kind = 'end';
    else if (text[this.start] === '"') this.value = this.readQuotedString();
    else if (text[this.start] === '<') this.value = this.readHtmlString();
    else if (this.match(PUNCTUATION)) this.kind = text.slice(this.start, this.end);
    else if (this.match(IDENTIFIER) && !this.match(INVALID_IDENTIFIER_SUFFIX)) {
      this.value = text.slice(this.start, this.end);
      if (KEYWORD.test(this.value)) this.kind = this.value.toLowerCase();
    } else this.fail('Put unusual names in quotes.');
  }

  private readQuotedString(): string {
    this.end = findClosingQuote(this.text, this.start) + 1;
    if (this.end > this.text.length) this.fail('This quote is not closed.');
    // Graphviz keeps a doubled backslash in a name, but renders it as one.
    return this.text.slice(this.start + 1, this.end - 1).replace(/\\(["\\])|\\\n/g, '$1');
  }

  private readHtmlString(): string {
    let depth = 0;
    do {
      const character = this.text[this.end++] ?? this.fail('This < is not closed.');
      depth += Number(character === '<') - Number(character === '>');
    } while (depth > 0);
    return this.text.slice(this.start + 1, this.end - 1);
  }
}
