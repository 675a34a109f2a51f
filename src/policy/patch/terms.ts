// The terms of a pod's required node affinity, as JSON. A term that is not changed stays the same object.
import { asList, asObject, asText, at, isAbsent, type JsonObject } from '../../kube/json.js';
import { TERMS_PATH } from '../../kube/scheduling.js';
import type { Expression } from '../placement/placement.js';
import { isExpression } from './record.js';

/** Undefined where the pod has no required node affinity. */
export type Terms = readonly unknown[] | undefined;

export function termsOf(spec: JsonObject): Terms {
  return isAbsent(at(spec, TERMS_PATH.slice(0, -1))) ? undefined : asList(at(spec, TERMS_PATH));
}

export function expressionsOf(term: unknown): readonly unknown[] {
  return asList(asObject(term).matchExpressions);
}

export function isEmpty(term: unknown): boolean {
  return expressionsOf(term).length === 0 && asList(asObject(term).matchFields).length === 0;
}

/** The `NotIn` requirements on these labels in the first term that can match a node. */
export function notInsOf(terms: Terms, keys: readonly string[]): Expression[] {
  if (keys.length === 0) return [];
  return expressionsOf(terms?.find((term) => !isEmpty(term)))
    .map(asObject)
    .filter(({ key, operator }) => operator === 'NotIn' && keys.includes(asText(key)))
    .map(({ key, values }) => ({ key: asText(key), operator: 'NotIn', values: asList(values).map(asText) }));
}

export function withExpressions(term: unknown, matchExpressions: readonly unknown[]): JsonObject {
  return { ...asObject(term), matchExpressions };
}

/** An empty term matches no node, so adding to it would widen the pod. */
export function addToTerms(terms: Terms, ours: readonly Expression[]): Terms {
  if (ours.length === 0) return terms;
  return (
    terms?.map((term) => (isEmpty(term) ? term : withExpressions(term, [...expressionsOf(term), ...ours]))) ?? [
      { matchExpressions: ours },
    ]
  );
}

function removeFromTerm(term: unknown, ours: readonly Expression[]): unknown {
  const expressions = expressionsOf(term);
  const positions = ours.map((expression) => expressions.findLastIndex((written) => isExpression(written, expression)));
  const kept = expressions.filter((_, index) => !positions.includes(index));
  return kept.length === expressions.length ? term : withExpressions(term, kept);
}

/** Undoes `addToTerms`. A term that would be left empty is ours only if it is the pod's one term. */
export function removeFromTerms(terms: Terms, ours: readonly Expression[]): Terms {
  if (!terms) return terms;
  const left = terms.map((term) => removeFromTerm(term, ours));
  if (left.length === 1 && left[0] !== terms[0] && isEmpty(left[0])) return undefined;
  const kept = left.map((term, index) => (isEmpty(term) ? terms[index] : term));
  return kept.every((term, index) => term === terms[index]) ? terms : kept;
}
