// The first step of placement: the operating system.
import { OS_LABEL } from '../../kube/names.js';
import { isWindows } from '../../windows/target.js';
import type { Evidence } from '../needs/inability.js';
import type { Context } from '../rule.js';
import { rulesOutOs } from './constraints.js';
import { because, narrowed, preferHandler, usable, withinReach, type Candidate, type Placement } from './placement.js';

export interface OsChoice {
  readonly placement: Placement;
  /** The one OS that the pod needs. Undefined where it may run on either. */
  readonly os?: string;
}

/** A pod that cannot reach a node of another OS needs no selector. Pods of a Windows class get one all the same. */
function settleOn(os: string, source: Evidence, start: Placement, candidate: Candidate): OsChoice {
  const { scheduling } = start;
  const { specOs, target } = candidate.needs;
  if (rulesOutOs(scheduling, specOs, os)) return { placement: because('os-conflict', start) };
  const isNeeded =
    !scheduling.nodeSelector.has(OS_LABEL) &&
    ((os === 'windows' && isWindows(target)) ||
      withinReach(start, candidate).some(({ sample }) => (sample.os ?? os) !== os));
  return {
    os,
    placement: isNeeded ? narrowed(start, { part: 'os', source, operator: 'selector', values: [os] }) : start,
  };
}

/** A hint of Windows counts only if a Windows node that could run the pod would take it at present. */
function isConfirmed(
  { os, placement }: OsChoice,
  start: Placement,
  { needs }: Candidate,
  trusted: 'image' | 'tag',
): boolean {
  const hosts =
    os === undefined
      ? []
      : usable(placement).filter(({ sample }) => sample.os === os && needs.runsOnNode(sample, trusted));
  const others = usable(start).filter(({ sample }) => sample.os !== os);
  return preferHandler([...hosts, ...others], needs.handler).some(({ sample }) => sample.os === os);
}

/** Takes the strongest evidence: a class that declares its OS, then `spec.os` and manifests, then a tag, then a name. */
export function placeOs(start: Placement, candidate: Candidate, { view }: Context): OsChoice {
  const { needs } = candidate;
  const { hostOs } = needs.target;
  if (hostOs?.declared) {
    return hostOs.value === 'windows'
      ? settleOn('windows', hostOs.source, start, candidate)
      : { placement: start, os: hostOs.value };
  }

  const [os, other] = needs.systems();
  if (os === undefined) return { placement: because('os-conflict', start) };
  if (other === undefined) return settleOn(os, needs.specOs === undefined ? 'image' : 'spec.os', start, candidate);

  const isTagged = needs.images.some((image) => image.source === 'tag' && image.tag.saysWindows);
  const byTag = isTagged ? settleOn('windows', 'tag', start, candidate) : undefined;
  if (byTag?.os && (byTag.placement === start || isConfirmed(byTag, start, candidate, 'tag'))) return byTag;

  if (hostOs) {
    const byName = settleOn('windows', hostOs.source, start, candidate);
    const stands =
      !byName.os ||
      byName.placement === start ||
      view.nodes.size === 0 ||
      isConfirmed(byName, start, candidate, 'image');
    return stands ? byName : { placement: because('os-unconfirmed', start) };
  }
  if (rulesOutOs(start.scheduling, undefined, 'linux')) return { placement: start, os: 'windows' };
  return { placement: isTagged ? because('image-unconfirmed', start) : start };
}
