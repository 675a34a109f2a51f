import { mismatchOn } from '../../needs/images.js';
import type { KnownImage } from '../../needs/inability.js';
import { hostOf } from '../../needs/hosts.js';
import { reachable } from '../../placement/placement.js';
import type { Context } from '../../rule.js';
import { classPlatform } from '../../needs/class-target.js';
import { classNeeds, placeClass } from '../../subjects/class.js';
import type { PodSubject } from '../../subjects/pod.js';

/** The cost of considering one class, in the budget's steps. */
const STEPS_PER_CLASS = 10;

/** Another class that is worth recommending for an image: it says what it runs, and it has a node that can run it. */
export function classThatRuns(image: KnownImage, { pod, budget }: PodSubject, context: Context): string | undefined {
  const { config, view } = context;
  for (const runtimeClass of view.classes.values()) {
    budget.spend(STEPS_PER_CLASS);
    const platform = classPlatform(runtimeClass, config);
    const isSpecific = platform.os === 'windows' ? platform.build !== undefined : platform.os !== undefined;
    if (runtimeClass.name === pod.className || !isSpecific || mismatchOn(platform, image)) continue;
    if (image.source === 'tag' && platform.os !== 'windows') continue;
    const needs = classNeeds(runtimeClass, context);
    const hasNode = reachable(placeClass(runtimeClass, context, budget)).some(
      ({ sample }) =>
        needs.inabilities(sample).length === 0 &&
        !mismatchOn(needs.platformOn(hostOf(sample, config.windows.releases)), image),
    );
    if (hasNode || view.nodes.size === 0) return runtimeClass.name;
  }
  return undefined;
}
