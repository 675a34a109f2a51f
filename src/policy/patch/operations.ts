// RFC 6902 operations on a pod, each as small as the pod's shape allows.
import { pointerTo } from '../../kube/edit.js';
import { asObject, at, isObject, type JsonObject } from '../../kube/json.js';
import type { NodeSelector } from '../../kube/node-selector.js';
import { pointerStep } from '../../kube/path.js';
import type { Pod } from '../../kube/pod.js';
import { PREFERRED_PATH, TERMS_PATH } from '../../kube/scheduling.js';
import { PLACEMENT_KEYS } from './record.js';
import { expressionsOf, termsOf, type Terms } from './terms.js';

/** `add` also replaces the value of a key that exists. Only what we added earlier is ever removed. */
export interface Operation {
  readonly op: 'add' | 'remove';
  readonly path: string;
  readonly value?: unknown;
}

/** The API server omits an empty map, so such a map is added whole. */
export function addEntries(pointer: string, exists: boolean, entries: Readonly<Record<string, string>>): Operation[] {
  const keys = Object.keys(entries);
  if (!exists && keys.length > 0) return [{ op: 'add', path: pointer, value: entries }];
  return keys.map((key) => ({ op: 'add', path: `${pointer}/${pointerStep(key)}`, value: entries[key] }));
}

export function annotationsPatch(
  { annotations, hasMetadata }: Pod,
  added: Readonly<Record<string, string>>,
  removed: readonly string[] = [],
): Operation[] {
  const patch = addEntries('/metadata/annotations', Object.keys(annotations).length > 0, added);
  // A template may have no metadata at all.
  if (patch.length > 0 && !hasMetadata) return [{ op: 'add', path: '/metadata', value: { annotations: added } }];
  for (const key of removed) patch.push({ op: 'remove', path: `/metadata/annotations/${pointerStep(key)}` });
  return patch;
}

/** Brings the keys that a placement may add from one nodeSelector to another. */
export function selectorPatch(from: NodeSelector, to: NodeSelector, exists: boolean): Operation[] {
  if (from === to) return [];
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

const inSpec = (path: readonly string[]): string => pointerTo(['spec', ...path]);

function nested(path: readonly string[], value: unknown): unknown {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}

/** Adds a value under the spec, with the objects around it that the spec lacks. */
function addTo(spec: JsonObject, path: readonly string[], value: unknown): Operation {
  const depth = 1 + path.findIndex((_, index) => !isObject(at(spec, path.slice(0, index + 1))));
  return { op: 'add', path: inSpec(path.slice(0, depth)), value: nested(path.slice(depth), value) };
}

/** Removes a value under the spec, and the objects around it that hold nothing else. */
function removeFrom(spec: JsonObject, path: readonly string[]): Operation {
  let depth = path.length;
  while (depth > 1 && Object.keys(asObject(at(spec, path.slice(0, depth - 1)))).length === 1) depth--;
  return { op: 'remove', path: inSpec(path.slice(0, depth)) };
}

/** Requirements that are not the same object are ours, so they are flat and small enough to compare as text. */
function isSame(before: unknown, after: unknown): boolean {
  const text = (requirement: unknown): string => JSON.stringify(requirement, ['key', 'operator', 'values']);
  return before === after || (after !== undefined && text(before) === text(after));
}

function termPatch(index: number, before: readonly unknown[], after: readonly unknown[]): Operation[] {
  const path = `${inSpec(TERMS_PATH)}/${index}/matchExpressions`;
  const onlyGrows = before.every((requirement, position) => isSame(requirement, after[position]));
  if (onlyGrows && (before.length > 0 || after.length === 0))
    return after.slice(before.length).map((value) => ({ op: 'add', path: `${path}/-`, value }));
  return [after.length > 0 ? { op: 'add', path, value: after } : { op: 'remove', path }];
}

/** Brings a pod's required node affinity to these terms. Where it has terms already, there are as many of each. */
export function termsPatch(spec: JsonObject, to: Terms): Operation[] {
  const from = termsOf(spec);
  if (!from) return to ? [addTo(spec, TERMS_PATH, to)] : [];
  if (!to) return [removeFrom(spec, TERMS_PATH.slice(0, -1))];
  return to.flatMap((term, index) =>
    term === from[index] ? [] : termPatch(index, expressionsOf(from[index]), expressionsOf(term)),
  );
}

/** Brings a pod's node affinity to these required terms and, if they are given, to these preferred ones. */
export function affinityPatch(spec: JsonObject, terms: Terms, preferred: readonly unknown[] | undefined): Operation[] {
  if (!preferred) return termsPatch(spec, terms);
  const [, , preferredKey] = PREFERRED_PATH;
  const path = PREFERRED_PATH.slice(0, -1);
  const nodeAffinity = {
    ...(terms && asObject(nested(TERMS_PATH.slice(2), terms))),
    ...(preferred.length > 0 && { [preferredKey]: preferred }),
  };
  if (Object.keys(nodeAffinity).length === 0) return [removeFrom(spec, path)];
  return [
    isObject(at(spec, path)) ? { op: 'add', path: inSpec(path), value: nodeAffinity } : addTo(spec, path, nodeAffinity),
  ];
}

/** Appends tolerations. `exists` says whether the pod will have a list of them when the patch is applied. */
export function addTolerations(tolerations: readonly unknown[], exists: boolean): Operation[] {
  if (!exists) return tolerations.length > 0 ? [{ op: 'add', path: '/spec/tolerations', value: tolerations }] : [];
  return tolerations.map((value) => ({ op: 'add', path: '/spec/tolerations/-', value }));
}

/** Removes one of the `count` tolerations that the pod has. */
export function removeToleration(index: number, count: number): Operation {
  return { op: 'remove', path: count > 1 ? `/spec/tolerations/${index}` : '/spec/tolerations' };
}
