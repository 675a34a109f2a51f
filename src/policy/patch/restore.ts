import { BUILD_LABEL, OS_LABEL, PLACEMENT_ANNOTATION } from '../../kube/names.js';
import { asText } from '../../kube/json.js';
import type { Pod } from '../../kube/pod.js';
import { isEmptyTerm, type Term } from '../../kube/scheduling.js';
import type { Requirement } from '../../kube/selector.js';
import { addAffinity, addEntries, addToTerm, hasKeys, notIn, type Operation } from './operations.js';
import { readRecord, type PlacementRecord } from './record.js';

function restoreSelector(pod: Pod, old: Pod, record: PlacementRecord): Operation[] {
  const dropped: Record<string, string> = {};
  for (const key of [OS_LABEL, BUILD_LABEL]) {
    const value = record.nodeSelector.get(key);
    const wasOurs = value !== undefined && old.scheduling.nodeSelector.get(key) === value;
    if (wasOurs && !pod.scheduling.nodeSelector.has(key)) dropped[key] = value;
  }
  return addEntries('/spec/nodeSelector', pod.scheduling.nodeSelector.size > 0, dropped);
}

function restoreAffinity(pod: Pod, old: Pod, { excludedBuilds }: PlacementRecord): Operation[] {
  const isOurs = ({ key, operator, values }: Requirement): boolean =>
    key === BUILD_LABEL && operator === 'NotIn' && [...values].join() === excludedBuilds.join();
  const positionIn = (term: Term | undefined): number => term?.matchExpressions.findIndex(isOurs) ?? -1;
  const oldTerms = old.scheduling.terms ?? [];
  const requirement = notIn(excludedBuilds);
  if (!pod.scheduling.terms) return positionIn(oldTerms[0]) < 0 ? [] : [addAffinity(pod.spec, requirement)];
  return pod.scheduling.terms.flatMap((term, index) => {
    const position = positionIn(oldTerms[index]);
    if (position < 0 || positionIn(term) >= 0 || isEmptyTerm(term)) return [];
    return addToTerm(pod.spec, index, requirement, Math.min(position, term.matchExpressions.length));
  });
}

/**
 * Applying an unchanged Pod again replaces its selector or affinity with the manifest's, and the API server forbids
 * that change. This puts back what the placement annotation says we added, and nothing else.
 */
export function restorePatch(pod: Pod, old: Pod): Operation[] {
  const record = readRecord(old.annotations);
  if (!record) return [];
  const patch = restoreSelector(pod, old, record).concat(restoreAffinity(pod, old, record));
  if (patch.length === 0 || !pod.hasMetadata || Object.hasOwn(pod.annotations, PLACEMENT_ANNOTATION)) return patch;
  const annotation = { [PLACEMENT_ANNOTATION]: asText(old.annotations[PLACEMENT_ANNOTATION]) };
  return patch.concat(addEntries('/metadata/annotations', hasKeys(pod.annotations), annotation));
}
