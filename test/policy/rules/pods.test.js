import t from 'tap';
import { BUILD, BUILDS, OS, PROCESS, affinity, pod, runtimeClass, workload } from '../../support/objects.js';
import {
  linux,
  windows,
  selecting,
  variant,
  found,
  TAINT,
  DECLARED,
  HINTED,
  GUEST,
  HOST_PROCESS,
  testRules,
} from '../../support/rule-table.js';

// prettier-ignore
const TABLE = {
  'pod-os-conflict': [
    ['row 0', pod('p', 'w', { os: { name: 'linux' } }), { state: [DECLARED] }, 'deny', 'spec.os.name: is "linux", but the class "w" needs "windows"'],
    ['row 1', pod('p', 'w', { nodeSelector: { [OS]: 'linux' } }), { state: [DECLARED] }, 'deny', 'Use "windows", or another class'],
    ['row 2', pod('p', 'w', { affinity: affinity([[OS, 'NotIn', 'windows']]) }), { state: [DECLARED] }, 'deny', 'Allow "windows"'],
    ['row 3', pod('p', 'win-builder', { os: { name: 'linux' } }), { state: [runtimeClass('win-builder', 'runc')] }, 'warn', 'seems to need'],
    ['row 4', pod('p', 'w', { nodeName: 'l' }), { state: [DECLARED, linux('l')] }, 'warn', 'spec.nodeName: "l" runs "linux"'],
    ['row 5', pod('p', 'w', { affinity: affinity([[OS, 'In', 'linux']], [[OS, 'In', 'windows']]) }), { state: [DECLARED] }],
  ],
  'pod-build-conflict': [
    ['row 0', pod('p', 'w', selecting(BUILDS[2019])), { state: [DECLARED] }, 'deny', '10.0.17763 (2019) cannot run the 10.0.20348 (2022) containers of the class "w". Select "10.0.20348"'],
    ['row 1', pod('p', 'w', { nodeName: 'old' }), { state: [DECLARED, windows('old', 2019)] }, 'deny', 'spec.nodeName: "old" at 10.0.17763'],
    ['row 2', pod('p', 'windows-2022', selecting(BUILDS[2019])), { state: [HINTED] }, 'warn', 'cannot run'],
    ['row 3', pod('p', 'guest', selecting(BUILDS[2019])), { state: [GUEST] }, 'warn', 'cannot run'],
    ['row 4', pod('p', 'w', { ...selecting(BUILDS[2019]), image: 'app:ltsc2019' }), { state: [DECLARED] }, 'warn', 'cannot run'],
    ['row 5', workload('CronJob', 'c', 'w', selecting(BUILDS[2019])), { state: [DECLARED] }, 'warn', 'spec.jobTemplate.spec.template.spec.nodeSelector[node.kubernetes.io/windows-build]'],
    ['row 6', pod('p', 'w', selecting(BUILDS[2025])), { state: [DECLARED] }],
    ['row 7', pod('p', 'w', selecting(BUILDS[2025])), { state: [runtimeClass('w', PROCESS, selecting(BUILDS[2022]))] }, 'deny', 'the class selects "10.0.20348", so the API server refuses the pod'],
    ['row 8', pod('p', 'w', { ...selecting(BUILDS[2019]), metadata: { annotations: { 'kubernetes.io/config.mirror': 'x' } } }), { state: [DECLARED] }, 'warn', 'cannot run'],
    ['row 9', pod('p', 'w', { ...selecting(BUILDS[2019]), ...HOST_PROCESS }), { state: [DECLARED] }],
  ],
  'pod-no-nodes': [
    ['row 0', pod('p', 'w'), { state: [DECLARED, windows('old', 2019)] }, 'warn', 'can run 10.0.20348 (2022), so it stays Pending; nodes have 10.0.17763'],
    ['row 1', pod('p', 'windows-2022'), { state: [HINTED, windows('old', 2019)] }, 'warn', 'annotate the class with runtimefit.dev/windows-build'],
    ['row 2', pod('p', 'w'), { state: [DECLARED, windows('w', 2022, { taints: [TAINT] })] }, 'warn', 'tainted os=windows:NoSchedule'],
    ['row 3', pod('p', 'w'), { state: [DECLARED] }],
    ['row 4', pod('p', 'w'), { state: [DECLARED, windows('w', 2022, { taints: [{ ...TAINT, effect: 'PreferNoSchedule' }] })] }],
    ['row 5', pod('p', 'w', { tolerations: [{ ...TAINT, value: 'other' }] }), { state: [DECLARED, windows('w', 2022, { taints: [TAINT] })] }, 'warn', 'tainted os=windows:NoSchedule'],
  ],
  'image-tag-mismatch': [
    ['row 0', pod('p', 'w', { image: 'app:1-ltsc2019' }), { state: [DECLARED] }, 'warn', 'is tagged for 10.0.17763 (2019), which 10.0.20348 (2022) cannot run'],
    ['row 1', pod('p', 'w', { initContainers: [{ name: 'i', image: 'example.com/windows/nanoserver:1809' }] }), { state: [DECLARED] }, 'warn', 'spec.initContainers[0].image'],
    ['row 2', pod('p', 'w', { image: 'example.com/mssql/server:2019-latest' }), { state: [DECLARED] }],
    ['row 3', pod('p', 'w', { image: 'app:ltsc2019', ...HOST_PROCESS }), { state: [DECLARED] }],
  ],
  'daemonset-unselected': [
    ['row 0', workload('DaemonSet', 'd', 'w'), { state: [DECLARED] }, 'warn', 'Add nodeSelector: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}'],
    ['row 1', workload('DaemonSet', 'd', 't'), { state: [runtimeClass('t', 'runc', { tolerations: [TAINT] })] }, 'warn', 'Add tolerations: [{key: os, operator: Equal, value: windows, effect: NoSchedule}]'],
    ['row 2', workload('DaemonSet', 'd', 'guest', { nodeSelector: { [OS]: 'windows' } }), { state: [GUEST] }, 'warn', 'values: [10.0.20348, 10.0.25398, 10.0.26100]'],
    ['row 3', workload('DaemonSet', 'd', 'w', { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[2022] } }), { state: [DECLARED] }],
  ],
  'image-platform': [
    ['row 0', pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED, runtimeClass('windows-2019')], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } }, 'warn', 'built only for windows/amd64 10.0.17763 (2019), so it cannot start under "w". Use the class "windows-2019"'],
    ['row 1', pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED], images: { 'app:v3': found(variant('linux')) } }, 'warn', 'Rebuild it for windows 10.0.20348 (2022)'],
    ['row 2', pod('p', 'w', { image: 'app:v3', ...HOST_PROCESS }), { state: [DECLARED], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } }],
    ['row 3', pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED], images: { 'app:v3': found(variant('windows', undefined)) } }],
  ],
};

await testRules(t, TABLE);
