import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { decide, parseConfig } from '#dist/index.js';
import { mutate, validate } from '#dist/policy/decide.js';
import { schedulable as fits } from '../../support/facts.js';
import { contextOf, patched, withClass } from '../../support/judge.js';
import { BUILD, BUILDS, DIGEST, HYPERV, OS, PROCESS, plain } from '../../support/objects.js';
import { affinity, imageSet, node, pod, pool, runtimeClass, workload } from '../../support/objects.js';
import { holds } from '../../support/property.js';

const maybe = (arbitrary, freq = 2) => fc.option(arbitrary, { nil: undefined, freq });
const rarely = (arbitrary) => fc.oneof({ weight: 4, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const TAINT = { key: 'os', value: 'windows', effect: 'NoSchedule' };
const LABELS = [BUILDS[2019], BUILDS[2022], BUILDS[2025], '10.0.26200'];
const label = fc.constantFrom(...LABELS);
const zone = fc.constantFrom('a', 'b');

// Written out here rather than imported: the hosts that run a container under process isolation, and under Hyper-V.
const HOSTS = {
  process: { 2019: LABELS.slice(0, 1), 2022: LABELS.slice(1), 2025: LABELS.slice(2) },
  hyperv: { 2019: LABELS, 2022: LABELS.slice(1), 2025: LABELS.slice(2) },
};

const nodes = fc
  .array(
    fc.tuple(
      fc.oneof(fc.constant('linux'), label, label),
      fc.record({
        labels: fc.record({ zone }),
        taints: rarely(fc.constant([TAINT])),
        cordoned: rarely(fc.constant(true)),
      }),
    ),
    { maxLength: 6 },
  )
  .map((specs) => specs.map((spec, index) => node(`n${index}`, ...spec)));

const requirement = fc.oneof(
  fc.tuple(fc.constant('zone'), fc.constantFrom('In', 'NotIn'), zone),
  fc.tuple(fc.constant(BUILD), fc.constantFrom('In', 'NotIn'), label, label),
  fc.tuple(fc.constant(BUILD), fc.constantFrom('Exists', 'DoesNotExist')),
  fc.tuple(fc.constant(OS), fc.constantFrom('In', 'NotIn'), fc.constantFrom('linux', 'windows')),
  fc.tuple(fc.constant('kubernetes.io/hostname'), fc.constantFrom('In', 'NotIn'), fc.constantFrom('n0', 'n1')),
);

/** `release` and `isolation` are the truth about the pod's images; the class tells it in one of several ways. */
const worlds = fc
  .record({
    nodes,
    release: fc.constantFrom(2019, 2022, 2025),
    isolation: fc.constantFrom('process', 'hyperv'),
    toldBy: fc.constantFrom('annotation', 'handler', 'name', 'stale name and tag', 'nothing'),
    classSelector: rarely(fc.constantFrom({ [OS]: 'windows' }, { zone: 'a' })),
    classTolerations: maybe(fc.constant([TAINT])),
    spec: fc.record({
      nodeSelector: rarely(
        fc.oneof(fc.record({ [BUILD]: label }), fc.constantFrom({ zone: 'a' }, { [OS]: 'windows' })),
      ),
      affinity: maybe(
        fc
          .array(fc.array(requirement, { maxLength: 2 }), { minLength: 1, maxLength: 3 })
          .map((terms) => affinity(...terms)),
      ),
      tolerations: rarely(fc.constant([TAINT])),
      metadata: maybe(fc.constant({ annotations: { a: 'b' } })),
    }),
  })
  .map(({ nodes, release, isolation, toldBy, classSelector, classTolerations, spec }) => {
    const name = { name: `windows-${release}`, 'stale name and tag': 'windows-2019' }[toldBy] ?? 'c';
    const suffix = toldBy === 'handler' ? `-${BUILDS[release].slice(5)}` : '';
    const ofClass = runtimeClass(name, (isolation === 'process' ? PROCESS : HYPERV) + suffix, {
      build: toldBy === 'annotation' ? `ltsc${release}` : undefined,
      nodeSelector: classSelector,
      tolerations: classTolerations,
    });
    const image = toldBy === 'stale name and tag' ? `app:ltsc${release}` : 'app:1';
    const object = withClass(pod('p', name, { ...spec, image }), ofClass);
    const context = contextOf({ state: [ofClass, ...nodes] });
    const after = patched(object, mutate({ object }, context).patch);
    return { nodes, object, after, context, toldBy, hosts: HOSTS[isolation][release] };
  });

const runnableFor = (subject, { nodes, hosts }) =>
  nodes.filter((candidate) => fits(subject, candidate) && hosts.includes(candidate.metadata.labels[BUILD]));

holds(t, 'the patch applies, and a second pass is empty', worlds, ({ after, context }) => {
  assert.deepEqual(mutate({ object: after }, context).patch, []);
  assert.ok(!validate({ object: after }, context).findings.some(({ rule }) => rule === 'pod-unpatched'));
});

holds(t, 'the patch only narrows, also for nodes that come later', fc.tuple(worlds, nodes), ([world, later]) => {
  for (const candidate of [...world.nodes, ...later]) {
    assert.ok(!fits(world.after, candidate) || fits(world.object, candidate));
  }
});

holds(t, 'a pod keeps every node that can run it, and is not denied', worlds, (world) => {
  const before = runnableFor(world.object, world);
  fc.pre(before.length > 0);
  if (world.toldBy === 'stale name and tag') assert.notEqual(runnableFor(world.after, world).length, 0);
  else assert.deepEqual(runnableFor(world.after, world), before);
  assert.ok(validate({ object: world.after }, world.context).allowed);
});

holds(t, 'a pod that leaves its build to a class that tells it reaches only nodes that can run it', worlds, (world) => {
  fc.pre(['annotation', 'handler', 'name'].includes(world.toldBy) && runnableFor(world.object, world).length > 0);
  fc.pre(!JSON.stringify(world.object.spec).includes(BUILD));
  assert.deepEqual(
    world.nodes.filter((candidate) => fits(world.after, candidate)),
    runnableFor(world.after, world),
  );
});

holds(t, 'applying the first pod again restores the placed one', worlds, ({ object, after, context }) => {
  const again = { ...object, metadata: after.metadata };
  assert.deepEqual(patched(again, mutate({ object: again, oldObject: after }, context).patch), after);
});

const RICH_SPEC = {
  metadata: {
    labels: { a: 'b' },
    annotations: {
      'runtimefit.dev/placement': `{"nodeSelector":{"${OS}":"windows"},"excludedBuilds":["1809"]}`,
      'runtimefit.dev/allow': 'a',
    },
    ownerReferences: [{ kind: 'Job' }],
  },
  os: { name: 'windows' },
  overhead: { cpu: '1' },
  nodeSelector: { [OS]: 'windows' },
  affinity: affinity([[BUILD, 'NotIn', '1809']], []),
  tolerations: [TAINT],
  securityContext: { windowsOptions: { hostProcess: false } },
  initContainers: [{ name: 'i', image: 'app:ltsc2019', resources: { limits: { 'example.com/gpu': 1 } } }],
};
const SAMPLES = [
  runtimeClass('c', HYPERV, {
    build: '2022',
    isolation: 'hyperv',
    nodeSelector: { [BUILD]: 'x' },
    tolerations: [TAINT],
  }),
  node('n', 2022, { handlers: [PROCESS], taints: [TAINT] }),
  imageSet('s', [`quay.io/a/b@${DIGEST}`, 'nginx']),
  pool('worker', ['s']),
  pod('p', 'c', RICH_SPEC),
  pod('q', undefined, RICH_SPEC),
  workload('DaemonSet', 'd', 'c', RICH_SPEC),
  workload('CronJob', 'j', 'c', RICH_SPEC),
];

function pathsIn(value, path = []) {
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
  return keys.flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])]);
}

const EVERY_POD = parseConfig({ pods: { scope: 'all' } });
const awkward = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.string({ unit: 'binary' }),
  fc.constantFrom('', '\n\u001b[31m', '__proto__', [null], [[]], { constructor: 1, toString: null }),
  fc.constant(JSON.parse('{"__proto__":{"name":1}}')),
);

holds(
  t,
  'no JSON value anywhere makes a rule throw, or puts a control character in a message',
  fc.tuple(fc.constantFrom(...pathsIn(SAMPLES).filter((path) => path.length > 1)), awkward),
  ([path, value]) => {
    const objects = plain(SAMPLES);
    path.slice(0, -1).reduce((holder, key) => holder[key], objects)[path.at(-1)] = value;
    const context = { ...contextOf({ state: objects }), config: EVERY_POD };
    for (const [index, object] of objects.entries()) {
      const { kind } = SAMPLES[index];
      for (const request of [{}, { oldObject: SAMPLES[index] }, { object: SAMPLES[index], oldObject: object }]) {
        const findings = [decide, mutate, validate].flatMap(
          (step) => step({ kind, object, ...request }, context).findings,
        );
        for (const { message } of findings) assert.doesNotMatch(message, /\p{Cc}/u);
      }
    }
  },
  0.5,
);
