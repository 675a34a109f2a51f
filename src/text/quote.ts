/** Control, format and line-separator characters: a terminal or a log reader would act on these. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu;
const LONGEST_VALUE = 140;

/** Escapes the characters that could break a line or control a terminal. */
export function printable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (character) => `\\u${(character.codePointAt(0) ?? 0).toString(16).padStart(4, '0')}`,
  );
}

/** Drops the middle of long text, since both ends of a name or a reference identify it. */
export function clip(text: string, longest: number = LONGEST_VALUE): string {
  if (text.length <= longest) return text;
  const half = Math.floor((longest - 1) / 2);
  return `${text.slice(0, half)}…${text.slice(-half)}`;
}

/** Quotes a user's value for a message. A list or an object is only named, because it may be nested without end. */
export function quote(value: unknown): string {
  if (typeof value === 'string') return printable(JSON.stringify(clip(value)));
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (value === null || value === undefined) return 'null';
  return Array.isArray(value) ? 'a list' : 'an object';
}

/** "a, b, c and 4 more". Give `total` when `items` is only the start of a longer list. */
export function listed(items: readonly string[], most = 3, total: number = items.length): string {
  const shown = items.slice(0, most).map((item) => printable(clip(item)));
  return shown.join(', ') + (total > shown.length ? ` and ${total - shown.length} more` : '');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function byteSize(bytes: number): string {
  const [unit, size] = bytes >= 2 ** 30 ? ['GiB', 2 ** 30] : bytes >= 2 ** 20 ? ['MiB', 2 ** 20] : ['KiB', 2 ** 10];
  return `${(bytes / size).toFixed(1)} ${unit}`;
}
