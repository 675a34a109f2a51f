import { asList, isAbsent } from '../../../kube/json.js';
import { isDnsLabel } from '../../../kube/names.js';
import { namedEntries } from '../../../kube/openshift.js';
import { quote } from '../../../text/quote.js';
import { namedListFaults } from './named-list.js';
import { MOST_POOL_SETS, SETS_PATH, type PoolSubject } from '../../subjects/openshift.js';
import type { Rule } from '../../rule.js';

/** Whether the pool's CRD accepts the name. Its pattern admits capitals, although no object's name can have them. */
function isSetName(name: string): boolean {
  return name.length <= 253 && /^[A-Za-z0-9.-]+$/.test(name) && name.toLowerCase().split('.').every(isDnsLabel);
}

export const poolSetInvalid: Rule<PoolSubject> = {
  id: 'pool-set-invalid',
  defaultAction: 'deny',
  summary: "A pool's spec.pinnedImageSets is not up to 100 distinct set names.",
  exclusive: true,
  *check({ list }) {
    if (isAbsent(list)) return;
    yield* namedListFaults(list, SETS_PATH, 'set', MOST_POOL_SETS);
    for (const { name, index } of namedEntries(asList(list).slice(0, MOST_POOL_SETS))) {
      if (isSetName(name)) continue;
      yield {
        path: [...SETS_PATH, index, 'name'],
        value: name,
        message: `${quote(name)} cannot name a PinnedImageSet. Use a set's metadata.name: letters, digits, "-" and ".", at most 63 between dots and 253 in all`,
        refused: true,
      };
    }
  },
};
