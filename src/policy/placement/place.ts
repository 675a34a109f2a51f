import { BUILD_LABEL, OS_LABEL } from '../../kube/names.js';
import type { NodeGroup } from '../../kube/node-index.js';
import { hasHandler } from '../../kube/node.js';
import { fits, isEmptyTerm, termAllows, withSelector, type Scheduling, type Term } from '../../kube/scheduling.js';
import { canRun } from '../../windows/compatibility.js';
import { labelOf, type Build } from '../../windows/releases.js';
import { isWindows, isolationOf, type Sourced, type Target } from '../../windows/target.js';
import { rulesOutOs, selectedBuilds } from './constraints.js';
import { hostBuild, hostLabels, mayRun } from './hosts.js';
import type { Context } from '../rule.js';

/** What placing a pod needs to know of it. */
export interface Candidate {
  readonly target: Target;
  readonly handler: string;
  /** With its class's scheduling merged in. */
  readonly scheduling: Scheduling;
  readonly specOs: string | undefined;
  readonly hostProcess: boolean;
  /** The releases that its images' tags name. */
  readonly tagBuilds: readonly Build[];
}

/** Which case applied. `explain` puts each into words. */
export type Reason =
  | 'not-windows'
  | 'has-its-node'
  | 'os-conflict'
  | 'os-unconfirmed'
  | 'host-process'
  | 'no-build'
  | 'build-selected'
  | 'tag-contradicts'
  | 'configured'
  | 'no-nodes-known'
  | 'build-unconfirmed'
  | 'isolation-unconfirmed'
  | 'none-can-run'
  | 'hyperv'
  | 'other-builds-can-run'
  | 'one-build';

export interface Exclusion {
  /** Label values for a required `NotIn`. */
  readonly builds: readonly string[];
  /** The terms that need it; undefined where the pod has no required node affinity. */
  readonly terms: readonly number[] | undefined;
}

export interface Placement {
  readonly reason: Reason;
  readonly addsOs: boolean;
  /** The label value to select. */
  readonly selects?: string;
  readonly excludes?: Exclusion;
  /** The pod's scheduling once all this is added. */
  readonly scheduling: Scheduling;
}

type Means = 'selector' | 'affinity' | 'nothing';

/** A hint must not move a pod from nodes that have its handler to nodes that lack it. */
function preferHandler(groups: readonly NodeGroup[], handler: string): readonly NodeGroup[] {
  const able = groups.filter(({ sample }) => hasHandler(sample, handler) !== false);
  return able.length > 0 ? able : groups;
}

/** The placement table in docs/placement.md. `hosts` are the available Windows nodes that the pod otherwise fits. */
function chooseMeans(
  { target, handler }: Candidate,
  { value: build, declared }: Sourced<Build>,
  hosts: readonly NodeGroup[],
  { config, view }: Context,
): [Means, Reason] {
  const { releases } = config.windows;
  const { placement } = config.pods;
  const isolation = isolationOf(target);
  const able = hosts.filter(({ sample }) => mayRun(sample, build, isolation, releases));
  const confirms = (group: NodeGroup): boolean =>
    able.includes(group) && hostBuild(group.sample, releases) !== undefined;
  const asGuest = (): boolean => hosts.some(({ sample }) => mayRun(sample, build, 'hyperv', releases));
  const cases: [Reason, Means, () => boolean][] = [
    ['configured', placement === 'exact' ? 'selector' : 'affinity', () => placement !== 'auto'],
    ['no-nodes-known', isolation === 'hyperv' ? 'affinity' : 'selector', () => view.nodes.size === 0],
    ['build-unconfirmed', 'nothing', () => !declared && !preferHandler(hosts, handler).some(confirms)],
    ['isolation-unconfirmed', 'nothing', () => able.length === 0 && !target.isolation?.declared && asGuest()],
    ['none-can-run', 'affinity', () => able.length === 0],
    ['hyperv', 'affinity', () => isolation === 'hyperv'],
    ['other-builds-can-run', 'affinity', () => able.some(({ sample }) => sample.build !== labelOf(build))],
  ];
  const [reason, means] = cases.find(([, , applies]) => applies()) ?? ['one-build', 'selector'];
  return [means, reason];
}

/** Undefined where the pod's affinity already keeps it off them all. */
function exclusionOf(builds: readonly string[], { terms }: Scheduling): Exclusion | undefined {
  const lacking = terms?.flatMap((term, index) =>
    !isEmptyTerm(term) && builds.some((build) => termAllows(term, BUILD_LABEL, build)) ? [index] : [],
  );
  return builds.length === 0 || lacking?.length === 0 ? undefined : { builds, terms: lacking };
}

function withExclusion(scheduling: Scheduling, exclusion: Exclusion): Scheduling {
  const notIn = { key: BUILD_LABEL, operator: 'NotIn', values: new Set(exclusion.builds) };
  const lacking = new Set(exclusion.terms);
  const narrow = (term: Term, index: number): Term =>
    lacking.has(index) ? { ...term, matchExpressions: [...term.matchExpressions, notIn] } : term;
  return { ...scheduling, terms: scheduling.terms?.map(narrow) ?? [{ matchExpressions: [notIn], matchFields: [] }] };
}

function placeBuild(
  candidate: Candidate,
  hosts: readonly NodeGroup[],
  base: Pick<Placement, 'addsOs' | 'scheduling'>,
  context: Context,
): Placement {
  const { target, tagBuilds } = candidate;
  const { addsOs, scheduling } = base;
  const { build } = target;
  const isolation = isolationOf(target);
  const osOnly = (reason: Reason): Placement => ({ reason, addsOs, scheduling });
  if (candidate.hostProcess) return osOnly('host-process');
  if (selectedBuilds(scheduling)) return osOnly('build-selected');
  if (!build) return osOnly('no-build');
  if (!build.declared && tagBuilds.some((tagged) => !canRun(build.value, tagged, isolation)))
    return osOnly('tag-contradicts');

  const [means, reason] = chooseMeans(candidate, build, hosts, context);
  if (means === 'nothing') return osOnly(reason);
  const { placement } = context.config.pods;
  let excludes: Exclusion | undefined;
  if (means === 'affinity' || (scheduling.terms && placement === 'auto')) {
    excludes = exclusionOf(hostLabels(build.value, isolation, false, context), scheduling);
    if (!excludes) return osOnly('build-selected');
  }
  const selects = labelOf(build.value);
  const placed: Placement =
    means === 'affinity' && excludes
      ? { reason, addsOs, excludes, scheduling: withExclusion(scheduling, excludes) }
      : { reason, addsOs, selects, scheduling: withSelector(scheduling, BUILD_LABEL, selects) };
  if (tagBuilds.length === 0 || placement !== 'auto') return placed;

  // Even a declared build gives way where it would take away every node that can run the tagged images.
  const { releases } = context.config.windows;
  const forTags = hosts.filter(({ sample }) =>
    tagBuilds.every((tagged) => mayRun(sample, tagged, isolation, releases)),
  );
  return forTags.length === 0 || forTags.some(({ sample }) => fits(placed.scheduling, sample))
    ? placed
    : osOnly('tag-contradicts');
}

export function unplaced(reason: Reason, scheduling: Scheduling): Placement {
  return { reason, addsOs: false, scheduling };
}

/** What to add to a pod that the scheduler has yet to place. */
export function place(candidate: Candidate, context: Context): Placement {
  const { target, scheduling, handler } = candidate;
  if (!isWindows(target)) return unplaced('not-windows', scheduling);
  if (rulesOutOs(scheduling, candidate.specOs, 'windows')) return unplaced('os-conflict', scheduling);

  const addsOs = !scheduling.nodeSelector.has(OS_LABEL);
  const onWindows = addsOs ? withSelector(scheduling, OS_LABEL, 'windows') : scheduling;
  const available = context.view.nodes.groups(scheduling).filter(({ sample }) => sample.available);
  const hosts = available.filter(({ sample }) => fits(onWindows, sample));
  if (addsOs && !target.hostOs?.declared && context.view.nodes.size > 0) {
    const others = available.filter(({ sample }) => sample.os !== 'windows' && fits(scheduling, sample));
    const confirmed = preferHandler([...hosts, ...others], handler).some(({ sample }) => sample.os === 'windows');
    if (!confirmed) return unplaced('os-unconfirmed', scheduling);
  }
  return placeBuild(candidate, hosts, { addsOs, scheduling: onWindows }, context);
}

export function changesPlacement({ addsOs, selects, excludes }: Placement): boolean {
  return addsOs || selects !== undefined || excludes !== undefined;
}

/** The nodeSelector entries that a placement adds. */
export function addedSelector({ addsOs, selects }: Placement): Record<string, string> {
  const added: Record<string, string> = {};
  if (addsOs) added[OS_LABEL] = 'windows';
  if (selects !== undefined) added[BUILD_LABEL] = selects;
  return added;
}
