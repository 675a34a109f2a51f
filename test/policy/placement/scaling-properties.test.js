// Promise 1 in clusters with node pools, uneven handlers and a preferred architecture. The oracle expands each pool into
// the nodes that it could launch, and shares no code with the product.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { validate } from '#dist/policy/decide.js';
import { indexOf, schedulable } from '../../support/facts.js';
import { admit, contextOf } from '../../support/judge.js';
import { ec2NodeClass, nodePool } from '../../support/karpenter.js';
import { ARCH, BUILDS, OS, PLACEMENT, affinity, node, pod, runtimeClass } from '../../support/objects.js';
import { holds } from '../../support/property.js';

const NOW = Date.parse('2026-01-01T12:00:00Z');
const HOST = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';
const GROUP = 'eks.amazonaws.com/nodegroup';
const ARM_TAINT = { key: ARCH, value: 'arm64', effect: 'NoSchedule' };
const TAINT = { key: 'dedicated', effect: 'NoSchedule' };
const rarely = (arbitrary) => fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const platform = fc.constantFrom('amd64', 'amd64', 'arm64', 'arm64', 2019, 2022);
const taintsOn = (kind, { isTainted, taintsArm }) => [
  ...(isTainted ? [TAINT] : []),
  ...(taintsArm && kind === 'arm64' ? [ARM_TAINT] : []),
];

function machine(name, kind, { labels, ...more }) {
  return node(name, kind in BUILDS ? kind : 'linux', {
    ...more,
    labels: { ...(kind === 'arm64' && { [ARCH]: kind }), ...labels },
  });
}

const nodeSpec = fc.record({
  kind: platform,
  labels: fc.record({ [ZONE]: fc.constantFrom('a', 'b'), [GROUP]: fc.constantFrom(undefined, 'x', 'y') }),
  handlers: fc.constantFrom(undefined, ['runc'], ['runc'], ['runc', 'runsc'], ['runc', 'runsc']),
  isTainted: rarely(fc.constant(true)),
  cordoned: rarely(fc.constant(true)),
  isYoung: rarely(fc.constant(true)),
});
const poolSpec = fc.record({
  kinds: fc.oneof(
    platform.map((kind) => [kind]),
    fc.constant(['amd64', 'arm64']),
  ),
  zones: fc.constantFrom(undefined, ['a'], ['b']),
  isTainted: rarely(fc.constant(true)),
  isStatic: rarely(fc.constant(true)),
});

function objectsOfPool({ kinds, zones, isStatic }, name, taints) {
  const [kind] = kinds;
  const requirements = { ...(zones && { [ZONE]: zones }) };
  if (kind in BUILDS) requirements[OS] = ['windows'];
  else if (kinds.length === 1) requirements[ARCH] = kinds;
  return [
    nodePool(name, requirements, { nodeClass: name, taints, spec: isStatic && { replicas: 0 } }),
    ec2NodeClass(name, kind in BUILDS ? `windows${kind}@latest` : 'al2023@latest'),
  ];
}

const requirement = fc.oneof(
  fc.tuple(fc.constant(ZONE), fc.constantFrom('In', 'NotIn'), fc.constantFrom('a', 'b')),
  fc.tuple(fc.constant(ARCH), fc.constantFrom('In', 'NotIn'), fc.constantFrom('amd64', 'arm64')),
  fc.tuple(fc.constant(GROUP), fc.constantFrom('In', 'NotIn'), fc.constant('x')),
);
const IMAGES = {
  amd64: ['amd64'],
  arm64: ['arm64'],
  linux: ['amd64', 'arm64'],
  old: [2019],
  new: [2022],
  all: ['amd64', 'arm64', 2019, 2022],
};
const facts = Object.fromEntries(
  Object.entries(IMAGES).map(([name, kinds]) => [
    name,
    indexOf(...kinds.map((kind) => (kind in BUILDS ? kind : `linux/${kind}`))),
  ]),
);

const worlds = fc
  .record({
    nodeSpecs: fc.array(nodeSpec, { minLength: 1, maxLength: 6 }),
    poolSpecs: fc.oneof(fc.constant([]), fc.array(poolSpec, { maxLength: 3 })),
    taintsArm: fc.boolean(),
    prefers: fc.boolean(),
    isSandboxed: fc.boolean(),
    names: fc.uniqueArray(fc.constantFrom(...Object.keys(IMAGES), 'linux', 'unread'), { minLength: 1, maxLength: 2 }),
    spec: fc.record({
      nodeSelector: rarely(fc.constantFrom({ [ZONE]: 'a' }, { [OS]: 'linux' })),
      affinity: rarely(
        fc
          .array(fc.array(requirement, { minLength: 1, maxLength: 2 }), { minLength: 1, maxLength: 2 })
          .map((terms) => affinity(...terms)),
      ),
      tolerations: rarely(fc.constant([TAINT])),
    }),
  })
  .map((drawn) => {
    const { nodeSpecs, poolSpecs, taintsArm, prefers, isSandboxed, names, spec } = drawn;
    const nodes = nodeSpecs.map(({ kind, isTainted, isYoung, ...more }, index) => {
      const made = machine(`n${index}`, kind, { ...more, taints: taintsOn(kind, { isTainted, taintsArm }) });
      made.metadata.creationTimestamp = new Date(NOW - (isYoung ? 1 : 60) * 60_000).toISOString();
      return { ...made, platform: kind, isYoung };
    });
    const [pools, launched] = [[], []];
    for (const [index, pool] of poolSpecs.entries()) {
      const name = `p${index}`;
      const taints = taintsOn(pool.kinds.join(), { ...pool, taintsArm });
      pools.push(...objectsOfPool(pool, name, taints));
      for (const kind of pool.kinds)
        for (const zone of pool.zones ?? ['a', 'b', 'c']) {
          const labels = { [ZONE]: zone, 'karpenter.sh/nodepool': name };
          launched.push({ ...machine('new', kind, { labels, taints }), platform: kind, isStatic: pool.isStatic });
        }
    }
    const containers = names.map((image) => ({ name: image, image }));
    const object = pod('p', isSandboxed ? 'sandbox' : undefined, { ...spec, containers });
    const setting = {
      state: [runtimeClass('sandbox', 'runsc'), ...nodes, ...pools],
      config: {
        images: { registries: ['docker.io'] },
        pods: { scope: 'all', ...(prefers && { preferArchitecture: 'arm64' }) },
      },
      images: facts,
      now: NOW,
    };
    const after = admit(object, setting);
    return { ...drawn, nodes, launched, object, setting, after, [fc.toStringMethod]: () => JSON.stringify(drawn) };
  });

const check = (title, predicate) => holds(t, title, worlds, predicate, 0.3);

/** Karpenter launches nothing for a pod that reads the hostname, and a static pool launches nothing for any pod. */
function hostsOf(subject, { nodes, launched }) {
  const readsHostname = JSON.stringify(subject.spec).includes(HOST);
  const onDemand = readsHostname ? [] : launched.filter(({ isStatic }) => !isStatic);
  return [...nodes, ...onDemand].filter((host) => schedulable(subject, host));
}
const runsImages = ({ platform }, { names }) => names.every((name) => IMAGES[name]?.includes(platform) ?? true);
const lacksHandler = ({ status, isYoung }, { isSandboxed }) =>
  isSandboxed && !isYoung && status.runtimeHandlers?.every(({ name }) => name !== 'runsc') === true;
const ableOf = (subject, world) =>
  hostsOf(subject, world).filter((host) => runsImages(host, world) && !lacksHandler(host, world));

check('a pod keeps every node and pool that can run it, and is not denied', (world) => {
  const before = ableOf(world.object, world);
  fc.pre(before.length > 0);
  const after = ableOf(world.after, world);
  assert.deepEqual(
    before.filter((host) => !after.includes(host)),
    [],
  );
  assert.ok(validate({ object: world.after }, contextOf(world.setting)).allowed);
});

check('a pod that had a node of its OS, which may emulate another architecture, still has one', (world) => {
  const uncordoned = { ...world, nodes: world.nodes.map((each) => ({ ...each, spec: { taints: each.spec.taints } })) };
  const isLinux = world.names.every((name) => name !== 'old' && name !== 'new');
  fc.pre(isLinux && hostsOf(world.object, uncordoned).some(({ platform }) => !(platform in BUILDS)));
  assert.notEqual(hostsOf(world.after, uncordoned).length, 0);
});

check('a pod whose images have a node or pool lands on none that cannot run them', (world) => {
  fc.pre(hostsOf(world.object, world).some((host) => runsImages(host, world)));
  const everyHost = [...world.nodes, ...world.launched].filter((host) => schedulable(world.after, host));
  assert.ok(everyHost.every((host) => runsImages(host, world)));
});

check('without Karpenter, a pod that has a node with its handler lands on none that lacks it', (world) => {
  fc.pre(world.isSandboxed && world.launched.length === 0);
  const hosts = hostsOf(world.after, world);
  if (hosts.some(({ status }) => status.runtimeHandlers?.some(({ name }) => name === 'runsc')))
    assert.ok(!hosts.some((host) => lacksHandler(host, world)));
});

check('a pod gains only tainted arm64 nodes, and only if it is known to run there', (world) => {
  const before = hostsOf(world.object, world);
  for (const host of hostsOf(world.after, world).filter((each) => !before.includes(each)))
    assert.ok(world.prefers && host.platform === 'arm64' && runsImages(host, world) && !world.names.includes('unread'));
});

check('a second pass adds nothing, and the manifest can be applied again', ({ object, after, setting }) => {
  const again = admit(after, setting);
  assert.deepEqual(
    [again.spec, again.metadata.annotations?.[PLACEMENT]],
    [after.spec, after.metadata.annotations?.[PLACEMENT]],
  );
  assert.deepEqual(admit({ ...object, metadata: after.metadata }, setting, after), after);
});
