// Pieces of GitHub-flavoured Markdown in which users' text stays text.
import { printable } from '../../text/quote.js';

/**
 * A code span, for a name, a path or a line of YAML. GitHub makes no link, mention or emoji of what is inside one.
 * The fence is longer than any run of backticks in the text.
 */
export function code(text: string): string {
  const inner = printable(text);
  if (inner.trim() === '') return '';
  const longest = (inner.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const [fence, pad] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return `${fence}${pad}${inner}${pad}${fence}`;
}

/** A word that no renderer gives a meaning: letters and digits, with only a sentence's punctuation around them. */
const PLAIN_WORD = /^[("']*(?!www\.|gh-\d)[\p{L}\p{N}]+(?:[-.'][\p{L}\p{N}]+)*[)"'.,:;?]*$/iu;

/** A code span that leaves the sentence's closing punctuation outside. */
function spanOf(text: string): string {
  return /.[.,;:]$/.test(text) ? code(text.slice(0, -1)) + text.slice(-1) : code(text);
}

/**
 * A sentence that may hold users' text, for use after the start of a line. Each run of words that are not plain
 * becomes a code span, because a backslash does not stop GitHub from acting on `@name`, `#12` or an address.
 */
export function prose(text: string): string {
  const runs: { isPlain: boolean; words: string[] }[] = [];
  for (const word of printable(text).split(' ')) {
    const isPlain = word === '' || PLAIN_WORD.test(word);
    const last = runs.at(-1);
    if (last && (last.isPlain === isPlain || word === '')) last.words.push(word);
    else runs.push({ isPlain, words: [word] });
  }
  return runs.map(({ isPlain, words }) => (isPlain ? words.join(' ') : spanOf(words.join(' ')))).join(' ');
}

/** A table, and the blank line that ends it. The cells are Markdown: make them with `code` or `prose`. */
export function markdownTable(header: readonly string[], rows: readonly (readonly string[])[]): string[] {
  // Renderers disagree on whether a pipe after a backslash ends the cell, so such a backslash is spelt out.
  const cell = (text: string): string => text.replaceAll('\\|', '\\u005c\\u007c').replaceAll('|', '\\|');
  const line = (cells: readonly string[]): string => `| ${cells.map(cell).join(' | ')} |`;
  return [line(header), line(header.map(() => '---')), ...rows.map(line), ''];
}
