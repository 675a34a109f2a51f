// Reads JSON bodies within limits that keep one request from stalling the others or filling the heap.
import type { Readable } from 'node:stream';
import { causeOf } from '../text/errors.js';
import { Refusal } from './refusal.js';

const KIB = 1024;
const MIB = 1024 * KIB;

const LARGEST_BODY = 7 * MIB;
const MOST_VALUES = 100_000;
/** A key that V8 has not met costs it several times as much as a value. */
const MOST_KEYS = 30_000;
const DEEPEST = 200;
/** A smaller body parses at once whatever its shape, and nothing that we do with it recurses. */
const UNCHECKED_BODY = 16 * KIB;
const LARGE_BODY = 256 * KIB;
/** Of all the bodies being received or waiting. Large ones are refused first. */
const HELD_BYTES = { large: 32 * MIB, any: 48 * MIB };

type Done = (error: Error | null, body?: unknown) => void;

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_BRACE, CLOSE_BRACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x7b, 0x7d];

function checkShape(bytes: Buffer): void {
  let depth = 0;
  let values = 0;
  let keys = 0;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index] ?? 0;
    if (byte === QUOTE) {
      for (index++; index < bytes.length && bytes[index] !== QUOTE; index++) if (bytes[index] === BACKSLASH) index++;
      continue;
    }
    // Setting this bit turns a bracket into its brace.
    const opens = (byte | 0x20) === OPEN_BRACE;
    if ((byte | 0x20) === CLOSE_BRACE) depth--;
    if (opens && ++depth > DEEPEST) throw new Refusal(400, `the body nests over ${DEEPEST} deep, which is the limit`);
    if (byte === COLON && ++keys > MOST_KEYS)
      throw new Refusal(413, `the body has over ${MOST_KEYS} keys, which is the limit`);
    if ((opens || byte === COMMA) && ++values > MOST_VALUES) {
      throw new Refusal(413, `the body has over ${MOST_VALUES} values, which is the limit`);
    }
  }
}

function parse(chunks: Buffer[], done: Done): void {
  const bytes = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
  let body: unknown;
  try {
    if (bytes.length > UNCHECKED_BODY) checkShape(bytes);
    body = JSON.parse(bytes.toString());
  } catch (error) {
    // V8 quotes the text around a syntax error, and a body must not reach the log.
    const position = /at position \d+/.exec(causeOf(error));
    done(
      error instanceof Refusal ? error : new Refusal(400, `the body is not JSON${position ? ` ${position[0]}` : ''}`),
    );
    return;
  }
  done(null, body);
}

function tooLarge(): Refusal {
  return new Refusal(413, `the body is over ${LARGEST_BODY / MIB} MiB, which is the limit`);
}

export class BodyReader {
  #held = 0;
  readonly #waiting: (() => void)[] = [];

  read(payload: Readable, declaredLength: number, done: Done): void {
    if (declaredLength > LARGEST_BODY) {
      done(tooLarge());
      return;
    }
    let chunks: Buffer[] | undefined = [];
    let size = 0;
    const refuse = (refusal: Refusal): void => {
      if (!chunks) return;
      chunks = undefined;
      this.#held -= size;
      done(refusal);
    };
    payload.on('data', (chunk: Buffer) => {
      if (!chunks) return;
      chunks.push(chunk);
      size += chunk.length;
      this.#held += chunk.length;
      if (size > LARGEST_BODY) refuse(tooLarge());
      else if (this.#held > (size > LARGE_BODY ? HELD_BYTES.large : HELD_BYTES.any)) {
        refuse(new Refusal(429, 'too many large bodies are arriving at once'));
      }
    });
    payload.on('error', () => refuse(new Refusal(408, 'the body did not arrive whole')));
    payload.on('end', () => {
      const whole = chunks;
      if (!whole) return;
      chunks = undefined;
      const finish = (): void => {
        this.#held -= size;
        parse(whole, done);
      };
      if (size <= LARGE_BODY) finish();
      else if (this.#waiting.push(finish) === 1) setTimeout(() => this.#takeTurn());
    });
  }

  /** Large bodies go one at a time, each followed by a pause as long as it took, in which others are served. */
  #takeTurn(): void {
    const started = performance.now();
    this.#waiting[0]?.();
    setTimeout(() => {
      this.#waiting.shift();
      if (this.#waiting.length > 0) this.#takeTurn();
    }, performance.now() - started);
  }
}
