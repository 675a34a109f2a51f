// The one declaration of each kind that runtimefit reads. The watch, the commands and --state all go by it.

export interface Declaration {
  readonly group: string;
  /** The plural name, which RBAC rules and URLs use. */
  readonly resource: string;
  /** The versions that may serve it, newest first. */
  readonly versions: readonly string[];
  /** An add-on or a distribution serves it, so a cluster without it has no fault. */
  readonly mayBeAbsent?: true;
  /** Roles that were written for release 0.1 do not cover it, so being refused it must not fail a command. */
  readonly mayBeHidden?: true;
  /** The paths to its pod templates, in which `[]` is each item and `*` each value. The empty path is the object. */
  readonly templates?: readonly string[];
  /** The paths to the images that it names outside its templates. */
  readonly images?: readonly string[];
  /** Its short name in kubectl. */
  readonly short?: string;
}

/** A kind of the user's own that holds pod templates. */
export interface DeclaredWorkload {
  readonly group: string;
  readonly kind: string;
  /** The paths to its pod templates, such as `spec.groups[].template`. */
  readonly templates: readonly string[];
}

/** The part of the configuration that declares more kinds. */
export interface Declared {
  readonly workloads?: readonly DeclaredWorkload[] | undefined;
}

const TEMPLATE = 'spec.template';
const MACHINES = 'machineconfiguration.openshift.io';
const KRUISE = 'apps.kruise.io';

function core(group: string, resource: string, more?: Pick<Declaration, 'templates' | 'short'>): Declaration {
  return { group, resource, versions: ['v1'], ...more };
}

function openShift(group: string, resource: string, ...versions: string[]): Declaration {
  return { group, resource, versions, mayBeAbsent: true };
}

function addOn(group: string, resource: string, versions: string[], ...templates: string[]): Declaration {
  return {
    group,
    resource,
    versions,
    mayBeAbsent: true,
    mayBeHidden: true,
    ...(templates.length > 0 && { templates }),
  };
}

function ray(resource: string, cluster: string): Declaration {
  const templates = [`${cluster}.headGroupSpec.template`, `${cluster}.workerGroupSpecs[].template`];
  return addOn('ray.io', resource, ['v1', 'v1alpha1'], ...templates);
}

/**
 * A key has its group too where Kubernetes has a kind of the same name. Workloads stand before the workloads that
 * they make, so that a list in this order meets each owner before what it owns.
 */
const DECLARATIONS = {
  RuntimeClass: core('node.k8s.io', 'runtimeclasses'),
  Event: core('', 'events'),
  Node: core('', 'nodes'),
  Namespace: core('', 'namespaces'),

  PinnedImageSet: openShift(MACHINES, 'pinnedimagesets', 'v1', 'v1alpha1'),
  MachineConfigPool: { ...openShift(MACHINES, 'machineconfigpools', 'v1'), short: 'mcp' },
  MachineConfigNode: openShift(MACHINES, 'machineconfignodes', 'v1', 'v1alpha1'),
  ImageDigestMirrorSet: openShift('config.openshift.io', 'imagedigestmirrorsets', 'v1'),
  ImageTagMirrorSet: openShift('config.openshift.io', 'imagetagmirrorsets', 'v1'),
  ImageContentSourcePolicy: openShift('operator.openshift.io', 'imagecontentsourcepolicies', 'v1alpha1'),

  NodePool: addOn('karpenter.sh', 'nodepools', ['v1', 'v1beta1']),
  EC2NodeClass: addOn('karpenter.k8s.aws', 'ec2nodeclasses', ['v1', 'v1beta1']),

  Rollout: { ...addOn('argoproj.io', 'rollouts', ['v1alpha1'], TEMPLATE), short: 'ro' },
  DeploymentConfig: { ...addOn('apps.openshift.io', 'deploymentconfigs', ['v1'], TEMPLATE), short: 'dc' },
  'Service.serving.knative.dev': { ...addOn('serving.knative.dev', 'services', ['v1'], TEMPLATE), short: 'ksvc' },
  CloneSet: addOn(KRUISE, 'clonesets', ['v1alpha1'], TEMPLATE),
  'StatefulSet.apps.kruise.io': { ...addOn(KRUISE, 'statefulsets', ['v1beta1', 'v1alpha1'], TEMPLATE), short: 'asts' },
  'DaemonSet.apps.kruise.io': { ...addOn(KRUISE, 'daemonsets', ['v1alpha1'], TEMPLATE), short: 'ads' },
  AutoscalingRunnerSet: addOn(
    'actions.github.com',
    'autoscalingrunnersets',
    ['v1alpha1'],
    TEMPLATE,
    'spec.listenerTemplate',
  ),
  ScaledJob: { ...addOn('keda.sh', 'scaledjobs', ['v1alpha1'], 'spec.jobTargetRef.template'), short: 'sj' },
  JobSet: addOn('jobset.x-k8s.io', 'jobsets', ['v1alpha2'], 'spec.replicatedJobs[].template.spec.template'),
  LeaderWorkerSet: {
    ...addOn(
      'leaderworkerset.x-k8s.io',
      'leaderworkersets',
      ['v1'],
      'spec.leaderWorkerTemplate.leaderTemplate',
      'spec.leaderWorkerTemplate.workerTemplate',
    ),
    short: 'lws',
  },
  RayJob: ray('rayjobs', 'spec.rayClusterSpec'),
  RayService: ray('rayservices', 'spec.rayClusterConfig'),
  RayCluster: ray('rayclusters', 'spec'),
  PyTorchJob: addOn('kubeflow.org', 'pytorchjobs', ['v1'], 'spec.pytorchReplicaSpecs.*.template'),
  MPIJob: addOn('kubeflow.org', 'mpijobs', ['v2beta1', 'v1'], 'spec.mpiReplicaSpecs.*.template'),
  ClusterServiceVersion: {
    ...addOn(
      'operators.coreos.com',
      'clusterserviceversions',
      ['v1alpha1'],
      'spec.install.spec.deployments[].spec.template',
    ),
    images: ['spec.relatedImages[].image'],
    short: 'csv',
  },

  Deployment: core('apps', 'deployments', { templates: [TEMPLATE], short: 'deploy' }),
  StatefulSet: core('apps', 'statefulsets', { templates: [TEMPLATE], short: 'sts' }),
  DaemonSet: core('apps', 'daemonsets', { templates: [TEMPLATE], short: 'ds' }),
  ReplicaSet: core('apps', 'replicasets', { templates: [TEMPLATE], short: 'rs' }),
  ReplicationController: core('', 'replicationcontrollers', { templates: [TEMPLATE], short: 'rc' }),
  CronJob: core('batch', 'cronjobs', { templates: [`spec.jobTemplate.${TEMPLATE}`], short: 'cj' }),
  Job: core('batch', 'jobs', { templates: [TEMPLATE] }),
  Pod: core('', 'pods', { templates: [''], short: 'po' }),
} satisfies Record<string, Declaration>;

/** Names one kind of one group. A kind from the configuration has its group in it, as in `Runner.example.com`. */
export type Kind = keyof typeof DECLARATIONS | `${string}.${string}`;

const BY_KIND = new Map(Object.entries(DECLARATIONS) as [Kind, Declaration][]);

/** The kinds that are read without being configured. */
export const KINDS: readonly Kind[] = [...BY_KIND.keys()];

/** The kind as an object and a report write it, without a group. */
export function kindName(kind: Kind): string {
  const dot = kind.indexOf('.');
  return dot < 0 ? kind : kind.slice(0, dot);
}

const BY_NAME = new Map<string, Kind[]>();
for (const kind of KINDS) BY_NAME.set(kindName(kind), [...(BY_NAME.get(kindName(kind)) ?? []), kind]);

/** Only the API server knows the resource and the versions of a configured kind, so these are the usual ones. */
function presumed(kind: Kind): Declaration {
  const name = kindName(kind);
  const resource = `${name.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie')}s`;
  return addOn(kind.slice(name.length + 1), resource, ['v1', 'v1beta1', 'v1alpha1']);
}

export function declarationOf(kind: Kind): Declaration {
  return BY_KIND.get(kind) ?? presumed(kind);
}

export function groupOf(kind: Kind): string {
  return declarationOf(kind).group;
}

/** Returns undefined for a kind that is not read, such as one that has a known name in another group. */
export function knownKind(group: string, name: string, declared?: Declared): Kind | undefined {
  const known = BY_NAME.get(name)?.find((kind) => groupOf(kind) === group);
  if (known) return known;
  const isDeclared = declared?.workloads?.some((workload) => workload.group === group && workload.kind === name);
  return isDeclared ? `${name}.${group}` : undefined;
}

/** The paths to a kind's pod templates. The configuration's paths replace those that are built in. */
export function templatesOf(kind: Kind, { workloads }: Declared): readonly string[] {
  const { group, templates = [] } = declarationOf(kind);
  return workloads?.find((each) => each.group === group && each.kind === kindName(kind))?.templates ?? templates;
}

/** The kind is Pod, or may hold pod templates. */
export function holdsPods(kind: Kind): boolean {
  const declaration = BY_KIND.get(kind);
  return declaration === undefined || declaration.templates !== undefined;
}

/** The kind may hold pod templates, and is not one of Kubernetes' own. */
export function isCustomWorkload(kind: Kind): boolean {
  return holdsPods(kind) && declarationOf(kind).mayBeAbsent === true;
}

/** Every kind that holds pods, with owners before what they own. The last is Pod. */
export function podKinds(declared: Declared): Kind[] {
  const configured = (declared.workloads ?? []).flatMap(({ group, kind }) => knownKind(group, kind, declared) ?? []);
  return [...configured.filter((kind) => !BY_KIND.has(kind)), ...KINDS.filter(holdsPods)];
}
