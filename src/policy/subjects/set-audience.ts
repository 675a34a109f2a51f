// Which nodes pull a PinnedImageSet, and which other sets those nodes pull.
import { ARCH_LABEL } from '../../kube/names.js';
import type { Node } from '../../kube/node.js';
import { poolsOfNode, takesSet, type PinnedImageSet } from '../../kube/openshift.js';
import type { ClusterView } from '../view.js';

/** Nodes of one architecture that belong to the same pools, and therefore pull the same layers. */
export interface Audience {
  /** The pools of these nodes, with the primary one first. */
  readonly pools: readonly string[];
  /** The first of those pools that takes the set. */
  readonly through: string;
  readonly architecture: string | undefined;
  readonly nodes: readonly Node[];
  /** The other sets that these nodes pull. */
  readonly otherSets: readonly PinnedImageSet[];
}

/** The known nodes that will pull the set, in groups. */
export function audiencesOf(set: PinnedImageSet, { pools, nodes, imageSets }: ClusterView): Audience[] {
  if (!pools) return [];
  const taker = (names: readonly string[], taken: PinnedImageSet): string | undefined =>
    names.find((name) => {
      const pool = pools.get(name);
      return pool !== undefined && takesSet(pool, taken);
    });
  const groups = new Map<string, { pools: string[]; architecture: string | undefined; nodes: Node[] }>();
  for (const node of nodes.values()) {
    const traits = { pools: poolsOfNode(node, pools), architecture: node.labels.get(ARCH_LABEL) };
    const key = JSON.stringify(traits);
    const group = groups.get(key) ?? { ...traits, nodes: [] };
    group.nodes.push(node);
    groups.set(key, group);
  }
  const others = [...(imageSets?.values() ?? [])].filter(({ name }) => name !== set.name);
  return [...groups.values()].flatMap((group) => {
    const through = taker(group.pools, set);
    if (through === undefined) return [];
    return { ...group, through, otherSets: others.filter((other) => taker(group.pools, other) !== undefined) };
  });
}
