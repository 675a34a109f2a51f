// RFC 6902 operations on a pod, each as small as the pod's shape allows.
import { asObject, at, isObject, type JsonObject, type Labels } from '../../kube/json.js';
import { pointerStep } from '../../kube/path.js';
import type { Pod } from '../../kube/pod.js';
import { TERMS_PATH } from '../../kube/scheduling.js';
import { PLACEMENT_KEYS } from './record.js';
import { expressionsOf, termsOf, type Terms } from './terms.js';

/** `add` also replaces the value of a key that exists. Only what an earlier placement added is ever removed. */
export interface Operation {
  readonly op: 'add' | 'remove';
  readonly path: string;
  readonly value?: unknown;
}

/** The API server omits an empty map, so such a map is added whole. */
function addEntries(pointer: string, exists: boolean, entries: Readonly<Record<string, string>>): Operation[] {
  const keys = Object.keys(entries);
  if (!exists && keys.length > 0) return [{ op: 'add', path: pointer, value: entries }];
  return keys.map((key) => ({ op: 'add', path: `${pointer}/${pointerStep(key)}`, value: entries[key] }));
}

export function annotationsPatch(
  { annotations, hasMetadata }: Pod,
  added: Readonly<Record<string, string>>,
): Operation[] {
  const patch = addEntries('/metadata/annotations', Object.keys(annotations).length > 0, added);
  // A template may have no metadata at all.
  return patch.length > 0 && !hasMetadata ? [{ op: 'add', path: '/metadata', value: { annotations: added } }] : patch;
}

/** Brings the keys that a placement may add from one nodeSelector to another. */
export function selectorPatch(from: Labels, to: Labels, exists: boolean): Operation[] {
  const added: Record<string, string> = {};
  const removed: Operation[] = [];
  for (const key of PLACEMENT_KEYS) {
    const value = to.get(key);
    if (value === from.get(key)) continue;
    if (value === undefined) removed.push({ op: 'remove', path: `/spec/nodeSelector/${pointerStep(key)}` });
    else added[key] = value;
  }
  return removed.concat(addEntries('/spec/nodeSelector', exists, added));
}

const pointerTo = (depth: number): string => `/spec/${TERMS_PATH.slice(0, depth).join('/')}`;

function addAffinity(spec: JsonObject, terms: readonly unknown[]): Operation {
  const depth = 1 + TERMS_PATH.findIndex((_, index) => !isObject(at(spec, TERMS_PATH.slice(0, index + 1))));
  return {
    op: 'add',
    path: pointerTo(depth),
    value: TERMS_PATH.slice(depth).reduceRight<unknown>((inner, key) => ({ [key]: inner }), terms),
  };
}

/** Removes the required node affinity, and the objects around it that hold nothing else. */
function removeAffinity(spec: JsonObject): Operation {
  let depth = TERMS_PATH.length - 1;
  while (depth > 1 && Object.keys(asObject(at(spec, TERMS_PATH.slice(0, depth - 1)))).length === 1) depth--;
  return { op: 'remove', path: pointerTo(depth) };
}

/** Requirements that are not the same object are ours, so they are flat and small enough to compare as text. */
function isSame(before: unknown, after: unknown): boolean {
  const text = (requirement: unknown): string => JSON.stringify(requirement, ['key', 'operator', 'values']);
  return before === after || (after !== undefined && text(before) === text(after));
}

function termPatch(index: number, before: readonly unknown[], after: readonly unknown[]): Operation[] {
  const path = `${pointerTo(TERMS_PATH.length)}/${index}/matchExpressions`;
  const onlyGrows = before.every((requirement, position) => isSame(requirement, after[position]));
  if (onlyGrows && (before.length > 0 || after.length === 0))
    return after.slice(before.length).map((value) => ({ op: 'add', path: `${path}/-`, value }));
  return [after.length > 0 ? { op: 'add', path, value: after } : { op: 'remove', path }];
}

/** Brings a pod's required node affinity to these terms. Where it has terms already, there are as many of each. */
export function termsPatch(spec: JsonObject, to: Terms): Operation[] {
  const from = termsOf(spec);
  if (!from) return to ? [addAffinity(spec, to)] : [];
  if (!to) return [removeAffinity(spec)];
  return to.flatMap((term, index) =>
    term === from[index] ? [] : termPatch(index, expressionsOf(from[index]), expressionsOf(term)),
  );
}
