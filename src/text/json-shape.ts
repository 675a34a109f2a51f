// Limits on the shape of a JSON text, checked before it is parsed, since parsing cannot be interrupted.

const DEEPEST = 200;

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_BRACE, CLOSE_BRACE, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x7b, 0x7d, 0x20];

export interface ShapeLimits {
  readonly values: number;
  /** A key that V8 has not seen before costs it several times as much as a value. */
  readonly keys: number;
  /** A list whose entries are overwritten with spaces and not counted. `opening` is its key, as in `"items":[`. */
  readonly blanks?: { readonly opening: Buffer; readonly depth: number };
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

/** Returns the first limit that the text exceeds. */
export function checkShape(bytes: Buffer, limits: ShapeLimits): ShapeFault | undefined {
  const { keys: mostKeys, values: mostValues, blanks } = limits;
  const blankDepth = blanks?.depth ?? -1;
  let [depth, values, keys] = [0, 0, 0];
  /** Where the entries of the list to blank begin, while the scan is inside them. */
  let blankFrom = 0;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index] ?? 0;
    if (byte === QUOTE) {
      for (index++; index < bytes.length && bytes[index] !== QUOTE; index++) if (bytes[index] === BACKSLASH) index++;
      continue;
    }
    // Setting this bit turns a square bracket into the matching brace.
    const opens = (byte | 0x20) === OPEN_BRACE;
    if (opens && ++depth === blankDepth && blanks && endsAt(bytes, index, blanks.opening)) blankFrom = index + 1;
    if ((byte | 0x20) === CLOSE_BRACE && depth-- === blankDepth && blankFrom > 0) {
      bytes.fill(SPACE, blankFrom, index);
      blankFrom = 0;
    }
    if (blankFrom > 0) continue;
    if (depth > DEEPEST) return { limit: 'depth', message: `nests over ${DEEPEST} deep` };
    if (byte === COLON && ++keys > mostKeys) return { limit: 'keys', message: `has over ${mostKeys} keys` };
    if ((opens || byte === COMMA) && ++values > mostValues) {
      return { limit: 'values', message: `has over ${mostValues} values` };
    }
  }
  // A list that never ends was not counted, so it must not reach the parser.
  if (blankFrom > 0) bytes.fill(SPACE, blankFrom);
  return undefined;
}
