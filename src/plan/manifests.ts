// `plan --fix`: writes the edits of a plan into the workloads' manifests.
import { isDeepStrictEqual } from 'node:util';
import { changeOf, describeUnfixed, revise, type Change, type Revision } from '../fix/revision.js';
import { shapeOf } from '../gather/cluster/pod-shape.js';
import { OverBudget } from '../kube/budget.js';
import type { Edit } from '../kube/edit.js';
import { asObject, type JsonObject } from '../kube/json.js';
import { editsInObject, readPods, type Pod } from '../kube/pod.js';
import type { Input, Manifest, Remark } from '../manifests/read.js';
import { describeIdentity } from '../report/report.js';
import { listed } from '../text/quote.js';
import { editsFor, withChanges } from './field-change.js';
import { isPatch, manifestFinder, type Found } from './find-manifests.js';
import type { Fleet } from './fleet.js';
import type { Plan } from './plan.js';
import { PodOnFleet } from './pod-on-fleet.js';
import type { PlannedWorkload, Repair } from './workload.js';

const DIFFERS = 'its manifest differs from the cluster in a field that the edit changes';

/** A manifest may have other images or selectors than the cluster has, so it is judged again by itself. */
function whyNotEnough(written: Pod, { template, changes }: Repair, { after }: Fleet): string | undefined {
  const shape = shapeOf(written.template, after.config, after.programs !== undefined);
  const { namespace, ownerReferences } = asObject(template.template.metadata);
  const pod = {
    metadata: { ...shape.metadata, namespace, ownerReferences },
    spec: { ...shape.spec, nodeName: written.spec.nodeName },
  };
  const onFleet = (object: JsonObject): PodOnFleet => new PodOnFleet(object, after, after.images);
  try {
    const edited = onFleet(withChanges(pod, changes));
    if (!edited.isSound) return 'its manifest would still not run on the new fleet';
    return edited.isAdmitted || !onFleet(pod).isAdmitted ? undefined : 'the webhook would then deny its pods';
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return 'its manifest is too large to judge';
  }
}

/** Returns the edits that the manifest still lacks, or why it can take none. One that does not hold the fields gets undefined. */
function editsOfManifest(manifest: Manifest, repairs: readonly Repair[], fleet: Fleet): Edit[] | string | undefined {
  const { config } = fleet.before;
  const pods = readPods(manifest.kind, manifest.object, config);
  const edits: Edit[] = [];
  for (const repair of repairs) {
    const written = pods.find(({ path }) => isDeepStrictEqual(path, repair.template.path));
    if (!written) return undefined;
    const hasField = repair.changes.some(({ path: [, field] }) => written.spec[String(field)] !== undefined);
    if (!hasField && isPatch(manifest, config)) return undefined;
    const ofPod = editsFor(repair.changes, repair.template.template, written.template);
    if (!ofPod) return hasField ? DIFFERS : undefined;
    const fault = whyNotEnough(written, repair, fleet);
    if (fault !== undefined) return fault;
    edits.push(...editsInObject(written, ofPod));
  }
  return edits;
}

interface Attempt {
  readonly manifest: Manifest;
  /** The change to write, the reason why there is none, or undefined if the manifest has the edits already. */
  readonly result: Change | string | undefined;
}

/** It is empty only if the workload has no manifest. */
function attemptsOn({ manifests, doubt }: Found, { repairs, creates }: PlannedWorkload, fleet: Fleet): Attempt[] {
  const refuse = (result: string): Attempt[] => manifests.slice(0, 1).map((manifest) => ({ manifest, result }));
  if (doubt !== undefined) return refuse(doubt);
  if (!repairs) return refuse('its fix needs your judgement');
  if (creates?.length) return refuse('the RuntimeClass that it needs must be created first');
  const attempts = manifests.flatMap((manifest): Attempt[] => {
    const edits = editsOfManifest(manifest, repairs, fleet);
    if (edits === undefined) return [];
    if (typeof edits === 'string') return [{ manifest, result: edits }];
    return [{ manifest, result: edits.length > 0 ? changeOf(manifest, edits) : undefined }];
  });
  return attempts.length > 0 ? attempts : refuse(DIFFERS);
}

function refusalsOf(workload: PlannedWorkload, attempts: readonly Attempt[], { refused }: Revision): Remark[] {
  return attempts.flatMap(({ manifest: { file, lineOf }, result }) => {
    const why = typeof result === 'object' ? refused.get(result) : result;
    if (why === undefined) return [];
    return { file, line: lineOf([]), message: describeUnfixed(describeIdentity(workload), why, workload.edits ?? []) };
  });
}

/** The workload's row once the files are written. It still needs an edit unless each of its manifests has that. */
function rowAfter(
  workload: PlannedWorkload,
  attempts: readonly Attempt[],
  { drafts, refused }: Revision,
): PlannedWorkload {
  const isInFile = ({ manifest, result }: Attempt): boolean =>
    typeof result === 'object' ? drafts.has(manifest.file) && !refused.has(result) : result === undefined;
  if (attempts.length === 0 || !attempts.every(isInFile)) return workload;
  const { kind, namespace, name } = workload;
  const reason = 'Its manifest has the edit, and the cluster does not yet.';
  const files = new Set(attempts.map(({ manifest }) => manifest.file));
  return { kind, namespace, name, verdict: 'moves', reason, fix: `Apply ${listed([...files])}.` };
}

/** Returns the plan for what remains. In a dry run no file is written, and the diff shows what would be. */
export async function fixManifests(plan: Plan, input: Input, isDryRun: boolean): Promise<{ plan: Plan; diff: string }> {
  const { fleet } = plan;
  const find = manifestFinder(input.manifests, plan.workloads, fleet.before.config);
  const toEdit = plan.workloads.filter(({ verdict }) => verdict === 'edit');
  const attempts = new Map(toEdit.map((workload) => [workload, attemptsOn(find(workload), workload, fleet)]));
  const changes = [...attempts.values()].flat().flatMap(({ result }) => (typeof result === 'object' ? result : []));
  const revision = await revise(changes, isDryRun);

  const notes = [...plan.notes, ...[...attempts].flatMap(([workload, own]) => refusalsOf(workload, own, revision))];
  const missing = toEdit.filter((workload) => attempts.get(workload)?.length === 0).map(describeIdentity);
  if (missing.length > 0) notes.push({ message: `no manifest was found for ${listed(missing, Infinity)}` });
  const { add, retire, retirePools } = fleet.change;
  if (revision.drafts.size > 0 && add.length > 0 && retire.length + retirePools.length > 0) {
    notes.push({ message: 'the edits may select the nodes of --add, so apply them only once those nodes have joined' });
  }
  const workloads = isDryRun
    ? plan.workloads
    : plan.workloads.map((workload) => rowAfter(workload, attempts.get(workload) ?? [], revision));
  const errors = [...plan.errors, ...input.errors, ...revision.errors];
  return { plan: { ...plan, workloads, notes, errors }, diff: revision.diff };
}
