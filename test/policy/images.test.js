// Placement and findings from images, for pods with and without a class.
import t from 'tap';
import { mutate, validate } from '#dist/policy/decide.js';
import { indexOf, manifestOf, schedulable } from '../support/facts.js';
import { contextOf, judge, patched, verdicts } from '../support/judge.js';
import {
  ARCH,
  BUILD,
  BUILDS,
  HYPERV,
  OS,
  PLACEMENT,
  PROCESS,
  affinity,
  node,
  pod,
  runtimeClass,
  workload,
} from '../support/objects.js';

const ALL = { pods: { scope: 'all' }, images: { registries: ['docker.io'] } };
const TAINT = { key: 'k', effect: 'NoSchedule' };
const FLEET = {
  amd: node('amd'),
  arm: node('arm', 'linux', { labels: { [ARCH]: 'arm64' } }),
  2019: node('2019', 2019),
  2022: node('2022', 2022),
  2025: node('2025', 2025),
};
const images = {
  linux: indexOf('linux/amd64', 'linux/arm64'),
  amd64: manifestOf('linux/amd64'),
  aarch64: indexOf('linux/aarch64'),
  armv7: manifestOf('linux/arm/v7'),
  'armv7-index': indexOf('linux/arm/v7', 'linux/amd64'),
  '386-index': indexOf('linux/386', 'linux/arm64'),
  v8: indexOf('linux/amd64', 'linux/arm64/v8'),
  v9: indexOf('linux/amd64', 'linux/arm64/v9'),
  'v8.2': indexOf('linux/amd64', 'linux/arm64/v8.2'),
  'no-os': manifestOf('/arm64'),
  bundle: { ...manifestOf('linux/amd64'), runsAnywhere: true },
  'amd64-index': indexOf('linux/amd64'),
  v3: indexOf('linux/amd64/v3', 'linux/arm64'),
  'v3-alone': manifestOf('linux/amd64/v3'),
  2019: manifestOf(2019),
  '2019-index': indexOf(2019),
  2022: manifestOf(2022),
  2025: manifestOf(2025),
  windows: indexOf(2019, 2022),
  sidecar: indexOf('linux/amd64', 'linux/arm64', 2019),
  everywhere: indexOf('linux/amd64', 'linux/arm64', 2019, 2022),
  wasm: manifestOf('wasip1/wasm'),
  'wasm-index': indexOf('wasip1/wasm'),
  'app:ltsc2019': indexOf('linux/amd64', 'linux/arm64'),
};
const CLASSES = [
  runtimeClass('c2022', PROCESS, { build: '2022' }),
  runtimeClass('c2025', PROCESS, { build: '2025' }),
  runtimeClass('guest', HYPERV),
  runtimeClass('spin', 'spin', { nodeSelector: { [OS]: 'linux' } }),
  runtimeClass('win-builder', 'runc'),
];

const using = (names, { className, ...spec } = {}) =>
  pod('p', className, { containers: [names].flat().map((image) => ({ name: 'c', image: String(image) })), ...spec });
const nodesOf = (names) => names.map((name) => FLEET[name] ?? name);
const EVERY = ['amd', 'arm', 2019, 2022, 2025];
const running = (containerRuntimeVersion, { status, ...rest }) => ({
  ...rest,
  status: { ...status, nodeInfo: { containerRuntimeVersion } },
});
const armOn = (runtime) => running(runtime, FLEET.arm);
const mounting = (reference) => ({ volumes: [{ name: 'v', image: { reference } }] });
const labelled = (os) => ({ metadata: { labels: { [OS]: os } } });
const HOST_PROCESS = { securityContext: { windowsOptions: { hostProcess: true } } };

// Each row: its name, the pod, the nodes, the nodes that the pod can land on afterwards or 'untouched', and its findings.
// prettier-ignore
const TABLE = [
  ['a Linux image', using('linux'), EVERY, 'amd arm'],
  ['an amd64 image', using('amd64'), EVERY, 'amd'],
  ['aarch64 is arm64', using('aarch64'), EVERY, 'arm'],
  ['arm64 nodes run a single arm/v7 manifest', using('armv7'), EVERY, 'arm'],
  ['containerd 2.1 picks no arm/v7 from an index', using('armv7-index'), ['amd', armOn('containerd://2.1.4')], 'amd'],
  ['nor does CRI-O', using('armv7-index'), ['amd', armOn('cri-o://1.34.0')], 'amd'],
  ['containerd 2.0 does', using('armv7-index'), ['amd', armOn('containerd://2.0.5')], 'untouched'],
  ['containerd 1.7 does', using('armv7-index'), [armOn('containerd://1.7.27')], 'untouched'],
  ['amd64 nodes pick no 386 from an index', using('386-index'), ['amd', 'arm'], 'arm'],
  ['arm64 nodes pick v8', using('v8'), ['amd', 'arm'], 'untouched'],
  ['they pick nothing above v8', using('v9'), ['amd', 'arm'], 'amd'],
  ['not even v8.2', using('v8.2'), ['amd', 'arm'], 'amd'],
  ['a config without an os still gives the architecture', using('no-os'), ['amd', 'arm'], 'arm'],
  ["an operator's bundle runs anywhere", using(['linux', 'bundle']), ['amd', 'arm'], 'untouched'],
  ['an index in an image volume needs the platform', using('linux', mounting('amd64-index')), ['amd', 'arm'], 'amd'],
  ['a single manifest in an image volume does not', using('linux', mounting('amd64')), ['amd', 'arm'], 'untouched'],
  ['an image that is never pulled says nothing', using([], { containers: [{ name: 'c', image: 'amd64', imagePullPolicy: 'Never' }] }), ['amd', 'arm'], 'untouched'],
  ["the pod's own OS label", using('unknown', labelled('linux')), EVERY, 'amd arm'],
  ['an OS label against the selector', using('unknown', { ...labelled('windows'), nodeSelector: { [OS]: 'linux' } }), EVERY, 'untouched', ['deny pod-os-conflict']],
  ['an OS label against spec.os', using('unknown', { ...labelled('windows'), os: { name: 'linux' } }), ['amd'], 'untouched', ['deny pod-os-conflict']],
  ['a tainted control plane justifies no architecture', using('amd64'), ['arm', node('cp', 'linux', { taints: [TAINT] })], 'untouched', ['warn image-platform']],
  ['a tainted node justifies no build', using(2019, { nodeSelector: { [OS]: 'windows' } }), [2022, node('old', 2019, { taints: [TAINT] })], 'untouched', ['warn image-platform']],
  ['Wasm in an index is never pulled', using('wasm-index', { className: 'spin' }), ['amd'], 'untouched', ['warn image-platform']],
  ['no node picks amd64/v3 from an index', using('v3'), EVERY, 'arm'],
  ['a single amd64/v3 manifest is pulled as it is', using('v3-alone'), EVERY, 'amd'],
  ['a 2019 image', using(2019), EVERY, '2019'],
  ['a 2022 image', using(2022), EVERY, '2022 2025'],
  ['an image for both Windows builds', using('windows'), EVERY, '2019 2022 2025'],
  ['an image for Linux and 2019', using('sidecar'), EVERY, 'amd arm 2019'],
  ['a sidecar narrows the pod', using(['windows', 'sidecar']), EVERY, '2019'],
  ['an init container narrows the pod', using('everywhere', { initContainers: [{ name: 'i', image: 'amd64' }] }), EVERY, 'amd'],
  ['an image that runs everywhere', using('everywhere'), EVERY, 'untouched'],
  ['a cluster of one platform', using('amd64'), ['amd'], 'untouched'],
  ['Windows nodes that are tainted', using('linux'), ['amd', node('w', 2022, { taints: [TAINT] })], 'untouched'],
  ['a gated pod may come to tolerate them', using('linux', { schedulingGates: [{ name: 'q' }], tolerations: [] }), ['amd', node('w', 2022, { taints: [TAINT] })], 'amd'],
  ['the OS counts with no Windows node', using(2022), ['amd'], '', ['warn pod-no-nodes']],
  ['a node may emulate the architecture', using('amd64'), ['arm'], 'untouched', ['warn image-platform']],
  ['a node may use Hyper-V by default', using(2019), ['amd', 2022], '2022', ['warn image-platform']],
  ['a manifest counts while its node is cordoned', using(2019), [node('old', 2019, { cordoned: true }), 2022], '', ['warn pod-no-nodes']],
  ['images that share no OS', using(['linux', 2019]), EVERY, 'untouched', ['warn image-platform', 'warn image-platform']],
  ["the author's selector stays", using(2019, { nodeSelector: { [OS]: 'linux' } }), EVERY, 'untouched', ['warn image-platform']],
  ["the author's list of builds is narrowed", using(2019, { affinity: affinity([[BUILD, 'In', BUILDS[2019], BUILDS[2022]]]) }), EVERY, '2019'],
  ['spec.os', using('unknown', { os: { name: 'linux' } }), EVERY, 'amd arm'],
  ['spec.os with no such node', using('unknown', { os: { name: 'windows' } }), ['amd'], '', ['warn pod-no-nodes']],
  ['a tag', using('x:ltsc2022'), EVERY, '2022 2025'],
  ['a tag whose node is cordoned', using('x:ltsc2019'), ['amd', node('old', 2019, { cordoned: true })], 'untouched', ['warn image-tag-mismatch']],
  ['a tag whose node is tainted', using('x:ltsc2019'), ['amd', node('old', 2019, { taints: [TAINT] })], 'untouched', ['warn image-tag-mismatch']],
  ['a bare 1809 does not say Windows', using('x:1809'), ['amd', 2019], 'untouched', ['warn os-unselected']],
  ['a bare 1809 among Linux nodes', using('x:1809'), ['amd'], 'untouched'],
  ['a manifest outweighs a tag', using('app:ltsc2019'), EVERY, 'amd arm'],
  ['HostProcess runs on any build', using(2019, HOST_PROCESS), EVERY, '2019 2022 2025'],
  ['HostProcess cannot pull from any index', using('2019-index', HOST_PROCESS), [2019, 2022], 'untouched', ['warn image-platform']],
  ['Wasm without a Wasm runtime', using('wasm'), ['amd'], 'untouched', ['warn image-platform']],
  ['Wasm with a Wasm runtime', using('wasm', { className: 'spin' }), ['amd'], 'untouched'],
  ["a class's build stands", using('windows', { className: 'c2022' }), EVERY, '2022 2025'],
  ['an image rules the class out', using(2019, { className: 'c2022' }), EVERY, '2019', ['warn image-platform']],
  ["the class's build would take the image's only node", using(2022, { className: 'c2025' }), [2019, 2022], '2022'],
  ['a Hyper-V guest', using(2022, { className: 'guest' }), EVERY, '2022 2025'],
  ['a Hyper-V guest in an index', using('2019-index', { className: 'guest' }), [2022], '2022', ['warn image-platform']],
  ["a manifest outweighs a class's name", using('linux', { className: 'win-builder' }), EVERY, 'amd arm'],
];

await t.test('where a pod can land', async (t) => {
  for (const [name, object, nodeNames, expected, findings = []] of TABLE) {
    const nodes = nodesOf(nodeNames);
    const decision = judge(object, { state: [...CLASSES, ...nodes], images, config: ALL });
    const after = patched(object, decision.patch);
    const landing = nodes.filter((each) => schedulable(after, each)).map(({ metadata }) => metadata.name);
    t.strictSame(
      [
        decision.patch.some(({ path }) => path.startsWith('/spec')) ? landing.join(' ') : 'untouched',
        verdicts(decision),
      ],
      [expected, findings],
      name,
    );
  }
});

await t.test('pods.scope', async (t) => {
  const isPatched = (scope, spec, namespace) =>
    mutate(
      { object: using(2019, spec), namespace },
      contextOf({ state: nodesOf(EVERY), images, config: { pods: { scope } } }),
    ).patch.length > 0;
  const asking = [
    { os: { name: 'windows' } },
    { nodeSelector: { [OS]: 'windows' } },
    { affinity: affinity([[OS, 'In', 'windows']]) },
    { affinity: affinity([[BUILD, 'Exists']]) },
  ];
  t.strictSame(
    asking.map((spec) => [isPatched('class', spec), isPatched('windows', spec)]),
    asking.map(() => [false, true]),
  );
  t.strictSame(
    [isPatched('windows', {}), isPatched('all', {}), isPatched('all', {}, 'kube-system')],
    [false, true, false],
  );
});

await t.test('outside the scope, the edits of a finding are a fix that works', async (t) => {
  const setting = { state: nodesOf(EVERY), images };
  for (const image of ['linux', 'amd64', 'armv7', 2019, 2022, 'sidecar']) {
    const object = workload('Deployment', 'd', undefined, { image: String(image) });
    const { findings, patch } = judge(object, setting);
    t.strictSame([findings.length, patch], [1, []], `${image}: one finding and no patch`);
    t.strictSame(verdicts(judge(patched(object, findings[0].edits), setting)), [], `${image}: fixed`);
  }
  const [ofTag] = judge(using('x:ltsc2019'), setting).findings;
  t.strictSame([ofTag.rule, ofTag.edits], ['image-tag-mismatch', undefined], 'a tag is a guess');
});

await t.test('a command shows only the patch that the webhook would make', async (t) => {
  const setting = { state: [runtimeClass('windows'), ...nodesOf(EVERY)], images };
  const object = using(2019, { className: 'windows' });
  const unlisted = judge(object, setting);
  t.strictSame(patched(object, unlisted.patch).spec.nodeSelector, { [OS]: 'windows' });
  t.match(unlisted.findings, [{ rule: 'image-platform', message: `${BUILD}, operator: NotIn` }]);
  const listed = judge(object, { ...setting, config: ALL });
  t.strictSame([patched(object, listed.patch).spec.nodeSelector[BUILD], listed.findings], [BUILDS[2019], []]);
});

await t.test('a replica that has not read the images accepts what another placed by them', async (t) => {
  const state = [...CLASSES, ...nodesOf(EVERY)];
  const object = using(2019, { className: 'c2022' });
  const placed = patched(object, mutate({ object }, contextOf({ state, images })).patch);
  t.equal(JSON.parse(placed.metadata.annotations[PLACEMENT]).from.build, 'image');
  t.strictSame(verdicts(validate({ object: placed }, contextOf({ state }))), []);
});

await t.test('a slow registry gets no pod refused', async (t) => {
  const config = { ...ALL, rules: { 'image-platform': 'deny', 'os-unselected': 'deny' } };
  const validated = (more) =>
    verdicts(validate({ object: using(2019) }, contextOf({ state: nodesOf(EVERY), config, ...more })));
  const stale = { 2019: { ...images[2019], isStale: true } };
  t.strictSame(
    validated({ images, state: nodesOf([2022]), config: { ...config, rules: { 'image-platform': 'deny' } } })[0],
    'deny image-platform',
  );
  t.strictSame(
    validated({ images: stale, state: nodesOf([2022]) }),
    ['warn image-platform'],
    'facts that could not be confirmed',
  );
  t.strictSame(validated({ images }), ['warn image-platform'], 'the answer came after /mutate');
  t.strictSame(validated({ unreadImages: ['2019'] }), ['warn os-unselected'], 'the answer never came');
  t.strictSame(validated({}), ['warn os-unselected'], 'the registry refused our login');
  t.strictSame(validated({ config: { ...config, images: {} } }), ['deny os-unselected'], 'no registry was asked');
});
