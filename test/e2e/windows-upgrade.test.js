// Runs every command of the guide, in order, against a real API server, scheduler and registry.
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { pushImages } from '../support/fleet.js';
import { needs } from '../support/needs.js';
import { node } from '../support/objects.js';
import { COMMAND, ROOT, run, tempFolder, until } from '../support/process.js';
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
  const guide = read('docs/guides/windows-upgrade.md');
  const blocks = (language) =>
    [...guide.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, text]) => text);
  const commands = blocks('sh');

  const cwd = tempFolder({ 'bin/runtimefit': `#!/bin/sh\nexec '${process.execPath}' '${COMMAND}' "$@"\n` });
  chmodSync(join(cwd, 'bin/runtimefit'), 0o755);
  symlinkSync(join(ROOT, 'examples'), join(cwd, 'examples'));
  const env = { ...plane.env, PATH: `${cwd}/bin:${process.env.PATH}`, NODE_EXTRA_CA_CERTS: registry.caFile };
  const next = async (code, stdout = String) => {
    const command = commands.shift();
    const result = await run('sh', ['-ec', command], { cwd, env });
    t.match(
      { code: result.code, stdout: result.stdout, stderr: result.stderr },
      { code, stdout },
      command.split('\n')[0],
    );
    return result.stdout;
  };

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
      return items.length === 4 && items.every(isThere);
    });

  const workloads = loadAll(read('examples/windows-upgrade/workloads.yaml'));
  // No kubelet would confirm that a deleted pod has stopped.
  for (const { spec } of workloads) spec.template.spec.terminationGracePeriodSeconds = 0;
  await plane.create(...loadAll(read('examples/windows-upgrade/cluster.yaml')), ...workloads);
  await runningOn({ api: 'linux', web: 'win2019', orders: 'win2019', billing: 'win2019' });

  await next(1, '4 workloads: 1 rebuild, 0 edit, 2 unknown, 0 moves, 1 stays');
  t.equal(await next(1), blocks('text')[0], 'the plan is as the guide shows it');
  await next(1);
  t.match(readFileSync(join(cwd, 'plan.md'), 'utf8'), '| `Deployment shop/orders` |');
  await next(0, 'patched');
  await plane.create(node('win2025-1', 2025));
  await next(1, /10\.0\.26100.*1 rebuild, 1 edit, 0 unknown, 1 moves, 1 stays/s);
  await next(0, 'patched');
  await next(0, 'patched');
  await runningOn({ api: 'linux', web: 'win2019', orders: 'win2025', billing: 'win2025' });
  await next(0, '0 rebuild, 0 edit, 0 unknown, 1 moves, 3 stays');
  await next(0, 'node/win2019-1 drained');
  await runningOn({ api: 'linux', web: 'win2025', orders: 'win2025', billing: 'win2025' });
  await next(0, /0 denials.*yes +windows +10\.0\.26100 +win2025-1/s);
  await next(0, /4 stays\n.*"windows-2019" deleted/s);
  t.strictSame(commands, [], 'no command is left');
});
