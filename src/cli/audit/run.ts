import { auditCluster } from '../../audit/audit.js';
import { loadConfig } from '../../config/load.js';
import type { RegistryFlags } from '../../gather/open-registry.js';
import { Workloads, type WorkloadFlags } from '../../gather/workloads.js';
import { Report } from '../../report/report.js';
import { publish, type ReportFlags } from '../formats/index.js';
import { showProgress } from '../terminal.js';

export interface AuditOptions extends WorkloadFlags, ReportFlags, RegistryFlags {
  readonly config?: string;
  readonly registry?: true;
}

export async function audit(options: AuditOptions): Promise<number> {
  const config = await loadConfig(options.config);
  const report = new Report();
  const workloads = await Workloads.open(options, report.notes, showProgress);
  await auditCluster({ config, workloads, registry: options.registry && options, progress: showProgress }, report);
  return publish(report, options);
}
