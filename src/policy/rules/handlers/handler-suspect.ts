import { isDnsLabel } from '../../../kube/names.js';
import { hasHandler, runsDocker } from '../../../kube/node.js';
import { quote } from '../../../text/quote.js';
import { isWindows, isolationOf } from '../../../windows/target.js';
import { readWords } from '../../../windows/words.js';
import type { ClassSubject } from '../../subjects/class.js';
import { classReason } from '../../placement/placement.js';
import type { Rule } from '../../rule.js';

export const handlerSuspect: Rule<ClassSubject> = {
  id: 'handler-suspect',
  defaultAction: 'warn',
  summary: "Nothing confirms that a Windows class's handler is a Windows one.",
  exclusive: true,
  *check({ handler, handlerPath, target, placement }, { config, view }) {
    if (!isWindows(target) || !isDnsLabel(handler) || config.windows.handlers.has(handler)) return;
    if (readWords(handler, config.windows.releases).windowsRuntime) return;
    // If only its name suggests Windows, and Linux nodes have its handler, then the class is a Linux class.
    const confirming = view.nodes
      .groups()
      .filter(({ sample }) => sample.os === 'windows' || classReason(placement, 'os') === 'no-witness');
    if (confirming.some(({ sample }) => hasHandler(sample, handler) ?? (handler === 'docker' && runsDocker(sample))))
      return;
    const usual = isolationOf(target) === 'hyperv' ? 'runhcs-wcow-hypervisor' : 'runhcs-wcow-process';
    yield {
      path: handlerPath,
      value: handler,
      message: `${quote(handler)} is not known as a Windows handler, so pods may never start. On containerd, use "${usual}". If the name is right, list it under windows.handlers in runtimefit's configuration`,
    };
  },
};
