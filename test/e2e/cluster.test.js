// The client and the publisher of reports against a real API server.
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { Reflector } from '#dist/cluster/reflector.js';
import { connect } from '#dist/gather/cluster/connect.js';
import { publishReports } from '#dist/publish/publish.js';
import { Report } from '#dist/report/report.js';
import { ControlPlane } from '../support/control-plane.js';
import { CUSTOM_KINDS, addCustomKinds, minimalCrd, realCrd } from '../support/crds.js';
import { needs } from '../support/needs.js';
import { PROCESS, inNamespace, namespace, node, pod, runtimeClass } from '../support/objects.js';
import { runtimefit, until } from '../support/process.js';

t.setTimeout(1_200_000);

const API = '/apis/openreports.io/v1alpha1';
const STREAMING = 'WatchList=true,ConsistentListFromCache=true';
const OURS = { 'app.kubernetes.io/managed-by': 'runtimefit' };

/** `counts` says how many findings each namespace has. The namespace '' stands for cluster-scoped objects. */
function reportWith(counts, message = 'it is wrong') {
  const report = new Report();
  for (const [within, count] of Object.entries(counts)) {
    for (let index = 0; index < count; index++) {
      const where = { kind: within ? 'Deployment' : 'RuntimeClass', namespace: within || undefined, name: `w${index}` };
      report.add({ rule: 'a-rule', action: index % 2 ? 'warn' : 'deny', path: ['spec'], message }, where);
    }
  }
  return report;
}

await t.test('with a real API server', needs('control plane'), async (t) => {
  // Nodes are listed from etcd, whose history is a second long, so that a continue token soon expires.
  const apiFlags = { 'watch-cache-sizes': 'nodes#0', 'etcd-compaction-interval': '1s', 'feature-gates': STREAMING };
  const plane = await ControlPlane.start({ apiFlags });
  t.teardown(() => plane.stop());
  const client = await connect({ kubeconfig: plane.kubeconfig });
  await plane.create(...['shop', 'big', 'leaving'].map((name) => namespace(name)));

  await t.test('a list outlives its continue token', async (t) => {
    const names = ['a', 'b', 'c', 'd'];
    await plane.create(...names.map((name) => node(name)));
    const { continue: token } = (await plane.api('/api/v1/nodes?limit=1')).json.metadata;
    const read = [];
    for await (const { items } of client.list('Node', undefined, { limit: 1 })) {
      read.push(...items.map(({ metadata }) => metadata.name));
      if (read.length > 1) continue;
      await plane.create(node('e'));
      await until('the token to expire', async () => {
        await plane.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { generateName: 'history-' } });
        return (await plane.api(`/api/v1/nodes?limit=1&continue=${token}`)).status === 410;
      });
      // The client's own token may be a few writes newer, so one more round of compaction has to pass.
      await sleep(2500);
    }
    t.strictSame(read, [...names, 'e'], 'the node that was made meanwhile shows that the list went on with new data');
  });

  await t.test('a reflector streams its list if the API server can, and pages otherwise', async (t) => {
    const store = new Map();
    let pagedLists = 0;
    const counting = {
      streamList: client.streamList.bind(client),
      watch: client.watch.bind(client),
      list: (...args) => (pagedLists++, client.list(...args)),
    };
    const options = { kind: 'Namespace', store, read: () => true, watchSeconds: 60 };
    const reflector = new Reflector(counting, options, { info() {}, warn: (_, problem) => t.fail(problem) });
    const controller = new AbortController();
    const ended = reflector.run(controller.signal);
    // Kubernetes 1.29 ends a streaming list only when the resource next changes.
    await until('the watch', async () => {
      await plane.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { generateName: 'change-' } });
      return reflector.isCurrent;
    });
    t.ok(store.has('shop') && store.has('big'));
    // Newer API servers refuse to stream from an etcd older than 3.4.31 or 3.5.13.
    const query = 'watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true';
    const canStream = (await plane.api(`/api/v1/namespaces?${query}&timeoutSeconds=1`)).text.includes('"ADDED"');
    t.equal(pagedLists, canStream ? 0 : 1, `this API server ${canStream ? 'streams' : 'cannot stream'} lists`);
    await plane.create(namespace('later'));
    await until('the new namespace', () => store.has('later'));
    controller.abort();
    await ended;
  });

  const publish = async (report, { only, hidden = [], as = client, at = new Date() } = {}) => {
    await publishReports(report, { client: as, hidden: new Set(hidden) }, only, at);
    return [...report.errors, ...report.notes].map(({ message }) => message).join('\n');
  };
  const all = async () => [
    ...(await plane.api(`${API}/clusterreports`)).json.items,
    ...(await plane.api(`${API}/reports`)).json.items,
  ];
  const sizes = async () =>
    Object.fromEntries(
      (await all()).map(({ metadata, results }) => [`${metadata.namespace ?? ''}/${metadata.name}`, results?.length]),
    );

  await t.test('publishing without the CRDs says what to install', async (t) => {
    t.match(await publish(reportWith({ shop: 1 })), /^no report was written or removed: .*Install the Report and/);
  });
  await addCustomKinds(plane, 'Report', 'ClusterReport');

  await t.test('findings, and what was not judged, are stored whole', async (t) => {
    const report = reportWith({ '': 1, shop: 2 });
    report.findings[2].pods = { count: 3, example: 'w1-x' };
    report.tally('images', { kind: 'Rollout', namespace: 'shop', name: 'canary' });
    t.equal(await publish(report), '--publish wrote 2 reports and removed 0');
    const [ofCluster, ofShop] = await all();
    t.match(ofCluster.results, [{ resources: [{ apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', name: 'w0' }] }]);
    t.match(ofShop, { source: 'runtimefit', metadata: { labels: OURS }, summary: { fail: 1, warn: 1, error: 1 } });
    const seconds = Math.floor(Date.parse(ofShop.metadata.annotations['runtimefit.dev/audited-at']) / 1000);
    t.strictSame(ofShop.results[1], {
      source: 'runtimefit',
      policy: 'a-rule',
      result: 'warn',
      severity: 'medium',
      message: 'it is wrong',
      resources: [{ apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'w1' }],
      properties: { field: 'spec', pods: '3', examplePod: 'w1-x' },
      timestamp: { seconds, nanos: 0 },
    });
    t.match(ofShop.results[2], { policy: 'not-judged', result: 'error', message: 'images could not be read' });
  });

  await t.test('a namespace too large for one object is split, and its parts go when it shrinks', async (t) => {
    // These messages take 2 MB in UTF-8, which etcd would refuse in one object.
    await publish(reportWith({ big: 500, shop: 1 }, 'é'.repeat(2000)));
    const parts = (await all()).filter(({ metadata }) => metadata.namespace === 'big');
    t.equal(parts.length, 5);
    t.equal(new Set(parts.flatMap(({ results }) => results.map(({ resources }) => resources[0].name))).size, 500);
    t.equal(await publish(reportWith({ big: 1001 })), '--publish wrote 3 reports and removed 4');
    t.strictSame(await sizes(), { '/runtimefit': 0, 'big/runtimefit': 1000, 'big/runtimefit-2': 1 });
    t.equal(await publish(reportWith({ '': 1, big: 1, shop: 1 })), '--publish wrote 3 reports and removed 1');
  });

  await t.test('a partial audit changes nothing', async (t) => {
    const before = await all();
    t.match(await publish(new Report(), { hidden: ['Pod'] }), /^no report was .*could not list pods\./);
    const failed = Object.assign(new Report(), { errors: [{ message: 'a fault' }] });
    t.match(await publish(failed), /no report was .*the audit had errors/);
    t.strictSame(await all(), before);
  });

  await t.test("an audit of one namespace touches only that namespace's reports", async (t) => {
    await publish(reportWith({ '': 5 }), { only: 'shop' });
    t.strictSame(await sizes(), { '/runtimefit': 1, 'big/runtimefit': 1 });
  });

  await t.test('a namespace that is gone or going is no error', async (t) => {
    await plane.remove(namespace('leaving'));
    t.equal(await publish(reportWith({ leaving: 1, absent: 1 })), '--publish wrote 1 report and removed 1');
  });

  await t.test("other people's reports stay, and a failed write removes nothing beside it", async (t) => {
    const foreign = (name, labels) => ({
      apiVersion: 'openreports.io/v1alpha1',
      kind: 'Report',
      metadata: { name, namespace: 'shop', labels },
    });
    const others = [foreign('runtimefit'), foreign('a-copy', OURS), foreign('kyverno'), foreign('runtimefit-2', OURS)];
    await plane.create(...others);
    const untouched = { 'shop/a-copy': undefined, 'shop/kyverno': undefined, 'shop/runtimefit': undefined };
    t.match(await publish(reportWith({ shop: 1, big: 2 })), /namespace shop could not .*exists without the label/);
    t.strictSame(await sizes(), {
      '/runtimefit': 0,
      'big/runtimefit': 2,
      ...untouched,
      'shop/runtimefit-2': undefined,
    });
    await publish(new Report());
    t.strictSame(await sizes(), { '/runtimefit': 0, ...untouched });
    await plane.remove(...others);
  });

  await t.test("an audit that began earlier leaves a later one's reports", async (t) => {
    const earlier = new Date(Date.now() - 1);
    await publish(reportWith({ big: 2 }));
    t.match(await publish(reportWith({ big: 1, shop: 1 }), { at: earlier }), 'an audit that began later');
    t.strictSame(await sizes(), { '/runtimefit': 0, 'big/runtimefit': 2 });

    // The later audit publishes after the earlier one has read the reports, and before it writes them.
    let later;
    const overtaken = {
      pages: client.pages.bind(client),
      request: client.request.bind(client),
      async apply(path, body) {
        if (body.kind === 'Report') await (later ??= publish(reportWith({ big: 3 })));
        return client.apply(path, body);
      },
    };
    t.match(await publish(reportWith({ big: 1, shop: 1 }), { as: overtaken }), 'an audit that began later');
    t.strictSame(await sizes(), { '/runtimefit': 0, 'big/runtimefit': 3 });
  });

  await t.test('audit --publish', async (t) => {
    const audit = (...flags) => runtimefit(['audit', '-A', '--publish', ...flags], { env: plane.env });
    const faulty = inNamespace('shop', pod('web', 'windows-2022', { os: { name: 'linux' } }));
    await plane.create(node('w22', 2022), runtimeClass('windows-2022', PROCESS, { build: '2022' }), faulty);
    t.match(await audit(), { code: 0, stdout: 'pod-os-conflict', stderr: '--publish wrote 2 reports' });
    const { results } = await plane.get('reports.openreports.io', 'runtimefit', '-n', 'shop');
    t.match(
      results.find(({ policy }) => policy === 'pod-os-conflict'),
      { result: 'fail', resources: [{ kind: 'Pod', name: 'web' }] },
    );
    t.match(await audit('--strict'), { code: 1 });
    t.match(await audit('-l', 'a=b'), { code: 2, stderr: 'cannot be used with' });
    await plane.remove(faulty);
    t.match(await audit(), { code: 0, stderr: 'removed 1' });
  });

  await t.test('the documented permissions are enough', async (t) => {
    await plane.kubectl('create', 'serviceaccount', 'auditor');
    const kubeconfig = plane.writeKubeconfig(await plane.tokenOf('auditor', 'default'));
    const as = await connect({ kubeconfig });
    t.match(await publish(new Report(), { as }), /^no report was .*403.*cannot list resource "clusterreports"/);
    const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'publish' } };
    const verbs = ['list', 'create', 'patch', 'delete'];
    await plane.create(
      { ...rbac, kind: 'ClusterRole', rules: [{ apiGroups: ['openreports.io'], resources: ['*'], verbs }] },
      {
        ...rbac,
        kind: 'ClusterRoleBinding',
        roleRef: { kind: 'ClusterRole', name: 'publish' },
        subjects: [{ kind: 'ServiceAccount', name: 'auditor', namespace: 'default' }],
      },
    );
    await until('the role', async () => (await publish(reportWith({ shop: 1 }), { as })).includes('wrote 2'));
    const hidden = await runtimefit(['audit', '-A', '--publish', '--kubeconfig', kubeconfig]);
    t.match(hidden, { code: 2, stderr: 'no report was written or removed: the audit could not list' });
    t.equal(await publish(new Report(), { as }), '--publish wrote 1 report and removed 1');
  });
});

await t.test('our minimal CRDs are served as the real ones are', needs('data'), async (t) => {
  const outline = ({ metadata, spec }) => {
    const { name, subresources } = spec.versions.find(({ storage }) => storage);
    return [metadata.name, spec.names.kind, spec.scope, name, !!subresources?.status];
  };
  for (const [kind, definition] of Object.entries(CUSTOM_KINDS)) {
    t.strictSame(outline(minimalCrd(kind, definition)), outline(realCrd(kind)), kind);
  }
});
