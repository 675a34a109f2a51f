import { quote } from '../../../text/quote.js';
import type { Rule } from '../../rule.js';
import { IMAGES_PATH, type SetSubject } from '../../subjects/openshift.js';
import { audiencesOf } from '../../subjects/set-audience.js';
import { describeNeed, describeRoom, diskUse } from '../../subjects/set-disk.js';

export const poolDisk: Rule<SetSubject> = {
  id: 'pool-disk',
  defaultAction: 'warn',
  summary: "A node's disk is too small for the set and the other sets that the node pulls.",
  readsRegistry: true,
  *check({ set, images }, context) {
    const names = images.map(({ name }) => name).filter((name) => context.images?.get(name)?.found);
    if (names.length === 0) return;
    const audiences = audiencesOf(set, context.view);
    for (const pool of new Set(audiences.map(({ through }) => through))) {
      const ofPool = audiences.filter(({ through }) => through === pool);
      const uses = diskUse(names, ofPool, context);
      const tight = uses.filter(({ fits }) => !fits);
      const [worst] = tight;
      if (!worst) continue;
      yield {
        path: IMAGES_PATH,
        value: pool,
        message: `the set ${describeNeed(worst)}, too much for ${tight.length} of ${uses.length} nodes in the pool ${quote(pool)}: ${describeRoom(worst)}. A full disk makes the kubelet evict pods. Pin less, or enlarge the disks`,
      };
    }
  },
};
