import { quote } from '../../../text/quote.js';
import { canRun } from '../../../windows/compatibility.js';
import { describeBuild } from '../../../windows/releases.js';
import { platformOf } from '../../subjects/class-target.js';
import type { PodSubject } from '../../subjects/pod.js';
import type { Rule } from '../../rule.js';

export const imageTagMismatch: Rule<PodSubject> = {
  id: 'image-tag-mismatch',
  defaultAction: 'warn',
  summary: "An image's tag names a Windows release that the class cannot run.",
  exclusive: true,
  *check({ tagged, target, scheduling, node }, { config }) {
    if (tagged.length === 0) return;
    const { build, isolation } = platformOf(target, scheduling, config, node);
    for (const { container, build: named } of tagged) {
      if (build === undefined || canRun(build, named, isolation)) continue;
      yield {
        path: container.path,
        value: container.image,
        message: `${quote(container.image)} is tagged for ${describeBuild(named)}, which ${describeBuild(build)} cannot run. Use the matching tag, or another class`,
        uncertain: true,
      };
    }
  },
};
