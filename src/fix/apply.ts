import jsonPatch from 'fast-json-patch';
import type { Edit } from '../kube/edit.js';

/** Returns an edited copy, or undefined if an edit has a path that the value lacks. */
export function applyEdits<Value>(value: Value, edits: readonly Edit[]): Value | undefined {
  try {
    // The edits are copied too, because the library inserts a value as it is, and a later edit may change it there.
    return jsonPatch.applyPatch(structuredClone(value), structuredClone([...edits]), true).newDocument;
  } catch (error) {
    if (error instanceof jsonPatch.JsonPatchError) return undefined;
    throw error;
  }
}
