import type { Variant } from '../../../images/facts.js';
import { describePlatform, describeVariants, runs } from '../../../images/platform.js';
import { listed, quote } from '../../../text/quote.js';
import { classTarget, platformOf } from '../../subjects/class-target.js';
import type { PodSubject } from '../../subjects/pod.js';
import type { Context, Rule } from '../../rule.js';

/** Only a class that says what it runs is worth suggesting. */
function classThatRuns(variants: readonly Variant[], { config, view }: Context): string | undefined {
  for (const runtimeClass of view.classes.values()) {
    const platform = platformOf(classTarget(runtimeClass, config), runtimeClass.scheduling, config);
    const isSpecific = platform.os === 'windows' ? platform.build !== undefined : platform.os !== undefined;
    if (isSpecific && variants.some((variant) => runs(platform, variant))) return runtimeClass.name;
  }
  return undefined;
}

export const imagePlatform: Rule<PodSubject> = {
  id: 'image-platform',
  defaultAction: 'warn',
  summary: 'The image has no variant that the class can run.',
  readsRegistry: true,
  *check({ pod, target, scheduling, node }, context) {
    if (!context.images) return;
    const ofClass = platformOf(target, scheduling, context.config, node);
    for (const { image, path, hostProcess } of pod.containers) {
      const facts = context.images.get(image);
      const platform = hostProcess ? { ...ofClass, build: undefined } : ofClass;
      if (!facts?.found || facts.variants.length === 0 || facts.variants.some((variant) => runs(platform, variant)))
        continue;
      const other = classThatRuns(facts.variants, context);
      const fix =
        other === undefined || other === pod.className ? 'Rebuild it' : `Use the class ${quote(other)}, or rebuild it`;
      const assumed = platform.build !== undefined && (!target.build?.declared || target.isolation?.value === 'hyperv');
      yield {
        path,
        value: image,
        message: `${quote(image)} is built only for ${listed(describeVariants(facts.variants))}, so it cannot start under ${quote(pod.className)}. ${fix} for ${describePlatform(platform)}`,
        uncertain: assumed || !target.containerOs?.declared,
      };
    }
  },
};
