import t from 'tap';
import { fieldOf, rules } from '#dist/index.js';
import { mutate, validate } from '#dist/policy/decide.js';
import { contextOf, judge, verdicts } from '../support/judge.js';
import { BUILD, BUILDS, DIGEST, HYPERV, OS, PROCESS } from '../support/objects.js';
import { affinity, imageSet, namespace, node, pod, pool, runtimeClass, workload } from '../support/objects.js';

const linux = (name, handlers, more) => node(name, 'linux', { handlers, ...more });
const windows = (name, release = 2022, more) => node(name, release, { handlers: [PROCESS], ...more });
const selecting = (build) => ({ nodeSelector: { [BUILD]: build } });
const alpha = (fields) => ({ ...runtimeClass('a'), handler: undefined, apiVersion: 'node.k8s.io/v1alpha1', ...fields });
const setOf = (pinnedImages) => ({ ...imageSet('s', []), spec: { pinnedImages } });
const pinned = (name) => imageSet('s', [`${name}@${DIGEST}`]);
const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const variant = (os, osVersion, size = 1) => ({
  digest: DIGEST,
  os,
  architecture: 'amd64',
  osVersion,
  layers: [{ digest: 'layer', size }],
});
const found = (...variants) => ({ found: true, digest: DIGEST, variants });

const TAINT = { key: 'os', value: 'windows', effect: 'NoSchedule' };
const DECLARED = runtimeClass('w', PROCESS, { build: '2022' });
const HINTED = runtimeClass('windows-2022');
const GUEST = runtimeClass('guest', `${HYPERV}-20348`);
const HOST_PROCESS = { securityContext: { windowsOptions: { hostProcess: true } }, hostNetwork: true };
const WORKER = (disk) => linux('n', undefined, { disk, labels: { 'node-role.kubernetes.io/worker': '' } });
const APP = `quay.io/a/b@${DIGEST}`;

// Each row: the object; the setting; the action of its one finding, or nothing for none at all; and part of its text.
// prettier-ignore
const TABLE = {
  'handler-invalid': [
    [runtimeClass('a', 'Runhcs_Process'), {}, 'deny', 'handler: "Runhcs_Process" cannot name a handler, which is at most 63 lower-case letters, digits and inner "-". Use "runhcs-wcow-process"'],
    [runtimeClass('a', 'io.containerd.runsc.v1'), {}, 'deny', 'Use "runsc"'],
    [runtimeClass('a', '/usr/bin/containerd-shim-kata-v2'), {}, 'deny', 'Use "kata"'],
    [runtimeClass('a', 'runc '), {}, 'deny', 'Use "runc"'],
    [runtimeClass('a', 'a'.repeat(64)), {}, 'deny', 'Use a name such as "runc"'],
    [runtimeClass('a', '{{ .Values.handler }}'), {}, 'deny', 'unrendered template'],
    [runtimeClass('a', 7), {}, 'deny', 'must be text, not 7'],
    [runtimeClass('windows', null), {}, 'deny', 'as in "handler: runhcs-wcow-process"'],
    [{ ...runtimeClass('a', null), spec: { handler: 'runc' } }, {}, 'deny', 'spec.handler: is not read in this API version. Move "runc" to a top-level "handler"'],
    [alpha({ spec: { runtimeHandler: 'Kata' } }), {}, 'deny', 'spec.runtimeHandler: "Kata"'],
    [alpha({ handler: 'kata' }), {}, 'deny', 'to spec.runtimeHandler'],
    [alpha({ spec: { runtimeHandler: '' } }), {}],
    [{ ...runtimeClass('a', 'B'), apiVersion: 'node.k8s.io/v1beta1' }, {}, 'deny', 'Use "b"'],
    [runtimeClass('a', 'a'.repeat(63)), {}],
  ],
  'handler-changed': [
    [runtimeClass('a', 'crun'), { old: runtimeClass('a', 'runc') }, 'deny', 'cannot change from "runc" to "crun". Delete the class'],
    [runtimeClass('a', 'runc'), { old: runtimeClass('a', 'runc') }],
  ],
  'handler-not-allowed': [
    [runtimeClass('a', 'runsc'), { config: { handlers: { allowed: ['runc', 'kata*'] } } }, 'deny', 'Use one of runc, kata*'],
    [runtimeClass('a', 'runc'), { config: { handlers: { allowed: [] } } }, 'deny', 'Have it added to handlers.allowed'],
    [runtimeClass('a', 'kata-qemu'), { config: { handlers: { allowed: ['runc', 'kata*'] } } }],
    [runtimeClass('a', 'runxc'), { config: { handlers: { allowed: ['run.c'] } } }, 'deny', 'is not allowed'],
  ],
  'handler-typo': [
    [runtimeClass('a', 'runhcs-wcow-proces'), { state: [windows('w')] }, 'deny', 'Use "runhcs-wcow-process"'],
    [runtimeClass('a', 'ktaa'), { state: [linux('l', ['kata'])] }, 'deny', 'Use "kata"'],
    [runtimeClass('a', 'runhcs-wcow-proces'), {}],
    [runtimeClass('a', 'runhcs-wcow-proces'), { state: [windows('w'), node('silent', 2022)] }],
  ],
  'handler-unknown': [
    [runtimeClass('a', 'runsc'), { state: [linux('l', ['runc'])] }, 'warn', 'the nearest is "runc"'],
    [runtimeClass('a', 'kata-v3'), { state: [linux('l', ['kata-v2'])] }, 'warn', 'the nearest is "kata-v2"'],
    [runtimeClass('a', 'ktaa'), { state: [linux('l', ['kata'])], old: runtimeClass('a', 'ktaa') }, 'warn', '"ktaa"'],
    [runtimeClass('a'), { state: [linux('k3s', [PROCESS]), windows('w', 2022, { handlers: [HYPERV] })] }, 'warn', 'the 1 node'],
    [pod('p', 'g'), { state: [runtimeClass('g', 'runsc'), linux('l', ['runc'])] }, 'warn', 'spec.runtimeClassName: the handler "runsc"'],
    [runtimeClass('a', 'runsc'), { state: [linux('l', ['runc'])], config: { rules: { 'handler-unknown': 'deny' } } }, 'deny', '"runsc"'],
    [runtimeClass('a', 'runsc'), { state: [linux('l', ['runc'])], config: { rules: { 'handler-unknown': 'off' } } }],
    [runtimeClass('a', 'runsc'), { state: [linux('l')] }],
  ],
  'handler-uneven': [
    [runtimeClass('a', 'kata'), { state: [linux('has', ['kata']), ...numbered(5, (n) => linux(`l${n}`, ['runc']))] }, 'warn', '5 of the 6 nodes that it fits, for lack of the handler "kata": l0, l1, l2 and 2 more'],
    [runtimeClass('a', 'kata', { nodeSelector: { k: 'y' } }), { state: [linux('has', ['kata'], { labels: { k: 'y' } }), linux('l', ['runc'])] }],
  ],
  'handler-suspect': [
    [runtimeClass('windows-2022', 'docker'), {}, 'warn', 'containerd\'s is "runhcs-wcow-process"'],
    [runtimeClass('windows-2022', 'windows'), {}, 'warn', '"windows" is not known'],
    [runtimeClass('windows-2022', 'mine'), { config: { windows: { handlers: { mine: {} } } } }],
    [runtimeClass('windows-2022', 'mine'), { state: [windows('w', 2022, { handlers: ['mine'] })] }],
    [runtimeClass('win-builder', 'runc'), { state: [linux('l', ['runc'])] }],
  ],
  'windows-build-invalid': [
    [runtimeClass('a', PROCESS, selecting('1809')), {}, 'deny', 'no kubelet sets "1809", so it matches no node. Use "10.0.17763"'],
    [runtimeClass('a', PROCESS, selecting(1809)), {}, 'deny', 'Use "10.0.17763"'],
    [runtimeClass('a', PROCESS, selecting('10.0.17763.805')), {}, 'deny', 'Use "10.0.17763"'],
    [runtimeClass('a', PROCESS, selecting('1809')), { state: [windows('w', '1809')] }, 'warn', 'labelled by hand'],
    [runtimeClass('a', PROCESS, { build: 'newest' }), {}, 'deny', 'names no Windows release'],
    [runtimeClass('a', PROCESS, { isolation: 'vm' }), {}, 'deny', 'Use "process" or "hyperv"'],
    [pod('p', 'w', selecting('ltsc2022')), { state: [DECLARED] }, 'deny', 'Use "10.0.20348"'],
    [pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022']]) }), { state: [DECLARED] }, 'deny', 'matchExpressions[0].values'],
    [pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022', BUILDS[2022]]]) }), { state: [DECLARED] }, 'warn', '"ltsc2022"'],
    [pod('p', 'w', { affinity: affinity([[BUILD, 'Gt', '17763']]) }), { state: [DECLARED] }, 'deny', 'Gt compares integers'],
    [runtimeClass('a', PROCESS, selecting('10.0.27999')), {}],
  ],
  'class-contradiction': [
    [runtimeClass('a', PROCESS, { nodeSelector: { [OS]: 'linux' } }), {}, 'deny', 'Use "windows"'],
    [runtimeClass('a', PROCESS, { build: '2019', ...selecting(BUILDS[2022]) }), {}, 'deny', 'Select "10.0.17763"'],
    [runtimeClass('a', `${HYPERV}-20348`, selecting(BUILDS[2019])), {}, 'warn', 'cannot run the 10.0.20348 (2022) containers'],
    [runtimeClass('a', `${HYPERV}-17763`, selecting(BUILDS[2022])), {}],
    [runtimeClass('a', PROCESS, { build: '2022', ...selecting(BUILDS[2025]) }), {}],
  ],
  'class-name-mismatch': [
    [runtimeClass('windows-2019', PROCESS, selecting(BUILDS[2022])), {}, 'warn', 'Select "10.0.17763", or rename the class'],
    [runtimeClass('windows-2019', PROCESS, selecting(BUILDS[2022])), { config: { rules: { 'class-name-mismatch': 'deny' } } }, 'warn', 'rename'],
    [runtimeClass('windows-2019', HYPERV, selecting(BUILDS[2022])), {}],
  ],
  'class-no-nodes': [
    [runtimeClass('a', 'runc', { nodeSelector: { gpu: 'yes' } }), { state: [linux('l')] }, 'warn', 'no node is labelled gpu=yes'],
    [HINTED, { state: [windows('w', 2022, { taints: [TAINT] })] }, 'warn', 'tainted (os=windows:NoSchedule)'],
    [runtimeClass('a', PROCESS, { tolerations: [TAINT] }), { state: [windows('w', 2022, { taints: [TAINT] })] }],
    [HINTED, { state: [windows('w', 2022, { taints: [{ ...TAINT, key: 'node.kubernetes.io/os' }, { ...TAINT, key: 'node.kubernetes.io/not-ready' }] })] }],
  ],
  'class-mixed-os': [
    [runtimeClass('gvisor', 'runsc'), { state: [linux('l'), node('w', 2022)] }, 'warn', '1 Windows node (w)'],
    [runtimeClass('gvisor', 'runsc'), { state: [linux('l'), node('w', 2022, { taints: [TAINT] })] }],
  ],
  'image-not-pinned': [
    [imageSet('s', ['quay.io/acme/app:1.4']), {}, 'deny', 'spec.pinnedImages[0].name: "quay.io/acme/app:1.4" names a tag, which can move. Use quay.io/acme/app@sha256:<digest>; `runtimefit pin` finds it'],
    [imageSet('s', ['nginx']), {}, 'deny', 'has no digest. Use docker.io/library/nginx@sha256:<digest>'],
    [imageSet('s', [`quay.io/a/b@${DIGEST.toUpperCase()}`]), {}, 'deny', '64 lower-case hex digits'],
    [imageSet('s', [APP.slice(0, -1)]), {}, 'deny', '64 lower-case hex digits'],
    [pinned('registry.example.com:5000/team/app'), {}],
  ],
  'image-invalid': [
    [pinned('quay.io/A/B'), {}, 'deny', 'Write it in lower case'],
    [pinned('quay.io/'), {}, 'deny', 'has no repository'],
    [pinned('quay.io//b'), {}, 'deny', 'Remove the extra "/"'],
    [pinned('https://quay.io/a/b'), {}, 'deny', 'Remove https://'],
    [pinned('team/app'), {}, 'deny', 'as in docker.io/team/app'],
  ],
  'image-unsupported': [
    [pinned('quay.io/a/b:1.4'), {}, 'deny', 'has both a tag and a digest. Remove ":1.4"'],
    [pinned('quay.io/a/b/c'), {}, 'deny', 'nested namespaces'],
    [pinned('localhost:5000/a'), {}, 'deny', 'a host without a dot'],
    [pinned(`${'h'.repeat(200)}.io/${'r'.repeat(200)}`), {}, 'deny', 'over 447 characters'],
  ],
  'image-list': [
    [setOf([]), {}, 'deny', 'has no entry'],
    [setOf('a'), {}, 'deny', 'must be a list, not "a"'],
    [setOf([APP]), {}, 'deny', 'spec.pinnedImages[0]: must be an object'],
    [setOf([{ image: APP }]), {}, 'deny', 'unknown key "image"'],
    [imageSet('s', [APP, APP]), {}, 'deny', 'is already entry 0'],
    [imageSet('s', numbered(501, (n) => `quay.io/a/b${n}@${DIGEST}`)), {}, 'deny', 'has 501 entries, and the limit is 500'],
    [imageSet('s', numbered(500, (n) => `quay.io/a/b${n}@${DIGEST}`)), {}],
  ],
  'set-no-pool': [
    [imageSet('s', [APP], 'wroker'), { state: [pool('worker'), pool('master')] }, 'warn', 'to one of master, worker'],
    [imageSet('s', [APP]), { state: [pool('worker')] }],
    [imageSet('s', [APP], 'wroker'), {}],
  ],
  'pool-set-invalid': [
    [pool('p', ['a_b']), {}, 'deny', '"a_b" cannot name a PinnedImageSet'],
    [pool('p', ['a', 'a']), {}, 'deny', 'is already entry 0'],
    [pool('p', numbered(101, (n) => `s${n}`)), {}, 'deny', 'the limit is 100'],
    [pool('p'), {}],
  ],
  'pool-set-ignored': [
    [pool('worker', ['gone']), { state: [imageSet('s', [APP])] }, 'warn', 'there is no PinnedImageSet "gone"'],
    [pool('master', ['s']), { state: [imageSet('s', [APP])] }, 'warn', 'would drop "s"'],
    [pool('worker', ['s']), { state: [imageSet('s', [APP])] }],
    [pool('worker', ['gone']), {}],
  ],
  'pod-os-conflict': [
    [pod('p', 'w', { os: { name: 'linux' } }), { state: [DECLARED] }, 'deny', 'spec.os.name: is "linux", but the class "w" needs "windows"'],
    [pod('p', 'w', { nodeSelector: { [OS]: 'linux' } }), { state: [DECLARED] }, 'deny', 'Use "windows", or another class'],
    [pod('p', 'w', { affinity: affinity([[OS, 'NotIn', 'windows']]) }), { state: [DECLARED] }, 'deny', 'Allow "windows"'],
    [pod('p', 'win-builder', { os: { name: 'linux' } }), { state: [runtimeClass('win-builder', 'runc')] }, 'warn', 'seems to need'],
    [pod('p', 'w', { nodeName: 'l' }), { state: [DECLARED, linux('l')] }, 'warn', 'spec.nodeName: "l" runs "linux"'],
    [pod('p', 'w', { affinity: affinity([[OS, 'In', 'linux']], [[OS, 'In', 'windows']]) }), { state: [DECLARED] }],
  ],
  'pod-build-conflict': [
    [pod('p', 'w', selecting(BUILDS[2019])), { state: [DECLARED] }, 'deny', '10.0.17763 (2019) cannot run the 10.0.20348 (2022) containers of the class "w". Select "10.0.20348"'],
    [pod('p', 'w', { nodeName: 'old' }), { state: [DECLARED, windows('old', 2019)] }, 'deny', 'spec.nodeName: "old" at 10.0.17763'],
    [pod('p', 'windows-2022', selecting(BUILDS[2019])), { state: [HINTED] }, 'warn', 'cannot run'],
    [pod('p', 'guest', selecting(BUILDS[2019])), { state: [GUEST] }, 'warn', 'cannot run'],
    [pod('p', 'w', { ...selecting(BUILDS[2019]), image: 'app:ltsc2019' }), { state: [DECLARED] }, 'warn', 'cannot run'],
    [workload('CronJob', 'c', 'w', selecting(BUILDS[2019])), { state: [DECLARED] }, 'warn', 'spec.jobTemplate.spec.template.spec.nodeSelector[node.kubernetes.io/windows-build]'],
    [pod('p', 'w', selecting(BUILDS[2025])), { state: [DECLARED] }],
    [pod('p', 'w', selecting(BUILDS[2025])), { state: [runtimeClass('w', PROCESS, selecting(BUILDS[2022]))] }, 'deny', 'the class selects "10.0.20348", so the API server refuses the pod'],
    [pod('p', 'w', { ...selecting(BUILDS[2019]), metadata: { annotations: { 'kubernetes.io/config.mirror': 'x' } } }), { state: [DECLARED] }, 'warn', 'cannot run'],
    [pod('p', 'w', { ...selecting(BUILDS[2019]), ...HOST_PROCESS }), { state: [DECLARED] }],
  ],
  'pod-no-nodes': [
    [pod('p', 'w'), { state: [DECLARED, windows('old', 2019)] }, 'warn', 'can run 10.0.20348 (2022), so it stays Pending; nodes have 10.0.17763'],
    [pod('p', 'windows-2022'), { state: [HINTED, windows('old', 2019)] }, 'warn', 'annotate the class with runtimefit.dev/windows-build'],
    [pod('p', 'w'), { state: [DECLARED, windows('w', 2022, { taints: [TAINT] })] }, 'warn', 'tainted os=windows:NoSchedule'],
    [pod('p', 'w'), { state: [DECLARED] }],
    [pod('p', 'w'), { state: [DECLARED, windows('w', 2022, { taints: [{ ...TAINT, effect: 'PreferNoSchedule' }] })] }],
    [pod('p', 'w', { tolerations: [{ ...TAINT, value: 'other' }] }), { state: [DECLARED, windows('w', 2022, { taints: [TAINT] })] }, 'warn', 'tainted os=windows:NoSchedule'],
  ],
  'image-tag-mismatch': [
    [pod('p', 'w', { image: 'app:1-ltsc2019' }), { state: [DECLARED] }, 'warn', 'is tagged for 10.0.17763 (2019), which 10.0.20348 (2022) cannot run'],
    [pod('p', 'w', { initContainers: [{ name: 'i', image: 'example.com/windows/nanoserver:1809' }] }), { state: [DECLARED] }, 'warn', 'spec.initContainers[0].image'],
    [pod('p', 'w', { image: 'example.com/mssql/server:2019-latest' }), { state: [DECLARED] }],
    [pod('p', 'w', { image: 'app:ltsc2019', ...HOST_PROCESS }), { state: [DECLARED] }],
  ],
  'daemonset-unselected': [
    [workload('DaemonSet', 'd', 'w'), { state: [DECLARED] }, 'warn', 'Add nodeSelector: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}'],
    [workload('DaemonSet', 'd', 't'), { state: [runtimeClass('t', 'runc', { tolerations: [TAINT] })] }, 'warn', 'Add tolerations: [{key: os, operator: Equal, value: windows, effect: NoSchedule}]'],
    [workload('DaemonSet', 'd', 'guest', { nodeSelector: { [OS]: 'windows' } }), { state: [GUEST] }, 'warn', 'values: [10.0.20348, 10.0.25398, 10.0.26100]'],
    [workload('DaemonSet', 'd', 'w', { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[2022] } }), { state: [DECLARED] }],
  ],
  'image-platform': [
    [pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED, runtimeClass('windows-2019')], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } }, 'warn', 'built only for windows/amd64 10.0.17763 (2019), so it cannot start under "w". Use the class "windows-2019"'],
    [pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED], images: { 'app:v3': found(variant('linux')) } }, 'warn', 'Rebuild it for windows 10.0.20348 (2022)'],
    [pod('p', 'w', { image: 'app:v3', ...HOST_PROCESS }), { state: [DECLARED], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } }],
    [pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED], images: { 'app:v3': found(variant('windows', undefined)) } }],
  ],
  'image-missing': [
    [imageSet('s', [APP]), { images: { [APP]: { found: false } } }, 'warn', 'the registry does not have'],
    [imageSet('s', [APP]), { images: {} }],
  ],
  'pool-disk': [
    [imageSet('s', [APP]), { state: [pool('worker'), WORKER('20Gi')], images: { [APP]: found(variant('linux', undefined, 2 * 2 ** 30)) } }, 'warn', 'needs 4.0 GiB unpacked, too much for 1 of 1 nodes'],
    [imageSet('s', [APP]), { state: [pool('worker'), WORKER('20Gi')], images: { [APP]: found(variant('linux', undefined, 2 * 2 ** 30 - 1)) } }],
  ],
};

for (const [rule, rows] of Object.entries(TABLE)) {
  await t.test(rule, async (t) => {
    for (const [index, [object, setting, action, text]] of rows.entries()) {
      const decision = judge(object, setting);
      t.strictSame(verdicts(decision), action ? [`${action} ${rule}`] : [], `row ${index}`);
      if (!action) continue;
      const line = decision.findings
        .map(({ path, message }) => `${fieldOf(path)}: ${message} (runtimefit/${rule})`)
        .join();
      t.match(line, text);
      // An affinity to paste is longer than that by itself.
      if (action === 'warn' && !line.includes('Add affinity'))
        t.ok(line.length <= 280, `a warning stays near 256 characters: ${line}`);
    }
  });
}

await t.test('pod-unpatched', async (t) => {
  const context = contextOf({ state: [DECLARED] });
  t.strictSame(verdicts(validate({ object: pod('p', 'w') }, context)), ['warn pod-unpatched']);
  t.strictSame(verdicts(validate({ object: workload('Deployment', 'd', 'w') }, context)), []);
});

await t.test('every rule is tested here', async (t) => {
  t.strictSame(rules.map(({ id }) => id).sort(), [...Object.keys(TABLE), 'pod-unpatched'].sort());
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
    pod('p', 'w', { ...faulty, metadata: { namespace: 'kube-system' } }),
    workload('Deployment', 'd', 'w', { ...faulty, metadata: { labels: ignore } }),
  ]) {
    t.strictSame(judge(object, { state }), { allowed: true, findings: [], patch: [] });
  }
});
