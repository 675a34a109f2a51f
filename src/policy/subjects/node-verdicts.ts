// Which nodes and node pools would take a pod and run it, and why the others would not.
import type { JsonObject } from '../../kube/json.js';
import { describeMisfit, whyNotFit } from '../../kube/misfit.js';
import { groupOfOne, type NodeGroup } from '../../kube/node-group.js';
import { isCertain, type Node } from '../../kube/node.js';
import { hasItsNode } from '../../kube/pod.js';
import { isInAffinity } from '../../kube/scheduling.js';
import { knownGroups } from '../needs/hosts.js';
import { describeInability } from '../needs/inability.js';
import type { Needs } from '../needs/needs.js';
import type { Context } from '../rule.js';
import type { PodSubject } from './pod.js';

/** What a group of nodes, or of the templates of node pools, is to one pod. */
export interface GroupVerdict {
  readonly group: NodeGroup;
  /** The scheduler may put the pod on these nodes. */
  readonly fits: boolean;
  /** Nothing that is known says that the pod would fail on them. */
  readonly runs: boolean;
  /** Why the scheduler may not put the pod there or, where it may, why the pod would fail there. */
  readonly reasons: readonly string[];
}

function verdictOn(group: NodeGroup, needs: Needs, misfits: readonly string[]): GroupVerdict {
  const failures = needs.inabilities(group.sample).map(describeInability);
  const fits = misfits.length === 0;
  return { group, fits, runs: failures.length === 0, reasons: fits ? failures : misfits };
}

/**
 * The verdict on every known node and pool, from which both `explain` and `audit` make their tables. A pod that is
 * waiting for a node is taken with the constraints that it has, since the webhook will not see it again.
 */
export function groupVerdicts(subject: PodSubject, isWaiting: boolean, context: Context): GroupVerdict[] {
  const { pod, node, needs, current, placement } = subject;
  if (node) return [verdictOn(groupOfOne(node), needs, [])];
  if (pod.nodeName !== undefined) {
    return context.view.nodes.groups().map((group) => verdictOn(group, needs, ['not the node that nodeName names']));
  }
  const scheduling = isWaiting ? current : placement.scheduling;
  const keptOff = (host: Node): string[] => {
    const misfits = whyNotFit(scheduling, host).filter(({ type }) => !(hasItsNode(pod) && type === 'unavailable'));
    // Where our own requirement keeps the pod away, the reason for that requirement says more.
    const [failure] = isInAffinity(subject.scheduling, host) ? needs.inabilities(host) : [];
    const words = misfits.map((misfit) =>
      misfit.type === 'affinity' && failure
        ? `${describeMisfit(misfit)}, as it ${describeInability(failure)}`
        : describeMisfit(misfit),
    );
    return words.length > 0 || isCertain(host) ? words : ['not sure to launch such a node'];
  };
  return knownGroups(context, scheduling).map((group) => verdictOn(group, needs, keptOff(group.sample)));
}

/** A class is judged by a pod that asks for nothing else. */
export function podOfClass(runtimeClassName: string): JsonObject {
  return { metadata: {}, spec: { runtimeClassName } };
}
