// The chart's pods run with only the files and access that the chart gives them.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { podOf } from '../support/chart.js';
import { ControlPlane } from '../support/control-plane.js';
import { addCustomKinds } from '../support/crds.js';
import { needs } from '../support/needs.js';
import { OS, inNamespace, namespace, node, pod, workload } from '../support/objects.js';
import { freePort, until } from '../support/process.js';
import { BASIC, LINUX, Registry } from '../support/registry.js';
import { NAMESPACE, Release } from '../support/release.js';

await t.test('images and audits', needs('control plane', 'docker-registry'), async (t) => {
  const [plane, open] = await Promise.all([ControlPlane.start(), Registry.start()]);
  t.teardown(() => Promise.all([plane.stop(), open.stop()]));
  await open.pushIndex('shop/app:1', [LINUX]);
  const registry = await Registry.start({ storage: open.storage, auth: 'basic', tls: true });
  t.teardown(() => registry.stop());
  const image = `${registry.host}/shop/app:1`;
  /** Nothing listens here, so its images can be read only through a mirror. */
  const mirrored = `127.0.0.1:${await freePort()}`;
  const caBundle = readFileSync(registry.caFile, 'utf8');
  const login = (inside, name) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, namespace: inside },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': JSON.stringify({ auths: { [registry.host]: { auth: BASIC } } }) },
  });
  await addCustomKinds(plane, 'Report', 'ClusterReport', 'ImageTagMirrorSet');
  await plane.create(
    node('linux'),
    node('windows', 2022),
    namespace(NAMESPACE, { 'pod-security.kubernetes.io/enforce': 'restricted' }),
    namespace('shop'),
    namespace('openshift-config'),
    login(NAMESPACE, 'login'),
    login('shop', 'own'),
    login('default', 'own'),
    login('openshift-config', 'pull-secret'),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'ca', namespace: NAMESPACE }, data: { pem: caBundle } },
    inNamespace('shop', workload('Deployment', 'web', undefined, { image })),
  );

  const config = { pods: { scope: 'all' }, images: { registries: [registry.host, mirrored], wait: '20s' } };
  const reading = { config, webhook: { timeoutSeconds: 30 } };
  const mirrors = `[[registry]]\nlocation = "${mirrored}"\n[[registry.mirror]]\nlocation = "${registry.host}"\n`;
  const release = await Release.start(plane, { ...reading, registry: { pullSecret: 'login', caBundle, mirrors } });
  t.teardown(() => release.stop());
  const placedOs = async (inside, spec) =>
    (await plane.post(inNamespace(inside, pod('p', undefined, spec)), '?dryRun=All')).json.spec.nodeSelector?.[OS];
  const may = async (user, verb, resource, inside, group = '') => {
    const resourceAttributes = { verb, resource, group, namespace: inside };
    const body = { spec: { user: `system:serviceaccount:${NAMESPACE}:${user}`, resourceAttributes } };
    return (await plane.api('/apis/authorization.k8s.io/v1/subjectaccessreviews', { body })).json.status.allowed;
  };

  await t.test('a pull secret, a CA and a mirror let the server read a private image', async (t) => {
    t.equal(await placedOs('shop', { image }), 'linux');
    t.equal(await placedOs('shop', { image: `${mirrored}/shop/app:1` }), 'linux');
    t.notOk(await may('runtimefit', 'get', 'secrets', 'shop'));
    t.notMatch(release.pod.stdout, /RBAC|forbidden/i);
  });

  await t.test("pods' own pull secrets are read in the listed namespaces, with a cluster's mirror", async (t) => {
    await plane.create({
      apiVersion: 'config.openshift.io/v1',
      kind: 'ImageTagMirrorSet',
      metadata: { name: 'a' },
      spec: { imageTagMirrors: [{ source: mirrored, mirrors: [registry.host] }] },
    });
    const podPullSecrets = { enabled: true, namespaces: ['shop'] };
    await release.apply({ ...reading, registry: { caConfigMap: { name: 'ca', key: 'pem' }, podPullSecrets } });
    await release.replacePods();
    const spec = { image: `${mirrored}/shop/app:1`, imagePullSecrets: [{ name: 'own' }] };
    t.strictSame([await placedOs('shop', spec), await placedOs('default', spec)], ['linux', undefined]);
  });

  await t.test("the CronJob's command publishes reports under its own account", async (t) => {
    const audit = { schedule: '0 * * * *', timeZone: 'Etc/UTC', readImages: true };
    await release.apply({ audit, registry: { caBundle, clusterPullSecret: true } });
    await until('the role', () => may('runtimefit-audit', 'create', 'reports', 'shop', 'openreports.io'));
    const { spec } = podOf(await plane.get('cronjob', 'runtimefit-audit', '-n', NAMESPACE));
    const object = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p', namespace: NAMESPACE }, spec };
    t.equal((await plane.post(object, '?dryRun=All')).status, 201, 'it passes the restricted Pod Security level');
    const published = async () => {
      const { code, stdout, stderr } = await release.runPod(spec);
      t.equal(code, 0, stderr);
      t.notMatch(stdout + stderr, /RBAC|forbidden/i);
      return (await plane.get('reports.openreports.io', '-n', 'shop')).items.flatMap(({ results }) => results);
    };
    t.match(await published(), [{ policy: 'image-platform', resources: [{ name: 'web' }] }]);
    await plane.kubectl('delete', 'deployment/web', '-n', 'shop');
    t.strictSame(await published(), []);
    t.notOk(await may('runtimefit', 'create', 'reports', 'shop', 'openreports.io'));
    t.notOk(await may('runtimefit-audit', 'get', 'secrets', 'openshift-config'), 'only one Secret, by its name');
  });
});
