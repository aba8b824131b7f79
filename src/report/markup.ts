/** HTML or SVG that is safe to insert as it is. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** Strings are escaped. `false` and `undefined` render as empty, for conditional content. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

// XML cannot hold these even as character references.
const ILLEGAL_XML_CHARACTERS = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

function renderContent(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === 'string') {
    return content
      .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
      .replace(ILLEGAL_XML_CHARACTERS, '\ufffd');
  }
  // Numbers are coordinates, and are rounded to two decimals.
  if (typeof content === 'number') return String(Math.round(content * 100) / 100);
  return content ? content.map(renderContent).join('') : '';
}

/** The only function that escapes user text, for element content and quoted attributes. */
export function markup(literals: TemplateStringsArray, ...values: Content[]): Markup {
  let text = literals[0];
  for (let index = 0; index < values.length; index++) text += renderContent(values[index]) + literals[index + 1];
  return new Markup(text);
}
