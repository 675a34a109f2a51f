// The changes that lead a pod to one kind of node.
import { ARCH_LABEL, BUILD_LABEL, HOSTNAME_LABEL, OS_LABEL } from '../kube/names.js';
import type { Node } from '../kube/node.js';
import type { Path } from '../kube/path.js';
import { TERMS_PATH, isEmptyTerm, isInAffinity, termOf, untolerated, type Term } from '../kube/scheduling.js';
import { satisfies, type Requirement } from '../kube/selector.js';
import { tolerationFor } from '../kube/taint.js';
import { knownGroups } from '../policy/needs/hosts.js';
import type { Fleet } from './fleet.js';
import type { FieldChange } from './field-change.js';
import type { PodOnFleet } from './pod-on-fleet.js';

const SELECTOR = ['spec', 'nodeSelector'];

/** Names a kind of node, in place of a requirement that cannot be kept. */
function requirementFor({ os = 'linux', build }: Node): unknown {
  const [key, value] = build === undefined ? [OS_LABEL, os] : [BUILD_LABEL, build];
  return { key, operator: 'In', values: [value] };
}

/** The node meets the requirement, or is a template whose pool can launch a node that does. */
function meets(node: Node, requirement: Requirement): boolean {
  return isInAffinity({ nodeSelector: new Map(), terms: [termOf([requirement])], tolerations: [] }, node);
}

function onlyRetiredHave(key: string, value: string, { before, isRetired, samplesOf }: Fleet): boolean {
  const scheduling = { nodeSelector: new Map([[key, value]]), terms: undefined, tolerations: [] };
  const having = knownGroups(before, scheduling)
    .flatMap(samplesOf)
    .filter(({ labels }) => labels.get(key) === value);
  return having.length > 0 && having.every(isRetired);
}

function requirementChange(
  { key, operator, values }: Requirement,
  path: Path,
  destination: Node,
  fleet: Fleet,
): FieldChange {
  const wanted = key === HOSTNAME_LABEL ? undefined : destination.labels.get(key);
  let kept: string[] = [];
  if (wanted !== undefined && operator === 'NotIn') kept = [...values].filter((value) => value !== wanted);
  if (wanted !== undefined && operator === 'In') {
    kept = [...[...values].filter((value) => !onlyRetiredHave(key, value, fleet)), wanted];
  }
  return kept.length > 0
    ? { verb: 'set', path: [...path, 'values'], value: kept }
    : { verb: 'set', path, value: requirementFor(destination) };
}

function termChanges(term: Term, index: number, destination: Node, fleet: Fleet): FieldChange[] {
  const path = ['spec', ...TERMS_PATH, index];
  const changes = term.matchExpressions.flatMap((requirement, place) =>
    meets(destination, requirement)
      ? []
      : requirementChange(requirement, [...path, 'matchExpressions', place], destination, fleet),
  );
  const namesOthers = term.matchFields.some(
    (field) => destination.pool !== undefined || !satisfies(field, destination.name),
  );
  if (namesOthers) changes.push({ verb: 'remove', path: [...path, 'matchFields'] });
  // A term with nothing in it matches no node.
  if (term.matchExpressions.length === 0 && (namesOthers || isEmptyTerm(term))) {
    changes.push({ verb: 'add', path: [...path, 'matchExpressions'], value: requirementFor(destination) });
  }
  return changes;
}

/** The changes of the pod's own fields that let it land on the destination. They may leave it other nodes too. */
export function changesToReach(destination: Node, { pod, subject }: PodOnFleet, fleet: Fleet): FieldChange[] {
  const { scheduling } = pod;
  const changes: FieldChange[] = pod.nodeName === undefined ? [] : [{ verb: 'remove', path: ['spec', 'nodeName'] }];
  for (const [key, value] of scheduling.nodeSelector) {
    const wanted = destination.labels.get(key);
    if (meets(destination, { key, operator: 'In', values: new Set([value]) })) continue;
    const path = [...SELECTOR, key];
    changes.push(
      wanted === undefined || key === HOSTNAME_LABEL ? { verb: 'remove', path } : { verb: 'set', path, value: wanted },
    );
  }
  if (!isInAffinity(scheduling, destination)) {
    const byTerm = (scheduling.terms ?? []).map((term, index) => termChanges(term, index, destination, fleet));
    changes.push(...(byTerm.sort((a, b) => a.length - b.length)[0] ?? []));
  }
  for (const taint of untolerated(subject.placement.scheduling, destination)) {
    changes.push({ verb: 'add', path: ['spec', 'tolerations'], value: tolerationFor(taint) });
  }
  return changes;
}

/** The selector entries that keep the pod on nodes like the destination, and off those that cannot run it. */
export function changesToNarrow(destination: Node, onFleet: PodOnFleet): FieldChange[] {
  let unable = onFleet.landing.filter((node) => !onFleet.runsOn(node));
  const changes: FieldChange[] = [];
  for (const key of [OS_LABEL, BUILD_LABEL, ARCH_LABEL]) {
    const value = destination.labels.get(key);
    const left = unable.filter(({ labels }) => labels.get(key) === value);
    if (value === undefined || left.length === unable.length) continue;
    changes.push({ verb: 'set', path: [...SELECTOR, key], value });
    unable = left;
  }
  return changes;
}
