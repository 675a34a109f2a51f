// What an audit asks about a pod beyond the rules: whether the webhook placed it, and whether its node can run it.
import { isRunning, unbound } from '../gather/cluster/pod-shape.js';
import type { Member } from '../gather/cluster/workloads.js';
import { asName, asObject } from '../kube/json.js';
import { hasItsNode } from '../kube/pod.js';
import { withoutAllowed } from '../policy/allow.js';
import { hasUnknownClass, podSubject, podToJudge } from '../policy/decide.js';
import { PARTS } from '../policy/placement/placement.js';
import type { Context, Finding } from '../policy/rule.js';
import { podUnpatched } from '../policy/rules/pods/pod-unpatched.js';
import type { PodSubject } from '../policy/subjects/pod.js';
import { listed } from '../text/quote.js';

/** The pod or template as the webhook would place it today. Undefined where it is exempt, or its class is not known. */
export function placedAfresh({ kind, object, workload }: Member, context: Context): PodSubject | undefined {
  const { namespace } = workload;
  const pod = podToJudge({ kind, object: kind === 'Pod' ? unbound(object) : object, namespace }, context);
  if (!pod || hasUnknownClass(pod, context)) return undefined;
  return podSubject(pod, namespace, 'manifest', context);
}

/** The pod is bound to a node that cannot run it. A pod whose containers are running has proved otherwise. */
export function isAstray({ object }: Member, { needs }: PodSubject, context: Context): boolean {
  const node = context.view.nodes.get(asName(asObject(object.spec).nodeName) ?? '');
  if (!node || isRunning(object)) return false;
  return needs.inabilities(node).length > 0;
}

/** The pod is in the cluster without the placement that the webhook would give it. */
export function unplacedFindings({ object }: Member, subject: PodSubject, { config, view }: Context): Finding[] {
  const { pod, placement, authored } = subject;
  const isInCluster = pod.isStored || object.status !== undefined || unbound(object) !== object;
  // What the webhook adds depends on the nodes, so without them nothing can be said to be missing.
  const isKnowable = view.nodes.size > 0 && config.mode === 'enforce';
  if (!isInCluster || !isKnowable || authored.record || hasItsNode(pod) || placement.additions.length === 0) return [];
  if (config.rules.get(podUnpatched.id) === 'off') return [];
  const labels = placement.additions.map(({ part }) => PARTS[part]);
  const message = `the pod was created without the webhook's constraint on ${listed(labels)}, as happens while the webhook is down or before it is installed. If it is Pending or failing, delete it, so that a new pod is placed. A pod that runs needs nothing`;
  const path = ['spec', 'nodeSelector'];
  return withoutAllowed([{ rule: podUnpatched.id, action: 'warn', path, value: '', message, refused: false }], object);
}
