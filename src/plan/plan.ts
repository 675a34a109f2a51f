// Works out what a change to the fleet would do to each workload.
import type { Workloads } from '../gather/cluster/workloads.js';
import type { ImageFactsReader } from '../gather/images/image-facts.js';
import { surroundingsOf, type Job } from '../gather/surroundings.js';
import { holdsPods } from '../kube/kinds.js';
import type { Remark } from '../manifests/read.js';
import type { Request } from '../policy/decide.js';
import { readingsOf } from '../policy/programs/readings.js';
import { describeIdentity } from '../report/report.js';
import { skippedKinds } from '../report/skipped-kinds.js';
import { InputError } from '../text/errors.js';
import { architecturesOf, meetsChange } from './assess.js';
import type { Change } from './change.js';
import { applyChange, assumptionsOf, nodesAndTemplates, type Fleet } from './fleet.js';
import { ObservedWorkload } from './observed-workload.js';
import { podOf } from './pod-on-fleet.js';
import { unreadWorkloads } from './unread.js';
import { planWorkload, type PlannedWorkload } from './workload.js';

export interface Plan {
  readonly fleet: Fleet;
  readonly workloads: readonly PlannedWorkload[];
  readonly notes: readonly Remark[];
  /** What could not be read, so that workloads may be missing from the plan. */
  readonly errors: readonly Remark[];
}

export async function observeAll(workloads: Workloads, fleet: Fleet): Promise<ObservedWorkload[]> {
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
  return [...byWorkload.values()].filter(({ isEmpty }) => !isEmpty);
}

/** Only the images that could change a verdict are read, which spares the registries most Linux images. */
async function readImages(
  workloads: readonly ObservedWorkload[],
  fleet: Fleet,
  reader: ImageFactsReader,
): Promise<void> {
  const pods = workloads.flatMap((observed) =>
    observed
      .read()
      .templates.flatMap(({ pod }) => (meetsChange(pod, observed.hasPodsOnRetired, fleet) ? podOf(pod) : [])),
  );
  const images = new Set(
    pods.flatMap(({ containers, imageVolumes }) => [...containers, ...imageVolumes].map(({ image }) => image)),
  );
  // The reader leaves out exempt pods, but they lose their nodes like any other. So it gets a plain pod for each image.
  const requests = [...images].map((image): Request => ({
    kind: 'Pod',
    object: { spec: { containers: [{ image }] } },
  }));
  await reader.read(requests, { programs: false });
  const architectures = architecturesOf([fleet.before, fleet.after].flatMap(nodesAndTemplates));
  await reader.programs?.read(pods.flatMap((pod) => readingsOf(pod, architectures, fleet.after)));
}

export async function makePlan(change: Change, workloads: Workloads, job: Job, notes: Remark[]): Promise<Plan> {
  const { state } = workloads;
  if (state.view.nodes.size === 0) {
    const advice = state.reader ? 'Check the context, and ask for "list" on nodes' : 'Add the Nodes to --state';
    throw new InputError(`no nodes are known, so there is no fleet to plan for. ${advice}`);
  }
  if (!state.reader && !state.manifests.some(({ kind }) => holdsPods(kind))) {
    throw new InputError('--state has no workloads or pods to plan for. Add them to it');
  }
  const errors: Remark[] = [];
  const { context, images } = await surroundingsOf(state, job, { errors, notes });
  try {
    const fleet = applyChange(change, context);
    notes.push(...assumptionsOf(fleet).map((message) => ({ message })));
    const observed = await observeAll(workloads, fleet);
    if (images) await readImages(observed, fleet, images);
    errors.push(...unreadWorkloads(state, workloads.namespace, context));
    notes.push(...skippedKinds(state.others));
    return {
      fleet,
      workloads: observed.map((workload) => planWorkload(workload, fleet, images?.unread)),
      notes,
      errors,
    };
  } finally {
    await images?.close();
  }
}

export function exitCodeOf({ workloads, errors }: Plan): number {
  if (workloads.some(({ verdict }) => verdict === 'edit' || verdict === 'rebuild')) return 1;
  return errors.length > 0 || workloads.some(({ verdict }) => verdict === 'unknown') ? 2 : 0;
}
