import t from 'tap';
import { HYPERV, PROCESS, node, pod, runtimeClass } from '../../support/objects.js';
import { linux, windows, alpha, numbered, testRules } from '../../support/rule-table.js';

// prettier-ignore
const TABLE = {
  'handler-invalid': [
    ['row 0', runtimeClass('a', 'Runhcs_Process'), {}, 'deny', 'handler: "Runhcs_Process" cannot name a handler, which is at most 63 lower-case letters, digits and inner "-". Use "runhcs-wcow-process"'],
    ['row 1', runtimeClass('a', 'io.containerd.runsc.v1'), {}, 'deny', 'Use "runsc"'],
    ['row 2', runtimeClass('a', '/usr/bin/containerd-shim-kata-v2'), {}, 'deny', 'Use "kata"'],
    ['row 3', runtimeClass('a', 'runc '), {}, 'deny', 'Use "runc"'],
    ['row 4', runtimeClass('a', 'a'.repeat(64)), {}, 'deny', 'Use a name such as "runc"'],
    ['row 5', runtimeClass('a', '{{ .Values.handler }}'), {}, 'deny', 'unrendered template'],
    ['row 6', runtimeClass('a', 7), {}, 'deny', 'must be text, not 7'],
    ['row 7', runtimeClass('windows', null), {}, 'deny', 'as in "handler: runhcs-wcow-process"'],
    ['row 8', { ...runtimeClass('a', null), spec: { handler: 'runc' } }, {}, 'deny', 'spec.handler: is not read in this API version. Move "runc" to a top-level "handler"'],
    ['row 9', alpha({ spec: { runtimeHandler: 'Kata' } }), {}, 'deny', 'spec.runtimeHandler: "Kata"'],
    ['row 10', alpha({ handler: 'kata' }), {}, 'deny', 'to spec.runtimeHandler'],
    ['row 11', alpha({ spec: { runtimeHandler: '' } }), {}],
    ['row 12', { ...runtimeClass('a', 'B'), apiVersion: 'node.k8s.io/v1beta1' }, {}, 'deny', 'Use "b"'],
    ['row 13', runtimeClass('a', 'a'.repeat(63)), {}],
  ],
  'handler-changed': [
    ['row 0', runtimeClass('a', 'crun'), { old: runtimeClass('a', 'runc') }, 'deny', 'cannot change from "runc" to "crun". Delete the class'],
    ['row 1', runtimeClass('a', 'runc'), { old: runtimeClass('a', 'runc') }],
  ],
  'handler-not-allowed': [
    ['row 0', runtimeClass('a', 'runsc'), { config: { handlers: { allowed: ['runc', 'kata*'] } } }, 'deny', 'Use one of runc, kata*'],
    ['row 1', runtimeClass('a', 'runc'), { config: { handlers: { allowed: [] } } }, 'deny', 'Have it added to handlers.allowed'],
    ['row 2', runtimeClass('a', 'kata-qemu'), { config: { handlers: { allowed: ['runc', 'kata*'] } } }],
    ['row 3', runtimeClass('a', 'runxc'), { config: { handlers: { allowed: ['run.c'] } } }, 'deny', 'is not allowed'],
  ],
  'handler-typo': [
    ['row 0', runtimeClass('a', 'runhcs-wcow-proces'), { state: [windows('w')] }, 'deny', 'Use "runhcs-wcow-process"'],
    ['row 1', runtimeClass('a', 'ktaa'), { state: [linux('l', ['kata'])] }, 'deny', 'Use "kata"'],
    ['row 2', runtimeClass('a', 'runhcs-wcow-proces'), {}],
    ['row 3', runtimeClass('a', 'runhcs-wcow-proces'), { state: [windows('w'), node('silent', 2022)] }],
  ],
  'handler-unknown': [
    ['row 0', runtimeClass('a', 'runsc'), { state: [linux('l', ['runc'])] }, 'warn', 'the nearest is "runc"'],
    ['row 1', runtimeClass('a', 'kata-v3'), { state: [linux('l', ['kata-v2'])] }, 'warn', 'the nearest is "kata-v2"'],
    ['row 2', runtimeClass('a', 'ktaa'), { state: [linux('l', ['kata'])], old: runtimeClass('a', 'ktaa') }, 'warn', '"ktaa"'],
    ['row 3', runtimeClass('a'), { state: [linux('k3s', [PROCESS]), windows('w', 2022, { handlers: [HYPERV] })] }, 'warn', 'the 1 node'],
    ['row 4', pod('p', 'g'), { state: [runtimeClass('g', 'runsc'), linux('l', ['runc'])] }, 'warn', 'spec.runtimeClassName: the handler "runsc"'],
    ['row 5', runtimeClass('a', 'runsc'), { state: [linux('l', ['runc'])], config: { rules: { 'handler-unknown': 'deny' } } }, 'deny', '"runsc"'],
    ['row 6', runtimeClass('a', 'runsc'), { state: [linux('l', ['runc'])], config: { rules: { 'handler-unknown': 'off' } } }],
    ['row 7', runtimeClass('a', 'runsc'), { state: [linux('l')] }],
  ],
  'handler-uneven': [
    ['row 0', runtimeClass('a', 'kata'), { state: [linux('has', ['kata']), ...numbered(5, (n) => linux(`l${n}`, ['runc']))] }, 'warn', '5 of the 6 nodes that it fits, for lack of the handler "kata": l0, l1, l2 and 2 more'],
    ['row 1', runtimeClass('a', 'kata', { nodeSelector: { k: 'y' } }), { state: [linux('has', ['kata'], { labels: { k: 'y' } }), linux('l', ['runc'])] }],
  ],
  'handler-suspect': [
    ['row 0', runtimeClass('windows-2022', 'docker'), {}, 'warn', 'containerd\'s is "runhcs-wcow-process"'],
    ['row 1', runtimeClass('windows-2022', 'windows'), {}, 'warn', '"windows" is not known'],
    ['row 2', runtimeClass('windows-2022', 'mine'), { config: { windows: { handlers: { mine: {} } } } }],
    ['row 3', runtimeClass('windows-2022', 'mine'), { state: [windows('w', 2022, { handlers: ['mine'] })] }],
    ['row 4', runtimeClass('win-builder', 'runc'), { state: [linux('l', ['runc'])] }],
  ],
};

await testRules(t, TABLE);
