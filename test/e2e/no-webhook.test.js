// Workloads that `check --fix` has placed, in a cluster with the real scheduler and no webhook.
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { BUILT_FOR, MIXED_NODES, boundNodes, pushShop } from '../support/mixed-cluster.js';
import { needs } from '../support/needs.js';
import { inNamespace, namespace, runtimeClass, workload } from '../support/objects.js';
import { runtimefit, tempFile, tempFolder } from '../support/process.js';
import { Registry } from '../support/registry.js';
import { yaml } from '../support/repository.js';

const REPLICAS = 12;
const LATER = 'windows-2025';

await t.test('with no webhook', needs('control plane', 'docker-registry'), async (t) => {
  const [plane, registry] = await Promise.all([ControlPlane.start({ controllers: true }), Registry.start()]);
  t.teardown(() => Promise.all([plane.stop(), registry.stop()]));
  await pushShop(registry);
  await plane.create(...MIXED_NODES.filter(({ metadata }) => metadata.name !== LATER));
  await plane.create(runtimeClass('windows-2019'), namespace('before'));

  const make = (kind, name, app, className) =>
    workload(kind, name, className, {
      image: `${registry.host}/shop/${app}:1.4`,
      replicas: kind === 'Deployment' ? REPLICAS : undefined,
    });
  const apps = Object.keys(BUILT_FOR);
  const folder = tempFolder({
    ...Object.fromEntries(apps.map((app) => [`${app}.yaml`, yaml(make('Deployment', app, app))])),
    'classed.json': JSON.stringify(make('Deployment', 'classed', 'billing', 'windows-2019')),
    'daemons.yaml': yaml(make('DaemonSet', 'logs', 'search'), make('DaemonSet', 'events', 'billing', 'windows-2019')),
  });
  const check = (...flags) =>
    runtimefit(['check', folder, '--cluster', '--registry', '--plain-http', '--strict', ...flags], { env: plane.env });
  const nodesOf = async (app, count = REPLICAS, within = 'default') =>
    [...new Set(await boundNodes(plane, within, app, count))].sort();

  await plane.create(inNamespace('before', make('Deployment', 'billing', 'billing')));
  t.ok((await nodesOf('billing', REPLICAS, 'before')).includes('linux-amd64'), 'unplaced pods go astray');
  const config = ['--config', tempFile('config.yaml', 'mode: no-webhook')];
  t.match(await check(...config), { code: 1, stdout: '8 objects checked: 0 denials' });

  t.match(await check('--fix'), { code: 0, stderr: 'the cluster has no runtimefit webhook' });
  t.match(await check(...config, '--fix-dry-run'), { code: 0, stdout: /^$/ }, 'a second run changes nothing');
  t.match(await plane.kubectl('apply', '-f', folder), { code: 0 });
  for (const app of apps) {
    t.strictSame(
      await nodesOf(app),
      BUILT_FOR[app].filter((name) => name !== LATER),
      app,
    );
  }
  t.strictSame(await nodesOf('classed'), ['windows-2019']);
  t.strictSame([await nodesOf('logs', 1), await nodesOf('events', 1)], [['linux-amd64'], ['windows-2019']]);

  await plane.create(MIXED_NODES.find(({ metadata }) => metadata.name === LATER));
  await plane.kubectl('scale', 'deployment/storefront', `--replicas=${2 * REPLICAS}`);
  t.strictSame(await nodesOf('storefront', 2 * REPLICAS), ['windows-2022', LATER], "the file outlives today's nodes");
});
