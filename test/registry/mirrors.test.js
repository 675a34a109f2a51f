import { join } from 'node:path';
import t from 'tap';
import { openRegistry } from '#dist/gather/images/open-registry.js';
import { State } from '#dist/gather/cluster/state.js';
import { parseImage } from '#dist/images/reference.js';
import { readMirrors } from '#dist/registry/mirrors/mirror-files.js';
import { writeCertificate } from '../../certs/make.js';
import { needs } from '../support/needs.js';
import { DIGEST } from '../support/objects.js';
import { run, runtimefit, tempFile, tempFolder } from '../support/process.js';
import { LINUX, Registry, digestOf, indexOf, standIn } from '../support/registry.js';

const INDEX = indexOf({ digest: DIGEST, platform: LINUX });
const NEVER = { mirrorSourcePolicy: 'NeverContactSource' };
const setOf =
  (kind, apiVersion, field) =>
  (name, ...rules) => ({
    kind,
    file: `${name}.yaml`,
    object: { apiVersion, kind, metadata: { name }, spec: { [field]: rules } },
  });
const digestSet = setOf('ImageDigestMirrorSet', 'config.openshift.io/v1', 'imageDigestMirrors');
const tagSet = setOf('ImageTagMirrorSet', 'config.openshift.io/v1', 'imageTagMirrors');
const policy = setOf('ImageContentSourcePolicy', 'operator.openshift.io/v1alpha1', 'repositoryDigestMirrors');
const NO_LOGINS = tempFile('auth.json', {});

function placesOf(mirrors, image) {
  return mirrors.route(parseImage(image)).endpoints.map(({ api, host, repository }) => `${api ?? host}/${repository}`);
}

async function clientOf(t, flags, objects = []) {
  const client = await openRegistry({ timeout: 20, authfile: NO_LOGINS, ...flags }, new State(objects));
  t.teardown(() => client.close());
  return client;
}

await t.test("OpenShift's objects", async (t) => {
  const mirrors = await readMirrors(
    [],
    [
      digestSet('a', { source: 's.test/replaced', mirrors: ['old.test'] }),
      digestSet('a', { source: 's.test/ns', mirrors: ['b.test/ns', 'a.test/ns'] }),
      policy(
        'a',
        { source: 's.test/ns', mirrors: ['c.test/ns', 'b.test/ns'] },
        { source: 's.test', mirrors: ['wide.test'] },
      ),
      tagSet('b', { source: 's.test/ns', mirrors: ['tags.test'] }, { source: 'shut.test', mirrors: ['tags.test'] }),
      digestSet(
        'c',
        { source: 'shut.test', mirrors: ['a.test'], ...NEVER },
        { source: '*.wild.test', mirrors: ['a.test/w'] },
      ),
      digestSet('d', { source: 'self.test', mirrors: ['self.test'], ...NEVER }, { source: 'bare.test', ...NEVER }),
      digestSet('e', { source: 'first.test', mirrors: ['first.test', 'a.test'] }),
      digestSet(
        'f',
        { source: 'loop.test', mirrors: ['b.test', 'a.test'] },
        { source: 'loop.test', mirrors: ['a.test', 'b.test'] },
      ),
      tagSet('g', { source: 'docker.io/library', mirrors: ['hub.test'] }),
    ],
  );
  for (const [name, image, places] of [
    [
      'lists merge in an order that suits each',
      `s.test/ns/app@${DIGEST}`,
      'c.test/ns/app b.test/ns/app a.test/ns/app s.test/ns/app',
    ],
    ['a tag has its own mirrors', 's.test/ns/app:1', 'tags.test/app s.test/ns/app'],
    ['a digest outranks a tag', `s.test/x:1@${DIGEST}`, 'wide.test/x s.test/x'],
    ['a prefix ends at a separator', `s.test/nsx@${DIGEST}`, 'wide.test/nsx s.test/nsx'],
    ['an object replaces its namesake', `s.test/replaced/x@${DIGEST}`, 'wide.test/replaced/x s.test/replaced/x'],
    ['NeverContactSource holds for digests', `shut.test/x@${DIGEST}`, 'a.test/x'],
    ['NeverContactSource holds for tags too', 'shut.test/x:1', 'tags.test/x'],
    ['NeverContactSource needs a real mirror', `self.test/x@${DIGEST}`, 'self.test/x'],
    ['NeverContactSource needs a mirror', `bare.test/x@${DIGEST}`, 'bare.test/x'],
    ['a source may be listed among its mirrors', `first.test/x@${DIGEST}`, 'first.test/x a.test/x'],
    ['lists that disagree lose no mirror', `loop.test/x@${DIGEST}`, 'a.test/x b.test/x loop.test/x'],
    ['a wildcard replaces the host', `x.y.wild.test/z@${DIGEST}`, 'a.test/w/z x.y.wild.test/z'],
    ['a wildcard needs a subdomain', `wild.test/z@${DIGEST}`, 'wild.test/z'],
    ['a short name is on Docker Hub', 'nginx', 'hub.test/nginx docker.io/library/nginx'],
  ]) {
    t.equal(placesOf(mirrors, image).join(' '), places, name);
  }
});

await t.test("containerd's certs.d", async (t) => {
  const folder = tempFolder({
    'docker.io/hosts.toml': `server = "https://docker.io"
      [host."z.test"]
      capabilities = ["pull"]
      [host."http://a.test:5000/cache"]
      [host."https://b.test/v2/hub"]
      override_path = true`,
    'p.test_5000_/hosts.toml': 'server = "https://first.test"',
    'p.test:5000/hosts.toml': 'server = "https://second.test"',
    'q.test:5000/hosts.toml': 'server = "https://second.test"',
    'own.test/ca.crt': '',
    '_default/hosts.toml': '[host."https://all.test"]',
  });
  const mirrors = await readMirrors([folder], []);
  const ofTag = ['http://a.test:5000/cache/v2/x/y', 'https://b.test/v2/hub/x/y', 'docker.io/x/y'];
  t.strictSame(placesOf(mirrors, 'x/y:1'), ofTag);
  t.strictSame(placesOf(mirrors, `x/y@${DIGEST}`), ['https://z.test/v2/x/y', ...ofTag]);
  t.strictSame(placesOf(mirrors, 'p.test:5000/x'), ['https://first.test/v2/x']);
  t.strictSame(placesOf(mirrors, 'q.test:5000/x'), ['https://second.test/v2/x']);
  t.strictSame(placesOf(mirrors, 'own.test/x'), ['own.test/x']);
  t.strictSame(placesOf(mirrors, 'other.test/x'), ['https://all.test/v2/x', 'other.test/x']);
});

const confOf = (source, mirror) =>
  `[[registry]]\nlocation = "${source}"\n[[registry.mirror]]\nlocation = "${mirror}"\n`;

await t.test('files, folders and objects together', async (t) => {
  const folder = tempFolder({
    'registries.conf': confOf('a.test', 'old.test') + confOf('b.test', 'kept.test'),
    'registries.conf.d/10-a.conf': `\ufeff${confOf('a.test', 'new.test').replaceAll('\n', '\r\n')}`,
    'storage.conf': '[storage]',
  });
  const manifest = tempFile('mirrors', tagSet('file', { source: 'c.test', mirrors: ['file.test'] }).object);
  const mirrors = await readMirrors(
    [folder, manifest],
    [tagSet('m', { source: 'b.test', mirrors: ['m.test'], ...NEVER })],
  );
  t.strictSame(placesOf(mirrors, 'a.test/x'), ['new.test/x', 'a.test/x']);
  t.strictSame(placesOf(mirrors, 'b.test/x'), ['kept.test/x', 'm.test/x'], "a file does not lift the cluster's block");
  t.strictSame(placesOf(mirrors, 'c.test/x'), ['file.test/x', 'c.test/x']);
});

await t.test('a broken mirror file is an error that names the file and the cause', async (t) => {
  const conf = confOf('s.test', 'm.test');
  const yaml = (rule) => digestSet('m', { source: 's.test', mirrors: ['m.test'], ...rule }).object;
  for (const [name, content, cause] of [
    ['r.conf', conf.replace('"m.test"', 'm.test'), 'line 4 is not TOML: invalid value. Write text in straight'],
    ['r.conf', conf.replaceAll(' ', '\u00a0'), 'Replace its no-break spaces'],
    ['r.conf', conf.replace('[[registry.mirror]]', '[registry.mirror]'), 'with two brackets, as [[registry.mirror]]'],
    ['r.conf', conf.replace('.mirror', '.mirrors'), 'has no key "mirrors"'],
    ['r.conf', conf.replace('m.test', 'https://m.test'), 'starts with a URL scheme'],
    ['r.conf', conf.replace('m.test', 'm.test/A'), 'is not a registry'],
    ['r.conf', conf.replace('m.test', 'mirror'), 'has no registry host'],
    ['r.conf', conf.replace('location', 'prefix'), 'location is missing'],
    ['r.conf', `${conf}insecure = "true"`, 'Write true or false'],
    ['r.conf', `${conf}pull-from-mirror = "digest"`, 'Write "all", "digest-only" or "tag-only"'],
    ['r.conf', '', 'it is empty'],
    ['hosts.toml', '[host."https://m.test"]', 'Give the whole certs.d folder'],
    ['d/s.test/hosts.toml', '[host.m.test]', 'has no key "test"'],
    ['d/s.test/hosts.toml', '[[host]]', 'Write each header as'],
    ['d/s.test/hosts.toml', '[host."ftp://m.test"]', 'is not a URL'],
    ['d/s.test/hosts.toml', '[host."m.test"]\ncapabilities = "pull"', 'must be a list'],
    ['d/hosts.toml', '', 'Give the certs.d folder that holds it'],
    ['m.yaml', yaml({ mirrors: 'm.test' }), 'mirrors: "m.test" is not a list'],
    ['m.yaml', yaml({ mirror: ['m.test'] }), 'has no key "mirror"'],
    ['m.yaml', yaml({ source: 's.*.test' }), 'has a wildcard'],
    ['m.yaml', yaml({ mirrorSourcePolicy: 'Never' }), 'write NeverContactSource'],
    ['m.yaml', { ...yaml(), kind: 'ImageTagMirrorSet' }, 'Use imageTagMirrors'],
    ['m.yaml', { apiVersion: 'v1', kind: 'Pod' }, 'it has no mirrors'],
  ]) {
    const path = join(tempFolder({ [name]: content }), name.split('/')[0]);
    const { message } = await readMirrors([path], []).catch((error) => error);
    t.match(message, cause, cause);
    t.match(message, path);
  }
  await t.rejects(readMirrors([join(tempFolder(), 'absent')], []), /absent: no such file or folder/);
});

/** A registry whose answer the first part of the repository chooses. It adds each request for a manifest to `log`. */
async function registry(t, log, pair) {
  const host = await standIn(
    t,
    ({ url, headers }, response) => {
      if (url === '/v2/') return response.end('{}');
      log.push(host + url);
      const answer = url.split('/')[2];
      if (answer === 'has' || headers.authorization === `Basic ${btoa(`${answer}:x`)}`) return response.end(INDEX);
      response.writeHead({ broken: 400, locked: 401 }[answer] ?? 404, { 'www-authenticate': 'Basic' }).end();
    },
    pair,
  );
  return host;
}

await t.test('each place is tried in turn, and only all of them together say that an image is missing', async (t) => {
  const log = [];
  const [source, mirror] = [await registry(t, log), await registry(t, log)];
  const authfile = tempFile('auth.json', { auths: { [mirror]: { auth: btoa('locked:x') } } });
  const lookUp = async (set, repository, mirrors, more, id = `@${digestOf(INDEX)}`) => {
    const rule = { source: `${source}/${repository}`, mirrors: mirrors.map((name) => `${mirror}/${name}`), ...more };
    const client = await clientOf(t, { plainHttp: true, authfile }, [set('m', rule)]);
    return client.lookUp(parseImage(`${source}/${repository}/app${id}`)).catch(({ message }) => message);
  };
  t.match(await lookUp(digestSet, 'has', ['lacks', 'broken']), { found: true });
  t.match(await lookUp(digestSet, 'broken', ['locked']), { found: true }, "with the mirror's own login");
  t.strictSame(await lookUp(digestSet, 'lacks', ['no']), {
    found: false,
    why: `it is not in ${mirror}/no/app or ${source}/lacks/app`,
  });
  t.equal(await lookUp(digestSet, 'lacks', ['broken']), `${source}/lacks/app does not have it; ${mirror} answered 400`);
  t.match(await lookUp(digestSet, 'broken', ['has'], {}, ':1'), /answered 400. Its mirrors serve only digests/);
  t.match(await lookUp(digestSet, 'lacks', ['has'], {}, ':1'), { found: false, why: /serve only digests/ });
  log.length = 0;
  t.match(await lookUp(digestSet, 'has', ['has'], NEVER, ':1'), /forbids asking .* serve only digests/);
  t.match(await lookUp(tagSet, 'has', ['has'], NEVER), /forbids asking .* Add a mirror/);
  t.match(await lookUp(digestSet, 'has', ['lacks'], NEVER), { found: false });
  t.strictSame(log, [`${mirror}/v2/lacks/app/manifests/${digestOf(INDEX)}`]);
});

await t.test('the certificates in a certs.d folder without a hosts.toml', async (t) => {
  const [log, pair] = [[], await writeCertificate(tempFolder())];
  const [secure, plain] = [await registry(t, log, pair), await registry(t, log)];
  const conf = confOf(`${plain}/has/app`, `${secure}/has/copy`);
  for (const { files, source = secure, result = { found: true } } of [
    { files: { [`${secure}/ca.crt`]: pair.cert } },
    { files: { '_default/any.crt': pair.cert, '_default/hosts.toml': '' } },
    { files: { 'registries.conf': conf, [`certs.d/${secure}/ca.crt`]: pair.cert }, source: plain },
    { files: { 'other.test/ca.crt': pair.cert }, result: /not trusted/ },
    { files: { [`${secure}/ca.crt`]: pair.cert, [`${secure}/hosts.toml`]: '# Nothing' }, result: /not trusted/ },
  ]) {
    const client = await clientOf(t, { mirrors: [tempFolder(files)] });
    const facts = await client.lookUp(parseImage(`${source}/has/app:1`)).catch(({ message }) => message);
    t.match(facts, result, Object.keys(files).join());
  }
  const manifests = {
    'm.json': tagSet('m', { source: 's.test', mirrors: ['m.test'] }).object,
    'tls/ca.crt': pair.cert,
  };
  t.strictSame(placesOf(await readMirrors([tempFolder(manifests)], []), 's.test/a:1'), ['m.test/a', 's.test/a']);
});

await t.test("a mirror's own TLS settings", async (t) => {
  const [log, pair] = [[], await writeCertificate(tempFolder())];
  const [secure, plain] = [await registry(t, log, pair), await registry(t, log)];
  const lookUp = async (path) =>
    (await clientOf(t, { mirrors: [path] })).lookUp(parseImage(`${plain}/has/app:1`)).catch(({ message }) => message);
  const certs = (line) =>
    tempFolder({ '_default/hosts.toml': `[host."${secure}"]\n${line}`, '_default/ca.crt': pair.cert });
  t.match(await lookUp(certs('')), /certificate is not trusted/);
  t.match(await lookUp(certs('ca = "/on/the/node/ca.crt"')), { found: true });
  t.match(await lookUp(certs('skip_verify = true')), { found: true });
  t.equal(log.at(-1), `${secure}/v2/has/app/manifests/1?ns=${encodeURIComponent(plain)}`);
  for (const mirror of [secure, plain]) {
    const conf = confOf(`${plain}/has/app`, `${mirror}/has/copy`);
    t.match(await lookUp(tempFile('r.conf', conf)), /not trusted|does not speak TLS/);
    t.match(await lookUp(tempFile('r.conf', `${conf}insecure = true`)), { found: true });
  }
});

await t.test('the same places as skopeo, in the same order', needs('skopeo'), async (t) => {
  const log = [];
  const [s, m] = [await registry(t, log), await registry(t, log)];
  const entry = (lines, ...mirrors) =>
    [`[[registry]]\n${lines}`, ...mirrors.map((mirror) => `[[registry.mirror]]\nlocation = ${mirror}`)].join('\n');
  const conf = tempFile(
    'registries.conf',
    [
      entry(`location = "${s}"`, `"${m}/wide"`),
      entry(
        `location = "${s}/a"`,
        `"${m}/d"\npull-from-mirror = "digest-only"`,
        `"${m}/t"\npull-from-mirror = "tag-only"`,
        `"${m}/broken"`,
      ),
      entry(`location = "${s}/a/alone"`),
      entry(`location = "${s}/digests"\nmirror-by-digest-only = true`, `"${m}/d"`),
      entry(`location = "${s}/shut"\nblocked = true`, `"${m}/open"`, `"${m}/shut"`),
      entry(`location = "${m}/shut"\nblocked = true`),
      entry(`prefix = "${s}/old"\nlocation = "${m}/new"`, `"${m}/d"`),
      entry(`prefix = "${s}/moved"\nlocation = "${m}/elsewhere"\nblocked = true`),
      entry(`prefix = "${s}/tagged:1"\nlocation = "${m}/other:2"`),
      entry(`location = "${s}/stop"`, `"${m}/no"`, `"${m}/has"`, `"${m}/unasked"`),
      entry('prefix = "*.wild.test"\nblocked = true', `"${m}/wild"`),
    ].join('\n'),
  );
  const client = await clientOf(t, { plainHttp: true, mirrors: [conf] });
  const digest = `@${digestOf(INDEX)}`;
  const images = `a/x:1 a/x${digest} a:1 ab:1 a/alone/x:1 digests/x:1 digests/x${digest} shut/x:1 old/x:1 moved/x:1 tagged:1 tagged:10 stop/x:1`;
  // Whatever is not on loopback goes to a proxy of ours, so that no name is looked up.
  const proxy = `http://${await standIn(t, (_, response) => response.writeHead(502).end())}`;
  const env = { HTTPS_PROXY: proxy, HTTP_PROXY: proxy, NO_PROXY: '', no_proxy: '' };
  for (const image of [...images.split(' ').map((name) => `${s}/${name}`), 'a.b.wild.test/x:1']) {
    const inspect = ['inspect', '--raw', '--tls-verify=false', '--no-creds', `docker://${image}`];
    await run('skopeo', ['--registries-conf', conf, ...inspect], { env });
    const bySkopeo = log.splice(0);
    await client.lookUp(parseImage(image)).catch(() => {});
    t.strictSame(log.splice(0), bySkopeo, image);
    t.not(bySkopeo.length, 0);
  }
});

await t.test(
  'check finds a pinned image that only the mirror in its input holds',
  needs('docker-registry'),
  async (t) => {
    const real = await Registry.start();
    t.teardown(() => real.stop());
    const { digest } = await real.pushIndex('mirror/api:1', [LINUX]);
    const set = {
      apiVersion: 'machineconfiguration.openshift.io/v1',
      kind: 'PinnedImageSet',
      metadata: { name: 'edge', labels: { 'machineconfiguration.openshift.io/role': 'worker' } },
      spec: { pinnedImages: [{ name: `${real.host}/source/api@${digest}` }] },
    };
    const { object: mirror } = digestSet('m', { source: `${real.host}/source`, mirrors: [`${real.host}/mirror`] });
    const rulesFor = async (input, ...flags) => {
      const { stdout, code } = await runtimefit(['check', '-', '--registry', '--plain-http', '-o', 'json', ...flags], {
        input,
      });
      return [code, ...JSON.parse(stdout).findings.map(({ rule }) => rule)];
    };
    t.strictSame(await rulesFor(JSON.stringify(set)), [0, 'image-missing']);
    t.strictSame(await rulesFor([set, mirror].map((object) => JSON.stringify(object)).join('\n---\n')), [0]);
    t.strictSame(await rulesFor(JSON.stringify(set), '--state', tempFile('m.json', mirror)), [0]);
  },
);
