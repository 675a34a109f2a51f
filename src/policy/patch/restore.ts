import { asText } from '../../kube/json.js';
import { PLACEMENT_ANNOTATION } from '../../kube/names.js';
import type { Pod } from '../../kube/pod.js';
import type { Expression } from '../placement/placement.js';
import { annotationsPatch, selectorPatch, termsPatch, type Operation } from './operations.js';
import { isExpression, readRecord } from './record.js';
import { expressionsOf, isEmpty, termsOf, withExpressions, type Terms } from './terms.js';
import { authoredOf } from './unplace.js';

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

/**
 * Applying an unchanged Pod again replaces its selector or affinity with the manifest's, and the API server forbids
 * that change. This puts back what the placement annotation says we added, and nothing else.
 */
export function restorePatch(pod: Pod, old: Pod): Operation[] {
  const record = readRecord(old.annotations);
  if (!record) return [];
  const oldSelector = old.scheduling.nodeSelector;
  const annotation = asText(old.annotations[PLACEMENT_ANNOTATION]);
  const hasSameRecord = pod.annotations[PLACEMENT_ANNOTATION] === annotation;
  // The manifest of a copy still holds the original's placement, which we replaced when the copy was created.
  const unchanged = new Map([...oldSelector].filter(([key, value]) => pod.scheduling.nodeSelector.get(key) === value));
  const { scheduling, terms } = hasSameRecord ? { ...pod, terms: termsOf(pod.spec) } : authoredOf(pod, unchanged);

  const selector = new Map(scheduling.nodeSelector);
  for (const [key, value] of record.nodeSelector)
    if (oldSelector.get(key) === value && !selector.has(key)) selector.set(key, value);
  const { nodeSelector } = pod.scheduling;
  const patch = selectorPatch(nodeSelector, selector, nodeSelector.size > 0).concat(
    termsPatch(pod.spec, restoreTerms(terms, termsOf(old.spec), record.expressions)),
  );
  return patch.length === 0 || !pod.hasMetadata || hasSameRecord
    ? patch
    : patch.concat(annotationsPatch(pod, { [PLACEMENT_ANNOTATION]: annotation }));
}
