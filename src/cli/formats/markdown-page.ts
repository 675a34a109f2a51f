// A page of tables that stays within a limit, and says what it left out.
import { markdownTable } from './markdown-text.js';

/**
 * The most bytes of a page. GitHub drops a job's summary of over 1 MiB, and refuses a comment of over 65,536 characters.
 * Each figure leaves room for a few lines of the user's own.
 */
export const SUMMARY_LIMIT = 1_000_000;
export const COMMENT_LIMIT = 64_000;

/** Every table gets this many rows before any gets more, so that a long one hides no other. */
const FIRST_ROWS = 10;
/** The room for the sentence that says what was left out of one table. */
const NOTICE_BYTES = 200;

export interface Section {
  readonly title: string;
  readonly header: readonly string[];
  /** The cells are Markdown. The rows that matter most come first. */
  readonly rows: readonly (readonly string[])[];
}

function bytesOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);
}

/** `head` is always shown whole. A section without rows is left out. */
export function markdownPage(head: readonly string[], sections: readonly Section[], limit: number): string[] {
  const tables = sections
    .filter(({ rows }) => rows.length > 0)
    .map(({ title, header, rows }) => {
      const lines = markdownTable(header, rows);
      return {
        title,
        top: [`### ${title}`, '', ...lines.slice(0, 2)],
        rows: lines.slice(2, -1),
        shown: new Set<number>(),
      };
    });
  let room = limit - bytesOf(head) - bytesOf(tables.flatMap(({ top }) => top)) - NOTICE_BYTES * tables.length;
  for (const most of [FIRST_ROWS, Infinity]) {
    for (const { rows, shown } of tables) {
      for (const [index, row] of rows.slice(0, most).entries()) {
        if (shown.has(index) || bytesOf([row]) > room) continue;
        room -= bytesOf([row]);
        shown.add(index);
      }
    }
  }
  const notices = tables.flatMap(({ title, rows, shown }) =>
    shown.size < rows.length
      ? [
          `To fit GitHub's limit, this page leaves out ${rows.length - shown.size} of the ${rows.length} rows under "${title}". The text and JSON formats have them.`,
          '',
        ]
      : [],
  );
  return [
    ...head,
    ...notices,
    ...tables.flatMap(({ top, rows, shown }) => [...top, ...rows.filter((_, index) => shown.has(index)), '']),
  ];
}
