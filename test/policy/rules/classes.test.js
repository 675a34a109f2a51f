import t from 'tap';
import { ec2NodeClass, nodePool } from '../../support/karpenter.js';
import {
  ARCH,
  BUILD,
  BUILDS,
  HYPERV,
  OS,
  PROCESS,
  affinity,
  node,
  pod,
  runtimeClass,
  workload,
} from '../../support/objects.js';
import { linux, windows, selecting, TAINT, DECLARED, HINTED, testRules } from '../../support/rule-table.js';

const TERMS = '/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms';
const replace = (path, value) => [{ op: 'replace', path, value }];
const select = (holder, release) =>
  replace(`${holder}/nodeSelector/node.kubernetes.io~1windows-build`, BUILDS[release]);
const withClasses = (...names) => ({
  state: names.map((name) => runtimeClass(name, 'runc')),
  caller: 'check',
  classesFrom: 'cluster',
});
const inVersion = (apiVersion, object) => ({ ...object, apiVersion });
const GPU = runtimeClass('a', 'runc', { nodeSelector: { gpu: 'yes' } });
const gpuPool = (more) => nodePool('p', {}, { labels: { gpu: 'yes' }, ...more });
const CURRENT = { kubernetesVersion: 'v1.34.3' };

// prettier-ignore
const TABLE = {
  'windows-build-invalid': [
    { name: 'a release name as the label', object: runtimeClass('a', PROCESS, selecting('1809')), action: 'deny', message: 'no kubelet sets "1809", so it matches no node. Use "10.0.17763"', edits: select('/scheduling', 2019) },
    { name: 'a bare number', object: runtimeClass('a', PROCESS, selecting(1809)), action: 'deny', message: 'Use "10.0.17763"', edits: select('/scheduling', 2019) },
    { name: 'a revision', object: runtimeClass('a', PROCESS, selecting('10.0.17763.805')), action: 'deny', message: 'Use "10.0.17763"' },
    { name: 'a node labelled so by hand', object: runtimeClass('a', PROCESS, selecting('1809')), setting: { state: [windows('w', '1809')] }, action: 'warn', message: 'labelled by hand', edits: [] },
    { name: 'an unknown release in the annotation', object: runtimeClass('a', PROCESS, { build: 'newest' }), action: 'deny', message: 'names no Windows release' },
    { name: 'an unknown isolation', object: runtimeClass('a', PROCESS, { isolation: 'vm' }), action: 'deny', message: 'Use "process" or "hyperv"' },
    { name: "a pod's selector", object: pod('p', 'w', selecting('ltsc2022')), setting: { state: [DECLARED] }, action: 'deny', message: 'Use "10.0.20348"', edits: select('/spec', 2022) },
    { name: "a pod's affinity", object: pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022']]) }), setting: { state: [DECLARED] }, action: 'deny', message: 'matchExpressions[0].values' },
    { name: "a later value in a template's affinity", object: workload('Job', 'j', 'w', { affinity: affinity([[BUILD, 'NotIn', BUILDS[2016], 'ltsc2019']]) }), setting: { state: [DECLARED] }, action: 'warn', message: 'Use "10.0.17763"', edits: [{ op: 'replace', path: `/spec/template${TERMS}/0/matchExpressions/0/values/1`, value: BUILDS[2019] }] },
    { name: "the class's value is not the pod's to change", object: pod('p', 'a'), setting: { state: [runtimeClass('a', PROCESS, selecting('1809'))] }, action: 'deny', message: 'in the class "a"', edits: [] },
    { name: 'a value that names no release', object: runtimeClass('a', PROCESS, selecting('new')), action: 'deny', message: 'Use "10.0.<build>"', edits: [] },
    { name: 'an affinity that lists a good build too', object: pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022', BUILDS[2022]]]) }), setting: { state: [DECLARED] }, action: 'warn', message: '"ltsc2022"' },
    { name: 'Gt on the build', object: pod('p', 'w', { affinity: affinity([[BUILD, 'Gt', '17763']]) }), setting: { state: [DECLARED] }, action: 'deny', message: 'Gt compares integers', edits: [] },
    { name: 'a build that the table lacks', object: runtimeClass('a', PROCESS, selecting('10.0.27999')) },
  ],
  'class-missing': [
    { name: 'a near miss', object: pod('p', 'sandbx'), setting: withClasses('sandbox'), action: 'deny', message: 'use "sandbox"', edits: replace('/spec/runtimeClassName', 'sandbox') },
    { name: 'capitals', object: pod('p', 'GPU'), setting: withClasses('gpu'), action: 'deny', message: 'use "gpu"', edits: replace('/spec/runtimeClassName', 'gpu') },
    { name: 'a near miss of two classes', object: pod('p', 'sandbox'), setting: withClasses('sandboxa', 'sandboxb'), action: 'deny', message: 'use "sandboxa"', edits: [] },
    { name: 'a sandbox is never swapped for runc', object: pod('p', 'runsc'), setting: withClasses('runc'), action: 'deny', message: 'Create the class', edits: [] },
    { name: 'a sibling of a class', object: pod('p', 'team-b'), setting: withClasses('team-a'), action: 'deny', message: 'Create the class', edits: [] },
  ],
  'api-removed': [
    { name: 'the same fields', object: inVersion('batch/v1beta1', workload('CronJob', 'c')), setting: CURRENT, action: 'warn', message: 'Use batch/v1', edits: replace('/apiVersion', 'batch/v1') },
    { name: 'other fields', object: inVersion('apps/v1beta1', workload('Deployment', 'd')), setting: CURRENT, action: 'warn', message: 'Use apps/v1', edits: [] },
  ],
  'class-contradiction': [
    { name: 'a Windows handler that selects Linux', object: runtimeClass('a', PROCESS, { nodeSelector: { [OS]: 'linux' } }), action: 'deny', message: 'Use "windows"' },
    { name: 'a host that cannot run the declared build', object: runtimeClass('a', PROCESS, { build: '2019', ...selecting(BUILDS[2022]) }), action: 'deny', message: 'Select "10.0.17763"' },
    { name: 'a host older than the guest', object: runtimeClass('a', `${HYPERV}-20348`, selecting(BUILDS[2019])), action: 'warn', message: 'cannot run the 10.0.20348 (2022) containers' },
    { name: 'a host newer than the guest', object: runtimeClass('a', `${HYPERV}-17763`, selecting(BUILDS[2022])) },
    { name: 'a newer host that runs the declared build', object: runtimeClass('a', PROCESS, { build: '2022', ...selecting(BUILDS[2025]) }) },
  ],
  'class-name-mismatch': [
    { name: 'named for 2019 and selecting 2022', object: runtimeClass('windows-2019', PROCESS, selecting(BUILDS[2022])), action: 'warn', message: 'Select "10.0.17763", or rename the class' },
    { name: 'a name never denies', object: runtimeClass('windows-2019', PROCESS, selecting(BUILDS[2022])), setting: { config: { rules: { 'class-name-mismatch': 'deny' } } }, action: 'warn', message: 'rename' },
    { name: 'under Hyper-V', object: runtimeClass('windows-2019', HYPERV, selecting(BUILDS[2022])) },
  ],
  'class-no-nodes': [
    { name: 'a label that no node has', object: GPU, setting: { state: [linux('l'), nodePool('p')] }, action: 'warn', message: 'no node is labelled gpu=yes at present, and an autoscaler cannot see a label that an installer sets later' },
    { name: 'a pool at zero has the label', object: GPU, setting: { state: [linux('l'), gpuPool()] } },
    { name: 'a pool that adds no node has the label', object: GPU, setting: { state: [linux('l'), gpuPool({ spec: { replicas: 0 } })] }, action: 'warn', message: 'no node is labelled gpu=yes' },
    { name: 'pools alone', object: GPU, setting: { state: [nodePool('p')] } },
    { name: 'a tainted pool', object: GPU, setting: { state: [linux('l'), gpuPool({ taints: [TAINT] })] }, action: 'warn', message: 'every node or node pool that it selects is tainted' },
    { name: 'a zone that a pool can give is not blamed', object: runtimeClass('a', 'runc', { nodeSelector: { 'topology.kubernetes.io/zone': 'z', gpu: 'yes' } }), setting: { state: [linux('l'), nodePool('p')] }, action: 'warn', message: 'labelled gpu=yes at' },
    { name: 'no label gives a node another architecture', object: runtimeClass('a', 'runc', { nodeSelector: { [ARCH]: 'arm64' } }), setting: { state: [linux('l')] }, action: 'warn', message: 'arm64 at present. Unless an autoscaler adds such a node, add one' },
    { name: 'a taint that it does not tolerate', object: HINTED, setting: { state: [windows('w', 2022, { taints: [TAINT] })] }, action: 'warn', message: 'tainted (os=windows:NoSchedule)' },
    { name: 'a tolerated taint', object: runtimeClass('a', PROCESS, { tolerations: [TAINT] }), setting: { state: [windows('w', 2022, { taints: [TAINT] })] } },
    { name: "GKE's taint on GKE, and a temporary taint", object: HINTED, setting: { state: [windows('w', 2022, { labels: { 'cloud.google.com/gke-nodepool': 'win' }, taints: [{ ...TAINT, key: 'node.kubernetes.io/os' }, { ...TAINT, key: 'node.kubernetes.io/not-ready' }] })] } },
    { name: "GKE's taint elsewhere", object: HINTED, setting: { state: [windows('w', 2022, { taints: [{ ...TAINT, key: 'node.kubernetes.io/os' }] })] }, action: 'warn', message: 'tainted (node.kubernetes.io/os' },
  ],
  'class-mixed-os': [
    { name: 'untainted Windows nodes', object: runtimeClass('gvisor', 'runsc'), setting: { state: [linux('l', ['runsc']), node('w', 2022)] }, action: 'warn', message: '1 Windows node (w)' },
    { name: 'a Windows pool at zero', object: runtimeClass('gvisor', 'runsc'), setting: { state: [linux('l', ['runsc']), nodePool('win'), ec2NodeClass('default', 'windows2022@latest')] }, action: 'warn', message: 'land on 1 Windows node pool (win) and' },
    { name: 'tainted Windows nodes', object: runtimeClass('gvisor', 'runsc'), setting: { state: [linux('l', ['runsc']), node('w', 2022, { taints: [TAINT] })] } },
  ],
};

await testRules(t, TABLE);
