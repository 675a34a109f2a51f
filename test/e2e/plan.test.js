// Plans a move from Windows Server 2019 to 2025, carries it out, and holds each verdict against what then happens.
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { CLASSES, FLEET, IMAGES, nodesOf, objectOf, pushImages, runsOn } from '../support/fleet.js';
import { patched } from '../support/judge.js';
import { needs } from '../support/needs.js';
import { BUILDS, PROCESS, runtimeClass, workload } from '../support/objects.js';
import { runtimefit, until } from '../support/process.js';
import { Registry } from '../support/registry.js';
import { Release } from '../support/release.js';

await t.test('a migration of 40 workloads', needs('control plane', 'helm', 'docker-registry'), async (t) => {
  const [plane, registry] = await Promise.all([ControlPlane.start({ controllers: true }), Registry.start()]);
  t.teardown(() => Promise.all([plane.stop(), registry.stop()]));
  await pushImages(registry, IMAGES);
  await plane.create(...['linux', 2019, 2022].flatMap(nodesOf), ...CLASSES);
  const release = await Release.start(plane);
  t.teardown(() => release.stop());

  const listPods = async () => (await plane.api('/api/v1/namespaces/default/pods')).json.items;
  const systemOf = ({ spec }) => spec.nodeName?.split('-')[0];
  const withVerdict = (verdict) => FLEET.filter((entry) => entry.verdict === verdict);

  /** No CronJob fires during the test, so a Job made from its template stands for its next run. */
  function runOnce({ kind, metadata, spec }) {
    return kind === 'CronJob' ? [{ apiVersion: 'batch/v1', kind: 'Job', metadata, spec: spec.jobTemplate.spec }] : [];
  }

  /** Waits until the controller has made all the pods, and the scheduler has bound or given up on each. */
  async function settled({ kind, name }, isOld = () => false) {
    return until(`the pods of ${name}`, async () => {
      const { json } = await plane.api(`/api/v1/namespaces/default/pods?labelSelector=app=${name}`);
      const daemons = kind === 'DaemonSet' && (await plane.api(`/apis/apps/v1/namespaces/default/daemonsets/${name}`));
      const count = daemons ? daemons.json.status.desiredNumberScheduled : kind.endsWith('Job') ? 1 : 4;
      const isDecided = (pod) => !isOld(pod) && (pod.spec.nodeName || pod.status.conditions?.[0].status === 'False');
      const isSeen = !daemons || daemons.json.status.observedGeneration === daemons.json.metadata.generation;
      return isSeen && json.items.length === count && json.items.every(isDecided) && json.items;
    });
  }

  const objects = new Map(FLEET.map((entry) => [entry.name, objectOf(entry, registry.host)]));
  await plane.create(...objects.values());
  for (const entry of FLEET.filter(({ kind }) => kind !== 'CronJob')) await settled(entry);
  const before = await listPods();

  const flags = ['--retire', 'ltsc2019', '--add', 'ltsc2025', '--registry', '--plain-http', '-o', 'json'];
  const { code, stdout } = await runtimefit(['plan', '-n', 'default', ...flags], { env: plane.env });
  const planned = new Map(JSON.parse(stdout).workloads.map((entry) => [entry.name, entry]));
  t.equal(code, 1);
  t.equal(planned.size, 40);
  t.strictSame(
    FLEET.map(({ name }) => `${planned.get(name).kind} ${name} ${planned.get(name).verdict}`),
    FLEET.map(({ kind, name, verdict }) => `${kind} ${name} ${verdict}`),
  );
  t.strictSame(await listPods(), before, 'planning changes nothing');

  // The migration. No node controller runs here, so the test deletes the pods of the retired nodes, as a drain would.
  await plane.create(...nodesOf(2025), runtimeClass('probe', PROCESS, { build: '2016' }));
  await plane.remove(...nodesOf(2019));
  await until('the webhook to see the new fleet', async () => {
    const { headers } = await plane.post(workload('Job', 'probe', 'probe', FLEET[10].spec), '?dryRun=All');
    return headers.warning.includes(BUILDS[2025]) && !headers.warning.includes(BUILDS[2019]);
  });
  const drained = before.filter((pod) => systemOf(pod) === '2019');
  await plane.remove(...drained.map((pod) => ({ ...pod, apiVersion: 'v1', kind: 'Pod' })));
  await plane.create(...[...objects.values()].flatMap(runOnce));
  const isDrained = ({ metadata }) => drained.some((pod) => pod.metadata.uid === metadata.uid);

  /** Every pod is on a node that can run it. A DaemonSet that had pods on the old nodes has them on the new. */
  function runsWell(entry, pods) {
    const systems = pods.map(systemOf);
    const isCovered = entry.kind !== 'DaemonSet' || entry.verdict === 'stays' || systems.includes('2025');
    return (
      isCovered && pods.length > 0 && systems.every((system) => system && system !== '2019' && runsOn(entry, system))
    );
  }
  const untilWell = (entry, isOld) =>
    until(`${entry.name} to run`, async () => runsWell(entry, await settled(entry, isOld)), 60).catch(() => false);

  for (const entry of withVerdict('stays')) {
    const uids = (pods) => pods.filter((pod) => pod.metadata.labels.app === entry.name).map((pod) => pod.metadata.uid);
    t.strictSame(uids(await settled(entry)), uids(before), `stays: ${entry.name} keeps its pods`);
  }
  for (const entry of withVerdict('moves')) t.ok(await untilWell(entry, isDrained), `moves: ${entry.name} runs`);

  for (const entry of withVerdict('rebuild')) {
    const { reason, fix } = planned.get(entry.name);
    const pods = await settled(entry, isDrained);
    const hasHome = pods.some((pod) => systemOf(pod) && systemOf(pod) !== '2019' && runsOn(entry, systemOf(pod)));
    t.notOk(hasHome || runsOn(entry, '2022') || runsOn(entry, '2025'), `rebuild: ${entry.name} has no Windows node`);
    for (const text of [reason, fix]) t.match(text, `/shop/${entry.images[0].toLowerCase()}:1`);
  }
  for (const { name } of withVerdict('unknown')) t.match(planned.get(name).reason, '/shop/absent:1');

  for (const entry of withVerdict('edit')) {
    t.notOk(runsWell(entry, await settled(entry, isDrained)), `edit: ${entry.name} does not run as it is`);
  }
  // With no kubelet, no pod turns Ready and no rollout ends. So each edited workload is created under a new name.
  for (const entry of withVerdict('edit')) {
    const edited = { ...entry, name: `${entry.name}-edited` };
    const { edits, creates } = planned.get(entry.name);
    const object = patched(objectOf(edited, registry.host), edits);
    await plane.create(...(creates ?? []), object, ...runOnce(object));
    t.ok(await untilWell(edited), `edit: ${entry.name} runs once its fix is followed`);
  }
});
