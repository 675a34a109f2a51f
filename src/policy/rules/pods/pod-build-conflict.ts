import { BUILD_LABEL } from '../../../kube/names.js';
import { listed, quote } from '../../../text/quote.js';
import { canRun } from '../../../windows/compatibility.js';
import { describeBuild, labelOf, type Build } from '../../../windows/releases.js';
import { isBuildCertain, isolationOf } from '../../../windows/target.js';
import { restsOnImages } from '../../patch/record.js';
import { selectedBuilds } from '../../placement/constraints.js';
import type { PodSubject } from '../../subjects/pod.js';
import type { Rule } from '../../rule.js';
import { leaveNode } from './wrong-node.js';

export const podBuildConflict: Rule<PodSubject> = {
  id: 'pod-build-conflict',
  defaultAction: 'deny',
  summary: "The build that the pod selects, or that its node has, cannot run its class's containers.",
  yieldsTo: ['pod-class-conflict'],
  *check(subject, { config }) {
    const { pod, node, target, scheduling, authored } = subject;
    // The verdict must be the webhook's, which may not have read the images.
    const needs = subject.webhookNeeds;
    const build = needs.classBuild?.value;
    // A stored pod that we placed by its images is where they can run, whatever its class says.
    if (build === undefined || (pod.isStored && node && restsOnImages(authored.record))) return;
    const chosen =
      node?.build === undefined ? selectedBuilds(scheduling) : { path: ['nodeName'], values: [node.build] };
    if (!chosen) return;

    const hosts = chosen.values.map((value) => config.windows.releases.parse(value));
    const unable = hosts.filter(
      (host): host is Build => host !== undefined && !canRun(host, build, isolationOf(target)),
    );
    if (unable.length === 0) return;
    const suitsImages = (host: Build): boolean =>
      needs.images.length > 0 && needs.runsOn({ os: 'windows', build: host }, 'tag');
    const where = node?.build === undefined ? '' : `${quote(node.name)} at `;
    const fix = node
      ? leaveNode(pod)
      : `Select "${labelOf(build)}"${subject.inherits(BUILD_LABEL) ? ' in the class' : ', remove the field'}`;
    yield {
      path: ['spec', ...chosen.path],
      value: unable.join(),
      message: `${where}${listed(unable.slice(0, 2).map(describeBuild), 2, unable.length)} cannot run the ${describeBuild(build)} containers of the class ${quote(pod.className)}. ${fix}, or use another class`,
      // The pod may still have a node: it lists a good build too, or its images suit this one.
      uncertain: !isBuildCertain(target) || unable.length < hosts.length || unable.some(suitsImages),
    };
  },
};
