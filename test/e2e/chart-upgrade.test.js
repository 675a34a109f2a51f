import { join } from 'node:path';
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { needs } from '../support/needs.js';
import { runtimeClass } from '../support/objects.js';
import { must, run, tempFolder } from '../support/process.js';
import { CHART, NAMESPACE, Release } from '../support/release.js';

/** The commit of version 0.1.0. */
const RELEASED = '594a15d';

/** Returns undefined in a copy of the project that lacks its history. */
async function releasedChart() {
  const folder = tempFolder();
  const archive = join(folder, 'chart.tar');
  if ((await run('git', ['archive', '-o', archive, RELEASED, 'charts'])).code !== 0) return undefined;
  await must('tar', ['-xf', archive, '-C', folder]);
  return join(folder, 'charts/runtimefit');
}

await t.test('upgrades', needs('control plane'), async (t) => {
  const plane = await ControlPlane.start();
  t.teardown(() => plane.stop());
  const released = await releasedChart();
  const stored = {
    replicaCount: 3,
    config: { handlers: { allowed: ['runc', 'runhcs-*'] } },
    podLabels: { team: 'a' },
    global: { imagePullSecrets: ['parent'] },
    networkPolicy: { enabled: true },
  };
  const release = await Release.start(plane, stored, {}, { chart: released });
  t.teardown(() => release.stop());
  const get = (kind, name = 'runtimefit') => plane.get(kind, name, '-n', NAMESPACE);
  const helm = (args, input) => must('helm', [...args, '-n', NAMESPACE], { env: plane.env, input });
  const upgrade = (values) => release.apply(values, { flags: ['--reuse-values'] });
  const certificate = async () => ({
    secret: (await get('secret', 'runtimefit-tls')).data,
    caBundle: (await get('validatingwebhookconfiguration')).webhooks[0].clientConfig.caBundle,
  });

  const skip = !released && `needs the commit ${RELEASED}`;
  await t.test('--reuse-values keeps what the released chart stored', { skip }, async (t) => {
    const [before, values] = [await certificate(), await helm(['get', 'values', 'runtimefit'])];
    await helm(['upgrade', 'runtimefit', CHART, '--reuse-values']);
    t.strictSame(await certificate(), before);
    t.equal(await helm(['get', 'values', 'runtimefit']), values);
    t.match((await get('deployment')).spec, {
      replicas: 3,
      template: {
        metadata: { labels: { team: 'a' } },
        spec: { imagePullSecrets: [{ name: 'parent' }], containers: [{ startupProbe: { failureThreshold: 120 } }] },
      },
    });
    await release.replacePods();
    t.match((await plane.post(runtimeClass('a', 'runsc'), '?dryRun=All')).text, 'runtimefit/handler-not-allowed');
  });

  await t.test('turning on autoscaling keeps the replicas, and so do later upgrades', async (t) => {
    await upgrade({ autoscaling: { enabled: true } });
    t.equal((await get('deployment')).spec.replicas, 3);
    await plane.kubectl('scale', 'deployment/runtimefit', '--replicas=5', '-n', NAMESPACE);
    await upgrade({ logLevel: 'warn' });
    t.equal((await get('deployment')).spec.replicas, 5);
  });

  await t.test("after a renewal, the notes' way back keeps the running pods trusted", async (t) => {
    const before = await certificate();
    const { version } = JSON.parse(await helm(['status', 'runtimefit', '-o', 'json']));
    await plane.kubectl('delete', 'secret/runtimefit-tls', '-n', NAMESPACE);
    const notes = await upgrade({ webhook: { timeoutSeconds: 7 } });
    const renewed = await certificate();
    t.not(renewed.secret['tls.crt'], before.secret['tls.crt']);
    t.ok(atob(renewed.caBundle).includes(atob(before.caBundle)), 'the previous CA is still trusted');

    const command = /helm get values .*/.exec(notes)[0].replace('REVISION', version).replace('CHART', CHART);
    t.notMatch(await must('sh', ['-c', command], { env: plane.env }), 'made a new certificate');
    t.strictSame(await certificate(), renewed);
    t.equal((await get('validatingwebhookconfiguration')).webhooks[0].timeoutSeconds, 30);
  });
});
