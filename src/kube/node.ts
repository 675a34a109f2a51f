import { asLabels, asList, asName, asObject, asText, isObject, type JsonObject, type Labels } from './json.js';
import { BETA_OS_LABEL, BUILD_LABEL, OS_LABEL } from './names.js';
import { nameOf } from './object.js';
import { parseQuantity } from './quantity.js';
import { extendedResources } from './resources.js';
import type { Requirement } from './selector.js';
import { isLasting, isLeaving, readTaints, type Taint } from './taint.js';

/** What sets the template of a node pool apart from a Node. */
export interface PoolTraits {
  readonly name: string;
  readonly isKarpenter: boolean;
  /** An autoscaler would really add such a node. Any other template is a reason to narrow, but proves nothing. */
  readonly isCertain: boolean;
  /** The labels whose value is chosen at launch, each with what the pool requires of it. */
  readonly open: ReadonlyMap<string, readonly Requirement[]>;
}

/** All that we keep of a Node, or the template of a node that a pool may add. */
export interface Node {
  readonly name: string;
  readonly labels: Labels;
  readonly os: string | undefined;
  /** The value of the windows-build label. Somebody may have set it by hand to a value that no kubelet would set. */
  readonly build: string | undefined;
  /** The taints that keep pods off the node, without the temporary ones such as not-ready. */
  readonly taints: readonly Taint[];
  /** The node is Ready and is not cordoned. */
  readonly available: boolean;
  /** The handlers that the node reports. This is undefined if it reports none, which does not mean that it has none. */
  readonly handlers: readonly string[] | undefined;
  /** The handlers that a running pod shows to work here. Only `audit` and `explain` read pods, so only they set it. */
  readonly working?: readonly string[];
  /** The handlers for which this node is failing to create a pod's sandbox, whatever it reports. */
  readonly failing?: readonly string[];
  /** The container runtime and its version, such as `containerd://1.7.20`. */
  readonly runtime: string | undefined;
  readonly kubeletVersion: string | undefined;
  /** The extended resources that it offers. Undefined where it reports no allocatable resources at all. */
  readonly resources: readonly string[] | undefined;
  readonly isOnGke: boolean;
  readonly ephemeralStorage: number | undefined;
  /** When the Node was created, in milliseconds since the epoch. */
  readonly createdAt?: number | undefined;
  /** Only a template has this. */
  readonly pool?: PoolTraits | undefined;
}

export function readNode(object: JsonObject): Node {
  const labels = asLabels(asObject(object.metadata).labels);
  const spec = asObject(object.spec);
  const status = asObject(object.status);
  const taints = readTaints(spec.taints);
  const ready = asObject(asList(status.conditions).find((condition) => asObject(condition).type === 'Ready'));
  const handlers = asList(status.runtimeHandlers).flatMap((handler) => asName(asObject(handler).name) ?? []);
  const build = labels.get(BUILD_LABEL);
  const kubeletVersion = asName(asObject(status.nodeInfo).kubeletVersion);
  return {
    name: nameOf(object),
    labels,
    os: labels.get(OS_LABEL) ?? labels.get(BETA_OS_LABEL) ?? (build === undefined ? undefined : 'windows'),
    build,
    taints: taints.filter(isLasting),
    available: spec.unschedulable !== true && !taints.some(isLeaving) && (ready.status ?? 'True') === 'True',
    handlers: handlers.length > 0 ? handlers.sort() : undefined,
    runtime: asName(asObject(status.nodeInfo).containerRuntimeVersion),
    kubeletVersion,
    resources: isObject(status.allocatable) ? extendedResources(status.allocatable).sort() : undefined,
    isOnGke: labels.has('cloud.google.com/gke-nodepool') || kubeletVersion?.includes('-gke.') === true,
    ephemeralStorage: parseQuantity(asText(asObject(status.allocatable)['ephemeral-storage'])),
    createdAt: Date.parse(asText(asObject(object.metadata).creationTimestamp)) || undefined,
  };
}

/** Whether the node's container runtime is Docker. */
export function runsDocker({ runtime }: Node): boolean {
  return runtime?.startsWith('docker://') === true;
}

/** What the node itself says of the handler. cri-dockerd accepts the handler `docker` without listing it. */
export function reportsHandler(node: Node, handler: string): boolean | undefined {
  return node.handlers && (node.handlers.includes(handler) || (handler === 'docker' && runsDocker(node)));
}

/** Returns undefined if nothing shows whether the node has the handler. */
export function hasHandler(node: Node, handler: string): boolean | undefined {
  if (node.failing?.includes(handler)) return false;
  return reportsHandler(node, handler) ?? (node.working?.includes(handler) || undefined);
}

/** It is a Node, or the template of one that an autoscaler would really add. */
export function isCertain({ pool }: Node): boolean {
  return pool?.isCertain ?? true;
}
