// `runtimefit pin` against a loop of `crane digest`, on a real registry whose every reply is 30 ms late.
import assert from 'node:assert/strict';
import { createServer, request } from 'node:http';
import { inParallel, listen, must, runtimefit } from '../test/support/process.js';
import { LINUX, Registry, windows } from '../test/support/registry.js';
import { medians } from './support/measure.js';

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

  const outputs = [];
  const loop = 'for image; do crane digest --insecure "$image"; done';
  const [ours, crane] = await medians(
    [
      async () => (outputs[0] = (await runtimefit(['pin', '--plain-http', '--name=a', '--role=a', ...images])).stdout),
      async () => (outputs[1] = await must('sh', ['-c', loop, 'sh', ...images])),
    ],
    3,
    0,
  );
  assert.deepEqual(...outputs.map((output) => output.match(/sha256:\w+/g)));
  report('pin, 200 images', ours / 1000, 's');
  report('a loop of crane digest', crane / 1000, 's');
  report('pin against the loop', ours / crane, 'x', { atMost: 0.33 });
  slow.close().closeAllConnections();
  await registry.stop();
}
