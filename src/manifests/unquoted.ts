import { asObject, at, type JsonObject } from '../kube/json.js';
import { BUILD_LABEL } from '../kube/names.js';
import type { Kind } from '../kube/object.js';
import type { Path } from '../kube/path.js';
import { readPod } from '../kube/pod.js';

const METADATA = [
  ['metadata', 'labels'],
  ['metadata', 'annotations'],
];

/** The paths of the labels, annotations and selectors that the rules read. */
function stringMaps(kind: Kind, object: JsonObject): string[][] {
  if (kind === 'RuntimeClass') return [...METADATA, ['scheduling', 'nodeSelector']];
  if (kind === 'PinnedImageSet' || kind === 'Namespace') return METADATA;
  const pod = readPod(kind, object);
  if (pod?.className === undefined) return [];
  return [...METADATA, ['spec', 'nodeSelector']].map((path) => [...pod.path.map(String), ...path]);
}

/** Finds the values that YAML reads as a number or a boolean, where the API server takes only a string. */
export function* unquotedValues(kind: Kind, object: JsonObject): Generator<[Path, number | boolean]> {
  for (const path of stringMaps(kind, object)) {
    for (const [key, value] of Object.entries(asObject(at(object, path)))) {
      // A number in the build label is left to the rule windows-build-invalid, which says which quoted value to write.
      if (key !== BUILD_LABEL && (typeof value === 'number' || typeof value === 'boolean'))
        yield [[...path, key], value];
    }
  }
}
