import { BUILD_ANNOTATION, BUILD_LABEL, ISOLATION_ANNOTATION, OS_LABEL } from '../../../kube/names.js';
import { misfits } from '../../../kube/scheduling.js';
import { listed, quote } from '../../../text/quote.js';
import { describeBuild } from '../../../windows/releases.js';
import { isBuildCertain, isWindows } from '../../../windows/target.js';
import { describeExisting } from '../../placement/hosts.js';
import type { PodSubject } from '../../subjects/pod.js';
import type { Context, Rule } from '../../rule.js';

/** What keeps the pod off the nodes that come closest. */
function nearestMiss({ placement: { scheduling } }: PodSubject, { view }: Context): string[] {
  const reasons = view.nodes.groups(scheduling).map(({ sample }) => {
    const found = misfits(scheduling, sample);
    return found.length > 0 ? found : ['cordoned or not Ready'];
  });
  return (reasons.sort((a, b) => a.length - b.length)[0] ?? []).slice(0, 2).map((reason) => listed([reason]));
}

function explanation(subject: PodSubject, context: Context): string | undefined {
  const { target, placement } = subject;
  const { reason } = placement;
  const build = subject.hasWindowsBuild && target.build && describeBuild(target.build.value);
  const existing = isWindows(target) ? `; ${describeExisting(context)}` : '';
  if (build && (reason === 'build-unconfirmed' || reason === 'os-unconfirmed')) {
    return `no node that the pod fits runs ${build}, as the class's name suggests${existing}. To select it anyway, annotate the class with ${BUILD_ANNOTATION}`;
  }
  if (build && reason === 'isolation-unconfirmed') {
    return `nodes can run ${build} only under Hyper-V, so no build was selected${existing}. Annotate the class with ${ISOLATION_ANNOTATION}`;
  }
  if (subject.fitting().some(({ sample }) => sample.available)) return undefined;
  return build
    ? `no node that the pod fits can run ${build}, so it stays Pending${existing}. ${windowsFix(subject, context)}`
    : `the pod stays Pending, as the nearest node is ${nearestMiss(subject, context).join(', ')}${existing}. Add a node, or relax the pod`;
}

/** A node of the right build may exist, and be out of reach for another reason. */
function windowsFix(subject: PodSubject, context: Context): string {
  const reasons = nearestMiss(subject, context);
  const isAboutWindows = (reason: string): boolean =>
    [BUILD_LABEL, OS_LABEL, 'affinity'].some((word) => reason.includes(word));
  return reasons.some(isAboutWindows)
    ? 'Add such a node, or use another class'
    : `Add one, or free one that is ${reasons.join(', ')}`;
}

export const podNoNodes: Rule<PodSubject> = {
  id: 'pod-no-nodes',
  defaultAction: 'warn',
  summary: 'No node can run the pod.',
  yieldsTo: ['windows-build-invalid', 'pod-os-conflict', 'pod-build-conflict'],
  *check(subject, context) {
    const { pod, target, runtimeClass } = subject;
    for (const [key, value] of runtimeClass.scheduling.nodeSelector) {
      if (subject.clash(key) === undefined) continue;
      const message = `differs from the class's ${quote(value)}, so the API server refuses the pod. Remove it, or use another class`;
      yield { path: ['spec', 'nodeSelector', key], value: key, message };
      return;
    }
    const isBound = pod.nodeName !== undefined || (pod.kind === 'Pod' && (pod.ofDaemonSet || pod.isMirror));
    const message = isBound || context.view.nodes.size === 0 ? undefined : explanation(subject, context);
    if (message === undefined) return;
    const guessed = target.build !== undefined && !isBuildCertain(target);
    yield { path: subject.handlerPath, value: runtimeClass.name, message, uncertain: guessed };
  },
};
