// The table of cases in docs/placement.md. The first case that applies decides what is added for the build.
import { BUILD_LABEL } from '../../kube/names.js';
import type { NodeGroup } from '../../kube/node-group.js';
import type { Node } from '../../kube/node.js';
import { runsOnNewerHosts } from '../../windows/compatibility.js';
import { labelOf } from '../../windows/releases.js';
import { isWindows, isolationOf } from '../../windows/target.js';
import type { Context } from '../rule.js';
import type { BuildNeed } from './build-need.js';
import { selectedBuilds } from './constraints.js';
import { hostBuild, mayRun } from '../needs/hosts.js';
import {
  preferHandler,
  reachable,
  usable,
  withinReach,
  type Candidate,
  type Placement,
  type Reason,
} from './placement.js';

export interface Situation extends Candidate {
  readonly need: BuildNeed;
  /** The placement so far, with the OS and the architecture. */
  readonly placement: Placement;
  readonly isWindowsOnly: boolean;
  readonly context: Context;
}

export interface BuildCase {
  readonly reason: Reason;
  readonly adds: 'selector' | 'affinity' | 'nothing';
  readonly applies: (situation: Situation) => boolean;
}

/** The need does not rule the node out. A node of unknown build may run anything. */
function allows({ need, context }: Situation, node: Node): boolean {
  const host = hostBuild(node, context.config.windows.releases);
  return host === undefined || need.runsOn(host);
}

/**
 * Whether some nodes pass the test, and the needed build rules out all of them. A node's taints, cordon and readiness
 * can change, but a pod's placement cannot. So this looks at the nodes that the pod selects, at those of them whose
 * taints it tolerates, and at those that would take it at present.
 */
function shutsOutAll(situation: Situation, test: (node: Node) => boolean): boolean {
  const { placement } = situation;
  return [placement.selected, reachable(placement), usable(placement)].some((groups) => {
    const passing = groups.filter(({ sample }) => test(sample));
    return passing.length > 0 && !passing.some(({ sample }) => allows(situation, sample));
  });
}

function shutsOutImages(situation: Situation, source: 'image' | 'tag'): boolean {
  const { need, needs, context } = situation;
  if (!need.isOfClass || context.config.pods.placement !== 'auto') return false;
  return (
    needs.images.some((image) => image.source === source) &&
    shutsOutAll(situation, (node) => needs.runsOnNode(node, source))
  );
}

/** A hint counts only if a node of a known build that could run the pod would take it at present. */
function confirmsHint(situation: Situation): boolean {
  const { need, needs, placement, context } = situation;
  return preferHandler(usable(placement), needs.handler).some(
    ({ sample }) =>
      hostBuild(sample, context.config.windows.releases) !== undefined &&
      allows(situation, sample) &&
      (need.isOfClass || needs.runsOnNode(sample, 'tag')),
  );
}

/** A node may use Hyper-V by default, so images narrow a pod only if that leaves it a node which can run them. */
function confirmsImages(situation: Situation): boolean {
  const { need, needs, placement } = situation;
  return need.strength === 'hint'
    ? confirmsHint(situation)
    : placement.selected.some(({ sample }) => needs.runsOnNode(sample, 'image'));
}

/** Process isolation is only assumed, and the pod's only nodes may be those that run it as a Hyper-V guest. */
function mayBeGuest(situation: Situation): boolean {
  const { need, needs, context } = situation;
  const { build } = need;
  if (!need.isOfClass || build === undefined || needs.target.isolation?.declared) return false;
  return shutsOutAll(situation, (node) => mayRun(node, build, 'hyperv', context.config.windows.releases));
}

/** A pod of a Windows class gets its one build in any case. Any other pod gets it only to stay off a node. */
function isUnnecessary(situation: Situation): boolean {
  const { need, needs, placement } = situation;
  if (need.isOfClass || (isWindows(needs.target) && need.build !== undefined)) return false;
  return withinReach(placement, situation).every(({ sample }) => allows(situation, sample));
}

function hasExactBuild({ need }: Situation, { sample }: NodeGroup): boolean {
  return need.build !== undefined && sample.build === labelOf(need.build);
}

/** Every known node counts here, whatever its labels, taints, cordon or readiness are, because all of those can change. */
function otherBuildCanRun(situation: Situation): boolean {
  return situation.context.view.nodes
    .groups()
    .some(
      (group) => group.sample.os === 'windows' && allows(situation, group.sample) && !hasExactBuild(situation, group),
    );
}

const isHyperV = ({ needs }: Situation): boolean => isolationOf(needs.target) === 'hyperv';
const isOneBuild = ({ need, isWindowsOnly }: Situation): boolean => need.build !== undefined && isWindowsOnly;
const setting = ({ context }: Situation): string => context.config.pods.placement;
const knowsNodes = ({ context }: Situation): boolean => context.view.nodes.size > 0;

const CASES: readonly BuildCase[] = [
  {
    reason: 'build-selected',
    adds: 'nothing',
    applies: ({ need, placement: { scheduling } }) =>
      need.isOfClass ? selectedBuilds(scheduling) !== undefined : scheduling.nodeSelector.has(BUILD_LABEL),
  },
  { reason: 'image-contradicts', adds: 'nothing', applies: (s) => shutsOutImages(s, 'image') },
  { reason: 'tag-contradicts', adds: 'nothing', applies: (s) => shutsOutImages(s, 'tag') },
  { reason: 'runs-everywhere', adds: 'nothing', applies: isUnnecessary },
  { reason: 'image-unconfirmed', adds: 'nothing', applies: (s) => !s.need.isOfClass && !confirmsImages(s) },
  {
    reason: 'configured',
    adds: 'selector',
    applies: (s) =>
      setting(s) === 'exact' &&
      isOneBuild(s) &&
      !isHyperV(s) &&
      (s.need.isOfClass || s.placement.selected.some((group) => hasExactBuild(s, group))),
  },
  { reason: 'configured', adds: 'affinity', applies: (s) => setting(s) !== 'auto' },
  {
    reason: 'build-unconfirmed',
    adds: 'nothing',
    applies: (s) => s.need.strength === 'hint' && knowsNodes(s) && !confirmsHint(s),
  },
  { reason: 'isolation-unconfirmed', adds: 'nothing', applies: mayBeGuest },
  { reason: 'hyperv', adds: 'affinity', applies: isHyperV },
  { reason: 'several-builds', adds: 'affinity', applies: (s) => !isOneBuild(s) },
  { reason: 'gated', adds: 'affinity', applies: ({ isGated, need }) => isGated && runsOnNewerHosts(need.build ?? 0) },
  { reason: 'no-nodes-known', adds: 'selector', applies: (s) => !knowsNodes(s) },
  {
    reason: 'none-can-run',
    adds: 'affinity',
    applies: (s) => !s.placement.selected.some(({ sample }) => allows(s, sample)),
  },
  { reason: 'other-builds-can-run', adds: 'affinity', applies: otherBuildCanRun },
];

const OTHERWISE: BuildCase = { reason: 'one-build', adds: 'selector', applies: () => true };

export function buildCaseOf(situation: Situation): BuildCase {
  return CASES.find(({ applies }) => applies(situation)) ?? OTHERWISE;
}
