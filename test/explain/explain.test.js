import t from 'tap';
import { rules } from '#dist/index.js';
import { judge, verdicts } from '../support/judge.js';
import { BUILD, BUILDS, OS, PLACEMENT, PROCESS, list, node, pod, runtimeClass, workload } from '../support/objects.js';
import { runtimefit, tempFile, tempFolder } from '../support/process.js';

const EXAMPLES = ['--state', 'examples/cluster', '--state', 'examples/accepted'];

async function explain(subject, objects) {
  const state = tempFolder({ 'state.json': list(objects) });
  return JSON.parse((await runtimefit(['explain', subject, '--state', state, '-o', 'json'])).stdout);
}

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
