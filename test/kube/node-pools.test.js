import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import t from 'tap';
import { parseConfig } from '#dist/config/parse.js';
import { KarpenterPools } from '#dist/kube/karpenter.js';
import { satisfies } from '#dist/kube/selector.js';
import { ec2NodeClass, nodePool } from '../support/karpenter.js';
import { DATA, needs } from '../support/needs.js';

const OS = 'kubernetes.io/os';
const ARCH = 'kubernetes.io/arch';
const BUILD = 'node.kubernetes.io/windows-build';
const ZONE = 'topology.kubernetes.io/zone';
const FAMILY = 'karpenter.k8s.aws/instance-family';

function holding(objects) {
  const pools = new KarpenterPools();
  for (const object of objects) if (object.kind !== 'AKSNodeClass') pools.set(object.kind, object);
  return pools;
}

/** "name os/architecture build taint", with "?" after a template that is not certain. */
const brief = ({ pool, os, labels, build, taints }) =>
  [pool.name, `${os}/${labels.get(ARCH)}`, build, ...taints.map(({ key }) => key), !pool.isCertain && '?']
    .filter(Boolean)
    .join(' ');

const PUBLIC_POOLS = {
  'automode-gpu.yaml': ['gpu linux/amd64 nvidia.com/gpu', 'gpu linux/arm64 nvidia.com/gpu'],
  'aws-custom-family.yaml': ['default linux/amd64'],
  'aws-data-general-purpose.yaml': ['general-purpose linux/amd64', 'general-purpose linux/arm64'],
  'aws-general-purpose.yaml': ['general-purpose linux/amd64'],
  'aws-graviton.yaml': ['memory-optimized-graviton linux/arm64'],
  'aws-min-values-family.yaml': ['spot linux/amd64'],
  'aws-multiple-arch.yaml': ['amd64 linux/amd64', 'arm64 linux/arm64'],
  'aws-od-spot-split.yaml': ['node-od linux/amd64 intent', 'node-spot linux/amd64 intent'],
  'aws-static-nodepool.yaml': ['gpu-static linux/amd64 nvidia.com/gpu ?', 'gpu-static linux/arm64 nvidia.com/gpu ?'],
  'aws-windows-2019.yaml': ['windows2019 windows/amd64 10.0.17763'],
  'aws-windows-2022.yaml': ['windows2022 windows/amd64 10.0.20348'],
  'aws-windows-2025.yaml': ['windows2025 windows/amd64 10.0.26100'],
  'azure-multi-arch.yaml': ['amd64 linux/amd64', 'arm64 linux/arm64'],
  'azure-system-surge.yaml': ['system-surge linux/amd64 CriticalAddonsOnly'],
};

await t.test('public pools', needs('data'), async (t) => {
  const folder = join(DATA, 'karpenter/pools');
  t.strictSame(readdirSync(folder).sort(), Object.keys(PUBLIC_POOLS), 'each file has a row');
  for (const [file, templates] of Object.entries(PUBLIC_POOLS)) {
    const pools = holding(yaml.loadAll(readFileSync(join(folder, file), 'utf8')).filter(Boolean));
    t.strictSame({ templates: pools.templates.map(brief), notes: pools.notes }, { templates, notes: [] }, file);
  }
});

const amd64 = { [ARCH]: ['amd64'] };
const both = ['p linux/amd64', 'p linux/arm64'];
const uncertain = ['p linux/amd64 ?'];
const ofProvider = (group) => ({ nodeClassRef: { group, name: 'default' } });
const readiness = (status) => ({ ...nodePool('p', amd64), status: { conditions: [{ type: 'Ready', status }] } });

await t.test('what a pool launches', async (t) => {
  for (const { name, pool, nodeClass, templates } of [
    { name: 'no requirement', pool: nodePool('p'), templates: both },
    { name: 'an excluded architecture', pool: nodePool('p', { [ARCH]: { NotIn: ['arm64'] } }), templates: [both[0]] },
    { name: 'a deprecated label', pool: nodePool('p', { [`beta.${ARCH}`]: ['arm64'] }), templates: [both[1]] },
    { name: 'a label of the template', pool: nodePool('p', {}, { labels: { [ARCH]: 'arm64' } }), templates: [both[1]] },
    { name: 'listed families', pool: nodePool('p', { [FAMILY]: ['m5'] }), templates: both.map((one) => `${one} ?`) },
    { name: 'excluded families', pool: nodePool('p', { [FAMILY]: { NotIn: ['t2'] } }), templates: both },
    { name: 'families and an architecture', pool: nodePool('p', { [FAMILY]: ['m5'], ...amd64 }), templates: [both[0]] },
    { name: 'replicas', pool: nodePool('p', amd64, { spec: { replicas: 0 } }), templates: uncertain },
    { name: 'a limit of zero', pool: nodePool('p', amd64, { spec: { limits: { cpu: 0 } } }), templates: uncertain },
    { name: 'not ready', pool: readiness('False'), templates: uncertain },
    { name: 'readiness unknown', pool: readiness('Unknown'), templates: [both[0]] },
    {
      name: 'being deleted',
      pool: { ...nodePool('p', amd64), metadata: { name: 'p', deletionTimestamp: '2026-01-01T00:00:00Z' } },
      templates: uncertain,
    },
    {
      name: 'taints count, and startup taints do not',
      pool: nodePool('p', amd64, {
        taints: [{ key: 'lasting', effect: 'NoSchedule' }],
        startupTaints: [{ key: 'brief', effect: 'NoSchedule' }],
      }),
      templates: ['p linux/amd64 lasting'],
    },
    {
      name: 'an alias gives the OS, the architecture and the build',
      pool: nodePool('p', { [FAMILY]: ['m5'] }),
      nodeClass: ec2NodeClass('default', 'windows2022@latest'),
      templates: ['p windows/amd64 10.0.20348'],
    },
    {
      name: 'amiFamily comes before the alias',
      pool: nodePool('p', amd64),
      nodeClass: ec2NodeClass('default', 'windows2022@latest', { amiFamily: 'Custom' }),
      templates: [both[0]],
    },
    {
      name: 'a later Windows family',
      pool: nodePool('p'),
      nodeClass: ec2NodeClass('default', 'windows2028@latest'),
      templates: ['p windows/amd64'],
    },
    {
      name: "another provider's node class of the same name",
      pool: nodePool('p', {}, ofProvider('example.com')),
      nodeClass: ec2NodeClass('default', 'windows2022@latest'),
      templates: both,
    },
    {
      name: 'an unknown node class and two builds',
      pool: nodePool('p', { [BUILD]: ['10.0.17763', '10.0.20348'] }),
      templates: ['p windows/amd64 10.0.17763', 'p windows/amd64 10.0.20348'],
    },
    {
      name: 'an unknown node class and two systems',
      pool: nodePool('p', { [OS]: ['linux', 'windows'] }),
      templates: [...both, 'p windows/amd64'],
    },
    {
      name: 'AKS and two systems',
      pool: nodePool('p', { [OS]: ['linux', 'windows'] }, ofProvider('karpenter.azure.com')),
      templates: both,
    },
    {
      name: 'AKS and Windows alone',
      pool: nodePool('p', { [OS]: ['windows'] }, ofProvider('karpenter.azure.com')),
      templates: ['p windows/amd64'],
    },
  ]) {
    t.strictSame(holding(nodeClass ? [pool, nodeClass] : [pool]).templates.map(brief), templates, name);
  }
});

await t.test('a label is fixed, open or absent', async (t) => {
  const requirements = { one: ['a'], two: ['a', 'b'], none: { DoesNotExist: [] }, size: { Gte: ['4'], Lte: ['6'] } };
  const [{ labels, pool }] = holding([nodePool('p', requirements, { labels: { team: 'x' } })]).templates;
  t.strictSame(Object.fromEntries(labels), {
    one: 'a',
    team: 'x',
    'karpenter.sh/nodepool': 'p',
    [OS]: 'linux',
    [ARCH]: 'amd64',
    [`beta.${OS}`]: 'linux',
    [`beta.${ARCH}`]: 'amd64',
  });
  const allowed = (key, values) => values.filter((value) => pool.open.get(key).every((one) => satisfies(one, value)));
  t.strictSame(allowed('two', ['a', 'b', 'c']), ['a', 'b']);
  t.strictSame(allowed('size', ['3', '4', '6', '7']), ['4', '6']);
  for (const key of [ZONE, FAMILY, 'failure-domain.beta.kubernetes.io/zone']) t.strictSame(pool.open.get(key), [], key);
  for (const key of ['none', 'one', BUILD, 'kubernetes.io/hostname', 'karpenter.azure.com/sku-name']) {
    t.notOk(pool.open.has(key), key);
  }
  t.ok(holding([nodePool('p', { [OS]: ['windows'] })]).templates[0].pool.open.has(BUILD), 'a build that is unknown');
});

await t.test('a pool that cannot be understood is left out with a note, and the others stay', async (t) => {
  const many = Array.from({ length: 17 }, (_, index) => `10.0.${20000 + index}`);
  for (const { pool, because } of [
    { pool: { ...nodePool('p'), spec: 5 }, because: 'it has no spec.template.spec' },
    { pool: nodePool('p', {}, { requirements: 'all' }), because: 'its requirements are not a list' },
    { pool: nodePool('p', { a: { Near: [] } }), because: 'its requirement on "a" has the unknown operator "Near"' },
    { pool: nodePool('p', { a: ['1'] }, { labels: { a: '2' } }), because: 'it allows no value for the label "a"' },
    { pool: nodePool('p', { [BUILD]: many }), because: 'it allows more than 16 platforms' },
    {
      pool: nodePool('p', { [OS]: ['windows'], [ARCH]: ['arm64'] }),
      because: 'no node can have the OS, the architecture and the build that it requires',
    },
  ]) {
    const { templates, notes } = holding([pool, nodePool('q', amd64)]);
    t.strictSame([templates.map(brief), notes], [['q linux/amd64'], [`NodePool "p" is left out, because ${because}`]]);
  }
});

await t.test('the templates are replaced when a pool or its node class changes, and only then', async (t) => {
  const pools = holding([nodePool('p', amd64)]);
  const first = pools.templates;
  pools.set('NodePool', { ...nodePool('p', amd64), status: { resources: { cpu: '8' } } });
  t.equal(pools.templates, first);
  pools.set('EC2NodeClass', ec2NodeClass('default', 'windows2019@latest'));
  t.strictSame([first.map(brief), pools.templates.map(brief)], [[both[0]], ['p windows/amd64 10.0.17763']]);
  pools.delete('EC2NodeClass', 'default');
  t.strictSame(pools.templates.map(brief), [both[0]]);
  pools.set('NodePool', nodePool('p', { [ARCH]: ['arm64'] }));
  t.strictSame(pools.templates.map(brief), [both[1]]);
  pools.delete('NodePool', 'p');
  t.strictSame(pools.templates, []);
});

const declared = (...pools) => parseConfig({ nodePools: pools.map((pool) => ({ name: 'p', labels: {}, ...pool })) });

await t.test('declared pools', async (t) => {
  for (const { pool, templates } of [
    { pool: { labels: { [ARCH]: 'arm64' }, taints: [{ key: 'a', effect: 'NoExecute' }] }, templates: [`${both[1]} a`] },
    { pool: { labels: { [BUILD]: '10.0.20348' } }, templates: ['p windows/amd64 10.0.20348'] },
    { pool: { labels: { [OS]: 'windows' } }, templates: ['p windows/amd64'] },
    { pool: { labels: { team: '' } }, templates: both.map((one) => `${one} ?`) },
  ]) {
    t.strictSame(declared(pool).nodePools.map(brief), templates);
  }
  for (const { pools, message } of [
    { pools: [{}, {}], message: /^nodePools\[1\]\.name: an earlier pool is named "p" too/ },
    { pools: [{ name: '' }], message: /name: "" cannot name a pool/ },
    { pools: [{ labels: { [ARCH]: 'aarch64' } }], message: /must be one of amd64, arm, arm64, .*, not "aarch64"$/ },
    { pools: [{ labels: { [OS]: 'Linux' } }], message: /must be one of linux, windows, not "Linux"$/ },
    { pools: [{ labels: { [BUILD]: 'ltsc2022' } }], message: /"ltsc2022" is not a value that a kubelet sets/ },
    { pools: [{ labels: { 'kubernetes.io/hostname': 'a' } }], message: /differs on each node of a pool/ },
    { pools: [{ labels: { 'a=b': 'c' } }], message: /"a=b" cannot be a key/ },
    { pools: [{ taints: [{ key: 'a', value: 'b:c', effect: 'NoSchedule' }] }], message: /"b:c" cannot be a value/ },
    { pools: [{ labels: { [OS]: 'linux', [BUILD]: '10.0.20348' } }], message: /labels: describes no node, because/ },
  ]) {
    t.throws(() => declared(...pools), { message });
  }
});
