import { once } from 'node:events';
import { Agent } from 'node:https';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { connect } from 'node:tls';
import t from 'tap';
import { renderResponse } from '#dist/webhook/response.js';
import { writeCertificate } from '../../certs/make.js';
import { HOSTILE_BODIES } from '../support/bodies.js';
import { patched } from '../support/judge.js';
import { nodePool } from '../support/karpenter.js';
import { BUILD, BUILDS, OS, imageSet, pod, review, runtimeClass } from '../support/objects.js';
import { listen, runtimefit, tempFolder, until } from '../support/process.js';
import { serve } from '../support/server.js';

const server = await serve(['--state=examples/cluster', '--drain=3600']);
t.teardown(() => server.stop());
const ask = async (route, object, options) => (await server.post(route, review(object, options))).json.response;

await t.test('the log begins before start-up ends, and names the address', async (t) => {
  t.match(server.logs(), [{ msg: 'starting' }, { msg: 'listening', url: /^https:\/\/127\.0\.0\.1:[1-9]/ }]);
});

await t.test('each version is answered in kind', async (t) => {
  for (const version of ['v1', 'v1beta1']) {
    const object = pod('p', 'windows-2022');
    const uid = `"${version}\\`;
    const { json, headers } = await server.post('/mutate?timeout=2s', review(object, { version, uid }));
    t.match(headers, { 'content-type': /^application\/json/ });
    t.match(json, {
      apiVersion: new RegExp(`^admission.k8s.io/${version}$`),
      kind: 'AdmissionReview',
      response: { uid, allowed: true, patchType: 'JSONPatch' },
    });
    const { nodeSelector } = patched(object, JSON.parse(atob(json.response.patch))).spec;
    t.strictSame(nodeSelector, { [OS]: 'windows', [BUILD]: BUILDS[2022] });
  }
});

await t.test('a patch that is not ASCII arrives as UTF-8', async (t) => {
  const patch = [{ op: 'add', path: '/metadata/annotations', value: { a: 'caf\u00e9' } }];
  const { response } = JSON.parse(renderResponse(review(pod('p')), { allowed: true, findings: [], patch }));
  t.strictSame(JSON.parse(Buffer.from(response.patch, 'base64')), patch);
});

await t.test('a node pool of --state that cannot be understood is logged', async (t) => {
  const state = tempFolder({ 'pool.json': nodePool('odd', { [OS]: { Near: ['linux'] } }) });
  const other = await serve([`--state=${state}`]);
  t.teardown(() => other.stop());
  t.match(
    other.logs().find(({ level }) => level === 'warn'),
    { resource: 'nodepools', msg: 'odd' },
  );
});

await t.test('a denial has causes, a log line, a count and an audit annotation', async (t) => {
  const object = { ...imageSet('edge', ['quay.io/a/b:1']), secret: 'do-not-log' };
  const { allowed, status, auditAnnotations } = await ask('/mutate', object);
  t.equal(allowed, false);
  t.match(status, {
    code: 422,
    reason: 'Invalid',
    message: 'names a tag',
    details: {
      kind: 'PinnedImageSet',
      name: 'edge',
      causes: [{ field: 'spec.pinnedImages[0].name', message: /\(runtimefit\/image-not-pinned\)$/ }],
    },
  });
  t.strictSame(auditAnnotations, { denied: 'image-not-pinned' });
  t.match(await server.logged(/names a tag/), { rule: 'image-not-pinned', action: 'deny', name: 'edge' });
  t.notMatch(server.stdout, 'do-not-log');
  t.equal(await server.metric(/decisions_total.*"PinnedImageSet".*"image-not-pinned".*"deny"/), 1);
  t.ok((await server.metric(/certificate_expiry/)) > Date.now() / 1000);
  t.ok((await server.metric(/request_duration_seconds_count/)) > 0);
});

await t.test('a long list is cut', async (t) => {
  const images = Array.from({ length: 400 }, (_, index) => `quay.io/a/b:${index}`);
  const { causes } = (await ask('/mutate', imageSet('s', images))).status.details;
  t.equal(causes.length, 11);
  t.match(causes[10].message, /^and 390 more/);
});

await t.test('what we do not handle is allowed, and adds no label to the metrics', async (t) => {
  const faulty = runtimeClass('a', 'Bad');
  for (const [object, options] of [
    [{ apiVersion: 'example.com/v1', kind: 'Unheard' }],
    [{ ...faulty, apiVersion: 'example.com/v1' }],
    [faulty, { operation: 'DELETE', object: null }],
    [faulty, { subResource: 'status' }],
  ]) {
    t.strictSame(await ask('/validate', object, options), { uid: 'uid-1', allowed: true });
  }
  t.notMatch((await server.ops('/metrics')).text, 'Unheard');
});

await t.test('a bad body gets a status that says why, and so does the log', async (t) => {
  const good = review(pod('p', 'gvisor'));
  const chunked = { headers: { 'transfer-encoding': 'chunked' } };
  for (const [body, status, cause, options] of [
    ['{"a": do-not-log', 400, 'the body is not JSON'],
    ['', 400, 'the body is not'],
    ['[]', 400, 'it must be object'],
    [{ ...good, apiVersion: 'v2' }, 400, 'apiVersion must be admission.k8s.io/v1 or admission.k8s.io/v1beta1'],
    [{ ...good, request: { ...good.request, uid: 5 } }, 400, 'request.uid must be string'],
    [{ ...good, request: { ...good.request, object: null } }, 400, 'request.object is missing'],
    [Buffer.alloc(7 * 2 ** 20 + 1, ' '), 413, 'over 7 MiB'],
    [Buffer.alloc(8 * 2 ** 20, ' '), 413, 'over 7 MiB', chunked],
    [HOSTILE_BODIES['empty objects'], 413, 'over 100000 values'],
    [HOSTILE_BODIES.keys, 413, 'over 30000 keys'],
    [HOSTILE_BODIES.nesting, 400, 'nests over 200 deep'],
  ]) {
    const reply = await server.post('/validate', body, options);
    t.equal(reply.status, status, cause);
    t.match(reply.json.message, cause);
    await until('the log line', () => server.stdout.includes(cause));
  }
  t.notMatch(server.stdout, 'do-not-log');
});

await t.test('a body near the limits is judged', async (t) => {
  const large = pod('p', 'windows-2022', { metadata: { annotations: { a: '"['.repeat(2 * 2 ** 20) } } });
  t.ok((await ask('/mutate', large)).patch, '6 MiB, of text that looks like nesting');
  const deep = JSON.stringify(review(runtimeClass('a', 'DEEP'))).replace('"DEEP"', '['.repeat(7000) + ']'.repeat(7000));
  t.match((await server.post('/mutate', deep)).json.response.status.message, 'must be text, not a list');
});

await t.test("users' text stays text", async (t) => {
  const selector = JSON.parse('{"__proto__": "a", "constructor": "b"}');
  const { warnings } = await ask('/validate', runtimeClass('a', 'runc', { nodeSelector: selector }));
  t.match(warnings, ['no node is labelled __proto__=a, constructor=b']);
  const name = 'a\n{"level":"forged"}\u001b[2J\u202e%s';
  const { status } = await ask('/mutate', runtimeClass(name, name));
  t.notMatch(status.message, /[\p{Cc}\p{Cf}]/u);
  t.equal((await server.logged(/forged/)).name, name, 'it is one value of one line');
});

await t.test('a body that never arrives is dropped, but a connection not yet used is kept', async (t) => {
  const open = async () => {
    const socket = connect({ host: '127.0.0.1', port: Number(new URL(server.url).port), ca: server.ca });
    await once(socket, 'secureConnect');
    return socket;
  };
  const [unused, slow] = [await open(), await open()];
  slow.write('POST /mutate HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\ncontent-length: 99\r\n\r\n{');
  const reply = once(slow, 'data');
  t.equal((await ask('/validate', pod('p', 'gvisor'))).allowed, true, 'it holds nobody up');
  t.match(String(await reply), /^HTTP\/1.1 408/);
  const late = await server.post('/validate', review(pod('p', 'gvisor')), { createConnection: () => unused });
  t.equal(late.status, 200);
});

await t.test('on SIGTERM it turns unready, and keeps answering while it drains', async (t) => {
  const agent = new Agent({ keepAlive: true });
  server.stop('SIGTERM');
  await server.logged(/shutting down/);
  t.match(await server.ops('/readyz'), { status: 503, text: 'shutting down' });
  t.equal((await server.ops('/healthz')).status, 200);
  const reply = await server.post('/validate', review(pod('p', 'gvisor')), { agent });
  t.match(reply, { status: 200, headers: { connection: 'close' } });
});

await t.test('a bad file stops start-up with one line naming it and the cause', async (t) => {
  const folder = tempFolder({
    'junk.pem': 'junk',
    'config.yaml': 'mood: audit',
    'no-webhook.yaml': 'mode: no-webhook',
    'broken.kubeconfig': 'clusters: [',
    'empty.kubeconfig': '',
    'state.yaml': 'a: [',
  });
  const file = (name) => join(folder, name);
  const [good, other] = [await writeCertificate(file('good')), await writeCertificate(file('other'))];
  const expired = await writeCertificate(file('expired'), { days: -1 });
  const occupier = createServer();
  t.teardown(() => occupier.close());
  const state = '--state=examples/cluster';
  for (const [flags, message] of [
    [[state, `--tls-cert=${file('absent')}`], 'absent: no such file'],
    [[state, `--tls-cert=${file('junk.pem')}`], 'junk.pem: it is not a certificate'],
    [[state, `--tls-key=${other.keyFile}`], 'other/tls.key: the key does not match'],
    [[state, `--tls-cert=${expired.certFile}`, `--tls-key=${expired.keyFile}`], 'tls.crt: the certificate expired'],
    [[state, `--config=${file('config.yaml')}`], 'config.yaml:1: mood: unknown key. The nearest known one is "mode"'],
    [[state, `--config=${file('no-webhook.yaml')}`], 'no-webhook.yaml: mode is no-webhook'],
    [[`--state=${file('state.yaml')}`], /state\.yaml:\d: not valid YAML/],
    [[`--kubeconfig=${file('absent')}`], 'absent: no such file'],
    [[`--kubeconfig=${file('broken.kubeconfig')}`], 'broken.kubeconfig: unexpected end'],
    [[`--kubeconfig=${file('empty.kubeconfig')}`], 'empty.kubeconfig: it has no current-context'],
    [[state, `--client-ca=${file('junk.pem')}`], 'junk.pem: it is not a certificate'],
    [[state, '--client-name=a'], '--client-name needs --client-ca'],
    [[], 'no kubeconfig at'],
    [[state, `--ops-port=${await listen(occupier)}`], 'the address is in use'],
  ]) {
    const usual = ['serve', '--port=0', '--ops-port=0', `--tls-cert=${good.certFile}`, `--tls-key=${good.keyFile}`];
    const { code, stderr } = await runtimefit([...usual, ...flags]);
    t.strictSame([code, stderr.split('\n').length], [2, 2]);
    t.match(stderr, message);
  }
});
