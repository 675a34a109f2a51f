import { OS_LABEL } from '../../../kube/names.js';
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

function requiredOs({ pod, needs, target: { hostOs } }: PodSubject): RequiredOs | undefined {
  if (hostOs) {
    const need = `the class ${quote(pod.className)} ${hostOs.declared ? 'needs' : 'seems to need'} ${quote(hostOs.value)}, by ${describeSource(hostOs)}`;
    return { os: hostOs.value, isCertain: hostOs.declared, need, otherwise: 'another class' };
  }
  const [asked] = needs.askedOs;
  const field = asked?.source === 'label' ? `the pod's label ${OS_LABEL}` : 'spec.os.name';
  return (
    asked && {
      os: asked.value,
      isCertain: true,
      need: `${field} is ${quote(asked.value)}`,
      otherwise: `change ${field}`,
    }
  );
}

export const podOsConflict: Rule<PodSubject> = {
  id: 'pod-os-conflict',
  defaultAction: 'deny',
  summary: 'The pod rules out the OS that its class, its spec.os or its own OS label needs.',
  yieldsTo: ['pod-class-conflict'],
  *check(subject) {
    const { pod, node, target, scheduling } = subject;
    const needed = target.hostOs?.value ?? pod.os ?? pod.osLabel;
    const conflict = needed === undefined ? undefined : rulesOutOs(scheduling, pod.os, needed);
    const isMisplaced = node?.os !== undefined && node.os !== needed;
    const label = pod.osLabel === needed ? undefined : pod.osLabel;
    const required = conflict || isMisplaced || label !== undefined ? requiredOs(subject) : undefined;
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
    } else if (label !== undefined) {
      yield {
        path: ['metadata', 'labels', OS_LABEL],
        value: label,
        message: `is ${quote(label)}, but ${need}, so the kubelet rejects the pod. Use ${os}, or remove the label`,
        uncertain: !isCertain,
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
