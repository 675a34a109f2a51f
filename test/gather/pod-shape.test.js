// `audit` judges one pod for all that have its shape, and `plan` judges only shapes.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { shapeOf } from '#dist/gather/cluster/pod-shape.js';
import { decide, rules } from '#dist/index.js';
import { indexOf, manifestOf } from '../support/facts.js';
import { contextOf } from '../support/judge.js';
import * as make from '../support/objects.js';
import { SEED, holds } from '../support/property.js';

const { ARCH, BUILD, BUILDS, DIGEST, HYPERV, OS, PLACEMENT, PROCESS, affinity, node, plain, runtimeClass } = make;
const PINNED = `example.com/pinned@${DIGEST}`;
const IMAGES = {
  'example.com/amd:1': manifestOf('linux/amd64'),
  'example.com/both:1': indexOf('linux/amd64', 'linux/arm64'),
  'example.com/win:1': indexOf(2022),
  'example.com/wasm:1': manifestOf('wasi/wasm'),
  [PINNED]: indexOf('linux/amd64'),
};
const WORKER = { 'node-role.kubernetes.io/worker': '' };
const STATE = [
  node('amd', 'linux', { handlers: ['runc', 'runsc'], labels: WORKER }),
  node('plain', 'linux', { handlers: ['runc'], labels: WORKER }),
  node('arm', 'linux', { labels: { [ARCH]: 'arm64' }, taints: [{ key: ARCH, value: 'arm64', effect: 'NoSchedule' }] }),
  node('w19', 2019),
  node('w22', 2022),
  runtimeClass('w', PROCESS, { build: '2022' }),
  runtimeClass('hyperv', HYPERV),
  runtimeClass('gvisor', 'runsc'),
  make.pool('worker', ['set']),
  make.imageSet('set', [PINNED]),
];
const ALL_RULES = Object.fromEntries(rules.map(({ id }) => [id, 'deny']));
const CONTEXTS = [
  { pods: { scope: 'all', preferArchitecture: 'arm64' }, rules: ALL_RULES },
  { pods: { scope: 'windows', placement: 'compatible' } },
  { mode: 'no-webhook' },
].flatMap((config) =>
  [{}, { images: IMAGES }, { images: IMAGES, programs: new Map() }].map((evidence) =>
    contextOf({ state: STATE, config, caller: 'audit', ...evidence }),
  ),
);

const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const oneOf = fc.constantFrom;
const image = oneOf(...Object.keys(IMAGES), 'example.com/unread:1', 'example.com/tagged:ltsc2019');
const pullPolicy = oneOf('Always', 'IfNotPresent', 'Never');
const securityContext = oneOf({ runAsUser: 1 }, { windowsOptions: { hostProcess: true } });
const container = fc
  .tuple(
    image,
    some({
      imagePullPolicy: pullPolicy,
      securityContext,
      resources: oneOf({ requests: { cpu: '1' } }, { limits: { 'example.com/gpu': 1 } }),
      restartPolicy: oneOf('Always'),
      command: oneOf(['app'], ['$(PROGRAM)']),
      env: oneOf([{ name: 'PROGRAM', value: 'b' }], [{ name: 'PATH', value: '/opt' }]),
      volumeMounts: oneOf([{ name: 'v', mountPath: '/data' }]),
    }),
  )
  .map(([name, more]) => ({ name: 'app', image: name, ...more }));
const term = { topologyKey: 'zone', labelSelector: {} };
const preferring = (key) => ({
  preferredDuringSchedulingIgnoredDuringExecution: [
    { weight: 5, preference: { matchExpressions: [{ key, operator: 'In', values: ['amd64'] }] } },
  ],
});
const volume = fc.oneof(
  oneOf({ emptyDir: {} }, { persistentVolumeClaim: { claimName: 'c' } }, { ephemeral: {} }),
  fc.record({ image: fc.record({ reference: image, pullPolicy }) }),
);
const optional = some({
  runtimeClassName: oneOf('w', 'hyperv', 'gvisor', 'gvisor', 'absent'),
  initContainers: fc.array(container, { maxLength: 1 }),
  volumes: fc.array(volume, { maxLength: 2 }),
  affinity: some({
    nodeAffinity: oneOf(affinity([[ARCH, 'In', 'amd64']]).nodeAffinity, preferring(ARCH), preferring('zone')),
    podAffinity: oneOf({}, { requiredDuringSchedulingIgnoredDuringExecution: [term] }),
    podAntiAffinity: oneOf({ requiredDuringSchedulingIgnoredDuringExecution: [term] }),
  }),
  os: oneOf({ name: 'linux' }, { name: 'windows' }),
  nodeSelector: oneOf({}, { [OS]: 'linux' }, { [OS]: 'windows' }, { [BUILD]: BUILDS[2019] }),
  tolerations: oneOf([], [{ operator: 'Exists' }]),
  schedulingGates: oneOf([], [{ name: 'queue' }]),
  resourceClaims: oneOf([], [{ name: 'gpu' }]),
  overhead: oneOf({ cpu: '1' }),
  hostNetwork: fc.boolean(),
  securityContext,
});
const metadata = some({
  labels: oneOf(
    { app: 'web' },
    { app: 'api' },
    { [OS]: 'linux' },
    { [OS]: 'windows' },
    { 'runtimefit.dev/ignore': 'true' },
  ),
  annotations: oneOf(
    { 'example.com/address': '1' },
    { 'runtimefit.dev/allow': 'os-unselected' },
    { 'kubernetes.io/config.mirror': 'x' },
    { 'kubernetes.io/runtimehandler': PROCESS },
    { 'module.wasm.image/variant': 'compat' },
    { [PLACEMENT]: JSON.stringify({ nodeSelector: { [OS]: 'windows' } }) },
  ),
});
/** Most fields are dropped again, because a pod that has them all is seldom one that gets a patch. */
const pods = fc
  .tuple(metadata, optional, fc.array(container, { minLength: 1, maxLength: 2 }), fc.nat(), fc.nat())
  .map(([ofPod, spec, containers, a, b]) => {
    const kept = Object.entries(spec).filter((_, index) => index === 0 || ((a & b) >> index) & 1);
    return plain({ metadata: ofPod, spec: { ...Object.fromEntries(kept), containers } });
  });
const cases = fc.tuple(pods, fc.nat(CONTEXTS.length - 1));

const shaped = (pod, { config, programs }) => shapeOf(pod, config, programs !== undefined);

/** A patch adds annotations one by one where a pod has some, and otherwise as a map. Both have the same effect. */
function decisionOn(object, context) {
  const decision = decide({ kind: 'Pod', object }, context);
  const oneByOne = (operation) =>
    operation.path === '/metadata/annotations'
      ? Object.entries(operation.value).map(([key, value]) => ({
          op: 'add',
          path: `${operation.path}/${key.replace('/', '~1')}`,
          value,
        }))
      : operation;
  return { ...decision, patch: decision.patch.flatMap(oneByOne) };
}

holds(t, 'a pod and its shape get the same decision', cases, ([object, index]) => {
  const context = CONTEXTS[index];
  const shape = plain(shaped(object, context));
  assert.deepEqual(decisionOn(shape, context), decisionOn(object, context));
});

t.test('a shape has each field that a rule looks for, also where the pods above lack it', async (t) => {
  const unkept = new Set();
  const watched = (value, shape, name) =>
    new Proxy(value, {
      get(target, key) {
        if (typeof key === 'string' && !(key in shape)) unkept.add(`${name}.${key}`);
        return target[key];
      },
    });
  const met = new Set();
  for (const [pod, index] of fc.sample(cases, { seed: SEED, numRuns: 500 })) {
    const shape = shaped(pod, CONTEXTS[index]);
    const containers = pod.spec.containers.map((each) => watched(each, shape.spec.containers[0], 'container'));
    const spec = watched({ ...pod.spec, containers }, shape.spec, 'spec');
    for (const { rule } of decide({ kind: 'Pod', object: { ...pod, spec } }, CONTEXTS[index]).findings) met.add(rule);
  }
  t.strictSame([...unkept], ['spec.nodeName']);
  t.ok(met.size >= 8, 'the pods are varied enough to meet many rules');
});

t.test('the pods of one template have one shape', async (t) => {
  const replica = (index) => ({
    metadata: { name: `db-${index}`, labels: { index }, annotations: { 'example.com/address': index } },
    spec: {
      hostname: `db-${index}`,
      containers: [{ name: 'db', image: 'db', env: [{ name: 'INDEX', value: index }] }],
      volumes: [{ persistentVolumeClaim: { claimName: `data-${index}` } }, { name: `token-${index}`, projected: {} }],
      resourceClaims: [{ name: 'gpu', resourceClaimName: `gpu-${index}` }],
    },
  });
  for (const context of CONTEXTS) t.strictSame(shaped(replica('0'), context), shaped(replica('1'), context));
});
