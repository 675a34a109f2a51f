// Each fault under steady load through the API server, with failurePolicy: Fail.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import t from 'tap';
import { makeCertificate } from '../../certs/make.js';
import { HOSTILE_BODIES } from '../support/bodies.js';
import { ControlPlane } from '../support/control-plane.js';
import { send } from '../support/http.js';
import { startLoad } from '../support/load.js';
import { needs } from '../support/needs.js';
import { BUILD, BUILDS, PROCESS, node, pod, review, runtimeClass } from '../support/objects.js';
import { tempFolder, until } from '../support/process.js';
import { FAIL_CLOSED, NAMESPACE, Release, project } from '../support/release.js';
import { TcpProxy } from '../support/tcp-proxy.js';

const VALUES = { webhook: FAIL_CLOSED };

await t.test('faults', needs('control plane'), async (t) => {
  const policy = {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    rules: [{ level: 'Metadata', verbs: ['create'], resources: [{ group: 'node.k8s.io' }] }],
  };
  const auditFolder = tempFolder({ 'policy.json': policy });
  const auditLog = join(auditFolder, 'log');
  const plane = await ControlPlane.start({
    apiFlags: { 'audit-policy-file': join(auditFolder, 'policy.json'), 'audit-log-path': auditLog },
  });
  t.teardown(() => plane.stop());
  await plane.create(node('w19', 2019), node('w22', 2022), runtimeClass('windows-2022'));
  // The pod reaches the API server through this, so that its connections alone can be broken.
  const route = await new TcpProxy().listen();
  route.targets = [{ host: '127.0.0.1', port: plane.port }];
  t.teardown(() => route.close());
  const release = await Release.start(plane, VALUES, {
    apiUrl: `https://127.0.0.1:${route.port}`,
    nodeOptions: `--import=${new URL('../support/skip-ahead.js', import.meta.url)}`,
  });
  t.teardown(() => release.stop());

  const underLoad = (title, body, pauseMs) =>
    t.test(title, async (t) => {
      const load = startLoad(plane, 'windows-2022', pauseMs);
      await load.more();
      const outcome = await body(t, load).catch((error) => error);
      t.strictSame(await load.stop(), [], 'no request failed');
      if (outcome instanceof Error) throw outcome;
    });
  const buildFor = async (className) =>
    (await plane.post(pod('p', className), '?dryRun=All')).json.spec?.nodeSelector[BUILD];
  const isReady = async () => (await release.pod.ops('/readyz')).status === 200;
  /** Moves the pod's clock on by a minute, while its watch of this resource is broken. */
  const skipAMinute = async (resource) => {
    const age = () => release.pod.metric(new RegExp(`view_age.*"${resource}"`));
    const before = await age();
    process.kill(release.pod.pid, 'SIGUSR2');
    await until('the view to age', async () => (await age()) > before + 60);
  };
  /** Whether the view has a node with this label, by what a class that selects it is told. */
  const sees = async (label) => {
    const { headers, status } = await plane.post(
      runtimeClass('p', 'runc', { nodeSelector: { [label]: 'y' } }),
      '?dryRun=All',
    );
    if (status !== 201) throw new Error(`the probe got ${status}`);
    return !headers.warning?.includes('class-no-nodes');
  };
  const addNode = async (label) => {
    const object = node(label, 'linux', { labels: { [label]: 'y' } });
    await plane.create(object);
    await until(`the node ${label}`, () => sees(label));
    return object;
  };

  await underLoad('the certificate is swapped', async (t, load) => {
    const served = async () => {
      const { webhooks } = await plane.get('mutatingwebhookconfiguration', 'runtimefit');
      const ca = atob(webhooks[0].clientConfig.caBundle);
      const socket = connect({ ...release.pod.endpoint, ...release.pod.tls, ca });
      await once(socket, 'secureConnect');
      const { fingerprint256 } = socket.getPeerCertificate();
      socket.destroy();
      return fingerprint256;
    };
    const onDisk = () => readFileSync(join(release.pod.tlsFolder, 'tls.crt'), 'utf8');
    const first = await served();
    // The renewal of docs/certificates.md. The API server must trust the old certificate until the pod has the new.
    await plane.kubectl('delete', 'secret', 'runtimefit-tls', '-n', NAMESPACE);
    await release.apply(VALUES);
    await load.more();
    t.equal(await served(), first);
    await release.pod.syncVolumes();
    const second = new X509Certificate(onDisk()).fingerprint256;
    t.not(second, first);
    await until('the new certificate', async () => (await served()) === second);

    const cert = onDisk();
    for (const [files, cause] of [
      [{ 'tls.crt': cert, 'tls.key': (await makeCertificate()).key }, 'the key does not match'],
      [{ 'tls.crt': '', 'tls.key': '' }, 'it is not a certificate'],
    ]) {
      project(release.pod.tlsFolder, files);
      await until(cause, () => release.pod.logs().some((line) => line.cause?.includes(cause)));
      t.equal(await served(), second, `when ${cause}, the old pair stays`);
    }
    await release.pod.syncVolumes();
    release.pod.tls.ca = readFileSync(join(release.pod.tlsFolder, 'ca.crt'));
  });

  await underLoad('a class is deleted and made again with another build', async (t) => {
    const got = [];
    const releases = Array.from({ length: 20 }, (_, index) => (index % 2 ? '2019' : '2022'));
    for (const build of releases) {
      const object = runtimeClass('moving', PROCESS, { build });
      await plane.remove(object);
      await plane.create(object);
      got.push(await buildFor('moving'));
    }
    t.strictSame(
      got,
      releases.map((each) => BUILDS[each]),
    );
  });

  await underLoad('the watch is refused, so classes are read live', async (t) => {
    const setVerbs = (verbs) =>
      plane.kubectl(
        'patch',
        'clusterrole/runtimefit',
        '--type=json',
        '-p',
        JSON.stringify([{ op: 'replace', path: '/rules/0/verbs', value: verbs }]),
      );
    await setVerbs(['get']);
    await release.pod.logged(/403.*cannot (?:list|watch) resource "runtimeclasses"/);
    const object = runtimeClass('moving', PROCESS, { build: '2022' });
    await plane.remove(object);
    await plane.create(object);
    t.equal(await buildFor('moving'), BUILDS[2022]);
    // For 10 s a class that this pod admitted is read live whatever the watch does.
    await skipAMinute('runtimeclasses');
    t.equal(await buildFor('moving'), BUILDS[2022]);
    t.ok(await isReady());
    await setVerbs(['get', 'list', 'watch']);
    await release.pod.logged(/the view is current/);
  });

  for (const [title, label, cut] of [
    ['the watch is reset', 'reset', () => route.reset()],
    ['the watch dies silently', 'silent', () => route.freeze()],
  ]) {
    await underLoad(title, async (t) => {
      const doomed = await addNode(label);
      const { targets } = route;
      route.targets = [];
      route.isSilent = label === 'silent';
      cut();
      await plane.remove(doomed);
      const attempts = route.connections;
      await until('the pod to try again', () => route.connections > attempts);
      await skipAMinute('nodes');
      t.ok(await isReady(), 'it stays ready');
      t.ok(await sees(label), 'and answers from what it last knew');
      Object.assign(route, { targets, isSilent: false });
      await until('the deleted node to go', async () => !(await sees(label)));
    });
  }

  await t.test('the API server restarts', async (t) => {
    const doomed = await addNode('restart');
    const { targets } = route;
    route.targets = [];
    const startPod = await release.preparePod();
    await plane.stopApiServer();
    const late = await startPod();
    await until('the reason', async () => (await late.ops('/readyz')).text.includes('connection refused'));
    t.equal((await late.ops('/readyz')).status, 503, 'a pod started meanwhile is unready, and says why');
    const reply = await late.post('/mutate', review(pod('p', 'windows-2022')), late.tls);
    t.match(reply, { status: 503, text: 'not ready' }, 'it never answers from an empty view');
    t.ok(await isReady(), 'the running pod stays ready');

    await plane.startApiServer();
    await plane.remove(doomed);
    route.targets = targets;
    await late.ready();
    await release.stopPod(late);
    await until('the deleted node to go', async () => !(await sees('restart')));
    t.strictSame(await startLoad(plane, 'windows-2022').stop(), []);
  });

  await t.test('a pod without its RBAC stays unready and says why', async (t) => {
    await plane.kubectl('delete', 'clusterrolebinding', 'runtimefit');
    const denied = await (await release.preparePod())();
    await denied.logged(/cannot list resource "nodes"/);
    t.match(await denied.ops('/readyz'), { status: 503, text: /nodes: .*403.*cannot list resource "nodes"/ });
    await release.apply(VALUES);
    await denied.ready();
    await release.stopPod(denied);
  });

  await underLoad('bodies that are slow, or 7 MiB of the costliest shapes', async (t) => {
    const { tls } = release.pod;
    const slow = Array.from({ length: 100 }, () => connect({ ...release.pod.endpoint, ...tls }).on('error', () => {}));
    for (const socket of slow) socket.write('POST /mutate HTTP/1.1\r\nhost: a\r\ncontent-length: 7000000\r\n\r\n{');
    const bodies = Array(4).fill(Object.values(HOSTILE_BODIES)).flat();
    const replies = await Promise.all(bodies.map((body) => send(`${release.pod.url}/mutate`, { body, ...tls })));
    t.strictSame(
      replies.filter(({ status }) => ![400, 408, 413, 429].includes(status)),
      [],
    );
    for (const socket of slow) socket.destroy();
  });

  await t.test('awkward keys and names are judged like any other', async (t) => {
    const annotations = JSON.parse('{"constructor": "a"}');
    const { json } = await plane.post(pod('p', 'windows-2022', { metadata: { annotations } }), '?dryRun=All');
    t.match(json.metadata.annotations, { constructor: 'a', 'kubernetes.io/runtimehandler': PROCESS });
    const odd = runtimeClass('a', 'x\n\u001b[2J', { nodeSelector: JSON.parse('{"__proto__": "a"}') });
    t.match((await plane.kubectl('create', odd)).stderr, /^[^\p{Cc}]*handler-invalid\)\n$/mu);
    const events = await until('the audit log', () =>
      readFileSync(auditLog, 'utf8').match(/"[\w.]+\/denied":"[\w-]+"/g),
    );
    t.ok(events.includes('"runtimeclasses.mutate.runtimefit.dev/denied":"handler-invalid"'));
  });

  await underLoad(
    'three rolling restarts of two replicas',
    async (t, load) => {
      await release.startPod();
      const codes = [];
      for (let restart = 0; restart < 3; restart++) {
        for (const old of [...release.pods]) {
          release.pod = await release.startPod();
          const ended = old.stop('SIGTERM');
          // The Service forgets a pod a little after the kubelet has signalled it.
          await old.logged(/shutting down/);
          await sleep(300);
          release.forget(old);
          release.pods.delete(old);
          codes.push(ended.then(({ code }) => code));
        }
        await load.more();
      }
      t.strictSame(await Promise.all(codes), Array(6).fill(0));
    },
    10,
  );

  await t.test("when a rule throws, the entry's failure policy decides", async (t) => {
    const nodeOptions = `--import=${new URL('../support/broken-rule.js', import.meta.url)}`;
    await release.replacePods({ nodeOptions });
    const create = () => plane.kubectl('create', '--dry-run=server', runtimeClass('a', 'explode'));
    t.match(await create(), { code: 1, stderr: 'failed calling webhook' });
    t.match(await release.pod.logged(/a request failed/), { level: 'error', err: { message: 'a fault in a rule' } });
    t.equal(await release.pod.metric(/errors_total.*"500"/), 1);
    await release.apply({});
    await until('Ignore to let it through', async () => (await create()).code === 0);
  });
});

await t.test('a watch that has expired', needs('control plane'), async (t) => {
  // With no cache and a history of a second, each watch that resumes is too old.
  const plane = await ControlPlane.start({ apiFlags: { 'watch-cache': false, 'etcd-compaction-interval': '1s' } });
  t.teardown(() => plane.stop());
  await plane.create(node('w22', 2022), runtimeClass('windows-2022'));
  const release = await Release.start(plane, VALUES);
  t.teardown(() => release.stop());
  const load = startLoad(plane, 'windows-2022');
  await until('a 410', async () => {
    await plane.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { generateName: 'history-' } });
    return /too old/.test(release.pod.stdout);
  });
  await release.pod.logged(/the view is current/);
  t.equal((await release.pod.ops('/readyz')).status, 200);
  t.strictSame(await load.stop(), []);
});
