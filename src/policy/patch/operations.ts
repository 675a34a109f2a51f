// RFC 6902 operations on a pod, each as small as the pod's shape allows.
import { asList, asObject, at, isObject, type JsonObject } from '../../kube/json.js';
import { BUILD_LABEL } from '../../kube/names.js';
import { pointerStep } from '../../kube/path.js';
import { TERMS_PATH } from '../../kube/scheduling.js';

/** `add` also replaces the value of a key that exists. */
export interface Operation {
  readonly op: 'add';
  readonly path: string;
  readonly value: unknown;
}

export function notIn(builds: readonly string[]): JsonObject {
  return { key: BUILD_LABEL, operator: 'NotIn', values: builds };
}

export function hasKeys(map: unknown): boolean {
  return Object.keys(asObject(map)).length > 0;
}

/** The API server omits an empty map, so such a map is added whole. */
export function addEntries(pointer: string, exists: boolean, entries: Readonly<Record<string, string>>): Operation[] {
  const keys = Object.keys(entries);
  if (!exists && keys.length > 0) return [{ op: 'add', path: pointer, value: entries }];
  return keys.map((key) => ({ op: 'add', path: `${pointer}/${pointerStep(key)}`, value: entries[key] }));
}

/** Gives a pod without a required node affinity one of a single requirement. */
export function addAffinity(spec: JsonObject, requirement: JsonObject): Operation {
  const missing = TERMS_PATH.findIndex((_, depth) => !isObject(at(spec, TERMS_PATH.slice(0, depth + 1))));
  const terms = [{ matchExpressions: [requirement] }];
  return {
    op: 'add',
    path: `/spec/${TERMS_PATH.slice(0, missing + 1).join('/')}`,
    value: TERMS_PATH.slice(missing + 1).reduceRight<unknown>((inner, key) => ({ [key]: inner }), terms),
  };
}

export function expressionsOf(spec: JsonObject, term: number): readonly unknown[] {
  return asList(asObject(asList(at(spec, TERMS_PATH))[term]).matchExpressions);
}

export function addToTerm(spec: JsonObject, term: number, requirement: JsonObject, position: number | '-'): Operation {
  const path = `/spec/${TERMS_PATH.join('/')}/${term}/matchExpressions`;
  return expressionsOf(spec, term).length === 0
    ? { op: 'add', path, value: [requirement] }
    : { op: 'add', path: `${path}/${position}`, value: requirement };
}
