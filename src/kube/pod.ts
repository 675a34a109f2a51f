import { editsUnder, type Edit } from './edit.js';
import { asList, asName, asObject, asText, at, isAbsent, isObject, type JsonObject } from './json.js';
import { valuesAt } from './kinds-path.js';
import { declarationOf, isCustomWorkload, kindName, podKinds, templatesOf, type Declared, type Kind } from './kinds.js';
import { IGNORE_LABEL, OS_LABEL } from './names.js';
import { readNodeSelector } from './node-selector.js';
import type { Path } from './path.js';
import { resourcesOf } from './resources.js';
import { TERMS_PATH, readTerms, type Scheduling } from './scheduling.js';
import { readTolerations } from './taint.js';

/** Kubernetes' own kinds that hold a pod, which are the ones that the webhook is sent. Each has exactly one. */
export const POD_KINDS: readonly Kind[] = podKinds({}).filter((kind) => !isCustomWorkload(kind));

const TEMPLATE_PATHS = new Map(
  POD_KINDS.map((kind) => [kind, templatesOf(kind, {}).join().split('.').filter(Boolean)]),
);

export interface Container {
  readonly image: string;
  /** The path of its image, from the pod. */
  readonly path: Path;
  readonly hostProcess: boolean;
  /** Its pull policy is `Never`, so the node's own copy is used, whatever the registry has under that name. */
  readonly isNeverPulled: boolean;
}

/** A pod, or the template of a workload's pods. */
export interface Pod {
  /** The kind of the object that holds the pod. */
  readonly kind: Kind;
  /** The path from that object to the pod. Use `pathInObject` and `editsInObject` to go on from there. */
  readonly path: Path;
  /** The object holds only the pod's spec at `path`, with no `metadata` and `spec` around it. */
  readonly isBare: boolean;
  /** The pod or the template, which has its spec under `spec` even if it is bare. */
  readonly template: JsonObject;
  readonly hasMetadata: boolean;
  readonly annotations: JsonObject;
  readonly spec: JsonObject;
  readonly className: string | undefined;
  /** Its `spec.os.name`, which the kubelet checks and the scheduler ignores. */
  readonly os: string | undefined;
  /** The pod's own `kubernetes.io/os` label, which the kubelet checks too. */
  readonly osLabel: string | undefined;
  readonly nodeName: string | undefined;
  readonly scheduling: Scheduling;
  readonly containers: readonly Container[];
  readonly imageVolumes: readonly Container[];
  /** A volume claim, a resource claim or a required pod affinity also limits its nodes, in ways that we do not model. */
  readonly hasOtherTies: boolean;
  readonly hostProcess: boolean;
  readonly ofDaemonSet: boolean;
  readonly isMirror: boolean;
  /** The pod has scheduling gates, so a queue such as Kueue may still give it selectors and tolerations. */
  readonly isGated: boolean;
  /** The pod was read from a cluster, so it has been through admission already. */
  readonly isStored: boolean;
  readonly isPending: boolean;
  /** The scheduler has tried, and found no node for the pod. */
  readonly isUnschedulable: boolean;
  readonly optedOut: boolean;
}

export function controllerOf(object: JsonObject): JsonObject | undefined {
  return asList(asObject(object.metadata).ownerReferences)
    .map(asObject)
    .find((owner) => owner.controller === true);
}

/** A ReplicaSet, ReplicationController or Job that another workload made. Old ones linger, and nothing runs them. */
export function isIntermediate(kind: Kind, object: JsonObject): boolean {
  return (
    (kind === 'ReplicaSet' || kind === 'ReplicationController' || kind === 'Job') && controllerOf(object) !== undefined
  );
}

function hostProcessOf(holder: JsonObject): unknown {
  return asObject(asObject(holder.securityContext).windowsOptions).hostProcess;
}

function readContainers(spec: JsonObject): { containers: Container[]; resources: Set<string> | undefined } {
  const containers: Container[] = [];
  let resources: Set<string> | undefined;
  for (const list of ['initContainers', 'containers']) {
    asList(spec[list]).forEach((item, index) => {
      const container = asObject(item);
      const hostProcess = (hostProcessOf(container) ?? hostProcessOf(spec)) === true;
      const isNeverPulled = container.imagePullPolicy === 'Never';
      const path = ['spec', list, index, 'image'];
      containers.push({ image: asText(container.image), path, hostProcess, isNeverPulled });
      for (const name of resourcesOf(container)) (resources ??= new Set()).add(name);
    });
  }
  return { containers, resources };
}

function readImageVolumes(spec: JsonObject): Container[] {
  const found: Container[] = [];
  asList(spec.volumes).forEach((volume, index) => {
    const { reference, pullPolicy } = asObject(asObject(volume).image);
    const image = asName(reference);
    if (image === undefined) return;
    const path = ['spec', 'volumes', index, 'image', 'reference'];
    found.push({ image, path, hostProcess: false, isNeverPulled: pullPolicy === 'Never' });
  });
  return found;
}

export function isVolumeClaim(volume: unknown): boolean {
  const { persistentVolumeClaim, ephemeral } = asObject(volume);
  return isObject(persistentVolumeClaim) || isObject(ephemeral);
}

function hasOtherTies({ volumes, resourceClaims, affinity }: JsonObject): boolean {
  const { requiredDuringSchedulingIgnoredDuringExecution: terms } = asObject(asObject(affinity).podAffinity);
  return asList(volumes).some(isVolumeClaim) || asList(resourceClaims).length > 0 || asList(terms).length > 0;
}

function isOwnedByDaemonSet(metadata: JsonObject): boolean {
  return asList(metadata.ownerReferences).some((owner) => asObject(owner).kind === 'DaemonSet');
}

function podAt(kind: Kind, path: Path, pod: JsonObject, isBare: boolean): Pod {
  const metadata = asObject(pod.metadata);
  const annotations = asObject(metadata.annotations);
  const spec = asObject(pod.spec);
  const required = at(spec, TERMS_PATH.slice(0, -1));
  const { containers, resources } = readContainers(spec);
  return {
    kind,
    path,
    isBare,
    template: pod,
    hasMetadata: isObject(pod.metadata),
    annotations,
    spec,
    className: asName(spec.runtimeClassName),
    os: asName(asObject(spec.os).name),
    osLabel: asName(asObject(metadata.labels)[OS_LABEL]),
    nodeName: asName(spec.nodeName),
    scheduling: {
      nodeSelector: readNodeSelector(spec.nodeSelector),
      terms: isAbsent(required) ? undefined : readTerms(asObject(required).nodeSelectorTerms),
      tolerations: readTolerations(spec.tolerations),
      resources,
    },
    containers,
    imageVolumes: readImageVolumes(spec),
    hasOtherTies: hasOtherTies(spec),
    hostProcess: hostProcessOf(spec) === true || containers.some((container) => container.hostProcess),
    ofDaemonSet: kindName(kind) === 'DaemonSet' || isOwnedByDaemonSet(metadata),
    isMirror: Object.hasOwn(annotations, 'kubernetes.io/config.mirror'),
    isGated: asList(spec.schedulingGates).length > 0,
    isStored: kind === 'Pod' && metadata.uid !== undefined,
    isPending: asObject(pod.status).phase === 'Pending',
    isUnschedulable: asList(asObject(pod.status).conditions).some((item) => asObject(item).reason === 'Unschedulable'),
    optedOut: asText(asObject(metadata.labels)[IGNORE_LABEL]) === 'true',
  };
}

/** The one pod of a kind in POD_KINDS. It returns undefined for every other kind, so commands use `readPods`. */
export function readPod(kind: Kind, object: JsonObject): Pod | undefined {
  const path = TEMPLATE_PATHS.get(kind);
  return path && podAt(kind, path, asObject(at(object, path)), false);
}

/** Every pod or pod template in an object of any kind. A custom workload may have several, or none. */
export function readPods(kind: Kind, object: JsonObject, declared: Declared): Pod[] {
  const only = readPod(kind, object);
  if (only) return [only];
  return templatesOf(kind, declared)
    .flatMap((pattern) => valuesAt(object, pattern))
    .flatMap(({ path, value }) => {
      if (!isObject(value)) return [];
      const isBare = isAbsent(value.spec) && Object.keys(value).some((key) => key !== 'metadata' && key !== 'spec');
      if (isBare) return podAt(kind, path, { spec: value }, true);
      return isObject(value.spec) ? podAt(kind, path, value, false) : [];
    });
}

/** Turns a path from a pod into a path from the object that holds it. A bare spec stands for the metadata it lacks. */
export function pathInObject(pod: Pod, path: Path): Path {
  if (!pod.isBare) return [...pod.path, ...path];
  return path[0] === 'spec' ? [...pod.path, ...path.slice(1)] : pod.path;
}

/** Turns edits of a pod into edits of the object that holds it. There are none if one needs metadata that it lacks. */
export function editsInObject(pod: Pod, edits: readonly Edit[]): Edit[] {
  if (!pod.isBare) return editsUnder(pod.path, edits);
  if (!edits.every(({ path }) => path.startsWith('/spec/'))) return [];
  const ofSpec = edits.map((edit) => ({ ...edit, path: edit.path.slice('/spec'.length) }));
  return editsUnder(pod.path, ofSpec);
}

/** The images that an object names outside its pods, such as an operator's `relatedImages`. */
export function relatedImagesOf(kind: Kind, object: JsonObject): string[] {
  const found = (declarationOf(kind).images ?? []).flatMap((pattern) => valuesAt(object, pattern));
  return found.flatMap(({ value }) => asName(value) ?? []);
}

/** The name of the pod's RuntimeClass, which is cheaper to read than the whole pod. */
export function classNameOf(kind: Kind, object: JsonObject): string | undefined {
  const path = TEMPLATE_PATHS.get(kind);
  return path && asName(asObject(asObject(at(object, path)).spec).runtimeClassName);
}

/** The pod's node is fixed in advance, as for a DaemonSet's pod, a mirror pod or a pod with a nodeName. */
export function hasItsNode(pod: Pod): boolean {
  return pod.nodeName !== undefined || pod.ofDaemonSet || pod.isMirror;
}

/**
 * A stored pod as it was before the scheduler bound it. Binding has no field manager, so a nodeName that has one was
 * its author's, and stays. Anything else is returned as it is.
 */
export function beforeBinding(object: JsonObject): JsonObject {
  const { uid, managedFields } = asObject(object.metadata);
  const { nodeName, ...spec } = asObject(object.spec);
  const isAuthored = asList(managedFields).some((entry) => at(entry, ['fieldsV1', 'f:spec', 'f:nodeName']));
  return uid === undefined || nodeName === undefined || isAuthored ? object : { ...object, spec };
}
