// `plan --fix`, and what a plan makes of custom workloads and of those that it cannot read.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, load } from 'js-yaml';
import t from 'tap';
import { readManifests } from '#dist/manifests/read.js';
import { fixManifests } from '#dist/plan/manifests.js';
import { indexOf, manifestOf } from '../support/facts.js';
import { patched } from '../support/judge.js';
import { ARCH, BUILD, BUILDS, PROCESS, inNamespace, list, node, runtimeClass, workload } from '../support/objects.js';
import { planOf } from '../support/plan.js';
import { must, runtimefit, tempFolder } from '../support/process.js';

const IMAGE = 'registry.example.com/app:1';
const images = {
  [IMAGE]: indexOf('linux/amd64', 'linux/arm64'),
  'registry.example.com/old:1': manifestOf('linux/amd64'),
};
const NODES = [node('x86'), node('arm', 'linux', { labels: { [ARCH]: 'arm64' } })];
const TAINT = { key: ARCH, value: 'arm64', effect: 'NoSchedule' };
const on = (architecture, more) =>
  workload('Deployment', 'web', undefined, { nodeSelector: { [ARCH]: architecture }, ...more });
const inShop = (object) => inNamespace('shop', object);
const patchOf = (spec) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { template: { spec } },
});
const custom = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: 'web', namespace: 'shop' }, spec });

await t.test('which manifests are edited', async (t) => {
  const unselected = workload('Deployment', 'web');
  const cronJob = workload('CronJob', 'web', undefined, { nodeSelector: { [ARCH]: 'amd64' } });
  for (const { name, nodes = NODES, live = [inShop(on('amd64'))], files, edited = {}, verdict = 'edit', note } of [
    {
      name: 'the same namespace',
      files: { a: inShop(on('amd64')) },
      edited: { a: inShop(on('arm64')) },
      verdict: 'moves',
    },
    { name: 'no namespace', files: { a: on('amd64') }, edited: { a: on('arm64') }, verdict: 'moves' },
    { name: 'edited before', files: { a: on('arm64') }, verdict: 'moves' },
    {
      name: 'another namespace',
      files: { a: inNamespace('ops', on('amd64')) },
      note: /^no manifest was found for Deployment shop\/web$/,
    },
    {
      name: 'no namespace, and two workloads of that name',
      live: [inShop(on('amd64')), inNamespace('ops', on('arm64'))],
      files: { a: on('amd64') },
      note: /names no namespace, and it may be the one of Deployment ops\/web/,
    },
    {
      name: 'the other workload has a manifest of its own',
      live: [inShop(on('amd64')), inNamespace('ops', on('amd64'))],
      files: { a: on('amd64'), b: inNamespace('ops', on('amd64')) },
      edited: { a: on('arm64'), b: inNamespace('ops', on('arm64')) },
      verdict: 'moves',
    },
    {
      name: 'two manifests without a namespace',
      files: { a: on('amd64'), b: on('amd64') },
      note: /another manifest has the same name/,
    },
    {
      name: "a kustomization's patch holds the selector",
      files: {
        base: unselected,
        patch: patchOf({ nodeSelector: { [ARCH]: 'amd64' } }),
        other: patchOf({ priority: 1 }),
      },
      edited: { patch: patchOf({ nodeSelector: { [ARCH]: 'arm64' } }) },
      verdict: 'moves',
    },
    {
      name: 'two CronJobs without a namespace',
      live: [inShop(cronJob)],
      files: { a: cronJob, b: cronJob },
      note: /another manifest has the same name/,
    },
    {
      name: "a patch of the image gets no list, which would replace the base's",
      nodes: [NODES[0], { ...NODES[1], spec: { taints: [TAINT] } }],
      live: [inShop(unselected)],
      files: { base: unselected, patch: patchOf({ containers: [{ name: 'app', image: IMAGE }] }) },
      edited: { base: workload('Deployment', 'web', undefined, { tolerations: [TAINT] }) },
      verdict: 'moves',
    },
    { name: 'the selector is in no file', files: { a: unselected }, note: /differs from the cluster/ },
    { name: 'another value', files: { a: on('s390x') }, note: /differs from the cluster/ },
    {
      name: 'another image, for which the edit is wrong',
      files: { a: on('amd64', { image: 'registry.example.com/old:1' }) },
      note: /would still not run on the new fleet\. Set \S+ to arm64$/,
    },
  ]) {
    const folder = tempFolder(
      Object.fromEntries(Object.entries(files).map(([file, object]) => [`${file}.yaml`, dump(object)])),
    );
    const planned = await planOf({ retire: ['amd64'] }, [...nodes, ...live], { images });
    const { plan } = await fixManifests(planned, await readManifests([folder]), false);
    const expected = JSON.parse(JSON.stringify({ ...files, ...edited }));
    const found = Object.keys(files).map((file) => [file, load(readFileSync(join(folder, `${file}.yaml`), 'utf8'))]);
    t.strictSame([Object.fromEntries(found), plan.workloads[0].verdict], [expected, verdict], name);
    t.match(plan.notes.map(({ message }) => message).join('\n'), note ?? /^$/, name);
  }
});

await t.test('a fix that needs a new class, or takes a handler away, is not written', async (t) => {
  const old = runtimeClass('windows-2019', PROCESS, { nodeSelector: { [BUILD]: BUILDS[2019] } });
  for (const { flags, state, facts, note } of [
    {
      flags: { retire: ['2019'] },
      state: [old, node('a', 2019), node('b', 2022)],
      facts: indexOf(2019, 2022),
      note: /must be created first/,
    },
    {
      flags: { retireClass: ['gvisor'] },
      state: [runtimeClass('gvisor', 'runsc'), node('a')],
      facts: indexOf('linux'),
      note: /needs your judgement/,
    },
  ]) {
    const object = workload('Deployment', 'web', state[0].metadata.name);
    const planned = await planOf(flags, [...state, object], { images: { [IMAGE]: facts } });
    const { plan, diff } = await fixManifests(planned, await readManifests([tempFolder({ 'a.json': object })]), true);
    t.equal(diff, '');
    t.match(plan.notes, [{ message: note }]);
  }
});

await t.test('each template of a custom workload gets its edits', async (t) => {
  const template = (architecture) => on(architecture).spec.template;
  const ray = (head, ...workers) =>
    custom('ray.io/v1', 'RayCluster', {
      headGroupSpec: { template: template(head) },
      workerGroupSpecs: workers.map((architecture) => ({ template: template(architecture) })),
    });
  const runner = (architecture) => custom('example.com/v1', 'Runner', { pod: template(architecture).spec });
  const config = { workloads: [{ group: 'example.com', kind: 'Runner', templates: ['spec.pod'] }] };
  const empty = custom('argoproj.io/v1alpha1', 'Rollout', { workloadRef: { name: 'web' } });
  const objects = [runner('amd64'), ray('amd64', 'arm64', 'amd64'), empty];
  const { workloads } = await planOf({ retire: ['amd64'] }, [...NODES, ...objects], { images, config });
  t.strictSame(
    workloads.map(({ edits }, index) => patched(objects[index], edits)),
    [runner('arm64'), ray('arm64', 'arm64', 'arm64')],
  );
  t.equal(workloads[0].fix, `Set spec.pod.nodeSelector[${ARCH}] to "arm64".`);
});

await t.test('the command', async (t) => {
  const scaledJob = (className) =>
    custom('keda.sh/v1alpha1', 'ScaledJob', {
      jobTargetRef: { template: workload('Job', 'web', className).spec.template },
    });
  const cluster = [node('w', 2022), runtimeClass('old'), runtimeClass('new')];
  const release = custom('helm.toolkit.fluxcd.io/v2', 'HelmRelease', {});
  const allowed = { ...release, metadata: { name: 'web', annotations: { 'runtimefit.dev/allow': 'workload-unread' } } };
  const text = (className) => `# Runs the queue.\r\n${dump(scaledJob(className)).replaceAll('\n', '\r\n')}`;
  const cwd = tempFolder({
    'live.json': list([...cluster, scaledJob('old')]),
    'unread.json': list([...cluster, scaledJob('new'), release]),
    'allowed.json': list([...cluster, scaledJob('new'), allowed]),
    'apps/job.yaml': text('old'),
  });
  const plan = (state, ...flags) => runtimefit(['plan', '--state', state, '--retire-class', 'old', ...flags], { cwd });
  const saved = () => readFileSync(join(cwd, 'apps/job.yaml'), 'utf8');
  const [plain, unread, accepted, dryRun, mistyped] = await Promise.all([
    plan('live.json'),
    plan('unread.json'),
    plan('allowed.json'),
    plan('live.json', '--fix-dry-run', 'apps'),
    plan('allowed.json', '--fix', 'absent'),
  ]);
  t.match(plain, { code: 1, stdout: 'edit ScaledJob shop/web' });
  t.match(unread, {
    code: 2,
    stderr: /skipped .*HelmRelease \(1\).*HelmRelease shop\/web makes pods that are not in the plan/s,
  });
  t.equal(accepted.code, 0);
  t.match(mistyped, { code: 2, stderr: 'error: absent' });
  t.match(dryRun, { stderr: '1 workload' });
  t.equal(saved(), text('old'), 'a dry run writes nothing');
  await must('git', ['apply', '--check', '-'], { cwd, input: dryRun.stdout });
  for (const run of ['first', 'second']) {
    t.match(await plan('live.json', '--fix', 'apps'), { code: 0, stdout: 'Fix: Apply apps/job.yaml.' }, run);
    t.equal(saved(), text('new'), run);
  }
});
