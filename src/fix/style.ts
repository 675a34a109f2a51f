// Writes new values in the style of the document that they go into.
import { isObject } from '../kube/json.js';
import { entriesOf, type Written } from './outline.js';

/** A key with its value, or without a key an item of a list. */
export type Addition = readonly [key: string | undefined, value: unknown];

/** Text that every version of YAML reads as a string without quotes, also between brackets. */
const PLAIN = /^(?!(?:y|n|yes|no|on|off|true|false|null)$)(?:[a-z/][\w./@-]*|\d+\.\d+\.\d[\w.-]*)$/i;
/** Outside brackets, it may also hold the colons of an image's name. */
const PLAIN_WITH_COLONS = /^[a-z][\w./@-]*(?::[\w./@-]+)+$/i;

function additionsOf(value: unknown): Addition[] {
  if (Array.isArray(value)) return value.map((item: unknown) => [undefined, item]);
  return isObject(value) ? Object.entries(value) : [];
}

/** Whether the value is written on lines of its own in block style. */
export function hasEntries(value: unknown): boolean {
  return additionsOf(value).length > 0;
}

export function lineStart(text: string, position: number): number {
  let start = position;
  while (start > 0 && text[start - 1] !== '\n' && text[start - 1] !== '\r') start--;
  return start;
}

export class Style {
  readonly #indents = new Map<string, string | undefined>();

  constructor(
    private readonly text: string,
    private readonly root: Written,
    readonly lineBreak: string,
  ) {}

  /** The white space that puts a new line's text in the column of this position. */
  indentAt(position: number): string {
    return this.text.slice(lineStart(this.text, position), position).replace(/[^\t]/g, ' ');
  }

  startsLine(position: number): boolean {
    let before = position - 1;
    while (this.text[before] === ' ' || this.text[before] === '\t') before--;
    return before < 0 || this.text[before] === '\n' || this.text[before] === '\r';
  }

  /** How much further than its key the document indents a collection of this type, going by the first one. */
  #indentOf(type: string, fallback: string): string {
    const search = (written: Written): string | undefined => {
      for (const { key, start, value } of entriesOf(written)) {
        const [first] = entriesOf(value);
        const isSample = key !== undefined && value.token?.type === type && first && this.startsLine(first.start);
        const found = isSample ? this.indentAt(first.start).slice(this.indentAt(start).length) : search(value);
        if (found !== undefined) return found;
      }
      return undefined;
    };
    if (!this.#indents.has(type)) this.#indents.set(type, search(this.root));
    return this.#indents.get(type) ?? fallback;
  }

  get #isJson(): boolean {
    return this.root.token?.type === 'flow-collection' && /^\{\s*"/.test(this.text.slice(this.root.start));
  }

  /** The space after a colon or a comma between brackets, which compact JSON leaves out. */
  get space(): string {
    const first = this.#isJson ? entriesOf(this.root)[0]?.value : undefined;
    return first && first.afterMark === first.start ? '' : ' ';
  }

  /** A value on one line. A string gets the quotes of the value that it replaces. */
  inline(value: unknown, isInBrackets: boolean, old?: Written): string {
    if (typeof value === 'object' && value !== null) {
      const inner = additionsOf(value).map((addition) => this.flow(addition));
      return Array.isArray(value) ? `[${inner.join(`,${this.space}`)}]` : `{${inner.join(`,${this.space}`)}}`;
    }
    const type = old?.token?.type;
    if (typeof value !== 'string' || type === 'double-quoted-scalar') return JSON.stringify(value);
    if (type === 'single-quoted-scalar' && /^[ -~]*$/.test(value)) return `'${value.replaceAll("'", "''")}'`;
    if (this.#isJson) return JSON.stringify(value);
    return PLAIN.test(value) || (!isInBrackets && PLAIN_WITH_COLONS.test(value)) ? value : JSON.stringify(value);
  }

  /** An entry between brackets. With the `indent` of an entry that has its own line, JSON is spread over lines. */
  flow([key, value]: Addition, indent?: string): string {
    const name = key === undefined ? '' : `${this.inline(key, true)}:${this.space}`;
    if (indent === undefined || !this.#isJson) return name + this.inline(value, true);
    const json = JSON.stringify(value, undefined, this.#indentOf('flow-collection', '  '));
    return name + json.replaceAll('\n', this.lineBreak + indent);
  }

  /** An entry in block style, whose first line already has this indent. */
  block([key, value]: Addition, indent: string): string {
    const mark = key === undefined ? '-' : `${this.inline(key, false)}:`;
    if (!hasEntries(value)) return `${mark} ${this.inline(value, false)}`;
    if (key === undefined) return `- ${this.below(value, indent, false).trimStart()}`;
    return mark + this.below(value, indent, true);
  }

  /** The lines of a collection below a key or a `-` that has this indent. Each begins with a line break. */
  below(value: unknown, indent: string, hasKey: boolean): string {
    const step = this.#indentOf('block-map', '  ');
    const inner = indent + (!hasKey ? '  ' : Array.isArray(value) ? this.#indentOf('block-seq', step) : step);
    return additionsOf(value)
      .map((addition) => this.lineBreak + inner + this.block(addition, inner))
      .join('');
  }
}
