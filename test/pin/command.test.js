import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { loadAll } from 'js-yaml';
import t from 'tap';
import { needs } from '../support/needs.js';
import { DIGEST, ROLE, imageSet, list, node, pod, pool, runtimeClass, workload } from '../support/objects.js';
import { freePort, inParallel, must, runtimefit, tempFile, tempFolder } from '../support/process.js';
import { BASIC, LINUX, LOGIN, REFRESH_TOKEN, Registry, windows } from '../support/registry.js';

const NAMING = ['--name', 'edge', '--role', 'worker'];
const CLASSES = [runtimeClass('windows-2019'), runtimeClass('windows-2022'), runtimeClass('windows')];
const fileOf = (...objects) => tempFile('in.json', list(objects));
const imagesIn = ({ stdout }) => loadAll(stdout).flatMap(({ spec }) => spec.pinnedImages.map(({ name }) => name));

await t.test('flags that do not go together', async (t) => {
  for (const [args, stderr] of [
    [['--check', 'set.yaml'], '--check works only with --update FILE'],
    [['--update', '--check', 'set.yaml'], 'put the file right after --update'],
    [['--update', 'a.yaml', 'b.yaml'], '--update takes one file'],
    [['--update', 'a.yaml', '--exclude', 'b'], 'cannot be used with'],
    [['--update', '-'], 'cannot read standard input'],
  ]) {
    t.match(await runtimefit(['pin', ...args]), { code: 2, stderr });
  }
});

await t.test('against a real registry', needs('docker-registry', 'crane'), async (t) => {
  const registry = await Registry.start();
  t.teardown(() => registry.stop());
  const { host, storage } = registry;
  const pin = (args, options) => runtimefit(['pin', '--plain-http', ...args], options);
  const check = async (objects, ...flags) => {
    const result = await runtimefit([
      'check',
      fileOf(...objects),
      '--registry',
      '--plain-http',
      '-o',
      'json',
      ...flags,
    ]);
    return { ...result, ...JSON.parse(result.stdout) };
  };
  const crane = async (image, flags = [], env = {}) =>
    (await must('crane', ['digest', '--insecure', '--full-ref', ...flags, image], { env })).trim();

  const base = Buffer.alloc(2 ** 20, 'base');
  const [ARM, W2019, W2022] = [{ ...LINUX, architecture: 'arm64' }, windows('10.0.17763.6'), windows('10.0.20348.10')];
  const ATTESTATION = { os: 'unknown', architecture: 'unknown' };
  await registry.pushIndex('shop/multi:1', [LINUX, ARM, W2019, windows('10.0.20348.9'), W2022, ATTESTATION]);
  await registry.pushIndex('shop/list:1', [LINUX, W2022], { format: 'docker' });
  await registry.pushIndex('shop/old:v3', [W2019, ATTESTATION]);
  await registry.pushImage('shop/old-single:v3', W2019, { format: 'docker' });
  await registry.pushIndex('shop/nested:1', [await registry.pushIndex('shop/nested', [W2019])]);
  await registry.pushImage('public/a:latest', LINUX, { layers: [base, Buffer.alloc(2 ** 19, 'a')], format: 'docker' });
  await registry.pushIndex('public/b:1', [LINUX], { layers: [base, Buffer.alloc(2 ** 19, 'b')] });
  await must('crane', ['tag', '--insecure', `${host}/public/b:1`, 'stable']);

  await t.test('pin gives the digests that crane gives', async (t) => {
    const images = ['shop/multi:1', 'shop/list:1', 'shop/old-single:v3', 'public/a'].map((name) => `${host}/${name}`);
    const result = await pin([...images, ...NAMING]);
    t.strictSame(imagesIn(result), await Promise.all(images.map((image) => crane(image))));
    t.strictSame(loadAll(result.stdout)[0].metadata, { name: 'edge', labels: { [ROLE]: 'worker' } });
    t.match(result.stdout, /public\/a@sha256:\w{64} # latest\n/);
    t.equal((await runtimefit(['check', '--strict', '-'], { input: result.stdout })).code, 0);
    const asJson = await pin([...images, ...NAMING, '-o', 'json']);
    t.strictSame(JSON.parse(asJson.stdout), loadAll(result.stdout)[0]);
  });

  await t.test('from manifests, without duplicates, and with shared layers counted once', async (t) => {
    const initContainers = [{ name: 'init', image: `${host}/public/b:stable` }];
    const input = JSON.stringify(workload('CronJob', 'c', undefined, { image: `${host}/public/b:1`, initContainers }));
    const result = await pin(['-', fileOf(imageSet('old', [`${host}/public/a`], 'infra'))], { input });
    t.equal(imagesIn(result).length, 2);
    t.match(result.stdout, '# stable, 1\n');
    t.strictSame(loadAll(result.stdout)[0].metadata, { name: 'old', labels: { [ROLE]: 'infra' } });
    t.match(result.stderr, '2 images in 1 set: 2.0 MiB compressed');
  });

  await t.test('one image under two classes gives two digests', async (t) => {
    const image = `${host}/shop/multi:1`;
    const state = ['--state', fileOf(...CLASSES, runtimeClass('gvisor', 'runsc')), ...NAMING];
    const both = await pin([image, '--runtime-class=windows-2019', '--runtime-class=windows-2022', ...state]);
    const platforms = [W2019, W2022].map((platform) => `--platform=windows/amd64:${platform['os.version']}`);
    t.strictSame(imagesIn(both), await Promise.all(platforms.map((flag) => crane(image, [flag]))));
    t.equal(new Set(imagesIn(both)).size, 2);
    t.strictSame(imagesIn(await pin([image, '--runtime-class=gvisor', '--arch=arm64', ...state])), [
      await crane(image, ['--platform=linux/arm64']),
    ]);
    for (const { name, className, cause } of [
      { name: 'multi:1', className: 'windows', cause: 'the class "windows" gives no build' },
      { name: 'old:v3', className: 'windows-2022', cause: 'it has only windows/amd64 10.0.17763 (2019)\n' },
      { name: 'multi:1', className: 'absent', cause: 'there is no RuntimeClass "absent". Use one of windows-2019' },
    ]) {
      t.match(await pin([`${host}/shop/${name}`, '--runtime-class', className, ...state]), { code: 2, stderr: cause });
    }
  });

  await t.test('every failure is listed, and nothing is written', async (t) => {
    const down = `127.0.0.1:${await freePort()}`;
    const images = [`${host}/public/a`, `${host}/public/a:absent`, `${host}/a/b/c`, `${host}/A`, `${down}/a`];
    const { code, stdout, stderr } = await pin([...images, ...NAMING]);
    t.strictSame([code, stdout], [2, '']);
    t.match(stderr.split('\n'), [
      'does not have it',
      'has nested namespaces',
      'has capitals',
      `cannot reach ${down}: connection refused`,
      'nothing was written',
    ]);
    t.match(await pin([images[0], '--name', 'a']), { code: 2, stderr: 'give --role' });
    t.match(await pin([images[0], '--role', 'a', '--name', 'A\nb']), { code: 2, stderr: 'cannot name a set' });
    t.match(await pin(['absent.yaml', ...NAMING]), { code: 2, stderr: 'absent.yaml: no such file' });
  });

  await t.test('501 images make two sets', async (t) => {
    const entry = await registry.pushImage('shop/many', LINUX);
    const images = await inParallel(501, 8, async (index) => {
      await registry.pushIndex(`shop/many:${index}`, [{ ...entry, annotations: { index: String(index) } }]);
      return `${host}/shop/many:${index}`;
    });
    const sets = loadAll((await pin([...images, ...NAMING])).stdout);
    t.strictSame(
      sets.map(({ metadata, spec }) => [metadata.name, metadata.labels[ROLE], spec.pinnedImages.length]),
      [
        ['edge', 'worker', 500],
        ['edge-2', 'worker', 1],
      ],
    );
  });

  await t.test("whether it fits a pool's disks", async (t) => {
    // The two images hold 2 MiB between them, and the reserve is 16 GiB.
    const stateWith = (spare) => [
      pool('worker'),
      node('n', 'linux', { disk: String(2 ** 34 + spare), labels: { 'node-role.kubernetes.io/worker': '' } }),
    ];
    const args = [`${host}/public/a`, `${host}/public/b:1`, '--name=edge', '--pool=worker', '--state'];
    const roomy = await pin([...args, fileOf(...stateWith(2 ** 22 + 1))]);
    t.match(roomy, { code: 0, stderr: 'fits the 1 node of the pool "worker": it needs 4.0 MiB unpacked' });
    t.match(await pin([...args, fileOf(...stateWith(2 ** 22))]), { code: 0, stderr: 'does not fit 1 of the 1 node' });
    const set = imageSet('s', imagesIn(roomy));
    t.strictSame((await check([set, ...stateWith(2 ** 22 + 1)])).findings, []);
    t.match((await check([set, ...stateWith(2 ** 22)])).findings, [{ rule: 'pool-disk' }]);
  });

  await t.test('--strict fails unless the set is known to fit', async (t) => {
    const worker = (disk) => node('n', 'linux', { disk, labels: { 'node-role.kubernetes.io/worker': '' } });
    const args = [`${host}/public/a`, '--name=edge', '--pool=worker', '--strict', '--state'];
    t.equal((await pin([...args, fileOf(pool('worker'), worker('20Gi'))])).code, 0);
    t.match(await pin([...args, fileOf(pool('worker'), worker('16Gi'))]), { code: 1, stderr: 'does not fit' });
  });

  await t.test("custom workloads and an operator's images are pinned, and what is left out is named", async (t) => {
    const [a, b, multi, listed] = ['public/a', 'public/b:1', 'shop/multi:1', 'shop/list:1'].map((n) => `${host}/${n}`);
    const custom = (apiVersion, kind, spec, annotations) => ({
      apiVersion,
      kind,
      metadata: { name: 'x', annotations },
      spec,
    });
    const templateOf = (image) => ({ template: { spec: { containers: [{ name: 'c', image }] } } });
    const config = (image) => custom('apps.openshift.io/v1', 'DeploymentConfig', templateOf(image));
    const operator = custom('operators.coreos.com/v1alpha1', 'ClusterServiceVersion', {
      install: { spec: { deployments: [{ spec: templateOf(b) }] } },
      relatedImages: [{ name: 'operand', image: multi }],
    });
    const runner = custom('example.com/v1', 'Runner', { runner: templateOf(listed) });
    const release = (annotations) => custom('helm.toolkit.fluxcd.io/v2', 'HelmRelease', {}, annotations);
    const service = custom('v1', 'Service', {});
    const strict = [...NAMING, '--strict'];

    const partial = await pin([
      fileOf(config(a), operator, runner, release(), config(' '), service, service),
      ...strict,
    ]);
    t.strictSame([partial.code, imagesIn(partial)], [1, await Promise.all([a, b, multi].map((image) => crane(image)))]);
    t.match(partial.stderr.split('\n'), [
      'note: skipped the objects of other kinds: Service (2), Runner (1), HelmRelease (1)',
      /^warning: .*in.json:1: spec.template.spec.containers\[0\].image is empty/,
      /^warning: .*this "Runner" are not pinned.*the templates spec.runner.template/,
      /^warning: .*this "HelmRelease" are not pinned.*runtimefit\/workload-unread/,
    ]);

    const workloads = [{ group: 'example.com', kind: 'Runner', templates: ['spec.runner.template'] }];
    const input = fileOf(runner, release({ 'runtimefit.dev/allow': 'workload-unread' }));
    const whole = await pin([input, '--config', tempFile('config.json', { workloads }), ...strict]);
    t.strictSame([whole.code, imagesIn(whole)], [0, [await crane(listed)]]);
  });

  await t.test('logins', async (t) => {
    const helper = `#!/bin/sh\nread host\nprintf '%s' '${JSON.stringify({ Username: LOGIN.username, Secret: LOGIN.password })}'`;
    const bin = tempFolder({ 'docker-credential-test': helper });
    chmodSync(join(bin, 'docker-credential-test'), 0o755);
    for (const auth of ['basic', 'bearer']) {
      const locked = await Registry.start({ storage, auth });
      t.teardown(() => locked.stop());
      const image = `${locked.host}/shop/multi:1`;
      const envOf = (config) => ({
        DOCKER_CONFIG: tempFolder({ 'config.json': config }),
        PATH: bin + delimiter + process.env.PATH,
      });
      const pinWith = (config) => pin([image, ...NAMING], { env: envOf(config) });
      const stored = { auths: { [locked.host]: { auth: BASIC } } };
      // crane refuses a token service on loopback, so for that one it reads the same storage through the open registry.
      const byCrane = auth === 'basic' ? await crane(image, [], envOf(stored)) : await crane(`${host}/shop/multi:1`);
      const expected = [byCrane.replace(host, locked.host)];
      for (const config of [stored, { credHelpers: { [locked.host]: 'test' } }, { credsStore: 'test' }]) {
        t.strictSame(imagesIn(await pinWith(config)), expected, `${auth}: ${Object.keys(config)}`);
      }
      const authfile = tempFile('auth.json', `\ufeff${JSON.stringify(stored)}`);
      t.strictSame(imagesIn(await pin([image, ...NAMING, '--authfile', authfile])), expected);
      t.match(await pinWith({}), { code: 2, stderr: `log in to ${locked.host}` });
      t.match(await pinWith({ auths: { [locked.host]: { auth: btoa('a:b') } } }), { code: 2, stderr: 'your login to' });
      t.match(await pinWith({ credsStore: 'absent' }), { code: 2, stderr: /docker-credential-absent.*not on PATH/ });
      t.match(await pinWith('{"auths": secret'), { code: 2, stderr: /config.json: it is not JSON[^"]*$/ });
      if (auth === 'basic') continue;
      t.strictSame(imagesIn(await pinWith({ auths: { [locked.host]: { identitytoken: REFRESH_TOKEN } } })), expected);
      t.equal((await pin([`${locked.host}/public/a`, ...NAMING])).code, 0, 'an anonymous token');
    }
  });

  await t.test('TLS', async (t) => {
    const secure = await Registry.start({ storage, tls: true });
    t.teardown(() => secure.stop());
    const args = ['pin', `${secure.host}/public/a`, ...NAMING];
    t.match(await runtimefit(args), { code: 2, stderr: 'Give its authority with --ca-file' });
    t.equal(imagesIn(await runtimefit([...args, '--ca-file', secure.caFile])).length, 1);
    t.match(await runtimefit(['pin', `${host}/public/a`, ...NAMING]), { code: 2, stderr: 'Give --plain-http' });
  });

  await t.test('check --registry sees a 2019-only image behind the tag v3', async (t) => {
    for (const name of ['old:v3', 'old-single:v3', 'nested:1']) {
      const web = workload('Deployment', 'web', 'windows-2022', { image: `${host}/shop/${name}` });
      const { code, findings } = await check([web, ...CLASSES]);
      t.strictSame([code, findings.length], [0, 1]);
      t.match(findings[0], {
        rule: 'image-platform',
        action: 'warn',
        message:
          'only for windows/amd64 10.0.17763 (2019), so it cannot start under "windows-2022". Use the class "windows-2019"',
      });
    }
    const initContainers = [{ name: 'init', image: `${host}/shop/old:v3` }];
    const mixed = pod('p', 'windows-2022', { image: `${host}/shop/multi:1`, initContainers });
    const fields = (await check([mixed, ...CLASSES])).findings.map(({ field }) => field);
    t.strictSame(fields, ['spec.initContainers[0].image']);
  });

  await t.test('a missing digest is a finding; a registry that is down is neither that nor a pass', async (t) => {
    const missing = await check([imageSet('s', [`${host}/public/a@${DIGEST}`])]);
    t.match(missing, { code: 0, findings: [{ rule: 'image-missing' }] });
    const down = `127.0.0.1:${await freePort()}`;
    const { code, findings, stderr } = await check([imageSet('s', [`${down}/a@${DIGEST}`])]);
    t.strictSame([code, findings], [2, []]);
    t.match(stderr, `cannot reach ${down}: connection refused. Not checked: ${down}/a@`);
  });

  await t.test('1,000 pods of one image cause one look-up', async (t) => {
    const before = (await registry.requests()).length;
    const pods = Array.from({ length: 1000 }, (_, n) => pod(`p${n}`, 'windows-2022', { image: `${host}/shop/old:v3` }));
    t.equal((await check([...pods, ...CLASSES])).findings.length, 1000);
    t.strictSame((await registry.requests()).slice(before), ['GET /v2/shop/old/manifests/v3']);
  });
});
