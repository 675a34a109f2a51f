import { BUILD_LABEL } from '../../../kube/names.js';
import { REQUIRED } from '../../../kube/scheduling.js';
import { tolerates, type Toleration } from '../../../kube/taint.js';
import { flowYaml } from '../../../text/flow-yaml.js';
import { isolationOf } from '../../../windows/target.js';
import { hostLabels } from '../../placement/hosts.js';
import { addedSelector, place } from '../../placement/place.js';
import type { PodSubject } from '../../subjects/pod.js';
import type { Fault, Rule } from '../../rule.js';

function covers(own: Toleration, wanted: Toleration): boolean {
  return tolerates(own, wanted) && (wanted.operator !== 'Exists' || own.operator === 'Exists');
}

function paste(field: string, value: unknown): Fault {
  const lines = `${field}: ${flowYaml(value)}`;
  return { path: ['spec', field], value: lines, message: `a DaemonSet picks nodes without its class. Add ${lines}` };
}

export const daemonSetUnselected: Rule<PodSubject> = {
  id: 'daemonset-unselected',
  defaultAction: 'warn',
  summary: "A DaemonSet's template lacks its class's placement or tolerations.",
  *check(subject, context) {
    const { pod, runtimeClass, target } = subject;
    if (pod.kind !== 'DaemonSet') return;
    const own = pod.scheduling;
    const placement = place(subject, context);
    const selector = [...runtimeClass.scheduling.nodeSelector, ...Object.entries(addedSelector(placement))];
    const lacking = selector.filter(([key]) => !own.nodeSelector.has(key));
    if (lacking.length > 0) yield paste('nodeSelector', Object.fromEntries(lacking));

    if (placement.excludes && target.build) {
      // A DaemonSet starts no node, so the shorter `In` serves as well as the pods' `NotIn`.
      const values = hostLabels(target.build.value, isolationOf(target), true, context);
      const matchExpressions = [{ key: BUILD_LABEL, operator: 'In', values }];
      const affinity = { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions }] } } };
      const fault = own.terms ? paste('matchExpressions', matchExpressions) : paste('affinity', affinity);
      yield { ...fault, path: ['spec', 'affinity'], message: fault.message + (own.terms ? ' to each term' : '') };
    }

    const tolerations = runtimeClass.scheduling.tolerations
      .filter((wanted) => !own.tolerations.some((toleration) => covers(toleration, wanted)))
      .map(({ key, operator, value, effect }) =>
        Object.entries({ key, operator, value, effect }).filter(([, text]) => text !== ''),
      );
    if (tolerations.length > 0)
      yield paste(
        'tolerations',
        tolerations.map((entries) => Object.fromEntries(entries)),
      );
  },
};
