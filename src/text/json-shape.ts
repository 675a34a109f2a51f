// Limits on the shape of a JSON text, checked before it is parsed, since parsing cannot be interrupted.

const DEEPEST = 200;

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_BRACE, CLOSE_BRACE, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x7b, 0x7d, 0x20];

/** A list or object whose contents are overwritten with spaces and not counted. */
export interface Blank {
  /** Its key and its first character, as in `"items":[`. */
  readonly opening: Buffer;
  readonly depth: number;
  /** It is given the value before that is overwritten. */
  readonly keep?: (value: Buffer) => void;
}

export interface ShapeLimits {
  readonly values: number;
  /** A key that V8 has not seen before costs it several times as much as a value. */
  readonly keys: number;
}

export interface ShapeFault {
  readonly limit: 'depth' | 'keys' | 'values';
  /** A predicate, such as "has over 100 keys". */
  readonly message: string;
}

function endsAt(bytes: Buffer, index: number, opening: Buffer): boolean {
  const start = index + 1 - opening.length;
  return bytes[start] === QUOTE && opening.compare(bytes, start, index + 1) === 0;
}

// Setting this bit turns a square bracket into the matching brace.
const opens = (byte: number): boolean => (byte | 0x20) === OPEN_BRACE;
const closes = (byte: number): boolean => (byte | 0x20) === CLOSE_BRACE;

function endOfString(bytes: Buffer, start: number): number {
  let index = start + 1;
  while (index < bytes.length && bytes[index] !== QUOTE) index += bytes[index] === BACKSLASH ? 2 : 1;
  return index;
}

/** Where the list or object that opens at `start` closes, or else the end of the text. */
function endOfValue(bytes: Buffer, start: number): number {
  let depth = 0;
  for (let index = start; index < bytes.length; index++) {
    const byte = bytes[index] ?? 0;
    if (byte === QUOTE) index = endOfString(bytes, index);
    else if (opens(byte)) depth++;
    else if (closes(byte) && --depth === 0) return index;
  }
  return bytes.length;
}

/** Returns the first limit that the text exceeds. */
export function checkShape(bytes: Buffer, limits: ShapeLimits, blanks: readonly Blank[] = []): ShapeFault | undefined {
  const { keys: mostKeys, values: mostValues } = limits;
  let [depth, values, keys] = [0, 0, 0];
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index] ?? 0;
    if (byte === QUOTE) index = endOfString(bytes, index);
    else if (closes(byte)) depth--;
    else if (byte === COLON) {
      if (++keys > mostKeys) return { limit: 'keys', message: `has over ${mostKeys} keys` };
    } else if (byte === COMMA || opens(byte)) {
      if (++values > mostValues) return { limit: 'values', message: `has over ${mostValues} values` };
      if (byte === COMMA) continue;
      if (++depth > DEEPEST) return { limit: 'depth', message: `nests over ${DEEPEST} deep` };
      for (const blank of blanks) {
        if (blank.depth !== depth || !endsAt(bytes, index, blank.opening)) continue;
        const end = endOfValue(bytes, index);
        blank.keep?.(bytes.subarray(index, end + 1));
        bytes.fill(SPACE, index + 1, end);
        index = end - 1;
      }
    }
  }
  return undefined;
}
