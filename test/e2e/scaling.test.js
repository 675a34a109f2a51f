// Node pools, handlers and the preference for arm64, with a real API server, scheduler and chart. The test adds the
// Nodes that an autoscaler would.
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { addKarpenter, ec2NodeClass, nodePool } from '../support/karpenter.js';
import { startLaterWebhook } from '../support/later-webhook.js';
import { pushFor } from '../support/mixed-cluster.js';
import { needs } from '../support/needs.js';
import * as make from '../support/objects.js';
import { inParallel, until } from '../support/process.js';
import { Registry } from '../support/registry.js';
import { Release, releasedAt } from '../support/release.js';

const { ARCH, BUILD, BUILDS, OS, affinity, list, node, pod, runtimeClass, workload } = make;
const HOSTNAME = 'kubernetes.io/hostname';
const POOL = 'karpenter.sh/nodepool';
const GROUP = 'eks.amazonaws.com/nodegroup';
const IGNORE = 'runtimefit.dev/ignore';
const WARNING = 'runtimefit.dev/warning';
const ARM_TAINT = { key: ARCH, value: 'arm64', effect: 'NoSchedule' };
const PODS = '/api/v1/namespaces/default/pods';
/** The last release that knew nothing of handlers, pools or a preference. */
const RELEASED = 'ab60cb7';

/** The platforms of each image. Any other name is an image that the registry does not have. */
const IMAGES = {
  amd64: ['linux-amd64'],
  arm64: ['linux-arm64'],
  multi: ['linux-amd64', 'linux-arm64'],
  // These names must not suggest a build.
  billing: ['windows-2019'],
  storefront: ['windows-2022'],
};

const linux = (name, architecture, { labels, ...more } = {}) =>
  node(name, 'linux', { labels: { [ARCH]: architecture, ...labels }, ...more });
const graviton = (more) => nodePool('graviton', { [ARCH]: ['arm64'] }, more);
const inPool = (...names) => ({ affinity: affinity([[POOL, 'In', ...names]]), tolerations: [ARM_TAINT] });
const general = () => nodePool('general', { [ARCH]: ['amd64'] });

/** All that admission may add to a pod. */
function additionsOf({ metadata, spec }) {
  const { requiredDuringSchedulingIgnoredDuringExecution: required, preferredDuringSchedulingIgnoredDuringExecution } =
    spec.affinity?.nodeAffinity ?? {};
  return make.plain({
    selector: spec.nodeSelector,
    required: required?.nodeSelectorTerms[0].matchExpressions.map(({ key, operator, values = [] }) =>
      [key, operator, ...values].join(' '),
    ),
    prefers: preferredDuringSchedulingIgnoredDuringExecution?.find(({ weight }) => weight === 1)?.preference
      .matchExpressions[0].values[0],
    tolerates: spec.tolerations.find(({ key }) => key === ARCH)?.value,
    isWarned: metadata.annotations?.[WARNING] && true,
  });
}

await t.test('a cluster that scales', needs('control plane', 'docker-registry'), async (t) => {
  const [plane, registry] = await Promise.all([ControlPlane.start({ controllers: true }), Registry.start()]);
  t.teardown(() => Promise.all([plane.stop(), registry.stop()]));
  const pushes = Object.entries(IMAGES).map(([name, platforms]) => pushFor(registry, `shop/${name}:1`, platforms));
  pushes.push(registry.pushImage('shop/power:1', { os: 'linux', architecture: 'ppc64le' }));
  const [released] = await Promise.all([releasedAt(RELEASED), addKarpenter(plane), ...pushes]);
  const imageOf = (name) => `${registry.host}/shop/${name}:1`;

  const master = { key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' };
  await plane.create(
    node('master', 'linux', { taints: [master] }),
    runtimeClass('gvisor', 'runsc'),
    runtimeClass('runc', 'runc'),
  );
  const valuesWith = (pods) => ({
    config: { pods: { scope: 'all', ...pods }, images: { registries: [registry.host], wait: '10s' } },
    registry: { plainHttp: true },
  });
  const release = await Release.start(plane, valuesWith());
  t.teardown(() => release.stop());
  async function configure(pods, version) {
    await release.apply(valuesWith(pods), version);
    await release.replacePods(version);
  }

  async function kubectl(...args) {
    const { code, stdout, stderr } = await plane.kubectl(...args);
    if (code !== 0) throw new Error(stderr);
    return stdout;
  }
  const patch = (path, body) =>
    plane.api(path, { method: 'PATCH', headers: { 'content-type': 'application/merge-patch+json' }, body });
  const tryPod = (image, { className, ...spec } = {}) =>
    plane.post(pod('trial', className, { image: imageOf(image), ...spec }), '?dryRun=All');
  const added = async (image, spec) => additionsOf((await tryPod(image, spec)).json);
  const untilAdded = (what, image, expected) =>
    until(what, async () => JSON.stringify(await added(image)) === JSON.stringify(expected));
  /** Whether the webhook knows of a node or pool for such a pod. It tells that only to a pod with a class. */
  async function knows(spec) {
    const { status, text, headers } = await tryPod('unread', { className: 'runc', ...spec });
    if (status !== 201) throw new Error(text);
    return !headers.warning?.includes('pod-no-nodes');
  }

  let count = 0;
  /** Creates pods, and returns the value of their label `app`. */
  async function createPods(size, image, { className, ...spec } = {}) {
    const app = `app-${count++}`;
    const ofPod = { image: imageOf(image), metadata: { labels: { app } }, ...spec };
    await inParallel(size, 4, (index) => plane.create(pod(`${app}-${index}`, className, ofPod)));
    return app;
  }

  const podsOf = async (app) => (await plane.api(`${PODS}?labelSelector=app=${app}`)).json.items;
  /** The nodes that the pods get. `none` stands for a pod that the scheduler has tried on every node in vain. */
  async function nodesOf(app, size = 1) {
    const refusal = `0/${(await plane.api('/api/v1/nodes')).json.items.length} nodes`;
    const outcomeOf = ({ spec, status }) =>
      spec.nodeName ?? (status.conditions?.[0].message?.startsWith(refusal) && 'none');
    return until(`the scheduler to try ${app}`, async () => {
      const outcomes = (await podsOf(app)).map(outcomeOf);
      return outcomes.length >= size && outcomes.every(Boolean) && [...new Set(outcomes)].sort();
    });
  }
  const landing = async (...args) => nodesOf(await createPods(...args));

  /** A watch keeps its order, so whoever has seen a new label on the master has seen each earlier change of a Node. */
  async function settle() {
    const spec = { nodeSelector: { round: String(count) }, tolerations: [master] };
    await patch('/api/v1/nodes/master', { metadata: { labels: spec.nodeSelector } });
    await until('the webhook to see the nodes', () => knows(spec));
    const marker = await createPods(1, 'unread', spec);
    await until('the scheduler to see the nodes', async () => (await podsOf(marker))[0].spec.nodeName);
  }

  /** Leaves the cluster with the master, these nodes and these pools. */
  async function resetTo(nodes, pools = []) {
    const all = ['/apis/apps/v1/namespaces/default/deployments', '/apis/apps/v1/namespaces/default/replicasets', PODS];
    for (const path of [...all, '/apis/karpenter.sh/v1/nodepools', '/api/v1/nodes'])
      await plane.api(`${path}?gracePeriodSeconds=0&fieldSelector=metadata.name!=master`, { method: 'DELETE' });
    await until('the pools to go', async () => !(await knows(inPool('graviton', 'general', 'windows'))));
    await plane.restoreNodes(...nodes);
    await settle();
    if (pools.length > 0) await kubectl('apply', list(pools));
    for (const { metadata } of pools) await until(`the pool ${metadata.name}`, () => knows(inPool(metadata.name)));
  }

  await t.test("the CRDs are Karpenter's own", needs('data'), async (t) => {
    t.match((await plane.kubectl('create', ec2NodeClass('typo', 'windows2021@latest'))).stderr, 'is invalid');
  });

  await t.test('a pool takes effect when it is created, changed or deleted, with no restart', async (t) => {
    await kubectl('apply', ec2NodeClass('default', 'al2023@latest'));
    await resetTo([node('x86')], [general()]);
    for (const image of ['amd64', 'multi']) {
      const { json, headers } = await tryPod(image);
      t.strictSame(
        [additionsOf(json), json.metadata.annotations, headers.warning],
        [{}, undefined, undefined],
        `where every node and pool is Linux amd64, the image ${image} gets no placement`,
      );
    }
    const narrowed = { selector: { [ARCH]: 'amd64' } };
    const steps = [
      { change: 'a new pool', args: ['apply', graviton()], expected: narrowed },
      { change: 'its move to amd64', args: ['apply', nodePool('graviton', { [ARCH]: ['amd64'] })], expected: {} },
      { change: 'its move to any architecture', args: ['apply', nodePool('graviton')], expected: narrowed },
      { change: 'its deletion', args: ['delete', 'nodepool/graviton'], expected: {} },
    ];
    for (const { change, args, expected } of steps) {
      await kubectl(...args);
      await t.resolves(untilAdded(change, 'amd64', expected), change);
    }
  });

  /** The cluster has one node, and a pool at zero that can add the other. Each image runs on one of the two. */
  async function scaleFromZero(t, { existing, ofExisting, launched, ofLaunched }) {
    const [old, name] = [existing.metadata.name, launched.metadata.name];
    const waiting = await createPods(3, ofLaunched);
    t.strictSame(await nodesOf(waiting), ['none'], `${ofLaunched} waits while the pool is at zero`);
    await patch(`/api/v1/nodes/${old}`, { spec: { unschedulable: true } });
    await settle();
    const { spec } = (await tryPod(ofExisting)).json;
    await plane.create(launched);
    t.strictSame(await nodesOf(waiting), [name], 'and takes the node that the pool adds');
    // A scheduler need not retry a pod for a node that it rules out, so the pod that was admitted at zero is stored now.
    const displaced = `app-${count++}`;
    await plane.create(
      pod(displaced, undefined, { metadata: { labels: { app: displaced, [IGNORE]: 'true' } }, ...spec }),
    );
    t.strictSame(await nodesOf(displaced), ['none'], `${ofExisting} stays off that node, although it has no other`);
    await patch(`/api/v1/nodes/${old}`, { spec: { unschedulable: false } });
    await until('the pods to be bound', async () => !(await nodesOf(displaced)).includes('none'));
    t.strictSame(await nodesOf(displaced), [old]);
  }

  await t.test('the arm64 pool is at zero', async (t) => {
    const existing = node('x86');
    await resetTo([existing], [graviton()]);
    await scaleFromZero(t, { existing, ofExisting: 'amd64', launched: linux('arm', 'arm64'), ofLaunched: 'arm64' });
  });

  await t.test('the amd64 pool is at zero', async (t) => {
    const existing = linux('arm', 'arm64');
    await resetTo([existing], [general()]);
    await scaleFromZero(t, { existing, ofExisting: 'arm64', launched: node('x86'), ofLaunched: 'amd64' });
  });

  const imageFor = { 2019: 'billing', 2022: 'storefront' };
  for (const [ofNode, ofPool] of [
    [2019, 2022],
    [2022, 2019],
  ]) {
    await t.test(`the pool at zero has Windows ${ofPool}, which only its EC2NodeClass says`, async (t) => {
      const existing = node('existing', ofNode);
      await kubectl('apply', ec2NodeClass('windows', `windows${ofNode}@latest`));
      await resetTo([existing], [nodePool('windows', {}, { nodeClass: 'windows' })]);
      await untilAdded('the node class', imageFor[ofNode], {});
      await kubectl('apply', ec2NodeClass('windows', `windows${ofPool}@latest`));
      await untilAdded('the changed node class', imageFor[ofNode], { selector: { [BUILD]: BUILDS[ofNode] } });
      const launched = node('launched', ofPool);
      await scaleFromZero(t, { existing, ofExisting: imageFor[ofNode], launched, ofLaunched: imageFor[ofPool] });
    });
  }

  const withHandlers = { skip: plane.minor < 31 && 'Nodes report their handlers from Kubernetes 1.31' };
  const inGroup = (name, labelled, handlers) =>
    node(name, 'linux', { handlers, labels: labelled ? { [GROUP]: name.split('-')[0] } : {} });
  for (const labelled of [true, false]) {
    await t.test(
      `2 of 8 nodes have the handler, ${labelled ? 'with' : 'without'} pool labels`,
      withHandlers,
      async (t) => {
        const [able, fresh] = [
          ['old-1', 'old-2'],
          ['new-1', 'new-2', 'new-3'],
        ];
        const lacking = ['batch-1', 'batch-2', 'batch-3', 'web-1', 'web-2', 'web-3'];
        await resetTo([
          ...able.map((name) => inGroup(name, labelled, ['runc', 'runsc'])),
          ...lacking.map((name) => inGroup(name, labelled, ['runc'])),
        ]);
        const sandboxed = { className: 'gvisor' };
        const exclusion = labelled ? `${GROUP} NotIn batch web` : `${HOSTNAME} NotIn ${lacking.join(' ')}`;
        t.strictSame(await added('multi', sandboxed), { required: [exclusion] });
        const [many, large] = [`many-${count}`, `large-${count}`];
        const deploy = (name, replicas, spec) =>
          plane.create(workload('Deployment', name, 'gvisor', { image: imageOf('multi'), replicas, ...spec }));
        await deploy(many, 60, { terminationGracePeriodSeconds: 0 });
        t.strictSame(await nodesOf(many, 60), able, 'all 60 pods land on those two');

        // Four of these fill the old pool, so the fifth is admitted before the new pool exists, and waits for it.
        const containers = [{ name: 'app', image: imageOf('multi'), resources: { requests: { cpu: '32' } } }];
        await deploy(large, 5, { containers, terminationGracePeriodSeconds: 0 });
        t.strictSame(await nodesOf(large, 5), ['none', ...able]);
        await plane.create(...fresh.map((name) => inGroup(name, labelled, ['runc'])));
        const drain = async (name) => {
          await patch(`/api/v1/nodes/${name}`, { spec: { unschedulable: true } });
          await settle();
          await plane.api(`${PODS}?labelSelector=app=${large}&fieldSelector=spec.nodeName=${name}`, {
            method: 'DELETE',
          });
          return nodesOf(large, 5);
        };
        t.strictSame(
          (await drain('old-1')).filter((name) => !name.startsWith('new-')),
          ['old-2'],
          'drained pods go to the new nodes, whose installer is still at work',
        );
        t.strictSame(
          (await drain('old-2')).filter((name) => ['none', ...able].includes(name)),
          [],
          'no pod is stranded when the last node with the handler is drained',
        );

        for (const name of fresh)
          await patch(`/api/v1/nodes/${name}/status`, { status: { runtimeHandlers: [{ name: 'runsc' }] } });
        await settle();
        t.strictSame(await added('multi', sandboxed), { required: [exclusion] }, 'the installer has finished');
      },
    );
  }

  await t.test('with a Karpenter pool, no pod gets a hostname', withHandlers, async (t) => {
    const nodes = [node('able', 'linux', { handlers: ['runsc'] }), node('alone', 'linux', { handlers: ['runc'] })];
    const ofPool = node('pooled', 'linux', { handlers: ['runc'], labels: { [POOL]: 'general' } });
    await resetTo([...nodes, ofPool], [general()]);
    t.strictSame(await added('multi', { className: 'gvisor' }), { required: [`${POOL} NotIn general`] });
  });

  await t.test("kubectl describe shows the warning for a controller's pod", async (t) => {
    await resetTo([node('x86')]);
    await plane.create(workload('Deployment', 'misfit', undefined, { image: imageOf('arm64') }));
    t.strictSame(await nodesOf('misfit'), ['x86'], 'the node may emulate arm64, so the pod keeps it');
    const [{ metadata, spec }] = await podsOf('misfit');
    const inOneLine = (text) => text.replaceAll(/\s+/g, ' ');
    const warning = inOneLine(metadata.annotations[WARNING]);
    t.match(warning, /shop\/arm64:1" .*linux\/arm64.* any node that the pod can reach, except by emulation/);
    const shown = await kubectl('describe', 'pod', metadata.name);
    t.match(inOneLine(shown), `${WARNING}: ${warning}`, 'kubectl shows all of it');

    const copy = { metadata: { annotations: metadata.annotations }, tolerations: spec.tolerations };
    t.strictSame(await added('arm64', copy), { isWarned: true });
    await plane.create(linux('arm', 'arm64'));
    await settle();
    t.strictSame(await added('arm64', copy), { selector: { [ARCH]: 'arm64' } }, 'a copy that has a node loses it');
  });

  await t.test('pods.narrow: always needs no pool', async (t) => {
    await resetTo([node('x86')]);
    t.strictSame(await added('amd64'), {}, 'by default');
    await configure({ narrow: 'always' });
    t.strictSame(await added('amd64'), { selector: { [OS]: 'linux', [ARCH]: 'amd64' } });
    t.strictSame(await added('unread'), {});
    await scaleFromZero(t, {
      existing: node('x86'),
      ofExisting: 'amd64',
      launched: linux('arm', 'arm64'),
      ofLaunched: 'arm64',
    });

    const existing = node('existing', 2019);
    await resetTo([existing]);
    const { selector, required } = await added('billing');
    t.strictSame(selector, { [OS]: 'windows', [ARCH]: 'amd64' });
    t.match(required.join(), new RegExp(`^${BUILD} NotIn .*${BUILDS[2022]}`), 'the build is an affinity');
    await scaleFromZero(t, { existing, ofExisting: 'billing', launched: node('new', 2022), ofLaunched: 'storefront' });
  });

  await t.test('pods.preferArchitecture, with tainted arm64 nodes', async (t) => {
    await resetTo([node('x86')], [graviton({ taints: [ARM_TAINT] })]);
    await configure({ preferArchitecture: 'arm64' });
    t.strictSame(await added('multi'), { prefers: 'arm64', tolerates: 'arm64' }, 'the pool has the taint');
    t.strictSame(await landing(3, 'multi'), ['x86'], 'no pod waits for the pool');

    await plane.create(linux('arm', 'arm64', { taints: [ARM_TAINT] }));
    await settle();
    t.strictSame(await landing(10, 'multi'), ['arm'], 'multi-architecture pods go there');
    const beside = (image) => ({ initContainers: [{ name: 'helper', image: imageOf(image) }] });
    const others = [
      { what: 'an amd64 image', image: 'amd64' },
      { what: 'an unread image', image: 'unread' },
      { what: 'an amd64 init container', image: 'multi', spec: beside('amd64') },
      { what: 'an unread init container', image: 'multi', spec: beside('unread') },
    ];
    for (const { what, image, spec } of others) {
      t.strictSame([await added(image, spec), await landing(5, image, spec)], [{}, ['x86']], `none with ${what} does`);
    }

    const sidecar = { name: 'sidecar', image: imageOf('amd64') };
    const hook = await startLaterWebhook(plane, () => [{ op: 'add', path: '/spec/containers/-', value: sidecar }]);
    const hasSidecar = async () => (await tryPod('multi')).json.spec.containers.length === 2;
    await until('the sidecar', hasSidecar);
    t.strictSame(
      [await added('multi'), await landing(5, 'multi')],
      [{}, ['x86']],
      'nor one that gets an amd64 sidecar',
    );
    await hook.stop();
    await until('the sidecar to go', async () => !(await hasSidecar()));

    await release.stopPod(release.pod);
    t.strictSame(await landing(10, 'multi'), ['x86'], 'nor any while the webhook is down');
    await release.replacePods();
  });

  await t.test('a bare Pod is applied again', withHandlers, async (t) => {
    const labels = { team: 'shop' };
    const able = { labels, handlers: ['runsc'] };
    // These names alone are longer than the annotation that the last release reads.
    const lacking = Array.from({ length: 70 }, (_, index) => `${index}`.padStart(63, 'n')).sort();
    await resetTo([
      linux('x86', 'amd64', able),
      linux('arm', 'arm64', { ...able, taints: [ARM_TAINT] }),
      linux('mainframe', 's390x', able),
      linux('pooled', 'amd64', { labels: { ...labels, [GROUP]: 'web' }, handlers: ['runc'] }),
      ...lacking.map((name) => linux(name, 'amd64', { labels, handlers: ['runc'] })),
    ]);
    const exclusions = [`${GROUP} NotIn web`, `${HOSTNAME} NotIn ${lacking.join(' ')}`];
    const [amd64, either] = [{ [ARCH]: 'amd64' }, `${ARCH} In amd64 arm64`];
    const preference = { prefers: 'arm64', tolerates: 'arm64' };
    const rows = [
      { name: 'architecture', image: 'amd64', expected: { selector: amd64 } },
      { name: 'handler', image: 'unread', className: 'gvisor', expected: { required: exclusions } },
      { name: 'preference', image: 'multi', expected: { required: [either], ...preference } },
      { name: 'warning', image: 'power', expected: { isWarned: true } },
      { name: 'both', image: 'amd64', className: 'gvisor', expected: { selector: amd64, required: exclusions } },
      {
        name: 'all',
        image: 'multi',
        className: 'gvisor',
        expected: { required: [...exclusions, either], ...preference },
      },
    ];
    // Applying replaces the maps and lists that a manifest has, and leaves the others alone.
    const { nodeAffinity } = affinity([['team', 'Exists']]);
    const zone = { weight: 5, preference: { matchExpressions: [{ key: 'zone', operator: 'Exists' }] } };
    const manifests = {
      plain: {},
      selecting: { nodeSelector: labels },
      constrained: {
        nodeSelector: labels,
        affinity: { nodeAffinity: { ...nodeAffinity, preferredDuringSchedulingIgnoredDuringExecution: [zone] } },
        tolerations: [{ key: 'spot', operator: 'Exists' }],
      },
    };
    const SIDES = ['client', 'server'];
    const podFor = (side, manifest, { name, image, className }) =>
      pod(`${side}-${manifest}-${name}`, className, { image: imageOf(image), ...manifests[manifest] });
    const applyArgs = (side, pods) => ['apply', `--server-side=${side === 'server'}`, '-o', 'json', list(pods)];
    /** Returns the stored pods, without what the scheduler changes. */
    const apply = async (side, pods) =>
      JSON.parse(await kubectl(...applyArgs(side, pods))).items.map(({ metadata: { name, annotations }, spec }) => ({
        metadata: { name, annotations },
        spec: { ...spec, nodeName: undefined },
      }));

    const stored = new Map();
    for (const side of SIDES) {
      const pods = Object.keys(manifests).flatMap((manifest) => rows.map((row) => podFor(side, manifest, row)));
      const first = await apply(side, pods);
      for (const each of first) stored.set(each.metadata.name, each);
      for (const { name, expected } of rows) {
        t.strictSame(additionsOf(stored.get(`${side}-plain-${name}`)), expected, name);
        const required = ['team Exists', ...(expected.required ?? [])];
        const selector = { ...labels, ...expected.selector };
        t.strictSame(additionsOf(stored.get(`${side}-constrained-${name}`)), { ...expected, selector, required }, name);
      }
      t.strictSame(await apply(side, pods), first, `${side}-side, nothing is lost or added twice`);
    }

    await release.stopPod(release.pod);
    const narrowed = podFor('server', 'selecting', rows[0]);
    t.match((await plane.kubectl(...applyArgs('server', [narrowed]))).stderr, 'Forbidden', 'that takes the webhook');

    await t.test(
      `after a rollback to ${RELEASED}`,
      { skip: !released && `needs the commit ${RELEASED}` },
      async (t) => {
        await configure({}, released);
        for (const side of SIDES) {
          // That release puts back only what it can add itself, so a manifest with an affinity must have no exclusion.
          const pods = ['plain', 'selecting'].flatMap((manifest) => rows.map((row) => podFor(side, manifest, row)));
          pods.push(podFor(side, 'constrained', rows[0]));
          const expected = pods.map(({ metadata }) => stored.get(metadata.name));
          t.strictSame(await apply(side, pods), expected, `${side}-side`);
        }
        const { metadata, spec } = stored.get('server-plain-all');
        const copy = { ...spec, containers: [{ name: 'app', image: imageOf('amd64') }] };
        const { selector, required } = await added('amd64', {
          ...copy,
          metadata: { annotations: metadata.annotations },
        });
        t.strictSame([selector, required], [amd64, exclusions], 'a copy with another image is placed afresh');
      },
    );
  });
});
