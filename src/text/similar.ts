import { distance } from 'fastest-levenshtein';

/**
 * Whether two names differ by one added, dropped or changed character, or by two swapped neighbours. A difference in a
 * digit does not count, because it usually marks another version.
 */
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

/** A name of this length can have two mistakes and still be recognised. */
const LONG_NAME = 16;

/** The first candidate that the word looks like a mistyping of, if there is one. */
export function nearMiss(word: string, candidates: readonly string[]): string | undefined {
  const digitsOf = (name: string): string => name.replace(/\D/g, '');
  const isTwoSlips = (candidate: string): boolean =>
    candidate.length >= LONG_NAME &&
    Math.abs(candidate.length - word.length) <= 2 &&
    distance(word, candidate) === 2 &&
    digitsOf(word) === digitsOf(candidate);
  return candidates.find((candidate) => isOneSlip(word, candidate)) ?? candidates.find(isTwoSlips);
}

/**
 * Whether the word can only be a mistyping of this one of the candidates. Many OCI runtimes are named `run` and a letter
 * or two, and a short word between dashes names a variant, as in `kata-fc`, so a difference there may be meant.
 */
export function isSoleMiss(word: string, meant: string, candidates: readonly string[]): boolean {
  const words = word.split('-');
  const differing = meant.split('-').filter((each) => !words.includes(each));
  if (differing.some((each) => each.length <= 2 || /^(?:run[a-z]{1,2}|[a-z]run)$/.test(each))) return false;
  return (
    nearMiss(
      word,
      candidates.filter((candidate) => candidate !== meant),
    ) === undefined
  );
}
