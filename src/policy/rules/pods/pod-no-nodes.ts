import { NODE_ARCHITECTURES } from '../../../images/architecture.js';
import { describeMisfit, whyNotFit, type Misfit } from '../../../kube/misfit.js';
import {
  ARCH_LABEL,
  BUILD_ANNOTATION,
  BUILD_LABEL,
  ISOLATION_ANNOTATION,
  OS_LABEL,
  PLATFORM_LABELS,
} from '../../../kube/names.js';
import type { NodeGroup } from '../../../kube/node-group.js';
import { isCertain, type Node } from '../../../kube/node.js';
import { hasItsNode } from '../../../kube/pod.js';
import { allowsLabel, mayHaveLabel, termAllows, type Scheduling } from '../../../kube/scheduling.js';
import { flowYaml } from '../../../text/flow-yaml.js';
import { clip, listed, printable, quote } from '../../../text/quote.js';
import { describeBuild } from '../../../windows/releases.js';
import { isBuildCertain } from '../../../windows/target.js';
import { describeExisting, knownGroups } from '../../needs/hosts.js';
import { changesPlacement, classReason, usable } from '../../placement/placement.js';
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

/** The pod accepts the node's platform, whatever else keeps it away. No label can give a node another platform. */
function acceptsPlatform({ nodeSelector, terms }: Scheduling, { labels, pool }: Node): boolean {
  const keys = PLATFORM_LABELS.filter((key) => !pool?.open.has(key));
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
    if (!isCertain(group.sample) || !acceptsPlatform(scheduling, group.sample)) continue;
    const misfits = whyNotFit(scheduling, group.sample);
    const [node = group.sample] = group.members();
    if (misfits.length < (nearest?.misfits.length ?? Infinity)) nearest = { node, misfits };
    if (misfits.length <= 1) break;
  }
  return nearest;
}

/** A hint that was dropped for want of a node is the likeliest cause, also where the pod still has other nodes. */
function droppedHint({ needs, advice }: PodSubject, context: Context): string | undefined {
  const reasons = [classReason(advice, 'os'), classReason(advice, 'build')];
  const build = needs.classBuild && describeBuild(needs.classBuild.value);
  if (build && reasons.includes('no-witness')) {
    return `no node that the pod fits runs ${build}, as the class's name suggests; ${describeExisting(context)}. To select it anyway, annotate the class with ${BUILD_ANNOTATION}`;
  }
  return build && reasons.includes('may-be-guest')
    ? `nodes can run ${build} only under Hyper-V, so no build was selected; ${describeExisting(context)}. Annotate the class with ${ISOLATION_ANNOTATION}`
    : undefined;
}

function keptAway(
  { advice: { scheduling, selected }, runtimeClass }: PodSubject,
  context: Context,
): string | undefined {
  const known = knownGroups(context, scheduling);
  const nearest = nearestMiss(scheduling, selected) ?? nearestMiss(scheduling, known);
  const [first] = nearest?.misfits ?? [];
  if (!nearest || !first) return undefined;
  const isOfInstaller =
    first.type === 'label' &&
    runtimeClass?.scheduling.nodeSelector.get(first.key) === first.value &&
    !known.some(({ sample }) => mayHaveLabel(sample, first.key, first.value));
  if (isOfInstaller) {
    return `no node or node pool has the class's label ${listed([`${first.key}=${first.value}`])}, and an autoscaler cannot see a label that an installer sets later. Label a node, or give the label to a node pool`;
  }
  const why = listed(nearest.misfits.slice(0, 2).map(describeMisfit));
  const name = `${nearest.node.pool ? 'the node pool ' : ''}${quote(nearest.node.name)}`;
  const fix =
    nearest.node.pool && first.type === 'label'
      ? 'change the nodeSelector, or give the pool that label'
      : FIXES[first.type];
  return `no node takes the pod at present: the nearest, ${name}, is ${why}. Unless an autoscaler adds a node, ${fix}`;
}

/** The part of the platform that the pod asks for and that no node has. */
function missingPlatform({ needs, advice: { scheduling }, runtimeClass }: PodSubject, context: Context): string {
  const { nodeSelector } = scheduling;
  const os = nodeSelector.get(OS_LABEL);
  const ofOs = knownGroups(context).filter(({ sample }) => isCertain(sample) && (os ?? sample.os) === sample.os);
  const fix = `Unless an autoscaler adds such a node, add one, or ${runtimeClass ? 'use another class' : 'change what the pod asks for'}`;
  const architectures = [...new Set(ofOs.flatMap(({ sample }) => sample.labels.get(ARCH_LABEL) ?? []))].sort();
  if (architectures.length > 0 && !architectures.some((value) => allowsLabel(scheduling, ARCH_LABEL, value))) {
    const wanted = listed(NODE_ARCHITECTURES.filter((value) => allowsLabel(scheduling, ARCH_LABEL, value)));
    return `no node or node pool has the architecture that the pod needs${wanted && `, ${wanted}`}; they have ${listed(architectures)}. ${fix}`;
  }
  const asked = nodeSelector.get(BUILD_LABEL) ?? (ofOs.length > 0 ? undefined : os);
  const lack = needs.classBuild
    ? `can run ${describeBuild(needs.classBuild.value)}`
    : asked === undefined
      ? 'has the platform that the pod asks for'
      : `runs ${printable(clip(asked))}`;
  return `no node ${lack} at present; ${describeExisting(context)}. ${fix}`;
}

/** A pool that we do not know may be at zero, so no message says that the pod must stay Pending. */
function explanation(subject: PodSubject, context: Context): string | undefined {
  const hint = droppedHint(subject, context);
  if (hint !== undefined || usable(subject.advice).length > 0) return hint;
  return keptAway(subject, context) ?? missingPlatform(subject, context);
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
    // The scheduler ignores the OS that a pod names, so a pod that we do not place does not wait. It fails on another.
    const [asked] = needs.askedOs;
    if (
      asked &&
      subject.fitting().some(({ sample }) => sample.available && (sample.os ?? asked.value) !== asked.value)
    ) {
      const harm = `is ${quote(asked.value)}, but the scheduler ignores this field, and every node that takes the pod at present has another OS, so the kubelet rejects it`;
      yield {
        path: asked.source === 'label' ? ['metadata', 'labels', OS_LABEL] : ['spec', 'os', 'name'],
        value: asked.value,
        message: `${harm}. Add nodeSelector: ${flowYaml({ [OS_LABEL]: clip(asked.value) })}, and give it such a node`,
      };
      return;
    }
    yield {
      path: runtimeClass ? subject.handlerPath : ['spec', 'nodeSelector'],
      value: runtimeClass?.name ?? '',
      message,
      cause: message,
      uncertain: needs.isStale || (needs.classBuild !== undefined && !isBuildCertain(needs.target)),
    };
  },
};
