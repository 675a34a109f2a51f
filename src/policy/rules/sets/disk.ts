import { fitsDisk, totalSize } from '../../../images/pinned.js';
import type { Variant } from '../../../images/facts.js';
import { pulledVariant } from '../../../images/platform.js';
import { ARCH_LABEL } from '../../../kube/names.js';
import type { Node } from '../../../kube/node.js';
import { holdsNode, type MachineConfigPool } from '../../../kube/openshift.js';
import type { Context } from '../../rule.js';

export interface DiskUse {
  readonly node: Node;
  /** The compressed layers that this node would pull. */
  readonly compressed: number;
  /** Its allocatable ephemeral storage less the reserve. */
  readonly room: number;
  readonly fits: boolean;
}

/** For each node of the pool that reports its storage, tightest first. The operator does not run on Windows nodes. */
export function diskUse(
  pool: MachineConfigPool,
  images: readonly (readonly Variant[])[],
  { config, view }: Context,
): DiskUse[] {
  const { reserve } = config.pinnedImages;
  const sizes = new Map<string | undefined, number>();
  const uses: DiskUse[] = [];
  for (const node of view.nodes.values()) {
    const storage = node.ephemeralStorage;
    if (storage === undefined || node.os === 'windows' || !holdsNode(pool, node.labels)) continue;
    const architecture = node.labels.get(ARCH_LABEL);
    const compressed =
      sizes.get(architecture) ??
      totalSize(images.flatMap((variants) => pulledVariant(variants, architecture)?.layers ?? []));
    sizes.set(architecture, compressed);
    uses.push({ node, compressed, room: Math.max(0, storage - reserve), fits: fitsDisk(compressed, storage, reserve) });
  }
  return uses.sort((a, b) => a.room - 2 * a.compressed - (b.room - 2 * b.compressed));
}
