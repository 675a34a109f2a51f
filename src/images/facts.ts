// What a registry said about an image. Users of the library build these too, so a new field must be optional.
import type { Layer } from './pinned.js';

/** The image for one platform, among those that a reference names. */
export interface Variant {
  readonly digest: string;
  /** It is empty where the image's config gives only an architecture. */
  readonly os: string;
  readonly architecture: string;
  /** The CPU variant, such as `v7` for arm. */
  readonly variant?: string | undefined;
  readonly osVersion: string | undefined;
  /** This is undefined unless the caller asked for sizes. */
  readonly layers: readonly Layer[] | undefined;
  /** It is listed in an index inside the image's index. containerd follows such an index, and CRI-O does not. */
  readonly isNested?: true | undefined;
  /** The index gives it no platform, so this one is from its config. A node tries it when no other entry matches. */
  readonly isFallback?: true | undefined;
}

export interface FoundImage {
  readonly found: true;
  readonly digest: string;
  /** The media type of the manifest or index that the reference names. */
  readonly mediaType?: string | undefined;
  /** In the order of the index. An artifact that is no container image, such as a Helm chart, has none. */
  readonly variants: readonly Variant[];
  /** It is an operator's bundle in a single manifest. That holds only data, so its variant's platform binds no pod. */
  readonly runsAnywhere?: true | undefined;
  /** The registry did not confirm these facts in time, so the tag may have moved. They may place a pod, but not deny it. */
  readonly isStale?: true | undefined;
}

export interface MissingImage {
  readonly found: false;
  /** Where mirrors apply, a clause that says which places were asked, as in "it is not in a/b or c/d". */
  readonly why?: string | undefined;
}

/** An image whose registry could not answer has no facts at all. */
export type ImageFacts = MissingImage | FoundImage;

/** A node picks from an index by its own platform, but pulls a single manifest whatever its platform is. */
export function isIndex({ mediaType, variants }: FoundImage): boolean {
  return mediaType === undefined ? variants.length > 1 : /\.(?:index|list)\./.test(mediaType);
}
