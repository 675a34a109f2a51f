// Whether the scheduler may put a pod on a node.
import { asList, asObject } from './json.js';
import { ARCH_LABEL, HOSTNAME_LABEL, OS_LABEL } from './names.js';
import { withEntry, type NodeSelector } from './node-selector.js';
import type { Node, PoolTraits } from './node.js';
import { byKey, isSatisfiable, readRequirements, satisfies, type Requirement } from './selector.js';
import { GKE_WINDOWS_TAINT, tolerates, type Taint, type Toleration } from './taint.js';

export interface Term {
  readonly matchExpressions: readonly Requirement[];
  readonly matchFields: readonly Requirement[];
  /** The matchExpressions again, by the label that they read. */
  readonly byLabel: ReadonlyMap<string, readonly Requirement[]>;
}

/** What decides which nodes a pod may have. How much CPU and memory a node has free is left to the scheduler. */
export interface Scheduling {
  readonly nodeSelector: NodeSelector;
  /** The required node affinity, of which one term must match. Undefined where there is none. */
  readonly terms: readonly Term[] | undefined;
  readonly tolerations: readonly Toleration[];
  /** The extended resources that the pod asks for, if it asks for any. */
  readonly resources?: ReadonlySet<string> | undefined;
  /** Those of them that something other than a node's allocatable may serve, so that no node is held to lack them. */
  readonly servedOtherwise?: ReadonlySet<string> | undefined;
}

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
/** The path from a pod's spec to the terms of its required node affinity. */
export const TERMS_PATH = ['affinity', 'nodeAffinity', REQUIRED, 'nodeSelectorTerms'] as const;

/** The path from a pod's spec to the terms of its preferred node affinity. */
export const PREFERRED_PATH = ['affinity', 'nodeAffinity', 'preferredDuringSchedulingIgnoredDuringExecution'] as const;

export function termOf(matchExpressions: readonly Requirement[], matchFields: readonly Requirement[] = []): Term {
  return { matchExpressions, matchFields, byLabel: byKey(matchExpressions) };
}

export function readTerms(value: unknown): Term[] {
  return asList(value).map((item) => {
    const { matchExpressions, matchFields } = asObject(item);
    return termOf(readRequirements(matchExpressions), readRequirements(matchFields));
  });
}

/** An empty term matches no node, so adding a requirement to it would widen the pod. */
export function isEmptyTerm(term: Term): boolean {
  return term.matchExpressions.length === 0 && term.matchFields.length === 0;
}

/**
 * Merges a class's scheduling into a pod's, as the API server's RuntimeClass plugin does. That plugin refuses a pod
 * whose selector conflicts with its class's, whereas this function keeps the pod's value.
 */
export function mergeScheduling(pod: Scheduling, ofClass: Scheduling): Scheduling {
  if (ofClass.nodeSelector.size === 0 && ofClass.tolerations.length === 0) return pod;
  const isMerged = [...ofClass.nodeSelector.keys()].every((key) => pod.nodeSelector.has(key));
  return {
    nodeSelector: isMerged ? pod.nodeSelector : new Map([...ofClass.nodeSelector, ...pod.nodeSelector]),
    terms: pod.terms,
    tolerations: [...pod.tolerations, ...ofClass.tolerations],
    resources: pod.resources,
  };
}

export function withSelector(scheduling: Scheduling, key: string, value: string): Scheduling {
  return { ...scheduling, nodeSelector: withEntry(scheduling.nodeSelector, key, value) };
}

/** Adds a requirement to each term that can match a node, or gives the pod a node affinity of that one requirement. */
export function withRequirement(scheduling: Scheduling, requirement: Requirement): Scheduling {
  const narrow = (term: Term): Term =>
    isEmptyTerm(term) ? term : termOf([...term.matchExpressions, requirement], term.matchFields);
  return { ...scheduling, terms: scheduling.terms?.map(narrow) ?? [termOf([requirement])] };
}

/** Whether a term accepts this value of one label. `value` is undefined where the label is absent. */
export function termAllows(term: Term, key: string, value: string | undefined): boolean {
  return term.byLabel.get(key)?.every((requirement) => satisfies(requirement, value)) ?? true;
}

/** Whether the nodeSelector and the node affinity accept this value of one label. */
export function allowsLabel({ nodeSelector, terms }: Scheduling, key: string, value: string): boolean {
  return (nodeSelector.get(key) ?? value) === value && (terms?.some((term) => termAllows(term, key, value)) ?? true);
}

/** Whether the node has this label, or its pool can launch a node with it. */
export function mayHaveLabel({ labels, pool }: Node, key: string, value: string): boolean {
  return labels.get(key) === value || pool?.open.get(key)?.every((each) => satisfies(each, value)) === true;
}

/** A node that is still to come has a name that no pod can list. Karpenter launches nothing for a pod that reads it. */
const NAME_TO_COME = ' ';

function matchesTemplate(term: Term, { labels }: Node, pool: PoolTraits, nodeSelector: NodeSelector): boolean {
  if (pool.isKarpenter && (term.matchFields.length > 0 || term.byLabel.has(HOSTNAME_LABEL))) return false;
  for (const [key, requirements] of term.byLabel) {
    const open = pool.open.get(key);
    const value = key === HOSTNAME_LABEL ? NAME_TO_COME : (labels.get(key) ?? nodeSelector.get(key));
    const isMet =
      open && value === undefined ? isSatisfiable([...open, ...requirements]) : termAllows(term, key, value);
    if (!isMet) return false;
  }
  return term.matchFields.every((field) => satisfies(field, NAME_TO_COME));
}

function matchesNode(term: Term, node: Node): boolean {
  for (const key of term.byLabel.keys()) if (!termAllows(term, key, node.labels.get(key))) return false;
  return term.matchFields.every((field) => satisfies(field, field.key === 'metadata.name' ? node.name : ''));
}

export function isInAffinity({ nodeSelector, terms }: Scheduling, node: Node): boolean {
  if (terms === undefined) return true;
  const { pool } = node;
  return terms.some(
    (term) => !isEmptyTerm(term) && (pool ? matchesTemplate(term, node, pool, nodeSelector) : matchesNode(term, node)),
  );
}

/** The pod's nodeSelector and node affinity match the node, whether or not it tolerates the node's taints. */
export function isSelected(scheduling: Scheduling, node: Node): boolean {
  for (const [key, value] of scheduling.nodeSelector) if (!mayHaveLabel(node, key, value)) return false;
  return isInAffinity(scheduling, node);
}

function asksForArm({ nodeSelector, terms }: Scheduling): boolean {
  const listsArm = ({ operator, values }: Requirement): boolean => operator === 'In' && values.has('arm64');
  return (
    nodeSelector.get(ARCH_LABEL) === 'arm64' ||
    terms?.some(({ byLabel }) => byLabel.get(ARCH_LABEL)?.some(listsArm)) === true
  );
}

/** GKE adds a toleration to a pod that selects Windows or arm64, and ExtendedResourceToleration one for each resource. */
function isGivenToleration(scheduling: Scheduling, node: Node, { key, value, effect }: Taint): boolean {
  if (key === GKE_WINDOWS_TAINT) return node.isOnGke && scheduling.nodeSelector.get(OS_LABEL) === 'windows';
  if (key === ARCH_LABEL) return node.isOnGke && value === 'arm64' && asksForArm(scheduling);
  return effect === 'NoSchedule' && scheduling.resources?.has(key) === true;
}

export function untolerated(scheduling: Scheduling, node: Node): Taint[] {
  return node.taints.filter(
    (taint) =>
      !isGivenToleration(scheduling, node, taint) &&
      !scheduling.tolerations.some((toleration) => tolerates(toleration, taint)),
  );
}

/** The first extended resource that the pod asks for and the node does not offer. */
export function lackingResource(
  { resources, servedOtherwise }: Scheduling,
  { resources: offered }: Node,
): string | undefined {
  if (!resources || !offered) return undefined;
  for (const name of resources) if (!offered.includes(name) && !servedOtherwise?.has(name)) return name;
  return undefined;
}

/** The pod tolerates the node's taints, and the node offers its extended resources. */
export function isAccepted(scheduling: Scheduling, node: Node): boolean {
  return (
    (node.taints.length === 0 || untolerated(scheduling, node).length === 0) &&
    lackingResource(scheduling, node) === undefined
  );
}

/** The scheduler may put the pod on the node, whenever the node is Ready and not cordoned. */
export function fits(scheduling: Scheduling, node: Node): boolean {
  return isSelected(scheduling, node) && isAccepted(scheduling, node);
}
