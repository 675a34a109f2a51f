import { quote } from '../../../text/quote.js';
import { describeSource } from '../../../windows/target.js';
import { rulesOutOs } from '../../placement/constraints.js';
import type { PodSubject } from '../../subjects/pod.js';
import type { Rule } from '../../rule.js';

export const podOsConflict: Rule<PodSubject> = {
  id: 'pod-os-conflict',
  defaultAction: 'deny',
  summary: "The pod rules out its class's OS.",
  *check(subject) {
    const { pod, node, target, scheduling, specOs } = subject;
    const { hostOs, containerOs } = target;
    if (!hostOs) return;
    const os = quote(hostOs.value);
    const need = `the class ${quote(pod.className)} ${hostOs.declared ? 'needs' : 'seems to need'} ${os}, by ${describeSource(hostOs)}`;
    const conflict = rulesOutOs(scheduling, specOs, hostOs.value);
    if (conflict) {
      const [asked] = conflict.values;
      const [field, key] = conflict.path;
      const where = field === 'nodeSelector' && subject.inherits(String(key)) ? ' in the class' : '';
      const [fault, fix] =
        asked === undefined ? [`allows no ${os} node`, `Allow ${os}`] : [`is ${quote(asked)}`, `Use ${os}${where}`];
      yield {
        path: ['spec', ...conflict.path],
        value: asked ?? 'affinity',
        message: `${fault}, but ${need}, so the pod cannot start. ${fix}, or another class`,
        // With Linux containers on a Windows host, spec.os may fairly name either.
        uncertain: !hostOs.declared || (field === 'os' && asked === containerOs?.value),
      };
    } else if (hostOs.declared && node?.os !== undefined && node.os !== hostOs.value) {
      yield {
        path: ['spec', 'nodeName'],
        value: node.os,
        message: `${quote(node.name)} runs ${quote(node.os)}, but ${need}, so the pod cannot start. Move it to such a node`,
        uncertain: true,
      };
    }
  },
};
