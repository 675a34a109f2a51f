import type { Labels } from '../../kube/json.js';
import type { Pod } from '../../kube/pod.js';
import { readTerms, type Scheduling } from '../../kube/scheduling.js';
import { readRecord, type PlacementRecord } from './record.js';
import { removeFromTerms, termsOf, type Terms } from './terms.js';

/** A pod's constraints without those that an earlier placement added. */
export interface Authored {
  readonly record: PlacementRecord | undefined;
  /** It is the pod's own `scheduling` object where nothing was taken out. */
  readonly scheduling: Scheduling;
  readonly terms: Terms;
}

/**
 * A copy of a pod, such as a restored backup, carries the placement of the original, and so does a pod for which the
 * API server calls us a second time. This takes it out, so that the pod is placed afresh. Any tenant can write the
 * annotation, so it never removes a key of `protectedKeys`, which are those that the pod's class sets.
 */
export function authoredOf(pod: Pod, protectedKeys: Labels | undefined): Authored {
  const { scheduling } = pod;
  const record = readRecord(pod.annotations);
  const written = scheduling.terms && termsOf(pod.spec);
  if (!record) return { record, scheduling, terms: written };

  const nodeSelector = new Map(scheduling.nodeSelector);
  for (const [key, value] of record.nodeSelector)
    if (nodeSelector.get(key) === value && !protectedKeys?.has(key)) nodeSelector.delete(key);
  const terms = removeFromTerms(written, record.expressions);
  if (terms === written && nodeSelector.size === scheduling.nodeSelector.size) return { record, scheduling, terms };
  return {
    record,
    terms,
    scheduling: {
      ...scheduling,
      nodeSelector,
      terms: terms === written ? scheduling.terms : terms && readTerms(terms),
    },
  };
}
