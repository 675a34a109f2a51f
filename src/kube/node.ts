import { asLabels, asList, asName, asObject, asText, type JsonObject, type Labels } from './json.js';
import { BETA_OS_LABEL, BUILD_LABEL, OS_LABEL } from './names.js';
import { nameOf } from './object.js';
import { parseQuantity } from './quantity.js';
import { isLasting, isLeaving, readTaints, type Taint } from './taint.js';

/** All that we keep of a Node. */
export interface Node {
  readonly name: string;
  readonly labels: Labels;
  readonly os: string | undefined;
  /** The windows-build label as it is, which need not be a value that a kubelet sets. */
  readonly build: string | undefined;
  /** Lasting taints only. */
  readonly taints: readonly Taint[];
  /** Neither cordoned nor reported not Ready. */
  readonly available: boolean;
  /** Undefined where the node reports none, which is not evidence that it has none. */
  readonly handlers: readonly string[] | undefined;
  /** The container runtime and its version, such as `containerd://1.7.20`. */
  readonly runtime: string | undefined;
  readonly kubeletVersion: string | undefined;
  readonly ephemeralStorage: number | undefined;
}

export function readNode(object: JsonObject): Node {
  const labels = asLabels(asObject(object.metadata).labels);
  const spec = asObject(object.spec);
  const status = asObject(object.status);
  const taints = readTaints(spec.taints);
  const ready = asObject(asList(status.conditions).find((condition) => asObject(condition).type === 'Ready'));
  const handlers = asList(status.runtimeHandlers).flatMap((handler) => asName(asObject(handler).name) ?? []);
  const build = labels.get(BUILD_LABEL);
  return {
    name: nameOf(object),
    labels,
    os: labels.get(OS_LABEL) ?? labels.get(BETA_OS_LABEL) ?? (build === undefined ? undefined : 'windows'),
    build,
    taints: taints.filter(isLasting),
    available: spec.unschedulable !== true && !taints.some(isLeaving) && (ready.status ?? 'True') === 'True',
    handlers: handlers.length > 0 ? handlers.sort() : undefined,
    runtime: asName(asObject(status.nodeInfo).containerRuntimeVersion),
    kubeletVersion: asName(asObject(status.nodeInfo).kubeletVersion),
    ephemeralStorage: parseQuantity(asText(asObject(status.allocatable)['ephemeral-storage'])),
  };
}

/** Undefined where the node does not say. */
export function hasHandler(node: Node, handler: string): boolean | undefined {
  return node.handlers?.includes(handler);
}
