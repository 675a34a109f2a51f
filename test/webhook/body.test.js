// The bytes that the server holds for bodies are bounded, so each body must give its share back however it ends.
import { PassThrough } from 'node:stream';
import t from 'tap';
import { BodyReader } from '#dist/webhook/body.js';
import { pod, review } from '../support/objects.js';

const MIB = 2 ** 20;
const bodyOf = (size) => Buffer.from(JSON.stringify(review(pod('p'))).padEnd(size));

/** Resolves to the refusal, or else to the parsed body. */
function read(reader, send, declaredLength = NaN) {
  const payload = new PassThrough();
  const outcome = new Promise((resolve) => {
    reader.read(payload, declaredLength, (refusal, body) => resolve(refusal ?? body));
  });
  send(payload);
  return outcome;
}

const ends = (payload, bytes) => payload.end(bytes);
const breaks = (payload, bytes) => payload.once('data', () => payload.destroy(new Error('reset'))).write(bytes);
const PARSED = { request: { uid: 'uid-1' } };

const ENDINGS = [
  { title: 'small ones that are parsed', bytes: bodyOf(MIB / 8), send: ends, outcome: PARSED },
  { title: 'large ones that are parsed', bytes: bodyOf(6 * MIB), send: ends, outcome: PARSED },
  { title: 'ones that are not JSON', bytes: Buffer.alloc(6 * MIB, 'x'), send: ends, outcome: { statusCode: 400 } },
  { title: 'ones that are too large', bytes: bodyOf(8 * MIB), send: ends, outcome: { statusCode: 413 } },
  { title: 'ones that break off', bytes: bodyOf(6 * MIB), send: breaks, outcome: { statusCode: 408 } },
];

for (const { title, bytes, send, outcome } of ENDINGS) {
  await t.test(`a body is still read after 64 MiB of ${title}`, async (t) => {
    const reader = new BodyReader();
    let last;
    for (let sent = 0; sent < 64 * MIB; sent += bytes.length) last = await read(reader, (to) => send(to, bytes));
    t.match(last, outcome);
    t.match(await read(reader, (to) => to.end(bodyOf(6 * MIB))), PARSED);
  });
}

await t.test('while large bodies fill their share, another is refused, and a small one is read', async (t) => {
  const reader = new BodyReader();
  const arriving = [];
  const held = Array.from({ length: 5 }, () =>
    read(reader, (payload) => arriving.push(payload) && payload.write(bodyOf(6 * MIB))),
  );
  for (let count = 0; count < 10; count++) {
    const refusal = await read(reader, (to) => to.write(bodyOf(6 * MIB)));
    t.match(refusal, { statusCode: 429, head: { request: { uid: 'uid-1', kind: { kind: 'Pod' } } } });
  }
  t.match(await read(reader, (to) => to.end(bodyOf(MIB / 8))), PARSED);
  for (const payload of arriving) payload.end();
  t.match(await Promise.all(held), Array(5).fill(PARSED));
});
