import { architectureOf } from '../../../images/architecture.js';
import { isIndex, type FoundImage, type Variant } from '../../../images/facts.js';
import { describeVariant, describeVariants, runs, type Platform } from '../../../images/platform.js';
import { counted, listed, quote } from '../../../text/quote.js';
import type { Rule } from '../../rule.js';
import type { SetSubject } from '../../subjects/openshift.js';
import { audiencesOf, type Audience } from '../../subjects/set-audience.js';

function linuxOn(architecture: string | undefined): Platform {
  return { os: 'linux', architecture, build: undefined, isolation: 'process' };
}

/** The variants that Linux nodes of this architecture could run, if they pulled them. */
function builtFor(image: FoundImage, architecture?: string): Variant[] {
  if (!isIndex(image)) {
    return image.variants.filter(
      (one) => image.runsAnywhere ?? runs({ ...linuxOn(architecture), runsWasm: true }, one),
    );
  }
  return image.variants.filter(
    (variant) =>
      runs(linuxOn(undefined), variant) && (architecture === undefined || architectureOf(variant) === architecture),
  );
}

/** The variants of a CPU that CRI-O asks for, besides none. */
const CPU_VARIANTS = new Map([
  ['arm', ['v5', 'v6', 'v7', 'v8']],
  ['arm64', ['v8']],
]);

/**
 * Why CRI-O, which OpenShift's nodes run, does not take this entry of an index. Unlike containerd, it compares a
 * platform letter for letter, and refuses an index inside an index: see chooseInstance in containers/image.
 */
function whyPassedOver(variant: Variant): string | undefined {
  const architecture = architectureOf(variant);
  const wanted = `linux/${architecture}`;
  if (variant.isNested) {
    return `has ${wanted} only in a nested index, which CRI-O cannot pull. Push an index that lists the image directly`;
  }
  const isExact =
    variant.os === 'linux' &&
    variant.architecture === architecture &&
    (!variant.variant || CPU_VARIANTS.get(architecture)?.includes(variant.variant));
  if (isExact || variant.isFallback) return undefined;
  return `has ${listed([describeVariant(variant)])}, which CRI-O does not take for ${wanted}. Push an index that lists ${wanted}`;
}

/** Why CRI-O takes none of these variants. It pulls a single manifest whatever its platform is. */
function whyNonePulled(image: FoundImage, variants: readonly Variant[]): string | undefined {
  const reasons = isIndex(image) ? variants.map(whyPassedOver) : [];
  return reasons.includes(undefined) ? undefined : reasons[0];
}

/** What is wrong with pinning an image on these nodes, and the fix. Only Linux nodes pull sets, whatever the pool. */
function faultOf(image: FoundImage, audiences: readonly Audience[]): string | undefined {
  const { variants } = image;
  if (variants.length === 0) {
    return 'is not a container image, but an artifact such as a Helm chart, so no node can pull it. Remove it from the set';
  }
  const built = `is built only for ${listed(describeVariants(variants), 2)}`;
  if (builtFor(image).length === 0) {
    return `${built}, and OpenShift pins images on Linux nodes only. Remove it from the set`;
  }
  const unable = audiences.filter(({ architecture }) => builtFor(image, architecture).length === 0);
  const [first] = unable;
  if (!first) {
    const architectures = audiences.length === 0 ? [undefined] : audiences.map(({ architecture }) => architecture);
    return architectures.map((architecture) => whyNonePulled(image, builtFor(image, architecture))).find(Boolean);
  }
  const count = unable.reduce((sum, { nodes, through }) => sum + (through === first.through ? nodes.length : 0), 0);
  const needed = [...new Set(unable.map(({ architecture = '' }) => `linux/${architecture}`))];
  return `${built}, so ${counted(count, 'node')} of the pool ${quote(first.through)} cannot run it. Pin an image that has ${listed(needed)}`;
}

/** It shares its id with the rule for pods, so that one setting governs both. */
export const pinnedImagePlatform: Rule<SetSubject> = {
  id: 'image-platform',
  defaultAction: 'warn',
  summary: 'A pinned image cannot run on the nodes that pull it.',
  readsRegistry: true,
  *check({ set, images }, context) {
    let audiences: Audience[] | undefined;
    for (const { name, path } of images) {
      const facts = context.images?.get(name);
      const fault = facts?.found && faultOf(facts, (audiences ??= audiencesOf(set, context.view)));
      if (fault) yield { path, value: name, message: `${quote(name)} ${fault}` };
    }
  },
};
