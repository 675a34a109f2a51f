import { quote } from '../../../text/quote.js';
import { describeSource } from '../../../windows/target.js';
import { rulesOutOs } from '../../placement/constraints.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';
import { leaveNode } from './wrong-node.js';

interface RequiredOs {
  readonly os: string;
  readonly isCertain: boolean;
  /** Words that say who needs it. */
  readonly need: string;
  /** The other way out of the conflict. */
  readonly otherwise: string;
}

function requiredOs({ pod, target: { hostOs } }: PodSubject): RequiredOs | undefined {
  if (hostOs) {
    const need = `the class ${quote(pod.className)} ${hostOs.declared ? 'needs' : 'seems to need'} ${quote(hostOs.value)}, by ${describeSource(hostOs)}`;
    return { os: hostOs.value, isCertain: hostOs.declared, need, otherwise: 'another class' };
  }
  return pod.os === undefined
    ? undefined
    : { os: pod.os, isCertain: true, need: `spec.os.name is ${quote(pod.os)}`, otherwise: 'change spec.os.name' };
}

export const podOsConflict: Rule<PodSubject> = {
  id: 'pod-os-conflict',
  defaultAction: 'deny',
  summary: 'The pod rules out the OS that its class or its spec.os needs.',
  yieldsTo: ['pod-class-conflict'],
  *check(subject) {
    const { pod, node, target, scheduling } = subject;
    const needed = target.hostOs?.value ?? pod.os;
    const conflict = needed === undefined ? undefined : rulesOutOs(scheduling, pod.os, needed);
    const isMisplaced = node?.os !== undefined && node.os !== needed;
    const required = conflict || isMisplaced ? requiredOs(subject) : undefined;
    if (!required) return;
    const { isCertain, need, otherwise } = required;
    const os = quote(required.os);
    if (conflict) {
      const [asked] = conflict.values;
      const [field, key] = conflict.path;
      const where = field === 'nodeSelector' && subject.inherits(String(key)) ? ' in the class' : '';
      const [fault, fix] =
        asked === undefined ? [`allows no ${os} node`, `Allow ${os}`] : [`is ${quote(asked)}`, `Use ${os}${where}`];
      yield {
        path: ['spec', ...conflict.path],
        value: asked ?? 'affinity',
        message: `${fault}, but ${need}, so the pod cannot start. ${fix}, or ${otherwise}`,
        // With Linux containers on a Windows host, spec.os may fairly name either.
        uncertain: !isCertain || (field === 'os' && asked === target.containerOs?.value),
      };
    } else if (isCertain && node?.os !== undefined) {
      yield {
        path: ['spec', 'nodeName'],
        value: node.os,
        message: `${quote(node.name)} runs ${quote(node.os)}, but ${need}, so the pod cannot start. Give it a nodeSelector for ${os}. ${leaveNode(pod)}`,
        uncertain: true,
      };
    }
  },
};
