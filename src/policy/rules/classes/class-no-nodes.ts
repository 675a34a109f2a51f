import { untolerated } from '../../../kube/scheduling.js';
import { describeTaint } from '../../../kube/taint.js';
import { listed } from '../../../text/quote.js';
import type { ClassSubject } from '../../subjects/class.js';
import { describeExisting } from '../../placement/hosts.js';
import type { Rule } from '../../rule.js';
import { describeBuild } from '../../../windows/releases.js';

export const classNoNodes: Rule<ClassSubject> = {
  id: 'class-no-nodes',
  defaultAction: 'warn',
  summary: 'The class selects no node, or tolerates none of those that it selects.',
  yieldsTo: ['windows-build-invalid', 'class-contradiction'],
  *check({ runtimeClass, target, placement, selected, fitting }, context) {
    if (context.view.nodes.size === 0 || fitting.length > 0) return;
    const path = runtimeClass.schedulingPath;
    const { scheduling } = placement;
    if (selected.length > 0) {
      const taints = [...new Set(selected.flatMap(({ sample }) => untolerated(scheduling, sample).map(describeTaint)))];
      const message = `every node that it selects is tainted (${listed(taints, 2)}), so pods without their own tolerations stay Pending. Add scheduling.tolerations`;
      yield { path, value: 'taints', message };
      return;
    }
    const labels = listed([...scheduling.nodeSelector].map(([key, value]) => `${key}=${value}`));
    const build = placement.excludes && target.build ? ` and able to run ${describeBuild(target.build.value)}` : '';
    const existing = target.build ? `; ${describeExisting(context)}` : '';
    const message = `no node is labelled ${labels}${build}, so pods stay Pending. Add such a node, or change the class${existing}`;
    yield { path, value: labels, message, uncertain: target.isolation?.value === 'hyperv' };
  },
};
