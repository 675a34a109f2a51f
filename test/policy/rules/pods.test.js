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
    ['spec.os against the class', pod('p', 'w', { os: { name: 'linux' } }), { state: [DECLARED] }, 'deny', 'spec.os.name: is "linux", but the class "w" needs "windows"'],
    ['a selector against the class', pod('p', 'w', { nodeSelector: { [OS]: 'linux' } }), { state: [DECLARED] }, 'deny', 'Use "windows", or another class'],
    ['an affinity against the class', pod('p', 'w', { affinity: affinity([[OS, 'NotIn', 'windows']]) }), { state: [DECLARED] }, 'deny', 'Allow "windows"'],
    ['a class that only sounds like Windows', pod('p', 'win-builder', { os: { name: 'linux' } }), { state: [runtimeClass('win-builder', 'runc')] }, 'warn', 'seems to need'],
    ['a nodeName on Linux', pod('p', 'w', { nodeName: 'l' }), { state: [DECLARED, linux('l')] }, 'warn', 'spec.nodeName: "l" runs "linux"'],
    ['an affinity that allows both', pod('p', 'w', { affinity: affinity([[OS, 'In', 'linux']], [[OS, 'In', 'windows']]) }), { state: [DECLARED] }],
  ],
  'pod-build-conflict': [
    ['a selector for an older build', pod('p', 'w', selecting(BUILDS[2019])), { state: [DECLARED] }, 'deny', '10.0.17763 (2019) cannot run the 10.0.20348 (2022) containers of the class "w". Select "10.0.20348"'],
    ['a nodeName on an older build', pod('p', 'w', { nodeName: 'old' }), { state: [DECLARED, windows('old', 2019)] }, 'deny', 'spec.nodeName: "old" at 10.0.17763'],
    ['a hinted build', pod('p', 'windows-2022', selecting(BUILDS[2019])), { state: [HINTED] }, 'warn', 'cannot run'],
    ['a Hyper-V guest', pod('p', 'guest', selecting(BUILDS[2019])), { state: [GUEST] }, 'warn', 'cannot run'],
    ['the tags suit the selected build', pod('p', 'w', { ...selecting(BUILDS[2019]), image: 'app:ltsc2019' }), { state: [DECLARED] }, 'warn', 'cannot run'],
    ["a CronJob's template", workload('CronJob', 'c', 'w', selecting(BUILDS[2019])), { state: [DECLARED] }, 'warn', 'spec.jobTemplate.spec.template.spec.nodeSelector[node.kubernetes.io/windows-build]'],
    ['a newer build that runs it', pod('p', 'w', selecting(BUILDS[2025])), { state: [DECLARED] }],
    ['a mirror pod', pod('p', 'w', { ...selecting(BUILDS[2019]), metadata: { annotations: { 'kubernetes.io/config.mirror': 'x' } } }), { state: [DECLARED] }, 'warn', 'cannot run'],
    ['HostProcess', pod('p', 'w', { ...selecting(BUILDS[2019]), ...HOST_PROCESS }), { state: [DECLARED] }],
  ],
  'pod-no-nodes': [
    ['no node of the declared build', pod('p', 'w'), { state: [DECLARED, windows('old', 2019)] }, 'warn', 'no node can run 10.0.20348 (2022) at present; nodes have 10.0.17763'],
    ['no node of the hinted build', pod('p', 'windows-2022'), { state: [HINTED, windows('old', 2019)] }, 'warn', 'annotate the class with runtimefit.dev/windows-build'],
    ['a taint that it does not tolerate', pod('p', 'w'), { state: [DECLARED, windows('w', 2022, { taints: [TAINT] })] }, 'warn', 'tainted os=windows:NoSchedule'],
    ['no node is known', pod('p', 'w'), { state: [DECLARED] }],
    ['PreferNoSchedule', pod('p', 'w'), { state: [DECLARED, windows('w', 2022, { taints: [{ ...TAINT, effect: 'PreferNoSchedule' }] })] }],
    ['a toleration with another value', pod('p', 'w', { tolerations: [{ ...TAINT, value: 'other' }] }), { state: [DECLARED, windows('w', 2022, { taints: [TAINT] })] }, 'warn', 'tainted os=windows:NoSchedule'],
  ],
  'image-tag-mismatch': [
    ['a tag for an older release', pod('p', 'w', { image: 'app:1-ltsc2019' }), { state: [DECLARED] }, 'warn', 'is tagged for 10.0.17763 (2019), so it cannot start under "w"'],
    ['an init container', pod('p', 'w', { initContainers: [{ name: 'i', image: 'example.com/windows/nanoserver:1809' }] }), { state: [DECLARED] }, 'warn', 'spec.initContainers[0].image'],
    ["a year that is the application's", pod('p', 'w', { image: 'example.com/mssql/server:2019-latest' }), { state: [DECLARED] }],
    ['HostProcess', pod('p', 'w', { image: 'app:ltsc2019', ...HOST_PROCESS }), { state: [DECLARED] }],
  ],
  'daemonset-unselected': [
    ['no selector', workload('DaemonSet', 'd', 'w'), { state: [DECLARED] }, 'warn', 'Add nodeSelector: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}'],
    ['no tolerations', workload('DaemonSet', 'd', 't'), { state: [runtimeClass('t', 'runc', { tolerations: [TAINT] })] }, 'warn', 'Add tolerations: [{key: os, operator: Equal, value: windows, effect: NoSchedule}]'],
    ['a Hyper-V guest', workload('DaemonSet', 'd', 'guest', { nodeSelector: { [OS]: 'windows' } }), { state: [GUEST] }, 'warn', 'values: [10.0.20348, 10.0.25398, 10.0.26100]'],
    ['a template with its placement', workload('DaemonSet', 'd', 'w', { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[2022] } }), { state: [DECLARED] }],
  ],
  'image-platform': [
    ['another class runs the image', pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED, runtimeClass('windows-2019')], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } }, 'warn', 'built only for windows/amd64 10.0.17763 (2019), so it cannot start under "w". Use the class "windows-2019"'],
    ['a Linux image', pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED], images: { 'app:v3': found(variant('linux')) } }, 'warn', 'rebuild it for windows 10.0.20348 (2022)'],
    ['HostProcess', pod('p', 'w', { image: 'app:v3', ...HOST_PROCESS }), { state: [DECLARED], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } }],
    ['a Windows image without an os.version', pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED], images: { 'app:v3': found(variant('windows', undefined)) } }],
  ],
};

await testRules(t, TABLE);
