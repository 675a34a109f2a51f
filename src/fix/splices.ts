// Turns a change of an object into the least change of its text.
import { isDeepStrictEqual } from 'node:util';
import { diffArrays } from 'diff';
import { isObject, type JsonObject } from '../kube/json.js';
import type { Path } from '../kube/path.js';
import { entriesOf, rootOf, tokensIn, type Entry, type Written } from './outline.js';
import { Style, hasEntries, lineStart, type Addition } from './style.js';

/** Puts `text` in the place of the characters from `start` up to `end`. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The text cannot take the change. The message continues the words "not fixed, because". */
export class Uneditable extends Error {}

const SHARED = 'an anchor shares the value with another place';
export const UNUSUAL = 'the YAML is written in a way that cannot be edited safely';

/** The entries from `from` up to `to` give way to the additions. Either may be none. */
interface Run {
  readonly from: number;
  to: number;
  additions: readonly Addition[];
}

/** The splices must be in the order of the text. */
export function spliced(text: string, splices: readonly Splice[]): string {
  const pieces = splices.map((splice, index) => text.slice(splices[index - 1]?.end ?? 0, splice.start) + splice.text);
  return pieces.join('') + text.slice(splices.at(-1)?.end ?? 0);
}

export class DocumentText {
  readonly #root: Written;
  /** The value that is being edited. */
  #object: Written;
  readonly #style: Style;
  /** The names of the anchors that are in use. */
  readonly #aliases: ReadonlySet<string | undefined>;
  /** The entries on the way to an object are kept, since a List may have thousands of items. */
  readonly #entries = new Map<Written, Entry[]>();

  constructor(
    readonly text: string,
    lineBreak: string,
  ) {
    this.#root = this.#object = rootOf(text) ?? { token: undefined, start: 0, end: 0, afterMark: 0 };
    this.#style = new Style(text, this.#root, lineBreak);
    this.#aliases = new Set(
      text.includes('&') ? tokensIn(this.#root, 'alias').map(({ source }) => source.slice(1)) : [],
    );
  }

  /** The splices that turn the value at a path from `before` into `after`. Throws Uneditable. */
  splices(path: Path, before: unknown, after: unknown): Splice[] {
    let written = this.#root.token ? this.#root : this.#refuse([]);
    for (const step of path) {
      this.#refuseShared(written);
      const entries = this.#entries.get(written) ?? entriesOf(written);
      this.#entries.set(written, entries);
      written =
        (typeof step === 'number' ? entries[step] : entries.findLast(({ key }) => key === step))?.value ??
        this.#refuse(entries);
    }
    this.#object = written;
    const root = { key: undefined, start: written.start, value: written };
    // The sort is stable, so at one position an inner collection's new entries stay before an outer one's.
    return [...this.#change(root, false, before, after)].sort((a, b) => a.start - b.start);
  }

  #refuseShared({ token, anchor }: Written): void {
    if (token?.type === 'alias' || this.#aliases.has(anchor)) throw new Uneditable(SHARED);
  }

  /** For a key that the value has, but not its text. */
  #refuse(entries: readonly Entry[]): never {
    throw new Uneditable(entries.some(({ key }) => key === '<<') ? SHARED : UNUSUAL);
  }

  *#change(entry: Entry, isInBrackets: boolean, before: unknown, after: unknown): Generator<Splice> {
    if (isDeepStrictEqual(before, after)) return;
    this.#refuseShared(entry.value);
    const entries = entriesOf(entry.value);
    const inner = entry.value.token?.type === 'flow-collection';
    let runs: Run[] | undefined;
    if (isObject(before) && isObject(after)) runs = yield* this.#changeKeys(entries, inner, before, after);
    else if (Array.isArray(before) && Array.isArray(after))
      runs = yield* this.#changeItems(entries, inner, before, after);

    if (!runs || entries.length === 0 || !hasEntries(after)) yield* this.#replace(entry, isInBrackets, after);
    else for (const run of runs) yield* this.#run(entries, run, inner);
  }

  *#changeKeys(
    entries: Entry[],
    isInBrackets: boolean,
    before: JsonObject,
    after: JsonObject,
  ): Generator<Splice, Run[]> {
    // In kubectl, a merge replaces the keys above it.
    const own = entries.slice(entries.findLastIndex(({ key }) => key === '<<') + 1);
    const removed = new Set<string | undefined>();
    for (const [key, value] of Object.entries(before)) {
      const isKept = Object.hasOwn(after, key);
      if (isKept && isDeepStrictEqual(value, after[key])) continue;
      const entry = own.findLast((each) => each.key === key) ?? this.#refuse(entries);
      if (isKept) yield* this.#change(entry, isInBrackets, value, after[key]);
      else removed.add(key);
    }
    const runs: Run[] = [];
    for (const [index, { key }] of entries.entries()) {
      if (!removed.has(key)) continue;
      const last = runs.at(-1);
      if (last?.to === index) last.to++;
      else runs.push({ from: index, to: index + 1, additions: [] });
    }
    // New keys take the place of removed ones, so that a field that moves or is renamed keeps its line and its comment.
    const additions = Object.entries(after).filter(([key]) => !Object.hasOwn(before, key));
    const [first = { from: entries.length, to: entries.length }, ...rest] = runs;
    return additions.length > 0 ? [{ ...first, additions }, ...rest] : runs;
  }

  *#changeItems(
    entries: Entry[],
    isInBrackets: boolean,
    before: unknown[],
    after: unknown[],
  ): Generator<Splice, Run[]> {
    if (entries.length !== before.length) this.#refuse([]);
    const runs: Run[] = [];
    let index = 0;
    for (const { added, removed, value } of diffArrays(before, after, { comparator: isDeepStrictEqual })) {
      if (added || removed) {
        const last = runs.at(-1);
        const run = last?.to === index ? last : { from: index, to: index, additions: [] };
        if (run !== last) runs.push(run);
        if (added) run.additions = value.map((item) => [undefined, item]);
        else run.to += value.length;
      }
      if (!added) index += value.length;
    }
    // An item that takes the place of another is a change within it.
    const rest: Run[] = [];
    for (const { from, to, additions } of runs) {
      const changed = entries.slice(from, Math.min(to, from + additions.length));
      for (const [step, entry] of changed.entries()) {
        yield* this.#change(entry, isInBrackets, before[from + step], additions[step]?.[1]);
      }
      if (to - from !== additions.length)
        rest.push({ from: from + changed.length, to, additions: additions.slice(changed.length) });
    }
    return rest;
  }

  /** The comments in text that is to go. Refuses if an alias needs an anchor in it. */
  #commentsIn(start: number, end: number): string[] {
    const within = (type: 'anchor' | 'comment'): string[] =>
      tokensIn(this.#object, type).flatMap(({ offset, source }) => (offset >= start && offset < end ? source : []));
    if (!/[&#]/.test(this.text.slice(start, end))) return [];
    if (within('anchor').some((anchor) => this.#aliases.has(anchor.slice(1)))) throw new Uneditable(SHARED);
    return within('comment');
  }

  /** Replaces text, and keeps its comments on the lines above the new text. */
  #cut(start: number, end: number, text: string, indent: string): Splice {
    const lead = /\s/.test(this.text[start - 1] ?? ' ') ? '' : ' ';
    const comments = this.#commentsIn(start, end).map((comment) => comment + this.#style.lineBreak + indent);
    return { start, end, text: (comments.length > 0 ? lead : '') + comments.join('') + text };
  }

  /** Where the pattern ends, which must be sticky and match any text. */
  #skip(pattern: RegExp, position: number): number {
    pattern.lastIndex = position;
    return position + (pattern.exec(this.text)?.[0].length ?? 0);
  }

  #lineEnd(position: number): number {
    return this.#skip(/[^\r\n]*/y, position);
  }

  *#replace({ key, start: entryStart, value: old }: Entry, isInBrackets: boolean, value: unknown): Generator<Splice> {
    const style = this.#style;
    const { token, start, end, afterMark } = old;
    // Some tools fold a long word, such as an image's name, onto a line of its own.
    const word =
      token?.type === 'block-scalar' && /^[|>]-\s+(\S+)\s*$/d.exec(this.text.slice(start, end))?.indices?.[1];
    if (word && typeof value === 'string' && /^[!-~]+$/.test(value)) {
      yield { start: start + word[0], end: start + word[1], text: value };
      return;
    }
    const isBlock = token?.type === 'block-map' || token?.type === 'block-seq';
    const indent = isInBrackets && !style.startsLine(entryStart) ? undefined : style.indentAt(entryStart);
    const comments = this.#commentsIn(isBlock ? afterMark : start, end).map((comment) => ` ${comment}`);
    if (!isInBrackets && token?.type !== 'flow-collection' && hasEntries(value)) {
      const lineEnd = this.#lineEnd(end);
      const text =
        comments.join('') + this.text.slice(end, lineEnd) + style.below(value, indent ?? '', key !== undefined);
      yield { start: afterMark, end: lineEnd, text };
      return;
    }
    const isSpread = isInBrackets && hasEntries(value);
    const text = isSpread ? style.flow([undefined, value], indent) : style.inline(value, isInBrackets, old);
    const kept =
      comments.join('') + (isInBrackets && comments.length > 0 ? style.lineBreak + style.indentAt(entryStart) : '');
    yield isBlock || !token ? { start: afterMark, end, text: ` ${text}${kept}` } : { start, end, text: text + kept };
  }

  *#run(entries: readonly Entry[], { from, to, additions }: Run, isInBrackets: boolean): Generator<Splice> {
    const style = this.#style;
    const [previous, first, last, next] = [entries[from - 1], entries[from], entries[to - 1], entries[to]];
    const model = (first ?? previous ?? this.#refuse([])).start;
    const hasLines = !isInBrackets || style.startsLine(model);
    const indent = style.indentAt(hasLines ? model : this.#skip(/[ \t-]*/y, lineStart(this.text, model)) + 1);
    const newLine = style.lineBreak + indent;
    const separator = (isInBrackets ? ',' : '') + (hasLines ? newLine : style.space);
    const text = additions
      .map((addition) =>
        isInBrackets ? style.flow(addition, hasLines ? indent : undefined) : style.block(addition, indent),
      )
      .join(separator);

    if (from === to) {
      if (previous && hasLines) yield* this.#linesAfter(previous.value.end, indent, text, isInBrackets);
      else if (previous) yield { start: previous.value.end, end: previous.value.end, text: separator + text };
      else yield { start: model, end: model, text: text + separator };
    } else if (first && last) {
      if (text !== '') yield this.#cut(first.start, last.value.end, text, indent);
      else if (!isInBrackets && style.startsLine(first.start))
        yield this.#removeLines(first.start, last.value.end, newLine);
      else if (next) yield this.#cut(first.start, next.start, '', indent);
      else if (previous) yield this.#cut(previous.value.end, last.value.end, '', indent);
    }
  }

  /** Adds lines below the entry that ends at `end`, and below the comments that belong to it. */
  *#linesAfter(end: number, indent: string, text: string, isInBrackets: boolean): Generator<Splice> {
    const newLine = this.#style.lineBreak + indent;
    if (!isInBrackets) {
      const deeperComments = new RegExp(`(?:(?:\\r\\n|\\r|\\n) {${indent.length + 1},}#[^\\r\\n]*)*`, 'y');
      const start = this.#skip(deeperComments, this.#lineEnd(end));
      yield { start, end: start, text: newLine + text };
      return;
    }
    const start = this.#skip(/(?:[ \t]*,)?(?:[ \t]+#[^\r\n]*)?/y, end);
    const hasComma = this.text.slice(end, start).trimStart().startsWith(',');
    if (!hasComma) yield { start: end, end, text: ',' };
    yield { start, end: start, text: newLine + text + (hasComma ? ',' : '') };
  }

  /** Removes whole lines, and leaves their comments. */
  #removeLines(start: number, end: number, newLine: string): Splice {
    const [from, to] = [lineStart(this.text, start), this.#lineEnd(end)];
    const text = this.#commentsIn(start, to)
      .map((comment) => newLine + comment)
      .join('');
    // The break before the lines goes with them, since the last line may have none after it.
    if (from > 0) return { start: from - (this.text.startsWith('\r\n', from - 2) ? 2 : 1), end: to, text };
    return {
      start: from,
      end: text === '' ? this.#skip(/\r?\n?/y, to) : to,
      text: text.slice(this.#style.lineBreak.length),
    };
  }
}
