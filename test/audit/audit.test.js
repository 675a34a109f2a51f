import fc from 'fast-check';
import t from 'tap';
import { auditCluster } from '#dist/audit/audit.js';
import { explanationOf } from '#dist/explain/explanation.js';
import { parseLabelSelector } from '#dist/gather/cluster/label-selector.js';
import { Workloads } from '#dist/gather/cluster/workloads.js';
import { matchesAll } from '#dist/kube/selector.js';
import { Report } from '#dist/report/report.js';
import { contextOf } from '../support/judge.js';
import { ec2NodeClass, nodePool } from '../support/karpenter.js';
import * as make from '../support/objects.js';
import { runtimefit, tempFile, tempFolder } from '../support/process.js';
import { SEED } from '../support/property.js';

const { BUILD, BUILDS, OS, PLACEMENT, PROCESS, inNamespace, list, node, pod, runtimeClass, workload } = make;
const CLUSTER = [
  node('l', 'linux', { handlers: ['runc'] }),
  node('w19', 2019),
  node('w22', 2022, { handlers: [PROCESS] }),
  node('w22-silent', 2022),
  runtimeClass('w', PROCESS, { build: '2022' }),
  runtimeClass('plain', 'runc'),
];
const placedOn = (release) => {
  const nodeSelector = { [OS]: 'windows', [BUILD]: BUILDS[release] };
  return { nodeSelector, annotations: { [PLACEMENT]: JSON.stringify({ nodeSelector }) } };
};

/** A pod of the class `w`, as a cluster stores it. */
function stored(
  name,
  owner,
  nodeName,
  { status = { phase: 'Pending' }, annotations, labels, className = 'w', ...spec } = {},
) {
  const [kind, ownerName] = owner?.split('/') ?? [];
  const ownerReferences = owner && [{ kind, name: ownerName, controller: true }];
  const metadata = { namespace: 'shop', uid: name, annotations, labels, ownerReferences };
  return { ...pod(name, className ?? undefined, { metadata, nodeName, ...spec }), status };
}

const stateOf = (objects) => tempFolder({ 's.json': list([...CLUSTER, ...objects]) });

async function audit(objects, flags = {}, config = undefined) {
  const report = new Report();
  const workloads = await Workloads.open({ state: [stateOf(objects)], ...flags }, report.notes, () => {});
  const astray = await auditCluster(workloads, { config: contextOf({ config }).config }, report);
  const found = report.findings.filter(({ kind }) => kind !== 'RuntimeClass');
  return { report, astray, found: found.map(({ rule, name, pods }) => [rule, name, ...(pods?.names ?? [])].join(' ')) };
}

await t.test('after an outage it names the pods that were not placed', async (t) => {
  const pods = [
    stored('web-0', 'StatefulSet/web', 'w19'),
    stored('web-1', 'StatefulSet/web', 'w22'),
    stored('web-2', 'StatefulSet/web', 'w22', placedOn(2022)),
    stored('web-3', 'StatefulSet/web', undefined),
  ];
  t.strictSame((await audit(pods)).found, ['pod-build-conflict web web-0', 'pod-unpatched web web-1 web-3']);
  const rest = ['pod-build-conflict web web-0'];
  t.strictSame((await audit(pods, {}, { rules: { 'pod-unpatched': 'off' } })).found, rest);
  const allowing = inNamespace('shop', workload('StatefulSet', 'web', 'w'));
  allowing.metadata.annotations = { 'runtimefit.dev/allow': 'pod-unpatched, pod-build-conflict' };
  t.strictSame((await audit([allowing, ...pods])).found, rest, "the workload's annotation silences only the warning");
  t.strictSame((await audit([pod('manifest', 'w')])).found, [], 'a manifest has not been created yet');
});

await t.test('a stale placement, and pods without a class', async (t) => {
  const { found } = await audit([
    stored('old-0', 'StatefulSet/old', undefined, placedOn(2025)),
    stored('canary-0', 'Rollout/canary', 'l', { className: null }),
  ]);
  t.strictSame(found, ['placement-stale old old-0', 'os-unselected canary']);
});

await t.test('-o name lists only pods whose replacement could do better', async (t) => {
  const job = (name, backoffLimit) => {
    const object = inNamespace('shop', workload('Job', name, 'w'));
    return { ...object, spec: { ...object.spec, backoffLimit } };
  };
  const pinned = stored('pinned', 'ReplicaSet/pinned', 'w19');
  pinned.metadata.managedFields = [{ fieldsV1: { 'f:spec': { 'f:nodeName': {} } } }];
  const state = stateOf([
    job('retries', 1),
    job('once', 0),
    stored('astray', 'ReplicaSet/web', 'w19'),
    stored('running', 'ReplicaSet/web', 'w19', { status: { phase: 'Running' } }),
    stored('lucky', 'ReplicaSet/web', 'w22'),
    stored('classless', 'StatefulSet/db', 'l', { className: null, os: { name: 'windows' } }),
    stored('retried', 'Job/retries', 'w19'),
    stored('last-try', 'Job/once', 'w19'),
    stored('daemon', 'DaemonSet/agent', 'w19'),
    stored('bare', undefined, 'w19'),
    stored('--all', 'ReplicaSet/web', 'w19'),
    pinned,
    inNamespace('other', stored('elsewhere', 'ReplicaSet/web', 'w19')),
  ]);
  const [named, all, mixed] = await Promise.all(
    [['-n', 'shop'], ['-A'], []].map((flags) => runtimefit(['audit', '--state', state, '-o', 'name', ...flags])),
  );
  t.equal(named.stdout, 'pod/astray\npod/classless\npod/retried\n');
  t.match(named, { code: 1, stderr: 'left out 5 pods' });
  t.match(all, { code: 2, stdout: /^$/, stderr: '-o name cannot be used with -A' });
  t.match(mixed, { code: 2, stdout: /^$/, stderr: 'pods in shop, other. Choose one with -n' });
});

await t.test('the class table', async (t) => {
  const rows = (classes) => classes.map((row) => [row.class, row.build, row.withHandler, row.silent, row.fit]);
  const all = (await audit([stored('a', undefined, 'w22')])).report;
  const one = (await audit([stored('a', undefined, 'w22')], { namespace: 'shop' })).report;
  t.strictSame(rows(one.shownClasses), [['w', BUILDS[2022], 1, 1, 2]]);
  t.match(rows(all.shownClasses), [['w'], ['plain', null, 1, 0, 1]]);
  t.equal(one.classes.length, 6);
  t.strictSame([one.classes, one.findings], [all.classes, all.findings]);
});

await t.test('label selectors', async (t) => {
  const labels = new Map(Object.entries({ app: 'web', 'example.com/tier': '2', blank: '' }));
  const matches = (text) => matchesAll(parseLabelSelector(text), labels);
  for (const text of [
    '',
    'app',
    'app=web',
    ' app == web ',
    'app in (api, web),!old',
    'x!=y',
    'x notin (a,b)',
    'blank=',
    'example.com/tier>1',
  ]) {
    t.ok(matches(text), text);
  }
  for (const text of ['!app', 'app=api', 'app!=web', 'app,old', 'app notin(web)', 'example.com/tier<2'])
    t.notOk(matches(text), text);
  for (const text of ['app:web', 'app=web,', 'app in web', 'app in (a', 'a=b=c', 'app=web tier=2']) {
    t.throws(() => matches(text), /is not a label requirement/, text);
  }
  const objects = ['a', 'b'].map((app) => stored(app, undefined, 'w19', { labels: { app } }));
  t.strictSame((await audit(objects, { selector: 'app=b' })).found, ['pod-build-conflict b']);
  t.match((await audit(objects, { selector: 'app=c' })).report.notes, [{ message: 'no workload or pod was found' }]);
  const team = workload('Deployment', 'web', 'w');
  team.metadata.labels = { team: 'x' };
  t.match((await audit([team], { selector: 'team=x' })).report.notes, [{ message: 'only their templates were read' }]);
});

await t.test('judging alike pods once gives what judging each one gives', async (t) => {
  const settings = fc.tuple(
    fc.constantFrom('l', 'w19', 'w22', 'w22-silent', 'gone', undefined),
    fc.constantFrom({}, placedOn(2022), placedOn(2025), { os: { name: 'linux' } }, { image: 'example.com/a:ltsc2019' }),
    fc.constantFrom('w', 'plain', null),
    fc.constantFrom('Pending', 'Running'),
  );
  const drawn = fc.sample(settings, { seed: SEED, numRuns: 600 });
  const template = (name) =>
    inNamespace('shop', workload('StatefulSet', name, undefined, { nodeSelector: { [OS]: 'linux' } }));
  async function countsWith(ownerOf) {
    const pods = drawn.map(([nodeName, spec, className, phase], index) =>
      stored(`p${index}`, `StatefulSet/${ownerOf(index)}`, nodeName, { ...spec, className, status: { phase } }),
    );
    const { report, astray } = await audit([...pods.map((_, index) => template(ownerOf(index))), ...pods]);
    const counts = {};
    for (const { rule, pods } of report.findings) if (pods) counts[rule] = (counts[rule] ?? 0) + pods.count;
    return { counts, astray: astray.map(({ name }) => name).sort() };
  }
  const together = await countsWith(() => 'web');
  t.strictSame(together, await countsWith((index) => `web-${index}`));
  t.ok(Object.keys(together.counts).length >= 5 && together.astray.length > 0);
});

await t.test('with pod-unpatched: deny, a pod that was not placed fails the audit', async (t) => {
  const state = stateOf([stored('web-0', 'StatefulSet/web', 'w22')]);
  const config = tempFile('config.yaml', 'rules: {pod-unpatched: deny}');
  t.match(await runtimefit(['audit', '--state', state]), { code: 0, stdout: 'pod-unpatched' });
  t.match(await runtimefit(['audit', '--state', state, '--config', config]), { code: 1, stdout: 'pod-unpatched' });
});

await t.test('an outage is not blamed for a pod that needed no placement when it was created', async (t) => {
  const on = (day, object) => ({
    ...object,
    metadata: { ...object.metadata, creationTimestamp: `2026-01-0${day}T00:00:00Z` },
  });
  const linux = { className: null, os: { name: 'linux' } };
  const pods = [
    on(2, stored('before', 'StatefulSet/web', 'l', linux)),
    on(4, stored('after', 'StatefulSet/web', 'l', linux)),
    on(2, stored('waits-before', 'StatefulSet/web', undefined, linux)),
    on(4, stored('waits-after', 'StatefulSet/web', undefined, linux)),
    on(2, stored('of-class', 'StatefulSet/iis', undefined)),
  ];
  const rows = [
    {
      added: on(3, node('w22', 2022)),
      blamed: ['after', 'waits-after', 'of-class'],
      outgrown: ['waits-before'],
    },
    {
      added: nodePool('windows', { [OS]: ['windows'] }),
      blamed: ['of-class'],
      outgrown: ['waits-before', 'waits-after'],
    },
  ];
  for (const { added, ...expected } of rows) {
    const state = tempFolder({ 's.json': list([on(1, node('l')), runtimeClass('w'), added, ...pods]) });
    const { report } = await audit([], { state: [state] }, { pods: { scope: 'all' } });
    const named = (words) =>
      report.findings.filter(({ message }) => message.includes(words)).flatMap(({ pods }) => pods.names);
    t.strictSame({ blamed: named('webhook is down'), outgrown: named('newer nodes') }, expected, added.kind);
  }
});

await t.test('where nothing places pods, a workload gets the lines to add and no patch', async (t) => {
  const objects = [
    inNamespace('shop', workload('StatefulSet', 'web', 'w')),
    stored('web-0', 'StatefulSet/web', 'w22'),
    stored('operated-0', 'Database/operated', 'w22'),
  ];
  for (const mode of ['no-webhook', 'audit']) {
    const { report, found } = await audit(objects, {}, { mode });
    t.strictSame([found, report.patches], [['pod-unpatched web', 'pod-unpatched operated'], []], mode);
    t.match(report.findings.at(-1).message, /^no webhook places the pod.* Add nodeSelector/);
  }
});

await t.test('each template of a custom workload is judged and patched', async (t) => {
  const template = (className) => ({ template: { spec: pod('p', className).spec } });
  const ray = {
    apiVersion: 'ray.io/v1',
    kind: 'RayCluster',
    metadata: { name: 'ray', namespace: 'shop' },
    spec: { headGroupSpec: template('gone'), workerGroupSpecs: [template(undefined), template('w')] },
  };
  const { report, found } = await audit([ray, stored('worker', 'RayCluster/ray', 'w19')], { namespace: 'shop' });
  t.strictSame(found, ['class-missing ray', 'os-unselected ray', 'pod-build-conflict ray worker']);
  t.strictSame(
    [report.patches.map(({ kind, patch }) => [kind, patch[0].value]), report.shownClasses.map((row) => row.class)],
    [[['RayCluster', placedOn(2022).nodeSelector]], ['w']],
  );
});

await t.test('audit and explain agree on the nodes and pools that fit a class', async (t) => {
  const objects = [
    ...['a', 'b'].map((name) => node(`has-${name}`, 'linux', { handlers: ['runc', 'runsc'] })),
    node('cordoned', 'linux', { handlers: ['runsc'], cordoned: true }),
    node('silent'),
    nodePool('linux'),
    nodePool('fixed', {}, { spec: { replicas: 1 } }),
    nodePool('windows', {}, { nodeClass: 'windows' }),
    ec2NodeClass('windows', 'windows2025@latest'),
    runtimeClass('gvisor', 'runsc', { nodeSelector: { [OS]: 'linux' } }),
  ];
  for (const config of [{}, { pods: { placeByHandler: false } }, { mode: 'no-webhook' }]) {
    const { classes } = (await audit(objects, {}, config)).report;
    const context = contextOf({ state: [...CLUSTER, ...objects], config });
    const ofAudit = (name) => {
      const rows = classes.filter((row) => row.class === name);
      return [rows.reduce((sum, { fit }) => sum + fit, 0), rows.flatMap(({ pools }) => pools)];
    };
    const ofExplain = (object) => {
      const { nodes, nodePools } = explanationOf('RuntimeClass', object, context);
      const names = (rows) => [...new Set(rows.flatMap((row) => (row.fits && row.runs ? row.examples : [])))];
      return [names(nodes).length, names(nodePools)];
    };
    t.strictSame([ofAudit('gvisor'), ofExplain(objects.at(-1))], Array(2).fill([3, ['linux']]));
    t.strictSame(ofAudit('w'), ofExplain(CLUSTER[4]));
  }
  const { stdout } = await runtimefit(['audit', '--state', stateOf(objects)]);
  t.match(stdout, /\ngvisor +runsc +linux +- +3\/4, 1 unknown +3\/5, pool linux\n/);
});
