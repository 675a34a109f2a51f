import { OS_LABEL } from '../../../kube/names.js';
import { countNodes, describeGroups } from '../../../kube/node-group.js';
import { tolerates, describeTaint } from '../../../kube/taint.js';
import { liveTerms } from '../../placement/constraints.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

/** The taint that Kubernetes' documentation suggests for Windows nodes. */
const WINDOWS_TAINT = { key: 'os', value: 'windows', effect: 'NoSchedule' };

/** Every image has both kinds of variant, or the author has listed both systems in the node affinity. */
function runsOnBoth({ needs, scheduling }: PodSubject): boolean {
  const terms = liveTerms(scheduling);
  const isListed =
    terms.length > 0 && terms.every(({ byLabel }) => byLabel.get(OS_LABEL)?.some(({ operator }) => operator === 'In'));
  return needs.systems().length === 2 && (needs.unread.length === 0 || isListed);
}

export const osUnselected: Rule<PodSubject> = {
  id: 'os-unselected',
  defaultAction: 'warn',
  summary: 'The pod can land on Linux and on Windows nodes, and nothing shows that it runs on both.',
  yieldsTo: ['pod-os-conflict', 'pod-no-nodes', 'image-platform', 'image-tag-mismatch', 'pod-unpatched'],
  *check(subject) {
    const { pod, needs, scheduling } = subject;
    const nodes = subject.fitting();
    const windows = nodes.filter(({ sample }) => sample.os === 'windows');
    const linux = windows.length === 0 ? [] : nodes.filter(({ sample }) => sample.os === 'linux');
    if (linux.length === 0 || runsOnBoth(subject)) return;

    const isForWindows = pod.hostProcess || needs.systems().join() === 'windows';
    const [os, other, wrong] = isForWindows ? ['windows', 'Linux', linux] : ['linux', 'Windows', windows];
    const where = describeGroups(wrong, `${other} node`, 1);
    const harm = subject.isDaemonSet
      ? `the DaemonSet also gets a pod on ${countNodes(wrong) > 1 ? 'each of ' : ''}${where}`
      : `the pod can also land on ${where}`;
    const taintHelps =
      !isForWindows && !scheduling.tolerations.some((toleration) => tolerates(toleration, WINDOWS_TAINT));
    const message = `${harm}, and nothing shows that it runs there. Add nodeSelector: {${OS_LABEL}: ${os}}${taintHelps ? `, or taint the Windows nodes with ${describeTaint(WINDOWS_TAINT)}` : ''}`;
    yield {
      path: ['spec', 'nodeSelector'],
      value: os,
      message,
      cause: message,
      uncertain: subject.missedImages(),
    };
  },
};
