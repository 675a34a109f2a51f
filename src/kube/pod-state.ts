// Reads what a node has said about a pod, in the pod's status and in its events.
import { asList, asName, asObject, asText, type JsonObject } from './json.js';

export const SANDBOX_FAILED = 'FailedCreatePodSandBox';

/** An Event about a pod. */
export interface PodEvent {
  readonly reason: string;
  readonly message: string;
  /** The container that the event is about. It is undefined for an event about the whole pod. */
  readonly container: string | undefined;
  /** When the event last happened, in RFC 3339 form. */
  readonly time: string;
  readonly count: number;
}

export function readEvent(event: JsonObject): PodEvent {
  return {
    reason: asText(event.reason),
    message: asText(event.message),
    container: /\{([^{}]*)\}$/.exec(asText(asObject(event.involvedObject).fieldPath))?.[1],
    time: asName(event.lastTimestamp) ?? asText(asObject(event.metadata).creationTimestamp),
    count: typeof event.count === 'number' ? event.count : 1,
  };
}

/** The most recent of the events. Of two from the same second, it is the one that was listed last. */
export function latest(events: readonly PodEvent[]): PodEvent | undefined {
  return events.reduce<PodEvent | undefined>(
    (last, event) => (last && last.time > event.time ? last : event),
    undefined,
  );
}

/** The reasons that a container waits with before the kubelet has tried to create it. */
const NOT_YET_TRIED = new Set(['', 'ContainerCreating', 'PodInitializing']);

/** Whether the node has created the pod's sandbox. The kubelet turns to a pod's images and containers only then. */
export function hasSandbox(pod: JsonObject): boolean {
  const status = asObject(pod.status);
  const condition = asList(status.conditions)
    .map(asObject)
    .find(({ type }) => type === 'PodReadyToStartContainers');
  if (condition) return condition.status === 'True';
  // Kubelets before 1.29 do not set that condition.
  return [...asList(status.initContainerStatuses), ...asList(status.containerStatuses)].some((container) => {
    const { running, waiting } = asObject(asObject(container).state);
    return running !== undefined || !NOT_YET_TRIED.has(asText(asObject(waiting).reason));
  });
}

/** Whether the pod has ended. */
export function hasEnded(pod: JsonObject): boolean {
  const { phase } = asObject(pod.status);
  return phase === 'Succeeded' || phase === 'Failed';
}

/** The error that keeps the pod without a sandbox. Events outlive their cause, so only the last one counts. */
export function sandboxError(pod: JsonObject, events: readonly PodEvent[]): string | undefined {
  const event = latest(events.filter(({ reason }) => reason === SANDBOX_FAILED));
  return event && !hasEnded(pod) && !hasSandbox(pod) ? event.message : undefined;
}
