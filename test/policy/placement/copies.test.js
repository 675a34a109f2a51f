// Pods that carry an earlier placement: copies, pods that the API server sends twice, and forgeries.
import t from 'tap';
import { validate } from '#dist/policy/decide.js';
import { indexOf, manifestOf } from '../../support/facts.js';
import { admit, contextOf, judge, verdicts, withClass } from '../../support/judge.js';
import {
  ARCH,
  BUILD,
  BUILDS,
  OS,
  PLACEMENT,
  PROCESS,
  affinity,
  node,
  pod,
  runtimeClass,
} from '../../support/objects.js';

const declared = (build, more) => runtimeClass('w', PROCESS, { build, ...more });
const recorded = (record, spec) =>
  pod('p', 'w', { metadata: { annotations: { [PLACEMENT]: JSON.stringify(record) } }, ...spec });
const BEFORE = { state: [declared('2022'), node('old', 2022)] };
const AFTER = { state: [declared('2022'), node('new', 2025)] };
const ORIGINAL = admit(pod('p', 'w'), BEFORE);

await t.test('a copy is placed as a new pod would be', async (t) => {
  const zoned = pod('p', 'w', { affinity: affinity([['zone', 'Exists']], []) });
  for (const [name, object, from, to] of [
    ['a selector becomes an affinity', pod('p', 'w'), BEFORE, AFTER],
    ['an affinity becomes a selector', pod('p', 'w'), AFTER, BEFORE],
    [
      "the author's terms stay",
      zoned,
      { state: [declared('2022')], config: { pods: { placement: 'compatible' } } },
      { state: [declared('2019')] },
    ],
    ['other affinity stays', pod('p', 'w', { affinity: { podAffinity: {} } }), AFTER, BEFORE],
  ]) {
    t.strictSame(admit(admit(object, from), to), admit(object, to), name);
  }
});

await t.test('a copy is not denied for what we added', async (t) => {
  const setting = { state: [declared('2019'), node('n', 2019)] };
  t.strictSame(verdicts(judge(ORIGINAL, setting)), []);
  t.strictSame(verdicts(validate({ object: admit(ORIGINAL, setting) }, contextOf(setting))), []);
});

await t.test('the manifest of a copy can be applied again', async (t) => {
  for (const [copy, setting] of [
    [ORIGINAL, AFTER],
    [admit(pod('p', 'w'), AFTER), BEFORE],
    [ORIGINAL, { state: [runtimeClass('w', 'runc'), node('n')] }],
  ]) {
    const stored = admit(copy, setting);
    t.notSame(stored.spec, copy.spec);
    t.strictSame(admit(copy, setting, stored), stored);
  }
});

await t.test('a sidecar that a later webhook adds changes the placement', async (t) => {
  const setting = {
    state: [node('l'), node('a', 2019), node('b', 2022)],
    config: { pods: { scope: 'all' } },
    images: { app: indexOf('linux', 2022), proxy: indexOf('linux') },
  };
  const first = admit(pod('p', undefined, { image: 'app' }), setting);
  t.ok(first.spec.affinity);
  first.spec.containers.push({ name: 'proxy', image: 'proxy' });
  t.strictSame(admit(first, setting).spec, { containers: first.spec.containers, nodeSelector: { [OS]: 'linux' } });
});

await t.test('a forged annotation removes only what we could have added', async (t) => {
  const ofClass = declared(undefined, { nodeSelector: { [BUILD]: BUILDS[2022], [OS]: 'windows' } });
  const nodeSelector = { tenant: 'a', ...ofClass.scheduling.nodeSelector };
  const spec = { nodeSelector, affinity: affinity([['tenant', 'NotIn', 'b']], [[BUILD, 'NotIn', 'b']]) };
  const forged = withClass(recorded({ nodeSelector, excludedBuilds: ['b'] }, spec), ofClass);
  t.strictSame(admit(forged, { state: [ofClass] }).spec, forged.spec);
});

await t.test("a forged annotation does not take a class's selector off the pod", async (t) => {
  const ofClass = runtimeClass('w', 'runc', { nodeSelector: { [ARCH]: 'amd64' } });
  const forged = withClass(recorded({ nodeSelector: { [ARCH]: 'amd64' } }, { image: 'app' }), ofClass);
  const setting = {
    state: [ofClass, node('amd'), node('arm', 'linux', { labels: { [ARCH]: 'arm64' } })],
    images: { app: manifestOf('linux/arm64') },
  };
  const stored = admit(forged, setting);
  t.strictSame(stored.spec, forged.spec);
  t.strictSame(stored.metadata.annotations[PLACEMENT], forged.metadata.annotations[PLACEMENT]);
});

await t.test('while an image is unread, a second pass keeps what the images had added', async (t) => {
  const [amd, arm] = [node('amd'), node('arm', 'linux', { labels: { [ARCH]: 'arm64' } })];
  const config = { pods: { scope: 'all' } };
  const cold = { state: [amd, arm, node('w', 2019), node('x', 2022)], config };
  for (const [platform, nodeSelector] of [
    ['linux/amd64', { [OS]: 'linux', [ARCH]: 'amd64' }],
    [2019, { [OS]: 'windows', [BUILD]: BUILDS[2019] }],
  ]) {
    const first = admit(pod('p', undefined, { image: 'app' }), { ...cold, images: { app: manifestOf(platform) } });
    t.strictSame(first.spec.nodeSelector, nodeSelector);
    t.strictSame(admit(first, cold), first, 'on a colder replica');
    first.spec.containers[0].image = 'mirror.example.com/app';
    t.strictSame(admit(first, cold), first, 'after a webhook that rewrites images');
    t.equal(admit(first, { state: [arm], config }).spec.nodeSelector?.[ARCH], undefined, 'unless it has no node');
  }
});

await t.test('a pod that has no room for our annotation is still placed', async (t) => {
  const bytes = ({ metadata }) => Buffer.byteLength(Object.entries(metadata.annotations).flat().join(''));
  const limit = 256 * 1024;
  for (const room of [0, 10, 60, 150, 1000]) {
    const filler = 'é'.repeat((limit - room - 2) / 2);
    const stored = admit(pod('p', 'w', { metadata: { annotations: { ab: filler } } }), BEFORE);
    t.ok(bytes(stored) <= limit, `with ${room} bytes left`);
    t.strictSame(stored.spec, ORIGINAL.spec);
    t.equal(PLACEMENT in stored.metadata.annotations, room === 1000);
  }
});

await t.test('a bare Pod without a class is restored, architecture included', async (t) => {
  const nodes = [node('amd'), node('ibm', 'linux', { labels: { 'kubernetes.io/arch': 's390x' } }), node('w', 2019)];
  const setting = {
    state: nodes,
    config: { pods: { scope: 'all' } },
    images: { app: indexOf('linux', 'linux/arm64', 2022) },
  };
  const object = pod('p', undefined, { image: 'app', affinity: affinity([['zone', 'DoesNotExist']]) });
  const stored = admit(object, setting);
  t.match(JSON.parse(stored.metadata.annotations[PLACEMENT]), {
    architectures: ['amd64', 'arm64'],
    from: { architecture: 'image', build: 'image' },
  });
  t.strictSame(admit(object, setting, stored), stored);
});

await t.test('placement-stale', async (t) => {
  const pending = (status, base = ORIGINAL) => ({
    ...base,
    metadata: { ...base.metadata, uid: 'u' },
    status: { phase: 'Pending', ...status },
  });
  const both = { state: [...BEFORE.state, node('new', 2025)] };
  const byImage = recorded(
    { nodeSelector: { [BUILD]: BUILDS[2019] }, from: { build: 'image' } },
    { nodeSelector: { [BUILD]: BUILDS[2019] } },
  );
  for (const [name, object, setting, expected] of [
    ['its build is gone', pending(), AFTER, ['warn placement-stale']],
    ['it still has a node', pending(), both, []],
    ['its nodes are full', pending({ conditions: [{ reason: 'Unschedulable' }] }), both, ['warn placement-stale']],
    ['a new pod would have no node either', pending(), { state: [declared('2022'), node('l')] }, ['warn pod-no-nodes']],
    ['the images that placed it were not read', pending({}, byImage), AFTER, []],
    ['it is a file under check', pending(), { ...AFTER, caller: 'check' }, []],
  ]) {
    t.strictSame(verdicts(judge(object, setting)), expected, name);
  }
});
