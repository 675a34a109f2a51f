import { BUILD_LABEL } from '../../../kube/names.js';
import { quote } from '../../../text/quote.js';
import { canRun } from '../../../windows/compatibility.js';
import { describeBuild, labelOf } from '../../../windows/releases.js';
import { isolationOf } from '../../../windows/target.js';
import { readWords } from '../../../windows/words.js';
import type { ClassSubject } from '../../subjects/class.js';
import type { Rule } from '../../rule.js';

export const classNameMismatch: Rule<ClassSubject> = {
  id: 'class-name-mismatch',
  defaultAction: 'warn',
  summary: 'The class is named for a release that the build it selects cannot run.',
  yieldsTo: ['class-contradiction'],
  *check(subject, { config }) {
    const { name } = subject.runtimeClass;
    const { selectedHost } = subject.target;
    const named = readWords(name, config.windows.releases).build;
    if (named === undefined || selectedHost === undefined || isolationOf(subject.target) !== 'process') return;
    if (canRun(selectedHost, named, 'process')) return;
    yield {
      path: subject.selectorPath(BUILD_LABEL),
      value: labelOf(selectedHost),
      message: `the name ${quote(name)} suggests images that the selected build, ${describeBuild(selectedHost)}, cannot run. Select "${labelOf(named)}", or rename the class`,
      uncertain: true,
    };
  },
};
