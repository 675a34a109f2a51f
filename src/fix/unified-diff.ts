// A unified diff that `git apply` takes. It is made from the splices, since comparing two large files is slow.
import { readFile, realpath } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import { diffArrays } from 'diff';
import { InputError, causeOf } from '../text/errors.js';
import { spliced, type Splice } from './splices.js';

const CONTEXT = 3;
const BYTE_ORDER_MARK = '\ufeff';

/** Git ends a line only at a line feed. */
function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Each line of both texts, with " ", "-" or "+" in front. */
function markedLines(text: string, splices: readonly Splice[]): string[] {
  const stretches: { start: number; end: number; splices: Splice[] }[] = [];
  for (const splice of splices) {
    const last = stretches.at(-1);
    const end = last && splice.end < last.end ? last.end : text.indexOf('\n', splice.end) + 1 || text.length + 1;
    if (last && splice.start < last.end) [last.end] = [end, last.splices.push(splice)];
    else
      stretches.push({ start: splice.start && text.lastIndexOf('\n', splice.start - 1) + 1, end, splices: [splice] });
  }
  const marked = (mark: string, lines: readonly string[]): string[] => lines.map((line) => mark + line);
  const changed = stretches.flatMap(({ start, end, splices: own }, index) => {
    const before = text.slice(start, end);
    const after = spliced(
      before,
      own.map((each) => ({ ...each, start: each.start - start, end: each.end - start })),
    );
    return [
      ...marked(' ', linesOf(text.slice(stretches[index - 1]?.end ?? 0, start))),
      ...diffArrays(linesOf(before), linesOf(after)).flatMap(({ added, removed, value }) =>
        marked(added ? '+' : removed ? '-' : ' ', value),
      ),
    ];
  });
  return changed.concat(marked(' ', linesOf(text.slice(stretches.at(-1)?.end))));
}

function* hunks(lines: readonly string[]): Generator<string> {
  const isChange = (line: string): boolean => !line.startsWith(' ');
  const isShown = lines.map((_, index) =>
    lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(isChange),
  );
  let [oldLine, newLine] = [1, 1];
  for (let start = 0, end = 0; start < lines.length; start = end) {
    while (isShown[end] === isShown[start]) end++;
    const run = lines.slice(start, end);
    const without = (mark: string): number => run.filter((line) => !line.startsWith(mark)).length;
    if (isShown[start]) {
      yield `@@ -${oldLine},${without('+')} +${newLine},${without('-')} @@\n`;
      for (const line of run) yield line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`;
    }
    oldLine += without('+');
    newLine += without('-');
  }
}

/** Git reads a name in double quotes as a string of C. */
function quoted(name: string): string {
  const escape = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return /^[\w./-]+$/.test(name) ? name : `"${name.replace(/["\\]|[^ -~\u0080-\uffff]/g, escape)}"`;
}

/** The file is named from the current folder and behind any symbolic links, through which git does not write. */
export async function unifiedDiff(file: string, before: string, splices: readonly Splice[]): Promise<string> {
  const [bytes, path] = await Promise.all([readFile(file), realpath(file)]).catch((error: unknown) => {
    throw new InputError(causeOf(error));
  });
  const mark = ['', BYTE_ORDER_MARK].find((each) => bytes.equals(Buffer.from(each + before)));
  if (mark === undefined) throw new InputError('it is not UTF-8 text, so a diff cannot show its edits');
  const moved = splices.map(({ start, end, text }) => ({ start: start + mark.length, end: end + mark.length, text }));
  const name = relative('.', path).split(sep).join('/');
  const header = `--- ${quoted(`a/${name}`)}\n+++ ${quoted(`b/${name}`)}\n`;
  return header + [...hunks(markedLines(mark + before, moved))].join('');
}
