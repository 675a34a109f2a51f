// Why a pod would fail on a node if the scheduler put it there.
import type { FoundImage } from '../../images/facts.js';
import { describeVariants, type Mismatch, type Offer } from '../../images/platform.js';
import type { Container } from '../../kube/pod.js';
import { clip, listed } from '../../text/quote.js';
import { describeBuild, type Build } from '../../windows/releases.js';
import type { Source } from '../../windows/target.js';
import type { TagHint } from '../../windows/words.js';
import { describeProgramFault, type ProgramFault } from '../programs/readings.js';

/** An image that its registry described. This evidence is certain. */
export interface ReadImage {
  readonly source: 'image';
  readonly container: Container;
  readonly facts: FoundImage;
  readonly offers: readonly Offer[];
}

/** An image of which only the tag says anything. This evidence is a hint. */
export interface TaggedImage {
  readonly source: 'tag';
  readonly container: Container;
  readonly tag: TagHint;
}

export type KnownImage = ReadImage | TaggedImage;

/** Where we learnt something that a pod needs. The placement annotation stores these words. */
export type Evidence = Source | 'spec.os' | 'label' | KnownImage['source'];

export interface ImageInability {
  readonly type: 'image';
  readonly image: KnownImage;
  /** `index` means that the node could run the image, but would find nothing for itself in the image's index. */
  readonly mismatch: Mismatch | 'index';
}

export type Inability =
  | { readonly type: 'os'; readonly os: string; readonly source: Evidence }
  | ImageInability
  | { readonly type: 'class-build'; readonly build: Build; readonly declared: boolean }
  | { readonly type: 'program'; readonly fault: ProgramFault }
  | { readonly type: 'handler'; readonly handler: string };

/** Words that complete "the image is …". */
export function describeImage(image: KnownImage): string {
  return image.source === 'tag'
    ? `tagged for ${describeBuild(image.tag.build)}`
    : `built only for ${listed(describeVariants(image.facts.variants))}`;
}

/** Words that complete "the node …". */
export function describeInability(inability: Inability): string {
  switch (inability.type) {
    case 'os':
      return `does not run ${clip(inability.os)}`;
    case 'image': {
      const { image, mismatch } = inability;
      return `cannot ${mismatch === 'index' ? 'pull' : 'run'} ${clip(image.container.image)}, which is ${describeImage(image)}`;
    }
    case 'class-build':
      return `cannot run ${describeBuild(inability.build)}`;
    case 'program':
      return `cannot run it, because ${describeProgramFault(inability.fault)}`;
    case 'handler':
      return `lacks the handler ${inability.handler}`;
  }
}
