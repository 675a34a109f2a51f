import type { Node } from './node.js';

/** Nodes that are alike in all that one query reads, so that the answer for `sample` holds for each of them. */
export interface NodeGroup {
  readonly sample: Node;
  readonly size: number;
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

export function countNodes(groups: readonly NodeGroup[]): number {
  return groups.reduce((sum, group) => sum + group.size, 0);
}

export function firstNames(groups: readonly NodeGroup[], most: number): string[] {
  const names: string[] = [];
  for (const group of groups) {
    for (const node of group.members()) if (names.push(node.name) >= most) return names;
  }
  return names;
}
