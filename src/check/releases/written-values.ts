// The values that a release's own file holds, and their lines.
import { isDeepStrictEqual } from 'node:util';
import { asText, isObject } from '../../kube/json.js';
import type { Path } from '../../kube/path.js';
import type { OtherObject } from '../../manifests/read.js';
import { parseDocuments } from '../../manifests/yaml.js';
import { fieldsIn, ownFieldsOf, valueAt, type Field } from '../../report/unread.js';

function startsWith(path: Path, start: Path): boolean {
  return start.every((step, index) => path[index] === step);
}

function sharedEnd(first: Path, second: Path): number {
  let count = 0;
  while (count < first.length && String(first.at(-1 - count)) === String(second.at(-1 - count))) count++;
  return count;
}

/** How surely a written value became the rendered one. It is 0 if it did not. */
function likeness(written: unknown, hasSameKey: boolean, rendered: unknown): number {
  const text = asText(written);
  if (text === '') return hasSameKey && isDeepStrictEqual(written, rendered) ? 2 : 0;
  if (text === asText(rendered)) return hasSameKey || typeof written === 'string' ? 2 : 0;
  // A chart builds an image from parts, and a fault is in its tag or digest.
  return [':', '@'].some((mark) => asText(rendered).endsWith(mark + text)) ? 1 : 0;
}

export class WrittenValues {
  /** The object's fields, and those of the YAML that Argo CD and K3s keep in a string. */
  readonly #fields: Field[] = [];
  readonly #embedded: { path: Path; lineOf: (inner: Path) => number }[] = [];

  constructor(private readonly release: OtherObject) {
    const { object, source } = release;
    for (const field of ownFieldsOf(object)) {
      const { path, value } = field;
      const key = String(path.at(-1));
      this.#fields.push(field);
      if (typeof value !== 'string' || (key !== 'values' && key !== 'valuesContent')) continue;
      const [document] = parseDocuments(value);
      if (!document || 'error' in document || valueAt(object, [...path.slice(0, -1), 'valuesObject'])) continue;
      for (const inner of fieldsIn(document.value, path)) this.#fields.push(inner);
      // Only a literal block keeps its lines.
      if (source.includes(`${key}: |`)) this.#embedded.push({ path, lineOf: (inner) => document.lineOf(inner) });
    }
  }

  under(start: Path): Field[] {
    return this.#fields.filter(({ path }) => startsWith(path, start));
  }

  lineOf(path: Path): number {
    const text = this.#embedded.find((each) => path.length > each.path.length && startsWith(path, each.path));
    return this.release.lineOf(path) + (text?.lineOf(path.slice(text.path.length)) ?? 0);
  }

  /**
   * The field under `start` that most likely gave a rendered object the value at `path`. Helm does not say, so of the
   * fields with that value, this takes the one whose keys are most like the path and the object's name.
   */
  originOf(start: Path, rendered: unknown, path: Path): Path | undefined {
    const name = asText(valueAt(rendered, ['metadata', 'name'])).toLowerCase();
    const target = valueAt(rendered, path);
    let best: { path: Path; rank: number } | undefined;
    for (const field of this.under(start)) {
      const parameter = field.path.at(-2) === 'parameters' && isObject(field.value) ? field.value : undefined;
      const keys = parameter ? asText(parameter.name).split('.') : field.path.slice(start.length);
      const shared = sharedEnd(keys, path);
      const alike = likeness(parameter ? parameter.value : field.value, shared > 0, target);
      const named = keys.filter((key) => typeof key === 'string' && name.includes(key.toLowerCase())).length;
      const rank = alike * 10_000 + shared * 100 + named;
      if (alike > 0 && rank >= (best?.rank ?? 0))
        best = { path: [...field.path, ...(parameter ? ['value'] : [])], rank };
    }
    return best?.path;
  }
}
