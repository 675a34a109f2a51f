// The table of nodes in an explanation: which would take the pod, and why the others would not.
import { describeMisfit, whyNotFit } from '../kube/misfit.js';
import { countNodes, firstNames, groupOfOne, type NodeGroup } from '../kube/node-group.js';
import type { Node } from '../kube/node.js';
import { hasItsNode } from '../kube/pod.js';
import type { Scheduling } from '../kube/scheduling.js';
import { describeInability } from '../policy/needs/inability.js';
import type { Needs } from '../policy/needs/needs.js';
import type { Context } from '../policy/rule.js';
import type { ClassSubject } from '../policy/subjects/class.js';
import type { PodSubject } from '../policy/subjects/pod.js';

const MOST_NAMES = 3;

export interface NodeRow {
  readonly os: string | null;
  readonly build: string | null;
  readonly count: number;
  readonly examples: readonly string[];
  /** The scheduler may put the pod on these nodes. */
  readonly fits: boolean;
  /** Nothing that is known says that the pod would fail on them. */
  readonly runs: boolean;
  /** Why the scheduler may not put the pod there or, where it may, why the pod would fail there. */
  readonly reasons: readonly string[];
}

function rowsOf(groups: readonly NodeGroup[], needs: Needs, keptOff: (node: Node) => string[]): NodeRow[] {
  const alike = new Map<string, { row: Omit<NodeRow, 'count' | 'examples'>; members: NodeGroup[] }>();
  for (const group of groups) {
    const { sample } = group;
    const [misfits, failures] = [keptOff(sample), needs.inabilities(sample).map(describeInability)];
    const [fits, runs] = [misfits.length === 0, failures.length === 0];
    const row = { os: sample.os ?? null, build: sample.build ?? null, fits, runs, reasons: fits ? failures : misfits };
    // The key also sorts the rows: nodes that would run the pod, then nodes where it would fail, then the rest.
    const key = JSON.stringify([!fits, fits && !runs, row]);
    const entry = alike.get(key) ?? { row, members: [] };
    entry.members.push(group);
    alike.set(key, entry);
  }
  return [...alike]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, { row, members }]) => ({ ...row, count: countNodes(members), examples: firstNames(members, MOST_NAMES) }));
}

function scheduledRows(scheduling: Scheduling, needs: Needs, ignoresCordon: boolean, { view }: Context): NodeRow[] {
  const keptOff = (node: Node): string[] =>
    whyNotFit(scheduling, node)
      .filter(({ type }) => !(ignoresCordon && type === 'unavailable'))
      .map(describeMisfit);
  return rowsOf(view.nodes.groups(scheduling), needs, keptOff);
}

export function classRows({ placement, needs }: ClassSubject, context: Context): NodeRow[] {
  return scheduledRows(placement.scheduling, needs, false, context);
}

/** A pod that is waiting for a node is shown with the constraints that it has, since the webhook will not see it again. */
export function podRows(subject: PodSubject, isWaiting: boolean, context: Context): NodeRow[] {
  const { pod, node, needs, current, placement } = subject;
  if (node) return rowsOf([groupOfOne(node)], needs, () => []);
  if (pod.nodeName !== undefined)
    return rowsOf(context.view.nodes.groups(), needs, () => ['not the node that nodeName names']);
  const isAsItStands = isWaiting || context.config.mode === 'audit';
  return scheduledRows(isAsItStands ? current : placement.scheduling, needs, hasItsNode(pod), context);
}
