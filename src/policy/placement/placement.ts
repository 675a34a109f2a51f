// What we add to a pod's scheduling, and the nodes that this leaves it.
import type { Budget } from '../../kube/budget.js';
import type { NodeGroup } from '../../kube/node-group.js';
import { isCertain, type Node } from '../../kube/node.js';
import { isAccepted, mayHaveLabel, withRequirement, withSelector, type Scheduling } from '../../kube/scheduling.js';
import { selectGroups } from '../../kube/select.js';
import { isSatisfiable, satisfies, type Requirement } from '../../kube/selector.js';
import { knownGroups } from '../needs/hosts.js';
import type { Context } from '../rule.js';
import { PARTS, isOfClass, type Addition, type Claim, type Part } from './claims.js';

/** Why a claim was kept or dropped. `explain` puts each into words. */
export type Reason =
  // It was kept, and it narrows the pod or needs nothing added.
  | 'narrows'
  | 'met'
  // It was dropped.
  | 'ruled-out'
  | 'overruled'
  | 'chosen'
  | 'strands-images'
  | 'no-witness'
  | 'may-be-guest';

export interface Verdict {
  readonly claim: Claim;
  readonly reason: Reason;
}

/** A requirement of a node affinity, as a manifest writes it. */
export interface Expression {
  readonly key: string;
  readonly operator: string;
  readonly values: readonly string[];
}

/** The architecture whose taint the pod is given a toleration for, and the one that it is given a preference for. */
export interface Preference {
  readonly tolerates?: string | undefined;
  readonly prefers?: string | undefined;
}

/** What became of the nodes' reports of their handlers. */
export interface Exclusion {
  readonly reason: 'narrows' | 'met' | 'tied' | 'no-witness' | 'no-label';
  readonly expressions: readonly Expression[];
}

/** A pod's scheduling with the nodes and templates that it selects, whether or not it tolerates their taints. */
export interface Selection {
  readonly scheduling: Scheduling;
  readonly selected: readonly NodeGroup[];
}

export interface Placement extends Selection {
  readonly verdicts: readonly Verdict[];
  /** At most one for each part. */
  readonly additions: readonly Addition[];
  readonly exclusion?: Exclusion | undefined;
}

export function select(scheduling: Scheduling, budget: Budget, context: Context): Selection {
  return { scheduling, selected: selectGroups(knownGroups(context, scheduling), scheduling, budget) };
}

export function unplaced({ scheduling, selected }: Selection, verdicts: readonly Verdict[] = []): Placement {
  return { scheduling, selected, verdicts, additions: [], exclusion: undefined };
}

function requirementOf({ part, operator, values }: Addition): Requirement {
  return { key: PARTS[part], operator, values: new Set(values) };
}

/** Those of the groups that an addition leaves to a pod. */
export function admittedBy(groups: readonly NodeGroup[], addition: Addition): NodeGroup[] {
  const [value = ''] = addition.values;
  if (addition.operator === 'selector')
    return groups.filter(({ sample }) => mayHaveLabel(sample, PARTS[addition.part], value));
  const requirement = requirementOf(addition);
  return groups.filter(({ sample: { labels, pool } }) => {
    const open = pool?.open.get(requirement.key);
    return open ? isSatisfiable([...open, requirement]) : satisfies(requirement, labels.get(requirement.key));
  });
}

export function narrowed({ scheduling, selected, verdicts, additions }: Placement, addition: Addition): Placement {
  const { part, operator, values } = addition;
  return {
    scheduling:
      operator === 'selector'
        ? withSelector(scheduling, PARTS[part], values[0] ?? '')
        : withRequirement(scheduling, requirementOf(addition)),
    selected: admittedBy(selected, addition),
    verdicts,
    additions: [...additions, addition],
    exclusion: undefined,
  };
}

function isReached(scheduling: Scheduling, selected: Node): boolean {
  return isCertain(selected) && isAccepted(scheduling, selected);
}

export function isUsable(scheduling: Scheduling, selected: Node): boolean {
  return selected.available && isReached(scheduling, selected);
}

/** The nodes that the pod reaches: it selects them and tolerates their lasting taints. They may be cordoned or unready. */
export function reachable({ scheduling, selected }: Selection): NodeGroup[] {
  return selected.filter(({ sample }) => isReached(scheduling, sample));
}

/** The nodes that would take the pod at present. */
export function usable({ scheduling, selected }: Selection): NodeGroup[] {
  return selected.filter(({ sample }) => isUsable(scheduling, sample));
}

export function isKept({ reason }: Verdict | Exclusion): boolean {
  return reason === 'narrows' || reason === 'met';
}

/** Why the class's claim about a part was kept or dropped. Undefined where the class makes none. */
export function classReason({ verdicts }: Placement, part: Part): Reason | undefined {
  return verdicts.find(({ claim }) => claim.part === part && isOfClass(claim))?.reason;
}

export function changesPlacement({ additions, exclusion }: Placement): boolean {
  return additions.length > 0 || exclusion?.reason === 'narrows';
}

/** The nodeSelector entries among some additions. */
export function addedSelector({ additions }: Pick<Placement, 'additions'>): Record<string, string> {
  const added: Record<string, string> = {};
  for (const { part, operator, values } of additions) if (operator === 'selector') added[PARTS[part]] = values[0] ?? '';
  return added;
}

/** The requirements that some additions bring to each term of the node affinity. */
export function addedExpressions({ additions }: Pick<Placement, 'additions'>): Expression[] {
  return additions
    .filter(({ operator }) => operator !== 'selector')
    .map(({ part, operator, values }) => ({ key: PARTS[part], operator, values }));
}
