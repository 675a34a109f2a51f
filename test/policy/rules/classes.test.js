import t from 'tap';
import { BUILD, BUILDS, HYPERV, OS, PROCESS, affinity, node, pod, runtimeClass } from '../../support/objects.js';
import { linux, windows, selecting, TAINT, DECLARED, HINTED, testRules } from '../../support/rule-table.js';

// prettier-ignore
const TABLE = {
  'windows-build-invalid': [
    ['row 0', runtimeClass('a', PROCESS, selecting('1809')), {}, 'deny', 'no kubelet sets "1809", so it matches no node. Use "10.0.17763"'],
    ['row 1', runtimeClass('a', PROCESS, selecting(1809)), {}, 'deny', 'Use "10.0.17763"'],
    ['row 2', runtimeClass('a', PROCESS, selecting('10.0.17763.805')), {}, 'deny', 'Use "10.0.17763"'],
    ['row 3', runtimeClass('a', PROCESS, selecting('1809')), { state: [windows('w', '1809')] }, 'warn', 'labelled by hand'],
    ['row 4', runtimeClass('a', PROCESS, { build: 'newest' }), {}, 'deny', 'names no Windows release'],
    ['row 5', runtimeClass('a', PROCESS, { isolation: 'vm' }), {}, 'deny', 'Use "process" or "hyperv"'],
    ['row 6', pod('p', 'w', selecting('ltsc2022')), { state: [DECLARED] }, 'deny', 'Use "10.0.20348"'],
    ['row 7', pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022']]) }), { state: [DECLARED] }, 'deny', 'matchExpressions[0].values'],
    ['row 8', pod('p', 'w', { affinity: affinity([[BUILD, 'In', 'ltsc2022', BUILDS[2022]]]) }), { state: [DECLARED] }, 'warn', '"ltsc2022"'],
    ['row 9', pod('p', 'w', { affinity: affinity([[BUILD, 'Gt', '17763']]) }), { state: [DECLARED] }, 'deny', 'Gt compares integers'],
    ['row 10', runtimeClass('a', PROCESS, selecting('10.0.27999')), {}],
  ],
  'class-contradiction': [
    ['row 0', runtimeClass('a', PROCESS, { nodeSelector: { [OS]: 'linux' } }), {}, 'deny', 'Use "windows"'],
    ['row 1', runtimeClass('a', PROCESS, { build: '2019', ...selecting(BUILDS[2022]) }), {}, 'deny', 'Select "10.0.17763"'],
    ['row 2', runtimeClass('a', `${HYPERV}-20348`, selecting(BUILDS[2019])), {}, 'warn', 'cannot run the 10.0.20348 (2022) containers'],
    ['row 3', runtimeClass('a', `${HYPERV}-17763`, selecting(BUILDS[2022])), {}],
    ['row 4', runtimeClass('a', PROCESS, { build: '2022', ...selecting(BUILDS[2025]) }), {}],
  ],
  'class-name-mismatch': [
    ['row 0', runtimeClass('windows-2019', PROCESS, selecting(BUILDS[2022])), {}, 'warn', 'Select "10.0.17763", or rename the class'],
    ['row 1', runtimeClass('windows-2019', PROCESS, selecting(BUILDS[2022])), { config: { rules: { 'class-name-mismatch': 'deny' } } }, 'warn', 'rename'],
    ['row 2', runtimeClass('windows-2019', HYPERV, selecting(BUILDS[2022])), {}],
  ],
  'class-no-nodes': [
    ['row 0', runtimeClass('a', 'runc', { nodeSelector: { gpu: 'yes' } }), { state: [linux('l')] }, 'warn', 'no node is labelled gpu=yes'],
    ['row 1', HINTED, { state: [windows('w', 2022, { taints: [TAINT] })] }, 'warn', 'tainted (os=windows:NoSchedule)'],
    ['row 2', runtimeClass('a', PROCESS, { tolerations: [TAINT] }), { state: [windows('w', 2022, { taints: [TAINT] })] }],
    ['row 3', HINTED, { state: [windows('w', 2022, { taints: [{ ...TAINT, key: 'node.kubernetes.io/os' }, { ...TAINT, key: 'node.kubernetes.io/not-ready' }] })] }],
  ],
  'class-mixed-os': [
    ['row 0', runtimeClass('gvisor', 'runsc'), { state: [linux('l'), node('w', 2022)] }, 'warn', '1 Windows node (w)'],
    ['row 1', runtimeClass('gvisor', 'runsc'), { state: [linux('l'), node('w', 2022, { taints: [TAINT] })] }],
  ],
};

await testRules(t, TABLE);
