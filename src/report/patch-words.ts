// What a patch does to a pod, in one line.
import { asList, asText, isObject } from '../kube/json.js';
import { PLACEMENT_ANNOTATION } from '../kube/names.js';
import { pointerSteps } from '../kube/path.js';
import { listed, printable } from '../text/quote.js';

/** An RFC 6902 operation. */
interface Change {
  readonly op: string;
  readonly path: string;
  readonly value?: unknown;
}

/** Describes each selector key, affinity requirement and annotation in a value, however deep the patch adds it. */
function* additions(path: readonly string[], value: unknown): Generator<string> {
  const [, field, key = ''] = path;
  if (field === 'affinity' && isObject(value) && 'operator' in value) {
    const values = listed(asList(value.values).map(asText), 6);
    yield `node affinity ${asText(value.key)} ${asText(value.operator)} (${values})`;
  } else if (typeof value === 'object' && value !== null) {
    for (const [step, inner] of Object.entries(value)) yield* additions([...path, step], inner);
  } else if (field === 'nodeSelector') yield `nodeSelector ${key}=${asText(value)}`;
  else if (field !== 'annotations') yield `${path.join('.')}=${asText(value)}`;
  else if (key !== PLACEMENT_ANNOTATION) yield `annotation ${key}=${asText(value)}`;
}

/** The annotation that records a placement is left out, since it only repeats the rest. */
export function describePatch(patch: readonly Change[]): string {
  const added = new Set(
    patch.flatMap(({ op, path, value }) => (op === 'remove' ? [] : [...additions(pointerSteps(path), value)])),
  );
  const removed = patch.flatMap(({ op, path }) => (op === 'remove' ? pointerSteps(path).join('.') : []));
  const parts = [
    ...(removed.length > 0 ? [`removes ${removed.join(', ')}`] : []),
    ...(added.size > 0 ? [`adds ${[...added].join(', ')}`] : []),
  ];
  return printable(parts.join('; ') || `updates the annotation ${PLACEMENT_ANNOTATION}`);
}
