// Runs every command of the guide, in order, against a real API server, scheduler, registry and chart. The test adds
// the Node that Karpenter would.
import { readFileSync } from 'node:fs';
import { dump, load } from 'js-yaml';
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { openGuide } from '../support/guide.js';
import { addKarpenter, nodePool } from '../support/karpenter.js';
import { boundNodes, pushFor } from '../support/mixed-cluster.js';
import { needs } from '../support/needs.js';
import { ARCH, inNamespace, namespace, node, pod, workload } from '../support/objects.js';
import { until } from '../support/process.js';
import { Registry } from '../support/registry.js';
import { Release } from '../support/release.js';

const POOL = 'karpenter.sh/nodepool';
const ARM_TAINT = { key: ARCH, value: 'arm64', effect: 'NoSchedule' };
const BOTH = ['linux-amd64', 'linux-arm64'];

await t.test('moving to arm64', needs('control plane', 'helm', 'docker-registry'), async (t) => {
  const [plane, writable] = await Promise.all([ControlPlane.start({ controllers: true }), Registry.start()]);
  const registry = await Registry.start({ storage: writable.storage, tls: true });
  t.teardown(() => Promise.all([plane, writable, registry].map((running) => running.stop())));
  await Promise.all([
    addKarpenter(plane),
    pushFor(writable, 'shop/amd64:1', ['linux-amd64']),
    pushFor(writable, 'shop/multi:1', BOTH),
  ]);
  const imageOf = (name) => `${registry.host}/shop/${name}:1`;
  const deployment = (name, image, nodeSelector) => {
    const object = workload('Deployment', name, undefined, {
      image: imageOf(image),
      nodeSelector,
      terminationGracePeriodSeconds: 0,
    });
    // No kubelet reports a pod ready, so a rolling update would not end.
    return inNamespace('shop', { ...object, spec: { ...object.spec, strategy: { type: 'Recreate' } } });
  };
  const apps = [
    deployment('api', 'multi'),
    deployment('search', 'amd64'),
    deployment('orders', 'multi', { [ARCH]: 'amd64' }),
  ];
  const files = Object.fromEntries(apps.map((app) => [`apps/${app.metadata.name}.yaml`, dump(app)]));
  const { cwd, blocks, commands, next } = openGuide(t, 'docs/guides/autoscaling.md', { plane, registry, files });
  const [declared, preference] = blocks('yaml').map((text) => load(text));
  const runsOn = (app, expected) =>
    until(`${app} on ${expected}`, async () => (await boundNodes(plane, 'shop', app, 1))[0] === expected);

  await plane.create(node('x86', 'linux', { labels: { [POOL]: 'general' } }), namespace('shop'));
  await plane.kubectl('apply', nodePool('general', { [ARCH]: ['amd64'] }));
  await plane.kubectl('apply', '-f', `${cwd}/apps`);
  await Promise.all(apps.map(({ metadata }) => runsOn(metadata.name, 'x86')));
  await next(0, /general/);
  await next(1, /1 rebuild, 1 edit, 0 unknown, 1 moves.*shop\/amd64:1 +1\n$/s);

  const release = await Release.start(plane, {
    config: { ...declared, ...preference, images: { registries: [registry.host], wait: '10s' } },
    registry: { caBundle: readFileSync(registry.caFile, 'utf8') },
    // The last plan reads this image too.
    image: { repository: `${registry.host}/shop/multi`, tag: '1' },
    replicaCount: 1,
  });
  t.teardown(() => release.stop());
  await next(0, 'graviton created');
  await plane.create(node('arm', 'linux', { labels: { [ARCH]: 'arm64', [POOL]: 'graviton' }, taints: [ARM_TAINT] }));
  await until('the webhook to see the taint', async () => {
    const { json } = await plane.post(pod('probe', undefined, { image: imageOf('multi') }), '?dryRun=All');
    return json.spec.tolerations?.some(({ key }) => key === ARCH);
  });
  await next(0, 'restarted');
  await Promise.all([runsOn('api', 'arm'), runsOn('search', 'x86'), runsOn('orders', 'x86')]);

  await pushFor(writable, 'shop/amd64:1', BOTH);
  await next(0, 'Fix: Apply apps/orders.yaml.');
  await next(0, 'orders configured');
  await runsOn('orders', 'arm');

  await next(0, 'graviton patched');
  await next(0, /0 rebuild, 0 edit, 0 unknown.*"general" deleted/s);
  t.strictSame(commands, [], 'no command is left');
});
