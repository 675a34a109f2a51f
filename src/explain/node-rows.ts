// The table of nodes and node pools in an explanation: which would take the pod, and why the others would not.
import type { JsonObject } from '../kube/json.js';
import { describeMisfit, whyNotFit } from '../kube/misfit.js';
import { ARCH_LABEL } from '../kube/names.js';
import { countNodes, firstNames, groupOfOne, poolNames, type NodeGroup } from '../kube/node-group.js';
import { isCertain, type Node } from '../kube/node.js';
import { hasItsNode } from '../kube/pod.js';
import { isInAffinity } from '../kube/scheduling.js';
import { knownGroups } from '../policy/needs/hosts.js';
import { describeInability } from '../policy/needs/inability.js';
import type { Needs } from '../policy/needs/needs.js';
import type { Context } from '../policy/rule.js';
import type { PodSubject } from '../policy/subjects/pod.js';

const MOST_NAMES = 3;

/** Nodes, or node pools, that are alike for one pod. */
export interface NodeRow {
  readonly os: string | null;
  readonly architecture: string | null;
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

function namesOf(members: readonly NodeGroup[]): Pick<NodeRow, 'count' | 'examples'> {
  const pools = poolNames(members);
  return pools.length > 0
    ? { count: pools.length, examples: pools.slice(0, MOST_NAMES) }
    : { count: countNodes(members), examples: firstNames(members, MOST_NAMES) };
}

/** What a group of nodes, or of the templates of node pools, is to one pod. */
export interface GroupVerdict extends Pick<NodeRow, 'fits' | 'runs' | 'reasons'> {
  readonly group: NodeGroup;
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

function rowsOf(verdicts: readonly GroupVerdict[]): NodeRow[] {
  const alike = new Map<string, { row: Omit<NodeRow, 'count' | 'examples'>; members: NodeGroup[] }>();
  for (const { group, fits, runs, reasons } of verdicts) {
    const { os = null, build = null, labels } = group.sample;
    const row = { os, build, architecture: labels.get(ARCH_LABEL) ?? null, fits, runs, reasons };
    // The key also sorts the rows: nodes that would run the pod, then nodes where it would fail, then the rest.
    const key = JSON.stringify([!fits, fits && !runs, row]);
    const entry = alike.get(key) ?? { row, members: [] };
    entry.members.push(group);
    alike.set(key, entry);
  }
  return [...alike]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, { row, members }]) => ({ ...row, ...namesOf(members) }));
}

export function nodeRows(verdicts: readonly GroupVerdict[]): Record<'nodes' | 'nodePools', NodeRow[]> {
  return {
    nodes: rowsOf(verdicts.filter(({ group }) => !group.sample.pool)),
    nodePools: rowsOf(verdicts.filter(({ group }) => group.sample.pool)),
  };
}

/** A class is explained by a pod that asks for nothing else. */
export function podOfClass(runtimeClassName: string): JsonObject {
  return { metadata: {}, spec: { runtimeClassName } };
}
