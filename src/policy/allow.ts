// The annotation runtimefit.dev/allow, with which an object's author silences warnings that they have considered.
import { asText, at, type JsonObject } from '../kube/json.js';
import { ALLOW_ANNOTATION } from '../kube/names.js';
import type { Finding } from './rule.js';

/** A denial always stays. Any of the holders may carry the annotation. */
export function withoutAllowed(
  findings: readonly Finding[],
  holders: readonly (JsonObject | undefined)[],
): readonly Finding[] {
  if (findings.length === 0) return findings;
  const allowed = new Set(
    holders
      .map((holder) => asText(at(holder ?? {}, ['metadata', 'annotations', ALLOW_ANNOTATION])))
      .join()
      .toLowerCase()
      .replaceAll('runtimefit/', '')
      .split(/[\s,;]+/),
  );
  return findings.filter(({ rule, action }) => action === 'deny' || !allowed.has(rule));
}
