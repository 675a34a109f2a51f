import { quote } from '../../../text/quote.js';
import { isOneSlip } from '../../../text/similar.js';
import type { ClassSubject } from '../../subjects/class.js';
import { WELL_KNOWN_HANDLERS, handlersOf, isUnknownHandler } from './handler-use.js';
import type { Rule } from '../../rule.js';

export const handlerTypo: Rule<ClassSubject> = {
  id: 'handler-typo',
  defaultAction: 'deny',
  summary: "A new class's handler is one slip away from one that the nodes have.",
  exclusive: true,
  *check(subject, { config, view }) {
    const { handler, handlerPath } = subject;
    if (subject.old || !isUnknownHandler(subject)) return;
    const deliberate = [WELL_KNOWN_HANDLERS, [...config.windows.handlers.keys()], handlersOf(view.nodes.groups())];
    if (deliberate.some((names) => names.includes(handler))) return;
    const meant = handlersOf(subject.peers()).find((existing) => isOneSlip(handler, existing));
    if (meant === undefined) return;
    yield {
      path: handlerPath,
      value: handler,
      message: `no node has ${quote(handler)}, so the class's pods would never start. Use ${quote(meant)}`,
    };
  },
};
