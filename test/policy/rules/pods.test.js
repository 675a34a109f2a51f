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
    { name: 'against a cluster', object: pod('p', 'gone'), setting: { caller: 'check', classesFrom: 'cluster' }, action: 'deny', message: 'there is no RuntimeClass "gone", so the API server refuses new pods. Create the class' },
    { name: 'against --state', object: pod('p', 'windows-2022s'), setting: { state: [HINTED], caller: 'check', classesFrom: 'state' }, action: 'warn', message: 'use "windows-2022" if you meant' },
    { name: 'in an audit', object: pod('p', PROCESS), setting: { state: [HINTED], caller: 'audit', classesFrom: 'cluster' }, action: 'warn', message: 'Use "windows-2022", the class that has it' },
    { name: 'where classes are not known', object: pod('p', 'gone'), setting: { caller: 'check' } },
  ],
  'pod-class-conflict': [
    { name: 'another build than the class selects', object: pod('p', 'w', selecting(BUILDS[2025])), setting: { state: [runtimeClass('w', PROCESS, selecting(BUILDS[2022]))] }, action: 'deny', message: 'the class selects "10.0.20348", so the API server refuses the pod' },
    { name: 'another overhead, in check', object: workload('Job', 'j', 'vm', { overhead: { cpu: '1m' } }), setting: { state: [VM], caller: 'check' }, action: 'deny', message: 'spec.template.spec.overhead: differs from the overhead of the class "vm"' },
    { name: 'another overhead, in the webhook', object: workload('Job', 'j', 'vm', { overhead: { cpu: '1m' } }), setting: { state: [VM] }, action: 'warn', message: 'differs' },
    { name: 'in an audit', object: pod('p', 'vm', { overhead: { cpu: '1m' } }), setting: { state: [VM], caller: 'audit' }, action: 'warn', message: 'differs' },
    { name: 'an overhead without a class', object: pod('p', undefined, { overhead: { cpu: '1m' } }), action: 'warn', message: 'is not given by a RuntimeClass' },
    { name: 'the same overhead, spelt otherwise', object: pod('p', 'vm', { overhead: { cpu: 0.25 } }), setting: { state: [VM] } },
    { name: 'a stored pod whose class has changed', object: pod('p', 'vm', { overhead: { cpu: '1m' }, metadata: { uid: 'u' } }), setting: { state: [VM], caller: 'audit' } },
  ],
  'api-removed': [
    { name: "by the newest kubelet's version", object: BETA, setting: { state: [kubelet('v1.24.3'), kubelet('v1.25.0-eks-1')] }, action: 'warn', message: 'node.k8s.io/v1beta1 was removed in Kubernetes 1.25, so this cluster refuses the object. Use node.k8s.io/v1' },
    { name: "by the API server's version", object: { ...workload('CronJob', 'c'), apiVersion: 'batch/v1beta1' }, setting: { state: [kubelet('v1.24.3')], kubernetesVersion: 'v1.25.1' }, action: 'warn', message: 'Use batch/v1' },
    { name: 'a cluster that still serves it', object: BETA, setting: { state: [kubelet('v1.24.3')] } },
    { name: 'no version is known', object: BETA },
  ],
  'os-unselected': [
    { name: 'a Job among both systems', object: workload('Job', 'j'), setting: { state: MIXED }, action: 'warn', message: 'Add nodeSelector: {kubernetes.io/os: linux}, or taint the Windows nodes with os=windows:NoSchedule' },
    { name: 'a DaemonSet that tolerates every taint', object: inNamespace('kube-system', workload('DaemonSet', 'd', undefined, { tolerations: [{ operator: 'Exists' }] })), setting: { state: MIXED }, action: 'warn', message: /also gets a pod on 1 Windows node \(w\).*linux\} \(/ },
    { name: 'spec.os does not schedule', object: pod('p', undefined, { os: { name: 'windows' } }), setting: { state: MIXED }, action: 'warn', message: 'Add nodeSelector: {kubernetes.io/os: windows}' },
    { name: 'outside the scope it only warns', object: pod('p'), setting: { state: MIXED, config: { rules: { 'os-unselected': 'deny' } } }, action: 'warn', message: 'can also land' },
    { name: 'tainted Windows nodes', object: pod('p'), setting: { state: [linux('l'), windows('w', 2022, { taints: [TAINT] })] } },
    { name: 'an affinity that lists both', object: pod('p', undefined, { affinity: affinity([[OS, 'In', 'linux', 'windows']]) }), setting: { state: MIXED } },
    { name: 'a GPU keeps it off the Windows nodes', object: pod('p', undefined, GPU_POD), setting: { state: [GPU, windows('w')] } },
  ],
  'build-unselected': [
    { name: '2019 and 2022', object: pod('p', undefined, ON_WINDOWS), setting: { state: [windows('a', 2019), windows('b')] }, action: 'warn', message: 'can land on 10.0.17763, 10.0.20348' },
    { name: 'a class without a build', object: pod('p', 'windows'), setting: { state: [runtimeClass('windows'), windows('a', 2019), windows('b')] }, action: 'warn', message: 'Add nodeSelector' },
    { name: '2022 and 2025 share images', object: pod('p', undefined, ON_WINDOWS), setting: { state: [windows('a', 2025), windows('b')] } },
    { name: 'HostProcess', object: pod('p', undefined, { ...ON_WINDOWS, ...HOST_PROCESS }), setting: { state: [windows('a', 2019), windows('b')] } },
  ],
  'image-index-ambiguous': [
    { name: 'two entries without a version', object: pod('p', undefined, { ...ON_WINDOWS, image: 'i' }), setting: { state: MIXED, images: { i: indexOf('linux', 'windows', 'windows') } }, action: 'warn', message: 'has 2 Windows entries without an os.version' },
    { name: 'a pod that stays on Linux', object: pod('p', undefined, { nodeSelector: { [OS]: 'linux' }, image: 'i' }), setting: { state: MIXED, images: { i: indexOf('linux', 'windows', 'windows') } } },
    { name: 'entries for two architectures', object: pod('p', undefined, { ...ON_WINDOWS, image: 'i' }), setting: { state: MIXED, images: { i: indexOf('windows', 'windows/arm64') } } },
  ],
  'pod-os-conflict': [
    { name: 'spec.os against a selector, in scope', object: pod('p', undefined, { ...ON_WINDOWS, os: { name: 'linux' } }), setting: { config: { pods: { scope: 'windows' } } }, action: 'deny', message: 'but spec.os.name is "linux"' },
    { name: 'a template, in check', object: workload('Deployment', 'd', 'w', { os: { name: 'linux' } }), setting: { state: [DECLARED], caller: 'check' }, action: 'deny', message: 'spec.template.spec.os.name' },
    { name: 'in kube-system', object: inNamespace('kube-system', pod('p', 'w', { os: { name: 'linux' } })), setting: { state: [DECLARED], caller: 'check' }, action: 'warn', message: 'needs "windows"' },
    { name: 'spec.os against the class', object: pod('p', 'w', { os: { name: 'linux' } }), setting: { state: [DECLARED] }, action: 'deny', message: 'spec.os.name: is "linux", but the class "w" needs "windows"' },
    { name: 'a selector against the class', object: pod('p', 'w', { nodeSelector: { [OS]: 'linux' } }), setting: { state: [DECLARED] }, action: 'deny', message: 'Use "windows", or another class' },
    { name: 'an affinity against the class', object: pod('p', 'w', { affinity: affinity([[OS, 'NotIn', 'windows']]) }), setting: { state: [DECLARED] }, action: 'deny', message: 'Allow "windows"' },
    { name: 'a class that only sounds like Windows', object: pod('p', 'win-builder', { os: { name: 'linux' } }), setting: { state: [runtimeClass('win-builder', 'runc')] }, action: 'warn', message: 'seems to need' },
    { name: 'a nodeName on Linux', object: pod('p', 'w', { nodeName: 'l' }), setting: { state: [DECLARED, linux('l')] }, action: 'warn', message: 'spec.nodeName: "l" runs "linux"' },
    { name: 'an affinity that allows both', object: pod('p', 'w', { affinity: affinity([[OS, 'In', 'linux']], [[OS, 'In', 'windows']]) }), setting: { state: [DECLARED] } },
  ],
  'pod-build-conflict': [
    { name: 'a selector for an older build', object: pod('p', 'w', selecting(BUILDS[2019])), setting: { state: [DECLARED] }, action: 'deny', message: '10.0.17763 (2019) cannot run the 10.0.20348 (2022) containers of the class "w". Select "10.0.20348"' },
    { name: 'a nodeName on an older build', object: pod('p', 'w', { nodeName: 'old' }), setting: { state: [DECLARED, windows('old', 2019)] }, action: 'deny', message: 'spec.nodeName: "old" at 10.0.17763' },
    { name: 'a hinted build', object: pod('p', 'windows-2022', selecting(BUILDS[2019])), setting: { state: [HINTED] }, action: 'warn', message: 'cannot run' },
    { name: 'a Hyper-V guest', object: pod('p', 'guest', selecting(BUILDS[2019])), setting: { state: [GUEST] }, action: 'warn', message: 'cannot run' },
    { name: 'the tags suit the selected build', object: pod('p', 'w', { ...selecting(BUILDS[2019]), image: 'app:ltsc2019' }), setting: { state: [DECLARED] }, action: 'warn', message: 'cannot run' },
    { name: "a CronJob's template", object: workload('CronJob', 'c', 'w', selecting(BUILDS[2019])), setting: { state: [DECLARED] }, action: 'warn', message: 'spec.jobTemplate.spec.template.spec.nodeSelector[node.kubernetes.io/windows-build]' },
    { name: 'a newer build that runs it', object: pod('p', 'w', selecting(BUILDS[2025])), setting: { state: [DECLARED] } },
    { name: 'a mirror pod', object: pod('p', 'w', { ...selecting(BUILDS[2019]), metadata: { annotations: { 'kubernetes.io/config.mirror': 'x' } } }), setting: { state: [DECLARED] }, action: 'warn', message: 'cannot run' },
    { name: 'HostProcess', object: pod('p', 'w', { ...selecting(BUILDS[2019]), ...HOST_PROCESS }), setting: { state: [DECLARED] } },
  ],
  'pod-no-nodes': [
    { name: 'a taint whose name holds the word affinity', object: pod('p', 'w'), setting: { state: [DECLARED, windows('w', 2022, { taints: [{ ...TAINT, key: 'affinity-group' }] })] }, action: 'warn', message: /"w", is tainted affinity-group=windows:NoSchedule.*add a toleration/ },
    { name: 'a cordon', object: pod('p', 'w'), setting: { state: [DECLARED, windows('old', 2019), windows('w', 2022, { cordoned: true })] }, action: 'warn', message: '"w", is cordoned or not Ready' },
    { name: 'a label that the right nodes lack', object: pod('p', 'w', { nodeSelector: { zone: 'a' } }), setting: { state: [DECLARED, windows('old', 2019, { labels: { zone: 'a' } }), windows('w')] }, action: 'warn', message: '"w", is not labelled zone=a' },
    { name: 'a Windows pod without a class', object: pod('p', undefined, ON_WINDOWS), setting: { state: [linux('l')] }, action: 'warn', message: 'no node runs windows at present' },
    { name: 'spec.os of an OS that no node has', object: pod('p', undefined, { os: { name: 'windows' } }), setting: { state: [linux('l')] }, action: 'warn', message: 'spec.os.name: is "windows", but the scheduler ignores this field' },
    { name: 'a Linux pod without a class', object: pod('p', undefined, { nodeSelector: { zone: 'a' } }), setting: { state: [linux('l')] } },
    { name: 'a DaemonSet that selects no node', object: workload('DaemonSet', 'd', 'n', { nodeSelector: { zone: 'a' } }), setting: { state: [runtimeClass('n', 'runc'), linux('l')] } },
    { name: 'a GPU pod is given its toleration, and cannot reach a CPU node', object: pod('p', 'n', GPU_POD), setting: { state: [runtimeClass('n', 'nvidia'), GPU, linux('cpu', ['runc'])] } },
    { name: 'a GPU pod with no GPU node', object: pod('p', 'n', GPU_POD), setting: { state: [runtimeClass('n', 'nvidia'), linux('cpu', ['runc'])] }, action: 'warn', message: 'is without example.com/gpu' },
    { name: 'a Gt toleration that the taint passes', object: pod('p', 'w', { tolerations: [{ key: 'sla', operator: 'Gt', value: '900' }] }), setting: { state: [DECLARED, SLA] } },
    { name: 'an Lt toleration that the taint fails', object: pod('p', 'w', { tolerations: [{ key: 'sla', operator: 'Lt', value: '950' }] }), setting: { state: [DECLARED, SLA] }, action: 'warn', message: 'tainted sla=950' },
    { name: 'an Lt toleration that the taint passes', object: pod('p', 'w', { tolerations: [{ key: 'sla', operator: 'Lt', value: '1000' }] }), setting: { state: [DECLARED, SLA] } },
    { name: 'no node of the declared build', object: pod('p', 'w'), setting: { state: [DECLARED, windows('old', 2019)] }, action: 'warn', message: 'no node can run 10.0.20348 (2022) at present; nodes have 10.0.17763' },
    { name: 'no node of the hinted build', object: pod('p', 'windows-2022'), setting: { state: [HINTED, windows('old', 2019)] }, action: 'warn', message: 'annotate the class with runtimefit.dev/windows-build' },
    { name: 'a taint that it does not tolerate', object: pod('p', 'w'), setting: { state: [DECLARED, windows('w', 2022, { taints: [TAINT] })] }, action: 'warn', message: 'tainted os=windows:NoSchedule' },
    { name: 'no node is known', object: pod('p', 'w'), setting: { state: [DECLARED] } },
    { name: 'PreferNoSchedule', object: pod('p', 'w'), setting: { state: [DECLARED, windows('w', 2022, { taints: [{ ...TAINT, effect: 'PreferNoSchedule' }] })] } },
    { name: 'a toleration with another value', object: pod('p', 'w', { tolerations: [{ ...TAINT, value: 'other' }] }), setting: { state: [DECLARED, windows('w', 2022, { taints: [TAINT] })] }, action: 'warn', message: 'tainted os=windows:NoSchedule' },
  ],
  'image-tag-mismatch': [
    { name: 'a tag for an older release', object: pod('p', 'w', { image: 'app:1-ltsc2019' }), setting: { state: [DECLARED] }, action: 'warn', message: 'is tagged for 10.0.17763 (2019), so it cannot start under "w"' },
    { name: 'an init container', object: pod('p', 'w', { initContainers: [{ name: 'i', image: 'example.com/windows/nanoserver:1809' }] }), setting: { state: [DECLARED] }, action: 'warn', message: 'spec.initContainers[0].image' },
    { name: "a year that is the application's", object: pod('p', 'w', { image: 'example.com/mssql/server:2019-latest' }), setting: { state: [DECLARED] } },
    { name: 'HostProcess', object: pod('p', 'w', { image: 'app:ltsc2019', ...HOST_PROCESS }), setting: { state: [DECLARED] } },
  ],
  'daemonset-unselected': [
    { name: 'no selector', object: workload('DaemonSet', 'd', 'w'), setting: { state: [DECLARED] }, action: 'warn', message: 'Add nodeSelector: {kubernetes.io/os: windows} and affinity: {nodeAffinity:' },
    { name: 'no tolerations', object: workload('DaemonSet', 'd', 't'), setting: { state: [runtimeClass('t', 'runc', { tolerations: [TAINT] })] }, action: 'warn', message: 'Add tolerations: [{key: os, operator: Equal, value: windows, effect: NoSchedule}]' },
    { name: 'a Hyper-V guest', object: workload('DaemonSet', 'd', 'guest', { nodeSelector: { [OS]: 'windows' } }), setting: { state: [GUEST] }, action: 'warn', message: 'operator: NotIn, values: [10.0.14393, 10.0.17763,' },
    { name: 'a template with its placement', object: workload('DaemonSet', 'd', 'w', { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[2022] } }), setting: { state: [DECLARED] } },
  ],
  'image-platform': [
    { name: 'one image in two containers', object: pod('p', undefined, { ...ON_WINDOWS, image: 'i:ltsc2019', initContainers: [{ name: 'i', image: 'i:ltsc2019' }] }), setting: { state: MIXED, images: { 'i:ltsc2019': indexOf(2019) } }, action: 'warn', message: 'cannot start on any node that the pod can reach' },
    { name: 'a class that fits no node is not recommended', object: pod('p', 'w', { image: 'i' }), setting: { state: [DECLARED, runtimeClass('windows-2019'), windows('w')], images: { i: indexOf(2019) } }, action: 'warn', message: 'Use another class, or rebuild' },
    { name: 'spec.os and the image disagree', object: pod('p', undefined, { os: { name: 'windows' }, image: 'i' }), setting: { state: [linux('l')], images: { i: indexOf('linux') } }, action: 'warn', message: 'is built only for linux/amd64, but the pod asks for windows' },
    { name: 'a pod on its node', object: pod('p', undefined, { nodeName: 'l', image: 'i' }), setting: { state: MIXED, images: { i: indexOf(2019) } }, action: 'warn', message: 'cannot start on the node "l"' },
    { name: 'another class runs the image', object: pod('p', 'w', { image: 'app:v3' }), setting: { state: [DECLARED, runtimeClass('windows-2019')], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } }, action: 'warn', message: 'built only for windows/amd64 10.0.17763 (2019), so it cannot start under "w". Use the class "windows-2019"' },
    { name: 'a Linux image', object: pod('p', 'w', { image: 'app:v3' }), setting: { state: [DECLARED], images: { 'app:v3': found(variant('linux')) } }, action: 'warn', message: 'rebuild it for windows 10.0.20348 (2022)' },
    { name: 'HostProcess', object: pod('p', 'w', { image: 'app:v3', ...HOST_PROCESS }), setting: { state: [DECLARED], images: { 'app:v3': found(variant('windows', '10.0.17763.1')) } } },
    { name: 'a Windows image without an os.version', object: pod('p', 'w', { image: 'app:v3' }), setting: { state: [DECLARED], images: { 'app:v3': found(variant('windows', undefined)) } } },
  ],
};

await testRules(t, TABLE);
