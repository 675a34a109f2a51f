// The filter that keeps or drops each of a pod's claims, and says why.
import type { NodeGroup } from '../../kube/node-group.js';
import { hasHandler, isCertain, type Node } from '../../kube/node.js';
import { allowsLabel, isAccepted, type Scheduling } from '../../kube/scheduling.js';
import { canRun } from '../../windows/compatibility.js';
import { hostBuild, knownGroups } from '../needs/hosts.js';
import type { Needs } from '../needs/needs.js';
import type { Context } from '../rule.js';
import { PARTS, admitsNode, claimsOf, isOfClass, valueOn, type Addition, type Claim, type Part } from './claims.js';
import { rulesOutOs, selectsBuilds } from './constraints.js';
import {
  narrowed,
  reachable,
  unplaced,
  usable,
  isUsable,
  type Placement,
  type Reason,
  type Selection,
  type Verdict,
} from './placement.js';
import { valuesOf, write, type Writing } from './write.js';

/** What placing needs to know of a pod. */
export interface Candidate {
  readonly needs: Needs;
  readonly isGated: boolean;
  /** What an earlier placement had added to the pod. */
  readonly earlier?: readonly Addition[] | undefined;
  /** That placement also excluded nodes for good, which may hide the nodes that made its additions necessary. */
  readonly hasExclusions?: boolean | undefined;
}

const ORDER: readonly Part[] = ['os', 'architecture', 'build'];

/** The nodes that a pod may come to reach. A gated pod can still be given tolerations, so no taint holds it back. */
function withinReach({ scheduling, selected }: Selection, { isGated }: Candidate): readonly NodeGroup[] {
  return isGated ? selected : selected.filter(({ sample }) => isAccepted(scheduling, sample));
}

function onlyOs(scheduling: Scheduling): string | undefined {
  if (scheduling.nodeSelector.size === 0 && !scheduling.terms) return undefined;
  return rulesOutOs(scheduling, undefined, 'linux')
    ? 'windows'
    : rulesOutOs(scheduling, undefined, 'windows') && 'linux';
}

/** Writes the claims, one addition for each part. */
function placeBy(claims: readonly Claim[], from: Placement, writing: Writing): Placement {
  let placement = from;
  for (const part of ORDER) {
    const ofPart = claims.filter((claim) => claim.part === part);
    const last = ofPart.at(-1);
    if (last) placement = narrowed(placement, write(ofPart, last, placement, writing));
  }
  return placement;
}

/** Why the claim cannot apply to this pod, whatever the nodes are. `os` is the OS that is settled so far. */
function conflictOf(claim: Claim, own: Scheduling, { needs, os, context }: Writing): Reason | undefined {
  const { part, value, admits } = claim;
  if (part === 'os') {
    const isAsked = needs.askedOs.every((asked) => asked.value === value);
    if (value === undefined || !isAsked || rulesOutOs(own, undefined, value)) return 'ruled-out';
    return (os ?? value) === value ? undefined : 'overruled';
  }
  if (part === 'build' && isOfClass(claim)) {
    if (os !== 'windows' || needs.overruling) return 'overruled';
    return selectsBuilds(own) ? 'chosen' : undefined;
  }
  if (part === 'build' && own.nodeSelector.has(PARTS.build)) return 'chosen';
  if (part === 'build' && (os ?? 'windows') !== 'windows') return 'overruled';
  // A claim that needs a witness finds none among the nodes that the pod has ruled out.
  const isOpen = (candidate: string): boolean => admits(candidate) && allowsLabel(own, PARTS[part], candidate);
  return claim.witness !== 'none' || valuesOf(part, context).some(isOpen) ? undefined : 'ruled-out';
}

/** The pod needs nothing more to stay among the nodes that the claim admits. */
function isMet(claim: Claim, placement: Placement, candidate: Candidate, { os, setting, context }: Writing): boolean {
  const { part, admits } = claim;
  const { scheduling } = placement;
  const selected = scheduling.nodeSelector.get(PARTS[part]);
  if (selected !== undefined) return admits(selected);
  // A class's name may suggest Windows in vain, and its pods then need no build.
  const isWanted = claim.insists && (part !== 'build' || os === 'windows' || claim.form !== undefined);
  const insists = isWanted || (candidate.hasExclusions && candidate.earlier?.some((old) => old.part === part));
  if (!insists && withinReach(placement, candidate).every(({ sample }) => admitsNode(claim, sample))) return true;
  if (part === 'os' || (part === 'build' && !scheduling.terms)) return false;
  if (setting === 'exact' && isOfClass(claim)) return false;
  return valuesOf(part, context).every((value) => admits(value) || !allowsLabel(scheduling, PARTS[part], value));
}

/**
 * Whether some nodes pass the test, and the claim admits none of them. A node's taints, cordon and readiness can change,
 * but a pod's placement cannot. So this looks at the nodes that the pod selects, at those that it reaches, and at those
 * that would take it at present.
 */
function shutsOutAll(claim: Claim, before: Selection, test: (node: Node) => boolean): boolean {
  if (!before.selected.some(({ sample }) => !admitsNode(claim, sample) && test(sample))) return false;
  return [before.selected, reachable(before), usable(before)].some((groups) => {
    const passing = groups.filter(({ sample }) => isCertain(sample) && test(sample));
    return passing.length > 0 && !passing.some(({ sample }) => admitsNode(claim, sample));
  });
}

function hasWitness(claim: Claim, before: Selection, after: Selection, needs: Needs): boolean {
  const { part, source, witness } = claim;
  if (witness === 'none') return true;
  // A class's build has already given way to the images where it must.
  const isOfImages = part !== 'build' || !isOfClass(claim);
  const runs = ({ sample }: NodeGroup): boolean =>
    !isOfImages || needs.runsOnNode(sample, source === 'tag' ? 'tag' : 'image');
  if (witness === 'reached') return reachable(after).some(runs);
  const isWitness = (group: NodeGroup): boolean =>
    isUsable(after.scheduling, group.sample) && valueOn(group.sample, part) !== undefined && runs(group);
  // A hint must not take a pod from the nodes that may have its handler, and leave it those that lack it.
  const lacks = ({ sample }: NodeGroup): boolean => hasHandler(sample, needs.handler) === false;
  if (after.selected.some((group) => isWitness(group) && !lacks(group))) return true;
  return after.selected.some(isWitness) && usable(before).every(lacks);
}

/** Why narrowing the pod from `before` to `after` might leave it without a node that runs it. */
function doubtOf(claim: Claim, before: Selection, after: Selection, writing: Writing): Reason | undefined {
  const { needs, setting, context } = writing;
  const { build, isolation } = needs.target;
  const mayGiveWay = build && claim.part === 'build' && isOfClass(claim) && setting === 'auto';
  const strands = (trusted: 'image' | 'tag'): boolean =>
    needs.images.some(({ source }) => source === trusted) &&
    shutsOutAll(claim, before, (node) => needs.runsOnNode(node, trusted));
  if (mayGiveWay && (strands('image') || strands('tag'))) return 'strands-images';
  if (!hasWitness(claim, before, after, needs)) return 'no-witness';
  if (!mayGiveWay || isolation?.declared) return undefined;
  // Process isolation is only assumed, and the pod's only nodes may be those that run it as a Hyper-V guest.
  const runsGuest = (node: Node): boolean =>
    canRun(hostBuild(node, context.config.windows.releases) ?? build.value, build.value, 'hyperv');
  return shutsOutAll(claim, before, runsGuest) ? 'may-be-guest' : undefined;
}

function writingOf({ needs, isGated }: Candidate, os: string | undefined, context: Context): Writing {
  return { needs, isGated, os, setting: context.config.pods.placement, context };
}

/** Adds to `start` the least that keeps a pod off the nodes that cannot run it: an OS, an architecture and a build. */
export function place(start: Selection, candidate: Candidate, context: Context): Placement {
  const { needs, earlier = [] } = candidate;
  let writing = writingOf(candidate, onlyOs(start.scheduling), context);
  const knowsNodes = start.selected.length > 0 || knownGroups(context).length > 0;
  const standing = { os: writing.os, reached: () => withinReach(start, candidate), earlier, knowsNodes };
  const verdicts: Verdict[] = [];
  let narrowing: Claim[] = [];
  const open = unplaced(start, verdicts);
  let placement = open;
  for (const claim of claimsOf(needs, standing, context)) {
    let reason = conflictOf(claim, start.scheduling, writing);
    const ifKept = claim.part === 'os' ? writingOf(candidate, claim.value, context) : writing;
    if (!reason && isMet(claim, placement, candidate, writing)) reason = 'met';
    if (!reason) {
      const claims = [...narrowing, claim];
      // What is written for a part depends on the parts before it, so only a claim about a later part leaves them as they are.
      const position = ORDER.indexOf(claim.part);
      const isLast = narrowing.every(({ part }) => ORDER.indexOf(part) < position);
      const next = isLast
        ? narrowed(placement, write([claim], claim, placement, ifKept))
        : placeBy(claims, open, ifKept);
      reason = doubtOf(claim, placement, next, writing) ?? 'narrows';
      if (reason === 'narrows') {
        narrowing = claims;
        placement = next;
      }
    }
    verdicts.push({ claim, reason });
    if (reason === 'narrows' || reason === 'met') writing = ifKept;
    // A pod that rules out the OS that it is certain to need runs nowhere, so nothing else is worth adding.
    else if (claim.part === 'os' && claim.witness === 'none' && reason === 'ruled-out') break;
  }
  return placement;
}

/** The same placement for a manifest. A file outlives today's nodes, so it leaves the pod every build that can run it. */
export function forManifest(placement: Placement, start: Selection, candidate: Candidate, context: Context): Placement {
  if (context.config.pods.placement !== 'auto') return placement;
  const { verdicts } = placement;
  const claims = verdicts.filter(({ reason }) => reason === 'narrows').map(({ claim }) => claim);
  return placeBy(claims, unplaced(start, verdicts), {
    ...writingOf(candidate, undefined, context),
    setting: 'compatible',
  });
}
