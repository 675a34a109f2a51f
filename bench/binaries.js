// `check --binaries` against `curl | tar tz`, on 500 MiB of layers in a real registry.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { pod } from '../test/support/objects.js';
import { must, runtimefit, tempFile } from '../test/support/process.js';
import { data, elf, layerBytes } from '../test/support/programs.js';
import { LINUX, Registry, digestOf } from '../test/support/registry.js';
import { medians } from './support/measure.js';

const LAYERS = 5;
const LAYER_BYTES = 100 * 2 ** 20;
const PRINT_PEAK = `--import=${import.meta.resolve('./support/print-peak.js')}`;

/** Like a layer of packages, it has 10,000 small files and a few large ones, and unpacks to about twice its size. */
function packages() {
  const sizes = [...Array(10_000).fill(LAYER_BYTES / 40_000), ...Array(15).fill(LAYER_BYTES / 20)];
  return sizes.map((size, index) => [
    `usr/lib/package-${index >> 4}/file-${index}.dat`,
    data(randomBytes(Math.round(size * 0.93)).toString('hex')),
  ]);
}

export async function run(report) {
  const registry = await Registry.start();
  const [lowest, middle] = await Promise.all(
    [[...packages(), ['opt/lowest', elf('arm64')]], packages()].map(layerBytes),
  );
  const layers = [
    lowest,
    // Compressing is slow, so these differ only in the time in their gzip headers, which gives each a digest of its own.
    ...Array.from({ length: LAYERS - 1 }, (_, time) => Buffer.from(middle).fill(time, 4, 5)),
    await layerBytes({ 'opt/top': elf('arm64') }),
  ];
  await registry.pushImage('app:1', LINUX, { layers });
  const paths = layers.map((bytes) => `/v2/app/blobs/${digestOf(bytes)}`);

  let peak = 0;
  async function check(program) {
    const containers = [{ name: 'app', image: `${registry.host}/app:1`, command: [program] }];
    const args = ['check', tempFile('pod.json', pod('app', undefined, { containers })), '--binaries', '--plain-http'];
    const { stdout, stderr } = await runtimefit(args, { env: { NODE_OPTIONS: PRINT_PEAK } });
    assert.ok(stdout.includes(`"${program}" is built for arm64`), stdout + stderr);
    peak = Math.max(peak, Number(stderr.trimEnd().split('\n').at(-1)));
  }

  await check('/opt/top');
  const requests = await registry.requests();
  const fetched = paths.filter((path) => requests.includes(`GET ${path}`));
  assert.equal(fetched.pop(), paths.at(-1), 'the access log shows the top layer');
  report('lower layers fetched for a program in the top one', fetched.length, 'layers', { atMost: 0 });

  const loop = 'for url; do curl -sS "$url" | tar tz >/dev/null || exit; done';
  const list = () => must('sh', ['-c', loop, 'sh', ...paths.map((path) => registry.url + path)]);
  const [ours, tar] = await medians([() => check('/opt/lowest'), list], 2, 0);
  const size = layers.reduce((sum, { length }) => sum + length, 0) / 2 ** 20;
  report(`check --binaries, the program in the lowest of ${Math.round(size)} MiB of layers`, ours / 1000, 's');
  report('curl | tar tz on the same layers', tar / 1000, 's');
  report('check --binaries against curl | tar tz', ours / tar, 'x', { atMost: 2 });
  report('its peak resident memory', peak, 'MiB', { atMost: 200 });
  await registry.stop();
}
