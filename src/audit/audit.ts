// Judges everything that a cluster holds.
import { Evidence, podWarnings } from '../gather/cluster/evidence.js';
import type { State } from '../gather/cluster/state.js';
import { surroundingsOf, type Job } from '../gather/surroundings.js';
import type { Workloads } from '../gather/cluster/workloads.js';
import { nameOf } from '../kube/object.js';
import { decide, decidePulls } from '../policy/decide.js';
import type { Context } from '../policy/rule.js';
import { pullNotes, pullReportsOf, pullSubject } from '../policy/subjects/set-pulls.js';
import { coverageOf } from '../report/coverage.js';
import type { Report } from '../report/report.js';
import { Auditor, type AstrayPod } from './auditor.js';
import { classTable, rowsToShow } from './class-table.js';

/** Judges the RuntimeClasses, PinnedImageSets and MachineConfigPools. */
function judgeStored(state: State, context: Context, report: Report): void {
  for (const stored of state.stored()) {
    const identity = { kind: stored.kind, namespace: undefined, name: nameOf(stored.object) };
    const decision = decide(stored, context);
    report.tally(coverageOf(stored, context, decision), identity);
    for (const finding of decision.findings) report.add(finding, identity);
  }
}

/** Reports the sets that nodes have failed to pull. */
async function judgePulls(state: State, context: Context, report: Report): Promise<void> {
  const sets = state.stored().filter(({ kind }) => kind === 'PinnedImageSet');
  if (sets.length === 0) return;
  const objects = [...state.stored(), ...(await state.list('MachineConfigNode'))].map(({ object }) => object);
  const reports = pullReportsOf(objects);
  for (const { kind, object } of sets) {
    const subject = pullSubject(object, reports, state.view);
    const identity = { kind, namespace: undefined, name: subject.set.name };
    for (const finding of decidePulls(subject, context).findings) report.add(finding, identity);
    report.notes.push(...pullNotes(subject).map((message) => ({ message })));
  }
}

/** Fills in the report, and returns the pods that are on a node that cannot run them. */
export async function auditCluster(workloads: Workloads, job: Job, report: Report): Promise<AstrayPod[]> {
  const { state, namespace } = workloads;
  const evidence = Evidence.of(state);
  for await (const event of podWarnings(state, namespace)) evidence.addEvent(event);
  const { context, images } = await surroundingsOf(state, job, report);
  const auditor = new Auditor(context, report, evidence, async (requests) => images?.read(requests));
  try {
    await images?.read(state.stored());
    for await (const page of workloads.pages()) await auditor.judgePage(page);
  } finally {
    await images?.close();
  }

  // Classes are judged last, because their pods show which handlers work. They are still reported first.
  const informed = evidence.inform(context);
  const ofWorkloads = report.findings.splice(0);
  judgeStored(state, informed, report);
  await judgePulls(state, informed, report);
  for (const finding of ofWorkloads) report.findings.push(finding);
  report.classes = classTable(informed);
  report.shownClasses = rowsToShow(report.classes, namespace === undefined ? undefined : auditor.classesInUse);
  if (state.view.nodes.size === 0) {
    report.notes.push({ message: 'no nodes are known, so nothing was compared with the nodes that it could land on' });
  }
  return [...auditor.astray.values()];
}
