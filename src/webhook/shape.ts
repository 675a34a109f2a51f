// Limits on the shape of a JSON body, checked before it is parsed, since parsing cannot be interrupted.

const MOST_VALUES = 100_000;
/** A key that V8 has not seen before costs it several times as much as a value. */
const MOST_KEYS = 30_000;
const DEEPEST = 200;

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_BRACE, CLOSE_BRACE, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x7b, 0x7d, 0x20];
const MANAGED_FIELDS = Buffer.from('"managedFields":[');
/** The depth of a list that is inside the review, its request, the object and the object's metadata. */
const IN_METADATA = 5;

export interface ShapeFault {
  readonly statusCode: number;
  readonly message: string;
}

function opensManagedFields(bytes: Buffer, index: number): boolean {
  const start = index + 1 - MANAGED_FIELDS.length;
  return bytes[start] === QUOTE && MANAGED_FIELDS.compare(bytes, start, index + 1) === 0;
}

/**
 * Returns the first limit that the body exceeds. `objects` is how many Kubernetes objects it may hold.
 *
 * It also overwrites the entries of `metadata.managedFields` with spaces, and does not count them. No rule reads them
 * during admission, and they have twice as many keys as the object that they describe.
 */
export function trimAndCheck(bytes: Buffer, objects: number): ShapeFault | undefined {
  const [mostKeys, mostValues] = [MOST_KEYS * objects, MOST_VALUES * objects];
  let [depth, values, keys] = [0, 0, 0];
  /** Where the entries of managedFields begin, while the scan is inside them. */
  let trimFrom = 0;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index] ?? 0;
    if (byte === QUOTE) {
      for (index++; index < bytes.length && bytes[index] !== QUOTE; index++) if (bytes[index] === BACKSLASH) index++;
      continue;
    }
    // Setting this bit turns a square bracket into the matching brace.
    const opens = (byte | 0x20) === OPEN_BRACE;
    if (opens && ++depth === IN_METADATA && opensManagedFields(bytes, index)) trimFrom = index + 1;
    if ((byte | 0x20) === CLOSE_BRACE && depth-- === IN_METADATA && trimFrom > 0) {
      bytes.fill(SPACE, trimFrom, index);
      trimFrom = 0;
    }
    if (trimFrom > 0) continue;
    if (depth > DEEPEST) return { statusCode: 400, message: `nests over ${DEEPEST} deep` };
    if (byte === COLON && ++keys > mostKeys) return { statusCode: 413, message: `has over ${mostKeys} keys` };
    if ((opens || byte === COMMA) && ++values > mostValues) {
      return { statusCode: 413, message: `has over ${mostValues} values` };
    }
  }
  // A list that never ends was not counted, so it must not reach the parser.
  if (trimFrom > 0) bytes.fill(SPACE, trimFrom);
  return undefined;
}
