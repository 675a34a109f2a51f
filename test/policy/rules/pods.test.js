import t from 'tap';
import { indexOf } from '../../support/facts.js';
import {
  BUILD,
  BUILDS,
  OS,
  PROCESS,
  affinity,
  inNamespace,
  pod,
  runtimeClass,
  workload,
} from '../../support/objects.js';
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

const MIXED = [linux('l'), windows('w')];
const ON_WINDOWS = { nodeSelector: { [OS]: 'windows' } };
const VM = { ...runtimeClass('vm', 'kata'), overhead: { podFixed: { cpu: '250m' } } };
const BETA = { ...runtimeClass('a', 'runc'), apiVersion: 'node.k8s.io/v1beta1' };
const SLA = windows('w', 2022, { taints: [{ ...TAINT, key: 'sla', value: '950' }] });
const GPU_POD = {
  containers: [{ name: 'c', image: 'i', resources: { limits: { 'example.com/gpu': 1, 'example.com/gpumem': 3000 } } }],
};
const GPU = linux('gpu', ['nvidia'], { taints: [{ key: 'example.com/gpu', effect: 'NoSchedule' }] });
GPU.status.allocatable['example.com/gpu'] = '1';
const kubelet = (kubeletVersion) => ({ ...linux(kubeletVersion), status: { nodeInfo: { kubeletVersion } } });

// prettier-ignore
const TABLE = {
  'class-missing': [
    ['against a cluster', pod('p', 'gone'), { caller: 'check', classesFrom: 'cluster' }, 'deny', 'there is no RuntimeClass "gone", so the API server refuses new pods. Create the class'],
    ['against --state', pod('p', 'windows-2022s'), { state: [HINTED], caller: 'check', classesFrom: 'state' }, 'warn', 'use "windows-2022" if you meant'],
    ['in an audit', pod('p', PROCESS), { state: [HINTED], caller: 'audit', classesFrom: 'cluster' }, 'warn', 'Use "windows-2022", the class that has it'],
    ['where classes are not known', pod('p', 'gone'), { caller: 'check' }],
  ],
  'pod-class-conflict': [
    ['another build than the class selects', pod('p', 'w', selecting(BUILDS[2025])), { state: [runtimeClass('w', PROCESS, selecting(BUILDS[2022]))] }, 'deny', 'the class selects "10.0.20348", so the API server refuses the pod'],
    ['another overhead, in check', workload('Job', 'j', 'vm', { overhead: { cpu: '1m' } }), { state: [VM], caller: 'check' }, 'deny', 'spec.template.spec.overhead: differs from the overhead of the class "vm"'],
    ['another overhead, in the webhook', workload('Job', 'j', 'vm', { overhead: { cpu: '1m' } }), { state: [VM] }, 'warn', 'differs'],
    ['in an audit', pod('p', 'vm', { overhead: { cpu: '1m' } }), { state: [VM], caller: 'audit' }, 'warn', 'differs'],
    ['an overhead without a class', pod('p', undefined, { overhead: { cpu: '1m' } }), {}, 'warn', 'is not given by a RuntimeClass'],
    ['the same overhead, spelt otherwise', pod('p', 'vm', { overhead: { cpu: 0.25 } }), { state: [VM] }],
    ['a stored pod whose class has changed', pod('p', 'vm', { overhead: { cpu: '1m' }, metadata: { uid: 'u' } }), { state: [VM], caller: 'audit' }],
  ],
  'api-removed': [
    ["by the newest kubelet's version", BETA, { state: [kubelet('v1.24.3'), kubelet('v1.25.0-eks-1')] }, 'warn', 'node.k8s.io/v1beta1 was removed in Kubernetes 1.25, so this cluster refuses the object. Use node.k8s.io/v1'],
    ["by the API server's version", { ...workload('CronJob', 'c'), apiVersion: 'batch/v1beta1' }, { state: [kubelet('v1.24.3')], kubernetesVersion: 'v1.25.1' }, 'warn', 'Use batch/v1'],
    ['a cluster that still serves it', BETA, { state: [kubelet('v1.24.3')] }],
    ['no version is known', BETA, {}],
  ],
  'os-unselected': [
    ['a Job among both systems', workload('Job', 'j'), { state: MIXED }, 'warn', 'Add nodeSelector: {kubernetes.io/os: linux}, or taint the Windows nodes with os=windows:NoSchedule'],
    ['a DaemonSet that tolerates every taint', inNamespace('kube-system', workload('DaemonSet', 'd', undefined, { tolerations: [{ operator: 'Exists' }] })), { state: MIXED }, 'warn', /also gets a pod on 1 Windows node \(w\).*linux\} \(/],
    ['spec.os does not schedule', pod('p', undefined, { os: { name: 'windows' } }), { state: MIXED }, 'warn', 'Add nodeSelector: {kubernetes.io/os: windows}'],
    ['outside the scope it only warns', pod('p'), { state: MIXED, config: { rules: { 'os-unselected': 'deny' } } }, 'warn', 'can also land'],
    ['tainted Windows nodes', pod('p'), { state: [linux('l'), windows('w', 2022, { taints: [TAINT] })] }],
    ['an affinity that lists both', pod('p', undefined, { affinity: affinity([[OS, 'In', 'linux', 'windows']]) }), { state: MIXED }],
    ['a GPU keeps it off the Windows nodes', pod('p', undefined, GPU_POD), { state: [GPU, windows('w')] }],
  ],
  'build-unselected': [
    ['2019 and 2022', pod('p', undefined, ON_WINDOWS), { state: [windows('a', 2019), windows('b')] }, 'warn', 'can land on 10.0.17763, 10.0.20348'],
    ['a class without a build', pod('p', 'windows'), { state: [runtimeClass('windows'), windows('a', 2019), windows('b')] }, 'warn', 'Add nodeSelector'],
    ['2022 and 2025 share images', pod('p', undefined, ON_WINDOWS), { state: [windows('a', 2025), windows('b')] }],
    ['HostProcess', pod('p', undefined, { ...ON_WINDOWS, ...HOST_PROCESS }), { state: [windows('a', 2019), windows('b')] }],
  ],
  'image-index-ambiguous': [
    ['two entries without a version', pod('p', undefined, { ...ON_WINDOWS, image: 'i' }), { state: MIXED, images: { i: indexOf('linux', 'windows', 'windows') } }, 'warn', 'has 2 Windows entries without an os.version'],
    ['a pod that stays on Linux', pod('p', undefined, { nodeSelector: { [OS]: 'linux' }, image: 'i' }), { state: MIXED, images: { i: indexOf('linux', 'windows', 'windows') } }],
    ['entries for two architectures', pod('p', undefined, { ...ON_WINDOWS, image: 'i' }), { state: MIXED, images: { i: indexOf('windows', 'windows/arm64') } }],
  ],
  'pod-os-conflict': [
    ['spec.os against a selector, in scope', pod('p', undefined, { ...ON_WINDOWS, os: { name: 'linux' } }), { config: { pods: { scope: 'windows' } } }, 'deny', 'but spec.os.name is "linux"'],
    ['a template, in check', workload('Deployment', 'd', 'w', { os: { name: 'linux' } }), { state: [DECLARED], caller: 'check' }, 'deny', 'spec.template.spec.os.name'],
    ['in kube-system', inNamespace('kube-system', pod('p', 'w', { os: { name: 'linux' } })), { state: [DECLARED], caller: 'check' }, 'warn', 'needs "windows"'],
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
    ['a taint whose name holds the word affinity', pod('p', 'w'), { state: [DECLARED, windows('w', 2022, { taints: [{ ...TAINT, key: 'affinity-group' }] })] }, 'warn', /"w", is tainted affinity-group=windows:NoSchedule.*add a toleration/],
    ['a cordon', pod('p', 'w'), { state: [DECLARED, windows('old', 2019), windows('w', 2022, { cordoned: true })] }, 'warn', '"w", is cordoned or not Ready'],
    ['a label that the right nodes lack', pod('p', 'w', { nodeSelector: { zone: 'a' } }), { state: [DECLARED, windows('old', 2019, { labels: { zone: 'a' } }), windows('w')] }, 'warn', '"w", is not labelled zone=a'],
    ['a Windows pod without a class', pod('p', undefined, ON_WINDOWS), { state: [linux('l')] }, 'warn', 'no node runs windows at present'],
    ['spec.os of an OS that no node has', pod('p', undefined, { os: { name: 'windows' } }), { state: [linux('l')] }, 'warn', 'spec.os.name: is "windows", but the scheduler ignores this field'],
    ['a Linux pod without a class', pod('p', undefined, { nodeSelector: { zone: 'a' } }), { state: [linux('l')] }],
    ['a DaemonSet that selects no node', workload('DaemonSet', 'd', 'n', { nodeSelector: { zone: 'a' } }), { state: [runtimeClass('n', 'runc'), linux('l')] }],
    ['a GPU pod is given its toleration, and cannot reach a CPU node', pod('p', 'n', GPU_POD), { state: [runtimeClass('n', 'nvidia'), GPU, linux('cpu', ['runc'])] }],
    ['a GPU pod with no GPU node', pod('p', 'n', GPU_POD), { state: [runtimeClass('n', 'nvidia'), linux('cpu', ['runc'])] }, 'warn', 'is without example.com/gpu'],
    ['a Gt toleration that the taint passes', pod('p', 'w', { tolerations: [{ key: 'sla', operator: 'Gt', value: '900' }] }), { state: [DECLARED, SLA] }],
    ['an Lt toleration that the taint fails', pod('p', 'w', { tolerations: [{ key: 'sla', operator: 'Lt', value: '950' }] }), { state: [DECLARED, SLA] }, 'warn', 'tainted sla=950'],
    ['an Lt toleration that the taint passes', pod('p', 'w', { tolerations: [{ key: 'sla', operator: 'Lt', value: '1000' }] }), { state: [DECLARED, SLA] }],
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
    ['one image in two containers', pod('p', undefined, { ...ON_WINDOWS, image: 'i:ltsc2019', initContainers: [{ name: 'i', image: 'i:ltsc2019' }] }), { state: MIXED, images: { 'i:ltsc2019': indexOf(2019) } }, 'warn', 'cannot start on any node that the pod can reach'],
    ['a class that fits no node is not recommended', pod('p', 'w', { image: 'i' }), { state: [DECLARED, runtimeClass('windows-2019'), windows('w')], images: { i: indexOf(2019) } }, 'warn', 'Use another class, or rebuild'],
    ['spec.os and the image disagree', pod('p', undefined, { os: { name: 'windows' }, image: 'i' }), { state: [linux('l')], images: { i: indexOf('linux') } }, 'warn', 'is built only for linux/amd64, but the pod asks for windows'],
    ['a pod on its node', pod('p', undefined, { nodeName: 'l', image: 'i' }), { state: MIXED, images: { i: indexOf(2019) } }, 'warn', 'cannot start on the node "l"'],
    ['another class runs the image', pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED, runtimeClass('windows-2019')], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } }, 'warn', 'built only for windows/amd64 10.0.17763 (2019), so it cannot start under "w". Use the class "windows-2019"'],
    ['a Linux image', pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED], images: { 'app:v3': found(variant('linux')) } }, 'warn', 'rebuild it for windows 10.0.20348 (2022)'],
    ['HostProcess', pod('p', 'w', { image: 'app:v3', ...HOST_PROCESS }), { state: [DECLARED], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } }],
    ['a Windows image without an os.version', pod('p', 'w', { image: 'app:v3' }), { state: [DECLARED], images: { 'app:v3': found(variant('windows', undefined)) } }],
  ],
};

await testRules(t, TABLE);
