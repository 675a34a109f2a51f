// Where the real scheduler and controllers put the pods.
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { needs } from '../support/needs.js';
import { BUILD, BUILDS, HYPERV, OS, PROCESS, node, runtimeClass, workload } from '../support/objects.js';
import { until } from '../support/process.js';
import { Release } from '../support/release.js';

await t.test('with kube-scheduler and kube-controller-manager', needs('control plane'), async (t) => {
  const plane = await ControlPlane.start({ controllers: true });
  t.teardown(() => plane.stop());
  const nodesOf = (release) => ['a', 'b'].map((suffix) => node(`${release}-${suffix}`, release));
  await plane.create(...nodesOf('linux'), ...nodesOf(2019), ...nodesOf(2022));
  await plane.create(runtimeClass('windows-2022'), runtimeClass('windows-2019'));
  await plane.create(runtimeClass('guest', `${HYPERV}-20348`), runtimeClass('probe-2025', PROCESS, { build: '2025' }));

  /** Waits for all to be bound, so a stranded pod fails the test. Returns them, and the releases that they are on. */
  async function deploy(name, className, { kind = 'Deployment', count = 60 } = {}) {
    await plane.create(workload(kind, name, className, { replicas: kind === 'Deployment' ? count : undefined }));
    const pods = await until(`${count} bound pods of ${name}`, async () => {
      const { items } = (await plane.api(`/api/v1/namespaces/default/pods?labelSelector=app=${name}`)).json;
      return items.length === count && items.every(({ spec }) => spec.nodeName) && items;
    });
    const releases = pods.map(({ spec }) => spec.nodeName.split('-')[0]);
    return { pods, releases, on: [...new Set(releases)].sort() };
  }

  /** Waits until the webhook's warning for a class lists exactly these builds. */
  const seen = (className, releases) =>
    until('the webhook to see the nodes', async () => {
      const { headers } = await plane.post(workload('Job', 'probe', className), '?dryRun=All');
      if (releases === undefined) return headers.warning === undefined;
      return headers.warning.includes(`nodes have ${releases.map((each) => BUILDS[each]).join(', ')}. `);
    });

  const { releases } = await deploy('before', 'windows-2022');
  const astray = releases.filter((each) => each !== '2022').length;
  t.ok(astray >= 20, `without the webhook, ${astray} of 60 pods are on a node that cannot run them`);

  const release = await Release.start(plane);
  t.teardown(() => release.stop());

  const placed = await deploy('placed', 'windows-2022');
  t.strictSame(placed.on, ['2022'], 'with it, all 60 are on 2022');
  t.strictSame(
    placed.pods.map(({ spec }) => spec.nodeSelector),
    Array(60).fill({ [OS]: 'windows', [BUILD]: BUILDS[2022] }),
  );

  const daemons = await deploy('daemon', 'windows-2022', { kind: 'DaemonSet', count: 6 });
  t.strictSame(daemons.on, ['2019', '2022', 'linux'], "no DaemonSet's pod is left Pending");

  await plane.create(...nodesOf(2025));
  await seen('probe-2025', undefined);
  t.strictSame((await deploy('mixed', 'windows-2022', { count: 120 })).on, ['2022', '2025'], '2025 nodes are used too');
  t.strictSame((await deploy('guest', 'guest')).on, ['2022', '2025'], 'a Hyper-V 2022 guest is never on 2019');

  await plane.remove(...nodesOf(2019), ...nodesOf(2022));
  await seen('windows-2019', [2025]);
  t.strictSame((await deploy('upgraded', 'windows-2022')).on, ['2025'], 'with only 2025 nodes all are still bound');

  await plane.remove(...nodesOf(2025));
  await plane.create(...nodesOf(2022));
  await seen('windows-2019', [2022]);
  t.strictSame(
    (await deploy('stale', 'windows-2019')).on,
    ['2022'],
    'a class still named windows-2019 strands nothing',
  );
});
