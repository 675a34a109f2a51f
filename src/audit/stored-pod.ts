// What an audit asks about a pod beyond the rules: whether the webhook placed it, and whether its node can run it.
import { isRunning, unbound } from '../gather/cluster/pod-shape.js';
import type { Member } from '../gather/cluster/workloads.js';
import { Budget, OverBudget } from '../kube/budget.js';
import { asName, asObject, asText, type JsonObject } from '../kube/json.js';
import type { NodeGroup } from '../kube/node-group.js';
import { decideUnplaced, hasUnknownClass, podSubject, podsToJudge, type Request } from '../policy/decide.js';
import { place } from '../policy/placement/place.js';
import { select } from '../policy/placement/placement.js';
import type { Context, Finding } from '../policy/rule.js';
import type { PodSubject } from '../policy/subjects/pod.js';

/** The pod or the templates as the webhook would place them today, without those that are exempt or cannot be judged. */
export function placedAfresh({ kind, object, namespace }: Request, context: Context): PodSubject[] {
  const pods = podsToJudge({ kind, object: kind === 'Pod' ? unbound(object) : object, namespace }, context);
  try {
    return pods.filter((pod) => !hasUnknownClass(pod, context)).map((pod) => podSubject(pod, namespace, context));
  } catch (error) {
    if (error instanceof OverBudget) return [];
    throw error;
  }
}

/** The pod is bound to a node that cannot run it. A pod whose containers are running has proved otherwise. */
export function isAstray({ object }: Member, { needs }: PodSubject, context: Context): boolean {
  const node = context.view.nodes.get(asName(asObject(object.spec).nodeName) ?? '');
  if (!node || isRunning(object)) return false;
  return needs.inabilities(node).length > 0;
}

/** The pod is in the cluster without the placement that the webhook would give it today. */
export function unplacedFindings({ object }: Member, request: Request, context: Context): readonly Finding[] {
  const isInCluster =
    asObject(object.metadata).uid !== undefined || object.status !== undefined || unbound(object) !== object;
  return isInCluster ? decideUnplaced({ ...request, object: unbound(object) }, context).findings : [];
}

const firstJoined = new WeakMap<NodeGroup, number>();

/** When a group's oldest node joined. A pool may have been edited at any time, so it is never taken to be old. */
function joinedAt(group: NodeGroup): number {
  let time = firstJoined.get(group);
  if (time === undefined) {
    time = Infinity;
    for (const { pool, createdAt = 0 } of group.members()) if (!pool) time = Math.min(time, createdAt);
    firstJoined.set(group, time);
  }
  return time;
}

/** Makes a test of whether a pod like the subject's needed a placement among the nodes that were there at its creation. */
export function neededAtCreation(subject: PodSubject, context: Context): (pod: JsonObject) => boolean {
  const { scheduling, selected } = select(subject.scheduling, new Budget(Infinity), context);
  const candidate = { needs: subject.webhookNeeds, isGated: subject.pod.isGated };
  // The same number of groups is always the same groups, and all of them are known to call for a placement.
  const byCount = new Map([[selected.length, true]]);
  return (pod) => {
    const created = Date.parse(asText(asObject(pod.metadata).creationTimestamp)) || Infinity;
    const present = selected.filter((group) => joinedAt(group) <= created);
    const isNeeded =
      byCount.get(present.length) ?? place({ scheduling, selected: present }, candidate, context).additions.length > 0;
    byCount.set(present.length, isNeeded);
    return isNeeded;
  };
}

/** The same finding for a pod that still waits for a node, and needs a placement only because of newer nodes or a pool. */
export function outgrown(finding: Finding): Finding {
  const message =
    'the pod is waiting without a placement, which it needs because of newer nodes or a node pool. Delete it, so that a new pod is placed';
  return { ...finding, value: 'outgrown', message };
}
