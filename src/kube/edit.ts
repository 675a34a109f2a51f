import { pointerStep, type Path } from './path.js';

/** One operation of a JSON Patch (RFC 6902). */
export type Edit =
  | { readonly op: 'add' | 'replace'; readonly path: string; readonly value: unknown }
  | { readonly op: 'remove'; readonly path: string };

/** Returns the JSON Pointer (RFC 6901) of a path. */
export function pointerTo(path: Path): string {
  return path.map((step) => `/${pointerStep(String(step))}`).join('');
}

/** Turns edits of the value at a path into edits of the object that holds it. */
export function editsUnder(path: Path, edits: readonly Edit[]): Edit[] {
  return edits.map((edit) => ({ ...edit, path: pointerTo(path) + edit.path }));
}
