// Promise 1 with the real scheduler, while nodes come, go and are cordoned.
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { needs } from '../support/needs.js';
import { BUILD, BUILDS, PLACEMENT, PROCESS, node, pod, runtimeClass, workload } from '../support/objects.js';
import { run, runtimefit, until } from '../support/process.js';
import { Release } from '../support/release.js';

await t.test('as the cluster changes', needs('control plane'), async (t) => {
  const plane = await ControlPlane.start({ controllers: true });
  t.teardown(() => plane.stop());
  await plane.create(
    node('old', 2022, { cordoned: true }),
    node('older', 2019),
    runtimeClass('w', PROCESS, { build: '2022' }),
    runtimeClass('next', PROCESS, { build: '2025' }),
  );
  const release = await Release.start(plane);
  t.teardown(() => release.stop());
  const nodeOf = (name) => until(`a node for ${name}`, async () => (await plane.get('pod', name)).spec.nodeName);
  const apply = (object) => run('kubectl', ['apply', '-f', '-'], { env: plane.env, input: JSON.stringify(object) });

  // No 2025 node exists yet, so an ordinary pod gets the exact selector and a gated one does not.
  await plane.create(pod('early', 'w'), pod('queued', 'w', { schedulingGates: [{ name: 'example.com/queue' }] }));
  const early = await plane.get('pod', 'early');
  t.equal(early.spec.nodeSelector[BUILD], BUILDS[2022]);

  await plane.create(
    node('new', 2025, {
      cordoned: true,
      labels: { pool: 'new' },
      taints: [{ key: 'example.com/starting', effect: 'NoSchedule' }],
    }),
  );
  await until('the webhook to see the node', async () =>
    (await plane.post(workload('Job', 'probe', 'next'), '?dryRun=All')).headers.warning?.includes('tainted'),
  );
  await plane.create(pod('meanwhile', 'w'));
  await plane.kubectl('taint', 'node', 'new', 'example.com/starting-');
  await plane.kubectl('uncordon', 'new');
  t.equal(await nodeOf('meanwhile'), 'new', 'a node that was cordoned and tainted at the time takes the pod later');

  await plane.kubectl(
    'patch',
    'pod',
    'queued',
    '--type=merge',
    '-p',
    JSON.stringify({ spec: { schedulingGates: null, nodeSelector: { pool: 'new' } } }),
  );
  t.equal(await nodeOf('queued'), 'new', 'a queue can send a gated pod to a newer build');

  const { annotations } = early.metadata;
  const backup = pod('restored', 'w', { metadata: { annotations }, nodeSelector: early.spec.nodeSelector });
  t.match(await apply(backup), { code: 0 });
  t.equal(await nodeOf('restored'), 'new', 'a restored pod is placed afresh');
  t.not((await plane.get('pod', 'restored')).metadata.annotations[PLACEMENT], annotations[PLACEMENT]);
  t.match(await apply(backup), { code: 0 }, 'and its manifest can be applied again');

  const keep = plane.minor >= 31 ? ['--keep-annotations'] : [];
  await plane.kubectl('debug', 'early', '--copy-to=copy', '--set-image=app=registry.example.com/app:debug', ...keep);
  t.equal(await nodeOf('copy'), 'new', 'so is a copy for debugging');

  const { stdout } = await runtimefit(['audit', '-o', 'json'], { env: plane.env });
  t.strictSame(
    JSON.parse(stdout)
      .findings.filter(({ rule }) => rule === 'placement-stale')
      .map(({ name }) => name),
    ['early'],
    'audit names the one pod that is held back',
  );
});
