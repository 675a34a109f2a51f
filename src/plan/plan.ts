// Works out what a change to the fleet would do to each workload.
import { resourceOf } from '../cluster/resources.js';
import type { ImageFactsReader } from '../gather/images/image-facts.js';
import { surroundingsOf, type Job } from '../gather/surroundings.js';
import type { Workloads } from '../gather/cluster/workloads.js';
import type { JsonObject } from '../kube/json.js';
import { POD_KINDS } from '../kube/pod.js';
import type { Remark } from '../manifests/read.js';
import { describeIdentity, type Identity } from '../report/report.js';
import { InputError } from '../text/errors.js';
import { applyChange, assumptionsOf, describeChange, type Change, type Fleet } from './change.js';
import { VERDICTS, type Assessment } from './comparison.js';
import { meetsChange, assess, type Unread } from './assess.js';
import { podOf } from './pod-on-fleet.js';
import { ObservedWorkload } from './observed-workload.js';

export { VERDICTS, type Verdict } from './comparison.js';

export type PlannedWorkload = Identity & Assessment;

export interface Plan {
  /** The change, in a sentence. */
  readonly change: string;
  readonly workloads: readonly PlannedWorkload[];
  readonly notes: readonly Remark[];
  /** What could not be read, so that workloads may be missing from the plan. */
  readonly errors: readonly Remark[];
}

const rankOf = ({ verdict }: Assessment): number => VERDICTS.indexOf(verdict);

/** Says how to carry a fix out, where editing the workload in place is not the way. */
function withSteps(
  assessment: Assessment,
  { workload: { kind }, base, hasPodsOnRetired }: ObservedWorkload,
): Assessment {
  const add = (step: string): Assessment => ({ ...assessment, fix: [assessment.fix ?? [], step].flat().join(' ') });
  if (assessment.verdict === 'moves' && kind === 'Pod' && hasPodsOnRetired) {
    return add('Create the pod again once its node is drained, because no controller will.');
  }
  if (assessment.verdict !== 'edit') return assessment;
  if (kind === 'Pod' || kind === 'Job')
    return add(`These fields of a ${kind} cannot be changed, so delete it and create it again.`);
  return base.length === 0 ? add(`The fields are those of the pod template in the ${kind}.`) : assessment;
}

/** A workload gets the worst verdict among its template and its pods. */
function planWorkload(observed: ObservedWorkload, fleet: Fleet, unread: Unread): PlannedWorkload {
  const { template, pods, hosts } = observed.read();
  const { workload, base, hasPodsOnRetired } = observed;
  const judge = (pod: JsonObject): Assessment =>
    assess({ pod, base, hasPodsOnRetired, hosts: (image) => hosts.get(image) ?? [] }, fleet, unread);
  const differently = (assessment: Assessment): Assessment => ({
    ...assessment,
    reason: `Its pods differ from its template, because a webhook changed them or a rollout has not finished. ${assessment.reason}`,
  });
  const assessments = template ? [judge(template), ...pods.map(judge).map(differently)] : pods.map(judge);
  const worst = assessments.reduce((a, b) => (rankOf(b) < rankOf(a) ? b : a));
  return { ...workload, ...withSteps(worst, observed) };
}

async function observeAll(workloads: Workloads, fleet: Fleet): Promise<ObservedWorkload[]> {
  const byWorkload = new Map<string, ObservedWorkload>();
  for await (const page of workloads.pages()) {
    for (const member of page) {
      if (member.isFinished) continue;
      const key = describeIdentity(member.workload);
      const observed = byWorkload.get(key) ?? new ObservedWorkload(member.workload, fleet);
      byWorkload.set(key, observed);
      observed.add(member);
    }
  }
  return [...byWorkload.values()];
}

/** Only the images that could change a verdict are read, which spares the registries most Linux images. */
async function readImages(
  workloads: readonly ObservedWorkload[],
  fleet: Fleet,
  reader: ImageFactsReader,
): Promise<void> {
  const images = workloads.flatMap((observed) => {
    const { template, pods } = observed.read();
    const concerned = [template ?? [], pods].flat().filter((pod) => meetsChange(pod, observed.hasPodsOnRetired, fleet));
    return concerned.flatMap((pod) => podOf(pod).containers.map(({ image }) => image));
  });
  // The reader leaves out exempt pods, but they lose their nodes like any other. So it gets a plain pod for each image.
  await reader.read(
    [...new Set(images)].map((image) => ({ kind: 'Pod', object: { spec: { containers: [{ image }] } } })),
  );
}

export async function makePlan(change: Change, workloads: Workloads, job: Job, notes: Remark[]): Promise<Plan> {
  const { state, reader } = workloads;
  if (state.view.nodes.size === 0) {
    const advice = reader ? 'Check the context, and ask for "list" on nodes' : 'Add the Nodes to --state';
    throw new InputError(`no nodes are known, so there is no fleet to plan for. ${advice}`);
  }
  if (!reader && !workloads.manifests.some(({ kind }) => POD_KINDS.includes(kind))) {
    throw new InputError('--state has no workloads or pods to plan for. Add them to it');
  }
  const errors: Remark[] = [];
  const { context, images } = await surroundingsOf(state, job, { errors, notes });
  try {
    const fleet = applyChange(change, context);
    notes.push(...assumptionsOf(fleet).map((message) => ({ message })));
    const observed = await observeAll(workloads, fleet);
    if (images) await readImages(observed, fleet, images);
    const hidden = POD_KINDS.filter((kind) => reader?.hidden.has(kind)).map(resourceOf);
    if (hidden.length > 0)
      errors.push({ message: `the plan is not complete, because RBAC hides ${hidden.join(', ')}` });
    const planned = observed.map((workload) => planWorkload(workload, fleet, images?.unread));
    return { change: describeChange(fleet), workloads: planned, notes, errors };
  } finally {
    await images?.close();
  }
}

export function exitCodeOf({ workloads, errors }: Plan): number {
  if (workloads.some(({ verdict }) => verdict === 'edit' || verdict === 'rebuild')) return 1;
  return errors.length > 0 || workloads.some(({ verdict }) => verdict === 'unknown') ? 2 : 0;
}
