// Plans for architectures and node pools.
import fc from 'fast-check';
import t from 'tap';
import { FORMATS } from '#dist/cli/plan/formats.js';
import { assumptionsOf, describeChange } from '#dist/plan/fleet.js';
import { indexOf, manifestOf, schedulable } from '../support/facts.js';
import { patched } from '../support/judge.js';
import { ec2NodeClass, nodePool } from '../support/karpenter.js';
import { ARCH, BUILD, BUILDS, OS, affinity, inNamespace, node, workload } from '../support/objects.js';
import { planOf } from '../support/plan.js';
import { SEED } from '../support/property.js';

const GROUP = 'eks.amazonaws.com/nodegroup';
const POOL = 'karpenter.sh/nodepool';
const TYPE = 'node.kubernetes.io/instance-type';
const ZONE = 'topology.kubernetes.io/zone';
const TO_ARM = { retire: ['amd64'], add: ['arm64'] };

const imageOf = (name) => `registry.example.com/${name}:1`;
const images = {
  [imageOf('amd64')]: manifestOf('linux/amd64'),
  [imageOf('proxy')]: manifestOf('linux/amd64'),
  [imageOf('arm64')]: manifestOf('linux/arm64'),
  [imageOf('multi')]: indexOf('linux/amd64', 'linux/arm64'),
  [imageOf('old')]: manifestOf(2019),
  [imageOf('windows')]: indexOf(2019, 2022),
};
const app = (image, spec, kind = 'Deployment', name = 'app') =>
  workload(kind, name, undefined, { image: imageOf(image), ...spec });
const selecting = (nodeSelector) => ({ nodeSelector });
const x86 = node('x86', 'linux', { labels: { [GROUP]: 'general', [TYPE]: 'm5.large', [`beta.${ARCH}`]: 'amd64' } });
const spare = node('spare', 'linux', { labels: { [GROUP]: 'spare' } });
const arm = node('arm', 'linux', { labels: { [ARCH]: 'arm64', [GROUP]: 'graviton' } });
const armPool = (more) => nodePool('graviton', { [ARCH]: ['arm64'] }, more);
const SELECTOR = '/spec/template/spec/nodeSelector';
const replace = (key, value) => [{ op: 'replace', path: `${SELECTOR}/${key.replace('/', '~1')}`, value }];
const MOVES = 'It can run on the linux/arm64 nodes as it is.';

await t.test('the verdict on one workload', async (t) => {
  for (const { name, flags = TO_ARM, state = [x86], config, object, ...expected } of [
    { name: 'an image for both', object: app('multi'), verdict: 'moves', reason: MOVES },
    {
      name: 'an image for amd64',
      object: app('amd64'),
      verdict: 'rebuild',
      fix: `Rebuild ${imageOf('amd64')} for linux/arm64 nodes.`,
      edits: undefined,
    },
    { name: 'an unread image', object: app('absent'), verdict: 'unknown' },
    { name: 'a selector', object: app('multi', selecting({ [ARCH]: 'amd64' })), edits: replace(ARCH, 'arm64') },
    {
      name: 'a deprecated selector',
      object: app('multi', selecting({ [`beta.${ARCH}`]: 'amd64' })),
      edits: replace(`beta.${ARCH}`, 'arm64'),
    },
    {
      name: 'a type of machine does not outlive its architecture',
      object: app('multi', selecting({ [TYPE]: 'm5.large' })),
      edits: [{ op: 'remove', path: `${SELECTOR}/node.kubernetes.io~1instance-type` }],
    },
    {
      name: 'not even in a pool that may launch any type',
      state: [x86, nodePool('any')],
      object: app('multi', selecting({ [TYPE]: 'm5.large' })),
      verdict: 'edit',
    },
    {
      name: "a pool's label",
      object: app('multi', selecting({ [GROUP]: 'general' })),
      reason: `${MOVES} It relies on the new nodes keeping ${GROUP}=general.`,
    },
    {
      name: "a pool's label in an affinity that another pool meets too",
      state: [x86, arm],
      object: app('multi', { affinity: affinity([[GROUP, 'In', 'general', 'graviton']]) }),
      reason: MOVES,
    },
    {
      name: 'Windows nodes are amd64 too, and stay',
      state: [x86, node('w', 2022)],
      object: app('windows', selecting({ [OS]: 'windows' })),
      verdict: 'stays',
    },
    {
      name: 'GKE taints its Arm nodes',
      state: [node('gke', 'linux', { labels: { 'cloud.google.com/gke-nodepool': 'default' } })],
      object: app('multi'),
      edits: [
        {
          op: 'add',
          path: '/spec/template/spec/tolerations',
          value: [{ key: ARCH, value: 'arm64', effect: 'NoSchedule' }],
        },
      ],
    },
    {
      name: 'adding arm64 exposes an image for amd64, even one that can already land on Windows',
      flags: { add: ['arm64'] },
      state: [x86, node('w', 2022)],
      object: app('amd64'),
      edits: [
        { op: 'add', path: SELECTOR, value: { [OS]: 'linux' } },
        { op: 'add', path: `${SELECTOR}/kubernetes.io~1arch`, value: 'amd64' },
      ],
    },
    {
      name: 'unless the webhook places it',
      flags: { add: ['arm64'] },
      config: { pods: { scope: 'all' }, images: { registries: ['registry.example.com'] } },
      object: app('amd64'),
      reason:
        'The change takes away nothing that it needs. It relies on the webhook to keep its pods off the other nodes.',
    },
    {
      name: 'a DaemonSet must serve the new nodes',
      flags: { add: ['arm64'] },
      object: app('amd64', {}, 'DaemonSet'),
      verdict: 'rebuild',
    },

    {
      name: 'a pool at zero takes it',
      flags: { retire: ['amd64'] },
      state: [x86, armPool()],
      object: app('multi'),
      reason: MOVES,
    },
    {
      name: 'a declared pool takes it',
      flags: { retire: ['amd64'] },
      config: { nodePools: [{ name: 'graviton', labels: { [ARCH]: 'arm64' } }] },
      object: app('multi'),
      reason: MOVES,
    },
    {
      name: 'a pool of a fixed size does not',
      flags: { retire: ['amd64'] },
      state: [x86, armPool({ spec: { replicas: 0 } })],
      object: app('multi'),
      reason: 'No node of its operating system remains.',
    },
    {
      name: 'a zone that the pool can give is kept',
      flags: { retire: ['amd64'] },
      state: [node('x86', 'linux', { labels: { [ZONE]: 'a' } }), armPool()],
      object: app('multi', selecting({ [ZONE]: 'a', [ARCH]: 'amd64' })),
      edits: replace(ARCH, 'arm64'),
    },
    {
      name: 'a pool at zero changes with the nodes',
      state: [arm, nodePool('batch', { [ARCH]: ['amd64'] })],
      object: app('multi', selecting({ [POOL]: 'batch' })),
      reason: `${MOVES} It relies on the new nodes keeping ${POOL}=batch.`,
    },
    {
      name: 'a pool that has both architectures keeps its label for certain',
      state: [x86, nodePool('batch')],
      object: app('multi', selecting({ [POOL]: 'batch' })),
      reason: MOVES,
    },
    {
      name: 'a Windows pool at zero',
      flags: { retire: ['2019'], add: ['2022'] },
      state: [x86, nodePool('windows'), ec2NodeClass('default', 'windows2019@latest')],
      object: app('windows', selecting({ [BUILD]: BUILDS[2019] })),
      edits: replace(BUILD, BUILDS[2022]),
    },

    {
      name: 'another pool that is alike needs no images',
      flags: { retirePool: ['general'] },
      state: [spare, x86],
      object: app('absent'),
      verdict: 'moves',
    },
    {
      name: 'another pool that is not alike does',
      flags: { retirePool: ['general'] },
      state: [x86, arm],
      object: app('absent'),
      verdict: 'unknown',
    },
    {
      name: 'the last amd64 pool',
      flags: { retirePool: ['general'] },
      state: [x86, arm],
      object: app('amd64'),
      verdict: 'rebuild',
    },
    {
      name: 'a selector of the retired pool',
      flags: { retirePool: ['general'] },
      state: [x86, spare],
      object: app('absent', selecting({ [GROUP]: 'general' })),
      edits: replace(GROUP, 'spare'),
    },
    {
      name: "a retired pool's nodes are replaced outside it",
      flags: { retirePool: ['general'], add: ['arm64'] },
      object: app('multi', selecting({ [GROUP]: 'general' })),
      verdict: 'edit',
    },
    {
      name: 'a retired NodePool at zero',
      flags: { retirePool: ['graviton'] },
      state: [x86, armPool()],
      object: app('arm64', selecting({ [ARCH]: 'arm64' })),
      verdict: 'rebuild',
    },
    {
      name: "a retired pool's own DaemonSet is not sent elsewhere",
      flags: { retirePool: ['general'] },
      state: [x86, spare],
      object: app('amd64', selecting({ [GROUP]: 'general' }), 'DaemonSet'),
      verdict: 'edit',
      edits: undefined,
    },
  ]) {
    const [row] = (await planOf(flags, [...state, object], { images, config })).workloads;
    t.strictSame(Object.fromEntries(Object.keys(expected).map((key) => [key, row[key]])), expected, name);
  }
});

await t.test('the change and its assumptions in words', async (t) => {
  const labelled = node('b', 'linux', { labels: { team: 'amd64-builds' } });
  const { fleet } = await planOf(TO_ARM, [x86, labelled, nodePool('batch', { [ARCH]: ['amd64'] }), app('multi')]);
  t.equal(
    describeChange(fleet),
    'The change removes 2 nodes and 1 pool of linux/amd64 and adds 2 nodes and 1 pool of linux/arm64.',
  );
  t.match(
    assumptionsOf(fleet).join('\n'),
    /^the new nodes are assumed to keep the labels team=amd64-builds, which[^\n]*$/,
  );
});

await t.test('the report ends with the namespaces, and the images that block the most workloads', async (t) => {
  const containers = ['amd64', 'proxy'].map((name) => ({ name, image: imageOf(name) }));
  const objects = [
    inNamespace('shop', app('amd64', { containers }, 'Deployment', 'web')),
    inNamespace('shop', app('multi')),
    inNamespace('ops', app('proxy')),
    inNamespace('calm', app('windows', selecting({ [OS]: 'windows' }))),
  ];
  const plan = await planOf(TO_ARM, [x86, ...objects], { images });
  t.strictSame(FORMATS.text(plan, false).slice(-7), [
    'NAMESPACE   REBUILD   EDIT   UNKNOWN   MOVES   STAYS',
    'ops         1         0      0         0       0',
    'shop        1         0      0         1       0',
    '',
    'IMAGE TO REBUILD               WORKLOADS',
    'registry.example.com/proxy:1   2',
    'registry.example.com/amd64:1   1',
  ]);
  t.ok(FORMATS.markdown(plan, false).includes('| `registry.example.com/proxy:1` | 2 |'));
  const json = JSON.parse(FORMATS.json(plan).join('\n'));
  t.strictSame(json.namespaces[0], { namespace: 'calm', rebuild: 0, edit: 0, unknown: 0, moves: 0, stays: 1 });
  t.strictSame(json.images[0], { image: imageOf('proxy'), workloads: 2 });
});

const architecture = fc.constantFrom('amd64', 'arm64');
const group = fc.constantFrom('a', 'b', 'c');
const fleets = fc.record({
  nodes: fc.array(fc.record({ architecture, group, isTainted: fc.boolean() }), { minLength: 2, maxLength: 5 }),
  image: fc.constantFrom('amd64', 'arm64', 'multi'),
  nodeSelector: fc.record({ [ARCH]: architecture, [GROUP]: group }, { requiredKeys: [] }),
  avoided: fc.option(group, { nil: undefined }),
  isByPool: fc.boolean(),
});

async function isRight(given) {
  const nodes = given.nodes.map((each, index) =>
    node(`n${index}`, 'linux', {
      labels: { [ARCH]: each.architecture, [GROUP]: each.group },
      taints: each.isTainted ? [{ key: 'dedicated', effect: 'NoSchedule' }] : undefined,
    }),
  );
  const key = given.isByPool ? GROUP : ARCH;
  const retired = nodes.at(-1).metadata.labels[key];
  const remaining = nodes.filter(({ metadata }) => metadata.labels[key] !== retired);
  const runs = ({ metadata }) => given.image === 'multi' || given.image === metadata.labels[ARCH];
  const isSound = ({ spec }) => {
    const landing = remaining.filter((each) => schedulable(spec.template, each));
    return landing.length > 0 && landing.every(runs);
  };
  const object = app(given.image, {
    nodeSelector: given.nodeSelector,
    affinity: given.avoided && affinity([[GROUP, 'NotIn', given.avoided]]),
  });
  const flags = given.isByPool ? { retirePool: [retired] } : { retire: [retired] };
  const [{ verdict, edits }] = (await planOf(flags, [...nodes, object], { images })).workloads;
  if (verdict === 'moves') return isSound(object);
  if (verdict === 'edit') return !isSound(object) && isSound(patched(object, edits));
  if (verdict === 'rebuild') return !remaining.some(runs);
  return !nodes.some((each) => !remaining.includes(each) && schedulable(object.spec.template, each) && runs(each));
}

await t.test('what moves or is edited lands only on remaining nodes that run it', async (t) => {
  await t.resolves(
    fc.assert(fc.asyncProperty(fleets, isRight), { seed: SEED, numRuns: 500, includeErrorInReport: true }),
  );
});
