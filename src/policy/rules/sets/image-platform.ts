import { architectureOf } from '../../../images/architecture.js';
import { isIndex, type FoundImage } from '../../../images/facts.js';
import { describeVariants, runs, type Platform } from '../../../images/platform.js';
import { counted, listed, quote } from '../../../text/quote.js';
import type { Rule } from '../../rule.js';
import type { SetSubject } from '../../subjects/openshift.js';
import { audiencesOf, type Audience } from '../../subjects/set-audience.js';

/**
 * OpenShift's nodes run CRI-O, which takes from an index only its own architecture and fails the pull otherwise. It
 * pulls a single manifest whatever its platform, so that one need only be able to run.
 */
function runsOnLinux(image: FoundImage, architecture?: string): boolean {
  const platform: Platform = { os: 'linux', architecture, build: undefined, isolation: 'process' };
  if (!isIndex(image)) return image.variants.some((variant) => runs({ ...platform, runsWasm: true }, variant));
  return image.variants.some(
    (variant) =>
      runs(platform, variant, true) && (architecture === undefined || architectureOf(variant) === architecture),
  );
}

/** What is wrong with pinning an image on these nodes, and the fix. Only Linux nodes pull sets, whatever the pool. */
function faultOf(image: FoundImage, audiences: readonly Audience[]): string | undefined {
  const { variants } = image;
  if (variants.length === 0) {
    return 'is not a container image, but an artifact such as a Helm chart, so no node can pull it. Remove it from the set';
  }
  const built = `is built only for ${listed(describeVariants(variants), 2)}`;
  if (!runsOnLinux(image)) return `${built}, and OpenShift pins images on Linux nodes only. Remove it from the set`;
  const unable = audiences.filter(({ architecture }) => !runsOnLinux(image, architecture));
  const [first] = unable;
  if (!first) return undefined;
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
