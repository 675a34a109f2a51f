import { countNodes, firstNames } from '../../../kube/node-index.js';
import { hasHandler } from '../../../kube/node.js';
import { listed, quote } from '../../../text/quote.js';
import type { HandlerUse } from './handler-use.js';
import type { Rule } from '../../rule.js';

export const handlerUneven: Rule<HandlerUse> = {
  id: 'handler-uneven',
  defaultAction: 'warn',
  summary: 'Only some of the nodes that the class or pod fits have the handler.',
  exclusive: true,
  *check(use) {
    const { handler } = use;
    const peers = use.peers();
    const lacking = peers.filter(({ sample }) => hasHandler(sample, handler) === false);
    if (lacking.length === 0 || !peers.some(({ sample }) => hasHandler(sample, handler))) return;
    const count = countNodes(lacking);
    yield {
      path: use.handlerPath,
      value: handler,
      message: `pods fail on ${count} of the ${countNodes(peers)} nodes that it fits, for lack of the handler ${quote(handler)}: ${listed(firstNames(lacking, 3), 3, count)}. Install it there, or narrow the class's scheduling.nodeSelector`,
    };
  },
};
