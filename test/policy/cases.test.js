// Situations that a release once got wrong. Each row has an input of its own, and names the file in ../shared/cases
// that follows the public bug report. Both must get the row's outcome.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import t from 'tap';
import { mutate } from '#dist/policy/decide.js';
import { indexOf, manifestOf, schedulable } from '../support/facts.js';
import { contextOf, judge, patched } from '../support/judge.js';
import { DATA } from '../support/needs.js';
import {
  ARCH,
  BUILD,
  BUILDS,
  HYPERV,
  OS,
  PROCESS,
  affinity,
  inNamespace,
  node,
  pod,
  runtimeClass,
  workload,
} from '../support/objects.js';

const CASES = join(DATA, '../cases');

const EVERY_LINUX = indexOf('linux', 'linux/arm64', 'linux/s390x', 'linux/ppc64le');
const HOLDS = {
  'shop/linux:1': manifestOf('linux'),
  'shop/amd64:1': manifestOf('linux'),
  'shop/multi:1': indexOf('linux', 'linux/arm64'),
  'shop/no-os:1': manifestOf('/amd64'),
  'shop/win2019:1': manifestOf(2019),
  'shop/win2022:1': manifestOf(2022),
  'shop/site:ltsc2022': indexOf(2022),
  'shop/sidecar:1': indexOf('linux', 2019),
  'shop/noversion:1': indexOf('linux', 'windows', 'windows'),
  'ci/helper:x86_64-1': manifestOf('linux'),
  'ops/tools:1': EVERY_LINUX,
  'ops/extractor:1': EVERY_LINUX,
  'ops/bundle:1': { ...manifestOf('linux'), runsAnywhere: true },
  'windows/servercore:ltsc2019-amd64': indexOf(2019),
};
const imageOf = (name) => `registry.example.com/${name}`;
const REGISTRY = { images: Object.fromEntries(Object.entries(HOLDS).map(([name, facts]) => [imageOf(name), facts])) };
const EVERY_POD = { ...REGISTRY, config: { pods: { scope: 'all' }, images: { registries: ['registry.example.com'] } } };

const running = (...names) => ({
  containers: names.map((name, index) => ({ name: `c${index}`, image: imageOf(name) })),
});
const withStatus = (object, status) => ({ ...object, status: { ...object.status, ...status } });
const onRuntime = (containerRuntimeVersion, object) => withStatus(object, { nodeInfo: { containerRuntimeVersion } });
const nodePool = (name, wanted) => {
  const requirements = Object.entries(wanted).map(([key, values]) => ({ key, operator: 'In', values }));
  return {
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodePool',
    metadata: { name },
    spec: { template: { spec: { requirements } } },
  };
};

const LINUX = node('a');
const ARM = node('arm', 'linux', { labels: { [ARCH]: 'arm64' } });
const [W2019, W2022] = [node('old', 2019), node('new', 2022)];
const WINDOWS = { nodeSelector: { [OS]: 'windows' } };
const GPU = { 'nvidia.com/gpu': '2' };
const NVIDIA = runtimeClass('nvidia', 'nvidia');
const GPU_NODE = withStatus(node('gpu', 'linux', { handlers: ['runc', 'nvidia'] }), { allocatable: GPU });
const HYPERV_GUEST = [
  W2022,
  runtimeClass('isolated', HYPERV, WINDOWS),
  pod('legacy', 'isolated', running('windows/servercore:ltsc2019-amd64')),
];
const UNSELECTED_JOB = [LINUX, W2019, workload('Job', 'backup', undefined, running('shop/linux:1'))];

// The last object of an input is judged, or its class with `ofClass`. It gets one finding of `rule`, or none. `placed` has
// the nodeSelector and the affinity that the pod ends with, and `adds` its patch. The pod fits only the first node of
// `landsOn`. `warning` is part of the annotation that the webhook gives it.
const ROWS = [
  {
    shared: '2019-image-2022-nodes',
    own: [W2022, workload('StatefulSet', 'db', undefined, { ...WINDOWS, ...running('shop/win2019:1') })],
    setting: REGISTRY,
    rule: 'image-platform',
    message: /10.0.17763.*any node that the pod can reach.*10.0.20348/,
  },
  {
    shared: 'class-without-build',
    own: [W2019, W2022, runtimeClass('win', PROCESS, WINDOWS), pod('p', 'win', running('shop/iis:ltsc2019'))],
    adds: [{ path: /windows-build$/, value: BUILDS[2019] }],
  },
  {
    shared: 'gpu-pod-false-warning',
    own: [
      GPU_NODE,
      node('cpu', 'linux', { handlers: ['runc'] }),
      NVIDIA,
      pod('train', 'nvidia', { containers: [{ name: 'c', image: imageOf('train:1'), resources: { limits: GPU } }] }),
    ],
    adds: [],
  },
  {
    shared: 'handler-in-metadata',
    own: [{ ...runtimeClass('wasm'), handler: undefined, metadata: { name: 'wasm', handler: 'spin' } }],
    rule: 'handler-invalid',
    message: 'Move metadata.handler ("spin") to a top-level "handler"',
  },
  {
    shared: 'handler-used-as-class',
    own: [LINUX, runtimeClass('plain', 'crun'), workload('Deployment', 'api', 'crun')],
    rule: 'class-missing',
    message: 'Use "plain"',
  },
  { shared: 'hyperv-older-guest', own: HYPERV_GUEST },
  {
    shared: 'hyperv-older-guest',
    own: HYPERV_GUEST,
    setting: REGISTRY,
    rule: 'image-platform',
    message: 'unlikely to pull',
  },
  {
    shared: 'idle-daemonset-false-warning',
    own: [GPU_NODE, NVIDIA, workload('DaemonSet', 'mig', 'nvidia', { nodeSelector: { 'example.com/mig': 'on' } })],
  },
  {
    shared: 'index-without-os-version',
    own: [W2022, workload('Job', 'report', undefined, { ...WINDOWS, ...running('shop/noversion:1') })],
    setting: REGISTRY,
    rule: 'image-index-ambiguous',
    message: 'takes the first',
  },
  {
    shared: 'kube-system-daemonset',
    own: [LINUX, W2022, inNamespace('kube-system', workload('DaemonSet', 'log-agent'))],
    rule: 'os-unselected',
    message: 'also gets a pod on 1 Windows node',
  },
  { shared: 'linux-job-on-windows', own: UNSELECTED_JOB, rule: 'os-unselected', message: 'kubernetes.io/os: linux' },
  {
    shared: 'linux-job-on-windows',
    own: UNSELECTED_JOB,
    setting: REGISTRY,
    rule: 'image-platform',
    message: 'kubernetes.io/os: linux',
  },
  {
    shared: 'nvidia-containerd1',
    own: [onRuntime('containerd://1.7.27', LINUX), NVIDIA],
    ofClass: true,
    rule: 'handler-unverified',
    message: 'runtimefit probe runtimeclass/nvidia',
  },
  {
    shared: 'overhead-mismatch',
    own: [
      LINUX,
      { ...runtimeClass('kata', 'kata'), overhead: { podFixed: { memory: '160Mi' } } },
      workload('Deployment', 'api', 'kata', { overhead: { memory: '100Mi' } }),
    ],
    rule: 'pod-class-conflict',
    message: 'refuses the pod',
  },
  {
    shared: 'pool-at-zero',
    own: [LINUX, runtimeClass('windows-2022', PROCESS, WINDOWS), workload('Job', 'nightly', 'windows-2022')],
    rule: 'pod-no-nodes',
    message: /^(?!.*Pending)/,
    placed: {},
  },
  {
    shared: 'sidecar-2019-only',
    own: [W2022, workload('Job', 'j', undefined, { ...WINDOWS, ...running('shop/sidecar:1', 'shop/win2022:1') })],
    setting: REGISTRY,
    rule: 'image-platform',
    message: /sidecar:1.*10.0.20348/,
  },
  {
    shared: 'spin-on-docker',
    own: [onRuntime('docker://27.3.1', LINUX), runtimeClass('wasm', 'wasmedge')],
    ofClass: true,
    rule: 'handler-unverified',
    message: 'every node that the class fits runs Docker',
  },
  {
    shared: 'tag-1809-on-2022',
    own: [W2022, pod('p', undefined, { ...WINDOWS, ...running('windows/nanoserver:1809') })],
    rule: 'image-tag-mismatch',
    message: /10.0.17763.*10.0.20348/,
  },
  {
    shared: 'v1beta1-removed',
    own: [
      withStatus(node('a', 'linux', { handlers: ['runsc'] }), { nodeInfo: { kubeletVersion: 'v1.31.2' } }),
      { ...runtimeClass('gvisor', 'runsc'), apiVersion: 'node.k8s.io/v1beta1' },
    ],
    rule: 'api-removed',
    message: 'removed in Kubernetes 1.25',
  },
  {
    shared: 'windows-pod-no-selector',
    own: [LINUX, W2022, workload('CronJob', 'invoices', undefined, running('shop/win2022:1'))],
    setting: REGISTRY,
    rule: 'image-platform',
    message: 'Add nodeSelector: {kubernetes.io/os: windows}',
  },
  {
    shared: 'config-without-os',
    own: [LINUX, ARM, workload('Deployment', 'probe', undefined, running('shop/no-os:1'))],
    setting: EVERY_POD,
    placed: { nodeSelector: { [ARCH]: 'amd64' } },
  },
  {
    shared: 'data-only-image',
    own: [ARM, LINUX, pod('unpack', undefined, running('ops/bundle:1', 'ops/tools:1'))],
    setting: EVERY_POD,
    adds: [],
  },
  {
    shared: 'class-for-arm-at-zero',
    own: [
      LINUX,
      runtimeClass('arm', 'runc', { nodeSelector: { [ARCH]: 'arm64' } }),
      pod('p', 'arm', running('shop/multi:1')),
    ],
    setting: EVERY_POD,
    rule: 'pod-no-nodes',
    message: /^(?!.*[Ll]abel (?:a|the) node).*arm64/,
  },
  {
    shared: 'class-selects-installer-label',
    own: [LINUX, runtimeClass('kata', 'kata', { nodeSelector: { 'example.com/kata': 'true' } }), pod('p', 'kata')],
    setting: EVERY_POD,
    rule: 'pod-no-nodes',
    message: /autoscaler.*installer/,
  },
  {
    shared: 'node-labelled-before-runtime',
    own: [
      node('ready-1', 'linux', { handlers: ['runc', 'runsc'] }),
      node('new-1', 'linux', { handlers: ['runc'] }),
      runtimeClass('gvisor', 'runsc'),
      pod('p', 'gvisor'),
    ],
    setting: EVERY_POD,
    placed: { affinity: affinity([['kubernetes.io/hostname', 'NotIn', 'new-1']]) },
  },
  {
    shared: 'pool-of-two-architectures',
    own: [LINUX, nodePool('cheapest', { [ARCH]: ['amd64', 'arm64'] }), pod('p', undefined, running('shop/amd64:1'))],
    setting: EVERY_POD,
    placed: { nodeSelector: { [ARCH]: 'amd64' } },
  },
  {
    shared: 'runner-helper-wrong-architecture',
    own: [ARM, pod('build', undefined, running('ci/helper:x86_64-1'))],
    setting: EVERY_POD,
    rule: 'image-platform',
    message: 'helper:x86_64-1',
    warning: 'helper:x86_64-1',
  },
  {
    shared: 'two-windows-pools',
    own: [
      LINUX,
      ...[2019, 2022].map((release) => nodePool(`w${release}`, { [OS]: ['windows'], [BUILD]: [BUILDS[release]] })),
      pod('p', undefined, { ...WINDOWS, ...running('shop/site:ltsc2022') }),
    ],
    setting: EVERY_POD,
    landsOn: [W2022, W2019],
  },
];

function expectOutcome(t, state, { setting, ofClass, rule, message, adds, placed, landsOn, warning }) {
  const object = ofClass ? state.find(({ kind }) => kind === 'RuntimeClass') : state.at(-1);
  const { findings, patch } = judge(object, { ...setting, state, caller: 'check', classesFrom: 'state' });
  const found = findings.filter((finding) => ofClass || finding.rule !== 'handler-unverified');
  t.strictSame(
    found.map((finding) => finding.rule),
    rule ? [rule] : [],
  );
  if (rule) t.match(found[0]?.message, message);
  if (adds) t.match(patch, adds.length > 0 ? adds : { length: 0 });
  const { spec } = placed || landsOn ? patched(object.spec.template ?? object, patch) : object;
  if (placed) t.strictSame([spec.nodeSelector, spec.affinity], [placed.nodeSelector, placed.affinity]);
  if (landsOn)
    t.strictSame(
      landsOn.filter((each) => schedulable({ spec }, each)),
      landsOn.slice(0, 1),
    );
  if (!warning) return;
  const admitted = patched(object, mutate({ object }, contextOf({ ...setting, state })).patch);
  t.match(admitted.metadata.annotations, { 'runtimefit.dev/warning': warning });
}

for (const row of ROWS) {
  await t.test(`like ${row.shared}`, async (t) => expectOutcome(t, row.own, row));
}

await t.test('the shared cases', { skip: !existsSync(CASES) && 'needs ../shared/cases' }, async (t) => {
  for (const row of ROWS) {
    const state = loadAll(readFileSync(join(CASES, `${row.shared}.yaml`), 'utf8'));
    await t.test(row.shared, async (t) => expectOutcome(t, state, row));
  }
});
