// `runtimefit pin` against a loop of `crane digest`, on a real registry whose every reply is 30 ms late.
import assert from 'node:assert/strict';
import { createServer, request } from 'node:http';
import { pushRelease } from '../test/support/payload.js';
import { inParallel, listen, must, runtimefit } from '../test/support/process.js';
import { LINUX, Registry, windows } from '../test/support/registry.js';
import { medians } from './support/measure.js';

/** The median times of `pin` and of the loop, which must find the same digests. */
async function race(args, images) {
  const outputs = [];
  const loop = 'for image; do crane digest --insecure "$image"; done';
  const times = await medians(
    [
      async () => (outputs[0] = (await runtimefit(['pin', '--plain-http', '--name=a', '--role=a', ...args])).stdout),
      async () => (outputs[1] = await must('sh', ['-c', loop, 'sh', ...images])),
    ],
    1,
    0,
  );
  assert.deepEqual(...outputs.map((output) => output.match(/sha256:\w+/g)));
  return times;
}

export async function run(report) {
  const registry = await Registry.start();
  const slow = createServer((incoming, response) => {
    const forward = request(
      registry.url + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (reply) => setTimeout(() => reply.pipe(response.writeHead(reply.statusCode, reply.headers)), 30),
    );
    forward.end();
  });
  const host = `127.0.0.1:${await listen(slow)}`;
  const images = await inParallel(200, 4, async (index) => {
    await registry.pushIndex(`team/app-${index}:1`, [LINUX, windows('10.0.20348.1')]);
    return `${host}/team/app-${index}:1`;
  });
  const { components } = await pushRelease(registry, 'ocp', 190, `${host}/ocp`);
  const release = `${host}/ocp/release:4.19.3`;

  const [ours, crane] = await race(images, images);
  report('pin, 200 images', ours / 1000, 's');
  report('a loop of crane digest', crane / 1000, 's');
  report('pin against the loop', ours / crane, 'x', { atMost: 0.33 });
  const [ofRelease, overRelease] = await race(['--release', release], [release, ...Object.values(components)]);
  report('pin --release, 191 images', ofRelease / 1000, 's');
  report('a loop of crane digest over the release', overRelease / 1000, 's');
  report('pin --release against the loop', ofRelease / overRelease, 'x', { atMost: 0.1 });
  slow.close().closeAllConnections();
  await registry.stop();
}
