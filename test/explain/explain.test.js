import t from 'tap';
import { explanationText } from '#dist/cli/explain/text.js';
import { explanationOf } from '#dist/explain/explanation.js';
import { rules } from '#dist/index.js';
import { manifestOf } from '../support/facts.js';
import { contextOf, judge, verdicts } from '../support/judge.js';
import { nodePool } from '../support/karpenter.js';
import * as make from '../support/objects.js';
import { runtimefit, tempFile, tempFolder } from '../support/process.js';
import { standIn } from '../support/registry.js';

const { ARCH, BUILD, BUILDS, OS, PLACEMENT, PROCESS, list, node, pod, runtimeClass, workload } = make;
const EXAMPLES = ['--state', 'examples/cluster', '--state', 'examples/accepted'];

async function explain(subject, objects) {
  const state = tempFolder({ 'state.json': list(objects) });
  return JSON.parse((await runtimefit(['explain', subject, '--state', state, '-o', 'json'])).stdout);
}

const explained = (object, setting) => explanationOf(object.kind, object, contextOf({ caller: 'audit', ...setting }));

await t.test('a workload, by any name that kubectl takes', async (t) => {
  for (const words of [['deployment/web'], ['deploy', 'web'], ['Deployments.apps/web']]) {
    const { code, stdout } = await runtimefit(['explain', ...words, ...EXAMPLES]);
    t.equal(code, 0);
    t.match(stdout, /container build +10\.0\.20348 +hinted by the class's name/);
    t.match(stdout, `/spec/nodeSelector: {${OS}: windows, ${BUILD}: 10.0.20348}`);
    t.match(stdout, /yes +windows +amd64 +10\.0\.20348 +win2022-1, win2022-2\n/);
    t.match(
      stdout,
      /no +windows +amd64 +10\.0\.17763 +win2019-1 +not labelled node.kubernetes.io\/windows-build=10.0.20348/,
    );
  }
});

await t.test('why each node does not fit, or fits and would fail', async (t) => {
  const { nodes } = await explain('pod/p', [
    runtimeClass('windows-2025'),
    pod('p', 'windows-2025'),
    node('cordoned', 2025, { cordoned: true }),
    node('old', 2022, { handlers: ['other'] }),
    node('tainted', 2025, { taints: [{ key: 'gpu', effect: 'NoSchedule' }] }),
  ]);
  t.strictSame(
    nodes.map(({ examples, fits, reasons }) => [examples[0], fits, ...reasons]),
    [
      ['old', true, 'cannot run 10.0.26100 (2025)', `lacks the handler ${PROCESS}`],
      ['cordoned', false, 'cordoned or not Ready'],
      ['tainted', false, 'tainted gpu:NoSchedule'],
    ],
  );
});

await t.test("a class's scheduling block leaves the webhook nothing to add or to say", async (t) => {
  const taint = { key: 'os', value: 'windows', effect: 'NoSchedule' };
  const on = (release) => ({ [OS]: 'windows', [BUILD]: BUILDS[release] });
  for (const [ofClass, nodes, expected] of [
    [runtimeClass('windows-2022'), [], { nodeSelector: on(2022) }],
    [runtimeClass('windows-2022'), [node('a', 2019), node('b', 2025)], { nodeSelector: on(2025) }],
    [
      runtimeClass('windows-2022'),
      [node('a', 2022, { taints: [taint] })],
      { nodeSelector: on(2022), tolerations: [taint] },
    ],
    [runtimeClass('a', PROCESS, { nodeSelector: { [OS]: 'linux', [BUILD]: '1809' } }), [], { nodeSelector: on(2019) }],
    [
      runtimeClass('gvisor', 'runsc'),
      [node('a', 'linux', { handlers: ['runsc'] }), node('b', 2022)],
      { nodeSelector: { [OS]: 'linux' } },
    ],
  ]) {
    const { name } = ofClass.metadata;
    const { scheduling } = await explain(`runtimeclass/${name}`, [ofClass, ...nodes]);
    t.strictSame(scheduling, expected);
    const state = [{ ...ofClass, scheduling }, ...nodes];
    t.strictSame(verdicts(judge(state[0], { state })), []);
    t.notMatch(JSON.stringify(judge(pod('p', name), { state }).patch), '/spec/');
  }
});

await t.test('each claim, and why it was kept or dropped', async (t) => {
  const arm = (more) => node('arm', 'linux', { labels: { [ARCH]: 'arm64' }, ...more });
  const images = { 'example.com/a:1': manifestOf('linux/amd64') };
  const amd64 = pod('p', undefined, { image: 'example.com/a:1' });
  const gvisor = runtimeClass('gvisor', 'runsc');
  const uneven = [gvisor, node('a', 'linux', { handlers: ['runsc'] }), node('b', 'linux', { handlers: ['runc'] })];
  const rows = [
    {
      object: amd64,
      state: [node('amd'), arm()],
      claims: ['kept os linux image met', 'kept architecture amd64 image narrows'],
      text: /kept +architecture amd64 +the manifests +The pod needs a constraint/,
    },
    {
      object: amd64,
      state: [node('amd', 'linux', { taints: [{ key: 'control-plane', effect: 'NoSchedule' }] }), arm()],
      claims: ['kept os linux image met', 'dropped architecture amd64 image no-witness'],
      text: /dropped +architecture amd64 +the manifests +It would leave the pod no node/,
    },
    {
      object: pod('p', 'windows-2025'),
      state: [runtimeClass('windows-2025'), node('l'), node('w', 2022)],
      claims: ['kept os windows handler narrows', `dropped build ${BUILDS[2025]} name no-witness`],
      text: /the class's name +It is only a hint.* runtimefit.dev\/windows-build on the class would declare it/,
    },
    {
      object: pod('p', 'gvisor'),
      state: uneven,
      claims: ['kept handler runsc nodes narrows'],
      text: /no +linux +amd64 +- +b +outside the node affinity, as it lacks the handler runsc/,
    },
    {
      object: pod('p', 'gvisor', { schedulingGates: [{ name: 'queue' }] }),
      state: uneven,
      claims: ['dropped handler runsc nodes tied'],
      text: /dropped +handler runsc +the nodes' reports +The pod has a gate/,
    },
  ];
  for (const { object, state, claims, text } of rows) {
    const config = { pods: { scope: 'all' }, images: { registries: ['example.com'] } };
    const explanation = explained(object, { state, images, config });
    const words = ({ kept, part, admits, source, reason }) =>
      [kept ? 'kept' : 'dropped', part, admits, source, reason].join(' ');
    t.strictSame(explanation.claims.map(words), claims);
    t.match(explanationText(explanation).join('\n'), text);
  }
});

await t.test('where only some nodes have the handler, the advice is what separates them', async (t) => {
  const gvisor = runtimeClass('gvisor', 'runsc');
  const having = (name, labels) => node(name, 'linux', { handlers: ['runsc'], labels });
  const lacking = node('c', 'linux', { handlers: ['runc'], labels: { pool: 'general' } });
  const rows = [
    { nodes: [having('a', { pool: 'sandbox' }), having('b', { pool: 'sandbox' }), lacking], is: { pool: 'sandbox' } },
    {
      nodes: [having('a'), having('b'), lacking],
      is: { runsc: 'true' },
      needs: 'First give the label runsc=true to the nodes that have the handler: a, b.',
    },
    { nodes: [having('a'), having('b')], is: {} },
  ];
  for (const { nodes, is, needs } of rows) {
    const { scheduling, schedulingNeeds } = explained(gvisor, { state: [gvisor, ...nodes] });
    t.strictSame([scheduling.nodeSelector, schedulingNeeds], [is, needs]);
  }
});

await t.test('a node that fails to start the pods of a class does not fit it, whatever it reports', async (t) => {
  const stuck = { ...pod('p', 'gvisor', { nodeName: 'b' }), status: { phase: 'Pending' } };
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: 'e' },
    involvedObject: { kind: 'Pod', name: 'p' },
    reason: 'FailedCreatePodSandBox',
    message: 'no runtime for "runsc" is configured',
  };
  const both = ['a', 'b'].map((name) => node(name, 'linux', { handlers: ['runsc'] }));
  const { nodes } = await explain('runtimeclass/gvisor', [runtimeClass('gvisor', 'runsc'), ...both, stuck, event]);
  t.strictSame(
    nodes.map(({ examples, runs }) => `${examples} ${runs}`),
    ['a true', 'b false'],
  );
});

await t.test('node pools stand beside the nodes, and one that cannot be understood is a note', async (t) => {
  const state = tempFolder({
    's.json': list([
      node('l'),
      pod('p', undefined, { nodeSelector: { [ARCH]: 'arm64' } }),
      nodePool('graviton', { [ARCH]: ['arm64'] }),
      nodePool('fixed', { [ARCH]: ['arm64'] }, { spec: { replicas: 1 } }),
      { ...nodePool('broken'), spec: 5 },
    ]),
  });
  const config = tempFile('c.yaml', `nodePools: [{name: declared, labels: {${OS}: linux, ${ARCH}: amd64}}]`);
  const { code, stdout, stderr } = await runtimefit(['explain', 'pod/p', '--state', state, '--config', config]);
  t.strictSame([code, stderr], [0, 'note: NodePool "broken" is left out, because it has no spec.template.spec\n']);
  t.match(stdout, /yes +linux +arm64 +- +pool graviton\n/);
  t.match(stdout, /no +linux +amd64 +- +pool declared +not labelled kubernetes.io\/arch=arm64\n/);
  t.match(stdout, /no +linux +arm64 +- +pool fixed +not sure to launch such a node\n/);
});

await t.test('every template of a custom workload', async (t) => {
  const template = (className, metadata) => ({ template: { metadata, spec: pod('p', className).spec } });
  const exempt = { labels: { 'runtimefit.dev/ignore': 'true' } };
  const state = [runtimeClass('w'), node('l'), node('w', 2022)];
  for (const head of [template(undefined), template('w', exempt)]) {
    const spec = { headGroupSpec: head, workerGroupSpecs: [template('w')] };
    const explanation = explained({ apiVersion: 'ray.io/v1', kind: 'RayCluster', spec }, { state });
    t.strictSame(
      [explanation, ...explanation.otherTemplates].map((each) => [each.template, each.patch[0]?.value]),
      [
        ['spec.headGroupSpec.template', undefined],
        ['spec.workerGroupSpecs[0].template', { [OS]: 'windows' }],
      ],
    );
    t.match(explanationText(explanation).join('\n'), /Template spec.head.*Template spec.worker.*Class w,/s);
  }
});

await t.test('where nothing places pods, a node that cannot run the pod stays open to it', async (t) => {
  const state = [runtimeClass('w'), node('l'), node('w', 2022)];
  for (const mode of ['no-webhook', 'audit']) {
    const { summary, patch, nodes, findings } = explained(workload('Job', 'j', 'w'), { state, config: { mode } });
    t.equal(summary, `The configuration has mode: ${mode}, so nothing places the pod.`);
    t.strictSame(
      [patch, findings.map(({ rule }) => rule), nodes.map(({ os, fits, runs }) => `${os} ${fits} ${runs}`)],
      [[], ['pod-unpatched'], ['windows true true', 'linux true false']],
    );
  }
});

await t.test('a mistyped tag is said to be missing, and not to be unread', async (t) => {
  const host = await standIn(t, (request, response) => response.writeHead(404).end());
  const state = tempFolder({ 's.json': list([node('l'), pod('p', undefined, { image: `${host}/web:latset` })]) });
  const { stdout } = await runtimefit(['explain', 'pod/p', '--state', state, '--registry', '--plain-http']);
  t.match(stdout, /web:latset +cannot be pulled: the registry has no such image\n/);
  t.notMatch(stdout, /not read|--registry/);
});

await t.test('a Pending or failing pod leads with its own reason', async (t) => {
  const stored = (name, className, spec, status) => ({ ...pod(name, className, spec), status });
  const uid = { uid: 'u', ownerReferences: [{ kind: 'StatefulSet', name: 'db', controller: true }] };
  const nodeSelector = { [OS]: 'windows', [BUILD]: BUILDS[2022] };
  const annotations = { [PLACEMENT]: JSON.stringify({ nodeSelector }) };
  const unscheduled = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: '0/2 nodes\u001b' };
  const crashing = {
    name: 'app',
    state: { waiting: { reason: 'CrashLoopBackOff' } },
    lastState: { terminated: { exitCode: 3, reason: 'Error' } },
  };
  const event = (name, ofUid, message) => ({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name },
    involvedObject: { kind: 'Pod', name: 'mounting', uid: ofUid },
    type: 'Warning',
    reason: 'FailedMount',
    message,
  });
  const state = tempFolder({
    's.json': list([
      node('l'),
      node('w25', 2025),
      runtimeClass('windows-2022'),
      workload('StatefulSet', 'db', 'windows-2022'),
      stored(
        'stale',
        'windows-2022',
        { metadata: { ...uid, annotations }, nodeSelector },
        { phase: 'Pending', conditions: [unscheduled] },
      ),
      stored(
        'crashing',
        undefined,
        { metadata: { uid: 'c' }, nodeName: 'l', os: { name: 'windows' } },
        { phase: 'Running', containerStatuses: [crashing] },
      ),
      stored('mounting', undefined, { metadata: { uid: 'm' }, nodeName: 'l' }, { phase: 'Pending' }),
      event('new', 'm', 'no such volume'),
      event('old', 'earlier', 'of an earlier pod'),
    ]),
  });
  const [stale, owner, failing, mounting] = await Promise.all(
    ['pod/stale', 'sts/db', 'pod/crashing', 'pod/mounting'].map(
      async (name) => (await runtimefit(['explain', name, '--state', state])).stdout,
    ),
  );
  t.match(
    stale,
    'Pod stale\n  It is Pending, and has no node.\n  The scheduler says: Unschedulable: 0/2 nodes\\u001b\n',
  );
  t.match(stale, /runtimefit\/placement-stale.*no +windows +amd64 +10\.0\.26100 +w25 +not labelled/s);
  t.match(owner, /^StatefulSet db\n {2}Its pod stale is Pending.*in the pod stale, .*placement-stale/s);
  t.match(failing, /^Pod crashing\n {2}It is failing on the node l\.\n.*app: CrashLoopBackOff\n.*Error: .* code 3/);
  t.match(failing, /no +linux +amd64 +- +l +the pod can land there, but the node does not run windows\n/);
  t.match(failing, /yes +windows +amd64 +10\.0\.26100 +w25\n/);
  t.match(mounting, 'It is Pending on the node l.\n  The kubelet says: FailedMount: no such volume\n\n');
});

await t.test('what cannot be explained', async (t) => {
  t.match((await explain('pod/p', [pod('p')])).summary, 'never sent to the webhook');
  t.match((await explain('pod/p', [pod('p', 'gone')])).summary, '"gone" was not found');
  for (const [subject, message] of [
    ['web', 'name one object as KIND/NAME'],
    ['service/web', 'cannot explain a "service". Use one of runtimeclass, pod'],
    ['pod/absent', '--state has no Pod "absent"'],
  ]) {
    t.match(await runtimefit(['explain', subject, ...EXAMPLES]), { code: 2, stderr: message });
  }
});

await t.test('rules lists each rule with the action configured', async (t) => {
  const config = tempFile('c.yaml', 'rules: {handler-typo: off}');
  const { stdout } = await runtimefit(['rules', '--config', config]);
  t.equal(stdout.trimEnd().split('\n').length, rules.length + 1);
  t.match(stdout, /\nhandler-typo +off +A new class/);
  t.match(JSON.parse((await runtimefit(['rules', '-o', 'json'])).stdout).rules[0], { id: rules[0].id, action: 'deny' });
});
