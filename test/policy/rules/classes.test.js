import t from 'tap';
import { BUILD, BUILDS, HYPERV, OS, PROCESS, affinity, node, pod, runtimeClass } from '../../support/objects.js';
import { linux, windows, selecting, TAINT, DECLARED, HINTED, testRules } from '../../support/rule-table.js';

// prettier-ignore
const TABLE = {
  'windows-build-invalid': [
    ['a release name as the label', runtimeClass('a', PROCESS, selecting('1809')), {}, 'deny', 'no kubelet sets "1809", so it matches no node. Use "10.0.17763"'],
    ['a bare number', runtimeClass('a', PROCESS, selecting(1809)), {}, 'deny', 'Use "10.0.17763"'],
    ['a revision', runtimeClass('a', PROCESS, selecting('10.0.17763.805')), {}, 'deny', 'Use "10.0.17763"'],
    ['a node labelled so by hand', runtimeClass('a', PROCESS, selecting('1809')), { state: [windows('w', '1809')] }, 'warn', 'labelled by hand'],
    ['an unknown release in the annotation', runtimeClass('a', PROCESS, { build: 'newest' }), {}, 'deny', 'names no Windows release'],
    ['an unknown isolation', runtimeClass('a', PROCESS, { isolation: 'vm' }), {}, 'deny', 'Use "process" or "hyperv"'],
    ["a pod's selector", pod('p', 'w', selecting('ltsc2022')), { state: [DECLARED] }, 'deny', 'Use "10.0.20348"'],
    ["a pod's affinity", pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022']]) }), { state: [DECLARED] }, 'deny', 'matchExpressions[0].values'],
    ['an affinity that lists a good build too', pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022', BUILDS[2022]]]) }), { state: [DECLARED] }, 'warn', '"ltsc2022"'],
    ['Gt on the build', pod('p', 'w', { affinity: affinity([[BUILD, 'Gt', '17763']]) }), { state: [DECLARED] }, 'deny', 'Gt compares integers'],
    ['a build that the table lacks', runtimeClass('a', PROCESS, selecting('10.0.27999')), {}],
  ],
  'class-contradiction': [
    ['a Windows handler that selects Linux', runtimeClass('a', PROCESS, { nodeSelector: { [OS]: 'linux' } }), {}, 'deny', 'Use "windows"'],
    ['a host that cannot run the declared build', runtimeClass('a', PROCESS, { build: '2019', ...selecting(BUILDS[2022]) }), {}, 'deny', 'Select "10.0.17763"'],
    ['a host older than the guest', runtimeClass('a', `${HYPERV}-20348`, selecting(BUILDS[2019])), {}, 'warn', 'cannot run the 10.0.20348 (2022) containers'],
    ['a host newer than the guest', runtimeClass('a', `${HYPERV}-17763`, selecting(BUILDS[2022])), {}],
    ['a newer host that runs the declared build', runtimeClass('a', PROCESS, { build: '2022', ...selecting(BUILDS[2025]) }), {}],
  ],
  'class-name-mismatch': [
    ['named for 2019 and selecting 2022', runtimeClass('windows-2019', PROCESS, selecting(BUILDS[2022])), {}, 'warn', 'Select "10.0.17763", or rename the class'],
    ['a name never denies', runtimeClass('windows-2019', PROCESS, selecting(BUILDS[2022])), { config: { rules: { 'class-name-mismatch': 'deny' } } }, 'warn', 'rename'],
    ['under Hyper-V', runtimeClass('windows-2019', HYPERV, selecting(BUILDS[2022])), {}],
  ],
  'class-no-nodes': [
    ['a label that no node has', runtimeClass('a', 'runc', { nodeSelector: { gpu: 'yes' } }), { state: [linux('l')] }, 'warn', 'no node is labelled gpu=yes'],
    ['a taint that it does not tolerate', HINTED, { state: [windows('w', 2022, { taints: [TAINT] })] }, 'warn', 'tainted (os=windows:NoSchedule)'],
    ['a tolerated taint', runtimeClass('a', PROCESS, { tolerations: [TAINT] }), { state: [windows('w', 2022, { taints: [TAINT] })] }],
    ["GKE's taint on GKE, and a temporary taint", HINTED, { state: [windows('w', 2022, { labels: { 'cloud.google.com/gke-nodepool': 'win' }, taints: [{ ...TAINT, key: 'node.kubernetes.io/os' }, { ...TAINT, key: 'node.kubernetes.io/not-ready' }] })] }],
    ["GKE's taint elsewhere", HINTED, { state: [windows('w', 2022, { taints: [{ ...TAINT, key: 'node.kubernetes.io/os' }] })] }, 'warn', 'tainted (node.kubernetes.io/os'],
  ],
  'class-mixed-os': [
    ['untainted Windows nodes', runtimeClass('gvisor', 'runsc'), { state: [linux('l', ['runsc']), node('w', 2022)] }, 'warn', '1 Windows node (w)'],
    ['tainted Windows nodes', runtimeClass('gvisor', 'runsc'), { state: [linux('l', ['runsc']), node('w', 2022, { taints: [TAINT] })] }],
  ],
};

await testRules(t, TABLE);
