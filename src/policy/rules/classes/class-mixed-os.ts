import { OS_LABEL } from '../../../kube/names.js';
import { describeGroups } from '../../../kube/node-group.js';
import { hasHandler } from '../../../kube/node.js';
import { isWindows } from '../../../windows/target.js';
import type { ClassSubject } from '../../subjects/class.js';
import type { Rule } from '../../rule.js';

export const classMixedOs: Rule<ClassSubject> = {
  id: 'class-mixed-os',
  defaultAction: 'warn',
  summary: 'A class that is not Windows can reach Windows nodes.',
  *check({ runtimeClass, handler, target, fitting }) {
    if (isWindows(target)) return;
    const reached = fitting.filter(({ sample }) => sample.os === 'windows' && hasHandler(sample, handler) !== true);
    if (reached.length === 0) return;
    const where = describeGroups(reached, 'Windows node', 2);
    yield {
      path: runtimeClass.schedulingPath,
      value: 'windows',
      cause: where,
      message: `its pods can land on ${where} and fail there. Add "${OS_LABEL}: linux" to scheduling.nodeSelector`,
    };
  },
};
