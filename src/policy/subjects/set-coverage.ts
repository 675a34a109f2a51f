// Which pinned images a pod finds on the nodes that it can land on.
import type { NodeGroup } from '../../kube/node-group.js';
import { poolsOfNode, takesSet, type PinnedImageSet } from '../../kube/openshift.js';
import type { ClusterView } from '../view.js';

/** Nodes that belong to the same MachineConfigPools, and so hold the same images. */
export interface PinHolders {
  /** Their pools, with the primary one first. It is undefined where the nodes or the pools are not known. */
  readonly pools: readonly string[] | undefined;
  readonly sets: readonly PinnedImageSet[];
}

/**
 * Sorts the Linux Nodes among these groups by the sets that they pull. Where there is no such Node, or no pool is
 * known, any known set may be the one that the pod's nodes pull.
 */
export function pinHoldersAmong(groups: readonly NodeGroup[], { pools, imageSets }: ClusterView): PinHolders[] {
  const sets = [...(imageSets?.values() ?? [])];
  const linux = groups.filter(({ sample }) => !sample.pool && sample.os !== 'windows');
  if (!pools || linux.length === 0) return [{ pools: undefined, sets }];
  const memberships = new Map<string, string[]>();
  for (const group of linux) {
    for (const node of group.members()) {
      const names = poolsOfNode(node, pools);
      memberships.set(names.join(), names);
    }
  }
  return [...memberships.values()].map((names) => {
    const own = names.flatMap((name) => pools.get(name) ?? []);
    return { pools: names, sets: sets.filter((set) => own.some((pool) => takesSet(pool, set))) };
  });
}

/** The holders that do not pull an image, given as `host/repository@digest`. */
export function lacking(name: string, holders: readonly PinHolders[]): PinHolders[] {
  return holders.filter(({ sets }) => !sets.some(({ images }) => images?.includes(name)));
}
