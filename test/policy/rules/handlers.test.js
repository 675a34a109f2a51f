import fc from 'fast-check';
import t from 'tap';
import { WELL_KNOWN_HANDLERS } from '#dist/policy/rules/handlers/known-handlers.js';
import { judge } from '../../support/judge.js';
import { nodePool } from '../../support/karpenter.js';
import { HYPERV, PROCESS, node, pod, runtimeClass } from '../../support/objects.js';
import { holds } from '../../support/property.js';
import { linux, windows, alpha, numbered, testRules } from '../../support/rule-table.js';

const running = (runtime, object) => ({
  ...object,
  status: { ...object.status, nodeInfo: { containerRuntimeVersion: runtime } },
});
const docker = (name, release) => running('docker://24.0.7', node(name, release));
const labelled = (name, handlers, labels) => linux(name, handlers, { labels });
const KATA = runtimeClass('a', 'kata');
const use = (value) => [{ op: 'replace', path: '/handler', value }];
const move = (from, value) => [
  { op: 'remove', path: from },
  { op: 'add', path: '/handler', value },
];
const ofPool = (name, handlers, pool) => labelled(name, handlers, { 'karpenter.sh/nodepool': pool });
const KATA_POD = pod('p', 'a');
const UNEVEN = [KATA, linux('has', ['kata']), linux('l', ['runc'])];
const NO_LABEL = 'or label the nodes that have it';

// prettier-ignore
const TABLE = {
  'handler-invalid': [
    { name: 'upper case and an underscore', object: runtimeClass('a', 'Runhcs_Process'), action: 'deny', message: 'handler: "Runhcs_Process" cannot name a handler, which is at most 63 lower-case letters, digits and inner "-". Use "runhcs-wcow-process"', edits: use(PROCESS) },
    { name: 'a runtime type', object: runtimeClass('a', 'io.containerd.runsc.v1'), action: 'deny', message: 'Use "runsc"', edits: use('runsc') },
    { name: "a shim's path", object: runtimeClass('a', '/usr/bin/containerd-shim-kata-v2'), action: 'deny', message: 'Use "kata"' },
    { name: 'a trailing space', object: runtimeClass('a', 'runc '), action: 'deny', message: 'Use "runc"', edits: use('runc') },
    { name: '64 characters', object: runtimeClass('a', 'a'.repeat(64)), action: 'deny', message: 'Use a name such as "runc"', edits: [] },
    { name: 'an unrendered template', object: runtimeClass('a', '{{ .Values.handler }}'), action: 'deny', message: 'unrendered template' },
    { name: 'a number', object: runtimeClass('a', 7), action: 'deny', message: 'must be text, not 7', edits: [] },
    { name: 'no handler in a Windows class', object: runtimeClass('windows', null), action: 'deny', message: 'as in "handler: runhcs-wcow-process"' },
    { name: 'a handler under spec', object: { ...runtimeClass('a', null), spec: { handler: 'runc' } }, action: 'deny', message: 'Move spec.handler ("runc") to a top-level "handler"', edits: move('/spec', 'runc') },
    { name: 'scheduling under spec too', object: { ...runtimeClass('a', null), spec: { handler: 'runc', scheduling: {} } }, action: 'deny', message: '"handler", and scheduling with it', edits: [...move('/spec', 'runc'), { op: 'add', path: '/scheduling', value: {} }] },
    { name: 'an unknown field under spec too', object: { ...runtimeClass('a', null), spec: { handler: 'runc', nodeSelector: {} } }, action: 'deny', message: 'Move spec.handler', edits: [] },
    { name: 'two misplaced handlers', object: { ...runtimeClass('a', null), runtimeHandler: 'kata', spec: { handler: 'runc' } }, action: 'deny', message: 'Move', edits: [] },
    { name: 'words of two known handlers', object: runtimeClass('a', 'Runhcs_WCOW'), action: 'deny', message: 'Use "runhcs-wcow-process"', edits: [] },
    { name: 'a handler under metadata', object: { ...runtimeClass('a', null), metadata: { name: 'a', handler: 'spin' } }, action: 'deny', message: 'Move metadata.handler ("spin") to a top-level "handler"', edits: move('/metadata/handler', 'spin') },
    { name: 'no handler in a class named after one', object: runtimeClass('spin', null), action: 'deny', message: 'as in "handler: spin"', edits: [] },
    { name: 'upper case in v1alpha1', object: alpha({ spec: { runtimeHandler: 'Kata' } }), action: 'deny', message: 'spec.runtimeHandler: "Kata"' },
    { name: 'a top-level handler in v1alpha1', object: alpha({ handler: 'kata' }), action: 'deny', message: 'to spec.runtimeHandler', edits: [{ op: 'remove', path: '/handler' }, { op: 'add', path: '/spec', value: { runtimeHandler: 'kata' } }] },
    { name: 'an empty handler in v1alpha1', object: alpha({ spec: { runtimeHandler: '' } }) },
    { name: 'upper case in v1beta1', object: { ...runtimeClass('a', 'B'), apiVersion: 'node.k8s.io/v1beta1' }, action: 'deny', message: 'Use "b"', edits: [] },
    { name: '63 characters', object: runtimeClass('a', 'a'.repeat(63)) },
  ],
  'handler-changed': [
    { name: 'another handler', object: runtimeClass('a', 'crun'), setting: { old: runtimeClass('a', 'runc') }, action: 'deny', message: 'cannot change from "runc" to "crun". Delete the class' },
    { name: 'the same handler', object: runtimeClass('a', 'runc'), setting: { old: runtimeClass('a', 'runc') } },
  ],
  'handler-not-allowed': [
    { name: 'outside the list', object: runtimeClass('a', 'runsc'), setting: { config: { handlers: { allowed: ['runc', 'kata*'] } } }, action: 'deny', message: 'Use one of runc, kata*' },
    { name: 'an empty list', object: runtimeClass('a', 'runc'), setting: { config: { handlers: { allowed: [] } } }, action: 'deny', message: 'Ask an administrator to add it to handlers.allowed' },
    { name: 'matched by a glob', object: runtimeClass('a', 'kata-qemu'), setting: { config: { handlers: { allowed: ['runc', 'kata*'] } } } },
    { name: 'a dot in a pattern is literal', object: runtimeClass('a', 'runxc'), setting: { config: { handlers: { allowed: ['run.c'] } } }, action: 'deny', message: 'is not allowed' },
  ],
  'handler-typo': [
    { name: 'a dropped letter', object: runtimeClass('a', 'runhcs-wcow-proces'), setting: { state: [windows('w')] }, action: 'deny', message: 'Use "runhcs-wcow-process"', edits: use(PROCESS) },
    { name: 'swapped letters', object: runtimeClass('a', 'ktaa'), setting: { state: [linux('l', ['kata'])] }, action: 'deny', message: 'Use "kata"', edits: use('kata') },
    { name: 'one slip from two handlers', object: runtimeClass('a', 'spon'), setting: { state: [linux('l', ['spin', 'spun'])] }, action: 'deny', message: 'Use "spin"', edits: [] },
    { name: 'what may be another OCI runtime', object: runtimeClass('a', 'runq'), setting: { state: [linux('l', ['runc'])] }, action: 'deny', message: 'Use "runc"', edits: [] },
    { name: 'what may be another variant', object: runtimeClass('a', 'kata-tc'), setting: { state: [linux('l', ['kata-fc'])] }, action: 'deny', message: 'Use "kata-fc"', edits: [] },
    { name: 'a pool may have it', object: runtimeClass('a', 'ktaa'), setting: { state: [linux('l', ['kata']), nodePool('p')] }, action: 'warn', message: 'Use "kata"' },
    { name: 'no nodes known', object: runtimeClass('a', 'runhcs-wcow-proces'), action: 'warn', message: 'looks like a mistyping of "runhcs-wcow-process"', edits: use(PROCESS) },
    { name: 'one node reports no handlers', object: runtimeClass('a', 'runhcs-wcow-proces'), setting: { state: [windows('w'), node('silent', 2022)] }, action: 'warn', message: 'Use "runhcs-wcow-process"' },
    { name: 'no node reports handlers', object: runtimeClass('a', 'runhcs-wcow-proces'), setting: { state: [node('w', 2022)] }, action: 'warn', message: 'Use "runhcs-wcow-process"' },
    { name: 'two mistakes in a long name', object: runtimeClass('a', 'runhcs-wcow-procesor'), action: 'warn', message: 'Use "runhcs-wcow-process"' },
    { name: 'a handler of nodes that the class does not fit', object: runtimeClass('a', 'homemad', { nodeSelector: { k: 'y' } }), setting: { state: [labelled('old', undefined, { k: 'y' }), linux('new', ['homemade'])] }, action: 'warn', message: 'Use "homemade"' },
    { name: 'a handler in the configuration', object: runtimeClass('a', 'winrunner'), setting: { config: { windows: { handlers: { winruner: {} } } } }, action: 'warn', message: 'Use "winruner"' },
    { name: 'a name like that of an OCI runtime', object: runtimeClass('a', 'runq') },
    { name: 'another version', object: runtimeClass('a', 'kata2') },
    { name: 'a similar name that a node reports', object: runtimeClass('a', 'katas'), setting: { state: [linux('l', ['katas'])] } },
  ],
  'handler-unknown': [
    { name: 'a missing sandbox is never swapped for runc', object: runtimeClass('a', 'runsc'), setting: { state: [linux('l', ['runc'])] }, action: 'warn', message: /^(?!.*"runc").*Install its runtime there, or point/ },
    { name: 'a mistyping of a handler that is missing too', object: runtimeClass('a', 'nvidai'), setting: { state: [linux('l', ['runc'])] }, action: 'warn', message: 'if you meant "nvidia"', edits: [] },
    { name: 'another version is not suggested', object: runtimeClass('a', 'kata-v3'), setting: { state: [linux('l', ['kata-v2'])] }, action: 'warn', message: /^(?!.*kata-v2)/ },
    { name: 'a mistyping in an update', object: runtimeClass('a', 'ktaa'), setting: { state: [linux('l', ['kata'])], old: runtimeClass('a', 'ktaa') }, action: 'warn', message: 'if you meant "kata"' },
    { name: "a Linux node's Windows handler does not count", object: runtimeClass('a'), setting: { state: [linux('k3s', [PROCESS]), windows('w', 2022, { handlers: [HYPERV] })] }, action: 'warn', message: 'the 1 node' },
    { name: 'a pod', object: pod('p', 'g'), setting: { state: [runtimeClass('g', 'runsc'), linux('l', ['runc'])] }, action: 'warn', message: 'spec.runtimeClassName: the handler "runsc"' },
    { name: 'set to deny', object: runtimeClass('a', 'runsc'), setting: { state: [linux('l', ['runc'])], config: { rules: { 'handler-unknown': 'deny' } } }, action: 'deny', message: '"runsc"' },
    { name: 'a pool may have it, so it cannot deny', object: KATA, setting: { state: [linux('l', ['runc']), nodePool('p')], config: { rules: { 'handler-unknown': 'deny' } } }, action: 'warn', message: 'the 1 node that pods can land on, so they cannot start there' },
    { name: 'set to off', object: runtimeClass('a', 'runsc'), setting: { state: [linux('l', ['runc'])], config: { rules: { 'handler-unknown': 'off' } } } },
    { name: 'a pod on a node that reports no handlers', object: pod('p', 'g'), setting: { state: [runtimeClass('g', 'runsc'), linux('l')] } },
  ],
  'handler-uneven': [
    { name: 'a pod that is kept off the node', object: KATA_POD, setting: { state: UNEVEN } },
    { name: 'the same pod with no webhook', object: KATA_POD, setting: { state: UNEVEN, config: { mode: 'no-webhook' } }, action: 'warn', message: '"kata": l.' },
    { name: 'a pod hears only of the nodes that no exclusion covers', object: KATA_POD, setting: { state: [...UNEVEN, ofPool('covered', ['runc'], 'p'), nodePool('p')] }, action: 'warn', message: '1 of their 2 nodes, for lack of the handler "kata": l.' },
    { name: "a pool's label selects its nodes that have it", object: KATA, setting: { state: [ofPool('k', ['kata'], 'vm'), ofPool('l', ['runc'], 'plain'), nodePool('vm'), nodePool('plain')] }, action: 'warn', message: 'add karpenter.sh/nodepool: "vm" to' },
    { name: 'one node of six has it', object: runtimeClass('a', 'kata'), setting: { state: [linux('has', ['kata']), ...numbered(5, (n) => linux(`l${n}`, ['runc']))] }, action: 'warn', message: '5 of their 6 nodes, for lack of the handler "kata": l0, l1, l2 and 2 more' },
    { name: 'a label selects the nodes that have it', object: KATA, setting: { state: [...numbered(2, (n) => labelled(`k${n}`, ['kata'], { pool: 'vm', team: 'a' })), labelled('l', ['runc'], { pool: 'plain', team: 'a' })] }, action: 'warn', message: 'add pool: "vm" to' },
    { name: "the installer's label comes before a zone or a pool", object: KATA, setting: { state: [labelled('k', ['kata'], { 'topology.kubernetes.io/zone': 'a', pool: 'vm', 'katacontainers.io/kata-runtime': 'true' }), linux('l', ['runc'])] }, action: 'warn', message: 'add katacontainers.io/kata-runtime: "true" to' },
    { name: 'a label that one of them lacks', object: KATA, setting: { state: [labelled('k0', ['kata'], { pool: 'vm' }), linux('k1', ['kata']), linux('l', ['runc'])] }, action: 'warn', message: NO_LABEL },
    { name: 'labels that name the node', object: KATA, setting: { state: [labelled('k', ['kata'], { 'example.com/instance-id': 'i-1', 'csi.example.com/node': 'k' }), linux('l', ['runc'])] }, action: 'warn', message: NO_LABEL },
    { name: 'a label that differs on every node', object: KATA, setting: { state: numbered(3, (n) => labelled(`n${n}`, n ? ['runc'] : ['kata'], { tag: `t${n}` })) }, action: 'warn', message: NO_LABEL },
    { name: 'the other nodes report nothing, so it cannot deny', object: KATA, setting: { state: [linux('l', ['runc']), linux('old')], config: { rules: { 'handler-uneven': 'deny' } } }, action: 'warn', message: '1 of their 2 nodes' },
    { name: 'a selector keeps the class on those nodes', object: runtimeClass('a', 'kata', { nodeSelector: { k: 'y' } }), setting: { state: [linux('has', ['kata'], { labels: { k: 'y' } }), linux('l', ['runc'])] } },
  ],
  'handler-suspect': [
    { name: 'docker', object: runtimeClass('windows-2022', 'docker'), action: 'warn', message: 'On containerd, use "runhcs-wcow-process"' },
    { name: 'docker on nodes that run Docker', object: runtimeClass('windows-2022', 'docker'), setting: { state: [docker('w', 2022)] } },
    { name: 'a name that only says Windows', object: runtimeClass('windows-2022', 'windows'), action: 'warn', message: '"windows" is not known' },
    { name: 'listed in the configuration', object: runtimeClass('windows-2022', 'mine'), setting: { config: { windows: { handlers: { mine: {} } } } } },
    { name: 'reported by a Windows node', object: runtimeClass('windows-2022', 'mine'), setting: { state: [windows('w', 2022, { handlers: ['mine'] })] } },
    { name: 'a Linux class with win in its name', object: runtimeClass('win-builder', 'runc'), setting: { state: [linux('l', ['runc'])] } },
  ],
  'handler-unverified': [
    { name: 'containerd 1.x', object: runtimeClass('gpu', 'nvidia'), setting: { state: [linux('l')] }, action: 'warn', message: 'test it with `runtimefit probe runtimeclass/gpu`' },
    { name: 'a name that a shell would act on', object: runtimeClass('$(id)', 'nvidia'), setting: { state: [linux('l')] }, action: 'warn', message: 'runtimeclass/NAME`' },
    { name: 'Docker', object: runtimeClass('a', 'spin'), setting: { state: [docker('d')] }, action: 'warn', message: 'every node that the class fits runs Docker' },
    { name: 'runc on some Docker nodes', object: runtimeClass('a', 'runc'), setting: { state: [docker('d'), linux('l', ['runc'])] }, action: 'warn', message: "1 of the class's 2 nodes run Docker" },
    { name: 'docker on Docker', object: runtimeClass('a', 'docker'), setting: { state: [docker('d')] } },
    { name: 'runc', object: runtimeClass('a', 'runc'), setting: { state: [linux('l')] } },
    { name: 'crun', object: runtimeClass('a', 'crun'), setting: { state: [linux('l')] } },
    { name: "Windows' default handler", object: runtimeClass('a', PROCESS), setting: { state: [node('w', 2022)] } },
    { name: 'one node confirms it', object: KATA, setting: { state: [linux('old'), linux('new', ['kata'])] } },
    { name: 'a pool at zero has no node to probe', object: KATA, setting: { state: [nodePool('p')] } },
    { name: 'an update', object: KATA, setting: { state: [linux('l')], old: KATA } },
    { name: 'no nodes known', object: KATA },
  ],
};

await testRules(t, TABLE);

const known = fc.constantFrom(...WELL_KNOWN_HANDLERS);
holds(
  t,
  'no finding offers another handler in place of a well-known one',
  fc.tuple(known, fc.subarray([...WELL_KNOWN_HANDLERS], { minLength: 1 })),
  ([handler, reported]) => {
    const { findings } = judge(runtimeClass('a', handler), { state: [linux('l', reported)] });
    return findings.every(({ message }) =>
      reported.every((other) => other === handler || !message.includes(`"${other}"`)),
    );
  },
);

const labels = fc.dictionary(fc.constantFrom('a', 'b'), fc.constantFrom('x', 'y'));
holds(
  t,
  'the label that handler-uneven names mends the class, and loses no node',
  fc.array(fc.tuple(fc.boolean(), labels), { maxLength: 5 }),
  (nodes) => {
    const state = nodes.map(([has, ofNode], n) => labelled(`n${n}`, [has ? 'kata' : 'runc'], ofNode));
    const { message = '' } = judge(KATA, { state }).findings[0] ?? {};
    const separates = ([key, value]) => nodes.every(([has, ofNode]) => has === (ofNode[key] === value));
    const offered = ([key, value]) => message.includes(`add ${key}: "${value}" to`);
    return state
      .flatMap(({ metadata }) => Object.entries(metadata.labels))
      .filter(offered)
      .every(separates);
  },
);

await t.test('findings about one missing handler share a cause, so that a report can group them', async (t) => {
  const classes = [KATA, runtimeClass('b', 'runsc')];
  for (const nodes of [[linux('l', ['runc'])], [linux('l', ['runc']), linux('all', ['kata', 'runsc'])]]) {
    const causeOf = (object) =>
      judge(object, { state: [...classes, ...nodes], config: { pods: { placeByHandler: false } } }).findings[0].cause;
    t.equal(causeOf(pod('p', 'a')), causeOf(KATA));
    t.not(causeOf(classes[1]), causeOf(KATA));
  }
});
