// The annotation runtimefit.dev/allow, with which an object's author silences warnings that they have considered.
import { asObject, asText, at, type JsonObject } from '../kube/json.js';
import { ALLOW_ANNOTATION } from '../kube/names.js';
import type { Pod } from '../kube/pod.js';
import type { Finding } from './rule.js';

/** A denial always stays. A workload may carry the annotation itself or in its pod template. */
export function withoutAllowed(findings: Finding[], object: JsonObject, pod?: Pod): Finding[] {
  if (findings.length === 0) return findings;
  const lists = [asObject(at(object, ['metadata', 'annotations'])), pod?.annotations].map((annotations) =>
    asText(annotations?.[ALLOW_ANNOTATION]),
  );
  const allowed = new Set(
    lists
      .join()
      .toLowerCase()
      .replaceAll('runtimefit/', '')
      .split(/[\s,;]+/),
  );
  return findings.filter(({ rule, action }) => action === 'deny' || !allowed.has(rule));
}
