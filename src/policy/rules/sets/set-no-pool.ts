import { ROLE_LABEL } from '../../../kube/names.js';
import { takesSet } from '../../../kube/openshift.js';
import { listed } from '../../../text/quote.js';
import type { SetSubject } from '../../subjects/openshift.js';
import type { Rule } from '../../rule.js';

export const setNoPool: Rule<SetSubject> = {
  id: 'set-no-pool',
  defaultAction: 'warn',
  summary: "No MachineConfigPool's machineConfigSelector matches the set.",
  *check({ set }, { view }) {
    if (!view.pools) return;
    const pools = [...view.pools.values()];
    if (pools.some((pool) => takesSet(pool, set))) return;
    const roles = pools
      .flatMap((pool) => pool.machineConfigSelector ?? [])
      .flatMap(({ key, operator, values }) => (key === ROLE_LABEL && operator === 'In' ? [...values] : []));
    const choice = roles.length > 0 ? `one of ${listed([...new Set(roles)].sort(), 5)}` : "a pool's role";
    yield {
      path: ['metadata', 'labels'],
      value: set.labels.get(ROLE_LABEL) ?? '',
      message: `no MachineConfigPool selects these labels, so nothing is pinned. Set ${ROLE_LABEL} to ${choice}`,
    };
  },
};
