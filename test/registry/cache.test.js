// The server's image cache: first against a client that the test drives, then against registries on loopback.
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { setImmediate as turn } from 'node:timers/promises';
import t from 'tap';
import { ApiError } from '#dist/cluster/api-error.js';
import { openImageCache } from '#dist/gather/images/open-image-cache.js';
import { isAt, isPublic, refusePrivateLiteral } from '#dist/registry/http/addresses.js';
import { ImageCache } from '#dist/registry/cache/cache.js';
import { KEPT_FACT_BYTES } from '#dist/registry/cache/fact-store.js';
import { MOST_RUNNING, MOST_WAITING } from '#dist/registry/cache/fair-queue.js';
import { RegistryError } from '#dist/registry/http/transport.js';
import { Globs } from '#dist/text/glob.js';
import { writeCertificate } from '../../certs/make.js';
import { DIGEST } from '../support/objects.js';
import { listen, tempFile, tempFolder, until } from '../support/process.js';
import { LINUX, digestOf, indexOf, standIn } from '../support/registry.js';

const FOUND = { found: true, digest: DIGEST, variants: [{ digest: DIGEST, ...LINUX }] };
const INDEX = indexOf({ digest: DIGEST, platform: LINUX });
const podOf = (image, namespace = 'a', ...pullSecrets) => ({ images: [image].flat(), namespace, pullSecrets });
const placed = (pod) => ({ ...pod, placedPod: 'web-' });
const never = () => new Promise(() => {});

/** A cache with a clock that the test sets, over a client that calls `answer`. */
function drivenCache(answer, options) {
  const driven = { time: 0, asked: [] };
  const lookUp = async (image, more) => (driven.asked.push(image.repository), answer(image, more));
  const registries = new Globs(['*.test', 'docker.io']);
  driven.cache = new ImageCache({ client: { lookUp }, registries, waitMs: 20_000, now: () => driven.time, ...options });
  return driven;
}

await t.test('1,000 pods of one image cause one look-up, and later ones do not wait', async (t) => {
  const { cache, asked } = drivenCache(() => FOUND);
  const names = ['nginx', 'docker.io/library/nginx:latest', 'index.docker.io/nginx'];
  const pods = Array.from({ length: 1000 }, (_, n) => podOf(names[n % 3], `namespace-${n % 7}`));
  const read = await Promise.all(pods.map((pod) => cache.read(pod)));
  t.ok(read.every(({ images }, n) => images.get(names[n % 3]) === FOUND));
  t.strictSame(cache.read(podOf(names)).images, new Map(names.map((name) => [name, FOUND])));
  t.strictSame(asked, ['library/nginx']);
  t.match(cache.counts, { lookUps: 1, hits: 3, missedWaits: 0 });
});

await t.test('an image that is not listed, or is malformed, is not looked up', async (t) => {
  const { cache, asked } = drivenCache(() => FOUND);
  const images = ['r.example/a', 'r.test:5000/a', 'r.test.example/a', 'r.test/A', `${'a'.repeat(2000)}.test/a`, ''];
  t.strictSame(cache.read(podOf(images)), { images: new Map(), notFound: [], unanswered: [] });
  await turn();
  t.strictSame(asked, []);
});

await t.test('a tag is confirmed after 5 s, and its old facts serve for an hour unless it is gone', async (t) => {
  let state;
  const driven = drivenCache(() => {
    if (state === 'down' || state === 'denied')
      throw new RegistryError(state, [state === 'down' ? 'unavailable' : state]);
    return state === 'up' ? FOUND : { found: false };
  });
  const [tag, digest] = ['r.test/tag:1', `r.test/digest:1@${DIGEST}`];
  const [STALE, HOUR] = [{ ...FOUND, isStale: true }, 3_600_000];
  for (const { time, registry, asked, facts, unanswered = [] } of [
    { time: 0, registry: 'up', asked: ['tag', 'digest'], facts: FOUND },
    { time: 4900, registry: 'up', asked: [], facts: FOUND },
    { time: 5000, registry: 'up', asked: ['tag'], facts: FOUND },
    { time: 10_000, registry: 'down', asked: ['tag'], facts: STALE },
    { time: 19_000, registry: 'up', asked: [], facts: STALE },
    { time: HOUR - 10_000, registry: 'denied', asked: ['tag'], facts: STALE },
    { time: HOUR + 5000, registry: 'down', asked: ['tag'], facts: undefined, unanswered: [tag] },
    { time: HOUR + 20_000, registry: 'denied', asked: ['tag'], facts: undefined },
    { time: 2 * HOUR, registry: 'up', asked: ['tag'], facts: FOUND },
    { time: 2 * HOUR + 5000, registry: 'lacks', asked: ['tag'], facts: { found: false } },
    { time: 2 * HOUR + 20_000, registry: 'down', asked: ['tag'], facts: undefined, unanswered: [tag] },
  ]) {
    [driven.time, state] = [time, registry];
    t.equal(
      driven.cache.peek([tag, digest, 'unlisted.example/a'])?.size,
      facts === FOUND && asked.length === 0 ? 2 : undefined,
    );
    const answer = await driven.cache.read(podOf([tag, digest]));
    t.strictSame(
      [driven.asked.splice(0), answer.images.get(tag), answer.images.get(digest), answer.unanswered, answer.notFound],
      [asked, facts, FOUND, unanswered, facts?.found ? [] : [tag]],
      `at ${time} ms`,
    );
  }
});

await t.test('old facts stand in for a slow confirmation, until the tag is seen to have moved', async (t) => {
  let seeMove;
  const driven = drivenCache((_, { known, onOutdated }) => (known ? ((seeMove = onOutdated), never()) : FOUND), {
    waitMs: 10,
  });
  const read = async () => (await driven.cache.read(placed(podOf('r.test/a')))).images.get('r.test/a');
  await read();
  driven.time = 5000;
  t.strictSame(await read(), { ...FOUND, isStale: true });
  seeMove();
  t.equal(await read(), undefined);
});

await t.test('a look-up that misses the wait goes on, and only a pod that is being placed waits again', async (t) => {
  let answer;
  const [slow, missed] = [new Promise((resolve) => (answer = resolve)), []];
  const onMissedWait = (miss) => missed.push(miss);
  const { cache, asked } = drivenCache(({ host }) => (host === 'slow.test' ? slow : FOUND), {
    waitMs: 10,
    onMissedWait,
  });
  const pod = podOf(['slow.test/a', 'quick.test/b', 'unlisted.example/c']);
  const ofWorkload = await cache.read(pod);
  t.strictSame([[...ofWorkload.images.keys()], ofWorkload.unanswered], [['quick.test/b'], ['slow.test/a']]);
  t.strictSame(cache.read(pod), ofWorkload, 'the validating webhook answers at once');
  t.strictSame(await cache.read(placed(pod)), ofWorkload);
  t.strictSame(missed, [{ namespace: 'a', pod: 'web-', images: ['slow.test/a'] }]);
  const ofPod = cache.read(placed(pod));
  answer(FOUND);
  t.strictSame([(await ofPod).images.size, asked.length, cache.counts.missedWaits], [2, 2, 3]);
});

const times = (length, make) => Array.from({ length }, (_, n) => make(n));

await t.test('one namespace may use every idle place', async (t) => {
  const { cache, asked } = drivenCache(never, { waitMs: 10 });
  await Promise.all(times(200, (n) => cache.read(podOf(`r.test/job-${n}`))));
  t.equal(asked.length, 200);
});

await t.test('a flood of names or a silent registry delays nobody else', async (t) => {
  const isFlood = ({ repository }) => repository.startsWith('flood');
  const { cache } = drivenCache((image) => (isFlood(image) ? never() : FOUND), { waitMs: 10 });
  const reads = async (...pod) => (await cache.read(placed(podOf(...pod)))).images.size;
  await reads([...times(300, (n) => `shared.test/flood-${n}`), 'shared.test/base'], 'greedy');
  t.equal(await reads('other.test/a', 'greedy'), 1, 'the same tenant at another registry');
  await reads(
    times(5000, (n) => `r${n}.test/flood`),
    'greedy',
  );
  t.ok(cache.counts.dropped >= 5000 - MOST_WAITING.tenant - MOST_RUNNING);
  t.equal(await reads('shared.test/base', 'modest'), 1, 'an image in the backlog of the flood');
  for (let tenant = 0; tenant < 10; tenant++)
    void reads(
      times(100, (n) => `shared.test/flood-${tenant}-${n}`),
      `slow-${tenant}`,
    );
  t.equal(
    await reads(
      times(50, (n) => `shared.test/app-${n}`),
      'modest',
    ),
    50,
    'another tenant at the same registry',
  );
  for (let tenant = 0; tenant < 300; tenant++) void reads(`silent.test/flood-${tenant}`, `tenant-${tenant}`);
  t.equal(await reads('other.test/b', 'modest'), 1, 'with more tenants than places at a silent registry');
});

await t.test('a look-up that lost its place is started again', async (t) => {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const { cache, asked } = drivenCache(async (_, { signal }) => (await opened, signal.throwIfAborted(), FOUND));
  const greedy = cache.read(
    podOf(
      times(MOST_RUNNING, (n) => `r.test/a-${n}`),
      'greedy',
    ),
  );
  await turn();
  const modest = cache.read(podOf('r.test/b', 'modest'));
  await turn();
  t.equal(asked.at(-1), 'b');
  open();
  t.strictSame([(await greedy).images.size, (await modest).images.size, cache.counts.failures], [MOST_RUNNING, 1, 0]);
  t.equal(asked.length, MOST_RUNNING + 2);
});

await t.test('the cache is bounded by size, and missing images evict nothing', async (t) => {
  const answers = { wide: { ...FOUND, variants: Array(200).fill(FOUND.variants[0]) }, missing: { found: false } };
  const { cache } = drivenCache(({ repository }) => answers[repository]);
  for (let tag = 0; tag < 400; tag++) await cache.read(podOf(`r.test/wide:${tag}`));
  const { images, bytes } = cache.size;
  t.ok(images > 100 && images < 400 && bytes <= KEPT_FACT_BYTES, `${images} images in ${bytes} bytes`);
  for (let tag = 0; tag < 5000; tag++) await cache.read(podOf(`r.test/missing:${tag}`));
  t.equal(cache.size.images, images);
  t.ok(cache.size.bytes <= KEPT_FACT_BYTES + 2 ** 20);
});

await t.test('which addresses are public', async (t) => {
  const refused = `0.0.0.0 10.96.0.1 100.64.0.1 127.0.0.1 127.8.9.1 168.63.129.16 169.254.169.254 172.16.0.1 192.168.1.1
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::a00:1 ::ffff:10.0.0.1 ::ffff:7f00:1 64:ff9b::a00:1
    2002:a00:1:: fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 nonsense`;
  const allowed = '11.0.0.1 172.32.0.1 2600::1 ::ffff:11.0.0.1 64:ff9b::b00:1';
  t.strictSame(refused.split(/\s+/).filter(isPublic), []);
  t.strictSame(allowed.split(' ').filter(isPublic), allowed.split(' '));
  for (const host of ['0x7f.1', '2130706433', '012.0.0.1', '10.0.0.1.', '[::ffff:10.0.0.1]']) {
    t.throws(() => refusePrivateLiteral(new URL(`https://${host}/`)), /not a public address/, host);
  }
  const hosts = ['r.test', 'R.test:443', 'r.test:5000', 'a.r.test'];
  t.strictSame(
    hosts.filter((host) => isAt(new URL('https://r.test/v2/'), host)),
    hosts.slice(0, 2),
  );
});

/** A registry with one index under every name. It records each request, and `gate` may answer in its place. */
async function registry(t, gate, pair) {
  const mock = { index: INDEX, requests: [] };
  const handler = (request, response) => {
    mock.requests.push(`${request.method} ${request.url}`);
    if (!gate?.(request, response))
      response.writeHead(200, { 'docker-content-digest': digestOf(mock.index) }).end(mock.index);
  };
  return Object.assign(mock, { host: await standIn(t, handler, pair) });
}

const needsLogin = (auth) => (request, response) =>
  request.headers.authorization !== `Basic ${auth()}` && response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
const NO_LOGINS = tempFile('auth.json', {});

async function open(t, registries, flags, cluster = []) {
  const [stop, causes] = [new AbortController(), []];
  t.teardown(() => stop.abort());
  const cache = await openImageCache(
    { plainHttp: true, timeout: 20, authfile: NO_LOGINS, ...flags },
    {
      config: { images: { registries: new Globs(registries), waitMs: 20_000 } },
      log: { info() {}, warn: ({ cause }) => causes.push(cause) },
      signal: stop.signal,
      cluster,
      refreshMs: { logins: 20, mirrors: 20, retry: 20 },
    },
  );
  return {
    cache,
    causes,
    finds: async (...pod) => (await cache.read(podOf(...pod))).images.get(pod[0])?.found === true,
  };
}

await t.test('a private address is reached only for a host that is listed without a glob', async (t) => {
  const inner = await registry(t);
  const named = inner.host.replace('127.0.0.1', 'localhost');
  const outer = await registry(t, ({ url }, response) => {
    const target = `http://${url.includes('named') ? named : inner.host}/x`;
    if (url.includes('redirect')) return response.writeHead(307, { location: target }).end();
    return response.writeHead(401, { 'www-authenticate': `Bearer realm="${target}"` }).end();
  });
  for (const [image, refused] of [
    [`${inner.host}/app`, inner.host],
    [`${named}/app`, named],
    [`${outer.host}/redirect`, inner.host],
    [`${outer.host}/redirect-named`, named],
    [`${outer.host}/token`, inner.host],
    [`${outer.host}/token-named`, named],
  ]) {
    const { finds, causes } = await open(t, [outer.host, '127.0.0.1:*', 'localhost:*']);
    t.notOk(await finds(image), image);
    t.match(causes, [`not a public address. To allow it, add "${refused}" to images.registries`]);
  }
  t.strictSame(inner.requests, []);
  t.ok(await (await open(t, [outer.host, inner.host])).finds(`${outer.host}/redirect`));
});

await t.test('a proxy is used, and is itself allowed a private address', async (t) => {
  const pair = await writeCertificate(tempFolder());
  const [behind, tunnels] = [await registry(t, undefined, pair), []];
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.push(url);
    const onward = connect(behind.host.split(':')[1], '127.0.0.1');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket
      .on('error', () => {})
      .pipe(onward.on('error', () => {}))
      .pipe(socket);
  });
  const variables = { https_proxy: `http://127.0.0.1:${await listen(proxy.unref())}`, no_proxy: '' };
  t.intercept(process, 'env', { value: { ...process.env, ...variables } });
  const { finds, causes } = await open(t, ['*.test'], { plainHttp: undefined, caFile: pair.certFile });
  await finds('registry.test/app');
  t.strictSame(tunnels, ['registry.test:443']);
  t.match(
    causes,
    ["does not match certificate's altnames"],
    'the authority is trusted, and the name is still verified',
  );
});

await t.test('a tag is confirmed with HEAD, and followed when it moves', async (t) => {
  const mock = await registry(t);
  const { finds, cache } = await open(t, [mock.host]);
  const image = `${mock.host}/app:1`;
  const now = performance.now.bind(performance);
  let ahead = 0;
  t.intercept(performance, 'now', { value: () => now() + ahead });
  for (const [platform, requests] of [
    [LINUX, ['GET']],
    [LINUX, ['HEAD']],
    [{ os: 'windows' }, ['HEAD', 'GET']],
  ]) {
    mock.index = indexOf({ digest: DIGEST, platform });
    await finds(image);
    t.equal(cache.read(podOf(image)).images.get(image).variants[0].os, platform.os);
    t.strictSame(
      mock.requests.splice(0),
      requests.map((method) => `${method} /v2/app/manifests/1`),
    );
    ahead += 5000;
  }
});

await t.test('the pull secret is read again when it changes, and a broken one leaves the last in use', async (t) => {
  let auth = 'b25l';
  const mock = await registry(
    t,
    needsLogin(() => auth),
  );
  const authfile = tempFile('auth', { auths: { [mock.host]: { auth } } });
  const { finds, causes } = await open(t, [mock.host], { authfile });
  writeFileSync(authfile, '{"auths": {"hunter2');
  await until('the warning', () => causes.some((cause) => cause.includes('it is not JSON')));
  t.ok(await finds(`${mock.host}/app:1`));
  auth = 'dHdv';
  t.notOk(await finds(`${mock.host}/app:2`));
  writeFileSync(authfile, JSON.stringify({ auths: { [mock.host]: { auth } } }));
  t.ok(await until('the new login', () => finds(`${mock.host}/app:2`)));
  t.notMatch(causes.join(), /hunter2/);
});

/** Stands in for an API server that has these Secrets, and whose lists `list` gives. */
function clusterOf(secrets, list = () => []) {
  return {
    async getSecret(namespace, name) {
      if (name === 'hidden') throw new ApiError('the API server answered 403', 403);
      return secrets[`${namespace}/${name}`];
    },
    async *list(kind) {
      yield { items: await list(kind) };
    },
  };
}

const secretOf = (config, type = 'kubernetes.io/dockerconfigjson') => ({
  type,
  data: { '.dockerconfigjson': btoa(JSON.stringify(config)) },
});

await t.test("facts read with a pod's own secret serve only its namespace", async (t) => {
  const mock = await registry(
    t,
    needsLogin(() => 'b3du'),
  );
  const auths = { [mock.host]: { auth: 'b3du' } };
  const cluster = clusterOf({
    'a/pull': secretOf({ auths, credsStore: 'must-not-run' }),
    'a/expired': secretOf({ auths: { [mock.host]: { auth: 'b2xk' } } }),
    'c/pull': secretOf({ auths }, 'Opaque'),
    'openshift-config/pull-secret': secretOf({ auths }),
  });
  const image = `${mock.host}/app:1`;
  const { finds, cache, causes } = await open(t, [mock.host], { podPullSecrets: true }, cluster);
  t.ok(await finds(image, 'a', 'absent', 'expired', 'pull'));
  t.ok(await finds(image, 'a', 'pull'));
  t.equal(cache.read(podOf(image, 'a', 'pull')).images.size, 1, 'from memory');
  t.strictSame(causes, []);
  for (const pod of [['a'], ['b'], ['b', 'pull'], ['c', 'pull']]) t.notOk(await finds(image, ...pod), pod.join(' '));
  t.notOk(await finds(`${mock.host}/app:2`, 'b', 'pull'), 'nor does its login');
  t.notOk(await finds(JSON.stringify(['a', ['pull'], image]), 'b'), 'nor a pod that names the key as its image');
  t.notOk(await (await open(t, [mock.host], {}, cluster)).finds(image, 'a', 'pull'), 'without the flag');
  const global = await open(t, [mock.host], { clusterPullSecret: true }, cluster);
  t.ok(await until("the cluster's own secret", () => global.finds(image, 'b')));
});

await t.test("a pod's secret is tried at once after a 429, and after Secrets that are of no use", async (t) => {
  const mock = await registry(
    t,
    ({ headers }, response) =>
      headers.authorization !== 'Basic b3du' && response.writeHead(429, { 'retry-after': '15' }).end(),
  );
  const cluster = clusterOf({
    'a/garbled': { ...secretOf({}), data: { '.dockerconfigjson': btoa('{"auths":') } },
    'a/unsendable': secretOf({ auths: { [mock.host]: { identitytoken: 5, auth: '\0' } } }),
    'a/huge': secretOf({ auths: { [mock.host]: { auth: 'a'.repeat(200_000) } } }),
    'a/pull': secretOf({ auths: { [`${mock.host}/app`]: { auth: 'b2xk' }, [`${mock.host}/a`]: { auth: 'b3du' } } }),
  });
  const { finds, causes } = await open(t, [mock.host], { podPullSecrets: true }, cluster);
  t.ok(await finds(`${mock.host}/app:1`, 'a', 'garbled', 'hidden', 'unsendable', 'huge', 'pull'));
  t.equal(mock.requests.length, 4, "one with the server's logins, and then none and each of the two keys");
  t.match(causes, ['answered 403', 'over 128 KiB']);
});

await t.test('images that never answer do not pause their registry', async (t) => {
  const mock = await registry(t, ({ url }) => url.includes('silent'));
  const { cache, finds } = await open(t, [mock.host], { timeout: 2 });
  const silent = ['a', 'b'].map((name) => `${mock.host}/silent-${name}:1`);
  t.strictSame((await cache.read(podOf(silent))).unanswered, silent);
  t.ok(await finds(`${mock.host}/app:1`, 'b'));
});

await t.test(
  'the facts of a tag that has moved or gone are dropped, even if the rest of the look-up fails',
  async (t) => {
    let head;
    const mock = await registry(
      t,
      ({ method }, response) =>
        head && (method === 'HEAD' ? response.writeHead(...head) : response.writeHead(501)).end(),
    );
    const { cache, finds } = await open(t, [mock.host]);
    const now = performance.now.bind(performance);
    let ahead = 0;
    t.intercept(performance, 'now', { value: () => now() + ahead });
    for (const [tag, { answer, isStale }] of [
      { answer: [200, { 'docker-content-digest': DIGEST }], isStale: undefined },
      { answer: [404], isStale: undefined },
      { answer: [503], isStale: true },
    ].entries()) {
      const image = `${mock.host}/app:${tag}`;
      head = undefined;
      t.ok(await finds(image));
      [head, ahead] = [answer, ahead + 5000];
      const { images } = await cache.read(podOf(image));
      t.strictSame(
        [...images.values()].map((facts) => facts.isStale),
        isStale ? [true] : [],
        String(answer[0]),
      );
    }
  },
);

await t.test("the cluster's mirrors are followed, and no source is asked before they are known", async (t) => {
  const [source, mirror] = [await registry(t), await registry(t)];
  const rule = { source: source.host, mirrors: [`${mirror.host}/m`], mirrorSourcePolicy: 'NeverContactSource' };
  let [failures, imageTagMirrors] = [2, [rule]];
  const cluster = clusterOf({}, (kind) => {
    if (failures-- > 0) throw new ApiError('the API server answered 500', 500);
    if (kind === 'ImageTagMirrorSet') return [{ metadata: { name: 'm' }, spec: { imageTagMirrors } }];
    throw new ApiError('no', kind === 'ImageDigestMirrorSet' ? 404 : 403);
  });
  const { finds, causes } = await open(t, [source.host], {}, cluster);
  t.ok(await finds(`${source.host}/app:1`));
  t.strictSame([source.requests, mirror.requests], [[], ['GET /v2/m/app/manifests/1']]);
  t.match(causes, ['answered 500', 'RBAC hides imagecontentsourcepolicies']);
  imageTagMirrors = [];
  let tag = 2;
  await until('the source to be asked', async () => (await finds(`${source.host}/app:${tag++}`), source.requests[0]));
});

await t.test('flags that cannot work stop the start', async (t) => {
  await t.rejects(open(t, [], { podPullSecrets: true }), /--pod-pull-secrets needs a live cluster/);
  await t.rejects(open(t, [], { clusterPullSecret: true }), /--cluster-pull-secret needs a live cluster/);
  await t.rejects(open(t, [], { mirrors: ['-'] }), /save it as a file/);
});
