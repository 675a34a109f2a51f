// Where the keys and values of a document stand in its text. The `yaml` library gives the positions, and only those:
// the values come from manifests/, which reads them as kubectl does.
import { CST, Parser } from 'yaml';

/** A value in the text. For a value that is left empty, `token` is undefined and `start` equals `end`. */
export interface Written {
  readonly token: CST.Token | undefined;
  readonly start: number;
  readonly end: number;
  /** The name of its anchor, without the `&`. */
  readonly anchor?: string | undefined;
  /** Where the `:` or the `-` before it ends. */
  readonly afterMark: number;
}

/** A key with its value, or an item of a list. In a block list, it starts at the `-`. */
export interface Entry {
  readonly key: string | undefined;
  readonly start: number;
  readonly value: Written;
}

function find(tokens: readonly CST.SourceToken[] | undefined, type: string): CST.SourceToken | undefined {
  return tokens?.find((token) => token.type === type);
}

function markOf({ start, sep }: CST.CollectionItem): CST.SourceToken | undefined {
  return find(sep, 'map-value-ind') ?? find(start, 'seq-item-ind');
}

/** The parser gives the comments after the last entry an item of their own. */
function isEntry(item: CST.CollectionItem): boolean {
  return (item.key ?? item.value ?? markOf(item)) !== undefined;
}

function endOfItem(item: CST.CollectionItem): number {
  const last = item.value ?? markOf(item) ?? item.key;
  return last ? endOf(last) : 0;
}

/** Where a token ends, before any comment and before the break of its last line. */
function endOf(token: CST.Token): number {
  if (token.type === 'block-map' || token.type === 'block-seq') {
    const last = (token.items as CST.CollectionItem[]).findLast(isEntry);
    return last ? endOfItem(last) : token.offset;
  }
  if (token.type === 'block-scalar') return token.offset + CST.stringify(token).replace(/\r?\n$/, '').length;
  if (token.type === 'flow-collection') return (token.end[0] ?? token).offset + 1;
  return token.offset + ('source' in token ? token.source.length : 0);
}

function entryOf(item: CST.CollectionItem): Entry {
  const { key, value: token } = item;
  const mark = markOf(item);
  const end = endOfItem(item);
  const start = token?.offset ?? end;
  const anchor = find(item.sep ?? item.start, 'anchor')?.source.slice(1);
  const first = item.start.find(({ type }) => !['space', 'newline', 'comment', 'comma'].includes(type));
  return {
    key: CST.resolveAsScalar(key, false, () => undefined)?.value,
    start: (first ?? key)?.offset ?? start,
    value: { token, start, end, anchor, afterMark: mark ? mark.offset + 1 : start },
  };
}

export function entriesOf({ token }: Written): Entry[] {
  return CST.isCollection(token) ? (token.items as CST.CollectionItem[]).filter(isEntry).map(entryOf) : [];
}

export function rootOf(text: string): Written {
  // The library takes no lone carriage return for a line break.
  const tokens = [...new Parser().parse(text.replace(/\r(?!\n)/g, '\n'))];
  const document = tokens.find((token) => token.type === 'document');
  return entryOf({ start: document?.start ?? [], value: document?.value }).value;
}

/** The comments, anchors or aliases within a value, in the order of the text. */
export function tokensIn({ token }: Written, type: 'comment' | 'anchor' | 'alias'): CST.SourceToken[] {
  const found: CST.SourceToken[] = [];
  const search = (part: unknown): void => {
    if (typeof part !== 'object' || part === null) return;
    if ('type' in part && part.type === type) found.push(part as CST.SourceToken);
    else Object.values(part).forEach(search);
  };
  search(token);
  return found.sort((a, b) => a.offset - b.offset);
}
