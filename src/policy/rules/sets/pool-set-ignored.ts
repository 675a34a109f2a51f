import { asList } from '../../../kube/json.js';
import { namedEntries, takesSet } from '../../../kube/openshift.js';
import { quote } from '../../../text/quote.js';
import { MOST_POOL_SETS, SETS_PATH, type PoolSubject } from '../../subjects/openshift.js';
import type { Rule } from '../../rule.js';

export const poolSetIgnored: Rule<PoolSubject> = {
  id: 'pool-set-ignored',
  defaultAction: 'warn',
  summary: 'A pool lists a set that is missing, or that its selector does not match.',
  exclusive: true,
  *check({ pool, list }, { view }) {
    if (!view.imageSets) return;
    for (const { name, index } of namedEntries(asList(list).slice(0, MOST_POOL_SETS))) {
      const set = view.imageSets.get(name);
      if (set && takesSet(pool, set)) continue;
      const message = set
        ? `the operator fills this list with the sets that the pool selects, and would drop ${quote(name)}. Label that set to match the pool's machineConfigSelector`
        : `there is no PinnedImageSet ${quote(name)}, so nothing is pinned. Create it, labelled to match the pool's machineConfigSelector`;
      yield { path: [...SETS_PATH, index, 'name'], value: name, message };
    }
  },
};
