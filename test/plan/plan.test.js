import fc from 'fast-check';
import t from 'tap';
import { parseChange } from '#dist/plan/change.js';
import { editsFor } from '#dist/plan/field-change.js';
import { applyChange } from '#dist/plan/fleet.js';
import { assess } from '#dist/plan/assess.js';
import { exitCodeOf, makePlan } from '#dist/plan/plan.js';
import { Workloads } from '#dist/gather/cluster/workloads.js';
import { CLASSES, FLEET, IMAGES, nodesOf, objectOf, runsOn } from '../support/fleet.js';
import { contextOf, patched } from '../support/judge.js';
import * as make from '../support/objects.js';
import { runtimefit, tempFolder } from '../support/process.js';
import { holds } from '../support/property.js';

const { BUILD, BUILDS, OS, PLACEMENT, PROCESS, affinity, inNamespace, list, node, pod, runtimeClass, workload } = make;
const HOST = 'registry.example.com';
const NODES = ['linux', 2019, 2022].flatMap(nodesOf);
const UPGRADE = { retire: ['ltsc2019'], add: ['ltsc2025'] };
const WINDOWS = { [OS]: 'windows' };
const OLD = { ...WINDOWS, [BUILD]: BUILDS[2019] };

const variantOf = (system) =>
  system === 'linux'
    ? { os: 'linux', architecture: 'amd64' }
    : { os: 'windows', architecture: 'amd64', osVersion: BUILDS[system] };
const images = Object.fromEntries(
  Object.entries(IMAGES).map(([name, systems]) => [
    `${HOST}/shop/${name.toLowerCase()}:1`,
    { found: true, variants: systems.map(variantOf) },
  ]),
);

function fleetOf(flags, state, config) {
  const context = contextOf({ state, images, config });
  return applyChange(parseChange(flags, context.config.windows.releases), context);
}

function podOf(entry) {
  const { spec } = objectOf({ ...entry, kind: 'Deployment' }, HOST).spec.template;
  return { metadata: entry.kind === 'DaemonSet' ? { ownerReferences: [{ kind: 'DaemonSet' }] } : {}, spec };
}

const assessment = (object, fleet) =>
  assess({ pod: object, locate: (path) => path, hasPodsOnRetired: false, hosts: () => [] }, fleet, new Map());

/** Plans from a file, with no registry. */
async function plan(flags, objects) {
  const notes = [];
  const { config } = contextOf();
  const workloads = await Workloads.open({ state: [tempFolder({ 's.json': list(objects) })] }, notes, () => {});
  return makePlan(parseChange(flags, config.windows.releases), workloads, { config }, notes);
}
const verdictsOf = ({ workloads }) => workloads.map(({ kind, name, verdict }) => `${verdict} ${kind} ${name}`);

await t.test('each of the forty workloads gets its verdict', async (t) => {
  const fleet = fleetOf(UPGRADE, [...NODES, ...CLASSES]);
  for (const entry of FLEET) t.equal(assessment(podOf(entry), fleet).verdict, entry.verdict, entry.name);
});

await t.test('verdicts and fixes hold for any mix of image, selector and affinity', async (t) => {
  const builds = fc.subarray(
    [2019, 2022, 2025].map((year) => BUILDS[year]),
    { minLength: 1 },
  );
  const entries = fc.record({
    images: fc.array(fc.constantFrom(...Object.keys(IMAGES)), { minLength: 1, maxLength: 2 }),
    spec: fc.record({
      nodeSelector: fc.constantFrom({}, WINDOWS, OLD, { pool: 'front' }, { [BUILD]: BUILDS[2022], pool: 'back' }),
      tolerations: fc.constantFrom([], [{ operator: 'Exists' }]),
      affinity: fc.option(
        fc
          .tuple(fc.constantFrom('In', 'NotIn'), builds)
          .map(([operator, values]) => affinity([[BUILD, operator, ...values]])),
        { nil: undefined },
      ),
    }),
  });
  /** The systems that a pod can land on, worked out apart from the product. */
  const landing = ({ spec }, systems) =>
    systems.filter((system) =>
      nodesOf(system).some(({ metadata: { labels }, spec: { taints } }) => {
        const [term] =
          spec.affinity?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms ?? [];
        const meets = ({ key, operator, values }) => values.includes(labels[key]) === (operator === 'In');
        const isSelected = Object.entries(spec.nodeSelector).every(([key, value]) => labels[key] === value);
        return isSelected && (term?.matchExpressions.every(meets) ?? true) && (!taints || spec.tolerations.length > 0);
      }),
    );
  const fleet = fleetOf(UPGRADE, NODES);
  const seen = new Set();
  holds(t, 'it holds', entries, (entry) => {
    const object = podOf({ ...entry, name: 'a' });
    const { verdict, found } = assessment(object, fleet);
    const runs = (system) => runsOn(entry, system);
    const isSound = (edited) => {
      const systems = landing(edited, ['linux', 2022, 2025]);
      return systems.length > 0 && systems.every(runs);
    };
    seen.add(verdict);
    if (verdict === 'stays') return !landing(object, [2019]).some(runs);
    if (verdict === 'moves') return isSound(object);
    if (verdict === 'edit')
      return !isSound(object) && isSound(patched(object, editsFor(found.changes, object, object)));
    return verdict === 'rebuild' && !runs(2022) && !runs(2025);
  });
  t.strictSame([...seen].sort(), ['edit', 'moves', 'rebuild', 'stays']);
});

await t.test('it counts on the webhook only for what the webhook would do', async (t) => {
  const object = podOf({ ...FLEET.find(({ name }) => name === 'class-any'), images: ['skips2022'] });
  const under = (config) => assessment(object, fleetOf(UPGRADE, [...NODES, ...CLASSES], config));
  t.match(under(), { verdict: 'edit', reason: 'It can land on 10.0.20348 (2022) nodes' });
  t.match(under({ images: { registries: [HOST] } }), { verdict: 'moves', reason: 'It relies on the webhook' });
  t.equal(under({ images: { registries: [HOST] }, mode: 'audit' }).verdict, 'edit');
});

await t.test('adding nodes alone exposes a workload that cannot run on them', async (t) => {
  const fleet = fleetOf({ add: ['2025'] }, [node('w', 2019)]);
  t.match(assessment(podOf({ name: 'a', images: ['only2019'], spec: { nodeSelector: WINDOWS } }), fleet), {
    verdict: 'edit',
    fix: `Set spec.nodeSelector[${BUILD}] to "${BUILDS[2019]}".`,
  });
});

await t.test('deleting a class needs no images', async (t) => {
  const { workloads } = await plan({ retireClass: ['gvisor,old'] }, [
    node('l'),
    node('w', 2022),
    runtimeClass('gvisor', 'runsc', { nodeSelector: { [OS]: 'linux' } }),
    ...['old', 'new'].map((name) => runtimeClass(name, PROCESS, { nodeSelector: WINDOWS })),
    ...['gvisor', 'old', 'new', 'absent'].map((name) => workload('Deployment', name, name)),
  ]);
  t.match(workloads, [
    {
      verdict: 'edit',
      fix: /^Remove \S+runtimeClassName\. Set \S+ to "linux"\. .*keep the class if they need the handler "runsc"/,
    },
    { verdict: 'edit', fix: /^Set spec.template.spec.runtimeClassName to "new"\.$/ },
    { verdict: 'stays' },
    { verdict: 'unknown', reason: '"absent" was not found' },
  ]);
});

await t.test('what stored pods add to the plan', async (t) => {
  const stored = (name, [kind, owner], nodeName, { annotations, ...spec } = {}) => ({
    ...pod(name, undefined, {
      metadata: { uid: name, annotations, ownerReferences: kind && [{ kind, name: owner, controller: true }] },
      nodeName,
      ...spec,
    }),
    status: { phase: 'Running' },
  });
  const sidecar = [`${HOST}/app:1`, `${HOST}/proxy:1-ltsc2019`].map((image, name) => ({ name: `c${name}`, image }));
  const nodes = [node('l'), node('w19', 2019), node('w22', 2022)];
  const old = await plan(UPGRADE, [
    ...nodes,
    inNamespace(
      'kube-system',
      workload('DaemonSet', 'cni', undefined, { image: `${HOST}/cni:ltsc2019`, nodeSelector: OLD }),
    ),
    workload('StatefulSet', 'injected', undefined, { nodeSelector: WINDOWS }),
    stored('injected-0', ['StatefulSet', 'injected'], 'w19', { nodeSelector: WINDOWS, containers: sidecar }),
    stored('on-linux', [], 'l'),
    stored('on-2019', [], 'w19'),
    { ...stored('done', [], 'w19'), status: { phase: 'Succeeded' } },
  ]);
  t.strictSame(verdictsOf(old), [
    'rebuild StatefulSet injected',
    'rebuild DaemonSet cni',
    'stays Pod on-linux',
    'unknown Pod on-2019',
  ]);
  t.match(old.workloads[0].reason, /^Its pods differ from its template.*proxy:1-ltsc2019/);

  const nodeSelector = { ...WINDOWS, [BUILD]: BUILDS[2022] };
  const annotations = { [PLACEMENT]: JSON.stringify({ nodeSelector: { [BUILD]: BUILDS[2022] } }) };
  const newer = await plan({ retire: ['2022'], add: ['2025'] }, [
    nodes[0],
    nodes[2],
    stored('a', ['Rollout', 'placed-by-us'], 'w22', { nodeSelector, annotations }),
    stored('b', ['Rollout', 'selects'], 'w22', { nodeSelector }),
    stored('bare', [], 'w22', { nodeSelector: WINDOWS }),
  ]);
  t.strictSame(verdictsOf(newer), ['moves Rollout placed-by-us', 'edit Rollout selects', 'moves Pod bare']);
  t.match(newer.workloads[2].fix, 'Create the pod again');
});

await t.test('a fix that the webhook would deny is not offered', async (t) => {
  const state = [
    node('resting', 'linux', { labels: { pool: 'resting' }, cordoned: true }),
    node('working', 'linux', { labels: { pool: 'working' } }),
    runtimeClass('old', 'runsc'),
    ...['resting', 'working'].map((name) => runtimeClass(name, 'runsc', { nodeSelector: { pool: name } })),
  ];
  const object = podOf({ name: 'a', images: ['linux'], spec: { runtimeClassName: 'old' } });
  const fixUnder = (config) => assessment(object, fleetOf({ retireClass: ['old'] }, state, config)).fix;
  t.equal(fixUnder(), 'Set spec.runtimeClassName to "resting".');
  t.equal(fixUnder({ rules: { 'pod-no-nodes': 'deny' } }), 'Set spec.runtimeClassName to "working".');
});

await t.test('where its pods run shows what an unread image can do, and never what it cannot', async (t) => {
  const running = { phase: 'Running', containerStatuses: [{ state: { running: {} } }] };
  const crashing = { phase: 'Running', containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] };
  for (const { name, status, others = [], verdict } of [
    { name: 'what runs on 2022 runs on 2025', status: running, verdict: 'moves' },
    { name: 'it may run on 2019 too', status: running, others: [node('w19', 2019)], verdict: 'unknown' },
    { name: 'a Pending pod proves nothing', status: { phase: 'Pending' }, verdict: 'unknown' },
    { name: 'a crashing pod proves nothing', status: crashing, verdict: 'unknown' },
  ]) {
    const bound = { ...pod('p', undefined, { nodeName: 'w22', nodeSelector: WINDOWS }), status };
    const planned = await plan({ retire: ['2022'], add: ['2025'] }, [node('w22', 2022), ...others, bound]);
    t.strictSame(verdictsOf(planned), [`${verdict} Pod p`], name);
  }
});

await t.test('the exit code', async (t) => {
  const codeOf = (verdicts, errors = []) => exitCodeOf({ workloads: verdicts.map((verdict) => ({ verdict })), errors });
  t.strictSame(
    [['stays', 'moves'], ['unknown', 'edit'], ['rebuild'], ['moves', 'unknown']].map((verdicts) => codeOf(verdicts)),
    [0, 1, 1, 2],
  );
  t.equal(codeOf(['stays'], [{ message: 'RBAC hides pods' }]), 2);
});

await t.test('a change that cannot be planned', async (t) => {
  const web = workload('Deployment', 'web');
  for (const [flags, objects, message] of [
    [{}, [...NODES, web], 'say what changes'],
    [{ retire: ['ltsc19'] }, [...NODES, web], '--retire: "ltsc19" is not a Windows version'],
    [{ retire: ['2019'], add: ['1809'] }, [...NODES, web], 'is given to both'],
    [
      { retire: ['2016'] },
      [...NODES, web],
      'no node or pool has 10.0.14393 (2016). The cluster has 10.0.17763 (2019), 10.0.20348',
    ],
    [{ retireClass: ['windows2019'] }, [...NODES, ...CLASSES, web], 'The cluster has any-windows, guest,'],
    [{ retire: ['arm64'] }, [...NODES, web], 'no node or pool has linux/arm64'],
    [{ retirePool: ['old'] }, [...NODES, web], '--retire-pool: there is no node pool "old"'],
    [{ add: ['arm64'] }, [node('w', 2022), web], 'modelled on the Linux nodes of the cluster, and it has none'],
    [{ add: ['2025'] }, [node('l'), web], 'it has none'],
    [UPGRADE, [web], 'no nodes are known'],
    [UPGRADE, NODES, '--state has no workloads'],
  ]) {
    await t.rejects(plan(flags, objects), { message }, message);
  }
});

await t.test('the formats', async (t) => {
  const state = tempFolder({
    's.json': list([
      node('w', 2019, { labels: { agentpool: 'win2019' } }),
      workload('Deployment', 'a|b\n::error', undefined, { image: `${HOST}/a:ltsc2019` }),
      workload('Deployment', 'linux', undefined, { nodeSelector: { [OS]: 'linux' } }),
    ]),
  });
  const args = ['plan', '--state', state, '--retire', 'Windows Server 2019', '--add', '2025'];
  const [text, markdown, json] = await Promise.all(
    [['--verbose'], ['-o', 'markdown'], ['-o', 'json']].map((flags) => runtimefit([...args, ...flags])),
  );
  t.match(text, {
    code: 1,
    stdout: 'rebuild Deployment a|b\\u000a::error\n',
    stderr: 'keep the labels agentpool=win2019',
  });
  t.match(text.stdout, 'stays Deployment linux');
  t.match(markdown.stdout, /\| `Deployment a\\\|b\\u000a::error` \|.*\| Note \| the new nodes/s);
  t.notMatch(markdown.stdout, 'Deployment linux');
  const reason = 'The change takes away nothing that it needs.';
  t.strictSame(JSON.parse(json.stdout).workloads[1], {
    kind: 'Deployment',
    namespace: null,
    name: 'linux',
    verdict: 'stays',
    reason,
    fix: null,
    edits: null,
    creates: null,
  });
});
