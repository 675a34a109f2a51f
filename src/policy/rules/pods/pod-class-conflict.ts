import { asLabels, type Labels } from '../../../kube/json.js';
import { parseQuantity } from '../../../kube/quantity.js';
import { quote } from '../../../text/quote.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

/** `250m` and `0.25` are one quantity. The API server rounds each up to a thousandth. */
function isSameOverhead(own: Labels, ofClass: Labels | undefined): boolean {
  const thousandths = (text = ''): number => Math.ceil((parseQuantity(text) ?? NaN) * 1000 - 1e-6);
  return (
    own.size === ofClass?.size &&
    [...own].every(([name, quantity]) => thousandths(quantity) === thousandths(ofClass.get(name)))
  );
}

export const podClassConflict: Rule<PodSubject> = {
  id: 'pod-class-conflict',
  defaultAction: 'deny',
  summary: "The pod's nodeSelector or overhead differs from its class's, so the API server refuses it.",
  *check({ pod, runtimeClass, passage }) {
    if (passage.isAccepted) return;
    for (const [key, ofClass] of runtimeClass?.scheduling.nodeSelector ?? []) {
      const own = pod.scheduling.nodeSelector.get(key);
      if (own === undefined || own === ofClass) continue;
      const message = `is ${quote(own)} and the class selects ${quote(ofClass)}, so the API server refuses the pod. Remove it, or use another class`;
      yield { path: ['spec', 'nodeSelector', key], value: key, message, refused: true };
    }
    const overhead = asLabels(pod.spec.overhead);
    if (overhead.size === 0 || isSameOverhead(overhead, runtimeClass?.overhead)) return;
    const fault = runtimeClass?.overhead
      ? `differs from the overhead of the class ${quote(runtimeClass.name)}`
      : 'is not given by a RuntimeClass';
    const message = `${fault}, so the API server refuses the pod. Remove it: the API server copies it from the class`;
    yield { path: ['spec', 'overhead'], value: 'overhead', message, refused: true };
  },
};
