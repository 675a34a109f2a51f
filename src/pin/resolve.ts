// Turns an image's name into the digests to pin.
import { measure } from '../gather/images/image-facts.js';
import type { Progress } from '../gather/progress.js';
import { isIndex, type FoundImage, type Variant } from '../images/facts.js';
import { unsupportedName, type Layer } from '../images/pinned.js';
import { describePlatform, describeVariant, describeVariants, pulledVariant, runnable } from '../images/platform.js';
import type { Platform } from '../images/platform.js';
import { formatName, parseImage, type FullReference } from '../images/reference.js';
import { BUILD_ANNOTATION } from '../kube/names.js';
import type { Remark } from '../manifests/read.js';
import type { Context } from '../policy/rule.js';
import type { LookUpOptions, RegistryClient } from '../registry/client.js';
import { RegistryError } from '../registry/http/transport.js';
import { InputError } from '../text/errors.js';
import { listed, quote } from '../text/quote.js';
import { NO_COMMENT, forPlatform, isOfRelease, mergeComments, type Comment } from '../gather/sets/comments.js';

/** The label of an OpenShift release image. Its value is the release's version. */
export const RELEASE_LABEL = 'io.openshift.release';

export interface Pin {
  /** The name in the set: `host/repository@digest`. */
  readonly name: string;
  readonly comment: Comment;
  /** What the registry holds under that digest. */
  readonly facts: FoundImage;
  /** The layers that the reported total counts. For an index, they are those of the architecture in `--arch`. */
  readonly layers: readonly Layer[];
}

export interface Resolver {
  readonly client: RegistryClient;
  readonly context: Context;
  readonly architecture: string;
  /** The platform of each RuntimeClass to pick a variant for. If there is none, an index is pinned whole. */
  readonly platforms: ReadonlyMap<string, Platform>;
  readonly notes: Remark[];
}

export interface LookedUp {
  readonly image: FullReference;
  readonly facts: FoundImage;
}

/** The registry answered, and does not have the image. */
export class ImageNotFound extends InputError {}

export function pinnedName(image: FullReference, digest: string): string {
  return `${formatName(image)}@${digest}`;
}

/** Looks up an image that a set could hold. It throws an InputError that gives the cause. */
export async function findImage(written: string, client: RegistryClient, options?: LookUpOptions): Promise<LookedUp> {
  const image = parseImage(written);
  if ('fault' in image) throw new InputError(`it ${image.fault}`);
  const unsupported = unsupportedName(image);
  if (unsupported !== undefined) throw new InputError(`OpenShift cannot pin it: it ${unsupported}`);
  const facts = await client.lookUp(image, options);
  if (facts.found) return { image, facts };
  throw new ImageNotFound(facts.why ?? `${image.host} does not have it. Check the name and the tag`);
}

/** The facts with the layers that the known nodes would pull. */
export async function measured({ image, facts }: LookedUp, { client, context }: Resolver): Promise<FoundImage> {
  return { ...facts, variants: await measure(client, image, facts.variants, context) };
}

function pick(variants: readonly Variant[], className: string, platform: Platform): Variant {
  const able = runnable(platform, variants);
  const builds = describeVariants(able);
  const [best] = able;
  if (!best) {
    const has = listed(describeVariants(variants), 6) || 'no platform';
    throw new InputError(`the class ${quote(className)} needs ${describePlatform(platform)}, and it has only ${has}`);
  }
  if (platform.os === 'windows' && platform.build === undefined && builds.length > 1) {
    throw new InputError(
      `it has ${listed(builds, 6)}, and the class ${quote(className)} gives no build. Annotate the class with ${BUILD_ANNOTATION}`,
    );
  }
  return best;
}

async function pinOf(found: LookedUp, comment: Comment, resolver: Resolver): Promise<Pin> {
  const { image, facts } = found;
  const counted = pulledVariant(facts.variants, resolver.architecture);
  const layers = (counted && (await resolver.client.withLayers(image, counted)).layers) ?? [];
  return { name: pinnedName(image, facts.digest), comment, facts: await measured(found, resolver), layers };
}

/** Reading an index's labels costs a request, so that is done only where the repository's name suggests a release. */
async function isRelease({ image, facts }: LookedUp, { client, architecture }: Resolver): Promise<boolean> {
  const variant = pulledVariant(facts.variants, architecture);
  if (!variant || (isIndex(facts) && !image.repository.includes('release'))) return false;
  return (await client.labelsOf(image, variant)).has(RELEASE_LABEL);
}

export async function resolveImage(written: string, known: Comment, resolver: Resolver): Promise<Pin[]> {
  const { client, platforms, notes, context, architecture } = resolver;
  // A release holds Linux images. With no node to compare their architecture with, reading it would only cost a request.
  const assumed = isOfRelease(known) && context.view.nodes.size === 0 ? { os: 'linux', architecture } : undefined;
  const found = await findImage(written, client, { assumed });
  const { image, facts } = found;
  const comment = image.tag === undefined ? known : mergeComments({ origins: [image.tag], remark: '' }, known);
  // A cluster pulls a release's images by exactly these digests, so no variant is picked from them.
  if (isOfRelease(known)) return [await pinOf(found, comment, resolver)];
  const pins = await Promise.all(
    platforms.size === 0
      ? [pinOf(found, comment, resolver)]
      : [...platforms]
          .map(([className, platform]) => pick(facts.variants, className, platform))
          .map(async (variant) => {
            const picked = await findImage(pinnedName(image, variant.digest), client);
            return pinOf(picked, forPlatform(comment, describeVariant(variant)), resolver);
          }),
  );
  if (await isRelease(found, resolver)) {
    const message = `${quote(written)} is an OpenShift release, and only that one image is pinned. Give it with --release to pin its components too`;
    notes.push({ message });
  }
  return pins;
}

/** One entry for each digest, with every origin that led to it. */
export function withoutDuplicates(pins: readonly Pin[]): Pin[] {
  const byName = new Map<string, Pin>();
  for (const pin of pins) {
    byName.set(pin.name, { ...pin, comment: mergeComments(byName.get(pin.name)?.comment ?? NO_COMMENT, pin.comment) });
  }
  return [...byName.values()];
}

/**
 * Runs a task for all the images at once, and returns the results in the images' order. Each failure goes into
 * `errors`, but a registry that cannot answer is reported once for all its images.
 */
export async function forEachImage<T>(
  images: readonly string[],
  task: (image: string) => Promise<T>,
  errors: Remark[],
  progress: Progress,
): Promise<Map<string, T>> {
  let done = 0;
  const outcomes = await Promise.all(
    images.map(async (image) => {
      try {
        return { image, result: await task(image) };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        return { image, error };
      } finally {
        progress(`resolving images: ${++done} of ${images.length}`);
      }
    }),
  );
  progress('');
  const results = new Map<string, T>();
  const failures = new Map<string, { first: string; cause: string; count: number }>();
  for (const outcome of outcomes) {
    if (outcome.error) {
      const key = outcome.error instanceof RegistryError ? outcome.error.message : outcome.image;
      const failure = failures.get(key) ?? { first: outcome.image, cause: outcome.error.message, count: 0 };
      failures.set(key, { ...failure, count: failure.count + 1 });
    } else results.set(outcome.image, outcome.result);
  }
  for (const { first, cause, count } of failures.values()) {
    errors.push({ message: `${quote(first)}${count > 1 ? ` and ${count - 1} more` : ''}: ${cause}` });
  }
  return results;
}
