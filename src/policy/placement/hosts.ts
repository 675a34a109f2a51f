// Which Windows nodes can run which build.
import type { Node } from '../../kube/node.js';
import { listed } from '../../text/quote.js';
import { canRun, type Isolation } from '../../windows/compatibility.js';
import { labelOf, type Build, type Releases } from '../../windows/releases.js';
import type { Context } from '../rule.js';

/** A node's label may be missing, or set by hand to any spelling. */
export function hostBuild(node: Node, releases: Releases): Build | undefined {
  return node.build === undefined ? undefined : releases.parse(node.build);
}

/** A node of unknown build may run anything. */
export function mayRun(node: Node, build: Build, isolation: Isolation, releases: Releases): boolean {
  const host = hostBuild(node, releases);
  return host === undefined || canRun(host, build, isolation);
}

/** The label values, from the table and from live nodes, of hosts that can or cannot run this build. */
export function hostLabels(build: Build, isolation: Isolation, able: boolean, { config, view }: Context): string[] {
  const { releases } = config.windows;
  const labels = new Set(releases.builds.filter((host) => canRun(host, build, isolation) === able).map(labelOf));
  for (const { sample } of view.nodes.groups()) {
    const host = hostBuild(sample, releases);
    if (host !== undefined && canRun(host, build, isolation) === able) labels.add(sample.build ?? '');
  }
  return [...labels].sort();
}

/** The builds of the known Windows nodes. */
export function existingBuilds({ view }: Context): string[] {
  return [...new Set(view.nodes.groups().flatMap(({ sample }) => sample.build ?? []))].sort();
}

export function describeExisting(context: Context): string {
  const builds = existingBuilds(context);
  return builds.length > 0 ? `nodes have ${listed(builds, 4)}` : 'no node has a Windows build';
}
