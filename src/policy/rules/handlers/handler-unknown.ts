import { countNodes } from '../../../kube/node-group.js';
import { counted, quote } from '../../../text/quote.js';
import type { Rule } from '../../rule.js';
import { allLack, peerNodes, type HandlerUse } from '../../subjects/handler-use.js';
import { intendedHandler } from './known-handlers.js';

export const handlerUnknown: Rule<HandlerUse> = {
  id: 'handler-unknown',
  defaultAction: 'warn',
  summary: 'No node that the class or pod fits has the handler.',
  exclusive: true,
  *check(use, context) {
    const { handler } = use;
    const peers = peerNodes(use);
    if (!allLack(peers, handler)) return;
    const hasPool = use.peers().length > peers.length;
    const isFailing = peers.some(({ sample }) => sample.failing?.includes(handler));
    const meant = intendedHandler(handler, peers, context);
    const advice =
      meant === undefined
        ? "Install its runtime there, or point the class's scheduling.nodeSelector at nodes that have it"
        : `Install its runtime there, or correct the class if you meant ${quote(meant)}`;
    yield {
      path: use.handlerPath,
      value: handler,
      cause: handler,
      message: `the handler ${quote(handler)} ${isFailing ? 'is failing on' : 'is missing from'} the ${counted(countNodes(peers), 'node')} that pods can land on, so they cannot start${hasPool ? ' there' : ''}. ${advice}`,
      uncertain: hasPool,
    };
  },
};
