import { takesSet } from '../../../kube/openshift.js';
import { byteSize, quote } from '../../../text/quote.js';
import { diskUse } from './disk.js';
import { IMAGES_PATH, type SetSubject } from '../../subjects/openshift.js';
import type { Rule } from '../../rule.js';

export const poolDisk: Rule<SetSubject> = {
  id: 'pool-disk',
  defaultAction: 'warn',
  summary: "The set does not fit the disk of a pool's node.",
  readsRegistry: true,
  *check({ set, images }, context) {
    if (!context.images) return;
    const found = images
      .map(({ name }) => context.images?.get(name))
      .flatMap((facts) => (facts?.found ? [facts.variants] : []));
    for (const pool of context.view.pools?.values() ?? []) {
      const uses = takesSet(pool, set) && found.length > 0 ? diskUse(pool, found, context) : [];
      const tight = uses.filter(({ fits }) => !fits);
      const [worst] = tight;
      if (!worst) continue;
      yield {
        path: IMAGES_PATH,
        value: pool.name,
        message: `needs ${byteSize(2 * worst.compressed)} unpacked, too much for ${tight.length} of ${uses.length} nodes in the pool ${quote(pool.name)}, which would degrade: ${quote(worst.node.name)} has ${byteSize(worst.room)} above the reserve. Pin less, or enlarge the disks`,
      };
    }
  },
};
