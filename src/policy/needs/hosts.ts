// The Windows builds of the known nodes.
import type { Node } from '../../kube/node.js';
import { listed } from '../../text/quote.js';
import { canRun, type Isolation } from '../../windows/compatibility.js';
import { labelOf, type Build, type Releases } from '../../windows/releases.js';
import type { Context } from '../rule.js';

/** A node's label may be missing, or set by hand to any spelling. */
export function hostBuild(node: Node, releases: Releases): Build | undefined {
  return node.build === undefined ? undefined : releases.ofNodeLabel(node.build);
}

/** A node whose build is unknown is assumed to run every build. */
export function mayRun(node: Node, build: Build, isolation: Isolation, releases: Releases): boolean {
  const host = hostBuild(node, releases);
  return host === undefined || canRun(host, build, isolation);
}

/** The values of the build label, among those of the releases and of the known nodes, whose builds pass a test. */
export function hostLabels(test: (host: Build) => boolean, { config, view }: Context): string[] {
  const { releases } = config.windows;
  const labels = new Set(releases.builds.filter(test).map(labelOf));
  for (const { sample } of view.nodes.groups()) {
    const host = hostBuild(sample, releases);
    if (host !== undefined && test(host)) labels.add(sample.build ?? '');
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
