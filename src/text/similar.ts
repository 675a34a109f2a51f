import { distance } from 'fastest-levenshtein';

/** No name that we compare is longer, and the distance costs the product of both lengths. */
const LONGEST_NAME = 253;

export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const start = word.slice(0, LONGEST_NAME);
  let best: string | undefined;
  let least = Infinity;
  for (const candidate of candidates) {
    const edits = distance(start, candidate);
    if (edits < least) [best, least] = [candidate, edits];
  }
  return best;
}

/** One character added, dropped or changed, or two neighbours swapped. A digit is a version, never a slip. */
export function isOneSlip(a: string, b: string): boolean {
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  let tail = 0;
  while (tail < Math.min(a.length, b.length) - start && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const left = a.slice(start, a.length - tail);
  const right = b.slice(start, b.length - tail);
  if (a === b || /\d/.test(left + right)) return false;
  return (left.length <= 1 && right.length <= 1) || (left.length === 2 && right === left.charAt(1) + left.charAt(0));
}
