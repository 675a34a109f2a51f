import { describeMisfit, whyNotFit, type Misfit } from '../../../kube/misfit.js';
import { BUILD_ANNOTATION, BUILD_LABEL, ISOLATION_ANNOTATION, OS_LABEL } from '../../../kube/names.js';
import type { NodeGroup } from '../../../kube/node-group.js';
import type { Node } from '../../../kube/node.js';
import { hasItsNode } from '../../../kube/pod.js';
import { termAllows, type Scheduling } from '../../../kube/scheduling.js';
import { flowYaml } from '../../../text/flow-yaml.js';
import { clip, listed, printable, quote } from '../../../text/quote.js';
import { describeBuild } from '../../../windows/releases.js';
import { isBuildCertain } from '../../../windows/target.js';
import { describeExisting } from '../../needs/hosts.js';
import { changesPlacement, usable } from '../../placement/placement.js';
import { asksForWindows } from '../../scope.js';
import type { Context, Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

const FIXES: Readonly<Record<Misfit['type'], string>> = {
  label: 'change the nodeSelector, or label a node',
  affinity: 'widen the node affinity',
  taint: 'add a toleration for that taint',
  resource: 'add a node that has it',
  unavailable: 'bring that node back, or add one',
};

/** The pod accepts the node's OS and Windows build, whatever else keeps it away. */
function acceptsPlatform({ nodeSelector, terms }: Scheduling, { labels }: Node): boolean {
  const keys = [OS_LABEL, BUILD_LABEL];
  const isSelected = keys.every((key) => !nodeSelector.has(key) || nodeSelector.get(key) === labels.get(key));
  return isSelected && (terms?.some((term) => keys.every((key) => termAllows(term, key, labels.get(key)))) ?? true);
}

/** The node of the right platform that the fewest things keep the pod off. */
function nearestMiss(
  scheduling: Scheduling,
  groups: readonly NodeGroup[],
): { node: Node; misfits: Misfit[] } | undefined {
  let nearest: { node: Node; misfits: Misfit[] } | undefined;
  for (const group of groups) {
    if (!acceptsPlatform(scheduling, group.sample)) continue;
    const misfits = whyNotFit(scheduling, group.sample);
    const [node = group.sample] = group.members();
    if (misfits.length < (nearest?.misfits.length ?? Infinity)) nearest = { node, misfits };
    if (misfits.length <= 1) break;
  }
  return nearest;
}

/** A pool may be at zero, so no message says that the pod must stay Pending. */
function explanation({ needs, advice, runtimeClass }: PodSubject, context: Context): string | undefined {
  const { reason, scheduling, selected } = advice;
  const build = needs.classBuild && describeBuild(needs.classBuild.value);
  if (build && (reason === 'build-unconfirmed' || reason === 'os-unconfirmed')) {
    return `no node that the pod fits runs ${build}, as the class's name suggests; ${describeExisting(context)}. To select it anyway, annotate the class with ${BUILD_ANNOTATION}`;
  }
  if (build && reason === 'isolation-unconfirmed') {
    return `nodes can run ${build} only under Hyper-V, so no build was selected; ${describeExisting(context)}. Annotate the class with ${ISOLATION_ANNOTATION}`;
  }
  if (usable(advice).length > 0) return undefined;

  const nearest = nearestMiss(scheduling, selected.length > 0 ? selected : context.view.nodes.groups(scheduling));
  if (nearest?.misfits[0]) {
    const why = listed(nearest.misfits.slice(0, 2).map(describeMisfit));
    return `no node takes the pod at present: the nearest, ${quote(nearest.node.name)}, is ${why}. Unless an autoscaler adds a node, ${FIXES[nearest.misfits[0].type]}`;
  }
  const label = scheduling.nodeSelector.get(BUILD_LABEL);
  const os = scheduling.nodeSelector.get(OS_LABEL);
  const asked = label ?? (context.view.nodes.groups().some(({ sample }) => sample.os === os) ? undefined : os);
  const lack = build
    ? `can run ${build}`
    : asked === undefined
      ? 'has the OS and build that the pod asks for'
      : `runs ${printable(clip(asked))}`;
  const fix = runtimeClass ? 'use another class' : 'change what the pod asks for';
  return `no node ${lack} at present; ${describeExisting(context)}. Unless an autoscaler adds such a node, add one, or ${fix}`;
}

export const podNoNodes: Rule<PodSubject> = {
  id: 'pod-no-nodes',
  defaultAction: 'warn',
  summary: 'No node takes the pod at present.',
  yieldsTo: [
    'windows-build-invalid',
    'pod-class-conflict',
    'pod-os-conflict',
    'pod-build-conflict',
    'image-platform',
    'image-tag-mismatch',
    'placement-stale',
  ],
  *check(subject, context) {
    const { pod, needs, runtimeClass, advice } = subject;
    // A DaemonSet that selects no node makes no pod, and a gated pod may yet be given the tolerations that it lacks.
    if (hasItsNode(pod) || context.view.nodes.size === 0 || (pod.isGated && advice.selected.length > 0)) return;
    // Why any other pod finds no node has nothing to do with its runtime or platform.
    if (!runtimeClass && !changesPlacement(advice) && !asksForWindows(pod)) return;
    const message = explanation(subject, context);
    if (message === undefined) return;
    // The scheduler ignores spec.os, so a pod that we do not place does not wait for a node. It fails on another.
    if (
      pod.os !== undefined &&
      subject.fitting().some(({ sample }) => sample.available && (sample.os ?? pod.os) !== pod.os)
    ) {
      const harm = `is ${quote(pod.os)}, but the scheduler ignores this field, and every node that takes the pod at present has another OS, so the kubelet rejects it`;
      yield {
        path: ['spec', 'os', 'name'],
        value: pod.os,
        message: `${harm}. Add nodeSelector: ${flowYaml({ [OS_LABEL]: clip(pod.os) })}, and give it such a node`,
      };
      return;
    }
    yield {
      path: runtimeClass ? subject.handlerPath : ['spec', 'nodeSelector'],
      value: runtimeClass?.name ?? '',
      message,
      cause: message,
      uncertain: needs.classBuild !== undefined && !isBuildCertain(needs.target),
    };
  },
};
