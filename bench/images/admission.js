// What reading images adds to a pod's admission: when they are cached, and for the first pod of an image.
import assert from 'node:assert/strict';
import { Agent } from 'node:https';
import { pushFor } from '../../test/support/mixed-cluster.js';
import { list } from '../../test/support/objects.js';
import { tempFolder } from '../../test/support/process.js';
import { startRecordingProxy } from '../../test/support/recording-proxy.js';
import { Registry } from '../../test/support/registry.js';
import { serveAsChart } from '../support/contender.js';
import { Driver, meanRates } from '../support/driver.js';
import { median } from '../support/measure.js';
import { CLASS, fullNode, reviewWith, times } from '../support/samples.js';

export async function admissionCost(report) {
  const registry = await Registry.start();
  const proxy = await startRecordingProxy(registry);
  const folder = tempFolder({
    'state.json': list([CLASS, ...times(50, fullNode)]),
    'with.json': { pods: { scope: 'all' }, images: { registries: [proxy.host] } },
    'without.json': { pods: { scope: 'all' } },
  });
  const start = (config) =>
    serveAsChart([`--state=${folder}/state.json`, `--config=${folder}/${config}.json`, '--plain-http']);

  const reading = await start('with');
  const options = { agent: new Agent({ keepAlive: true }) };
  await reading.post('/mutate', reviewWith(['a', 'b']), options);
  const beyondRegistry = [];
  for (let index = 0; index < 200; index++) {
    // A single manifest takes two round trips, and an index takes one.
    await pushFor(registry, `shop/new-${index}:1`, ['windows-2022', 'linux-amd64'].slice(0, 1 + (index % 2)));
    const image = `${proxy.host}/shop/new-${index}:1`;
    const body = JSON.stringify(reviewWith([image, image], { runtimeClassName: undefined }));
    const [started, spentBefore] = [performance.now(), proxy.spentMs];
    const { json } = await reading.post('/mutate', body, options);
    beyondRegistry.push(performance.now() - started - (proxy.spentMs - spentBefore));
    assert.ok(json.response.patch, 'the first pod is placed');
  }
  report("the first pod of an image, beyond the registry's time: median", median(beyondRegistry), 'ms', { atMost: 25 });
  report('the slowest of 200, after the first', Math.max(...beyondRegistry.slice(1)), 'ms');
  report("the server's very first look-up", beyondRegistry[0], 'ms');
  await reading.stop();

  await pushFor(registry, 'shop/app:1', ['windows-2022']);
  await pushFor(registry, 'shop/sidecar:1', ['linux-amd64', 'linux-arm64', 'windows-2019', 'windows-2022']);
  const review = reviewWith(['app', 'sidecar'].map((name) => `${proxy.host}/shop/${name}:1`));
  const servers = [];
  for (const config of ['with', 'without']) servers.push(await Promise.all(times(3, () => start(config))));
  const groups = await Promise.all(servers.map((group) => Driver.openAll(group, '/mutate', review)));
  const [cached, plain] = await meanRates(groups);
  assert.deepEqual(groups[0][0].patch[0], groups[1][0].patch[0], 'both give the pod the same selector');
  assert.ok((await servers[0][0].metric(/^runtimefit_image_cache_hits_total/)) > groups[0][0].answered);
  report('a pod whose images are cached, against one judged without', plain / cached, 'x', { atMost: 1.15 });
  for (const driver of groups.flat()) driver.close();
  proxy.stop();
  await Promise.all([registry, ...servers.flat()].map((running) => running.stop()));
}
