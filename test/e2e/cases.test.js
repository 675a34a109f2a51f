// The situations of test/policy/cases.test.js whose outcome only a whole command shows.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { DATA, needs } from '../support/needs.js';
import { imageSet, node, pool, runtimeClass } from '../support/objects.js';
import { runtimefit, tempFolder } from '../support/process.js';
import { LINUX, Registry } from '../support/registry.js';
import { yaml } from '../support/repository.js';

const CASES = join(DATA, '../cases');
const DIGEST = `sha256:${'cd'.repeat(32)}`;

const check = (files, ...flags) => runtimefit(['check', '.', ...flags], { cwd: tempFolder(files) });

/** Runs a test on an input of our own, and on the file of that name in ../shared/cases. */
async function testCase(name, own, options, body) {
  const file = join(CASES, `${name}.yaml`);
  await t.test(`like ${name}`, options, (t) => body(t, own));
  const skip = options.skip || (!existsSync(file) && 'needs ../shared/cases');
  await t.test(name, { skip }, (t) => body(t, readFileSync(file, 'utf8')));
}

await testCase('helm-values-with-kind', 'kind: StatefulSet\nsize: 3\n', {}, async (t, text) => {
  t.match(await check({ 'a.yaml': text, 'b.yaml': yaml(runtimeClass('plain', 'runc')) }), {
    code: 0,
    stderr: 'skipped what is not a manifest: 1 other file',
  });
});

const awaitingInstaller = ['qemu', 'clh', 'fc'].map((name) =>
  runtimeClass(name, name, { nodeSelector: { 'example.com/kata': 'true' } }),
);
await testCase('installer-classes-noise', yaml(node('a'), ...awaitingInstaller), {}, async (t, text) => {
  const { code, stdout } = await check({ 'a.yaml': text });
  t.strictSame([code, stdout.match(/\(runtimefit\/.*\)/g)], [0, ['(runtimefit/class-no-nodes)']]);
  t.match(stdout, '2 more with the same cause');
});

const mirrorSet = {
  apiVersion: 'config.openshift.io/v1',
  kind: 'ImageDigestMirrorSet',
  metadata: { name: 'inside' },
  spec: { imageDigestMirrors: [{ source: 'registry.example.com/shop', mirrors: ['registry.example.com/mirror'] }] },
};
const mirrored = yaml(pool('worker'), mirrorSet, imageSet('s', [`registry.example.com/shop/api@${DIGEST}`]));
await testCase('mirrored-pin', mirrored, needs('docker-registry'), async (t, text) => {
  const registry = await Registry.start();
  t.teardown(() => registry.stop());
  const { digest } = await registry.pushIndex('mirror/api:1', [LINUX]);
  const outcomeWith = async (pinned) => {
    const local = text.replaceAll('registry.example.com', registry.host).replace(DIGEST, pinned);
    const { code, stdout } = await check({ 'a.yaml': local }, '--registry', '--plain-http');
    return { code, isMissing: stdout.includes('image-missing') };
  };
  t.strictSame(await outcomeWith(digest), { code: 0, isMissing: false });
  t.match(await outcomeWith(DIGEST), { isMissing: true }, 'but a digest that the mirror lacks too is missing');
});
