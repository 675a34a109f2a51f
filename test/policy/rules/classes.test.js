import t from 'tap';
import { BUILD, BUILDS, HYPERV, OS, PROCESS, affinity, node, pod, runtimeClass } from '../../support/objects.js';
import { linux, windows, selecting, TAINT, DECLARED, HINTED, testRules } from '../../support/rule-table.js';

// prettier-ignore
const TABLE = {
  'windows-build-invalid': [
    { name: 'a release name as the label', object: runtimeClass('a', PROCESS, selecting('1809')), action: 'deny', message: 'no kubelet sets "1809", so it matches no node. Use "10.0.17763"' },
    { name: 'a bare number', object: runtimeClass('a', PROCESS, selecting(1809)), action: 'deny', message: 'Use "10.0.17763"' },
    { name: 'a revision', object: runtimeClass('a', PROCESS, selecting('10.0.17763.805')), action: 'deny', message: 'Use "10.0.17763"' },
    { name: 'a node labelled so by hand', object: runtimeClass('a', PROCESS, selecting('1809')), setting: { state: [windows('w', '1809')] }, action: 'warn', message: 'labelled by hand' },
    { name: 'an unknown release in the annotation', object: runtimeClass('a', PROCESS, { build: 'newest' }), action: 'deny', message: 'names no Windows release' },
    { name: 'an unknown isolation', object: runtimeClass('a', PROCESS, { isolation: 'vm' }), action: 'deny', message: 'Use "process" or "hyperv"' },
    { name: "a pod's selector", object: pod('p', 'w', selecting('ltsc2022')), setting: { state: [DECLARED] }, action: 'deny', message: 'Use "10.0.20348"' },
    { name: "a pod's affinity", object: pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022']]) }), setting: { state: [DECLARED] }, action: 'deny', message: 'matchExpressions[0].values' },
    { name: 'an affinity that lists a good build too', object: pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022', BUILDS[2022]]]) }), setting: { state: [DECLARED] }, action: 'warn', message: '"ltsc2022"' },
    { name: 'Gt on the build', object: pod('p', 'w', { affinity: affinity([[BUILD, 'Gt', '17763']]) }), setting: { state: [DECLARED] }, action: 'deny', message: 'Gt compares integers' },
    { name: 'a build that the table lacks', object: runtimeClass('a', PROCESS, selecting('10.0.27999')) },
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
    { name: 'a label that no node has', object: runtimeClass('a', 'runc', { nodeSelector: { gpu: 'yes' } }), setting: { state: [linux('l')] }, action: 'warn', message: 'no node is labelled gpu=yes' },
    { name: 'a taint that it does not tolerate', object: HINTED, setting: { state: [windows('w', 2022, { taints: [TAINT] })] }, action: 'warn', message: 'tainted (os=windows:NoSchedule)' },
    { name: 'a tolerated taint', object: runtimeClass('a', PROCESS, { tolerations: [TAINT] }), setting: { state: [windows('w', 2022, { taints: [TAINT] })] } },
    { name: "GKE's taint on GKE, and a temporary taint", object: HINTED, setting: { state: [windows('w', 2022, { labels: { 'cloud.google.com/gke-nodepool': 'win' }, taints: [{ ...TAINT, key: 'node.kubernetes.io/os' }, { ...TAINT, key: 'node.kubernetes.io/not-ready' }] })] } },
    { name: "GKE's taint elsewhere", object: HINTED, setting: { state: [windows('w', 2022, { taints: [{ ...TAINT, key: 'node.kubernetes.io/os' }] })] }, action: 'warn', message: 'tainted (node.kubernetes.io/os' },
  ],
  'class-mixed-os': [
    { name: 'untainted Windows nodes', object: runtimeClass('gvisor', 'runsc'), setting: { state: [linux('l', ['runsc']), node('w', 2022)] }, action: 'warn', message: '1 Windows node (w)' },
    { name: 'tainted Windows nodes', object: runtimeClass('gvisor', 'runsc'), setting: { state: [linux('l', ['runsc']), node('w', 2022, { taints: [TAINT] })] } },
  ],
};

await testRules(t, TABLE);
