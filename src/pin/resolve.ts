// From an image's name to the digests to pin.
import { unsupportedName, type Layer } from '../images/pinned.js';
import { describePlatform, describeVariant, describeVariants, pulledVariant, runnable } from '../images/platform.js';
import type { Variant } from '../images/facts.js';
import type { Platform } from '../images/platform.js';
import { formatName, parseImage, type FullReference } from '../images/reference.js';
import { BUILD_ANNOTATION } from '../kube/names.js';
import type { Context } from '../policy/rule.js';
import type { RegistryClient } from '../registry/client.js';
import { InputError } from '../text/errors.js';
import { listed, quote } from '../text/quote.js';
import { measure } from '../gather/image-facts.js';

export interface Pin {
  /** `host/repository@digest`. */
  readonly name: string;
  /** The tag, and the variant where one was picked. */
  readonly comment: string;
  /** What a node may pull under this digest. */
  readonly variants: readonly Variant[];
  /** Of the variant that the total counts. */
  readonly layers: readonly Layer[];
}

export interface Resolver {
  readonly client: RegistryClient;
  readonly context: Context;
  readonly architecture: string;
  /** By class. With none, the index itself is pinned. */
  readonly platforms: ReadonlyMap<string, Platform>;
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

function pinOf(image: FullReference, digest: string, about: string | undefined): Pick<Pin, 'name' | 'comment'> {
  return { name: `${formatName(image)}@${digest}`, comment: [image.tag, about].filter(Boolean).join(' for ') };
}

/** Throws an InputError with the cause. */
export async function resolveImage(written: string, resolver: Resolver): Promise<Pin[]> {
  const { client, context, architecture, platforms } = resolver;
  const image = parseImage(written);
  if ('fault' in image) throw new InputError(`it ${image.fault}`);
  const unsupported = unsupportedName(image);
  if (unsupported !== undefined) throw new InputError(`OpenShift cannot pin it: it ${unsupported}`);
  const facts = await client.lookUp(image);
  if (!facts.found) throw new InputError(`${image.host} does not have it. Check the name and the tag`);

  if (platforms.size === 0) {
    const counted = pulledVariant(facts.variants, architecture);
    const layers = (counted && (await client.withLayers(image, counted)).layers) ?? [];
    const variants = await measure(client, image, facts.variants, context);
    return [{ ...pinOf(image, facts.digest, undefined), variants, layers }];
  }
  const picked = [...platforms].map(([className, platform]) => pick(facts.variants, className, platform));
  const measured = await Promise.all(picked.map((variant) => client.withLayers(image, variant)));
  return measured.map((variant) => ({
    ...pinOf(image, variant.digest, describeVariant(variant)),
    variants: [variant],
    layers: variant.layers ?? [],
  }));
}

/** One entry for each digest, with every tag that led to it. */
export function withoutDuplicates(pins: readonly Pin[]): Pin[] {
  const byName = new Map<string, { pin: Pin; comments: Set<string> }>();
  for (const pin of pins) {
    const entry = byName.get(pin.name) ?? { pin, comments: new Set<string>() };
    if (pin.comment !== '') entry.comments.add(pin.comment);
    byName.set(pin.name, entry);
  }
  return [...byName.values()].map(({ pin, comments }) => ({ ...pin, comment: [...comments].join(', ') }));
}
