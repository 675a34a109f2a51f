import { PLATFORM_LABELS } from '../../../kube/names.js';
import type { NodeGroup } from '../../../kube/node-group.js';
import { isCertain } from '../../../kube/node.js';
import { mayHaveLabel, untolerated } from '../../../kube/scheduling.js';
import { describeTaint } from '../../../kube/taint.js';
import { listed } from '../../../text/quote.js';
import type { ClassSubject } from '../../subjects/class.js';
import { describeExisting, knownGroups } from '../../needs/hosts.js';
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
      const noun = selected.some(({ sample }) => sample.pool) ? 'node or node pool' : 'node';
      const message = `every ${noun} that it selects is tainted (${taints}), so only pods with tolerations of their own can land there. Add scheduling.tolerations`;
      yield { path, value: 'taints', message, cause: message };
      return;
    }
    // The labels that no node has at all are the cause, which many classes may share.
    const entries = [...scheduling.nodeSelector];
    const absentFrom = (groups: readonly NodeGroup[]): typeof entries =>
      entries.filter(([key, value]) => !groups.some(({ sample }) => mayHaveLabel(sample, key, value)));
    const named = (some: typeof entries): string =>
      listed((some.length > 0 ? some : entries).map(([key, value]) => `${key}=${value}`));
    const groups = knownGroups(context, scheduling).filter(({ sample }) => isCertain(sample));
    const absent = absentFrom(groups);
    const build =
      addedExpressions(placement).length > 0 && target.build
        ? ` and able to run ${describeBuild(target.build.value)}`
        : '';
    const existing = target.build ? `; ${describeExisting(context)}` : '';
    const message =
      absent.length > 0 && !absent.some(([key]) => PLATFORM_LABELS.includes(key))
        ? `no node is labelled ${named(absent)} at present, and an autoscaler cannot see a label that an installer sets later. Label a node, give the label to a node pool, or change the class`
        : `no node is labelled ${named(absent)}${build} at present${existing}. Unless an autoscaler adds such a node, add one, or change the class`;
    // Baselines know the finding by what the Nodes lack, whatever pools there are.
    const value = named(absentFrom(context.view.nodes.groups(scheduling)));
    yield { path, value, message, cause: message, uncertain: target.isolation?.value === 'hyperv' };
  },
};
