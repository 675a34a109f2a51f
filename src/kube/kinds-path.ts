// The paths with which a kind's declaration points into its objects, such as `spec.groups[].template`.
import { asList, asObject, type JsonObject } from './json.js';
import type { Path } from './path.js';

const STEP = String.raw`(?:[\w-]+|\*)(?:\[\])*`;
const PATTERN = new RegExp(String.raw`^${STEP}(?:\.${STEP})*$`);

export function isPathPattern(text: string): boolean {
  return PATTERN.test(text);
}

function childrenAt(value: unknown, step: string): (readonly [string | number, unknown])[] {
  if (step === '[]') return [...asList(value).entries()];
  const object = asObject(value);
  if (step === '*') return Object.entries(object);
  return Object.hasOwn(object, step) ? [[step, object[step]]] : [];
}

/** Every value that the pattern leads to, with its path. */
export function valuesAt(object: JsonObject, pattern: string): { path: Path; value: unknown }[] {
  let found: { path: Path; value: unknown }[] = [{ path: [], value: object }];
  for (const step of pattern.match(/\[\]|[^.[]+/g) ?? []) {
    found = found.flatMap(({ path, value }) =>
      childrenAt(value, step).map(([key, child]) => ({ path: [...path, key], value: child })),
    );
  }
  return found;
}
