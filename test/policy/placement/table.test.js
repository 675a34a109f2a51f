import t from 'tap';
import { mutate } from '#dist/policy/decide.js';
import { contextOf, judge, patched, withClass } from '../../support/judge.js';
import { BUILD, BUILDS, HYPERV, OS, PLACEMENT, PROCESS } from '../../support/objects.js';
import { affinity, node, pod, runtimeClass } from '../../support/objects.js';

const HINTED = runtimeClass('windows-2022');
const DECLARED = runtimeClass('w', PROCESS, { build: 'ltsc2022' });
const GUEST = runtimeClass('guest', `${HYPERV}-20348`);
const BEFORE_2022 = ['10.0.14393', '10.0.17763', '10.0.18362', '10.0.18363', '10.0.19041', '10.0.19042'];

const OS_ONLY = { nodeSelector: { [OS]: 'windows' } };
const SELECTOR = { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[2022] } };
const AFFINITY = { ...OS_ONLY, affinity: affinity([[BUILD, 'NotIn', ...BEFORE_2022]]) };
const NOTHING = {};
const NOT_BY_HANDLER = { pods: { placeByHandler: false } };

const nodesOf = (...releases) => releases.map((release, index) => node(`n${index}`, ...[release].flat()));

function admit(ofClass, nodes, spec, config) {
  const object = pod('p', ofClass.metadata.name, spec);
  return patched(withClass(object, ofClass), judge(object, { state: [ofClass, ...nodes], config }).patch);
}

// prettier-ignore
const TABLE = [
  ['no node is known', HINTED, [], {}, SELECTOR],
  ['no node is known, under Hyper-V', GUEST, [], {}, AFFINITY],
  ['only that build can run it', HINTED, ['linux', 2019, 2022], {}, SELECTOR],
  ['a newer build can run it too', HINTED, [2022, 2025], {}, AFFINITY],
  ['only a newer build can run it', HINTED, [2025], {}, AFFINITY],
  ['the newer node is cordoned', HINTED, [2022, [2025, { cordoned: true }]], {}, AFFINITY],
  ['the newer node is not Ready', HINTED, [2022, [2025, { ready: 'Unknown' }]], {}, AFFINITY],
  ['the newer node is tainted', HINTED, [2022, [2025, { taints: [{ key: 'k', effect: 'NoSchedule' }] }]], {}, AFFINITY],
  ['the exact node is cordoned', HINTED, [[2022, { cordoned: true }], 2025], {}, AFFINITY],
  ['a node has no build label', DECLARED, [['linux', { labels: { [OS]: 'windows' } }]], {}, AFFINITY],
  ['none can run a hinted build', HINTED, [2019], {}, OS_ONLY],
  ['none can run a declared build', DECLARED, [2019], {}, AFFINITY],
  ['Hyper-V', GUEST, [2019, 2022], {}, AFFINITY],
  ['a live build that the table lacks', GUEST, ['10.0.19043', 2022], {}, { ...OS_ONLY, affinity: affinity([[BUILD, 'NotIn', ...BEFORE_2022, '10.0.19043']]) }],
  ['only the name says Windows, among Linux nodes', runtimeClass('win-builder', 'runc'), ['linux'], {}, NOTHING],
  ['only the name says Windows, and a node confirms it', runtimeClass('win-builder', 'runc'), ['linux', 2022], {}, OS_ONLY],
  ['a Linux class', runtimeClass('kata-2022', 'kata'), ['linux', 2022], {}, NOTHING],
  ['Linux containers on Windows', runtimeClass('windows-2022', 'runhcs-lcow'), [2022], {}, OS_ONLY],
  ['a tag overrules the hint', runtimeClass('windows-2019'), [2019, 2022], { image: 'app:ltsc2022' }, SELECTOR],
  ['the pod selects a build', HINTED, [2022, 2025], { nodeSelector: { [BUILD]: BUILDS[2025] } }, { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[2025] } }],
  ['the class selects a build', runtimeClass('w', PROCESS, { nodeSelector: { [BUILD]: BUILDS[2022] } }), [2022, 2025], {}, SELECTOR],
  ['HostProcess', DECLARED, [2019, 2022], { securityContext: { windowsOptions: { hostProcess: true } } }, OS_ONLY],
  ['nodeName', DECLARED, [2022], { nodeName: 'n0' }, NOTHING],
  ["a DaemonSet's pod", DECLARED, [2022], { metadata: { ownerReferences: [{ kind: 'DaemonSet', controller: true }] } }, NOTHING],
  ['a mirror pod', DECLARED, [2022], { metadata: { annotations: { 'kubernetes.io/config.mirror': 'x' } } }, NOTHING],
  ['each term but an empty one', GUEST, [], { affinity: affinity([['a', 'Exists']], [], [['b', 'Exists']]) }, { ...OS_ONLY, affinity: affinity([['a', 'Exists'], [BUILD, 'NotIn', ...BEFORE_2022]], [], [['b', 'Exists'], [BUILD, 'NotIn', ...BEFORE_2022]]) }],
  ['other affinity is kept', GUEST, [], { affinity: { podAffinity: {} } }, { ...OS_ONLY, affinity: { podAffinity: {}, ...AFFINITY.affinity } }],
  ['only Hyper-V could run it, and the class does not give its isolation', runtimeClass('w', 'runhcs-wcow', { build: '2019' }), [2022], {}, OS_ONLY],
  ['a hint does not move a pod off the nodes that have its handler', runtimeClass('win-builder', 'runc'), [['linux', { handlers: ['runc'] }], [2022, { handlers: [PROCESS] }]], {}, NOTHING, NOT_BY_HANDLER],
  ['a hinted build does not move a pod off the nodes that have its handler', HINTED, [[2019, { handlers: [PROCESS] }], [2022, { handlers: [HYPERV] }]], {}, OS_ONLY, NOT_BY_HANDLER],
  ['a declared build gives way to a tag', DECLARED, [2019, 2022], { image: 'app:ltsc2019' }, OS_ONLY],
  ["the pod's affinity already shuts out every other build", DECLARED, [2019, 2022], { affinity: AFFINITY.affinity }, AFFINITY],
  ['the newer node is outside the selector', HINTED, [[2022, { labels: { pool: 'a' } }], 2025], { nodeSelector: { pool: 'a' } }, { ...AFFINITY, nodeSelector: { pool: 'a', [OS]: 'windows' } }],
  ["the tag's only node is cordoned", DECLARED, [[2019, { cordoned: true }], 2022], { image: 'app:ltsc2019' }, OS_ONLY],
  ["the tag's only node has a start-up taint", DECLARED, [[2019, { taints: [{ key: 'k', effect: 'NoSchedule' }] }], 2022], { image: 'app:ltsc2019' }, OS_ONLY],
  ['the only node for a Hyper-V guest is cordoned', runtimeClass('w', 'runhcs-wcow', { build: '2019' }), [[2022, { cordoned: true }]], {}, OS_ONLY],
  ['a gated pod, with no newer node yet', HINTED, [2019, 2022], { schedulingGates: [{ name: 'queue' }] }, AFFINITY],
  ['a gated pod of a build that nothing newer runs', runtimeClass('windows-2019'), [2019, 2022], { schedulingGates: [{ name: 'queue' }] }, { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[2019] } }],
  ['a class without a build, and a tag', runtimeClass('windows'), [2019, 2022], { image: 'app:ltsc2022' }, SELECTOR],
  ['placement: exact, under Hyper-V', GUEST, [2025], {}, AFFINITY, { pods: { placement: 'exact' } }],
  ['placement: exact', HINTED, [2025], {}, SELECTOR, { pods: { placement: 'exact' } }],
  ['placement: compatible', HINTED, [2022], {}, AFFINITY, { pods: { placement: 'compatible' } }],
];

await t.test('the placement table', async (t) => {
  for (const [title, ofClass, releases, spec, { nodeSelector, affinity }, config] of TABLE) {
    const got = admit(ofClass, nodesOf(...releases), spec, config).spec;
    t.strictSame(
      [got.nodeSelector, got.affinity, got.tolerations, got.os],
      [nodeSelector, affinity, undefined, undefined],
      title,
    );
  }
});

await t.test('the patch is minimal', async (t) => {
  const object = pod('p', 'w', { nodeSelector: { [OS]: 'windows' }, metadata: { annotations: { a: 'b' } } });
  t.strictSame(judge(object, { state: [DECLARED] }).patch, [
    { op: 'add', path: '/spec/nodeSelector/node.kubernetes.io~1windows-build', value: '10.0.20348' },
    { op: 'add', path: '/metadata/annotations/kubernetes.io~1runtimehandler', value: PROCESS },
    {
      op: 'add',
      path: '/metadata/annotations/runtimefit.dev~1placement',
      value: '{"nodeSelector":{"node.kubernetes.io/windows-build":"10.0.20348"},"from":{"build":"annotation"}}',
    },
  ]);
});

await t.test('the handler annotation', async (t) => {
  const key = 'io.containerd.cri.runtime-handler';
  const config = { pods: { handlerAnnotations: { [key]: ['kata-*'] } } };
  const kata = runtimeClass('kata', 'kata-qemu');
  t.strictSame(admit(kata, [], { metadata: { annotations: { [key]: 'stale' } } }, config).metadata.annotations, {
    [key]: 'kata-qemu',
  });
  t.equal(admit(kata, [], {}).metadata.annotations, undefined, 'by default only runhcs handlers get one');
});

await t.test('applied again, a pod gets back what was added and nothing else', async (t) => {
  // As pods in clusters carry it. Every later release must read this form.
  const stored = `{"nodeSelector":{"kubernetes.io/os":"windows"},"excludedBuilds":["10.0.17763"],"from":{"os":"handler","build":"name"}}`;
  const metadata = { annotations: { [PLACEMENT]: stored } };
  const zone = ['zone', 'In', 'a'];
  const oldObject = pod('p', 'gone', {
    metadata,
    nodeSelector: { own: 'x', [OS]: 'windows' },
    affinity: affinity([zone, [BUILD, 'NotIn', '10.0.17763']]),
  });
  const again = (spec) => {
    const object = pod('p', 'gone', { metadata, ...spec });
    return patched(object, mutate({ object, oldObject }, contextOf()).patch);
  };
  t.strictSame(again({ nodeSelector: { own: 'x' }, affinity: affinity([zone]) }), oldObject);
  t.strictSame(again({ affinity: affinity([zone]) }).spec.nodeSelector, { [OS]: 'windows' });
});
