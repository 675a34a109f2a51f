import { asList, asObject, asText } from './json.js';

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

const PASSING = new Set([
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

/** It keeps pods off, and says what the node is for rather than how it is doing. */
export function isLasting(taint: Taint): boolean {
  const passing = isLeaving(taint) || PASSING.has(taint.key) || taint.key.endsWith('/agent-not-ready');
  return !passing && taint.effect !== 'PreferNoSchedule';
}

export function tolerates(toleration: Toleration, taint: Taint): boolean {
  return (
    (toleration.effect === '' || toleration.effect === taint.effect) &&
    (toleration.key === '' || toleration.key === taint.key) &&
    (toleration.operator === 'Exists' || toleration.value === taint.value)
  );
}

export function describeTaint({ key, value, effect }: Taint): string {
  return `${key}${value && `=${value}`}:${effect}`;
}
