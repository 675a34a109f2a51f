// What an audit asks about a pod beyond the rules: whether the webhook placed it, and whether its node can run it.
import { isRunning, unbound } from '../gather/cluster/pod-shape.js';
import type { Member } from '../gather/cluster/workloads.js';
import { asName, asObject } from '../kube/json.js';
import { decideUnplaced, hasUnknownClass, podSubject, podToJudge, type Request } from '../policy/decide.js';
import type { Context, Finding } from '../policy/rule.js';
import type { PodSubject } from '../policy/subjects/pod.js';

/** The pod or template as the webhook would place it today. Undefined where it is exempt, or its class is not known. */
export function placedAfresh({ kind, object, workload }: Member, context: Context): PodSubject | undefined {
  const { namespace } = workload;
  const pod = podToJudge({ kind, object: kind === 'Pod' ? unbound(object) : object, namespace }, context);
  if (!pod || hasUnknownClass(pod, context)) return undefined;
  return podSubject(pod, namespace, context);
}

/** The pod is bound to a node that cannot run it. A pod whose containers are running has proved otherwise. */
export function isAstray({ object }: Member, { needs }: PodSubject, context: Context): boolean {
  const node = context.view.nodes.get(asName(asObject(object.spec).nodeName) ?? '');
  if (!node || isRunning(object)) return false;
  return needs.inabilities(node).length > 0;
}

/** The pod is in the cluster without the placement that the webhook would give it. */
export function unplacedFindings({ object }: Member, request: Request, context: Context): readonly Finding[] {
  const isInCluster =
    asObject(object.metadata).uid !== undefined || object.status !== undefined || unbound(object) !== object;
  return isInCluster ? decideUnplaced({ ...request, object: unbound(object) }, context).findings : [];
}
