// Prints the server's peak memory, in MiB, with 5,000 nodes, 50,000 images and an identity of each cloud.
import assert from 'node:assert/strict';
import { Agent } from 'node:https';
import { Clouds } from '../../test/support/clouds.js';
import { ControlPlane } from '../../test/support/control-plane.js';
import { inParallel, tempFile } from '../../test/support/process.js';
import { serve } from '../../test/support/server.js';
import { CHART_ENV } from '../support/contender.js';
import { memory } from '../support/measure.js';
import { CLASS, fullNode, reviewWith } from '../support/samples.js';
import { serveIndex } from '../support/synthetic-registry.js';

const IMAGES = 50_000;

// This throws unless the script runs in a namespace with no route out.
const clouds = await Clouds.start(serveIndex);
const hosts = Object.values(clouds.hosts);
const plane = await ControlPlane.start();
await plane.create(CLASS);
await inParallel(5000, 8, (index) => plane.create(fullNode(index)));
const config = tempFile('config.json', { images: { registries: hosts, identities: clouds.identities, wait: '10s' } });
const server = await serve([`--config=${config}`, '--plain-http'], {
  env: { ...CHART_ENV, ...plane.env, ...clouds.env },
});
await server.ready();

const agent = new Agent({ keepAlive: true });
await inParallel(IMAGES / 2, 8, async (index) => {
  // This makes 3,000 repositories, each with its own token, which is far more than the server keeps.
  const team = `${hosts[index % 3]}/team-${Math.floor(index / 50)}`;
  const images = ['app', 'sidecar'].map((name) => `${team}/${name}:1.0.${index}`);
  assert.equal((await server.post('/mutate', reviewWith(images), { agent })).status, 200);
});
assert.equal(await server.metric(/^runtimefit_image_lookups_total/), IMAGES);
assert.ok((await server.metric(/^runtimefit_image_cache_images/)) > 4000, 'the cache is full');
assert.equal(await server.metric(/^runtimefit_image_(?:lookup_failures|missed_waits)_total/), 0);
console.log(memory(server.pid, 'VmHWM'));
clouds.stop();
await Promise.all([server.stop(), plane.stop()]);
