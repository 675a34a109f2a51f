import { counted, listed } from '../text/quote.js';
import type { Node } from './node.js';

/** Nodes that are alike in all that one query reads, so that the answer for `sample` holds for each of them. */
export interface NodeGroup {
  readonly sample: Node;
  readonly size: number;
  /** It changes whenever the members do. A group that never changes has none. */
  readonly version?: number;
  members(): Iterable<Node>;
}

class SingleNode implements NodeGroup {
  readonly size = 1;

  constructor(readonly sample: Node) {}

  members(): Iterable<Node> {
    return [this.sample];
  }
}

export function groupOfOne(node: Node): NodeGroup {
  return new SingleNode(node);
}

/** Counts the Nodes, and not the templates of pools. */
export function countNodes(groups: readonly NodeGroup[]): number {
  return groups.reduce((sum, { sample, size }) => sum + (sample.pool ? 0 : size), 0);
}

/** The names of the first few Nodes. */
export function firstNames(groups: readonly NodeGroup[], most: number): string[] {
  const names: string[] = [];
  for (const group of groups) {
    if (group.sample.pool) continue;
    for (const node of group.members()) if (names.push(node.name) >= most) return names;
  }
  return names;
}

export function poolNames(groups: readonly NodeGroup[]): string[] {
  const templates = groups.flatMap((group) => (group.sample.pool ? [...group.members()] : []));
  return [...new Set(templates.map(({ name }) => name))];
}

/** Such as "3 Windows nodes (a, b and 1 more) and 1 node pool (c)". `clause` follows the first noun. */
export function describeGroups(groups: readonly NodeGroup[], noun: string, most: number, clause = ''): string {
  const [count, pools] = [countNodes(groups), poolNames(groups)];
  return [
    ...(count > 0 ? [`${counted(count, noun)}${clause} (${listed(firstNames(groups, most), most, count)})`] : []),
    ...(pools.length > 0
      ? [`${counted(pools.length, `${noun} pool`)}${count > 0 ? '' : clause} (${listed(pools, most)})`]
      : []),
  ].join(' and ');
}
