// Sends the benchmark's own server, given on standard input, 200 bodies that never end and 20 costly ones, four at once.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { HOSTILE_BODIES } from '../../test/support/bodies.js';
import { send } from '../../test/support/http.js';
import { pod, review } from '../../test/support/objects.js';
import { inParallel } from '../../test/support/process.js';
import { times } from './samples.js';

const target = await json(process.stdin);
await inParallel(200, 4, async () => {
  const socket = connect(target).on('error', () => {});
  await once(socket, 'secureConnect');
  socket.write(
    'POST /mutate HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\ncontent-length: 7000000\r\n\r\n{',
  );
});

// Within the limits, nothing costs more than small objects whose keys are all new.
const newKeys = (round) =>
  JSON.stringify(
    times(2990, (outer) => Object.fromEntries(times(10, (inner) => [`key-${round}-${outer}-${inner}`, 0]))),
  );
// An update has two objects, and so twice as many.
const update = (round) =>
  JSON.stringify(
    review(pod('p', undefined, { keys: JSON.parse(newKeys(`new-${round}`)) }), {
      oldObject: { keys: JSON.parse(newKeys(`old-${round}`)) },
    }),
  );
const longText = `["${'a'.repeat(7_000_000)}"]`;
const updates = times(4, update);
const bodies = updates.flatMap((body) => [...Object.values(HOSTILE_BODIES), body, longText]);
const url = `https://${target.host}:${target.port}/mutate`;
await inParallel(bodies.length, 4, async (index) => {
  const { status } = await send(url, { ...target, body: bodies[index] });
  if (updates.includes(bodies[index])) assert.equal(status, 200, 'an update is within the limits');
});
process.exit();
