// One change to a pod template, which can be both carried out and put into words.
import { asList, asObject, type JsonObject } from '../kube/json.js';
import { fieldOf, type Path } from '../kube/path.js';
import { printable } from '../text/quote.js';

/** The path starts at the pod. `add` appends its value to a list. */
export type FieldChange =
  | { readonly verb: 'set' | 'add'; readonly path: Path; readonly value: unknown }
  | { readonly verb: 'remove'; readonly path: Path };

function edited(current: unknown, [step, ...rest]: Path, edit: FieldChange): unknown {
  if (typeof step === 'number') {
    return asList(current).map((item, index) => (index === step ? edited(item, rest, edit) : item));
  }
  if (step === undefined) {
    if (edit.verb === 'remove') return undefined;
    return edit.verb === 'add' ? [...asList(current), edit.value] : edit.value;
  }
  const entries = new Map(Object.entries(asObject(current)));
  const value = edited(entries.get(step), rest, edit);
  if (value === undefined) entries.delete(step);
  else entries.set(step, value);
  return Object.fromEntries(entries);
}

/** Returns a copy. */
export function withChanges(pod: JsonObject, edits: readonly FieldChange[]): JsonObject {
  return edits.reduce((current, edit) => asObject(edited(current, edit.path, edit)), pod);
}

/** JSON, which is also YAML that can be pasted into a manifest. */
export function literal(value: unknown): string {
  return printable(JSON.stringify(value));
}

/** `base` is the path from the workload to its pod template. */
export function describeFieldChange(edit: FieldChange, base: Path): string {
  const field = fieldOf([...base, ...edit.path]);
  if (edit.verb === 'remove') return `Remove ${field}.`;
  return edit.verb === 'set' ? `Set ${field} to ${literal(edit.value)}.` : `Add ${literal(edit.value)} to ${field}.`;
}
