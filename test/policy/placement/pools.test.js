// The templates of node pools count as nodes.
import t from 'tap';
import { indexOf, manifestOf } from '../../support/facts.js';
import { admit, judge, verdicts } from '../../support/judge.js';
import { ec2NodeClass, nodePool } from '../../support/karpenter.js';
import { ARCH, BUILD, BUILDS, OS, PROCESS, affinity, node, pod, runtimeClass } from '../../support/objects.js';

const images = {
  amd64: manifestOf('linux/amd64'),
  arm64: manifestOf('linux/arm64'),
  both: indexOf('linux/amd64', 'linux/arm64'),
  2019: manifestOf(2019),
  2022: manifestOf(2022),
};
const ZONE = 'topology.kubernetes.io/zone';
const TAINT = { key: 'dedicated', value: 'batch', effect: 'NoSchedule' };
const AMD = node('amd');
const ARM = node('arm', 'linux', { labels: { [ARCH]: 'arm64' } });
const poolOf = (architecture, more) => nodePool(architecture, { [ARCH]: [architecture] }, more);
const windowsPool = (release) => [
  nodePool(`w${release}`, { [OS]: ['windows'] }, { nodeClass: `c${release}` }),
  ec2NodeClass(`c${release}`, `windows${release}@latest`),
];
const NOT_READY = { ...poolOf('amd64'), status: { conditions: [{ type: 'Ready', status: 'False' }] } };
const BEFORE_2022 = ['10.0.14393', '10.0.17763', '10.0.18362', '10.0.18363', '10.0.19041', '10.0.19042'];
const ON_AMD = { nodeSelector: { [ARCH]: 'amd64' } };
const UNSUITED = ['warn image-platform'];

const settingOf = (state, { pods, ...config } = {}) => ({
  state,
  images,
  config: { ...config, images: { registries: ['docker.io'] }, pods: { scope: 'all', ...pods } },
});

const TABLE = [
  { name: 'an arm64 pool at zero', state: [AMD, poolOf('arm64')], image: 'amd64', gets: ON_AMD },
  { name: 'the amd64 pool is at zero', state: [ARM, poolOf('amd64')], image: 'amd64', gets: ON_AMD },
  { name: 'a pool that names no architecture', state: [AMD, nodePool('any')], image: 'amd64', gets: ON_AMD },
  { name: 'all is Linux amd64', state: [AMD, poolOf('amd64')], image: 'amd64' },
  { name: 'the image runs everywhere', state: [AMD, poolOf('arm64')], image: 'both' },
  {
    name: 'a declared pool',
    state: [AMD],
    config: { nodePools: [{ name: 'graviton', labels: { [OS]: 'linux', [ARCH]: 'arm64' } }] },
    image: 'amd64',
    gets: ON_AMD,
  },
  { name: 'the pod does not tolerate the pool', state: [AMD, poolOf('arm64', { taints: [TAINT] })], image: 'amd64' },
  {
    name: "a pool's start-up taints do not count",
    state: [AMD, poolOf('arm64', { startupTaints: [TAINT] })],
    image: 'amd64',
    gets: ON_AMD,
  },
  {
    name: 'a tainted pool is no witness',
    state: [ARM, poolOf('amd64', { taints: [TAINT] })],
    image: 'amd64',
    findings: UNSUITED,
  },
  { name: 'a pool that is not Ready is no witness', state: [ARM, NOT_READY], image: 'amd64', findings: UNSUITED },
  {
    name: 'a static pool is no witness',
    state: [ARM, poolOf('amd64', { spec: { replicas: 1 } })],
    image: 'amd64',
    findings: UNSUITED,
  },
  {
    name: 'a static pool is a reason to narrow',
    state: [AMD, poolOf('arm64', { spec: { replicas: 1 } })],
    image: 'amd64',
    gets: ON_AMD,
  },
  {
    name: 'an architecture that is only assumed is no witness',
    state: [AMD, nodePool('m5', { 'karpenter.k8s.aws/instance-family': ['m5'] })],
    image: 'arm64',
    findings: UNSUITED,
  },
  {
    name: 'a well-known label may have any value',
    state: [ARM, nodePool('any')],
    image: 'amd64',
    spec: { nodeSelector: { [ZONE]: 'a' } },
    gets: { nodeSelector: { [ZONE]: 'a', [ARCH]: 'amd64' } },
  },
  {
    name: 'another label is absent',
    state: [node('amd', 'linux', { labels: { team: 'a' } }), poolOf('arm64')],
    image: 'amd64',
    spec: { nodeSelector: { team: 'a' } },
  },
  {
    name: 'a pod that selects a hostname reaches no pool',
    state: [AMD, poolOf('arm64')],
    image: 'amd64',
    spec: { nodeSelector: { 'kubernetes.io/hostname': 'amd' } },
  },
  {
    name: 'a build that only a node class gives is written as the affinity',
    state: [AMD, node('old', 2019), ...windowsPool(2022)],
    image: '2022',
    gets: { nodeSelector: { [OS]: 'windows' }, affinity: affinity([[BUILD, 'NotIn', ...BEFORE_2022]]) },
  },
  {
    name: 'a pool of another build at zero',
    state: [AMD, node('old', 2019), ...windowsPool(2022)],
    image: '2019',
    gets: { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[2019] } },
  },
  {
    name: 'narrow: always, among nodes that all suit',
    state: [AMD],
    config: { pods: { narrow: 'always' } },
    image: 'amd64',
    gets: { nodeSelector: { [OS]: 'linux', [ARCH]: 'amd64' } },
  },
  {
    name: 'narrow: always needs no witness',
    state: [ARM],
    config: { pods: { narrow: 'always' } },
    image: 'amd64',
    gets: { nodeSelector: { [OS]: 'linux', [ARCH]: 'amd64' } },
    findings: ['warn pod-no-nodes'],
  },
  {
    name: 'narrow: always writes the build as the affinity',
    state: [node('w', 2022)],
    config: { pods: { narrow: 'always' } },
    image: '2022',
    gets: {
      nodeSelector: { [OS]: 'windows', [ARCH]: 'amd64' },
      affinity: affinity([[BUILD, 'NotIn', ...BEFORE_2022]]),
    },
  },
  { name: 'narrow: always, and an unread image', state: [AMD], config: { pods: { narrow: 'always' } }, image: 'other' },
];

await t.test('placement', async (t) => {
  for (const { name, state, config, image, spec, gets, findings = [] } of TABLE) {
    const [object, setting] = [pod('p', undefined, { image, ...spec }), settingOf(state, config)];
    t.strictSame(admit(object, setting).spec, { ...object.spec, ...gets }, name);
    t.strictSame(verdicts(judge(object, setting)), findings, `${name}: the findings`);
  }
});

await t.test('pod-no-nodes is true', async (t) => {
  const windows = runtimeClass('c', PROCESS, { build: '2022' });
  const selecting = (nodeSelector) => runtimeClass('c', 'runc', { nodeSelector });
  const running = (version, { status, ...rest }) => ({
    ...rest,
    status: { ...status, nodeInfo: { kubeletVersion: version } },
  });
  const tainted = (key, value) =>
    node('n', 'linux', { labels: { [ARCH]: 'arm64' }, taints: [{ ...TAINT, key, value }] });
  const gpu = { containers: [{ name: 'c', image: 'app', resources: { limits: { 'example.com/gpu': 1 } } }] };
  for (const { name, state, spec, more, message } of [
    { name: 'a pool would take the pod', state: [windows, AMD, ...windowsPool(2022)] },
    { name: 'no Node is known', state: [windows, poolOf('amd64')] },
    { name: 'no pool has the build', state: [windows, AMD, ...windowsPool(2019)], message: 'no node can run' },
    {
      name: 'no label gives a node another architecture',
      state: [selecting({ [ARCH]: 'arm64' }), AMD, poolOf('amd64')],
      message: 'no node or node pool has the architecture that the pod needs, arm64; they have amd64',
    },
    {
      name: "an installer's label",
      state: [selecting({ kata: 'true' }), AMD, poolOf('amd64')],
      message: 'an autoscaler cannot see a label that an installer sets later',
    },
    { name: 'a pool gives the label', state: [selecting({ kata: 'true' }), AMD, nodePool('k', { kata: ['true'] })] },
    { name: "a pool's resources are unknown", state: [selecting(), AMD, poolOf('amd64')], spec: gpu },
    { name: 'no node has the resource', state: [selecting(), AMD], spec: gpu, message: 'add a node that has it' },
    {
      name: 'DRA may serve the resource',
      state: [selecting(), running('v1.36.0', AMD)],
      spec: gpu,
      more: { kubernetesVersion: 'v1.36.0' },
    },
    {
      name: 'GKE tolerates its Arm taint for a pod that selects arm64',
      state: [
        selecting({ [ARCH]: 'arm64' }),
        node('n', 'linux', {
          labels: { [ARCH]: 'arm64', 'cloud.google.com/gke-nodepool': 'arm' },
          taints: [{ ...TAINT, key: ARCH, value: 'arm64' }],
        }),
      ],
    },
    ...['startup-taint', 'status-taint', 'ignore-taint'].map((prefix) => ({
      name: `the autoscaler's ${prefix}`,
      state: [selecting(), tainted(`${prefix}.cluster-autoscaler.kubernetes.io/gpu`)],
    })),
    { name: 'a lasting taint', state: [selecting(), tainted('gpu')], message: 'add a toleration' },
  ]) {
    const decision = judge(pod('p', 'c', spec), { state, ...more });
    t.strictSame(verdicts(decision), message ? ['warn pod-no-nodes'] : [], name);
    if (message) t.match(decision.findings[0]?.message, message);
  }
});
