import { BUILD_LABEL } from '../../../kube/names.js';
import { listed, quote } from '../../../text/quote.js';
import { canRun } from '../../../windows/compatibility.js';
import { describeBuild, labelOf, type Build } from '../../../windows/releases.js';
import { isBuildCertain, isolationOf } from '../../../windows/target.js';
import { selectedBuilds } from '../../placement/constraints.js';
import type { PodSubject } from '../../subjects/pod.js';
import type { Rule } from '../../rule.js';

export const podBuildConflict: Rule<PodSubject> = {
  id: 'pod-build-conflict',
  defaultAction: 'deny',
  summary: "The build that the pod selects, or that its node has, cannot run its class's containers.",
  *check(subject, { config }) {
    const { pod, node, target, scheduling, tagBuilds } = subject;
    const ofClass = subject.clash(BUILD_LABEL);
    if (ofClass !== undefined) {
      const asked = scheduling.nodeSelector.get(BUILD_LABEL) ?? '';
      const message = `is ${quote(asked)} and the class selects ${quote(ofClass)}, so the API server refuses the pod. Remove it, or use another class`;
      yield { path: ['spec', 'nodeSelector', BUILD_LABEL], value: asked, message };
      return;
    }
    const build = target.build?.value;
    const isolation = isolationOf(target);
    const selected = selectedBuilds(scheduling);
    const chosen = node?.build === undefined ? selected : { path: ['nodeName'], values: [node.build] };
    if (build === undefined || !subject.hasWindowsBuild || !chosen) return;

    const hosts = chosen.values.map((value) => config.windows.releases.parse(value));
    const unable = hosts.filter((host): host is Build => host !== undefined && !canRun(host, build, isolation));
    if (unable.length === 0) return;
    const runsTags = (host: Build): boolean =>
      tagBuilds.length > 0 && tagBuilds.every((tag) => canRun(host, tag, isolation));
    const subjectText = node?.build === undefined ? '' : `${quote(node.name)} at `;
    const fix = node
      ? 'Move the pod'
      : `Select "${labelOf(build)}"${subject.inherits(BUILD_LABEL) ? ' in the class' : ', drop this'}`;
    yield {
      path: ['spec', ...chosen.path],
      value: unable.join(),
      message: `${subjectText}${listed(unable.map(describeBuild), 2)} cannot run the ${describeBuild(build)} containers of the class ${quote(pod.className)}. ${fix}, or use another class`,
      // The pod may still have a node: it lists a good build too, or its tags say that its images suit this one.
      uncertain: !isBuildCertain(target) || unable.length < hosts.length || unable.some(runsTags),
    };
  },
};
