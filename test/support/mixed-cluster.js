// Nodes of five platforms, and images whose names and tags say nothing that runtimefit could use.
import { ARCH, BUILDS, node } from './objects.js';
import { until } from './process.js';
import { LINUX, windows } from './registry.js';

/** The platform of each node, by the node's name. */
export const PLATFORMS = {
  'linux-amd64': LINUX,
  'linux-arm64': { os: 'linux', architecture: 'arm64' },
  'windows-2019': windows(`${BUILDS[2019]}.6893`),
  'windows-2022': windows(`${BUILDS[2022]}.3207`),
  'windows-2025': windows(`${BUILDS[2025]}.3194`),
};

export const MIXED_NODES = Object.entries(PLATFORMS).map(([name, { os, architecture }]) =>
  node(name, os === 'linux' ? os : name.slice(-4), { labels: { [ARCH]: architecture } }),
);

/** The nodes that each application has an image for. */
export const BUILT_FOR = {
  api: ['linux-amd64', 'linux-arm64'],
  search: ['linux-amd64'],
  billing: ['windows-2019'],
  storefront: ['windows-2022'],
  agent: Object.keys(PLATFORMS),
};

/** Pushes one platform as a single manifest and several as an index, as `docker push` and `docker buildx` do. */
export function pushFor(registry, name, nodeNames) {
  const platforms = nodeNames.map((nodeName) => PLATFORMS[nodeName]);
  return platforms.length === 1 ? registry.pushImage(name, platforms[0]) : registry.pushIndex(name, platforms);
}

/** Pushes each application as shop/NAME:1.4. */
export async function pushShop(registry) {
  for (const [name, nodeNames] of Object.entries(BUILT_FOR)) await pushFor(registry, `shop/${name}:1.4`, nodeNames);
}

/** Waits until the scheduler has bound `count` pods of an application, and returns the name of each one's node. */
export function boundNodes(plane, namespace, app, count) {
  return until(`the pods of ${app}`, async () => {
    const query = `labelSelector=app=${app}&fieldSelector=spec.nodeName!=`;
    const { items } = (await plane.api(`/api/v1/namespaces/${namespace}/pods?${query}`)).json;
    return items.length === count && items.map(({ spec }) => spec.nodeName);
  });
}
