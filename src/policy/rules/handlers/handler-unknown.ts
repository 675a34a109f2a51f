import { countNodes } from '../../../kube/node-index.js';
import { counted, quote } from '../../../text/quote.js';
import { isUnknownHandler, nearestHandler, type HandlerUse } from './handler-use.js';
import type { Rule } from '../../rule.js';

export const handlerUnknown: Rule<HandlerUse> = {
  id: 'handler-unknown',
  defaultAction: 'warn',
  summary: 'No node that the class or pod fits has the handler.',
  exclusive: true,
  *check(use) {
    if (!isUnknownHandler(use)) return;
    const nodes = counted(countNodes(use.peers()), 'node');
    yield {
      path: use.handlerPath,
      value: use.handler,
      message: `the handler ${quote(use.handler)} is missing from the ${nodes} that it fits, so pods cannot start. Install it there, or use one that exists; the nearest is ${quote(nearestHandler(use))}`,
    };
  },
};
