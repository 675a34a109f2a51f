// What a real registry will not do on request, from servers that stand in for one.
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { MOST_AT_ONCE, sharedDownloads } from '#dist/registry/cache/shared-downloads.js';
import { RegistryClient } from '#dist/registry/client.js';
import { Logins } from '#dist/registry/logins/logins.js';
import { writeCertificate } from '../../certs/make.js';
import { DIGEST } from '../support/objects.js';
import { tempFolder, until } from '../support/process.js';
import { LINUX, digestOf, indexOf, standIn } from '../support/registry.js';

const OCI_INDEX = 'application/vnd.oci.image.index.v1+json';
const INDEX = indexOf({ digest: DIGEST, platform: LINUX });

function openClient(t, host, options) {
  const client = new RegistryClient({
    plainHttp: true,
    timeoutMs: 20_000,
    logins: new Logins([{ auths: { [host]: { auth: 'c2VjcmV0' } } }]),
    ...options,
  });
  t.teardown(() => client.close());
  return client;
}

function clientOf(t, host, options) {
  const client = openClient(t, host, options);
  return (reference) => client.lookUp({ host, repository: 'app', tag: '1', ...reference });
}

await t.test('an answer that says nothing of the image is an error naming the registry', async (t) => {
  const reply = (status, body, headers) => (_, response) => response.writeHead(status, headers).end(body);
  for (const [handler, cause, reference] of [
    [reply(500, '{"errors":[{"code":"UNKNOWN","message":"disk full"}]}'), 'answered 500: disk full'],
    [reply(403, '{"errors":[{"code":"NAME_UNKNOWN"}]}'), 'answered 403'],
    [reply(200, '<html>Sign in</html>'), 'did not answer as a registry does'],
    [reply(200, '{"schemaVersion":1}'), 'neither an index nor a schema 2 manifest'],
    [reply(200, INDEX.replace(':2,', ':1,')), 'neither an index nor a schema 2 manifest', { digest: DIGEST }],
    [reply(200, INDEX), 'does not match the digest', { digest: DIGEST }],
    [reply(200, INDEX, { 'docker-content-digest': DIGEST }), 'does not match the digest'],
    [reply(200, indexOf({ digest: 'x\nkind: Secret', platform: LINUX })), 'not by a sha256 digest'],
    [reply(200, indexOf({ digest: '../../../other' })), 'not by a sha256 digest'],
    [reply(200, INDEX.padEnd(4 * 2 ** 20 + 1)), 'over 4 MiB'],
    [reply(200, INDEX.replace('{', `{"x":[${Array(340_000).fill('{}')}],`)), 'has over 20000 values'],
    [reply(200, INDEX.replace('{', `{"x":${'['.repeat(300)}${']'.repeat(300)},`)), 'nests over 200 deep'],
    [(_, response) => response.writeHead(400).write(Buffer.alloc(2 ** 20)), 'answered 400'],
    [reply(429, '', { 'retry-after': '3600' }), 'asks for a wait of 3600 s'],
    [reply(429, '', { 'retry-after': '0' }), 'answered 429'],
    [reply(307, '', { location: '/again' }), 'redirects over 5 times'],
    [reply(307, '', { location: 'data:,x' }), 'not HTTPS'],
    [reply(401, '', { 'www-authenticate': 'Bearer realm="nonsense"' }), 'a token service that is not HTTPS'],
    [(request) => request.socket.destroy(), 'cannot reach'],
  ]) {
    const host = await standIn(t, handler);
    const { message } = await clientOf(t, host)(reference).catch((error) => error);
    t.match(message, cause);
    t.match(message, host);
  }
});

await t.test('an HTTPS registry cannot send us on to HTTP', async (t) => {
  const pair = await writeCertificate(tempFolder());
  let requests = 0;
  const plain = await standIn(t, (_, response) => response.end(JSON.stringify({ token: String(++requests) })));
  for (const [status, headers, cause] of [
    [401, { 'www-authenticate': `Bearer realm="http://${plain}/token"` }, /names a token service that is not HTTPS/],
    [307, { location: `http://${plain}/` }, /redirects to an address that is not HTTPS/],
  ]) {
    const host = await standIn(t, (_, response) => response.writeHead(status, headers).end(), pair);
    await t.rejects(clientOf(t, host, { plainHttp: false, ca: pair.cert })(), cause);
  }
  t.equal(requests, 0);
});

await t.test('an index may have 256 entries and 3 levels', async (t) => {
  const documents = new Map();
  const host = await standIn(t, ({ url }, response) => response.end(documents.get(url.split('/').at(-1))));
  const lookUp = clientOf(t, host);
  const entryOf = (document) => {
    documents.set(digestOf(document), document);
    return { digest: digestOf(document) };
  };
  const wide = (entries) => entryOf(indexOf(...Array(entries).fill({ digest: DIGEST, platform: LINUX })));
  const deep = (levels) => entryOf(levels === 1 ? INDEX : indexOf(deep(levels - 1)));
  t.equal((await lookUp(wide(256))).variants.length, 256);
  t.equal((await lookUp(deep(3))).variants.length, 1);
  const spread = entryOf(
    indexOf(...[200, 201].map((entries) => ({ ...wide(entries), mediaType: OCI_INDEX, platform: LINUX }))),
  );
  for (const image of [wide(257), deep(4), spread]) await t.rejects(lookUp(image), /256 entries or 3 levels/);
});

await t.test('a silent registry is not waited for once for each image', async (t) => {
  let requests = 0;
  const lookUp = clientOf(t, await standIn(t, () => requests++), { timeoutMs: 300, download: sharedDownloads(300) });
  const tags = Array.from({ length: 100 }, (_, tag) => ({ tag: String(tag) }));
  const outcomes = await Promise.all(tags.map((tag) => lookUp(tag).catch(({ message }) => message)));
  t.match([...new Set(outcomes)], [/no answer in 0.3 s/]);
  t.ok(requests <= MOST_AT_ONCE + 1, `${requests} requests`);
});

await t.test('429 is waited out', async (t) => {
  let isOpen = false;
  let refused = 0;
  const host = await standIn(t, (_, response) => {
    if (isOpen) return response.end(INDEX);
    refused++;
    setTimeout(() => (isOpen = true), 1500);
    response.writeHead(429, { 'retry-after': '2' }).end();
  });
  t.equal((await clientOf(t, host, { logins: new Logins() })()).digest, digestOf(INDEX));
  t.equal(refused, 1);
});

await t.test('another host gets no credentials, even if it asks', async (t) => {
  const seen = [];
  const storage = await standIn(t, ({ url, headers }, response) => {
    seen.push(headers.authorization);
    if (url === '/1') response.end(INDEX);
    else response.writeHead(401, { 'www-authenticate': `Bearer realm="http://${storage}/token"` }).end();
  });
  const host = await standIn(t, ({ url, headers }, response) => {
    if (headers.authorization !== 'Basic c2VjcmV0') response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    else response.writeHead(307, { location: `http://${storage}/${url.at(-1)}` }).end();
  });
  const lookUp = clientOf(t, host);
  t.equal((await lookUp({ tag: '1' })).digest, digestOf(INDEX));
  await t.rejects(lookUp({ tag: '2' }), /answered 401/);
  t.strictSame(seen, [undefined, undefined, undefined], 'nor does its token service');
});

await t.test(
  'large replies that never end hold a bounded amount between them, and small ones still arrive',
  async (t) => {
    const host = await standIn(t, ({ url }, response) =>
      url.endsWith('/small') ? response.end(INDEX) : response.write(Buffer.alloc(2 ** 20)),
    );
    const [lookUp, refusals] = [clientOf(t, host, { largestReplyMib: 1 }), []];
    for (let tag = 0; tag < 40; tag++) lookUp({ tag: String(tag) }).catch(({ message }) => refusals.push(message));
    await until('the refusals', () => refusals.length >= 40 - 19);
    t.ok(refusals.every((message) => message.includes('while too many others were arriving')));
    t.match(await lookUp({ tag: 'small' }), { found: true });
  },
);

await t.test('requests at once are bounded', async (t) => {
  let [open, most] = [0, 0];
  const host = await standIn(t, async (_, response) => {
    most = Math.max(most, ++open);
    await sleep(30);
    open--;
    response.end(INDEX);
  });
  const lookUp = clientOf(t, host, { download: sharedDownloads(20_000) });
  await Promise.all(Array.from({ length: 100 }, (_, tag) => lookUp({ tag: String(tag) })));
  t.ok(most > 1 && most <= MOST_AT_ONCE, `${most} at once`);
});

await t.test('the answers that mean a missing image', async (t) => {
  for (const [status, body] of [
    [404, '<h1>Not Found</h1>'],
    [404, ''],
    [404, '{"errors":[{"code":"NAME_UNKNOWN"}]}'],
    [400, '{"errors":[{"code":"UNKNOWN","message":"Not Found"}]}'],
  ]) {
    const host = await standIn(t, (_, response) => response.writeHead(status).end(body));
    t.strictSame(await clientOf(t, host)(), { found: false }, `${status} ${body}`);
  }
});

await t.test('a 5xx is tried again, and is not remembered', async (t) => {
  const statuses = [502, 503, 200, 500, 500, 500, 200];
  const lookUp = clientOf(t, await standIn(t, (_, response) => response.writeHead(statuses.shift()).end(INDEX)));
  t.match(await lookUp(), { found: true });
  await t.rejects(lookUp(), /answered 500/);
  t.match(await lookUp(), { found: true });
});

await t.test('a registry is asked again after a time-out', async (t) => {
  let isSilent = true;
  const lookUp = clientOf(t, await standIn(t, (_, response) => isSilent || response.end(INDEX)), {
    timeoutMs: 300,
    download: sharedDownloads(300),
  });
  await Promise.all(['1', '2', '3'].map((tag) => t.rejects(lookUp({ tag }), /no answer/)));
  isSilent = false;
  t.match(await until('the pause to end', lookUp), { found: true });
});

await t.test('a token service that failed is asked again, and so is one whose token expired', async (t) => {
  let token;
  const host = await standIn(t, ({ url, headers }, response) => {
    if (url.startsWith('/token')) response.end(JSON.stringify({ token }));
    else if (headers.authorization === `Bearer ${token}`) response.end(INDEX);
    else response.writeHead(401, { 'www-authenticate': `Bearer realm="http://${host}/token"` }).end();
  });
  const lookUp = clientOf(t, host);
  await t.rejects(lookUp(), /gave no token/);
  for (token of ['first', 'second']) t.match(await lookUp(), { found: true });
});

await t.test("an image's media type, CPU variant, labels and layers", async (t) => {
  const bytes = Buffer.alloc(5 * 2 ** 20, 'layer');
  const layer = { digest: digestOf(bytes), size: bytes.length };
  const config = JSON.stringify({ os: 'linux', architecture: 'arm', variant: 'v7', config: { Labels: { a: 'b' } } });
  const mediaType = 'application/vnd.oci.image.config.v1+json';
  const manifest = JSON.stringify({
    schemaVersion: 2,
    config: { mediaType, digest: digestOf(config) },
    layers: [layer],
  });
  let [requests, sendLayer] = [0, (response) => response.end(bytes)];
  const host = await standIn(t, ({ url }, response) => {
    requests++;
    if (url.endsWith(layer.digest)) sendLayer(response);
    else response.end(url.includes('/blobs/') ? config : manifest);
  });
  const [client, image] = [
    openClient(t, host, { download: sharedDownloads(20_000) }),
    { host, repository: 'app', tag: '1' },
  ];
  const facts = await client.lookUp(image);
  t.match(facts, {
    mediaType: 'application/vnd.oci.image.manifest.v1+json',
    variants: [{ variant: 'v7', layers: [layer] }],
  });
  t.strictSame(await client.labelsOf(image, facts.variants[0]), new Map([['a', 'b']]));
  t.equal(requests, 2);
  t.match(await openClient(t, host).lookUp(image, { assumed: LINUX }), { variants: [{ ...LINUX, layers: [layer] }] });
  t.equal(requests, 3, 'an assumed platform saves the request for the config');
  t.ok(bytes.equals(await buffer(client.blob(image, layer))));
  for (const [send, cause, reader = client] of [
    [(response) => response.end(Buffer.alloc(bytes.length)), /does not match the digest/],
    [(response) => response.end(bytes.subarray(1)), /does not match the digest/],
    [(response) => response.write(Buffer.concat([bytes, bytes])), /does not match the digest/],
    [(response) => response.write('start', () => response.destroy()), /broke off|cannot reach/],
    [
      (response) => response.write('start'),
      /nothing arrived for 0.3 s|no answer/,
      openClient(t, host, { timeoutMs: 300 }),
    ],
    [(response) => response.writeHead(404).end(), /lacks the image's part/],
  ]) {
    sendLayer = send;
    await t.rejects(buffer(reader.blob(image, layer)), cause);
  }
});
