// Which images the commands read, and what an image that cannot be read does to the run.
import t from 'tap';
import { ImageFactsReader } from '#dist/gather/images/image-facts.js';
import { State } from '#dist/gather/cluster/state.js';
import { defaultConfig } from '#dist/policy/config.js';
import { Globs } from '#dist/text/glob.js';
import { DIGEST } from '../support/objects.js';
import { tempFile } from '../support/process.js';
import { LINUX, indexOf, standIn } from '../support/registry.js';

const CLASS = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name: 'known' }, handler: 'runc' };
const flags = { plainHttp: true, timeout: 20, authfile: tempFile('auth', {}) };

const podOf = (image, runtimeClassName, namespace) => ({
  kind: 'Pod',
  namespace,
  object: { metadata: { name: 'p' }, spec: { runtimeClassName, containers: [{ name: 'c', image }] } },
});

await t.test('an image that cannot be read is an error only for a pod whose class is known', async (t) => {
  const host = await standIn(t, ({ url }, response) => {
    const status = { good: 200, missing: 404, locked: 403 }[url.split('/')[2]];
    response.writeHead(status).end(indexOf({ digest: DIGEST, platform: LINUX }));
  });
  const context = { config: defaultConfig, view: new State([{ kind: 'RuntimeClass', object: CLASS }]).view };
  const [good, missing, locked] = ['good', 'missing', 'locked'].map((name) => `${host}/${name}:1`);
  for (const [name, pods, errors, notes] of [
    ['no class, and readable', [podOf(good)], [], []],
    ['no class, and refused', [podOf(locked)], [], [/answered 403.*Not checked/]],
    ['no class, and missing', [podOf(missing)], [], [/does not have it/]],
    ['no class, and malformed', [podOf('A/B C')], [], [/is unknown: it has/]],
    ['an unknown class, and refused', [podOf(locked, 'unknown')], [], [/answered 403/]],
    ['a known class, and refused', [podOf(locked, 'known')], [/answered 403/], []],
    ['a known class in kube-system', [podOf(locked, 'known', 'kube-system')], [], [/answered 403/]],
    ['first no class, then a known one', [podOf(locked), podOf(locked, 'known')], [/answered 403/], []],
  ]) {
    const report = { errors: [], notes: [] };
    const images = await ImageFactsReader.open(flags, context, report, () => {});
    for (const pod of pods) await images.read([pod]);
    await images.close();
    t.match(
      [report.errors, report.notes],
      [errors, notes].map((list) => list.map((message) => ({ message }))),
      name,
    );
    t.strictSame([report.errors.length, report.notes.length], [errors.length, notes.length]);
    t.equal(images.facts.get(good)?.found === true, errors.length + notes.length === 0);
  }
});

await t.test('the rules are told of the images whose listed registry gave no answer', async (t) => {
  const answer = ({ url }, response) => response.writeHead(Number(url.split('/')[2]), { 'retry-after': '3600' }).end();
  const [listed, unlisted] = [await standIn(t, answer), await standIn(t, answer)];
  const config = { ...defaultConfig, images: { ...defaultConfig.images, registries: new Globs([listed]) } };
  const images = await ImageFactsReader.open(
    flags,
    { config, view: new State().view },
    { errors: [], notes: [] },
    () => {},
  );
  const names = [listed, unlisted].flatMap((host) => [401, 403, 404, 429, 503].map((status) => `${host}/${status}:1`));
  await images.read(names.map((name) => podOf(name)));
  await images.close();
  t.strictSame(images.known.unreadImages.toSorted(), [`${listed}/429:1`, `${listed}/503:1`]);
});

await t.test(
  "a cluster is asked for a rare kind once, on first use, and added objects replace the cluster's",
  async (t) => {
    const named = (name, from) => ({ metadata: { name }, spec: { from } });
    const asked = [];
    const reader = {
      async *pages(kind) {
        asked.push(kind);
        yield [named('a', 'cluster'), named('b', 'cluster')];
      },
    };
    const state = new State([{ kind: 'MachineConfigNode', object: named('b', 'file') }], reader);
    t.strictSame(asked, []);
    await state.list('MachineConfigNode');
    const objects = (await state.list('MachineConfigNode')).map(({ object }) => object);
    t.strictSame([objects, asked], [[named('a', 'cluster'), named('b', 'file')], ['MachineConfigNode']]);
  },
);
