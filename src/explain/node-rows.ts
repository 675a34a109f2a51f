// The table of nodes and node pools in an explanation.
import { ARCH_LABEL } from '../kube/names.js';
import { countNodes, firstNames, poolNames, type NodeGroup } from '../kube/node-group.js';
import type { GroupVerdict } from '../policy/subjects/node-verdicts.js';

const MOST_NAMES = 3;

/** Nodes, or node pools, that are alike for one pod. */
export interface NodeRow extends Omit<GroupVerdict, 'group'> {
  readonly os: string | null;
  readonly architecture: string | null;
  readonly build: string | null;
  readonly count: number;
  readonly examples: readonly string[];
}

function namesOf(members: readonly NodeGroup[]): Pick<NodeRow, 'count' | 'examples'> {
  const pools = poolNames(members);
  return pools.length > 0
    ? { count: pools.length, examples: pools.slice(0, MOST_NAMES) }
    : { count: countNodes(members), examples: firstNames(members, MOST_NAMES) };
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
