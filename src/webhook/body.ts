// Reads JSON bodies within limits that keep one request from stalling the others or filling the heap.
import type { Readable } from 'node:stream';
import { causeOf } from '../text/errors.js';
import { checkShape } from '../text/json-shape.js';
import { OverLimit, Refusal } from './refusal.js';
import { HEAD_BYTES, readHead, type Review } from './review.js';

const KIB = 1024;
const MIB = 1024 * KIB;

const LARGEST_BODY = 7 * MIB;
/** A body up to this size parses quickly whatever its shape, and nothing that we do with it recurses. */
const UNCHECKED_BODY = 16 * KIB;
const LARGE_BODY = 256 * KIB;
/** The most bytes held for all the bodies that are arriving or waiting. Large bodies are refused first. */
const HELD_BYTES = { large: 32 * MIB, any: 48 * MIB };

/**
 * No rule reads metadata.managedFields during admission, and they have twice as many keys as the object that they
 * describe. The list is inside the review, its request, the object and the object's metadata.
 */
export const MANAGED_FIELDS = { opening: Buffer.from('"managedFields":['), depth: 5 };

type Done = (error: Error | null, body?: unknown) => void;

function headOf(chunks: readonly Buffer[]): Review | undefined {
  return readHead(Buffer.concat(chunks, HEAD_BYTES));
}

function overLimit(bytes: Buffer): OverLimit | undefined {
  const head = readHead(bytes);
  // An update carries the old object too, and what could be created must be possible to update.
  const objects = head?.request.operation === 'UPDATE' ? 2 : 1;
  const fault = checkShape(bytes, { values: 100_000 * objects, keys: 30_000 * objects, blanks: MANAGED_FIELDS });
  return (
    fault &&
    new OverLimit(fault.limit === 'depth' ? 400 : 413, `the request ${fault.message}, which is the limit`, head)
  );
}

function parse(bytes: Buffer, done: Done): void {
  const fault = bytes.length > UNCHECKED_BODY && overLimit(bytes);
  if (fault) {
    done(fault);
    return;
  }
  let body: unknown;
  try {
    body = JSON.parse(bytes.toString());
  } catch (error) {
    // V8 quotes the text around a syntax error, and a body must not reach the log.
    const position = /at position \d+/.exec(causeOf(error));
    done(new Refusal(400, `the body is not JSON${position ? ` ${position[0]}` : ''}`));
    return;
  }
  done(null, body);
}

export class BodyReader {
  #held = 0;
  readonly #waiting: (() => void)[] = [];

  read(payload: Readable, declaredLength: number, done: Done): void {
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
      // The answer to a request that is over a limit needs the uid from the start of its body.
      if (size < HEAD_BYTES) return;
      if (size > LARGEST_BODY || declaredLength > LARGEST_BODY) {
        refuse(new OverLimit(413, `the request is over ${LARGEST_BODY / MIB} MiB, which is the limit`, headOf(chunks)));
      } else if (this.#held > (size > LARGE_BODY ? HELD_BYTES.large : HELD_BYTES.any)) {
        refuse(new OverLimit(429, 'too many large requests are arriving at once', headOf(chunks)));
      }
    });
    payload.on('error', () => refuse(new Refusal(408, 'the body did not arrive whole')));
    payload.on('end', () => {
      const whole = chunks;
      if (!whole) return;
      chunks = undefined;
      const finish = (): void => {
        this.#held -= size;
        parse(whole.length === 1 && whole[0] ? whole[0] : Buffer.concat(whole), done);
      };
      if (size <= LARGE_BODY) finish();
      else if (this.#waiting.push(finish) === 1) setTimeout(() => this.#takeTurn());
    });
  }

  /** Parses large bodies one at a time. After each it pauses for as long as that took, so that others are served. */
  #takeTurn(): void {
    const started = performance.now();
    this.#waiting[0]?.();
    setTimeout(() => {
      this.#waiting.shift();
      if (this.#waiting.length > 0) this.#takeTurn();
    }, performance.now() - started);
  }
}
