// A pod is kept off the nodes that report that they lack its class's handler.
import t from 'tap';
import { decide } from '#dist/index.js';
import { admit, contextOf, judge, verdicts } from '../../support/judge.js';
import { nodePool } from '../../support/karpenter.js';
import { PLACEMENT, affinity, node, pod, runtimeClass, workload } from '../../support/objects.js';
import { numbered } from '../../support/rule-table.js';

const HOST = 'kubernetes.io/hostname';
const EKS = 'eks.amazonaws.com/nodegroup';
const KARPENTER = 'karpenter.sh/nodepool';
const GVISOR = runtimeClass('gvisor', 'runsc');
const NOW = Date.parse('2026-01-01T12:00:00Z');

const having = (name, more) => node(name, 'linux', { handlers: ['runc', 'runsc'], ...more });
const lacking = (name, more) => node(name, 'linux', { handlers: ['runc'], ...more });
const inPool = (pool, key = EKS) => ({ labels: { [key]: pool } });
const aged = (minutes, { metadata, ...rest }) => ({
  ...rest,
  metadata: { ...metadata, creationTimestamp: new Date(NOW - minutes * 60_000).toISOString() },
});
const settingOf = (nodes, config) => ({ state: [GVISOR, ...nodes], config, now: NOW });
const notIn = (key, ...values) => [key, 'NotIn', ...values];
const UNEVEN = ['warn handler-uneven'];
const TWO = [having('a'), lacking('b')];
const MANY = numbered(100, (index) => lacking(`n${String(index).padStart(3, '0')}`));

const TABLE = [
  { name: 'nodes in no pool go by their hostnames', nodes: TWO, excluded: [notIn(HOST, 'b')] },
  ...[KARPENTER, EKS, 'kubernetes.azure.com/agentpool', 'cloud.google.com/gke-nodepool'].map((key) => ({
    name: `a whole pool goes by ${key}`,
    nodes: [having('a', inPool('sandbox', key)), lacking('b', inPool('main', key)), lacking('c', inPool('main', key))],
    excluded: [notIn(key, 'main')],
  })),
  {
    name: 'a pool in which one node has the handler stays open',
    nodes: [having('a', inPool('mixed')), lacking('b', inPool('mixed')), lacking('c', inPool('main'))],
    excluded: [notIn(EKS, 'main'), notIn(HOST, 'b')],
  },
  {
    name: 'a node that reports nothing stays open, and so does its pool',
    nodes: [having('a'), node('silent', 'linux', inPool('main')), lacking('b', inPool('main'))],
    excluded: [notIn(HOST, 'b')],
  },
  {
    name: 'a young node stays open, and so does its pool',
    nodes: [having('a'), aged(9, lacking('new', inPool('next'))), aged(11, lacking('old', inPool('next')))],
    excluded: [notIn(HOST, 'old')],
    findings: UNEVEN,
  },
  {
    name: '100 hostnames are listed',
    nodes: [having('a'), ...MANY],
    excluded: [notIn(HOST, ...MANY.map(({ metadata }) => metadata.name))],
  },
  { name: '101 hostnames are too many', nodes: [...TWO, ...MANY], findings: UNEVEN },
  { name: 'no hostname beside a Karpenter pool', nodes: [...TWO, nodePool('p')], findings: UNEVEN },
  {
    name: 'no hostname beside a Karpenter node',
    nodes: [having('a', inPool('sandbox', KARPENTER)), lacking('b'), lacking('c', inPool('main', KARPENTER))],
    excluded: [notIn(KARPENTER, 'main')],
    findings: UNEVEN,
  },
  { name: 'every node has the handler', nodes: [having('a'), having('b')] },
  { name: 'the pod does not reach the node that lacks it', nodes: TWO, spec: { nodeSelector: { [HOST]: 'a' } } },
  {
    name: 'the only node with it is cordoned',
    nodes: [having('a', { cordoned: true }), lacking('b')],
    findings: UNEVEN,
  },
  {
    name: 'the only node with it is not Ready',
    nodes: [having('a', { ready: 'False' }), lacking('b')],
    findings: UNEVEN,
  },
  { name: 'a node that reports nothing is no witness', nodes: [node('a'), lacking('b')], findings: UNEVEN },
  { name: 'a gated pod', nodes: TWO, spec: { schedulingGates: [{ name: 'queue' }] }, findings: UNEVEN },
  {
    name: 'a pod with a volume claim',
    nodes: TWO,
    spec: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] },
    findings: UNEVEN,
  },
  { name: 'placeByHandler is off', nodes: TWO, config: { pods: { placeByHandler: false } }, findings: UNEVEN },
];

await t.test('which nodes are excluded, and what is left for a warning', async (t) => {
  for (const { name, nodes, spec, config, excluded, findings = [] } of TABLE) {
    const [object, setting] = [pod('p', 'gvisor', spec), settingOf(nodes, config)];
    t.strictSame(admit(object, setting).spec.affinity, excluded && affinity(excluded), name);
    t.strictSame(verdicts(judge(object, setting)), findings, `${name}: the findings`);
  }
});

await t.test('a pod with a required pod affinity gets no exclusion', async (t) => {
  const podAffinity = { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOST }] };
  const object = pod('p', 'gvisor', { affinity: { podAffinity } });
  t.strictSame(admit(object, settingOf(TWO)), object);
});

await t.test('the class is warned about in any case, and an exclusion is never an edit', async (t) => {
  t.strictSame(verdicts(judge(GVISOR, settingOf(TWO))), UNEVEN);
  const { findings } = judge(workload('Deployment', 'd', 'gvisor'), settingOf(TWO, { mode: 'no-webhook' }));
  t.strictSame(
    findings.map(({ rule, edits }) => [rule, edits]),
    [['handler-uneven', undefined]],
  );
});

await t.test('an exclusion stays on the pod', async (t) => {
  const object = pod('p', 'gvisor', { affinity: affinity([['zone', 'DoesNotExist']]) });
  const setting = settingOf([having('a'), ...MANY]);
  const stored = admit(object, setting);
  t.ok(stored.metadata.annotations[PLACEMENT].length < 200, 'the annotation holds no hostname');
  t.strictSame(admit(stored, setting), stored, 'a second pass adds nothing');
  t.strictSame(admit(object, settingOf([]), stored), stored, 'applying the manifest again restores it');

  const installed = settingOf([having('n000')]);
  t.strictSame(admit(stored, installed), stored, 'a copy keeps it');
  const pending = { ...stored, metadata: { ...stored.metadata, uid: 'u' }, status: { phase: 'Pending' } };
  t.strictSame(verdicts(judge(pending, installed)), ['warn placement-stale']);
});

await t.test('the label that a warning names follows the nodes', async (t) => {
  const sandbox = { labels: { sandbox: 'true' } };
  const context = contextOf(settingOf([having('a', sandbox), having('b', sandbox), lacking('c')]));
  const advice = () => decide({ object: GVISOR }, context).findings[0].message;
  t.match(advice(), 'add sandbox: "true"');
  context.view.add(lacking('d', sandbox));
  t.match(advice(), 'label the nodes that have it');
  context.view.nodes.delete('d');
  t.match(advice(), 'add sandbox: "true"');
});
