import { isDnsLabel } from '../../../kube/names.js';
import { listed, quote } from '../../../text/quote.js';
import type { ClassSubject } from '../../subjects/class.js';
import type { Rule } from '../../rule.js';

export const handlerNotAllowed: Rule<ClassSubject> = {
  id: 'handler-not-allowed',
  defaultAction: 'deny',
  summary: 'The handler is outside handlers.allowed.',
  exclusive: true,
  *check({ handler, handlerPath }, { config }) {
    const { allowed } = config.handlers;
    if (!allowed || !isDnsLabel(handler) || allowed.matches(handler)) return;
    const fix = allowed.patterns.length > 0 ? `Use one of ${listed(allowed.patterns, 6)}, or ask` : 'Ask';
    yield {
      path: handlerPath,
      value: handler,
      message: `${quote(handler)} is not allowed in this cluster. ${fix} an administrator to add it to handlers.allowed in runtimefit's configuration`,
    };
  },
};
