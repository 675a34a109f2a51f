import { countNodes, firstNames } from '../../../kube/node-group.js';
import { hasHandler } from '../../../kube/node.js';
import { listed, printable, quote } from '../../../text/quote.js';
import type { Rule } from '../../rule.js';
import { peerNodes, type HandlerUse } from '../../subjects/handler-use.js';
import { selectingLabel } from '../../../kube/node-labels.js';

export const handlerUneven: Rule<HandlerUse> = {
  id: 'handler-uneven',
  defaultAction: 'warn',
  summary: 'Some of the nodes that the class or pod fits lack the handler.',
  exclusive: true,
  *check(use) {
    const { handler } = use;
    const peers = peerNodes(use);
    const lacking = peers.filter(({ sample }) => hasHandler(sample, handler) === false);
    if (lacking.length === 0 || lacking.length === peers.length) return;
    const having = peers.filter(({ sample }) => hasHandler(sample, handler));
    const others = peers.filter(({ sample }) => !hasHandler(sample, handler));
    const label = selectingLabel(having, others, handler);
    const narrow = label ? `add ${printable(label.key)}: ${quote(label.value)} to` : 'label the nodes that have it for';
    const count = countNodes(lacking);
    yield {
      path: use.handlerPath,
      value: handler,
      cause: `${handler} ${narrow}`,
      message: `pods cannot start on ${count} of their ${countNodes(peers)} nodes, for lack of the handler ${quote(handler)}: ${listed(firstNames(lacking, 3), 3, count)}. Install it there, or ${narrow} the class's scheduling.nodeSelector`,
      uncertain: having.length === 0,
    };
  },
};
