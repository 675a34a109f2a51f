// pods.preferArchitecture, and the warning that is written on a pod.
import t from 'tap';
import { indexOf, manifestOf } from '../../support/facts.js';
import { admit } from '../../support/judge.js';
import { nodePool } from '../../support/karpenter.js';
import { ARCH, OS, affinity, node, pod } from '../../support/objects.js';

const images = { amd64: manifestOf('linux/amd64'), arm64: manifestOf('linux/arm64'), windows: manifestOf(2022) };
images.both = indexOf('linux/amd64', 'linux/arm64');
const TAINT = { key: ARCH, value: 'arm64', effect: 'NoSchedule' };
const AMD = node('amd');
const ARM = node('arm', 'linux', { labels: { [ARCH]: 'arm64' } });
const TAINTED = { ...ARM, spec: { taints: [TAINT] } };
const liking = (weight, key, value) => ({
  weight,
  preference: { matchExpressions: [{ key, operator: 'In', values: [value] }] },
});
const OURS = liking(1, ARCH, 'arm64');
const preferring = (...terms) => ({ nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: terms } });
const using = (names, spec) =>
  pod('p', undefined, { containers: [names].flat().map((image) => ({ name: image, image })), ...spec });
const settingOf = (state, more) => ({
  state,
  images,
  config: { pods: { scope: 'all', preferArchitecture: 'arm64' }, ...more },
});
const MIXED = settingOf([AMD, TAINTED]);
const BOTH = { tolerations: [TAINT], affinity: preferring(OURS) };

await t.test('which pods get the toleration and the preference', async (t) => {
  for (const { name, object = using('both'), setting = MIXED, gets } of [
    { name: 'a multi-architecture pod', gets: BOTH },
    {
      name: 'only a pool has the taint',
      setting: settingOf([AMD, nodePool('p', {}, { taints: [TAINT] })]),
      gets: BOTH,
    },
    { name: 'nothing has the taint', setting: settingOf([AMD, ARM]), gets: { affinity: preferring(OURS) } },
    {
      name: 'the toleration makes the node a witness',
      object: using('arm64'),
      gets: { ...BOTH, nodeSelector: { [ARCH]: 'arm64' } },
    },
    { name: 'one image is for amd64 alone', object: using(['both', 'amd64']) },
    { name: 'one image is unread', object: using(['both', 'other']) },
    { name: 'the pod selects amd64', object: using('both', { nodeSelector: { [ARCH]: 'amd64' } }) },
    { name: 'the pod shuts out arm64', object: using('both', { affinity: affinity([[ARCH, 'NotIn', 'arm64']]) }) },
    { name: 'the pod selects Windows', object: using('both', { nodeSelector: { [OS]: 'windows' } }) },
    { name: 'the pod has its node', object: using('both', { nodeName: 'amd' }) },
    { name: 'the mode is audit', setting: settingOf([AMD, TAINTED], { mode: 'audit' }) },
    {
      name: 'the pod tolerates the taint already',
      object: using('both', { tolerations: [{ operator: 'Exists' }] }),
      gets: { affinity: preferring(OURS) },
    },
    {
      name: 'the pod has a preference about the architecture',
      object: using('both', { affinity: preferring(liking(5, ARCH, 'amd64')) }),
      gets: { tolerations: [TAINT] },
    },
    {
      name: 'the pod has another preference',
      object: using('both', { affinity: preferring(liking(5, 'zone', 'a')) }),
      gets: { ...BOTH, affinity: preferring(liking(5, 'zone', 'a'), OURS) },
    },
    {
      name: 'the pod has two required terms',
      object: using('both', { affinity: affinity([[OS, 'Exists']], [['zone', 'Exists']]) }),
      gets: { tolerations: [TAINT] },
    },
  ]) {
    const stored = admit(object, setting);
    t.strictSame(stored.spec, { ...object.spec, ...gets }, name);
    t.strictSame(admit(stored, setting), stored, `${name}: a second pass adds nothing`);
    t.strictSame(admit(object, setting, stored), stored, `${name}: it can be applied again`);
  }
});

await t.test('both are withdrawn when a later webhook adds an image that may not run there', async (t) => {
  const own = { tolerations: [{ key: 'k', operator: 'Exists' }], affinity: preferring(liking(5, 'zone', 'a')) };
  for (const spec of [{}, own]) {
    for (const image of ['amd64', 'other']) {
      const first = admit(using('both', spec), MIXED);
      first.spec.containers.push({ name: image, image });
      t.strictSame(admit(first, MIXED).spec, using(['both', image], spec).spec, image);
    }
  }
});

await t.test('the warning annotation', async (t) => {
  const WARNING = 'runtimefit.dev/warning';
  const among = (state, config) => ({ state, images, config: { pods: { scope: 'all' }, ...config } });
  const warningOf = (object, setting) => admit(object, setting).metadata.annotations?.[WARNING];
  const warned = admit(using('amd64'), among([ARM]));
  const lines = warned.metadata.annotations[WARNING].split('\n');
  t.match(lines.join(' '), /^"amd64" .*linux\/amd64.*emulat.*\(runtimefit\/image-platform\)$/);
  t.ok(Math.max(...lines.map(({ length }) => length)) <= 138, 'kubectl describe cuts longer lines');
  t.match(warningOf(using('windows'), among([AMD])), /no node runs windows.*pod-no-nodes/s, 'a pod that now waits');
  t.strictSame(admit(warned, among([ARM])), warned, 'a second pass changes nothing');
  t.equal(warningOf(warned, among([ARM, AMD])), undefined, 'a copy that has a node loses it');
  t.ok(warningOf(warned, { ...among([ARM]), images: {} }), 'a replica that has not read the image leaves it');
  t.equal(warningOf(using('amd64'), among([ARM], { mode: 'audit' })), undefined);
  t.equal(warningOf(using('amd64'), among([ARM], { rules: { 'image-platform': 'off' } })), undefined);
  t.equal(warningOf(using('amd64'), among([])), undefined, 'without nodes nothing is known');
});
