import { BUILD_LABEL } from '../../../kube/names.js';
import { quote } from '../../../text/quote.js';
import { canRun } from '../../../windows/compatibility.js';
import { describeBuild, labelOf } from '../../../windows/releases.js';
import { describeSource, isBuildCertain, isWindows, isolationOf } from '../../../windows/target.js';
import type { ClassSubject } from '../../subjects/class.js';
import { rulesOutOs } from '../../placement/constraints.js';
import type { Rule } from '../../rule.js';

export const classContradiction: Rule<ClassSubject> = {
  id: 'class-contradiction',
  defaultAction: 'deny',
  summary: 'The class selects nodes that cannot run what it declares.',
  *check(subject) {
    const { target, runtimeClass } = subject;
    const { hostOs, build, selectedHost } = target;
    if (!hostOs?.declared || !isWindows(target)) return;
    const otherOs = rulesOutOs(runtimeClass.scheduling, undefined, 'windows');
    if (otherOs) {
      yield {
        path: [...runtimeClass.schedulingPath, ...otherOs.path],
        value: otherOs.values.join(),
        message: `${quote(otherOs.values[0])} selects no Windows node, but ${describeSource(hostOs)} needs one, so no pod could start. Use "windows"`,
      };
    } else if (
      build?.declared &&
      selectedHost !== undefined &&
      !canRun(selectedHost, build.value, isolationOf(target))
    ) {
      yield {
        path: subject.selectorPath(BUILD_LABEL),
        value: `${selectedHost} ${build.value}`,
        message: `${describeBuild(selectedHost)} cannot run the ${describeBuild(build.value)} containers that ${describeSource(build)} declares. Select "${labelOf(build.value)}", or correct the declared build`,
        uncertain: !isBuildCertain(target),
      };
    }
  },
};
