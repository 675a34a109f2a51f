// Makes a plan from objects, with given facts in place of a registry.
import { State } from '#dist/gather/cluster/state.js';
import { Workloads } from '#dist/gather/cluster/workloads.js';
import { parseManifests } from '#dist/manifests/read.js';
import { parseChange } from '#dist/plan/change.js';
import { applyChange } from '#dist/plan/fleet.js';
import { observeAll } from '#dist/plan/plan.js';
import { planWorkload } from '#dist/plan/workload.js';
import { contextOf } from './judge.js';
import { list } from './objects.js';

export async function planOf(flags, objects, setting = {}) {
  const context = contextOf({ state: objects, ...setting });
  const { config } = context;
  const input = { manifests: [], errors: [], notes: [], declared: config };
  const { manifests } = parseManifests(JSON.stringify(list(objects)), 'state.json', input);
  const fleet = applyChange(parseChange(flags, config.windows.releases), context);
  const observed = await observeAll(new Workloads(new State(manifests, undefined, config), {}, []), fleet);
  const workloads = observed.map((workload) => planWorkload(workload, fleet, setting.images && new Map()));
  return { fleet, workloads, notes: [], errors: [] };
}
