// Makes one row of the plan out of the verdicts on a workload's templates and pods.
import type { Edit } from '../kube/edit.js';
import type { JsonObject } from '../kube/json.js';
import { editsInObject, pathInObject, type Pod } from '../kube/pod.js';
import type { Identity } from '../report/report.js';
import { assess, type Unread } from './assess.js';
import { VERDICTS, type Assessment, type Verdict } from './comparison.js';
import { editsFor, type FieldChange, type Locate } from './field-change.js';
import type { Fleet } from './fleet.js';
import type { ObservedTemplate, ObservedWorkload } from './observed-workload.js';

/** The changes that one template of a workload needs. */
export interface Repair {
  /** The template in the cluster. */
  readonly template: Pod;
  readonly changes: readonly FieldChange[];
}

export interface PlannedWorkload extends Identity {
  readonly verdict: Verdict;
  readonly reason: string;
  readonly fix?: string | undefined;
  /** The fix as a JSON Patch on the workload. Only an `edit` has it, and not one that needs a person's judgement. */
  readonly edits?: readonly Edit[] | undefined;
  /** The changes behind `edits`, from which the edits of a manifest that is written another way are made. */
  readonly repairs?: readonly Repair[] | undefined;
  /** The RuntimeClasses that must exist before the edits are applied. */
  readonly creates?: readonly JsonObject[] | undefined;
  /** The images to rebuild. */
  readonly blockedBy?: readonly string[] | undefined;
}

type Assessed = Assessment & ObservedTemplate;

const DIFFERS = 'Its pods differ from its template, because a webhook changed them or a rollout has not finished.';

const distinct = <Item>(items: readonly Item[]): Item[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

/** Says how to carry a fix out, where editing the workload in place is not the way. */
function lastStep(
  { verdict, written }: Assessed,
  { workload: { kind }, hasPodsOnRetired }: ObservedWorkload,
): string[] {
  if (verdict === 'moves' && kind === 'Pod' && hasPodsOnRetired) {
    return ['Create the pod again once its node is drained, because no controller will.'];
  }
  if (verdict !== 'edit') return [];
  if (kind === 'Pod' || kind === 'Job')
    return [`These fields of a ${kind} cannot be changed, so delete it and create it again.`];
  return written ? [] : [`The fields are those of the pod template in the ${kind}.`];
}

/** There are no edits unless every template has them. Taking a pod's handler away is left to a person. */
function editsOf(assessed: readonly Assessed[]): Pick<PlannedWorkload, 'edits' | 'repairs' | 'creates'> {
  const edits: Edit[] = [];
  const repairs: Repair[] = [];
  for (const { pod, written, found } of assessed) {
    if (!written || !found || found.drops !== undefined) return {};
    const ofPod = editsFor(found.changes, pod, written.template);
    if (!ofPod?.length) return {};
    edits.push(...editsInObject(written, ofPod));
    repairs.push({ template: written, changes: found.changes });
  }
  return {
    edits,
    repairs,
    creates: distinct(assessed.flatMap(({ found }) => (found?.creates ? [found.creates] : []))),
  };
}

/** A workload gets the worst verdict among its templates and its pods. */
export function planWorkload(observed: ObservedWorkload, fleet: Fleet, unread: Unread): PlannedWorkload {
  const { templates, hosts } = observed.read();
  const { workload, hasPodsOnRetired } = observed;
  const all = templates.map((template): Assessed => {
    const { pod, written } = template;
    const locate: Locate = (path) => (written ? pathInObject(written, path) : path);
    const given = { pod, locate, hasPodsOnRetired, hosts: (image: string) => hosts.get(image) ?? [] };
    return { ...template, ...assess(given, fleet, unread) };
  });
  const worst = all.reduce((a, b) => (VERDICTS.indexOf(b.verdict) < VERDICTS.indexOf(a.verdict) ? b : a));
  const { verdict } = worst;
  const alike = all.filter((each) => each.verdict === verdict);
  // Each template is fixed by itself, so the row speaks of the first pod of each.
  const shown = alike.filter((each) => alike.find(({ written }) => written === each.written) === each);
  const fix = distinct([...shown.flatMap((each) => each.fix ?? []), ...lastStep(worst, observed)]);
  return {
    ...workload,
    verdict,
    reason: distinct(shown.flatMap(({ differs, reason }) => (differs ? [DIFFERS, reason] : reason))).join(' '),
    fix: fix.join(' ') || undefined,
    ...(verdict === 'edit' && editsOf(shown)),
    ...(verdict === 'rebuild' && { blockedBy: distinct(alike.flatMap(({ blockedBy }) => blockedBy ?? [])) }),
  };
}
