// The server against stand-ins for a registry that is slow, one that hangs, and one that sends the costliest replies.
import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { PLATFORMS } from '../../test/support/mixed-cluster.js';
import { list, pod, review } from '../../test/support/objects.js';
import { inParallel, tempFolder } from '../../test/support/process.js';
import { digestOf } from '../../test/support/registry.js';
import { serveAsChart } from '../support/contender.js';
import { memory } from '../support/measure.js';
import { fullNode, times } from '../support/samples.js';
import { startSyntheticRegistry } from '../support/synthetic-registry.js';

const REQUEST_MS = 100;
const CONFIG = JSON.stringify(PLATFORMS['windows-2022']);
const config = { mediaType: 'application/vnd.oci.image.config.v1+json', digest: digestOf(CONFIG) };

/** The slowest usual case, of four requests: a challenge, a token, a single manifest and its config. */
async function serveSlowly({ url, headers }, reply) {
  if (url.includes('/silent-')) return;
  await sleep(REQUEST_MS);
  if (url.startsWith('/token')) reply.end('{"token":"t"}');
  else if (!headers.authorization) {
    reply.writeHead(401, { 'www-authenticate': `Bearer realm="http://${headers.host}/token"` }).end();
  } else reply.end(url.includes('/blobs/') ? CONFIG : JSON.stringify({ config, layers: [], annotations: { url } }));
}

/** Starts the server with its default wait. `admit` says whether a bare pod with these images is placed. */
async function serverOver(serve) {
  const registry = await startSyntheticRegistry(serve);
  const folder = tempFolder({
    'state.json': list(times(50, fullNode)),
    'config.json': { pods: { scope: 'all' }, images: { registries: [registry.host] } },
  });
  const server = await serveAsChart([`--state=${folder}/state.json`, `--config=${folder}/config.json`, '--plain-http']);
  const agent = new Agent({ keepAlive: true });
  const admit = async (namespace, names) => {
    const containers = names.map((name, index) => ({ name: `c${index}`, image: `${registry.host}/${name}:1` }));
    const body = review(pod('job', undefined, { containers }), { namespace });
    return (await server.post('/mutate', body, { agent })).json.response.patch !== undefined;
  };
  return { server, admit, stop: () => Promise.all([server.stop(), registry.stop()]) };
}

export async function fairness(report) {
  const { admit, stop } = await serverOver(serveSlowly);
  const placedOf200 = async (round) =>
    (await inParallel(200, 25, (index) => admit('ci', [`${round}/job-${index}`]))).filter(Boolean).length;
  report('of 200 new images, 25 at a time, at 100 ms a request', await placedOf200('alone'), 'placed', {
    atLeast: 200,
  });

  // Each of the ten sends 50 more images every second, which keeps every place and their shares of the queue full.
  let [sent, isOver] = [0, false];
  const hang = (tenant) =>
    admit(
      `slow-${tenant}`,
      times(50, () => `team/silent-${sent++}`),
    );
  await Promise.all(times(10, hang));
  const others = times(10, async (tenant) => {
    while (!isOver) await Promise.all([hang(tenant), sleep(1000)]);
  });
  report("the same while ten tenants' images never answer", await placedOf200('beside'), 'placed', { atLeast: 200 });
  isOver = true;
  await Promise.all(others);
  await stop();
}

/** Documents of nearly 1 MiB: past the limit on values, within it, and with as many entries and layers as are allowed. */
function costlyDocuments() {
  const filled = (fields, values) => {
    const text = JSON.stringify({ ...fields, unknown: Array(values).fill({}) });
    return text.replace('{', `{"text":"${'x'.repeat(Math.max(0, 1e6 - text.length))}",`);
  };
  const long = (index) => String(index).padEnd(64, '\u0100');
  const entries = times(255, (index) => ({
    digest: config.digest,
    platform: {
      os: long(index),
      architecture: long(index + 1000),
      variant: long(index + 2000),
      'os.version': long(index + 3000),
    },
  }));
  const documents = new Map();
  for (const [name, values] of Object.entries({ past: 340_000, within: 8000 })) {
    const manifest = filled({ config, layers: Array(values / 2).fill({}) }, values / 2);
    documents.set(digestOf(manifest), manifest);
    documents.set(
      name,
      filled({ manifests: [...(name === 'within' ? entries : []), { digest: digestOf(manifest) }] }, values),
    );
  }
  return documents;
}

/** The server's peak memory while a tenant's own registry sends such documents, and never the config that they name. */
export async function peakWithCostlyReplies() {
  const documents = costlyDocuments();
  const { server, admit, stop } = await serverOver(({ url }, reply) => {
    const document = documents.get(/sha256:\w+|past|within/.exec(url)[0]);
    if (document) reply.end(document);
  });
  for (let round = 0; round < 48; round++) {
    await Promise.race([
      admit(
        'greedy',
        times(8, (index) => `${index < 2 ? 'past' : 'within'}-${round}-${index}`),
      ),
      sleep(150),
    ]);
  }
  await sleep(1500);
  const peak = memory(server.pid, 'VmHWM');
  await stop();
  return peak;
}
