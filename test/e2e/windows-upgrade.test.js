// Runs every command of the guide, in order, against a real API server, scheduler and registry.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { pushImages } from '../support/fleet.js';
import { openGuide } from '../support/guide.js';
import { needs } from '../support/needs.js';
import { BUILD, BUILDS, node } from '../support/objects.js';
import { ROOT, tempFolder, until } from '../support/process.js';
import { Registry } from '../support/registry.js';

const IMAGES = {
  'api:3': ['linux'],
  'web:5': [2019, 2022],
  'orders:2': [2019, 2022],
  'billing:7-ltsc2019': [2019],
  'billing:7-ltsc2025': [2025],
};

await t.test('moving off a Windows version', needs('control plane', 'docker-registry'), async (t) => {
  const storage = tempFolder();
  const [plane, writable, registry] = await Promise.all([
    ControlPlane.start({ controllers: true }),
    Registry.start({ storage }),
    Registry.start({ storage, tls: true }),
  ]);
  t.teardown(() => Promise.all([plane.stop(), writable.stop(), registry.stop()]));
  await pushImages(writable, IMAGES);
  const read = (file) => readFileSync(join(ROOT, file), 'utf8').replaceAll('registry.example.com', registry.host);
  // No kubelet would confirm that a deleted pod has stopped.
  const manifests = read('examples/windows-upgrade/workloads.yaml').replaceAll(
    '      containers:',
    '      terminationGracePeriodSeconds: 0\n      containers:',
  );
  const files = { 'apps/shop.yaml': manifests };
  const { cwd, blocks, commands, next } = openGuide(t, 'docs/guides/windows-upgrade.md', { plane, registry, files });
  const file = join(cwd, 'apps/shop.yaml');

  /** Stands in for the kubelets: it marks each bound pod Ready, so that rollouts end, and waits for these nodes. */
  const runningOn = (expected) =>
    until(`pods on ${JSON.stringify(expected)}`, async () => {
      const { items } = (await plane.api('/api/v1/namespaces/shop/pods')).json;
      for (const pod of items.filter(({ spec, status }) => spec.nodeName && status.phase === 'Pending')) {
        const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
        await plane.setStatus({ ...pod, apiVersion: 'v1', kind: 'Pod' }, status);
      }
      const isThere = ({ metadata, spec, status }) =>
        status.phase === 'Running' && spec.nodeName.startsWith(expected[metadata.labels.app]);
      return items.length === 4 && items.every(isThere) && items;
    });

  await plane.create(...loadAll(read('examples/windows-upgrade/cluster.yaml')), ...loadAll(manifests));
  await runningOn({ api: 'linux', web: 'win2019', orders: 'win2019', billing: 'win2019' });

  await next(1, '4 workloads: 1 rebuild, 0 edit, 2 unknown, 0 moves, 1 stays');
  await next(1, blocks('text')[0]);
  await next(0, /Fix: Apply apps\/shop\.yaml.*deployment.apps\/billing configured/s);
  await runningOn({ api: 'linux', web: 'win2019', orders: 'win2019', billing: 'win2019' });
  await plane.create(node('win2025-1', 2025));
  await next(1, /to "10\.0\.26100".*1 rebuild, 0 edit, 0 unknown, 2 moves, 1 stays/s);
  const fixed = readFileSync(file, 'utf8');
  t.strictSame(
    loadAll(fixed).map(({ spec }) => spec.template.spec.nodeSelector[BUILD]),
    [undefined, undefined, BUILDS[2025], BUILDS[2019]],
    'orders is moved, and billing is held until its image is rebuilt',
  );
  writeFileSync(file, fixed.replace('7-ltsc2019', '7-ltsc2025').replace(BUILDS[2019], BUILDS[2025]));
  await next(0, 'deployment.apps/orders configured');
  await runningOn({ api: 'linux', web: 'win2019', orders: 'win2025', billing: 'win2025' });
  await next(0, /0 rebuild, 0 edit, 0 unknown, 1 moves, 3 stays.*node\/win2019-1 drained/s);
  await runningOn({ api: 'linux', web: 'win2025', orders: 'win2025', billing: 'win2025' });
  await next(0, '0 denials');
  await next(0, /4 stays\n.*"windows-2019" deleted/s);

  // The last section is for a cluster whose Windows nodes are all 2022.
  await plane.remove(node('win2019-1', 2019));
  await plane.kubectl('label', 'node', 'win2025-1', '--overwrite', `${BUILD}=${BUILDS[2022]}`);
  writeFileSync(file, fixed.replace('billing:7-ltsc2019', 'web:5').replaceAll(/10\.0\.\d+/g, BUILDS[2022]));
  await plane.kubectl('apply', '-f', file);
  await until('the rollouts', async () => {
    const pods = await runningOn({ api: 'linux', web: 'win', orders: 'win', billing: 'win' });
    return pods.filter(({ spec }) => spec.nodeSelector[BUILD] === BUILDS[2022]).length === 2;
  });
  await next(1, '0 rebuild, 2 edit, 0 unknown, 1 moves, 1 stays');
  t.strictSame(commands, [], 'no command is left');
});
