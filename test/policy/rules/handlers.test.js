import fc from 'fast-check';
import t from 'tap';
import { WELL_KNOWN_HANDLERS } from '#dist/policy/rules/handlers/known-handlers.js';
import { judge } from '../../support/judge.js';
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
const NO_LABEL = 'or label the nodes that have it';

// prettier-ignore
const TABLE = {
  'handler-invalid': [
    ['upper case and an underscore', runtimeClass('a', 'Runhcs_Process'), {}, 'deny', 'handler: "Runhcs_Process" cannot name a handler, which is at most 63 lower-case letters, digits and inner "-". Use "runhcs-wcow-process"'],
    ['a runtime type', runtimeClass('a', 'io.containerd.runsc.v1'), {}, 'deny', 'Use "runsc"'],
    ["a shim's path", runtimeClass('a', '/usr/bin/containerd-shim-kata-v2'), {}, 'deny', 'Use "kata"'],
    ['a trailing space', runtimeClass('a', 'runc '), {}, 'deny', 'Use "runc"'],
    ['64 characters', runtimeClass('a', 'a'.repeat(64)), {}, 'deny', 'Use a name such as "runc"'],
    ['an unrendered template', runtimeClass('a', '{{ .Values.handler }}'), {}, 'deny', 'unrendered template'],
    ['a number', runtimeClass('a', 7), {}, 'deny', 'must be text, not 7'],
    ['no handler in a Windows class', runtimeClass('windows', null), {}, 'deny', 'as in "handler: runhcs-wcow-process"'],
    ['a handler under spec', { ...runtimeClass('a', null), spec: { handler: 'runc' } }, {}, 'deny', 'Move spec.handler ("runc") to a top-level "handler"'],
    ['a handler under metadata', { ...runtimeClass('a', null), metadata: { name: 'a', handler: 'spin' } }, {}, 'deny', 'Move metadata.handler ("spin") to a top-level "handler"'],
    ['no handler in a class named after one', runtimeClass('spin', null), {}, 'deny', 'as in "handler: spin"'],
    ['upper case in v1alpha1', alpha({ spec: { runtimeHandler: 'Kata' } }), {}, 'deny', 'spec.runtimeHandler: "Kata"'],
    ['a top-level handler in v1alpha1', alpha({ handler: 'kata' }), {}, 'deny', 'to spec.runtimeHandler'],
    ['an empty handler in v1alpha1', alpha({ spec: { runtimeHandler: '' } }), {}],
    ['upper case in v1beta1', { ...runtimeClass('a', 'B'), apiVersion: 'node.k8s.io/v1beta1' }, {}, 'deny', 'Use "b"'],
    ['63 characters', runtimeClass('a', 'a'.repeat(63)), {}],
  ],
  'handler-changed': [
    ['another handler', runtimeClass('a', 'crun'), { old: runtimeClass('a', 'runc') }, 'deny', 'cannot change from "runc" to "crun". Delete the class'],
    ['the same handler', runtimeClass('a', 'runc'), { old: runtimeClass('a', 'runc') }],
  ],
  'handler-not-allowed': [
    ['outside the list', runtimeClass('a', 'runsc'), { config: { handlers: { allowed: ['runc', 'kata*'] } } }, 'deny', 'Use one of runc, kata*'],
    ['an empty list', runtimeClass('a', 'runc'), { config: { handlers: { allowed: [] } } }, 'deny', 'Ask an administrator to add it to handlers.allowed'],
    ['matched by a glob', runtimeClass('a', 'kata-qemu'), { config: { handlers: { allowed: ['runc', 'kata*'] } } }],
    ['a dot in a pattern is literal', runtimeClass('a', 'runxc'), { config: { handlers: { allowed: ['run.c'] } } }, 'deny', 'is not allowed'],
  ],
  'handler-typo': [
    ['a dropped letter', runtimeClass('a', 'runhcs-wcow-proces'), { state: [windows('w')] }, 'deny', 'Use "runhcs-wcow-process"'],
    ['swapped letters', runtimeClass('a', 'ktaa'), { state: [linux('l', ['kata'])] }, 'deny', 'Use "kata"'],
    ['no nodes known', runtimeClass('a', 'runhcs-wcow-proces'), {}, 'warn', 'looks like a mistyping of "runhcs-wcow-process"'],
    ['one node reports no handlers', runtimeClass('a', 'runhcs-wcow-proces'), { state: [windows('w'), node('silent', 2022)] }, 'warn', 'Use "runhcs-wcow-process"'],
    ['no node reports handlers', runtimeClass('a', 'runhcs-wcow-proces'), { state: [node('w', 2022)] }, 'warn', 'Use "runhcs-wcow-process"'],
    ['two mistakes in a long name', runtimeClass('a', 'runhcs-wcow-procesor'), {}, 'warn', 'Use "runhcs-wcow-process"'],
    ['a handler of nodes that the class does not fit', runtimeClass('a', 'homemad', { nodeSelector: { k: 'y' } }), { state: [labelled('old', undefined, { k: 'y' }), linux('new', ['homemade'])] }, 'warn', 'Use "homemade"'],
    ['a handler in the configuration', runtimeClass('a', 'winrunner'), { config: { windows: { handlers: { winruner: {} } } } }, 'warn', 'Use "winruner"'],
    ['a name like that of an OCI runtime', runtimeClass('a', 'runq'), {}],
    ['another version', runtimeClass('a', 'kata2'), {}],
    ['a similar name that a node reports', runtimeClass('a', 'katas'), { state: [linux('l', ['katas'])] }],
  ],
  'handler-unknown': [
    ['a missing sandbox is never swapped for runc', runtimeClass('a', 'runsc'), { state: [linux('l', ['runc'])] }, 'warn', /^(?!.*"runc").*Install its runtime there, or point/],
    ['a mistyping of a handler that is missing too', runtimeClass('a', 'nvidai'), { state: [linux('l', ['runc'])] }, 'warn', 'if you meant "nvidia"'],
    ['another version is not suggested', runtimeClass('a', 'kata-v3'), { state: [linux('l', ['kata-v2'])] }, 'warn', /^(?!.*kata-v2)/],
    ['a mistyping in an update', runtimeClass('a', 'ktaa'), { state: [linux('l', ['kata'])], old: runtimeClass('a', 'ktaa') }, 'warn', 'if you meant "kata"'],
    ["a Linux node's Windows handler does not count", runtimeClass('a'), { state: [linux('k3s', [PROCESS]), windows('w', 2022, { handlers: [HYPERV] })] }, 'warn', 'the 1 node'],
    ['a pod', pod('p', 'g'), { state: [runtimeClass('g', 'runsc'), linux('l', ['runc'])] }, 'warn', 'spec.runtimeClassName: the handler "runsc"'],
    ['set to deny', runtimeClass('a', 'runsc'), { state: [linux('l', ['runc'])], config: { rules: { 'handler-unknown': 'deny' } } }, 'deny', '"runsc"'],
    ['set to off', runtimeClass('a', 'runsc'), { state: [linux('l', ['runc'])], config: { rules: { 'handler-unknown': 'off' } } }],
    ['a pod on a node that reports no handlers', pod('p', 'g'), { state: [runtimeClass('g', 'runsc'), linux('l')] }],
  ],
  'handler-uneven': [
    ['one node of six has it', runtimeClass('a', 'kata'), { state: [linux('has', ['kata']), ...numbered(5, (n) => linux(`l${n}`, ['runc']))] }, 'warn', '5 of their 6 nodes, for lack of the handler "kata": l0, l1, l2 and 2 more'],
    ['a label selects the nodes that have it', KATA, { state: [...numbered(2, (n) => labelled(`k${n}`, ['kata'], { pool: 'vm', team: 'a' })), labelled('l', ['runc'], { pool: 'plain', team: 'a' })] }, 'warn', 'add pool: "vm" to'],
    ["the installer's label comes before a zone or a pool", KATA, { state: [labelled('k', ['kata'], { 'topology.kubernetes.io/zone': 'a', pool: 'vm', 'katacontainers.io/kata-runtime': 'true' }), linux('l', ['runc'])] }, 'warn', 'add katacontainers.io/kata-runtime: "true" to'],
    ['a label that one of them lacks', KATA, { state: [labelled('k0', ['kata'], { pool: 'vm' }), linux('k1', ['kata']), linux('l', ['runc'])] }, 'warn', NO_LABEL],
    ['labels that name the node', KATA, { state: [labelled('k', ['kata'], { 'example.com/instance-id': 'i-1', 'csi.example.com/node': 'k' }), linux('l', ['runc'])] }, 'warn', NO_LABEL],
    ['a label that differs on every node', KATA, { state: numbered(3, (n) => labelled(`n${n}`, n ? ['runc'] : ['kata'], { tag: `t${n}` })) }, 'warn', NO_LABEL],
    ['the other nodes report nothing, so it cannot deny', KATA, { state: [linux('l', ['runc']), linux('old')], config: { rules: { 'handler-uneven': 'deny' } } }, 'warn', '1 of their 2 nodes'],
    ['a selector keeps the class on those nodes', runtimeClass('a', 'kata', { nodeSelector: { k: 'y' } }), { state: [linux('has', ['kata'], { labels: { k: 'y' } }), linux('l', ['runc'])] }],
  ],
  'handler-suspect': [
    ['docker', runtimeClass('windows-2022', 'docker'), {}, 'warn', 'On containerd, use "runhcs-wcow-process"'],
    ['docker on nodes that run Docker', runtimeClass('windows-2022', 'docker'), { state: [docker('w', 2022)] }],
    ['a name that only says Windows', runtimeClass('windows-2022', 'windows'), {}, 'warn', '"windows" is not known'],
    ['listed in the configuration', runtimeClass('windows-2022', 'mine'), { config: { windows: { handlers: { mine: {} } } } }],
    ['reported by a Windows node', runtimeClass('windows-2022', 'mine'), { state: [windows('w', 2022, { handlers: ['mine'] })] }],
    ['a Linux class with win in its name', runtimeClass('win-builder', 'runc'), { state: [linux('l', ['runc'])] }],
  ],
  'handler-unverified': [
    ['containerd 1.x', runtimeClass('gpu', 'nvidia'), { state: [linux('l')] }, 'warn', 'test it with `runtimefit probe runtimeclass/gpu`'],
    ['a name that a shell would act on', runtimeClass('$(id)', 'nvidia'), { state: [linux('l')] }, 'warn', 'runtimeclass/NAME`'],
    ['Docker', runtimeClass('a', 'spin'), { state: [docker('d')] }, 'warn', 'every node that the class fits runs Docker'],
    ['runc on some Docker nodes', runtimeClass('a', 'runc'), { state: [docker('d'), linux('l', ['runc'])] }, 'warn', "1 of the class's 2 nodes run Docker"],
    ['docker on Docker', runtimeClass('a', 'docker'), { state: [docker('d')] }],
    ['runc', runtimeClass('a', 'runc'), { state: [linux('l')] }],
    ['crun', runtimeClass('a', 'crun'), { state: [linux('l')] }],
    ["Windows' default handler", runtimeClass('a', PROCESS), { state: [node('w', 2022)] }],
    ['one node confirms it', KATA, { state: [linux('old'), linux('new', ['kata'])] }],
    ['an update', KATA, { state: [linux('l')], old: KATA }],
    ['no nodes known', KATA, {}],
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
    const [, key, value] = /add (\S+): "(.*)" to/.exec(judge(KATA, { state }).findings[0]?.message) ?? [];
    return key === undefined || nodes.every(([has, ofNode]) => has === (ofNode[key] === value));
  },
);

await t.test('findings about one missing handler share a cause, so that a report can group them', async (t) => {
  const classes = [KATA, runtimeClass('b', 'runsc')];
  for (const nodes of [[linux('l', ['runc'])], [linux('l', ['runc']), linux('all', ['kata', 'runsc'])]]) {
    const causeOf = (object) => judge(object, { state: [...classes, ...nodes] }).findings[0].cause;
    t.equal(causeOf(pod('p', 'a')), causeOf(KATA));
    t.not(causeOf(classes[1]), causeOf(KATA));
  }
});
