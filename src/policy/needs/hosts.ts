// The known nodes and the templates of the known node pools, which count as nodes.
import { picksNarrower } from '../../images/architecture.js';
import { ARCH_LABEL } from '../../kube/names.js';
import type { NodeGroup } from '../../kube/node-group.js';
import { NodeIndex } from '../../kube/node-index.js';
import type { Node } from '../../kube/node.js';
import type { Scheduling } from '../../kube/scheduling.js';
import { listed } from '../../text/quote.js';
import { labelOf, type Build, type Releases } from '../../windows/releases.js';
import type { Context } from '../rule.js';

/** A node's platform, or part of one. An undefined part may be anything. */
export interface Host {
  readonly os?: string | undefined;
  readonly architecture?: string | undefined;
  readonly build?: Build | undefined;
  readonly picksNarrower?: boolean | undefined;
}

/** A node's label may be missing, or set by hand to any spelling. */
export function hostBuild(node: Node, releases: Releases): Build | undefined {
  return node.build === undefined ? undefined : releases.ofNodeLabel(node.build);
}

export function hostOf(node: Node, releases: Releases): Host {
  return {
    os: node.os,
    architecture: node.labels.get(ARCH_LABEL),
    build: hostBuild(node, releases),
    picksNarrower: picksNarrower(node.runtime),
  };
}

const indexes = new WeakMap<readonly Node[], NodeIndex>();

function indexOf(templates: readonly Node[]): NodeIndex {
  let index = indexes.get(templates);
  if (!index) {
    indexes.set(templates, (index = new NodeIndex()));
    // A pod can name a node but not a template, so each is filed under what cannot be a name.
    for (const [place, template] of templates.entries()) index.set(`/${place}`, template);
  }
  return index;
}

/** Every node and template, in groups that are alike in all that `scheduling` reads. */
export function knownGroups({ view, config }: Context, scheduling?: Scheduling): readonly NodeGroup[] {
  let groups = view.nodes.groups(scheduling);
  if (view.nodePools?.length) groups = groups.concat(indexOf(view.nodePools).groups(scheduling));
  if (config.nodePools?.length) groups = groups.concat(indexOf(config.nodePools).groups(scheduling));
  return groups;
}

/** The builds of the known Windows nodes and pools. */
export function existingBuilds(context: Context): string[] {
  return [...new Set(knownGroups(context).flatMap(({ sample }) => sample.build ?? []))].sort();
}

/** The values of the build label that name a build: those of the releases, and those of the known nodes and pools. */
export function buildLabels(context: Context): string[] {
  const { releases } = context.config.windows;
  const labels = releases.builds.map(labelOf);
  for (const { sample } of knownGroups(context)) {
    const { build } = sample;
    if (build !== undefined && !labels.includes(build) && releases.ofNodeLabel(build) !== undefined) labels.push(build);
  }
  return labels.sort();
}

export function describeExisting(context: Context): string {
  const builds = existingBuilds(context);
  return builds.length > 0 ? `nodes have ${listed(builds, 4)}` : 'no node has a Windows build';
}
