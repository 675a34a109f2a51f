// Finds the toleration and the preferred term that pods.preferArchitecture gave a pod.
import { asList, asObject, at, type JsonObject } from '../../kube/json.js';
import { ARCH_LABEL } from '../../kube/names.js';
import { PREFERRED_PATH } from '../../kube/scheduling.js';
import { readTolerations } from '../../kube/taint.js';
import { isExpression } from './record.js';

export function preferredOf(spec: JsonObject): readonly unknown[] {
  return asList(at(spec, PREFERRED_PATH));
}

/** Returns -1 where the pod does not have it. */
export function indexOfToleration(spec: JsonObject, architecture: string | undefined): number {
  if (architecture === undefined) return -1;
  return readTolerations(spec.tolerations).findLastIndex(
    ({ key, operator, value, effect }) =>
      key === ARCH_LABEL && operator === 'Equal' && value === architecture && effect === 'NoSchedule',
  );
}

/** Returns -1 where the pod does not have it. */
export function indexOfPreferred(spec: JsonObject, architecture: string | undefined): number {
  if (architecture === undefined) return -1;
  return preferredOf(spec).findLastIndex((term) => {
    const { weight, preference } = asObject(term);
    const [only, other] = asList(asObject(preference).matchExpressions);
    return weight === 1 && !other && isExpression(only, { key: ARCH_LABEL, operator: 'In', values: [architecture] });
  });
}
