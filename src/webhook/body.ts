// Reads JSON bodies within limits that keep one request from stalling the others or filling the heap.
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { asObject, isObject } from '../kube/json.js';
import { causeOf } from '../text/errors.js';
import { checkShape, type Blank } from '../text/json-shape.js';
import { OverLimit, Refusal } from './refusal.js';
import { HEAD_BYTES, readHead, type Review } from './review.js';

const KIB = 1024;
const MIB = 1024 * KIB;

const LARGEST_BODY = 7 * MIB;
/** A body up to this size parses quickly whatever its shape, and nothing that we do with it recurses. */
const SMALL_BODY = 16 * KIB;
const LARGE_BODY = 256 * KIB;
/** The most bytes held for all the bodies that are arriving or waiting. Large bodies are refused first. */
const HELD_BYTES = { large: 32 * MIB, any: 48 * MIB };

/** The limits for a review without its old object, and for that object alone. */
const SHAPE = { values: 100_000, keys: 30_000 };

/**
 * The lists that no rule reads during admission, at their depths in an object. They are most of a usual pod, and passing
 * over them costs a quarter of parsing them.
 */
const UNREAD: readonly Blank[] = [
  { opening: Buffer.from('"managedFields":['), depth: 3 },
  { opening: Buffer.from('"env":['), depth: 5 },
];
/** An object is inside the review and its request. */
const UNREAD_IN_REVIEW = UNREAD.map(({ opening, depth }) => ({ opening, depth: depth + 2 }));
const OLD_OBJECT = Buffer.from('"oldObject":{');

type Done = (error: Error | null, body?: unknown) => void;

function headOf(chunks: readonly Buffer[]): Review | undefined {
  return readHead(Buffer.concat(chunks, HEAD_BYTES));
}

function parse(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch (error) {
    // V8 quotes the text around a syntax error, and a body must not reach the log.
    const position = /at position \d+/.exec(causeOf(error));
    throw new Refusal(400, `the body is not JSON${position ? ` ${position[0]}` : ''}`);
  }
}

/** Checks a body against the limits. Returns it without its old object, and that object if it has one. */
function checkAndSplit(bytes: Buffer): [Buffer, Buffer | undefined] {
  let old: Buffer | undefined;
  const keep = (value: Buffer): void => void (old ??= Buffer.from(value));
  const blanks = [...UNREAD_IN_REVIEW, { opening: OLD_OBJECT, depth: 3, keep }];
  const fault = checkShape(bytes, SHAPE, blanks) ?? (old && checkShape(old, SHAPE, UNREAD));
  if (!fault || bytes.length <= SMALL_BODY) return [bytes, old];
  const message = `the request ${fault.message}, which is the limit`;
  throw new OverLimit(fault.limit === 'depth' ? 400 : 413, message, readHead(bytes));
}

type Step = <T>(work: () => T) => T | Promise<T>;

const atOnce: Step = (work) => work();

/** Pauses after the work for as long as that took, so that other requests are served. */
const thenPause: Step = async (work) => {
  const started = performance.now();
  try {
    return work();
  } finally {
    await sleep(performance.now() - started);
  }
};

/** Parsing cannot be interrupted, so an update's two objects are parsed in steps of their own. */
async function parseInSteps(chunks: readonly Buffer[], step: Step): Promise<unknown> {
  const [bytes, old] = await step(() =>
    checkAndSplit(chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks)),
  );
  const body = await step(() => parse(bytes));
  const { request } = asObject(body);
  if (old && isObject(request)) Object.assign(request, { oldObject: await step(() => parse(old)) });
  return body;
}

export class BodyReader {
  #held = 0;
  readonly #oneAtATime = pLimit(1);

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
      const parsing =
        size <= LARGE_BODY ? parseInSteps(whole, atOnce) : this.#oneAtATime(() => parseInSteps(whole, thenPause));
      parsing.finally(() => (this.#held -= size)).then((body) => done(null, body), done);
    });
  }
}
