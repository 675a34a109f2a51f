// Making and updating sets against a real registry. The jobs run in this process, since a test has many cases.
import { chmodSync, lstatSync, readFileSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { createSets } from '#dist/pin/create.js';
import { replaceSetFile } from '#dist/pin/set-file.js';
import { setsAsYaml } from '#dist/pin/sets.js';
import { updateFile } from '#dist/pin/update.js';
import { send } from '../support/http.js';
import { needs } from '../support/needs.js';
import { DIGEST, imageSet, list, node, pod, pool, runtimeClass } from '../support/objects.js';
import { REFERENCES, layerOf, pushLabelled, pushRelease, referencesOf, setText } from '../support/payload.js';
import { COMMAND, freePort, run, runtimefit, tempFile, tempFolder } from '../support/process.js';
import { LINUX, Registry, digestOf, windows } from '../support/registry.js';

const ARM = { ...LINUX, architecture: 'arm64' };
const FLAGS = { plainHttp: true, timeout: 60, arch: 'amd64', authfile: tempFile('a', {}) };
const fileOf = (content) => tempFile('set.yaml', content);
const configWith = (action) => tempFile('config.json', { rules: { 'image-platform': action } });
const messages = (remarks) => remarks.map(({ message }) => message).join('\n');
const nodeIn = (roles, spare = 2 ** 30) => {
  const labels = Object.fromEntries(roles.map((role) => [`node-role.kubernetes.io/${role}`, '']));
  return node(roles[0], 'linux', { labels, disk: String(2 ** 34 + spare) });
};

async function pin(words, flags = {}) {
  const { errors, notes, result } = await createSets(
    words,
    { ...FLAGS, name: 'edge', role: 'worker', ...flags },
    () => {},
  );
  const text = result && `${setsAsYaml(result.sets).join('\n')}\n`;
  const { warnings = [], verdict, isDenied } = result?.review ?? {};
  return { text, errors: messages(errors), notes: messages(notes), warnings: messages(warnings), verdict, isDenied };
}

async function update(content, flags = {}) {
  const file = fileOf(content);
  const outcome = await updateFile(file, { ...FLAGS, ...flags }, () => {}).catch((error) => ({
    errors: [error],
    notes: [],
  }));
  const bytes = readFileSync(file);
  return {
    ...outcome.result,
    bytes,
    text: bytes.toString(),
    errors: messages(outcome.errors),
    notes: messages(outcome.notes),
  };
}

await t.test('against a real registry', needs('docker-registry'), async (t) => {
  const registry = await Registry.start();
  t.teardown(() => registry.stop());
  const { host } = registry;
  const at = (repository, { digest }) => `${host}/${repository}@${digest}`;
  const docker = (name, platform = LINUX, layers = undefined) =>
    registry.pushImage(name, platform, { format: 'docker', layers });
  const stateOf = (...objects) => [
    fileOf(
      list([pool('worker'), pool('master'), runtimeClass('gvisor', 'runsc'), runtimeClass('windows-2022'), ...objects]),
    ),
  ];
  const onWorker = { pool: 'worker', state: stateOf(nodeIn(['worker'])) };

  const api = await docker('shop/api:1', LINUX, [Buffer.alloc(2 ** 20, 'a')]);
  const db = await docker('shop/db:1', LINUX, [Buffer.alloc(2 ** 20, 'b')]);
  const single = await registry.pushImage('shop/oci:single', LINUX);
  const index = await registry.pushIndex('shop/oci:1', [single, ARM]);
  const dockerList = await registry.pushIndex('shop/list:1', [LINUX], { format: 'docker' });
  await docker('shop/arm:1', ARM);
  await registry.pushIndex('shop/oci:nested', [index]);
  await registry.pushIndex('shop/oci:v1', [{ ...single, platform: { ...LINUX, variant: 'v1' } }]);
  await registry.pushIndex('shop/win:1', [windows('10.0.20348.1')], { format: 'docker' });
  const config = {
    mediaType: 'application/vnd.cncf.helm.config.v1+json',
    digest: digestOf(Buffer.alloc(2 ** 20, 'a')),
    size: 2 ** 20,
  };
  const headers = { 'content-type': 'application/vnd.oci.image.manifest.v1+json' };
  // Like Helm's own, this manifest has no mediaType field.
  const body = JSON.stringify({ schemaVersion: 2, config, layers: [config] });
  await send(`${registry.url}/v2/shop/api/manifests/chart`, { method: 'PUT', headers, body });

  await t.test('a set that would fail is never said to fit', async (t) => {
    const crowded = stateOf(nodeIn(['worker'], 3 * 2 ** 20), imageSet('data', [at('shop/db', db)]));
    // prettier-ignore
    for (const { name, image, flags, expected } of [
      { name: 'another architecture', image: 'arm:1', expected: { warnings: 'image-platform', verdict: 'breaks the rule image-platform' } },
      { name: 'a nested index', image: 'oci:nested', expected: { warnings: 'only in a nested index' } },
      { name: 'a level of amd64', image: 'oci:v1', expected: { warnings: 'which CRI-O does not take' } },
      { name: 'Windows', image: 'win:1', expected: { warnings: 'on Linux nodes only' } },
      { name: 'a Windows class', image: 'win:1', flags: { runtimeClass: ['windows-2022'] }, expected: { warnings: "runs on Windows nodes, which OpenShift's operator skips" } },
      { name: 'a chart', image: 'api:chart', expected: { warnings: 'is not a container image' } },
      { name: 'a single OCI manifest', image: 'oci:single', expected: { warnings: 'set-manifest-type' } },
      { name: 'a variant of an OCI index', image: 'oci:1', flags: { runtimeClass: ['gvisor'] }, expected: { warnings: 'set-manifest-type' } },
      { name: 'a compact cluster', image: 'api:1', flags: { state: stateOf(nodeIn(['master', 'worker'])) }, expected: { warnings: 'set-no-nodes', verdict: 'has no known nodes' } },
      { name: "another pool's role", image: 'api:1', flags: { role: 'infra' }, expected: { warnings: 'set-no-pool', verdict: 'Check --role' } },
      { name: 'another set on the disk', image: 'api:1', flags: { state: crowded }, expected: { verdict: 'does not fit 1 of the 1 node of the pool "worker": it needs 4.0 MiB unpacked together with the set data' } },
      { name: 'another set that cannot be measured', image: 'api:1', flags: { state: stateOf(nodeIn(['worker']), imageSet('data', [`${host}/shop/db@${DIGEST}`])) }, expected: { warnings: 'left out', verdict: 'could not be measured' } },
    ]) {
      const result = await pin([`${host}/shop/${image}`], { ...onWorker, ...flags });
      t.match(result, { text: 'pinnedImages', isDenied: false, ...expected }, name);
      t.notMatch(result.verdict, /\bfits\b/, `${name}: the verdict`);
    }
    const under = (action) => pin([`${host}/shop/arm:1`], { ...onWorker, config: configWith(action) });
    t.match(await under('off'), { warnings: /^$/, verdict: 'breaks the rule image-platform' });
    t.match(await under('deny'), { isDenied: true });
    t.match(await pin([`${host}/shop/oci:1`, `${host}/shop/api:1`], onWorker), {
      warnings: /^$/,
      verdict: 'the set fits the 1 node',
    });
    t.match(
      await pin([`${host}/shop/api:1`], { ...onWorker, state: crowded, name: 'data' }),
      { verdict: 'the set fits' },
      'a set replaces its namesake',
    );

    const args = [
      'check',
      fileOf(imageSet('edge', [at('shop/api', api)])),
      '--registry',
      '--plain-http',
      '--strict',
      '--state',
      ...crowded,
    ];
    t.match(
      await runtimefit(args),
      { code: 1, stdout: 'together with the set data' },
      'check measures the sets in the state too',
    );
  });

  await t.test('set-manifest-type refuses what Podman refuses', needs('podman'), async (t) => {
    const folder = tempFolder();
    const scratch = [
      `--root=${folder}/root`,
      `--runroot=${folder}/run`,
      `--tmpdir=${folder}/tmp`,
      '--storage-driver=vfs',
    ];
    const inspect = (image) => run('podman', [...scratch, 'manifest', 'inspect', '--tls-verify=false', image]);
    for (const [image, isRefused] of [
      [at('shop/oci', single), true],
      [at('shop/oci', index), false],
      [at('shop/list', dockerList), false],
      [at('shop/api', api), false],
    ]) {
      const { code, stdout, stderr } = await inspect(image);
      t.equal(code !== 0, isRefused, `Podman: ${image}`, { stderr });
      if (isRefused) t.match(stderr, /manifest list/i);
      else t.notOk(JSON.parse(stdout).layers, 'it prints no layers, so the daemon measures nothing');
      t.equal((await pin([image])).warnings.includes('set-manifest-type'), isRefused, 'the rule agrees');
    }
  });

  const { digest, components } = await pushRelease(registry, 'ocp', 3);
  const release = [`${host}/ocp/release:4.19.3`];
  const ofRelease = [
    `${at('ocp/release', { digest })} # release: 4.19.3`,
    ...Object.entries(components).map(([name, image]) => `${image} # component: ${name}`),
  ];

  await t.test('releases', async (t) => {
    t.match(await pin([], { release }), { text: setText(ofRelease), notes: /^$/ });
    t.equal(
      (await pin([], { release, runtimeClass: ['gvisor'], state: stateOf() })).text,
      setText(ofRelease),
      'no variant is picked',
    );
    t.match(
      (await pin(release)).notes,
      'is an OpenShift release, and only that one image is pinned. Give it with --release',
    );

    const layers = [await layerOf({ [REFERENCES]: referencesOf({ a: components.etcd, b: components.etcd }) })];
    const multi = await registry.pushIndex(
      'ocp/release:multi',
      [
        await pushLabelled(registry, 'ocp/release', layers, ARM),
        await pushLabelled(registry, 'ocp/release', layers),
      ].map((entry) => ({ ...entry, platform: { ...entry.platform, config: undefined } })),
      { format: 'docker' },
    );
    t.equal(
      (await pin([], { release: [`${host}/ocp/release:multi`] })).text,
      setText([`${at('ocp/release', multi)} # release: 4.19.3`, `${components.etcd} # component: a, component: b`]),
    );
    t.match((await pin([`${host}/ocp/release:multi`])).notes, 'is an OpenShift release');
    t.match(
      (await pin([], { release: [`${host}/ocp/release:multi`], exclude: ['a'] })).text,
      `${components.etcd} # component: b\n`,
    );
  });

  await t.test("a component's platform is read only when there are nodes to compare it with", async (t) => {
    const stray = at('ocp/parts', await docker('ocp/parts:stray', ARM));
    await pushLabelled(registry, 'ocp/release:mixed', [await layerOf({ [REFERENCES]: referencesOf({ stray }) })]);
    const mixed = { release: [`${host}/ocp/release:mixed`] };
    const before = (await registry.requests()).length;
    await pin([], mixed);
    const asked = (await registry.requests()).slice(before).filter((request) => request.includes('/ocp/parts/'));
    t.match(asked, { length: 1, 0: '/manifests/' });
    t.match(await pin([], { ...mixed, ...onWorker }), { verdict: 'breaks the rule image-platform' });
  });

  await t.test('a bad release gives a cause and no set', async (t) => {
    const listing = (text) => layerOf({ [REFERENCES]: text });
    const whole = await listing(referencesOf(components));
    for (const { tag, layer, cause } of [
      { tag: 'empty', layer: await layerOf({ other: '' }), cause: 'it has no /release-manifests/image-references' },
      { tag: 'cut', layer: whole.subarray(0, -40), cause: 'is truncated or damaged' },
      { tag: 'text', layer: await listing('not JSON'), cause: 'is not JSON' },
      { tag: 'none', layer: await listing('{}'), cause: 'lists 0 images' },
      {
        tag: 'tagged',
        layer: await listing(referencesOf({ etcd: `${host}/shop/api:1` })),
        cause: 'its component "etcd" is',
      },
      {
        tag: 'partial',
        layer: await listing(referencesOf({ etcd: `${host}/ocp/parts@${DIGEST}` })),
        cause: 'does not have it',
      },
    ]) {
      await pushLabelled(registry, `ocp/release:${tag}`, [layer]);
      const { text, errors } = await pin([], { release: [`${host}/ocp/release:${tag}`] });
      t.strictSame([text, errors.includes(cause)], [undefined, true], tag, { errors });
    }
    t.match((await pin([], { release: [`${host}/shop/api:1`] })).errors, 'it is not an OpenShift release');

    const stored = await listing(referencesOf({ etcd: components.etcd }));
    await pushLabelled(registry, 'ocp/release:swapped', [stored]);
    const hex = digestOf(stored).slice('sha256:'.length);
    // Byte 9 of a gzip header names an operating system, so only the digest shows this change.
    writeFileSync(
      join(registry.storage, 'docker/registry/v2/blobs/sha256', hex.slice(0, 2), hex, 'data'),
      Buffer.from(stored).fill(7, 9, 10),
    );
    t.match((await pin([], { release: [`${host}/ocp/release:swapped`] })).errors, /match the digest/);
  });

  await t.test('--exclude, and image volumes', async (t) => {
    const volumes = [
      { name: 'model', image: { reference: `${host}/shop/db:1` } },
      { name: 'tmp', emptyDir: {} },
    ];
    const words = [fileOf(pod('p', undefined, { image: `${host}/shop/api:1`, volumes })), `${host}/shop/absent:1`];
    const result = await pin(words, { release, exclude: ['aws-*', '*/absent', 'azure-*'] });
    t.equal(
      result.text,
      setText([`${at('shop/api', api)} # 1`, `${at('shop/db', db)} # 1`, ...ofRelease.toSpliced(2, 1)]),
    );
    t.match(result.notes, /"aws-\*" matched 1 image\n.*\n.*"azure-\*" matched nothing/);
    t.match((await pin(words, { exclude: ['*'] })).errors, '--exclude leaves no image');
  });

  await t.test('pin on its own output keeps the comments', async (t) => {
    const text = setText([
      `${at('shop/api', api)} # stable, 1 # ask the shop team`,
      `${at('shop/oci', single)} # 1 for linux/amd64`,
      at('shop/db', db),
      ...ofRelease,
    ]);
    t.match(await pin([fileOf(text)]), { text, notes: /^$/ });
    t.equal((await runtimefit(['pin', '--plain-http', '-'], { input: text })).stdout, text, 'from standard input');
    const picked = await pin([fileOf(setText([`${at('shop/oci', index)} # 1`]))], {
      runtimeClass: ['gvisor'],
      state: stateOf(),
    });
    t.match(picked.text, `${single.digest} # 1 for linux/amd64\n`);
    t.match((await pin([fileOf(setText([`${host}/shop/api:1 # frontend`]))])).text, `${api.digest} # 1 # frontend\n`);
  });

  const OLD = { digest: DIGEST };
  const [stale, current] = [OLD, api].map((image) => setText([`${at('shop/api', image)} # 1`]));

  await t.test('--update changes only the digests that moved', async (t) => {
    const revisions = [windows('10.0.17763.99'), windows('10.0.20348.9'), windows('10.0.20348.10')];
    // They share a layer, and the registry may lose a blob that is pushed twice at once.
    const pushed = [];
    for (const platform of revisions) pushed.push(await docker('shop/iis', platform));
    await registry.pushIndex('shop/iis:2', pushed, { format: 'docker' });
    const fileWith = (one, variant) =>
      [
        `# Keep this.\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {old: '${at('shop/api', OLD)}'} # 1\n`,
        setText([
          `${at('shop/db', db)}   #1`,
          `"${at('shop/api', one)}"  #  1 # frontend`,
          `${at('shop/list', OLD)} # ask the team`,
          ...ofRelease,
        ]),
        setText(
          [
            `${at('shop/iis', variant)} # 2 for windows/amd64 10.0.20348 (2022)`,
            `${at('shop/iis', pushed[0])} # windows/amd64 10.0.17763 (2019)`,
          ],
          'edge-2',
        ),
      ].join('---\n');
    const before = fileWith(OLD, pushed[1]);
    const result = await update(before);
    t.equal(result.text, fileWith(api, pushed[2]));
    t.match(result, { tags: 3, untagged: 6, moved: { length: 2 }, notes: 'the comment "ask the team" is not a tag' });
    t.match(await update(before, { check: true }), { text: before, isWritten: false, moved: { length: 2 } });
    t.match(await update(setText(ofRelease)), { errors: /^$/, tags: 0, isWritten: false });
  });

  await t.test('tags that part, and tags that meet', async (t) => {
    const next = await docker('shop/api:stable');
    t.equal(
      (await update(setText([`${at('shop/api', api)} # stable, 1`]))).text,
      setText([`${at('shop/api', next)} # stable`, `${at('shop/api', api)} # 1`]),
    );
    t.equal(
      (await update(setText([`${at('shop/api', OLD)} # 1 # keep`, at('shop/api', api)]))).text,
      setText([`${at('shop/api', api)} # 1 # keep`]),
    );
  });

  await t.test('the file keeps its encoding, its line endings, its mode and its link', async (t) => {
    for (const [name, save] of Object.entries({
      'CRLF and a byte order mark': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
      "PowerShell's UTF-16": (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
      'a name below its key': (text) => Buffer.from(text.replace('- name: ', '- name:\n        ')),
    })) {
      t.strictSame((await update(save(stale))).bytes, save(current), name);
    }
    const folder = tempFolder({ 'real.yaml': stale });
    const [real, link] = ['real.yaml', 'link.yaml'].map((name) => join(folder, name));
    chmodSync(real, 0o640);
    symlinkSync(real, link);
    const cli = (...flags) => runtimefit(['pin', '--plain-http', '--update', link, ...flags]);
    t.match(await cli('--check'), {
      code: 1,
      stdout: `${link}:9: ${host}/shop/api:1 moved from ${DIGEST} to ${api.digest}\n`,
    });
    t.match(JSON.parse((await cli('-o', 'json')).stdout), { written: true, moved: [{ set: 'edge', to: api.digest }] });
    t.match(await cli('--check'), { code: 0, stdout: /^$/, stderr: '0 of 1 tag moved' });
    t.strictSame(
      [
        readFileSync(real, 'utf8'),
        statSync(real).mode & 0o777,
        lstatSync(link).isSymbolicLink(),
        readdirSync(folder).length,
      ],
      [current, 0o640, true, 2],
    );
    await t.rejects(replaceSetFile(real, stale, ''), /it changed after it was read/);
  });

  await t.test('an update that cannot be finished changes nothing', async (t) => {
    const down = `127.0.0.1:${await freePort()}`;
    const plus = (...entries) => stale + entries.map((entry) => `    - name: ${entry}\n`).join('');
    const filler = Array.from({ length: 499 }, (_, n) => `${host}/shop/n${n}@${DIGEST}`);
    // prettier-ignore
    for (const { name, content, cause, flags } of [
      { name: 'a tag that is gone', content: plus(`${at('shop/db', db)} # important`), cause: /does not have it.*set.yaml:10 is a remark/ },
      { name: 'a variant that is gone', content: plus(`${at('shop/oci', OLD)} # 1 for linux/s390x`), cause: 'it has only linux/amd64, linux/arm64' },
      { name: 'a registry that is down', content: plus(`${down}/a@${DIGEST} # 1`, `${down}/b@${DIGEST} # 1`), cause: /a:1" and 1 more: cannot reach/ },
      { name: 'an entry without a digest', content: plus(`${host}/shop/db:1`), cause: 'without --update' },
      { name: 'a broken document', content: `${stale}---\na: [`, cause: 'not valid YAML' },
      { name: 'no set', content: 'apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n', cause: 'it has no PinnedImageSet' },
      { name: 'JSON', content: JSON.stringify(imageSet('s', [at('shop/api', OLD)])), cause: 'it records no tags' },
      { name: 'Latin-1', content: Buffer.from(`# caf\u00e9\n${stale}`, 'latin1'), cause: 'Save it as UTF-8' },
      { name: 'a broken mirror file', content: stale, cause: 'registries.conf', flags: { mirrors: [tempFile('registries.conf', '[[registry]\n')] } },
      { name: 'a 501st image', content: setText([`${at('shop/api', api)} # stable, 1`, ...filler]), cause: 'past 500 images' },
      { name: 'a tag that would join a line of several entries', content: `${setText([])}    [\n      {name: '${at('shop/api', OLD)}'}, # 1\n      {name: '${at('shop/db', db)}'}, {name: '${at('shop/api', api)}'} ]\n`, cause: 'cannot be edited safely' },
      { name: 'an entry of two lines that must be divided', content: setText([`\n        ${at('shop/api', api)} # stable, 1`]), cause: 'cannot be edited safely' },
    ]) {
      const { bytes, errors } = await update(content, flags);
      t.match(errors, cause, name);
      t.ok(bytes.equals(Buffer.from(content)), `${name}: the file is as it was`);
    }
  });

  await t.test('an update on a disk that fills up loses no entry', async (t) => {
    const others = Array.from({ length: 99 }, (_, n) => `${host}/shop/n${n}@${DIGEST}`);
    const text = setText([`${at('shop/api', OLD)} # 1`, ...others]);
    const file = fileOf(text);
    const command = [process.execPath, COMMAND, 'pin', '--plain-http', '--update', file];
    t.match(await run('bash', ['-c', 'ulimit -f 4; "$@"', 'bash', ...command]), { code: 2, stderr: 'file too large' });
    t.equal(readFileSync(file, 'utf8'), text);
  });

  await t.test('an update is judged too', async (t) => {
    const text = setText([`${at('shop/arm', OLD)} # 1`]);
    t.match(await update(text, onWorker), { isWritten: true, review: { warnings: [{ message: 'image-platform' }] } });
    t.match(await update(text, { ...onWorker, config: configWith('deny') }), {
      text,
      isWritten: false,
    });
  });
});
