// Forty workloads on Linux, 2019 and 2022 nodes, with what retiring 2019 and adding 2025 should do to each.
import { BUILD, BUILDS, HYPERV, OS, PROCESS, affinity, node, runtimeClass, workload } from './objects.js';
import { LINUX, windows } from './registry.js';

const TAINT = { key: 'os', value: 'windows', effect: 'NoSchedule' };
const HOSTNAME = 'kubernetes.io/hostname';
const SKU = 'kubernetes.azure.com/os-sku';

/** The systems that each image is built for. The registry does not have `absent`. */
export const IMAGES = {
  linux: ['linux'],
  only2019: [2019],
  only2022: [2022],
  both: [2019, 2022],
  skips2022: [2019, 2025],
  everywhere: ['linux', 2019, 2022],
  linuxOr2019: ['linux', 2019],
};

/** `images` maps a name in the repository `shop`, with or without a tag, to the systems that it is built for. */
export async function pushImages(registry, images) {
  for (const [name, systems] of Object.entries(images)) {
    const platforms = systems.map((system) => (system === 'linux' ? LINUX : windows(`${BUILDS[system]}.1`)));
    const reference = `shop/${name.toLowerCase()}${name.includes(':') ? '' : ':1'}`;
    await (platforms.length > 1
      ? registry.pushIndex(reference, platforms)
      : registry.pushImage(reference, platforms[0]));
  }
}

/** A node's name begins with its system. The first Windows node of each version is in the pool `front`. */
export function nodesOf(release) {
  return ['front', 'back'].map((pool) =>
    release === 'linux'
      ? node(`linux-${pool}`)
      : node(`${release}-${pool}`, release, { taints: [TAINT], labels: { pool, [SKU]: `Windows${release}` } }),
  );
}

const tolerations = [TAINT];
const on = (release) => ({ [OS]: 'windows', [BUILD]: BUILDS[release] });

export const CLASSES = [
  runtimeClass('windows-2019', PROCESS, { nodeSelector: on(2019), tolerations }),
  runtimeClass('windows-2022', PROCESS, { nodeSelector: on(2022), tolerations }),
  runtimeClass('any-windows', PROCESS, { nodeSelector: { [OS]: 'windows' }, tolerations }),
  runtimeClass('guest', HYPERV, { nodeSelector: { [OS]: 'windows' }, tolerations }),
  runtimeClass('guest-on-old-hosts', `${HYPERV}-17763`, { nodeSelector: on(2019), tolerations }),
  runtimeClass('gvisor', 'runsc', { nodeSelector: { [OS]: 'linux' } }),
];

const selecting = (labels) => ({ nodeSelector: { [OS]: 'windows', ...labels }, tolerations });
const requiring = (...terms) => ({ ...selecting(), affinity: affinity(...terms) });
const ofClass = (runtimeClassName) => ({ runtimeClassName });
const HOST_PROCESS = { hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } };

/** The verdict, the kind, the name, the images (the first of two is an init container) and the rest of the pod. */
export const FLEET = [
  ['stays', 'Deployment', 'api', ['linux'], {}],
  ['stays', 'Deployment', 'proxy', ['everywhere'], { nodeSelector: { [OS]: 'linux' } }],
  ['stays', 'Deployment', 'private', ['absent'], {}],
  ['stays', 'Deployment', 'sandboxed', ['linux'], ofClass('gvisor')],
  ['stays', 'DaemonSet', 'linux-agent', ['linux'], {}],
  ['stays', 'Job', 'backup', ['linux'], {}],
  ['stays', 'Deployment', 'selects-2022', ['only2022'], selecting(on(2022))],
  ['stays', 'Deployment', 'class-2022', ['both'], ofClass('windows-2022')],
  ['stays', 'Deployment', 'avoids-2019', ['only2022'], requiring([[BUILD, 'NotIn', BUILDS[2019]]])],
  ['stays', 'DaemonSet', 'agent-2022', ['only2022'], selecting(on(2022))],

  ['moves', 'Deployment', 'any-build', ['both'], selecting()],
  ['moves', 'Deployment', 'any-system', ['everywhere'], { tolerations }],
  ['moves', 'Deployment', 'front-pool', ['both'], selecting({ pool: 'front' })],
  ['moves', 'Deployment', 'either-build', ['both'], requiring([[BUILD, 'In', BUILDS[2019], BUILDS[2022]]])],
  ['moves', 'Deployment', 'class-any', ['both'], ofClass('any-windows')],
  ['moves', 'ReplicaSet', 'not-2022', ['skips2022'], requiring([[BUILD, 'NotIn', BUILDS[2022]]])],
  ['moves', 'DaemonSet', 'windows-agent', ['both'], selecting()],
  ['moves', 'DaemonSet', 'host-process', ['only2019'], { ...selecting(), ...HOST_PROCESS }],
  ['moves', 'CronJob', 'nightly', ['both', 'everywhere'], selecting()],
  ['moves', 'Deployment', 'hyperv-guest', ['only2019'], ofClass('guest')],

  ['edit', 'Deployment', 'selects-2019', ['both'], selecting(on(2019))],
  ['edit', 'Deployment', 'requires-2019', ['both'], requiring([[BUILD, 'In', BUILDS[2019]]])],
  ['edit', 'Deployment', 'avoids-newer', ['both'], requiring([[BUILD, 'NotIn', BUILDS[2022], BUILDS[2025]]])],
  ['edit', 'Deployment', 'class-2019', ['both'], ofClass('windows-2019')],
  ['edit', 'Deployment', 'old-host-class', ['only2019'], ofClass('guest-on-old-hosts')],
  ['edit', 'Deployment', 'by-hostname', ['both'], selecting({ [HOSTNAME]: '2019-front' })],
  ['edit', 'Deployment', 'by-sku', ['both'], selecting({ [SKU]: 'Windows2019' })],
  ['edit', 'Deployment', 'by-node-name', ['both'], { nodeName: '2019-back', tolerations }],
  ['edit', 'DaemonSet', 'listed-builds', ['both'], requiring([[BUILD, 'In', BUILDS[2019], BUILDS[2022]]])],
  ['edit', 'CronJob', 'weekly', ['skips2022'], selecting(on(2019))],

  ['rebuild', 'Deployment', 'legacy', ['only2019'], selecting(on(2019))],
  ['rebuild', 'Deployment', 'legacy-unselected', ['only2019'], selecting()],
  ['rebuild', 'Deployment', 'legacy-class', ['only2019'], ofClass('windows-2019')],
  ['rebuild', 'Deployment', 'legacy-init', ['only2019', 'both'], selecting(on(2019))],
  ['rebuild', 'Deployment', 'windows-half', ['linuxOr2019'], selecting(on(2019))],
  ['rebuild', 'DaemonSet', 'legacy-agent', ['only2019'], selecting(on(2019))],
  ['rebuild', 'Job', 'legacy-job', ['only2019'], selecting(on(2019))],

  ['unknown', 'Deployment', 'unread', ['absent'], selecting()],
  ['unknown', 'Deployment', 'unread-2019', ['absent'], selecting(on(2019))],
  ['unknown', 'CronJob', 'unread-init', ['absent', 'both'], selecting()],
].map(([verdict, kind, name, images, spec]) => ({ verdict, kind, name, images, spec }));

export function objectOf({ kind, name, images, spec }, host) {
  const all = images.map((image, index) => ({ name: `c${index}`, image: `${host}/shop/${image.toLowerCase()}:1` }));
  const containers = { initContainers: all.length > 1 ? all.slice(0, 1) : undefined, containers: all.slice(-1) };
  const replicas = kind === 'Deployment' || kind === 'ReplicaSet' ? 4 : undefined;
  return workload(kind, name, spec.runtimeClassName, { replicas, ...containers, ...spec });
}

/** Microsoft's compatibility table, written out apart from the product's. `system` is `linux` or a year. */
export function runsOn({ images, spec }, system) {
  const isAnyBuild = spec.securityContext !== undefined || spec.runtimeClassName?.startsWith('guest');
  const runs = (built) =>
    built === 'linux' || system === 'linux'
      ? built === system
      : built === Number(system) || (built === 2022 && Number(system) === 2025) || (isAnyBuild && built < system);
  return images.every((image) => IMAGES[image].some(runs));
}
