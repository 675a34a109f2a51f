// What is known of a pod's images, and whether one of them runs on a platform.
import { isIndex } from '../../images/facts.js';
import { imageMismatch, offersOf, type Mismatch, type Platform } from '../../images/platform.js';
import { expand, splitReference } from '../../images/reference.js';
import { tagHintOf } from '../../images/tagged.js';
import type { Container, Pod } from '../../kube/pod.js';
import { canRun } from '../../windows/compatibility.js';
import type { Context } from '../rule.js';
import type { KnownImage } from './inability.js';

export interface PodImages {
  /** The images of which the registry or the tag says something. An image that several containers use is here once. */
  readonly known: KnownImage[];
  /** The first container or image volume of each image that no registry described. */
  readonly unread: Container[];
}

function holdersOf({ containers, imageVolumes }: Pod): readonly Container[] {
  return imageVolumes.length === 0 ? containers : [...containers, ...imageVolumes];
}

export function readImages(pod: Pod | undefined, readsTags: boolean, { config, images }: Context): PodImages {
  const found: PodImages = { known: [], unread: [] };
  const seen = new Set<string>();
  for (const container of pod ? holdersOf(pod) : []) {
    const { image, isNeverPulled, path } = container;
    const key = isNeverPulled ? ` ${image}` : image;
    if (seen.has(key) || image === '') continue;
    seen.add(key);
    const facts = isNeverPulled ? undefined : images?.get(image);
    const isVolume = path[1] === 'volumes';
    // Nothing is run from a volume, so a node refuses its image only if it cannot pick from an index.
    if (facts?.found && (facts.runsAnywhere || (isVolume && (!isIndex(facts) || facts.variants.length === 0))))
      continue;
    if (facts?.found && facts.variants.length > 0)
      found.known.push({ source: 'image', container, facts, offers: offersOf(facts) });
    else {
      found.unread.push(container);
      const tag = readsTags && !isVolume ? tagHintOf(image, config.windows.releases) : undefined;
      if (tag) found.known.push({ source: 'tag', container, tag });
    }
  }
  return found;
}

/** Whether the server asks the image's registry. */
export function isAsked(image: string, { config }: Context): boolean {
  return config.images.registries.matches(expand(splitReference(image)).host.toLowerCase());
}

/**
 * The context as the webhook would have it. A command reads every registry, and the server only those that are listed.
 * It is the same object where the two would know the same.
 */
export function asInWebhook(pod: Pod, context: Context): Context {
  if (!context.images) return context;
  const read = holdersOf(pod).flatMap(({ image }) => {
    const facts = context.images?.get(image);
    return facts?.found ? [[image, facts] as const] : [];
  });
  const listed = read.filter(([image]) => isAsked(image, context));
  return listed.length === read.length ? context : { ...context, images: new Map(listed) };
}

/** Undefined where the image runs on the platform, or where its tag says nothing against that. */
export function mismatchOn(platform: Platform, image: KnownImage): Mismatch | undefined {
  // A HostProcess container runs directly on the host, whatever the build of its base image is.
  const build = image.container.hostProcess ? undefined : platform.build;
  if (image.source === 'image')
    return imageMismatch(build === platform.build ? platform : { ...platform, build }, image.offers);
  if (platform.os !== undefined && platform.os !== 'windows') return image.tag.saysWindows ? 'os' : undefined;
  return build === undefined || canRun(build, image.tag.build, platform.isolation) ? undefined : 'build';
}
