// What we add to a pod's nodeSelector and node affinity, and the nodes that this leaves it.
import { ARCH_LABEL, BUILD_LABEL, OS_LABEL } from '../../kube/names.js';
import type { NodeGroup } from '../../kube/node-group.js';
import { hasHandler } from '../../kube/node.js';
import { isAccepted, withRequirement, withSelector, type Scheduling } from '../../kube/scheduling.js';
import { satisfies } from '../../kube/selector.js';
import type { Evidence } from '../needs/inability.js';
import type { Needs } from '../needs/needs.js';

/** The node labels that a placement may constrain. */
export const PARTS = { os: OS_LABEL, architecture: ARCH_LABEL, build: BUILD_LABEL } as const;

export type Part = keyof typeof PARTS;

/** The case that decided a placement. `explain` puts each into words. */
export type Reason =
  | 'out-of-scope'
  | 'has-its-node'
  | 'not-windows'
  | 'no-evidence'
  | 'runs-everywhere'
  | 'platform'
  | 'os-conflict'
  | 'os-unconfirmed'
  | 'host-process'
  | 'no-build'
  | 'build-selected'
  | 'tag-contradicts'
  | 'image-contradicts'
  | 'image-unconfirmed'
  | 'configured'
  | 'build-unconfirmed'
  | 'isolation-unconfirmed'
  | 'hyperv'
  | 'several-builds'
  | 'gated'
  | 'no-nodes-known'
  | 'none-can-run'
  | 'other-builds-can-run'
  | 'one-build';

export interface Addition {
  readonly part: Part;
  readonly source: Evidence;
  /** A `selector` is an entry of the nodeSelector, and has one value. The others go into the required node affinity. */
  readonly operator: 'selector' | 'In' | 'NotIn';
  readonly values: readonly string[];
}

export interface Placement {
  readonly reason: Reason;
  readonly additions: readonly Addition[];
  /** The pod's scheduling with these additions. */
  readonly scheduling: Scheduling;
  /** The nodes that this scheduling selects, whether or not it tolerates their taints. */
  readonly selected: readonly NodeGroup[];
}

/** What placing needs to know of a pod. */
export interface Candidate {
  readonly needs: Needs;
  readonly isGated: boolean;
}

export function unplaced(reason: Reason, scheduling: Scheduling, selected: readonly NodeGroup[]): Placement {
  return { reason, additions: [], scheduling, selected };
}

export function because(reason: Reason, { additions, scheduling, selected }: Placement): Placement {
  return { reason, additions, scheduling, selected };
}

export function narrowed({ additions, scheduling, selected }: Placement, addition: Addition): Placement {
  const { part, operator, values } = addition;
  const key = PARTS[part];
  const [value = ''] = values;
  const requirement = operator === 'selector' ? undefined : { key, operator, values: new Set(values) };
  return {
    reason: 'platform',
    additions: [...additions, addition],
    scheduling: requirement ? withRequirement(scheduling, requirement) : withSelector(scheduling, key, value),
    selected: selected.filter(({ sample: { labels } }) =>
      requirement ? satisfies(requirement, labels.get(key)) : labels.get(key) === value,
    ),
  };
}

/** The nodes that the scheduler may pick, now or once they are Ready and uncordoned. */
export function reachable({ scheduling, selected }: Placement): NodeGroup[] {
  return selected.filter(({ sample }) => isAccepted(scheduling, sample));
}

/** The nodes that the scheduler may pick at present. */
export function usable({ scheduling, selected }: Placement): NodeGroup[] {
  return selected.filter(({ sample }) => sample.available && isAccepted(scheduling, sample));
}

/** The nodes that a pod may come to reach. A gated pod can still be given tolerations, so no taint holds it back. */
export function withinReach(placement: Placement, { isGated }: Candidate): readonly NodeGroup[] {
  return isGated ? placement.selected : reachable(placement);
}

/** A guess from a name must not keep a pod off the nodes that have its handler and send it to nodes that lack it. */
export function preferHandler(groups: readonly NodeGroup[], handler: string): readonly NodeGroup[] {
  const able = groups.filter(({ sample }) => hasHandler(sample, handler) !== false);
  return able.length > 0 ? able : groups;
}

export function changesPlacement({ additions }: Placement): boolean {
  return additions.length > 0;
}

/** The nodeSelector entries that a placement adds. */
export function addedSelector({ additions }: Placement): Record<string, string> {
  const added: Record<string, string> = {};
  for (const { part, operator, values } of additions) if (operator === 'selector') added[PARTS[part]] = values.join();
  return added;
}

/** A requirement of a node affinity, as a manifest writes it. */
export interface Expression {
  readonly key: string;
  readonly operator: string;
  readonly values: readonly string[];
}

/** The requirements that a placement adds to each term of the node affinity. */
export function addedExpressions({ additions }: Placement): Expression[] {
  return additions
    .filter(({ operator }) => operator !== 'selector')
    .map(({ part, operator, values }) => ({ key: PARTS[part], operator, values }));
}
