import { BUILD_LABEL } from '../../../kube/names.js';
import { listed } from '../../../text/quote.js';
import { canRun } from '../../../windows/compatibility.js';
import { labelOf } from '../../../windows/releases.js';
import { isolationOf } from '../../../windows/target.js';
import { selectsBuilds } from '../../placement/constraints.js';
import { hostBuild } from '../../needs/hosts.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

export const buildUnselected: Rule<PodSubject> = {
  id: 'build-unselected',
  defaultAction: 'warn',
  summary: 'A Windows pod can land on builds that share no images, and nothing shows which it needs.',
  yieldsTo: ['pod-no-nodes', 'image-platform', 'image-tag-mismatch', 'image-index-ambiguous'],
  *check(subject, context) {
    const { needs, target, scheduling } = subject;
    const isExempt =
      needs.hostProcess || needs.runsWasm || target.containerOs?.value === 'linux' || isolationOf(target) === 'hyperv';
    if (isExempt || needs.unread.length === 0 || needs.classBuild || selectsBuilds(scheduling)) return;
    const nodes = subject.fitting();
    // A pod that can land on Linux nodes too gets `os-unselected`.
    if (nodes.some(({ sample }) => sample.os !== 'windows')) return;
    const hosts = [
      ...new Set(nodes.flatMap(({ sample }) => hostBuild(sample, context.config.windows.releases) ?? [])),
    ].sort((a, b) => a - b);
    const [oldest] = hosts;
    if (oldest === undefined || hosts.every((host) => canRun(host, oldest, 'process'))) return;
    const labels = listed(hosts.map(labelOf));
    const message = `the pod can land on ${labels}, and nothing shows that its images have each build. Add nodeSelector: {${BUILD_LABEL}: <their build>}, or confirm them with \`check --registry\``;
    yield {
      path: ['spec', 'nodeSelector'],
      value: labels,
      message,
      cause: labels,
      uncertain: subject.missedImages(),
    };
  },
};
