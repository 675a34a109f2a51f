import { asList, asText } from '../../kube/json.js';
import { PLACEMENT_ANNOTATION } from '../../kube/names.js';
import { withEntry } from '../../kube/node-selector.js';
import type { Pod } from '../../kube/pod.js';
import { addedExpressions, addedSelector, type Expression } from '../placement/placement.js';
import { addTolerations, affinityPatch, annotationsPatch, selectorPatch, type Operation } from './operations.js';
import { indexOfPreferred, indexOfToleration, preferredOf } from './preferred.js';
import { PLACEMENT_KEYS, isExpression, readRecord, type PlacementRecord } from './record.js';
import { expressionsOf, isEmpty, notInsOf, termsOf, withExpressions, type Terms } from './terms.js';
import { authoredOf } from './unplace.js';

/** We add a handful, and a longer list would make each term costly to restore. */
const MOST_EXCLUSIONS = 16;

/** Puts each of our requirements that the old term has and the new one lacks back where it was. */
function restoreTerm(term: unknown, oldTerm: unknown, ours: readonly Expression[]): unknown {
  const old = expressionsOf(oldTerm);
  const expressions = [...expressionsOf(term)];
  for (const expression of ours) {
    const isIt = (written: unknown): boolean => isExpression(written, expression);
    if (expressions.filter(isIt).length < old.filter(isIt).length)
      expressions.splice(old.findLastIndex(isIt), 0, expression);
  }
  return expressions.length === expressionsOf(term).length ? term : withExpressions(term, expressions);
}

function restoreTerms(terms: Terms, oldTerms: Terms, ours: readonly Expression[]): Terms {
  if (terms) return terms.map((term, index) => (isEmpty(term) ? term : restoreTerm(term, oldTerms?.[index], ours)));
  const term = restoreTerm({}, oldTerms?.[0], ours);
  return isEmpty(term) ? undefined : [term];
}

/** Undefined where the pod's preferred terms stay as they are. A copy's manifest may hold the original's preference. */
function restorePreferred(
  pod: Pod,
  old: Pod,
  { prefers }: PlacementRecord,
  ofOriginal: string | undefined,
): unknown[] | undefined {
  const [lost, withdrawn] = [indexOfPreferred(old.spec, prefers), indexOfPreferred(pod.spec, ofOriginal)];
  if (lost < 0) return withdrawn < 0 ? undefined : preferredOf(pod.spec).toSpliced(withdrawn, 1);
  if (indexOfPreferred(pod.spec, prefers) >= 0) return undefined;
  return preferredOf(pod.spec).toSpliced(lost, 0, preferredOf(old.spec)[lost]);
}

function restoreToleration(pod: Pod, old: Pod, { tolerates }: PlacementRecord): Operation[] {
  const lost = indexOfToleration(old.spec, tolerates);
  if (lost < 0 || indexOfToleration(pod.spec, tolerates) >= 0) return [];
  return addTolerations([asList(old.spec.tolerations)[lost]], asList(pod.spec.tolerations).length > 0);
}

/**
 * Applying an unchanged Pod again replaces its selector, affinity or tolerations with the manifest's, and the API server forbids
 * that change. This puts back what the placement annotation says we added, and nothing else.
 */
export function restorePatch(pod: Pod, old: Pod): Operation[] {
  const record = readRecord(old.annotations);
  if (!record) return [];
  const oldSelector = old.scheduling.nodeSelector;
  const annotation = asText(old.annotations[PLACEMENT_ANNOTATION]);
  const hasSameRecord = pod.annotations[PLACEMENT_ANNOTATION] === annotation;
  // The manifest of a copy still holds the original's placement, which we replaced when the copy was created.
  const unchanged = new Set(
    PLACEMENT_KEYS.filter((key) => oldSelector.get(key) === pod.scheduling.nodeSelector.get(key)),
  );
  const ofCopy = hasSameRecord ? undefined : authoredOf(pod, unchanged);
  const { scheduling, terms } = ofCopy ?? { scheduling: pod.scheduling, terms: termsOf(pod.spec) };

  let selector = scheduling.nodeSelector;
  for (const [key, value] of Object.entries(addedSelector(record)))
    if (oldSelector.get(key) === value && !selector.has(key)) selector = withEntry(selector, key, value);
  const { nodeSelector } = pod.scheduling;
  const oldTerms = termsOf(old.spec);
  const ours = [...notInsOf(oldTerms, record.excludedBy).slice(-MOST_EXCLUSIONS), ...addedExpressions(record)];
  const preferred = restorePreferred(pod, old, record, ofCopy?.preference.prefers);
  const patch = selectorPatch(nodeSelector, selector, nodeSelector.size > 0).concat(
    affinityPatch(pod.spec, restoreTerms(terms, oldTerms, ours), preferred),
    restoreToleration(pod, old, record),
  );
  return patch.length === 0 || !pod.hasMetadata || hasSameRecord
    ? patch
    : patch.concat(annotationsPatch(pod, { [PLACEMENT_ANNOTATION]: annotation }));
}
