// The edits that lead a pod to one kind of node.
import { ARCH_LABEL, BUILD_LABEL, HOSTNAME_LABEL, OS_LABEL } from '../kube/names.js';
import type { Node } from '../kube/node.js';
import type { Path } from '../kube/path.js';
import { TERMS_PATH, isEmptyTerm, isInAffinity, untolerated, type Term } from '../kube/scheduling.js';
import { satisfies, type Requirement } from '../kube/selector.js';
import { tolerationFor } from '../kube/taint.js';
import type { Fleet } from './change.js';
import type { Edit } from './edit.js';
import type { Prospect } from './prospect.js';

const SELECTOR = ['spec', 'nodeSelector'];

/** Names a kind of node, in place of a requirement that cannot be kept. */
function requirementFor({ os = 'linux', build }: Node): unknown {
  const [key, value] = build === undefined ? [OS_LABEL, os] : [BUILD_LABEL, build];
  return { key, operator: 'In', values: [value] };
}

function onlyRetiredHave(key: string, value: string, { before, isRetired }: Fleet): boolean {
  const scheduling = { nodeSelector: new Map([[key, value]]), terms: undefined, tolerations: [] };
  const having = before.view.nodes.groups(scheduling).filter(({ sample }) => sample.labels.get(key) === value);
  return having.length > 0 && having.every(({ sample }) => isRetired(sample));
}

function requirementEdit({ key, operator, values }: Requirement, path: Path, target: Node, fleet: Fleet): Edit {
  const wanted = key === HOSTNAME_LABEL ? undefined : target.labels.get(key);
  let kept: string[] = [];
  if (wanted !== undefined && operator === 'NotIn') kept = [...values].filter((value) => value !== wanted);
  if (wanted !== undefined && operator === 'In') {
    kept = [...[...values].filter((value) => !onlyRetiredHave(key, value, fleet)), wanted];
  }
  return kept.length > 0
    ? { verb: 'set', path: [...path, 'values'], value: kept }
    : { verb: 'set', path, value: requirementFor(target) };
}

function termEdits(term: Term, index: number, target: Node, fleet: Fleet): Edit[] {
  const path = ['spec', ...TERMS_PATH, index];
  const edits = term.matchExpressions.flatMap((requirement, place) =>
    satisfies(requirement, target.labels.get(requirement.key))
      ? []
      : requirementEdit(requirement, [...path, 'matchExpressions', place], target, fleet),
  );
  const namesOthers = term.matchFields.some((field) => !satisfies(field, target.name));
  if (namesOthers) edits.push({ verb: 'remove', path: [...path, 'matchFields'] });
  // A term with nothing in it matches no node.
  if (term.matchExpressions.length === 0 && (namesOthers || isEmptyTerm(term))) {
    edits.push({ verb: 'add', path: [...path, 'matchExpressions'], value: requirementFor(target) });
  }
  return edits;
}

/** The edits of the pod's own fields that let it land on the target. They may leave it other nodes too. */
export function editsToReach(target: Node, { pod, subject }: Prospect, fleet: Fleet): Edit[] {
  const { scheduling } = pod;
  const edits: Edit[] = pod.nodeName === undefined ? [] : [{ verb: 'remove', path: ['spec', 'nodeName'] }];
  for (const [key, value] of scheduling.nodeSelector) {
    const wanted = target.labels.get(key);
    if (wanted === value) continue;
    const path = [...SELECTOR, key];
    edits.push(
      wanted === undefined || key === HOSTNAME_LABEL ? { verb: 'remove', path } : { verb: 'set', path, value: wanted },
    );
  }
  if (!isInAffinity(scheduling, target)) {
    const byTerm = (scheduling.terms ?? []).map((term, index) => termEdits(term, index, target, fleet));
    edits.push(...(byTerm.sort((a, b) => a.length - b.length)[0] ?? []));
  }
  for (const taint of untolerated(subject.placement.scheduling, target)) {
    edits.push({ verb: 'add', path: ['spec', 'tolerations'], value: tolerationFor(taint) });
  }
  return edits;
}

/** The selector entries that keep the pod on nodes like the target, and off those that cannot run it. */
export function editsToNarrow(target: Node, prospect: Prospect): Edit[] {
  let unable = prospect.landing.filter((node) => !prospect.runsOn(node));
  const edits: Edit[] = [];
  for (const key of [OS_LABEL, BUILD_LABEL, ARCH_LABEL]) {
    const value = target.labels.get(key);
    const left = unable.filter(({ labels }) => labels.get(key) === value);
    if (value === undefined || left.length === unable.length) continue;
    edits.push({ verb: 'set', path: [...SELECTOR, key], value });
    unable = left;
  }
  return edits;
}
