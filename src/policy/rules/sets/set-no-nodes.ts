import { ROLE_LABEL } from '../../../kube/names.js';
import { poolsOfNode, selectsNode, takesSet } from '../../../kube/openshift.js';
import { listed, quote } from '../../../text/quote.js';
import type { Rule } from '../../rule.js';
import type { SetSubject } from '../../subjects/openshift.js';

export const setNoNodes: Rule<SetSubject> = {
  id: 'set-no-nodes',
  defaultAction: 'warn',
  summary: 'The pools that take the set have no nodes.',
  *check({ set }, { view: { pools, nodes } }) {
    const takers = [...(pools?.values() ?? [])].filter((pool) => takesSet(pool, set));
    if (!pools || takers.length === 0 || nodes.size === 0) return;
    const names = takers.map(({ name }) => name);
    // Why the nodes that a pool's selector matches do not belong to that pool.
    const causes = new Set<'master' | 'two custom pools'>();
    for (const node of nodes.values()) {
      if (!takers.some((pool) => selectsNode(pool, node))) continue;
      const own = poolsOfNode(node, pools);
      if (own.some((name) => names.includes(name))) return;
      causes.add(own.length === 0 ? 'two custom pools' : 'master');
    }
    const subject = names.length === 1 ? `the pool ${quote(names[0])} has` : `the pools ${listed(names)} have`;
    const advice = causes.has('master')
      ? `A node that is also a master belongs to the master pool. Set ${ROLE_LABEL} to master`
      : causes.size > 0
        ? 'The operator ignores a node that two custom pools select. Remove one of the two roles from the nodes'
        : `Add a Linux node to the pool, or set ${ROLE_LABEL} to the role of another pool`;
    yield {
      path: ['metadata', 'labels'],
      value: names.join(),
      message: `${subject} no nodes, so nothing is pinned. ${advice}`,
    };
  },
};
