// Puts new digests into the text of a set, and changes no other line.
import { formatComment, mergeComments, parseComment, type Comment } from '../gather/sets/comments.js';
import type { Entry, Line } from '../gather/sets/entries.js';

/** An entry as it will be written. */
interface Row {
  readonly name: string;
  comment: Comment;
}

export interface Rewritten {
  /** The set's entries afterwards, in order. */
  readonly rows: readonly Row[];
  /** The new text of each line that changes, by its index. It may be several lines, or none. */
  readonly edits: ReadonlyMap<number, string>;
}

/** Gives the name that one origin of an entry has today. */
export type Follow = (entry: Entry, origin: string) => string;

/** An entry with several tags becomes several entries if the tags have parted. */
function rowsOf(entry: Entry, follow: Follow): Row[] {
  const { origins, remark } = parseComment(entry.comment);
  const byName = new Map<string, string[]>(origins.length === 0 ? [[entry.name, []]] : []);
  for (const origin of origins) {
    const name = follow(entry, origin);
    byName.set(name, [...(byName.get(name) ?? []), origin]);
  }
  return [...byName].map(([name, own], index) => ({
    name,
    comment: { origins: own, remark: index === 0 ? remark : '' },
  }));
}

function textOf(entry: Entry, rows: readonly Row[], { code, comment, ending }: Line, newline: string): string {
  const before = formatComment(parseComment(entry.comment));
  const written = rows.map((row) => {
    const after = formatComment(row.comment);
    return code.replace(entry.name, () => row.name) + (after === before ? comment : after);
  });
  return rows.length === 0 ? '' : written.join(ending || newline) + ending;
}

export function rewriteSet(entries: readonly Entry[], lines: readonly Line[], follow: Follow): Rewritten {
  const planned = entries.map((entry) => ({ entry, rows: rowsOf(entry, follow) }));
  // The CRD refuses a name that is listed twice, so a tag that moved to a digest in the set joins that digest's entry.
  const staying = planned.flatMap(({ entry, rows }) => rows.filter(({ name }) => name === entry.name));
  const holders = new Map(staying.map((row) => [row.name, row]));
  for (const plan of planned) {
    plan.rows = plan.rows.filter((row) => {
      if (row.name === plan.entry.name) return true;
      const holder = holders.get(row.name);
      if (holder) holder.comment = mergeComments(holder.comment, row.comment);
      else holders.set(row.name, row);
      return !holder;
    });
  }
  const edits = new Map<number, string>();
  for (const { entry, rows } of planned) {
    const line = lines[entry.line];
    if (!line) continue;
    const text = textOf(entry, rows, line, lines[0]?.ending || '\n');
    if (text !== line.code + line.comment + line.ending) edits.set(entry.line, text);
  }
  return { rows: planned.flatMap(({ rows }) => rows), edits };
}

export function applyEdits(lines: readonly Line[], edits: ReadonlyMap<number, string>): string {
  return lines.map(({ code, comment, ending }, index) => edits.get(index) ?? code + comment + ending).join('');
}
