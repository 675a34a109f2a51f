import { MOST_PINNED_IMAGES } from '../../images/pinned.js';
import { splitReference, type Reference } from '../../images/reference.js';
import { asList, asObject, type JsonObject } from '../../kube/json.js';
import { namedEntries, readPinnedImageSet, readPool } from '../../kube/openshift.js';
import type { MachineConfigPool, PinnedImageSet } from '../../kube/openshift.js';
import type { Path } from '../../kube/path.js';

export interface PinnedImage {
  readonly name: string;
  readonly path: Path;
  readonly reference: Reference;
}

export interface SetSubject {
  readonly set: PinnedImageSet;
  /** `spec.pinnedImages`, whatever it is. */
  readonly list: unknown;
  /** The entries of the right shape, up to the most that a set holds. */
  readonly images: readonly PinnedImage[];
}

export interface PoolSubject {
  readonly pool: MachineConfigPool;
  /** `spec.pinnedImageSets`, whatever it is. */
  readonly list: unknown;
}

export const IMAGES_PATH: Path = ['spec', 'pinnedImages'];
export const SETS_PATH: Path = ['spec', 'pinnedImageSets'];
export const MOST_POOL_SETS = 100;

export function setSubject(object: JsonObject): SetSubject {
  const list = asObject(object.spec).pinnedImages;
  const images = namedEntries(asList(list).slice(0, MOST_PINNED_IMAGES)).map(({ name, index }) => ({
    name,
    path: [...IMAGES_PATH, index, 'name'],
    reference: splitReference(name),
  }));
  return { set: readPinnedImageSet(object), list, images };
}

export function poolSubject(object: JsonObject): PoolSubject {
  return { pool: readPool(object), list: asObject(object.spec).pinnedImageSets };
}
