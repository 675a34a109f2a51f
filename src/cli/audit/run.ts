import { auditCluster } from '../../audit/audit.js';
import type { RegistryFlags } from '../../gather/images/open-registry.js';
import { Workloads, type WorkloadFlags } from '../../gather/cluster/workloads.js';
import { Report } from '../../report/report.js';
import { publish, type ReportFlags } from '../formats/index.js';
import { keepHeapSmall } from '../heap.js';
import { showProgress } from '../terminal.js';
import { printNames, refuseAllNamespaces, requireOneNamespace } from './names.js';

export interface AuditOptions extends WorkloadFlags, Omit<ReportFlags, 'output'>, RegistryFlags {
  readonly output: ReportFlags['output'] | 'name';
  readonly registry?: true;
  readonly publish?: true;
}

export async function audit(options: AuditOptions): Promise<number> {
  const { output, strict } = options;
  if (output === 'name' && options.allNamespaces) refuseAllNamespaces();
  const report = new Report();
  const auditedAt = new Date();
  if (!options.state) keepHeapSmall();
  const workloads = await Workloads.open(options, report.notes, showProgress);
  if (output === 'name') requireOneNamespace(workloads);
  const job = { config: workloads.state.config, registry: options.registry && options, progress: showProgress };
  const astray = await auditCluster(workloads, job, report);
  if (options.publish && workloads.reader) {
    const { publishReports } = await import('../../publish/publish.js');
    await publishReports(report, workloads.reader, workloads.namespace, auditedAt);
  }
  if (output === 'name') printNames(astray, report);
  else publish(report, { ...options, output });
  const code = report.exitCode(strict === true);
  // A scheduled audit has done its job once the findings are stored, so they do not make it fail.
  return options.publish && !strict && code === 1 ? 0 : code;
}
