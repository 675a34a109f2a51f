// The table of nodes and node pools in an explanation: which would take the pod, and why the others would not.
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

function rowsOf(groups: readonly NodeGroup[], needs: Needs, keptOff: (node: Node) => string[]): NodeRow[] {
  const alike = new Map<string, { row: Omit<NodeRow, 'count' | 'examples'>; members: NodeGroup[] }>();
  for (const group of groups) {
    const { sample } = group;
    const [misfits, failures] = [keptOff(sample), needs.inabilities(sample).map(describeInability)];
    const [fits, runs] = [misfits.length === 0, failures.length === 0];
    const { os = null, build = null, labels } = sample;
    const row = {
      os,
      build,
      architecture: labels.get(ARCH_LABEL) ?? null,
      fits,
      runs,
      reasons: fits ? failures : misfits,
    };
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

/** A pod that is waiting for a node is shown with the constraints that it has, since the webhook will not see it again. */
export function nodeRows(
  subject: PodSubject,
  isWaiting: boolean,
  context: Context,
): Record<'nodes' | 'nodePools', NodeRow[]> {
  const { pod, node, needs, current, placement } = subject;
  if (node) return { nodes: rowsOf([groupOfOne(node)], needs, () => []), nodePools: [] };
  if (pod.nodeName !== undefined)
    return {
      nodes: rowsOf(context.view.nodes.groups(), needs, () => ['not the node that nodeName names']),
      nodePools: [],
    };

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
  const groups = knownGroups(context, scheduling);
  const rowsFor = (isPool: boolean): NodeRow[] =>
    rowsOf(
      groups.filter(({ sample }) => (sample.pool !== undefined) === isPool),
      needs,
      keptOff,
    );
  return { nodes: rowsFor(false), nodePools: rowsFor(true) };
}
