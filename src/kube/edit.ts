import { flowYaml } from '../text/flow-yaml.js';
import { fieldOf, pointerStep, pointerSteps, type Path } from './path.js';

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

/** The edit that gives the field at a path this value. It also adds the objects around the field that are missing. */
export function setField(object: unknown, path: Path, value: unknown): Edit {
  let current = object;
  for (const [depth, step] of path.entries()) {
    const inner = Object.hasOwn(Object(current) as object, step)
      ? (current as Record<string, unknown>)[step]
      : undefined;
    if (inner === undefined || inner === null) {
      const nested = path.slice(depth + 1).reduceRight((held, key) => ({ [key]: held }), value);
      return { op: 'add', path: pointerTo(path.slice(0, depth + 1)), value: nested };
    }
    current = inner;
  }
  return { op: 'replace', path: pointerTo(path), value };
}

/** An edit as an instruction, with the YAML to paste. */
export function describeEdit(edit: Edit): string {
  const path = pointerSteps(edit.path).map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  const [parent, last = ''] = [fieldOf(path.slice(0, -1)), path.at(-1)];
  if (edit.op === 'remove') return `Remove ${fieldOf(path)}`;
  if (edit.op === 'replace') return `Set ${fieldOf(path)} to ${flowYaml(edit.value)}`;
  if (typeof last === 'number' || last === '-') return `Add ${flowYaml(edit.value)} to ${parent}`;
  return `Add ${flowYaml({ [last]: edit.value }).slice(1, -1)} ${parent ? `to ${parent}` : 'at the top level'}`;
}
