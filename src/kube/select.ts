import { STEPS_PER_DECISION, type Budget } from './budget.js';
import type { NodeGroup } from './node-group.js';
import { isSelected, type Scheduling } from './scheduling.js';

/** What it costs to keep a group through the rest of a decision, however simple the pod is. */
const STEPS_PER_GROUP = 20;
/** A term may be copied, and may get our requirement in the patch, which must not make the pod too large to store. */
const STEPS_PER_TERM = 400;

/** The most steps that testing the pod against each of these groups can take. */
function costOf(
  { nodeSelector, terms = [], tolerations, resources }: Scheduling,
  groups: readonly NodeGroup[],
): number {
  const ofTerms = terms.reduce((sum, { byLabel, matchFields }) => sum + 1 + 2 * byLabel.size + matchFields.length, 0);
  // Each value that a term lists may have to be tried on a label that a pool leaves open.
  const ofValues = (open: ReadonlyMap<string, unknown>): number =>
    terms.reduce(
      (sum, { byLabel }) =>
        [...byLabel.values()].flat().reduce((inner, { key, values }) => inner + (open.has(key) ? values.size : 0), sum),
      0,
    );
  let steps = terms.length * STEPS_PER_TERM;
  for (const { sample } of groups) {
    if (sample.pool && steps < STEPS_PER_DECISION) steps += ofValues(sample.pool.open);
    // A nodeSelector fails at the first label that the node lacks, and a list of resources likewise.
    steps += STEPS_PER_GROUP + ofTerms + Math.min(nodeSelector.size, sample.labels.size);
    steps += sample.taints.length * (1 + tolerations.length) + (resources ? (sample.resources?.length ?? 0) : 0);
  }
  return steps;
}

/** The nodes that the pod's nodeSelector and node affinity match, whether or not it tolerates their taints. */
export function selectGroups(groups: readonly NodeGroup[], scheduling: Scheduling, budget: Budget): NodeGroup[] {
  budget.spend(costOf(scheduling, groups));
  return groups.filter(({ sample }) => isSelected(scheduling, sample));
}
