import { isDnsLabel } from '../../../kube/names.js';
import { hasHandler } from '../../../kube/node.js';
import { quote } from '../../../text/quote.js';
import { isWindows, isolationOf } from '../../../windows/target.js';
import { readWords } from '../../../windows/words.js';
import type { ClassSubject } from '../../subjects/class.js';
import type { Rule } from '../../rule.js';

export const handlerSuspect: Rule<ClassSubject> = {
  id: 'handler-suspect',
  defaultAction: 'warn',
  summary: "Nothing confirms that a Windows class's handler is a Windows one.",
  exclusive: true,
  *check({ handler, handlerPath, target, placement }, { config, view }) {
    if (!isWindows(target) || !isDnsLabel(handler) || config.windows.handlers.has(handler)) return;
    if (readWords(handler, config.windows.releases).windowsRuntime) return;
    // A class that only sounds like Windows, whose handler the nodes have, is a Linux class.
    const confirming = view.nodes
      .groups()
      .filter(({ sample }) => sample.os === 'windows' || placement.reason === 'os-unconfirmed');
    if (confirming.some(({ sample }) => hasHandler(sample, handler))) return;
    const usual = isolationOf(target) === 'hyperv' ? 'runhcs-wcow-hypervisor' : 'runhcs-wcow-process';
    yield {
      path: handlerPath,
      value: handler,
      message: `${quote(handler)} is not known as a Windows handler, so pods may never start. containerd's is "${usual}"; if yours is right, list it under windows.handlers`,
    };
  },
};
