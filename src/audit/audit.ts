// Judges everything that a cluster holds.
import type { RegistryFlags } from '../gather/open-registry.js';
import type { Progress } from '../gather/progress.js';
import type { Workloads } from '../gather/workloads.js';
import type { Config } from '../policy/config.js';
import type { Context } from '../policy/rule.js';
import type { Report } from '../report/report.js';
import { Auditor } from './auditor.js';
import { classTable, rowsToShow } from './class-table.js';

export interface AuditJob {
  readonly config: Config;
  readonly workloads: Workloads;
  /** Given where registries are to be asked about images. */
  readonly registry: RegistryFlags | undefined;
  readonly progress: Progress;
}

/** Fills in the report. */
export async function auditCluster({ config, workloads, registry, progress }: AuditJob, report: Report): Promise<void> {
  const { state } = workloads;
  const known: Context = { config, view: state.view };
  const images =
    registry &&
    (await (await import('../gather/image-facts.js')).ImageFactsReader.open(registry, known, report, progress));
  const auditor = new Auditor({ ...known, images: images?.facts }, report, async (batch) => images?.read(batch));
  try {
    await auditor.judgeStored(state.stored());
    for await (const page of workloads.pages()) await auditor.judgePage(page);
  } finally {
    await images?.close();
  }
  report.classes = classTable(known);
  report.shownClasses = rowsToShow(
    report.classes,
    workloads.namespace === undefined ? undefined : auditor.classesInUse,
  );
}
