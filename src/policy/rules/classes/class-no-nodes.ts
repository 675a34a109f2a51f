import { untolerated } from '../../../kube/scheduling.js';
import { describeTaint } from '../../../kube/taint.js';
import { listed } from '../../../text/quote.js';
import type { ClassSubject } from '../../subjects/class.js';
import { describeExisting } from '../../needs/hosts.js';
import { addedExpressions } from '../../placement/placement.js';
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
      const taints = listed(
        [...new Set(selected.flatMap(({ sample }) => untolerated(scheduling, sample).map(describeTaint)))],
        2,
      );
      const message = `every node that it selects is tainted (${taints}), so only pods with tolerations of their own can land there. Add scheduling.tolerations`;
      yield { path, value: 'taints', message, cause: message };
      return;
    }
    // The labels that no node has at all are the cause, which many classes may share.
    const entries = [...scheduling.nodeSelector];
    const groups = context.view.nodes.groups(scheduling);
    const absent = entries.filter(([key, value]) => !groups.some(({ sample }) => sample.labels.get(key) === value));
    const labels = listed((absent.length > 0 ? absent : entries).map(([key, value]) => `${key}=${value}`));
    const build =
      addedExpressions(placement).length > 0 && target.build
        ? ` and able to run ${describeBuild(target.build.value)}`
        : '';
    const existing = target.build ? `; ${describeExisting(context)}` : '';
    const message = `no node is labelled ${labels}${build} at present${existing}. Unless an installer or an autoscaler provides such a node, add one, or change the class`;
    yield { path, value: labels, message, cause: message, uncertain: target.isolation?.value === 'hyperv' };
  },
};
