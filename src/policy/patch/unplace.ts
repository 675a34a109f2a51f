import { withEntry, type NodeSelector } from '../../kube/node-selector.js';
import type { Pod } from '../../kube/pod.js';
import { readTerms, type Scheduling } from '../../kube/scheduling.js';
import { PARTS, type Addition } from '../placement/claims.js';
import { addedExpressions, type Expression, type Preference } from '../placement/placement.js';
import { NO_PREFERENCE } from '../placement/preference.js';
import { indexOfPreferred, indexOfToleration } from './preferred.js';
import { readRecord, type PlacementRecord } from './record.js';
import { notInsOf, removeFromTerms, termsOf, type Terms } from './terms.js';

/** A pod's constraints without those that an earlier placement added, and what that placement had added. */
export interface Authored {
  readonly record: PlacementRecord | undefined;
  /** It is the pod's own `scheduling` object where nothing was taken out. */
  readonly scheduling: Scheduling;
  readonly terms: Terms;
  /** What the record lists and the pod really has. */
  readonly additions: readonly Addition[];
  readonly preference: Preference;
  /** The exclusions for the handler, which stay in `scheduling` and `terms`. */
  readonly exclusions: readonly Expression[];
}

/** The last `NotIn` on each of these labels. A label that is listed twice has two. */
function exclusionsOf(terms: Terms, keys: readonly string[]): Expression[] {
  const left = notInsOf(terms, keys);
  return keys.flatMap((key) => {
    const index = left.findLastIndex((expression) => expression.key === key);
    return index < 0 ? [] : left.splice(index, 1);
  });
}

/**
 * A copy of a pod, such as a restored backup, carries the placement of the original, and so does a pod for which the
 * API server calls us a second time. This takes it out, so that the pod is placed afresh. Any tenant can write the
 * annotation, so it never removes a key of `protectedKeys`, which are those that the pod's class sets. Nor does it
 * remove an exclusion, which another webhook may have added on purpose.
 */
export function authoredOf(pod: Pod, protectedKeys: Pick<NodeSelector, 'has'> | undefined): Authored {
  const { scheduling, spec } = pod;
  const record = readRecord(pod.annotations);
  let terms = scheduling.terms && termsOf(spec);
  if (!record) return { record, scheduling, terms, additions: [], preference: NO_PREFERENCE, exclusions: [] };

  const written = terms;
  let { nodeSelector } = scheduling;
  const additions = record.additions.filter((addition) => {
    const key = PARTS[addition.part];
    if (addition.operator === 'selector') {
      const isOurs = nodeSelector.get(key) === addition.values[0] && !protectedKeys?.has(key);
      if (isOurs) nodeSelector = withEntry(nodeSelector, key, undefined);
      return isOurs;
    }
    const before = terms;
    terms = removeFromTerms(terms, addedExpressions({ additions: [addition] }));
    return terms !== before;
  });
  const toleration = indexOfToleration(spec, record.tolerates);
  const isChanged = additions.length > 0 || toleration >= 0;
  return {
    record,
    terms,
    additions,
    preference: {
      tolerates: toleration < 0 ? undefined : record.tolerates,
      prefers: indexOfPreferred(spec, record.prefers) < 0 ? undefined : record.prefers,
    },
    exclusions: exclusionsOf(terms, record.excludedBy),
    scheduling: isChanged
      ? {
          nodeSelector,
          terms: terms === written ? scheduling.terms : terms && readTerms(terms),
          tolerations: scheduling.tolerations.filter((_, index) => index !== toleration),
          resources: scheduling.resources,
        }
      : scheduling,
  };
}
