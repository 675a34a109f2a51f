import { loadConfig } from '../../config/load.js';
import type { RegistryFlags } from '../../gather/images/open-registry.js';
import { Workloads, type WorkloadFlags } from '../../gather/cluster/workloads.js';
import type { Remark } from '../../manifests/read.js';
import { parseChange, type ChangeFlags } from '../../plan/change.js';
import { exitCodeOf, makePlan } from '../../plan/plan.js';
import { print, showProgress, showRemarks } from '../terminal.js';
import { FORMATS } from './formats.js';

export interface PlanOptions extends ChangeFlags, WorkloadFlags, RegistryFlags {
  readonly config?: string;
  readonly registry?: true;
  readonly output: keyof typeof FORMATS;
  readonly verbose?: true;
}

export async function plan(options: PlanOptions): Promise<number> {
  const config = await loadConfig(options.config);
  const change = parseChange(options, config.windows.releases);
  const notes: Remark[] = [];
  const workloads = await Workloads.open(options, notes, showProgress);
  const registry = options.registry && options;
  const made = await makePlan(change, workloads, { config, registry, progress: showProgress }, notes);
  showRemarks('note', made.notes);
  showRemarks('error', made.errors);
  print(FORMATS[options.output](made, options.verbose === true));
  return exitCodeOf(made);
}
