import t from 'tap';
import { mutate, validate } from '#dist/policy/decide.js';
import { contextOf, judge, verdicts } from '../support/judge.js';
import { imageSet, namespace, pod, runtimeClass, workload } from '../support/objects.js';
import { windows, pinned, DECLARED, APP } from '../support/rule-table.js';

await t.test('pod-unpatched', async (t) => {
  const context = contextOf({ state: [DECLARED] });
  t.strictSame(verdicts(validate({ object: pod('p', 'w') }, context)), ['warn pod-unpatched']);
  t.strictSame(verdicts(validate({ object: workload('Deployment', 'd', 'w') }, context)), []);
});

await t.test('an update is denied only for a new fault', async (t) => {
  const old = imageSet('s', ['quay.io/a:1']);
  t.equal(judge(imageSet('s', [APP, 'quay.io/a:1']), { old }).allowed, true, 'the old fault, moved');
  t.strictSame(verdicts(judge(imageSet('s', ['quay.io/a:1', 'quay.io/a:2']), { old })), [
    'warn image-not-pinned',
    'deny image-not-pinned',
  ]);
  const leaving = { ...imageSet('s', ['quay.io/a:2']), metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } };
  t.strictSame(verdicts(judge(leaving, { old })), [], 'an object being deleted passes');
  t.equal(judge(leaving).allowed, false, 'a new one cannot pass by claiming that');
});

await t.test('mode: audit denies nothing and patches nothing', async (t) => {
  const setting = { state: [DECLARED], config: { mode: 'audit' } };
  t.match(judge(pod('p', 'w', { os: { name: 'linux' } }), setting), {
    allowed: true,
    findings: [{ action: 'warn', wouldDeny: true }],
  });
  t.strictSame(judge(pod('p', 'w'), setting).patch, []);
});

await t.test('/mutate denies only what the API server would refuse first', async (t) => {
  const context = contextOf({ state: [windows('w')] });
  t.strictSame(verdicts(mutate({ object: imageSet('s', ['quay.io/a:1']) }, context)), ['deny image-not-pinned']);
  t.strictSame(verdicts(mutate({ object: pinned('quay.io/A/B') }, context)), []);
  t.strictSame(verdicts(mutate({ object: runtimeClass('a', 'runhcs-wcow-proces') }, context)), []);
});

await t.test('opting out', async (t) => {
  const ignore = { 'runtimefit.dev/ignore': 'true' };
  const state = [DECLARED, namespace('quiet', ignore)];
  const faulty = { os: { name: 'linux' } };
  for (const object of [
    pod('p', 'w', { ...faulty, metadata: { labels: ignore } }),
    pod('p', 'w', { ...faulty, metadata: { namespace: 'quiet' } }),
    workload('Deployment', 'd', 'w', { ...faulty, metadata: { labels: ignore } }),
  ]) {
    t.strictSame(judge(object, { state }), { allowed: true, findings: [], patch: [] });
  }
});

await t.test('a rule never yields to a weaker one', async (t) => {
  const typo = runtimeClass('a', 'runhcs-wcow-proces');
  const setting = (rules) => ({ state: [windows('w')], config: { rules } });
  t.strictSame(verdicts(judge(typo, setting({ 'handler-typo': 'warn', 'handler-unknown': 'deny' }))), [
    'warn handler-typo',
    'deny handler-unknown',
  ]);
  t.strictSame(verdicts(judge(typo, setting({ 'handler-typo': 'warn' }))), ['warn handler-typo']);
  const rules = { 'pod-os-conflict': 'warn', 'pod-no-nodes': 'deny' };
  const stray = pod('p', 'w', { nodeSelector: { 'kubernetes.io/os': 'linux' } });
  t.strictSame(verdicts(judge(stray, { state: [DECLARED, windows('w')], config: { rules } })), [
    'warn pod-os-conflict',
    'deny pod-no-nodes',
  ]);
});

await t.test('runtimefit.dev/allow silences warnings, and never a denial', async (t) => {
  const allowing = (object, list) => ({
    ...object,
    metadata: { ...object.metadata, annotations: { 'runtimefit.dev/allow': list } },
  });
  const context = contextOf({ state: [DECLARED, windows('old', 2019)] });
  const found = (object, more) => verdicts(validate({ object }, { ...context, ...more }));
  const faulty = { os: { name: 'linux' } };
  t.strictSame(found(allowing(workload('Job', 'j', 'w'), 'other, Pod-No-Nodes\n')), []);
  t.strictSame(found(allowing(workload('Job', 'j', 'w'), 'pod-no')), ['warn pod-no-nodes']);
  t.strictSame(found(allowing(DECLARED, 'runtimefit/class-no-nodes')), []);
  t.strictSame(found(allowing(pod('p', 'w', faulty), 'pod-os-conflict'))[0], 'deny pod-os-conflict');
  t.strictSame(
    found(allowing(workload('Job', 'j', 'w', faulty), 'pod-os-conflict')),
    ['warn pod-os-conflict'],
    'nor the warning that foretells one',
  );
});

await t.test('the webhook says nothing about a pod outside its scope', async (t) => {
  const object = pod('p', undefined, { os: { name: 'linux' }, nodeSelector: { 'kubernetes.io/os': 'windows' } });
  t.strictSame([verdicts(judge(object)), verdicts(validate({ object }, contextOf()))], [['warn pod-os-conflict'], []]);
});

await t.test('/validate never answers with a patch', async (t) => {
  for (const object of [pod('p', 'w'), workload('Job', 'j', 'w')]) {
    t.notSame(judge(object, { state: [DECLARED] }).patch, []);
    t.strictSame(validate({ object }, contextOf({ state: [DECLARED] })).patch, [], object.kind);
  }
});
