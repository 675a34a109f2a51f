// Pod mutations per CPU-second, against bare Fastify and against Pepr; and the cost of a large set.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ControlPlane } from '../test/support/control-plane.js';
import { patched } from '../test/support/judge.js';
import { imageSet, list, namespace, pool, review } from '../test/support/objects.js';
import { ROOT, must, tempFolder } from '../test/support/process.js';
import { CHART_ENV, serveAsChart, startContender } from './support/contender.js';
import { Driver, meanRates, rates } from './support/driver.js';
import { CLASS, POD_REVIEW, digest, fullNode, times } from './support/samples.js';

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
  const env = { ...plane.env, PEPR_API_PATH: 'path', PATCH: JSON.stringify(patch) };
  const start = (more) => startContender(join(folder, 'module.js'), { ...env, ...more });
  return { plane, peprs: [await start(), await start({ LOG_LEVEL: 'error' })] };
}

export async function run(report) {
  const state = tempFolder({ 'state.json': list([CLASS, pool('worker'), ...times(50, fullNode)]) });
  const servers = await Promise.all(times(3, () => serveAsChart([`--state=${state}`])));
  const fastifies = await Promise.all(times(3, () => startContender('bench/contenders/fastify.js', CHART_ENV)));
  const against = async (connections, seconds) => {
    const groups = await Promise.all(
      [servers, fastifies].map((group) => Driver.openAll(group, '/mutate', POD_REVIEW, connections)),
    );
    const [ourRate, bareRate] = await meanRates(groups, seconds);
    for (const driver of groups.flat()) driver.close();
    return { ourRate, ratio: ourRate / bareRate };
  };
  const { ourRate, ratio } = await against(8, 3);
  report('pod mutations', ourRate, '/CPU-s');
  report('against bare Fastify', ratio, 'x', { atLeast: 0.8 });
  report('against bare Fastify, one request at a time', (await against(1, 1)).ratio, 'x');
  const [server, ...spare] = servers;
  await Promise.all([...spare, ...fastifies].map((running) => running.stop()));

  const ours = await Driver.open(server, '/mutate', POD_REVIEW);
  await ours.send(1);
  const { plane, peprs } = await startPepr(ours.patch);
  const ofPepr = await Driver.openAll(peprs, '/mutate/path', POD_REVIEW);
  const [rate, peprRate, quietRate] = await rates([ours, ...ofPepr], 3);
  const placed = ({ patch }) => patched(POD_REVIEW.request.object, patch).spec.nodeSelector;
  for (const driver of ofPepr) assert.deepEqual(placed(driver), placed(ours));
  report('against Pepr', rate / peprRate, 'x', { atLeast: 8 });
  report('against Pepr with its request log off', rate / quietRate, 'x');
  for (const driver of [ours, ...ofPepr]) driver.close();
  await Promise.all([...peprs, plane].map((running) => running.stop()));

  const setOf = (size) =>
    imageSet(
      's',
      times(size, (index) => `registry.example.com/team/app-${index}@${digest(index)}`),
    );
  const sets = await Promise.all([50, 500].map((size) => Driver.open(server, '/validate', review(setOf(size)))));
  const [small, large] = await rates(sets, 2);
  report('a 500-image set', 1000 / large, 'CPU-ms');
  report('a 500-image set against a 50-image one', small / large, 'x', { atMost: 12 });
  for (const driver of sets) driver.close();
  await server.stop();
}
