import { Workloads, type WorkloadFlags } from '../../gather/cluster/workloads.js';
import type { RegistryFlags } from '../../gather/images/open-registry.js';
import { readManifests, type Remark } from '../../manifests/read.js';
import { parseChange, type ChangeFlags } from '../../plan/change.js';
import { exitCodeOf, makePlan } from '../../plan/plan.js';
import { keepHeapSmall } from '../heap.js';
import { print, printExactly, printToStderr, showProgress, showRemarks } from '../terminal.js';
import { FORMATS } from './formats.js';

export interface PlanOptions extends ChangeFlags, WorkloadFlags, RegistryFlags {
  readonly registry?: true;
  readonly fix?: readonly string[];
  readonly fixDryRun?: readonly string[];
  readonly output: keyof typeof FORMATS;
  readonly verbose?: true;
}

export async function plan(options: PlanOptions): Promise<number> {
  const notes: Remark[] = [];
  if (!options.state) keepHeapSmall();
  const workloads = await Workloads.open(options, notes, showProgress);
  const { config } = workloads.state;
  const change = parseChange(options, config.windows.releases);
  const registry = options.registry && options;
  let made = await makePlan(change, workloads, { config, registry, progress: showProgress }, notes);
  const paths = options.fix ?? options.fixDryRun;
  if (paths) {
    // The editor's YAML parser is slow to load.
    const { fixManifests } = await import('../../plan/manifests.js');
    const fixed = await fixManifests(made, await readManifests(paths, config), !options.fix);
    made = fixed.plan;
    printExactly(fixed.diff);
  }
  showRemarks('note', made.notes);
  showRemarks('error', made.errors);
  // A dry run's standard output is for `git apply`.
  (options.fixDryRun ? printToStderr : print)(FORMATS[options.output](made, options.verbose === true));
  return exitCodeOf(made);
}
