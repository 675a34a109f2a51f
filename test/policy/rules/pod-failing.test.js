import t from 'tap';
import { Evidence } from '#dist/gather/cluster/evidence.js';
import { decide, fieldOf } from '#dist/index.js';
import { contextOf, verdicts } from '../../support/judge.js';
import { NO_PLATFORM, OTHER_ERRORS, SANDBOX_ERRORS, STATUSES, eventAbout, podStatus } from '../../support/kubelet.js';
import { pod, runtimeClass } from '../../support/objects.js';
import { linux } from '../../support/rule-table.js';

const CLASSES = ['runsc', 'kata', 'nvidia'].map((name) => runtimeClass(name, name));
const stored = (className, status, { name = 'p', labels, annotations, ...spec } = {}) => ({
  ...pod(name, className, { nodeName: 'n', metadata: { namespace: 'shop', uid: name, labels, annotations }, ...spec }),
  status,
});
const stuck = (className, spec) => stored(className, STATUSES.noSandbox, spec);
const at = (minute) => `2030-01-01T00:${minute}:00Z`;
const backingOff = podStatus({ waiting: { reason: 'ImagePullBackOff', message: 'Back-off pulling image "image"' } });
const pull = (cause, minute) => [
  `Failed to pull image "image": ${cause}`,
  { reason: 'Failed', fieldPath: 'spec.containers{app}', lastTimestamp: at(minute) },
];
const mismatch = { reason: 'StartError', message: OTHER_ERRORS.windows.words };
const crashLoop = (message) => ({
  phase: 'Running',
  containerStatuses: [
    {
      name: 'app',
      state: { waiting: { reason: 'CrashLoopBackOff' } },
      lastState: { terminated: { reason: 'Error', exitCode: 255, message } },
    },
  ],
});
const { runsc, kata, nvidia } = SANDBOX_ERRORS;

/** Each event is the arguments of `eventAbout` after the pod. */
function observe(pods, events, { classes = CLASSES, nodes = [linux('n')], config } = {}) {
  const context = contextOf({ state: [...classes, ...nodes], config });
  const evidence = new Evidence(classes);
  for (const event of events) evidence.addEvent(eventAbout(pods[0], ...[event].flat()));
  return { findings: pods.flatMap((object) => evidence.observe(object, context)), context, evidence };
}

// prettier-ignore
const FAILURES = [
  ['a missing handler', stuck('runsc'), [runsc.message], `spec.runtimeClassName: the pod cannot start: the node "n" says '${runsc.words}'`],
  ['a missing shim', stuck('kata'), [kata.message], kata.words],
  ['a missing OCI runtime', stuck('nvidia'), [nvidia.message], nvidia.words],
  ['Docker', stuck('runsc'), [OTHER_ERRORS.docker.message], OTHER_ERRORS.docker.words],
  ['CRI-O', stuck('runsc'), [OTHER_ERRORS.crio.message], 'failed to find runtime handler runsc'],
  ['a kubelet that sets no sandbox condition', stored('runsc', { ...STATUSES.noSandbox, conditions: [] }), [runsc.message], runsc.words],
  ['a sandbox image for another Windows build', stuck(), [OTHER_ERRORS.windows.message], 'Set a sandbox (pause) image'],
  ['an index without the platform', stored(undefined, STATUSES.noPlatform), [], "spec.containers[0].image: the node \"n\" says 'no match for platform'"],
  ['the same, told only by an event', stored(undefined, backingOff), [pull(NO_PLATFORM, 10)], 'no match for platform'],
  ['an init container', stored(undefined, { initContainerStatuses: STATUSES.noPlatform.containerStatuses }, { initContainers: [{ name: 'first' }, { name: 'app' }] }), [], 'spec.initContainers[1].image'],
  ['a container for another Windows build', stored(undefined, podStatus({ terminated: mismatch })), [], "Use an image for the node's Windows build"],
  ['the same, between restarts', stored(undefined, { containerStatuses: [{ name: 'app', state: { waiting: {} }, lastState: { terminated: mismatch } }] }), [], 'does not match the host'],
  ['a program for another architecture', stored(undefined, crashLoop('exec /app: exec format error\n')), [], /^spec.containers\[0\].image: .* says 'exec format error'.* --registry --binaries/],
  ['the same, from a shell', stored(undefined, crashLoop('/entry.sh: 3: exec: /app: Exec format error')), [], "says 'Exec format error'"],
  ['the same words from a container that succeeded', stored(undefined, podStatus({ terminated: { exitCode: 0, message: 'skipped: exec format error' } })), []],
  ['a crash of another kind', stored(undefined, crashLoop('panic: bad date format')), []],
  ['a wrong spec.os', stored(undefined, STATUSES.wrongOs, { os: { name: 'windows' } }), [], /^spec.os.name: .* Add kubernetes.io\/os: "windows" to the nodeSelector/],
  ["a network fault that quotes the handler's name", stuck('runsc'), [OTHER_ERRORS.network.message]],
  ['an error about the handler that the class had before', stuck('kata'), [runsc.message]],
  ['an event that a later fault replaced', stuck('runsc'), [[OTHER_ERRORS.network.message, { lastTimestamp: at(20) }], [runsc.message, { lastTimestamp: at(10) }]]],
  ['a pull that now fails for another reason', stored(undefined, backingOff), [pull('401 Unauthorized', 20), pull(NO_PLATFORM, 10)]],
  ['a pod that has started since', stored('runsc', STATUSES.running), [runsc.message]],
  ['an event about an earlier pod of that name', stuck('runsc'), [[runsc.message, { involvedObject: { kind: 'Pod', namespace: 'shop', name: 'p', uid: 'earlier' } }]]],
  ['a pod that allows the rule', stuck('runsc', { annotations: { 'runtimefit.dev/allow': 'pod-failing' } }), [runsc.message]],
  ['a pod that has opted out', stuck('runsc', { labels: { 'runtimefit.dev/ignore': 'true' } }), [runsc.message]],
];

await t.test('pod-failing', async (t) => {
  for (const [name, object, events, text] of FAILURES) {
    const { findings } = observe([object], events);
    t.strictSame(verdicts({ findings }), text ? ['warn pod-failing'] : [], name);
    if (text) t.match(`${fieldOf(findings[0].path)}: ${findings[0].message}`, text, `${name}: the message`);
  }
  const config = { rules: { 'pod-failing': 'off' } };
  t.strictSame(observe([stuck('runsc')], [runsc.message], { config }).findings, [], 'it can be switched off');
});

await t.test('what pods show about the handler of their class', async (t) => {
  const running = (startTime) => stored('kata', { ...STATUSES.running, startTime }, { name: 'running' });
  const kataClass = { ...CLASSES[1], metadata: { name: 'kata', creationTimestamp: at(20) } };
  // prettier-ignore
  const rows = [
    ['no pod', [], [], [linux('n')], 'handler-unverified'],
    ['a running pod confirms it', [running(at(30))], [], [linux('n')]],
    ['a pod that is older than the class does not', [running(at(10))], [], [linux('n')], 'handler-unverified'],
    ["a running pod does not outweigh the node's own report", [running(at(30))], [], [linux('n', ['runc'])], 'handler-unknown'],
    ['a failing pod refutes the report', [stuck('kata')], [kata.message], [linux('n', ['kata'])], 'handler-unknown'],
    ['a failing pod outweighs a running one', [stuck('kata'), running(at(30))], [kata.message], [linux('n')], 'handler-unknown'],
    ['it speaks only for its own node', [stuck('kata')], [kata.message], [linux('n'), linux('other')], 'handler-uneven'],
    ['a network fault shows nothing', [stuck('kata')], [OTHER_ERRORS.network.message], [linux('n')], 'handler-unverified'],
  ];
  for (const [name, pods, events, nodes, rule] of rows) {
    const { evidence, context } = observe(pods, events, { classes: [kataClass], nodes });
    const before = decide({ object: kataClass }, context);
    t.strictSame(verdicts(decide({ object: kataClass }, evidence.inform(context))), rule ? [`warn ${rule}`] : [], name);
    t.strictSame(decide({ object: kataClass }, context), before, `${name}: the original context is unchanged`);
  }
});
