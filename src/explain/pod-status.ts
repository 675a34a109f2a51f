// What Kubernetes itself says about a pod that is not running.
import { asList, asName, asObject, asText, type JsonObject } from '../kube/json.js';

/** One thing that the scheduler or the kubelet reports, in its own words. */
export interface StatusReason {
  readonly from: 'scheduler' | 'kubelet';
  /** Null where the reason is about the whole pod. */
  readonly container: string | null;
  readonly reason: string;
  readonly message: string;
}

export interface PodStatus {
  /** `Failing` is a pod whose phase is Running while a container waits to be restarted, or has failed. */
  readonly state: 'Pending' | 'Failing' | 'Failed';
  readonly node: string | null;
  readonly reasons: readonly StatusReason[];
}

/** The kubelet gives these reasons to every container that it has not started yet. */
const STARTING = new Set(['ContainerCreating', 'PodInitializing']);

function reasonOf(from: StatusReason['from'], source: JsonObject, container: string | null = null): StatusReason {
  const { reason, message, exitCode } = source;
  const exited = exitCode === undefined ? '' : `The container exited with code ${asText(exitCode)}.`;
  return { from, container, reason: asText(reason), message: asName(message) ?? exited };
}

function containerReasons(status: JsonObject): StatusReason[] {
  const statuses = [...asList(status.initContainerStatuses), ...asList(status.containerStatuses)].map(asObject);
  return statuses.flatMap(({ name, state, lastState }) => {
    const { waiting, terminated } = asObject(state);
    const isStuck = waiting !== undefined && !STARTING.has(asText(asObject(waiting).reason));
    // CrashLoopBackOff only says that the kubelet waits. The last attempt says why the container stopped.
    const ended = asObject(isStuck ? asObject(lastState).terminated : terminated);
    const sources = [...(isStuck ? [asObject(waiting)] : []), ...(ended.exitCode ? [ended] : [])];
    return sources.map((source) => reasonOf('kubelet', source, asText(name)));
  });
}

function timeOf({ series, lastTimestamp, eventTime }: JsonObject): string {
  return asText(asObject(series).lastObservedTime ?? lastTimestamp ?? eventTime);
}

/** The latest warning of each reason. The scheduler's are stale once the pod has a node. */
function eventReasons(events: readonly JsonObject[], isBound: boolean): StatusReason[] {
  const warnings = events
    .filter(({ type, reason }) => type === 'Warning' && !(isBound && reason === 'FailedScheduling'))
    .sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
  const latest = new Map(warnings.map((event) => [event.reason, event]));
  return [...latest.values()].map((event) => reasonOf(isBound ? 'kubelet' : 'scheduler', event));
}

/**
 * Undefined for a pod that runs or has succeeded, and for a manifest, which has no status. `events` are the pod's own.
 * They are used where the status is silent, as it is when the kubelet cannot create the pod's sandbox.
 */
export function podStatusOf(pod: JsonObject, events: readonly JsonObject[]): PodStatus | undefined {
  const status = asObject(pod.status);
  const node = asName(asObject(pod.spec).nodeName) ?? null;
  const unscheduled = asList(status.conditions)
    .map(asObject)
    .filter((condition) => condition.type === 'PodScheduled' && condition.status === 'False');
  const reasons = [
    ...unscheduled.map((condition) => reasonOf('scheduler', condition)),
    ...(asName(status.reason) === undefined ? [] : [reasonOf('kubelet', status)]),
    ...containerReasons(status),
  ];
  const { phase } = status;
  if (phase === 'Running') return reasons.length > 0 ? { state: 'Failing', node, reasons } : undefined;
  if (phase !== 'Pending' && phase !== 'Failed') return undefined;
  return { state: phase, node, reasons: reasons.length > 0 ? reasons : eventReasons(events, node !== null) };
}
