import { asList, asObject, asText, type JsonObject } from './json.js';
import { integer } from './selector.js';

export interface Taint {
  readonly key: string;
  readonly value: string;
  readonly effect: string;
}

export interface Toleration extends Taint {
  readonly operator: string;
}

/** GKE sets it on Windows nodes, and adds its toleration to every pod that selects Windows. */
export const GKE_WINDOWS_TAINT = 'node.kubernetes.io/os';

const LEAVING = new Set([
  'node.kubernetes.io/unschedulable',
  'ToBeDeletedByClusterAutoscaler',
  'karpenter.sh/disrupted',
]);

/** Taints that report a node's condition, and go away with it. */
const TEMPORARY = new Set([
  'node.kubernetes.io/not-ready',
  'node.kubernetes.io/unreachable',
  'node.kubernetes.io/memory-pressure',
  'node.kubernetes.io/disk-pressure',
  'node.kubernetes.io/pid-pressure',
  'node.kubernetes.io/network-unavailable',
  'node.kubernetes.io/out-of-service',
  'node.cloudprovider.kubernetes.io/uninitialized',
  'node.cloudprovider.kubernetes.io/shutdown',
  'karpenter.sh/unregistered',
]);

/** The cluster autoscaler's taints for a node that is starting, and those of agents that are. */
const STARTING = /^(?:startup|status|ignore)-taint\.cluster-autoscaler\.kubernetes\.io\/|\/agent-not-ready$/;

function readTaint(value: unknown): Taint {
  const taint = asObject(value);
  return { key: asText(taint.key), value: asText(taint.value), effect: asText(taint.effect) };
}

export function readTaints(value: unknown): Taint[] {
  return asList(value).map(readTaint);
}

export function readTolerations(value: unknown): Toleration[] {
  return asList(value).map((item) => {
    const { key, value, effect } = readTaint(item);
    return { key, value, effect, operator: asText(asObject(item).operator) || 'Equal' };
  });
}

/** The node is cordoned, or an autoscaler is removing it. */
export function isLeaving({ key }: Taint): boolean {
  return LEAVING.has(key);
}

/** The taint keeps pods off the node, and is not one that Kubernetes or an autoscaler sets for a while and removes. */
export function isLasting(taint: Taint): boolean {
  const isTemporary = isLeaving(taint) || TEMPORARY.has(taint.key) || STARTING.test(taint.key);
  return !isTemporary && taint.effect !== 'PreferNoSchedule';
}

/** Gt and Lt compare the taint's value with the toleration's, as integers. */
function acceptsValue({ operator, value }: Toleration, ofTaint: string): boolean {
  if (operator === 'Gt') return integer(ofTaint) > integer(value);
  if (operator === 'Lt') return integer(ofTaint) < integer(value);
  return operator === 'Exists' || value === ofTaint;
}

export function tolerates(toleration: Toleration, taint: Taint): boolean {
  return (
    (toleration.effect === '' || toleration.effect === taint.effect) &&
    (toleration.key === '' || toleration.key === taint.key) &&
    acceptsValue(toleration, taint.value)
  );
}

export function describeTaint({ key, value, effect }: Taint): string {
  return `${key}${value && `=${value}`}:${effect}`;
}

/** A toleration as a manifest writes it, without its empty fields. */
export function writtenToleration({ key, operator, value, effect }: Toleration): JsonObject {
  return Object.fromEntries(Object.entries({ key, operator, value, effect }).filter(([, text]) => text !== ''));
}

/** The toleration that a manifest needs for this taint. */
export function tolerationFor({ key, value, effect }: Taint): JsonObject {
  return { key, ...(value === '' ? { operator: 'Exists' } : { value }), effect };
}
