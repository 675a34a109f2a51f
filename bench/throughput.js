// Pod mutations per CPU-second, against bare Fastify and against Pepr; and the cost of a large set.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ControlPlane } from '../test/support/control-plane.js';
import { patched } from '../test/support/judge.js';
import { imageSet, list, namespace, pool, review } from '../test/support/objects.js';
import { ROOT, must, tempFolder } from '../test/support/process.js';
import { serve } from '../test/support/server.js';
import { startContender } from './support/contender.js';
import { Driver, rates } from './support/driver.js';
import { CLASS, POD_REVIEW, VALUES, digest, fullNode, times } from './support/samples.js';

async function startPepr(patch) {
  const folder = join(ROOT, '.cache/pepr');
  if (!existsSync(join(folder, 'node_modules/pepr'))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
    await must('npm', ['install', '--prefix', folder, '--ignore-scripts', 'pepr@1.1.4'], { env: { HOME: homedir() } });
  }
  copyFileSync(join(ROOT, 'bench/contenders/pepr.js'), join(folder, 'module.js'));
  // Pepr serves only once it has its store.
  const plane = await ControlPlane.start();
  await plane.define('pepr.dev', 'PeprStore', 'Namespaced');
  await plane.create(namespace('pepr-system'));
  const env = { ...plane.env, PEPR_API_PATH: 'path', LOG_LEVEL: 'error', PATCH: JSON.stringify(patch) };
  return { plane, pepr: await startContender(join(folder, 'module.js'), env) };
}

export async function run(report) {
  const state = tempFolder({ 'state.json': list([CLASS, pool('worker'), ...times(50, fullNode)]) });
  const server = await serve([`--state=${state}`], { env: { NODE_OPTIONS: VALUES.nodeOptions } });
  server.tls = { ca: server.ca };
  const ours = await Driver.open(server, '/mutate', POD_REVIEW);
  await ours.send(1);
  const fastify = await startContender('bench/contenders/fastify.js');
  const { plane, pepr } = await startPepr(ours.patch);
  const others = [
    await Driver.open(fastify, '/mutate', POD_REVIEW),
    await Driver.open(pepr, '/mutate/path', POD_REVIEW),
  ];

  const [ourRate, bareRate, peprRate] = await rates([ours, ...others]);
  const placed = ({ patch }) => patched(POD_REVIEW.request.object, patch).spec.nodeSelector;
  assert.deepEqual(placed(others[1]), placed(ours));
  report('the review', JSON.stringify(POD_REVIEW).length / 1024, 'KiB');
  report('runtimefit', ourRate, '/CPU-s');
  report('bare Fastify', bareRate, '/CPU-s');
  report('Pepr', peprRate, '/CPU-s');
  report('runtimefit against bare Fastify', ourRate / bareRate, 'x', { atLeast: 0.8 });
  report('runtimefit against Pepr', ourRate / peprRate, 'x', { atLeast: 8 });
  for (const driver of [ours, ...others]) driver.close();
  await Promise.all([fastify.stop(), pepr.stop(), plane.stop()]);

  const setOf = (size) =>
    imageSet(
      's',
      times(size, (index) => `registry.example.com/team/app-${index}@${digest(index)}`),
    );
  const sets = await Promise.all([50, 500].map((size) => Driver.open(server, '/validate', review(setOf(size)))));
  const [small, large] = await rates(sets, 5);
  report('a 500-image set', 1000 / large, 'CPU-ms');
  report('a 500-image set against a 50-image one', small / large, 'x', { atMost: 12 });
  for (const driver of sets) driver.close();
  await server.stop();
}
