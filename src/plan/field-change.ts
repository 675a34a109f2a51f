// One change to a pod template. It can be put into words, carried out, and written as a JSON Patch.
import { isDeepStrictEqual } from 'node:util';
import { pointerTo, type Edit } from '../kube/edit.js';
import { asList, asObject, isAbsent, type JsonObject } from '../kube/json.js';
import { fieldOf, type Path } from '../kube/path.js';

/** The path starts at the pod. `add` appends its value to a list. */
export type FieldChange =
  | { readonly verb: 'set' | 'add'; readonly path: Path; readonly value: unknown }
  | { readonly verb: 'remove'; readonly path: Path };

function valueAt(holder: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, step) => {
    if (typeof step === 'number') return asList(value)[step];
    return Object.hasOwn(asObject(value), step) ? asObject(value)[step] : undefined;
  }, holder);
}

function changed(current: unknown, [step, ...rest]: Path, change: FieldChange): unknown {
  if (typeof step === 'number') {
    return asList(current).map((item, index) => (index === step ? changed(item, rest, change) : item));
  }
  if (step === undefined) {
    if (change.verb === 'remove') return undefined;
    return change.verb === 'add' ? [...asList(current), change.value] : change.value;
  }
  const entries = new Map(Object.entries(asObject(current)));
  const value = changed(entries.get(step), rest, change);
  if (value === undefined) entries.delete(step);
  else entries.set(step, value);
  return Object.fromEntries(entries);
}

/** Returns a copy. */
export function withChanges(pod: JsonObject, changes: readonly FieldChange[]): JsonObject {
  return changes.reduce((current, change) => asObject(changed(current, change.path, change)), pod);
}

function isMade(change: FieldChange, pod: JsonObject): boolean {
  const value = valueAt(pod, change.path);
  if (change.verb === 'remove') return value === undefined;
  return (change.verb === 'add' ? asList(value) : [value]).some((each) => isDeepStrictEqual(each, change.value));
}

/** Where a field is absent, the operation adds it together with all that leads to the change. */
function editFor(change: FieldChange, pod: JsonObject): Edit {
  const { path } = change;
  if (change.verb === 'remove') return { op: 'remove', path: pointerTo(path) };
  const depth = path.findIndex((_step, index) => isAbsent(valueAt(pod, path.slice(0, index + 1)))) + 1;
  if (depth > 0) {
    return { op: 'add', path: pointerTo(path.slice(0, depth)), value: changed(undefined, path.slice(depth), change) };
  }
  const { value } = change;
  return change.verb === 'add'
    ? { op: 'add', path: pointerTo([...path, '-']), value }
    : { op: 'replace', path: pointerTo(path), value };
}

/**
 * Writes changes that were found for the pod `judged` as a JSON Patch on the pod `written`, without those that it has
 * already. Returns undefined if the two pods disagree on a field that is to change.
 */
export function editsFor(changes: readonly FieldChange[], judged: JsonObject, written: JsonObject): Edit[] | undefined {
  const edits: Edit[] = [];
  let current = written;
  for (const change of changes.filter((each) => !isMade(each, written))) {
    const isAppendable = change.verb === 'add' && change.path.every((step) => typeof step === 'string');
    if (!isAppendable && !isDeepStrictEqual(valueAt(judged, change.path), valueAt(written, change.path)))
      return undefined;
    edits.push(editFor(change, current));
    current = withChanges(current, [change]);
  }
  return edits;
}

/** Turns a path from a pod into the path from its workload. */
export type Locate = (path: Path) => Path;

/** A value is written as JSON, which is also YAML that can be pasted into a manifest. */
export function describeFieldChange(change: FieldChange, locate: Locate): string {
  const field = fieldOf(locate(change.path));
  if (change.verb === 'remove') return `Remove ${field}.`;
  const value = JSON.stringify(change.value);
  return change.verb === 'set' ? `Set ${field} to ${value}.` : `Add ${value} to ${field}.`;
}
