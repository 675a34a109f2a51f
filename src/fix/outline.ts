// Where the keys and values of a document stand in its text. The `yaml` library gives the positions, and only those:
// the values come from manifests/, which reads them as kubectl does.
import { CST, Parser } from 'yaml';

/** Each join parses the document again. */
const MOST_JOINS = 50;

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

/** The first bracket or quote that the parser did not find closed. */
function firstUnclosed(document: CST.Document): CST.Token | undefined {
  let found: CST.Token | undefined;
  const isUnclosed = (token: CST.Token | null | undefined): token is CST.Token => {
    if (token?.type === 'flow-collection') return !['}', ']'].includes(token.end[0]?.source ?? '');
    if (token?.type === 'single-quoted-scalar') return !token.source.slice(1).replaceAll("''", '').endsWith("'");
    return token?.type === 'double-quoted-scalar' && !token.source.slice(1).replace(/\\./gs, '').endsWith('"');
  };
  CST.visit(document, ({ key, value }) => {
    found = [key, value].find(isUnclosed);
    return found && CST.visit.BREAK;
  });
  return found;
}

/**
 * kubectl lets brackets and quotes continue at any indent, where the library stops. Such lines are joined for it, with
 * spaces in place of the breaks and comments so that no position moves. Returns undefined if too many need that.
 */
export function rootOf(text: string): Written | undefined {
  // The library takes no lone carriage return for a line break.
  let joined = text.replace(/\r(?!\n)/g, '\n');
  for (let joins = 0; joins <= MOST_JOINS; joins++) {
    const document = [...new Parser().parse(joined)].find((token) => token.type === 'document');
    const unclosed = document && firstUnclosed(document);
    if (!unclosed) return entryOf({ start: document?.start ?? [], value: document?.value }).value;
    const stop = unclosed.offset + CST.stringify(unclosed).length;
    let piece = joined.slice(unclosed.offset, stop + joined.slice(stop).search(/\S|$/));
    for (const { offset, source } of tokensIn({ token: unclosed }, 'comment')) {
      const at = offset - unclosed.offset;
      piece = piece.slice(0, at) + ' '.repeat(source.length) + piece.slice(at + source.length);
    }
    joined =
      joined.slice(0, unclosed.offset) + piece.replace(/[\r\n]/g, ' ') + joined.slice(unclosed.offset + piece.length);
  }
  return undefined;
}

/** The comments, anchors or aliases within a value, in the order of the text. */
export function tokensIn({ token }: Pick<Written, 'token'>, type: 'comment' | 'anchor' | 'alias'): CST.SourceToken[] {
  const found: CST.SourceToken[] = [];
  const search = (part: unknown): void => {
    if (typeof part !== 'object' || part === null) return;
    if ('type' in part && part.type === type) found.push(part as CST.SourceToken);
    else Object.values(part).forEach(search);
  };
  search(token);
  return found.sort((a, b) => a.offset - b.offset);
}
