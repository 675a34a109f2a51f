// Objects of the size and shape that clusters have.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { parseQuantity } from '#dist/kube/quantity.js';
import { nodePool } from '../../test/support/karpenter.js';
import { ARCH, BUILD, BUILDS, OS, PROCESS, node, pod, review, runtimeClass } from '../../test/support/objects.js';
import { CHART } from '../../test/support/release.js';

export const VALUES = load(readFileSync(join(CHART, 'values.yaml'), 'utf8'));
/** In MiB. */
export const MEMORY_LIMIT = parseQuantity(VALUES.resources.limits.memory) / 2 ** 20;
export const CLASS = runtimeClass('windows-2022');

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const digest = (text) => `sha256:${createHash('sha256').update(String(text)).digest('hex')}`;

/** A node with a cloud provider's labels, and 50 images in its status. */
export function fullNode(index, generation = 0) {
  const release = ['linux', 'linux', 2019, 2022, 2022][index % 5];
  const labels = {
    'topology.kubernetes.io/zone': `zone-${index % 3}`,
    'topology.kubernetes.io/region': 'region-1',
    'node.kubernetes.io/instance-type': `type-${index % 7}`,
    'example.com/pool': `pool-${index % 20}`,
    'example.com/instance-id': digest(index).slice(7, 27),
    'example.com/generation': String(generation),
  };
  const object = node(`node-${index}`, release, { labels, handlers: release === 'linux' ? ['runc'] : [PROCESS] });
  object.status.images = times(50, (image) => {
    const name = `registry.example.com/team-${image % 9}/service-${(image + index) % 200}`;
    return { names: [`${name}@${digest(image + index)}`, `${name}:1.${image}`], sizeBytes: 1e8 + image };
  });
  return object;
}

/** 200 of Karpenter's pools, each with a label of its own. A fifth of them are for Windows. */
export const POOLS = times(200, (index) => {
  const windows = { [OS]: ['windows'], [ARCH]: ['amd64'], [BUILD]: [BUILDS[index % 2 ? 2019 : 2022]] };
  const platform = index % 5 === 0 ? windows : { [OS]: ['linux'], [ARCH]: ['amd64', 'arm64'] };
  const requirements = { ...platform, 'topology.kubernetes.io/zone': times(3, (zone) => `zone-${zone}`) };
  return nodePool(`pool-${index}`, requirements, { labels: { 'example.com/pool': `pool-${index}` } });
});

/** A pod that a ReplicaSet might make, with `variables` to set its size. */
export function fullPod(name, variables = 52) {
  const containers = ['app', 'sidecar'].map((container) => ({
    name: container,
    image: `registry.example.com/shop/${container}:3.1.4`,
    env: times(variables, (index) => ({ name: `SETTING_NUMBER_${index}`, value: `the value of setting ${index}` })),
    ports: [{ name: container, containerPort: 8000 + container.length, protocol: 'TCP' }],
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '512Mi' } },
    readinessProbe: { httpGet: { path: '/ready', port: container }, periodSeconds: 10, timeoutSeconds: 1 },
    volumeMounts: [{ name: 'config', mountPath: 'C:\\config', readOnly: true }],
  }));
  const tolerations = ['not-ready', 'unreachable'].map((state) => ({
    key: `node.kubernetes.io/${state}`,
    operator: 'Exists',
    effect: 'NoExecute',
    tolerationSeconds: 300,
  }));
  return pod(name, CLASS.metadata.name, {
    metadata: { namespace: 'default', labels: { app: 'web', 'pod-template-hash': '6df5c7cc8c' } },
    containers,
    tolerations,
    volumes: [{ name: 'config', configMap: { name: 'web', defaultMode: 420 } }],
  });
}

const OF_A_CONTROLLER = {
  namespace: 'default',
  name: 'web',
  resource: { group: '', version: 'v1', resource: 'pods' },
  userInfo: { username: 'system:serviceaccount:kube-system:replicaset-controller', groups: ['system:authenticated'] },
  dryRun: false,
};

/** A review of about 8 KiB. */
export const POD_REVIEW = review(fullPod('web'), OF_A_CONTROLLER);

/** The same review, with the given images for the pod's two containers and other changes to its spec. */
export function reviewWith(images, changes) {
  const object = fullPod('web');
  object.spec.containers.forEach((container, index) => (container.image = images[index]));
  Object.assign(object.spec, changes);
  return review(object, OF_A_CONTROLLER);
}
