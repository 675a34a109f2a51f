// How much of each node's disk its pinned images take.
import { pulledVariant } from '../../images/platform.js';
import { fitsDisk, totalSize } from '../../images/pinned.js';
import type { Node } from '../../kube/node.js';
import { byteSize, listed, quote } from '../../text/quote.js';
import type { Context } from '../rule.js';
import type { Audience } from './set-audience.js';

export interface DiskUse {
  readonly node: Node;
  /** The bytes of compressed layers that this node would pull, for all its sets together. */
  readonly compressed: number;
  /** The node's allocatable ephemeral storage less the reserve. */
  readonly room: number;
  readonly fits: boolean;
  /** The names of the other sets that were counted. */
  readonly otherSets: readonly string[];
}

/** What a set's images and its neighbours' take on each node that reports its storage, with the fullest node first. */
export function diskUse(
  names: readonly string[],
  audiences: readonly Audience[],
  { config, images }: Context,
): DiskUse[] {
  const { reserve } = config.pinnedImages;
  const uses = audiences.flatMap(({ architecture, nodes, otherSets: others }) => {
    const layers = [...names, ...others.flatMap((other) => other.images ?? [])].flatMap((name) => {
      const facts = images?.get(name);
      return (facts?.found && pulledVariant(facts.variants, architecture)?.layers) || [];
    });
    const compressed = totalSize(layers);
    const otherSets = others.map(({ name }) => name);
    return nodes.flatMap((node) => {
      const storage = node.ephemeralStorage;
      if (storage === undefined) return [];
      const room = Math.max(0, storage - reserve);
      return { node, compressed, room, fits: fitsDisk(compressed, storage, reserve), otherSets };
    });
  });
  return uses.sort((a, b) => a.room - 2 * a.compressed - (b.room - 2 * b.compressed));
}

/** Such as "needs 4.0 GiB unpacked together with the set apps". */
export function describeNeed({ compressed, otherSets }: DiskUse): string {
  const company = ` together with the set${otherSets.length === 1 ? '' : 's'} ${listed(otherSets, 2)}`;
  return `needs ${byteSize(2 * compressed)} unpacked${otherSets.length === 0 ? '' : company}`;
}

export function describeRoom({ node, room }: DiskUse): string {
  return `${quote(node.name)} has ${byteSize(room)} above the reserve`;
}
