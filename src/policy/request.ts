// A write that is to be judged, and the pods in it.
import type { JsonObject } from '../kube/json.js';
import { kindOf, namespaceOf, type Kind } from '../kube/object.js';
import { readPod, readPods, type Pod } from '../kube/pod.js';
import type { Context } from './rule.js';
import { isInScope } from './scope.js';

/** A request to create or update an object. */
export interface Request {
  readonly object: JsonObject;
  /** The object as it was, if the write is an update. */
  readonly oldObject?: JsonObject | undefined;
  /** A caller gives these if the object itself does not state them. */
  readonly kind?: Kind | undefined;
  readonly namespace?: string | undefined;
  /** The workload that made this pod. Its annotation runtimefit.dev/allow is meant for its pods too. */
  readonly owner?: JsonObject | undefined;
}

/** The kinds that have rules but hold no pod. */
export function isClusterScoped(kind: Kind | undefined): boolean {
  return kind === 'RuntimeClass' || kind === 'PinnedImageSet' || kind === 'MachineConfigPool';
}

export function isExempt(pod: Pod, namespace: string | undefined, { view }: Context): boolean {
  return pod.optedOut || (namespace !== undefined && view.ignoredNamespaces.has(namespace));
}

/** The pod names a RuntimeClass that the view of the cluster does not have. */
export function hasUnknownClass({ className }: Pod, { view }: Context): boolean {
  return className !== undefined && !view.classes.has(className);
}

/** The pods and pod templates in the object, without those that have opted out or whose namespace has. */
export function podsToJudge(request: Request, context: Context): Pod[] {
  const { object, kind = kindOf(object, context.config), namespace = namespaceOf(object) } = request;
  return kind ? readPods(kind, object, context.config).filter((pod) => !isExempt(pod, namespace, context)) : [];
}

/** The same for a kind that the webhook is sent, which has one pod. */
export function podToJudge(request: Request, context: Context): Pod | undefined {
  const { object, kind = kindOf(object), namespace = namespaceOf(object) } = request;
  const pod = kind && readPod(kind, object);
  return pod && !isExempt(pod, namespace, context) ? pod : undefined;
}

/** The pod or pod template in the object, if the webhook judges it. The commands also judge pods outside its scope. */
export function podToAdmit(request: Request, context: Context): Pod | undefined {
  const pod = podToJudge(request, context);
  return pod && isInScope(pod, request.namespace ?? namespaceOf(request.object), context.config) ? pod : undefined;
}
