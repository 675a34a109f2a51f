// The bytes that the server holds for bodies are bounded, so each body must give its share back however it ends.
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import t from 'tap';
import { BodyReader } from '#dist/webhook/body.js';
import { pod, review } from '../support/objects.js';
import { holdsAsync } from '../support/property.js';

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
  { title: 'ordinary ones', bytes: bodyOf(MIB / 64), send: ends, outcome: PARSED },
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

await t.test('a body is read as it was sent, but for the lists that no rule reads', async (t) => {
  const awkward = fc.constantFrom('managedFields', 'env', 'oldObject', '"oldObject":{', '"env":[', '\\', ']', '}');
  const text = fc.oneof(fc.string(), awkward);
  const value = fc.oneof(fc.jsonValue({ maxDepth: 3 }), text, fc.dictionary(text, fc.array(text)));
  const fields = fc.record({ unread: fc.array(value), labels: value, resources: value });
  const objectOf = ({ unread, labels, resources }) => ({
    metadata: { labels, managedFields: unread },
    spec: { containers: [{ env: unread, resources }] },
  });
  const textOf = (objects, changes) => {
    const [object, oldObject] = objects.map((each) => each && objectOf({ ...each, ...changes }));
    return JSON.stringify({ request: { object, oldObject, dryRun: false } });
  };
  await holdsAsync(
    t,
    'for any text in its objects',
    fc.tuple(fields, fc.option(fields)),
    async (objects) => {
      const body = await read(new BodyReader(), (to) => to.end(textOf(objects)));
      return JSON.stringify(body) === textOf(objects, { unread: [] });
    },
    0.5,
  );
});

const withKeys = (count) => pod('p', undefined, { nodeSelector: { ...Array(count).fill('v') } });
const UPDATES = [
  { title: 'both objects are just within the limit', keys: [29_000, 29_000], outcome: PARSED },
  { title: 'the new object is past it', keys: [31_000, 0], outcome: { statusCode: 413 } },
  { title: 'the old object is past it', keys: [0, 31_000], outcome: { statusCode: 413, head: PARSED } },
];

for (const { title, keys, outcome } of UPDATES) {
  await t.test(`an update in which ${title}`, async (t) => {
    const [object, oldObject] = keys.map(withKeys);
    t.match(await read(new BodyReader(), (to) => to.end(JSON.stringify(review(object, { oldObject })))), outcome);
  });
}
