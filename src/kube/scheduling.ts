import { asList, asObject, type Labels } from './json.js';
import { OS_LABEL } from './names.js';
import type { Node } from './node.js';
import { matchesAll, readRequirements, satisfies, type Requirement } from './selector.js';
import { GKE_WINDOWS_TAINT, describeTaint, tolerates, type Taint, type Toleration } from './taint.js';

export interface Term {
  readonly matchExpressions: readonly Requirement[];
  readonly matchFields: readonly Requirement[];
}

/** What decides which nodes a pod may have, resources aside. */
export interface Scheduling {
  readonly nodeSelector: Labels;
  /** The required node affinity, of which one term must match. Undefined where there is none. */
  readonly terms: readonly Term[] | undefined;
  readonly tolerations: readonly Toleration[];
}

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
/** From a pod's spec. */
export const TERMS_PATH = ['affinity', 'nodeAffinity', REQUIRED, 'nodeSelectorTerms'] as const;

export function readTerms(value: unknown): Term[] {
  return asList(value).map((item) => {
    const { matchExpressions, matchFields } = asObject(item);
    return { matchExpressions: readRequirements(matchExpressions), matchFields: readRequirements(matchFields) };
  });
}

/** An empty term matches no node, so adding a requirement to it would widen the pod. */
export function isEmptyTerm(term: Term): boolean {
  return term.matchExpressions.length === 0 && term.matchFields.length === 0;
}

/** The step of the API server's RuntimeClass plugin. On a clash, which it refuses, the pod's value stands here. */
export function mergeScheduling(pod: Scheduling, ofClass: Scheduling): Scheduling {
  if (ofClass.nodeSelector.size === 0 && ofClass.tolerations.length === 0) return pod;
  return {
    nodeSelector: new Map([...ofClass.nodeSelector, ...pod.nodeSelector]),
    terms: pod.terms,
    tolerations: [...pod.tolerations, ...ofClass.tolerations],
  };
}

export function withSelector(scheduling: Scheduling, key: string, value: string): Scheduling {
  const { terms, tolerations } = scheduling;
  return { nodeSelector: new Map(scheduling.nodeSelector).set(key, value), terms, tolerations };
}

export function termAllows(term: Term, key: string, value: string): boolean {
  return term.matchExpressions.every((requirement) => requirement.key !== key || satisfies(requirement, value));
}

function matchesTerm(term: Term, node: Node): boolean {
  return (
    !isEmptyTerm(term) &&
    matchesAll(term.matchExpressions, node.labels) &&
    term.matchFields.every((field) => satisfies(field, field.key === 'metadata.name' ? node.name : ''))
  );
}

export function isSelected({ nodeSelector, terms }: Scheduling, node: Node): boolean {
  for (const [key, value] of nodeSelector) if (node.labels.get(key) !== value) return false;
  return terms === undefined || terms.some((term) => matchesTerm(term, node));
}

export function untolerated({ tolerations, nodeSelector }: Scheduling, node: Node): Taint[] {
  return node.taints.filter(
    (taint) =>
      !(taint.key === GKE_WINDOWS_TAINT && nodeSelector.get(OS_LABEL) === 'windows') &&
      !tolerations.some((toleration) => tolerates(toleration, taint)),
  );
}

export function fits(scheduling: Scheduling, node: Node): boolean {
  return isSelected(scheduling, node) && (node.taints.length === 0 || untolerated(scheduling, node).length === 0);
}

/** Why `fits` is false, as the scheduler would find it. */
export function misfits(scheduling: Scheduling, node: Node): string[] {
  const lacking = [...scheduling.nodeSelector].filter(([key, value]) => node.labels.get(key) !== value);
  const inAffinity = scheduling.terms?.some((term) => matchesTerm(term, node)) ?? true;
  return [
    ...lacking.map(([key, value]) => `not labelled ${key}=${value}`),
    ...(inAffinity ? [] : ['outside the node affinity']),
    ...untolerated(scheduling, node).map((taint) => `tainted ${describeTaint(taint)}`),
  ];
}
