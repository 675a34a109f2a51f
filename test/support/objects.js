// Short ways to write Kubernetes objects.
export const OS = 'kubernetes.io/os';
export const ARCH = 'kubernetes.io/arch';
export const BUILD = 'node.kubernetes.io/windows-build';
export const ROLE = 'machineconfiguration.openshift.io/role';
export const PLACEMENT = 'runtimefit.dev/placement';
export const PROCESS = 'runhcs-wcow-process';
export const HYPERV = 'runhcs-wcow-hypervisor';
export const BUILDS = { 2016: '10.0.14393', 2019: '10.0.17763', 2022: '10.0.20348', 2025: '10.0.26100' };
export const DIGEST = `sha256:${'ab'.repeat(32)}`;

/** `release` is 'linux', a key of BUILDS, or a label value. */
export function node(
  name,
  release = 'linux',
  { labels, handlers, taints, cordoned, ready = 'True', disk = '100Gi' } = {},
) {
  const system = release === 'linux' ? { [OS]: 'linux' } : { [OS]: 'windows', [BUILD]: BUILDS[release] ?? release };
  const allocatable = { cpu: '64', memory: '256Gi', pods: '500', 'ephemeral-storage': disk };
  return plain({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/arch': 'amd64', ...system, ...labels } },
    spec: { taints, unschedulable: cordoned },
    status: {
      allocatable,
      capacity: allocatable,
      conditions: [{ type: 'Ready', status: ready }],
      runtimeHandlers: handlers?.map((handler) => ({ name: handler })),
    },
  });
}

/** Returns the value as JSON carries it, which is without undefined properties. */
export function plain(value) {
  return JSON.parse(JSON.stringify(value));
}

export function runtimeClass(name, handler = PROCESS, { nodeSelector, tolerations, build, isolation } = {}) {
  const annotations = { 'runtimefit.dev/windows-build': build, 'runtimefit.dev/isolation': isolation };
  return plain({
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name, annotations: (build ?? isolation) && annotations },
    handler,
    scheduling: (nodeSelector ?? tolerations) && { nodeSelector, tolerations },
  });
}

export function pod(name, runtimeClassName, { image = 'registry.example.com/app:1', metadata, ...spec } = {}) {
  return plain({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, ...metadata },
    spec: { runtimeClassName, containers: [{ name: 'app', image }], ...spec },
  });
}

export function workload(kind, name, className, { replicas, metadata, ...podSpec } = {}) {
  const labels = { app: name };
  const isBatch = kind === 'Job' || kind === 'CronJob';
  const { spec } = pod(name, className, { restartPolicy: isBatch ? 'Never' : undefined, ...podSpec });
  const template = { metadata: { labels: { ...labels, ...metadata?.labels } }, spec };
  const specs = {
    Job: ['batch/v1', { template }],
    CronJob: ['batch/v1', { schedule: '0 3 1 1 *', jobTemplate: { spec: { template } } }],
    ReplicationController: ['v1', { replicas, selector: labels, template }],
  };
  const [apiVersion, body] = specs[kind] ?? ['apps/v1', { replicas, selector: { matchLabels: labels }, template }];
  return plain({ apiVersion, kind, metadata: { name }, spec: body });
}

/** A required node affinity. Each term is a list of [key, operator, ...values]. */
export function affinity(...terms) {
  const nodeSelectorTerms = terms.map((term) => {
    const matchExpressions = term.map(([key, operator, ...values]) => ({ key, operator, values: values[0] && values }));
    return term.length === 0 ? {} : { matchExpressions };
  });
  return plain({ nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } });
}

export function imageSet(name, images, role = 'worker') {
  return {
    apiVersion: 'machineconfiguration.openshift.io/v1',
    kind: 'PinnedImageSet',
    metadata: { name, labels: { [ROLE]: role } },
    spec: { pinnedImages: images.map((image) => ({ name: image })) },
  };
}

export function pool(name, sets) {
  return plain({
    apiVersion: 'machineconfiguration.openshift.io/v1',
    kind: 'MachineConfigPool',
    metadata: { name },
    spec: {
      machineConfigSelector: { matchLabels: { [ROLE]: name } },
      nodeSelector: { matchLabels: { [`node-role.kubernetes.io/${name}`]: '' } },
      pinnedImageSets: sets?.map((set) => ({ name: set })),
    },
  });
}

export function namespace(name, labels) {
  return plain({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
}

export function inNamespace(name, object) {
  return { ...object, metadata: { ...object.metadata, namespace: name } };
}

export function list(items) {
  return { apiVersion: 'v1', kind: 'List', items };
}

export function review(object, { oldObject, version = 'v1', ...request } = {}) {
  const group = object.apiVersion.includes('/') ? object.apiVersion.split('/')[0] : '';
  return {
    apiVersion: `admission.k8s.io/${version}`,
    kind: 'AdmissionReview',
    request: {
      uid: 'uid-1',
      kind: { group, version: 'v1', kind: object.kind },
      operation: oldObject ? 'UPDATE' : 'CREATE',
      object,
      oldObject,
      ...request,
    },
  };
}
