import { MOST_PINNED_IMAGES } from '../../images/pinned.js';
import { splitReference, type Reference } from '../../images/reference.js';
import { asList, asObject, type JsonObject } from '../../kube/json.js';
import { namedEntries, readPinnedImageSet, readPool } from '../../kube/openshift.js';
import type { MachineConfigPool, PinnedImageSet } from '../../kube/openshift.js';
import type { Path } from '../../kube/path.js';
import type { ClusterView } from '../view.js';
import { audiencesOf } from './set-audience.js';

export interface PinnedImage {
  readonly name: string;
  readonly path: Path;
  readonly reference: Reference;
}

export interface SetSubject {
  readonly set: PinnedImageSet;
  /** The value of `spec.pinnedImages`, which may have any shape. */
  readonly list: unknown;
  /** The well-formed entries, up to the most that a set may hold. */
  readonly images: readonly PinnedImage[];
}

export interface PoolSubject {
  readonly pool: MachineConfigPool;
  /** The value of `spec.pinnedImageSets`, which may have any shape. */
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

/**
 * The images that the rules need facts about to judge a set: its own, and those of the sets that share a disk with it.
 * A name without a host or a digest is left out, since it is a finding already.
 */
export function imagesToMeasure(object: JsonObject, view: ClusterView): string[] {
  const { set, images } = setSubject(object);
  const others = new Set(audiencesOf(set, view).flatMap(({ otherSets }) => otherSets));
  const names = [...images.map(({ name }) => name), ...[...others].flatMap((other) => other.images ?? [])];
  return [...new Set(names)].filter((name) => {
    const { host, digest } = splitReference(name);
    return host !== undefined && digest !== undefined;
  });
}

export function poolSubject(object: JsonObject): PoolSubject {
  return { pool: readPool(object), list: asObject(object.spec).pinnedImageSets };
}
