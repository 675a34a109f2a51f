// A claim is one piece of evidence with the nodes that it admits. This file lists a pod's claims, strongest first.
import { ARCH_LABEL, BUILD_LABEL, OS_LABEL } from '../../kube/names.js';
import type { NodeGroup } from '../../kube/node-group.js';
import type { Node } from '../../kube/node.js';
import { canRun } from '../../windows/compatibility.js';
import { labelOf, type Build } from '../../windows/releases.js';
import { isWindows, isolationOf } from '../../windows/target.js';
import type { Evidence, KnownImage } from '../needs/inability.js';
import type { Needs } from '../needs/needs.js';
import type { Context } from '../rule.js';

/** The node labels that claims constrain. */
export const PARTS = { os: OS_LABEL, architecture: ARCH_LABEL, build: BUILD_LABEL } as const;

export type Part = keyof typeof PARTS;

export interface Addition {
  readonly part: Part;
  readonly source: Evidence;
  /** A `selector` is an entry of the nodeSelector, and has one value. The others go into the required node affinity. */
  readonly operator: 'selector' | 'In' | 'NotIn';
  readonly values: readonly string[];
}

export interface Claim {
  readonly part: Part;
  readonly source: Evidence;
  /** What the narrowed pod must still have: nothing, a node that it reaches, or one that would take it at present. */
  readonly witness: 'none' | 'reached' | 'present';
  /** Whether it admits the nodes that have this value of the part's label. */
  readonly admits: (value: string) => boolean;
  /** The value that a nodeSelector would give for it, if there is one. */
  readonly value: string | undefined;
  /** It is written even if the pod reaches no node that it does not admit. */
  readonly insists: boolean;
  /** How a build must be written, whatever the nodes are. */
  readonly form?: 'selector' | 'affinity' | undefined;
}

export function isOfClass({ source }: Pick<Claim, 'source'>): boolean {
  return source !== 'image' && source !== 'tag' && source !== 'spec.os' && source !== 'label';
}

export function valueOn(node: Node, part: Part): string | undefined {
  return part === 'architecture' ? node.labels.get(ARCH_LABEL) : node[part];
}

/** A node that lacks the label may run anything. */
export function admitsNode({ part, admits }: Claim, node: Node): boolean {
  const value = valueOn(node, part);
  return value === undefined || admits(value);
}

function osClaim(os: string | undefined, source: Evidence, witness: Claim['witness'], insists: boolean): Claim {
  return { part: 'os', source, witness, admits: (value) => value === os, value: os, insists };
}

function onBuild(runsOn: (host: Build) => boolean, { config }: Context): Claim['admits'] {
  return (label) => {
    const host = config.windows.releases.ofNodeLabel(label);
    return host === undefined || runsOn(host);
  };
}

function classBuildClaim({ target, hostProcess }: Needs, witness: Claim['witness'], context: Context): Claim[] {
  if (!target.build || hostProcess) return [];
  const { value: build, source } = target.build;
  const admits = onBuild((host) => canRun(host, build, isolationOf(target)), context);
  return [{ part: 'build', source, witness, admits, value: labelOf(build), insists: true }];
}

/** What the manifests say of the build, and with `tag` what the tags say too. */
function imageBuildClaim(needs: Needs, source: KnownImage['source'], isForced: boolean, context: Context): Claim[] {
  const { builds } = context.config.windows.releases;
  const able = needs.ableBuilds(source);
  const runsOn = (build: Build): boolean =>
    builds.includes(build) ? able.includes(build) : needs.runsOn({ os: 'windows', build }, source);
  if (able.length === builds.length) return [];
  const [oldest] = able;
  const isSingle =
    oldest !== undefined &&
    builds.every((host) => able.includes(host) === canRun(host, oldest, isolationOf(needs.target)));
  return [
    {
      part: 'build',
      source,
      witness: source === 'tag' ? 'present' : isForced ? 'none' : 'reached',
      admits: onBuild(runsOn, context),
      value: isSingle ? labelOf(oldest) : undefined,
      insists: isForced || (isSingle && isWindows(needs.target)),
      form: isForced ? 'affinity' : undefined,
    },
  ];
}

/** An old runtime runs more than its architecture implies, so an architecture also counts if such a node has it. */
function architectureClaim(
  needs: Needs,
  os: string | undefined,
  reached: readonly NodeGroup[],
  isForced: boolean,
): Claim {
  const admits = (architecture: string): boolean =>
    needs.runsOn({ os, architecture }, 'image') ||
    reached.some(({ sample }) => sample.labels.get(ARCH_LABEL) === architecture && needs.runsOnNode(sample, 'image'));
  const witness = isForced ? 'none' : 'reached';
  return { part: 'architecture', source: 'image', witness, admits, value: undefined, insists: isForced };
}

/** What the images had added in an earlier placement stands in for those that are now unread. */
function earlierClaim({ part, source, operator, values }: Addition): Claim {
  const isSelector = operator === 'selector';
  return {
    part,
    source,
    witness: 'reached',
    admits: (value) => values.includes(value) === (operator !== 'NotIn'),
    value: isSelector ? values[0] : undefined,
    insists: true,
    form: isSelector ? 'selector' : 'affinity',
  };
}

/** What `claimsOf` needs to know besides the pod's needs. */
export interface Standing {
  /** The one OS that the pod's own selector and affinity leave it, if they leave only one. */
  readonly os: string | undefined;
  readonly reached: () => readonly NodeGroup[];
  /** What an earlier placement had added to the pod. */
  readonly earlier: readonly Addition[];
  readonly knowsNodes: boolean;
}

export function claimsOf(needs: Needs, standing: Standing, context: Context): Claim[] {
  const { pods } = context.config;
  const { hostOs, build } = needs.target;
  const hasManifests = needs.images.some(({ source }) => source === 'image');
  const isForced = hasManifests && pods.narrow === 'always';
  // A pod of a Windows class gets the selector in any case, since EKS gives it no address otherwise.
  const isOfWindows = (os: string | undefined): boolean => os === 'windows' && isWindows(needs.target);
  const claims: Claim[] = [];

  const systems = hostOs?.declared ? [hostOs.value] : needs.systems();
  if (systems.length < 2) {
    const source = hostOs?.declared ? hostOs.source : (needs.askedOs[0]?.source ?? 'image');
    claims.push(osClaim(systems[0], source, 'none', isForced || isOfWindows(systems[0])));
  }
  const os = systems.length < 2 ? systems[0] : standing.os;
  const mayBeWindows = (os ?? 'windows') === 'windows';
  if (build?.declared) claims.push(...classBuildClaim(needs, 'none', context));

  if (needs.unread.length > 0)
    claims.push(...standing.earlier.filter(({ source }) => source === 'image').map(earlierClaim));
  if (hasManifests) claims.push(architectureClaim(needs, os, standing.reached(), isForced));
  if (hasManifests && mayBeWindows) claims.push(...imageBuildClaim(needs, 'image', isForced, context));

  const tagged = needs.images.filter((image) => image.source === 'tag');
  // A registry that is slow today may say tomorrow that the image is for Linux.
  if (tagged.some(({ tag, container }) => tag.saysWindows && !context.unreadImages?.includes(container.image)))
    claims.push(osClaim('windows', 'tag', 'present', isOfWindows('windows')));
  // Where a tag contradicts a declared build, one of the two is wrong, and nothing shows which.
  if (tagged.length > 0 && mayBeWindows && !build?.declared)
    claims.push(...imageBuildClaim(needs, 'tag', false, context));

  const ofName = standing.knowsNodes ? 'present' : 'none';
  if (hostOs && !hostOs.declared) claims.push(osClaim('windows', hostOs.source, ofName, true));
  if (build && !build.declared)
    claims.push(...classBuildClaim(needs, pods.placement === 'auto' ? ofName : 'none', context));
  return claims;
}
