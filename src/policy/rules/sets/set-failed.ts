import { counted, listed, quote } from '../../../text/quote.js';
import type { Context, Fault, Rule } from '../../rule.js';
import { IMAGES_PATH } from '../../subjects/openshift.js';
import { failuresOf, type PullSubject } from '../../subjects/set-pulls.js';

/** What the daemon's errors say, and the fix for each. The first match applies. */
const FIXES: readonly (readonly [RegExp, string])[] = [
  [/no space left|storage available is less|OutOfDisk/i, 'Pin less, or enlarge the disks'],
  [/unauthorized|authentication required|denied/i, "Add a login for that registry to the cluster's pull secret"],
  [/manifest unknown|name unknown/i, 'Push the image to the registry or its mirror, or remove it from the set'],
  [/reporting NotReady/, 'The pull starts again when the node is Ready'],
];
const GENERAL_FIX = 'Run `runtimefit check --registry` on the set to find the cause';

/** A node writes its one error under every set that it has not finished, so the image may be in another set. */
function faultOf(error: string, nodes: readonly string[], { set }: PullSubject, { view }: Context): Fault {
  const isNamed = (image: string): boolean => error.includes(image);
  const index = set.images?.findIndex(isNamed) ?? -1;
  const other = index < 0 && [...(view.imageSets?.values() ?? [])].find(({ images }) => images?.some(isNamed));
  const fix = other
    ? `That image is in the set ${quote(other.name)}, which holds this one up. Fix that set`
    : (FIXES.find(([pattern]) => pattern.test(error))?.[1] ?? GENERAL_FIX);
  return {
    path: index < 0 ? IMAGES_PATH : [...IMAGES_PATH, index, 'name'],
    value: error,
    message: `${counted(nodes.length, 'node')} (${listed(nodes, 2)}) failed to pull the set: ${quote(error)}. ${fix}`,
  };
}

export const setFailed: Rule<PullSubject> = {
  id: 'set-failed',
  defaultAction: 'warn',
  summary: 'Nodes or their pool report that pulling the set failed. Only audit and explain run this rule.',
  *check(subject, context) {
    const failures = failuresOf(subject.pulls);
    for (const [error, nodes] of failures) yield faultOf(error, nodes, subject, context);
    // A pool's condition names no set, so it counts only where the nodes' own reports do not account for it.
    const isPulled = subject.pulls.length > 0 && subject.pulls.every(({ state }) => state === 'pulled');
    if (failures.size > 0 || subject.hasDegradedNode || isPulled) return;
    for (const [name, progress] of subject.pools) {
      if (progress?.degraded === undefined) continue;
      const message = `the pool ${quote(name)} reports a failure with one of its sets: ${quote(progress.degraded)}. ${GENERAL_FIX}`;
      yield { path: IMAGES_PATH, value: name, message };
    }
  },
};
