// What is known of a pod's images, and whether one of them runs on a platform.
import { imageMismatch, type Mismatch, type Platform } from '../../images/platform.js';
import { expand, splitReference } from '../../images/reference.js';
import { tagHintOf } from '../../images/tagged.js';
import type { Container } from '../../kube/pod.js';
import { canRun } from '../../windows/compatibility.js';
import type { Context } from '../rule.js';
import type { KnownImage } from './inability.js';

export interface PodImages {
  /** The images of which the registry or the tag says something. An image that several containers use is here once. */
  readonly known: KnownImage[];
  /** The first container of each image that no registry described. */
  readonly unread: Container[];
}

export function readImages(
  containers: readonly Container[],
  readsTags: boolean,
  { config, images }: Context,
): PodImages {
  const found: PodImages = { known: [], unread: [] };
  const seen = new Set<string>();
  for (const container of containers) {
    if (seen.has(container.image)) continue;
    seen.add(container.image);
    const facts = images?.get(container.image);
    if (facts?.found && facts.variants.length > 0) found.known.push({ source: 'image', container, facts });
    else {
      found.unread.push(container);
      const tag = readsTags ? tagHintOf(container.image, config.windows.releases) : undefined;
      if (tag) found.known.push({ source: 'tag', container, tag });
    }
  }
  return found;
}

/**
 * The context as the webhook would have it. A command reads every registry, and the server only those that are listed.
 * It is the same object where the two would know the same.
 */
export function asInWebhook(known: readonly KnownImage[], context: Context): Context {
  const read = known.filter((image) => image.source === 'image');
  const listed = read.filter(({ container }) =>
    context.config.images.registries.matches(expand(splitReference(container.image)).host.toLowerCase()),
  );
  return listed.length === read.length
    ? context
    : { ...context, images: new Map(listed.map(({ container, facts }) => [container.image, facts])) };
}

/** Undefined where the image runs on the platform, or where its tag says nothing against that. */
export function mismatchOn(platform: Platform, image: KnownImage): Mismatch | undefined {
  // A HostProcess container runs directly on the host, whatever the build of its base image is.
  const build = image.container.hostProcess ? undefined : platform.build;
  if (image.source === 'image')
    return imageMismatch(build === platform.build ? platform : { ...platform, build }, image.facts);
  if (platform.os !== undefined && platform.os !== 'windows') return image.tag.saysWindows ? 'os' : undefined;
  return build === undefined || canRun(build, image.tag.build, platform.isolation) ? undefined : 'build';
}
