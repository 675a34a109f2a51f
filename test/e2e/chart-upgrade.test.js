import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { podOf } from '../support/chart.js';
import { ControlPlane } from '../support/control-plane.js';
import { addCustomKinds } from '../support/crds.js';
import { needs } from '../support/needs.js';
import { BUILD, BUILDS, OS, node, pod, runtimeClass, workload } from '../support/objects.js';
import { ROOT, must, until } from '../support/process.js';
import { CHART, FAIL_CLOSED, NAMESPACE, Release, releasedAt } from '../support/release.js';

/** The two commits that were released as version 0.1.0. */
const RELEASED = ['594a15d', 'ab60cb7'];
const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const STORED = {
  replicaCount: 3,
  config: { handlers: { allowed: ['runc', 'runhcs-*'] } },
  podLabels: { team: 'a' },
  global: { imagePullSecrets: ['parent'] },
  networkPolicy: { enabled: true },
};

await t.test('upgrades', needs('control plane'), async (t) => {
  const plane = await ControlPlane.start();
  t.teardown(() => plane.stop());
  await plane.create(node('linux'), node('w19', 2019), node('w22', 2022), runtimeClass('windows-2022'));
  const get = (kind, name = 'runtimefit') => plane.get(kind, name, '-n', NAMESPACE);
  const helm = (args, input) => must('helm', [...args, '-n', NAMESPACE], { env: plane.env, input });
  const image = async () => podOf(await get('deployment')).spec.containers[0].image;
  const certificate = async () => ({
    secret: (await get('secret', 'runtimefit-tls')).data,
    caBundle: (await get('validatingwebhookconfiguration')).webhooks[0].clientConfig.caBundle,
  });
  /** The API server forbids applying this pod again, unless the webhook puts back the build that it added. */
  const applyPod = async (name) => {
    const object = pod(name, 'windows-2022', { nodeSelector: { [OS]: 'windows' } });
    const { stdout, stderr } = await plane.kubectl('apply', '--server-side', '-o', 'json', object);
    return stdout === '' ? stderr : JSON.parse(stdout).spec.nodeSelector[BUILD];
  };

  for (const commit of RELEASED) {
    const released = await releasedAt(commit);
    await t.test(`from ${commit} and back`, { skip: !released && `needs the commit ${commit}` }, async (t) => {
      const release = await Release.start(plane, STORED, released, released);
      t.teardown(() => release.stop());
      t.equal(await applyPod(`before-${commit}`), BUILDS[2022]);
      const [before, values] = [await certificate(), await helm(['get', 'values', 'runtimefit'])];

      await helm(['upgrade', 'runtimefit', CHART, '--reuse-values']);
      t.equal(await image(), `runtimefit:${version}`, 'no node has this tag cached');
      t.strictSame(await certificate(), before);
      t.equal(await helm(['get', 'values', 'runtimefit']), values);
      t.match((await get('deployment')).spec, {
        replicas: 3,
        template: {
          metadata: { labels: { team: 'a' } },
          spec: { imagePullSecrets: [{ name: 'parent' }], containers: [{ startupProbe: { failureThreshold: 120 } }] },
        },
      });
      t.equal(await applyPod(`during-${commit}`), BUILDS[2022], 'the old pods answer until they are replaced');
      await release.replacePods();
      t.match((await plane.post(runtimeClass('a', 'runsc'), '?dryRun=All')).text, 'runtimefit/handler-not-allowed');
      t.equal(await applyPod(`before-${commit}`), BUILDS[2022], 'a pod that the old server placed is applied again');
      t.equal(await applyPod(`after-${commit}`), BUILDS[2022]);

      await helm(['rollback', 'runtimefit']);
      t.equal(await image(), 'runtimefit:0.1.0');
      t.strictSame(await certificate(), before);
      await release.replacePods(released);
      t.equal(await applyPod(`after-${commit}`), BUILDS[2022], 'and so is one that the new server placed');
      await helm(['uninstall', 'runtimefit']);
    });
  }

  const release = await Release.start(plane, STORED);
  t.teardown(() => release.stop());
  const upgrade = (values) => release.apply(values, { flags: ['--reuse-values'] });

  await t.test('turning on autoscaling keeps the replicas, and so do later upgrades', async (t) => {
    await upgrade({ autoscaling: { enabled: true } });
    t.equal((await get('deployment')).spec.replicas, 3);
    await plane.kubectl('scale', 'deployment/runtimefit', '--replicas=5', '-n', NAMESPACE);
    await upgrade({ drainSeconds: 9 });
    t.equal((await get('deployment')).spec.replicas, 5);
  });

  await t.test("after a renewal, the notes' way back keeps the running pods trusted", async (t) => {
    const before = await certificate();
    const { version: revision } = JSON.parse(await helm(['status', 'runtimefit', '-o', 'json']));
    await plane.kubectl('delete', 'secret/runtimefit-tls', '-n', NAMESPACE);
    const notes = await upgrade({ webhook: { timeoutSeconds: 7 } });
    const renewed = await certificate();
    t.not(renewed.secret['tls.crt'], before.secret['tls.crt']);
    t.ok(atob(renewed.caBundle).includes(atob(before.caBundle)), 'the previous CA is still trusted');

    const command = /helm get values .*/.exec(notes)[0].replace('REVISION', revision).replace('CHART', CHART);
    t.notMatch(await must('sh', ['-c', command], { env: plane.env }), 'made a new certificate');
    t.strictSame(await certificate(), renewed);
    t.equal((await get('validatingwebhookconfiguration')).webhooks[0].timeoutSeconds, 30);
  });

  await t.test('the webhook is turned off, which leaves the audit, and then on again', async (t) => {
    const buildOfNewPod = async () => {
      const { status, json } = await plane.post(pod('p', 'windows-2022'), '?dryRun=All');
      return status === 201 ? (json.spec.nodeSelector?.[BUILD] ?? 'none') : 'refused';
    };
    await addCustomKinds(plane, 'Report', 'ClusterReport');
    const notes = await upgrade({ webhook: { ...FAIL_CLOSED, enabled: false }, audit: { schedule: '@hourly' } });
    t.match(notes, 'without the webhook');
    await release.stopPod(release.pod);
    const kinds = 'deployment,service,secret,hpa,pdb,mutatingwebhookconfiguration,validatingwebhookconfiguration';
    t.strictSame((await plane.get(kinds, '-n', NAMESPACE, '-l', 'app.kubernetes.io/name=runtimefit')).items, []);
    await until('pods to be admitted as they are', async () => (await buildOfNewPod()) === 'none');
    await plane.create(workload('Deployment', 'web', 'windows-2022'));
    t.match(await release.runPod(podOf(await get('cronjob', 'runtimefit-audit')).spec), { code: 0 });
    const { results } = (await plane.get('reports.openreports.io', '-n', 'default')).items[0] ?? {};
    t.match(
      results?.find(({ resources }) => resources[0].name === 'web'),
      { policy: 'pod-unpatched' },
    );

    await upgrade({ webhook: { enabled: true } });
    await release.serve();
    t.equal(await buildOfNewPod(), BUILDS[2022]);
    t.notMatch((await get('configmap')).data['config.yaml'], 'no-webhook');
  });
});
