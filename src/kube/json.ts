// A custom resource reaches /mutate before any schema has seen it, so these readers accept every JSON value.

export type JsonObject = Readonly<Record<string, unknown>>;
export type Labels = ReadonlyMap<string, string>;

const NO_FIELDS: JsonObject = Object.freeze({});
const NO_ITEMS: readonly unknown[] = Object.freeze([]);
const NO_LABELS: Labels = new Map();

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isAbsent(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : NO_FIELDS;
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : NO_ITEMS;
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

/** Reads a name as the API server does, for which an empty string means that it is not set. */
export function asName(value: unknown): string | undefined {
  return asString(value) || undefined;
}

/** An unquoted `1809` or `true` reads as the text that its author meant, and null as the empty string. */
export function asText(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? String(value) : '';
}

/** Returns a Map, so that a key named `__proto__` or `constructor` is a key like any other. */
export function asLabels(value: unknown): Labels {
  if (!isObject(value)) return NO_LABELS;
  const labels = new Map<string, string>();
  for (const key of Object.keys(value)) labels.set(key, asText(value[key]));
  return labels;
}

export function at(value: unknown, path: readonly string[]): unknown {
  let current = value;
  for (const key of path) current = asObject(current)[key];
  return current;
}

/** Returns undefined if the text is not JSON. The parser's error is dropped, because it may quote a secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
