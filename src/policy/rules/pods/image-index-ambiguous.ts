import { architectureOf } from '../../../images/architecture.js';
import { quote } from '../../../text/quote.js';
import { isWindows } from '../../../windows/target.js';
import { asksForWindows } from '../../scope.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

export const imageIndexAmbiguous: Rule<PodSubject> = {
  id: 'image-index-ambiguous',
  defaultAction: 'warn',
  summary: "An image's index has several Windows entries without an os.version.",
  readsRegistry: true,
  *check(subject) {
    for (const image of subject.needs.images) {
      if (image.source !== 'image') continue;
      const unversioned = image.facts.variants.filter(
        ({ os, osVersion }) => os === 'windows' && osVersion === undefined,
      );
      // Entries for different architectures are not ambiguous.
      if (new Set(unversioned.map(architectureOf)).size === unversioned.length) continue;
      const nodes = subject.fitting();
      subject.budget.spend(nodes.length);
      const mayBeWindows =
        nodes.length > 0
          ? nodes.some(({ sample }) => sample.os === 'windows')
          : isWindows(subject.target) || asksForWindows(subject.pod);
      if (!mayBeWindows) return;
      const { image: name, path } = image.container;
      const message = `${quote(name)} has ${unversioned.length} Windows entries without an os.version, so every node takes the first, whatever its own build is. Push the index with os.version, or name the right entry's digest`;
      yield { path, value: name, cause: name, message, uncertain: image.facts.isStale };
    }
  },
};
