// The last claim: a pod is kept off the nodes that report that they lack its class's handler.
import type { Budget } from '../../kube/budget.js';
import { NODE_POOL_LABEL } from '../../kube/karpenter-labels.js';
import { HOSTNAME_LABEL, POOL_LABELS } from '../../kube/names.js';
import type { NodeGroup } from '../../kube/node-group.js';
import type { NodeIndex } from '../../kube/node-index.js';
import { reportsHandler, type Node } from '../../kube/node.js';
import type { Pod } from '../../kube/pod.js';
import { withRequirement } from '../../kube/scheduling.js';
import type { Context } from '../rule.js';
import { reachable, type Exclusion, type Placement } from './placement.js';

/** An installer may still be at work on a younger node. */
const SETTLING_MS = 10 * 60_000;
/** Ages are measured in steps of this length, so that pods within one step share the work. */
const STEP_MS = 10_000;
const MOST_HOSTNAMES = 100;

/** The labels by which nodes may be excluded, in the order that they are tried. */
export const EXCLUSION_LABELS: readonly string[] = [...POOL_LABELS, HOSTNAME_LABEL];

/** How the nodes of one group that lacks the handler can be excluded. */
interface Gaps {
  /** For each label, the values that exclude members of the group. A node counts under the first label that can. */
  readonly values: ReadonlyMap<string, ReadonlySet<string>>;
  /** The members that are left once the pools are excluded, and those that are left once the hostnames are too. */
  readonly withoutPools: readonly NodeGroup[];
  readonly withoutAny: readonly NodeGroup[];
}

function groupOf(nodes: readonly Node[]): NodeGroup[] {
  const [sample] = nodes;
  return sample ? [{ sample, size: nodes.length, members: () => nodes }] : [];
}

/** What the nodes report of one handler. It reads every node, so it is kept until a node changes or ages. */
class Survey {
  /** For each label, the values that some node has which must stay open. */
  readonly #open = new Map(EXCLUSION_LABELS.map((key) => [key, new Set<string | undefined>([undefined])]));
  readonly #gaps = new WeakMap<NodeGroup, Gaps>();

  constructor(nodes: NodeIndex, handler: string, settledBy: number) {
    for (const node of nodes.values()) {
      if (reportsHandler(node, handler) === false && (node.createdAt ?? 0) <= settledBy) continue;
      for (const [key, open] of this.#open) open.add(node.labels.get(key));
    }
  }

  gapsOf(group: NodeGroup, budget: Budget): Gaps {
    let gaps = this.#gaps.get(group);
    if (gaps) return gaps;
    budget.spend(group.size);
    const values = new Map<string, Set<string>>();
    const [withoutPools, withoutAny]: [Node[], Node[]] = [[], []];
    for (const node of group.members()) {
      const key = EXCLUSION_LABELS.find((label) => !this.#open.get(label)?.has(node.labels.get(label)));
      if (key === undefined) withoutAny.push(node);
      else values.set(key, (values.get(key) ?? new Set<string>()).add(node.labels.get(key) ?? ''));
      if (key === undefined || key === HOSTNAME_LABEL) withoutPools.push(node);
    }
    gaps = { values, withoutPools: groupOf(withoutPools), withoutAny: groupOf(withoutAny) };
    this.#gaps.set(group, gaps);
    return gaps;
  }
}

const surveys = new WeakMap<NodeIndex, { version: number; settledBy: number; byHandler: Map<string, Survey> }>();

function surveyOf(handler: string, { view: { nodes }, now = Date.now() }: Context): Survey {
  const settledBy = now - (now % STEP_MS) - SETTLING_MS;
  let kept = surveys.get(nodes);
  if (kept?.version !== nodes.version || kept.settledBy !== settledBy)
    surveys.set(nodes, (kept = { version: nodes.version, settledBy, byHandler: new Map<string, Survey>() }));
  const survey = kept.byHandler.get(handler) ?? new Survey(nodes, handler, settledBy);
  kept.byHandler.set(handler, survey);
  return survey;
}

function valuesFor(key: string, gaps: readonly Gaps[]): ReadonlySet<string> {
  const sets = gaps.flatMap(({ values }) => values.get(key) ?? []);
  return sets.length === 1 && sets[0] ? sets[0] : new Set(sets.flatMap((set) => [...set]));
}

/** Adds the exclusions to a placement. */
export function excludeLacking(
  placement: Placement,
  pod: Pod,
  handler: string,
  budget: Budget,
  context: Context,
): Placement {
  const { view } = context;
  const { scheduling, selected, verdicts, additions } = placement;
  const without = (reason: Exclusion['reason']): Placement => {
    return { scheduling, selected, verdicts, additions, exclusion: { reason, expressions: [] } };
  };
  const reached = reachable(placement);
  const lacking = reached.filter(({ sample }) => reportsHandler(sample, handler) === false);
  if (lacking.length === 0) return reached.some(({ sample }) => sample.handlers) ? without('met') : placement;
  if (pod.isGated || pod.hasOtherTies) return without('tied');
  if (!reached.some(({ sample }) => sample.available && reportsHandler(sample, handler))) return without('no-witness');

  const survey = surveyOf(handler, context);
  const gaps = lacking.map((group) => survey.gapsOf(group, budget));
  // Karpenter launches nothing for a pod that reads the hostname.
  const listsHostnames =
    !view.nodePools?.length &&
    !view.nodes.hasLabel(NODE_POOL_LABEL) &&
    gaps.reduce((sum, { values }) => sum + (values.get(HOSTNAME_LABEL)?.size ?? 0), 0) <= MOST_HOSTNAMES;
  const requirements = (listsHostnames ? EXCLUSION_LABELS : POOL_LABELS)
    .map((key) => ({ key, operator: 'NotIn', values: valuesFor(key, gaps) }))
    .filter(({ values }) => values.size > 0);
  if (requirements.length === 0) return without('no-label');
  const expressions = requirements.map(({ key, operator, values }) => ({ key, operator, values: [...values].sort() }));
  // Each term gets every value, and the patch must not make the pod too large to store.
  budget.spend(8 * (scheduling.terms?.length ?? 1) * expressions.flatMap(({ values }) => values).length);

  const isOpen = ({ labels }: Node): boolean =>
    requirements.every(({ key, values }) => !values.has(labels.get(key) ?? ' '));
  const others = selected.flatMap((group) => {
    if (group.sample.pool) return groupOf([...group.members()].filter(isOpen));
    return reportsHandler(group.sample, handler) === false ? [] : group;
  });
  return {
    verdicts,
    additions,
    scheduling: requirements.reduce(withRequirement, scheduling),
    selected: others.concat(gaps.flatMap((each) => (listsHostnames ? each.withoutAny : each.withoutPools))),
    exclusion: { reason: 'narrows', expressions },
  };
}
