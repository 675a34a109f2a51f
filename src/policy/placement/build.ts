// The last step of placement: the Windows build.
import { BUILD_LABEL } from '../../kube/names.js';
import { termAllows } from '../../kube/scheduling.js';
import { labelOf } from '../../windows/releases.js';
import type { Context } from '../rule.js';
import { buildCaseOf, type Situation } from './build-cases.js';
import { classNeed, imageNeed, type BuildNeed } from './build-need.js';
import { liveTerms } from './constraints.js';
import { hostLabels } from '../needs/hosts.js';
import { because, narrowed, type Candidate, type Placement } from './placement.js';

function placeBy(situation: Situation): Placement {
  const { need, placement, context } = situation;
  const { source, build, runsOn } = need;
  const { reason, adds } = buildCaseOf(situation);
  if (adds === 'nothing') return because(reason, placement);

  const { terms } = placement.scheduling;
  const isNeedless = (unable: readonly string[]): boolean =>
    terms === undefined
      ? unable.length === 0
      : !liveTerms(placement.scheduling).some((term) => unable.some((label) => termAllows(term, BUILD_LABEL, label)));
  const checksAffinity = adds === 'affinity' || (terms !== undefined && reason !== 'configured');
  const unable = checksAffinity ? hostLabels((host) => !runsOn(host), context) : [];
  if (checksAffinity && isNeedless(unable)) return because('build-selected', placement);

  const isSelector = adds === 'selector' && build !== undefined;
  return because(
    reason,
    narrowed(placement, {
      part: 'build',
      source,
      operator: isSelector ? 'selector' : 'NotIn',
      values: isSelector ? [labelOf(build)] : unable,
    }),
  );
}

/**
 * The class's build stands where it can. Where it cannot, the images decide. Their tags count too, except against a
 * class that declares its build: one of the two is wrong, and nothing shows which.
 */
function* buildNeeds(
  { needs }: Candidate,
  isWindowsOnly: boolean,
  { config }: Context,
): Generator<BuildNeed | undefined> {
  if (isWindowsOnly) yield classNeed(needs);
  if (!needs.target.build?.declared) yield imageNeed(needs, 'tag', config.windows.releases);
  yield imageNeed(needs, 'image', config.windows.releases);
}

/** Undefined where nothing says which builds the pod needs. */
export function placeBuild(
  placement: Placement,
  candidate: Candidate,
  isWindowsOnly: boolean,
  context: Context,
): Placement | undefined {
  const { needs, isGated } = candidate;
  let first: Placement | undefined;
  for (const need of buildNeeds(candidate, isWindowsOnly, context)) {
    if (!need) continue;
    const placed = placeBy({ needs, isGated, need, placement, isWindowsOnly, context });
    if (placed.additions.length > placement.additions.length) return placed;
    first ??= placed;
  }
  return first;
}
