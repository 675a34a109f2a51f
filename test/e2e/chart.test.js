import { X509Certificate } from 'node:crypto';
import { join } from 'node:path';
import t from 'tap';
import { makeCertificate, writeCertificate } from '../../certs/make.js';
import { ControlPlane } from '../support/control-plane.js';
import { needs } from '../support/needs.js';
import { namespace, pod, review, runtimeClass } from '../support/objects.js';
import { freePort, must, runtimefit, tempFile, tempFolder, until } from '../support/process.js';
import { NAMESPACE, Release } from '../support/release.js';

/** Returns the API server's flag that makes it present this certificate to our webhook. */
function presenting({ certFile, keyFile }, port) {
  const user = { 'client-certificate': certFile, 'client-key': keyFile };
  const users = [{ name: `runtimefit.${NAMESPACE}.svc:${port}`, user }];
  const kubeConfigFile = tempFile('users', { apiVersion: 'v1', kind: 'Config', users });
  const apiVersion = 'apiserver.config.k8s.io/v1';
  const configuration = { apiVersion, kind: 'WebhookAdmissionConfiguration', kubeConfigFile };
  const plugins = ['MutatingAdmissionWebhook', 'ValidatingAdmissionWebhook'].map((name) => ({ name, configuration }));
  const folder = tempFolder({ admission: { apiVersion, kind: 'AdmissionConfiguration', plugins } });
  return { 'admission-control-config-file': join(folder, 'admission') };
}

await t.test('on a cluster', needs('control plane'), async (t) => {
  const client = await writeCertificate(tempFolder());
  const port = await freePort();
  const plane = await ControlPlane.start({ apiFlags: presenting(client, port) });
  t.teardown(() => plane.stop());
  await plane.create(namespace(NAMESPACE, { 'pod-security.kubernetes.io/enforce': 'restricted' }));
  const release = await Release.start(plane, { service: { port } });
  t.teardown(() => release.stop());
  await plane.create(runtimeClass('windows-2022'));
  const get = (kind, name = 'runtimefit') => plane.get(kind, name, '-n', NAMESPACE);

  await t.test('its pod passes the restricted Pod Security level', async (t) => {
    const { spec } = (await get('deployment')).spec.template;
    const object = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p', namespace: NAMESPACE }, spec };
    t.match(await plane.post(object, '?dryRun=All'), { status: 201, json: { spec: { priority: 1e9 } } });
    t.equal((await plane.post({ ...object, spec: { ...spec, securityContext: {} } }, '?dryRun=All')).status, 403);
  });

  await t.test('helm test passes only if the webhook answers, and leaves no access behind', async (t) => {
    t.match(await release.test(), {
      helm: { code: 0 },
      pod: { stdout: /^passed: the mutating webhook denied .*\npassed: the validating webhook denied / },
    });
    await release.apply({ selfTest: { waitSeconds: 1 } });
    await release.stopPod(release.pod);
    t.match(await release.test(), {
      helm: { code: 1 },
      pod: { code: 1, stdout: /^failed: the mutating webhook said nothing .*\nfailed: .*accepted it/ },
    });
    const left = await plane.get('serviceaccount,clusterrole,clusterrolebinding,runtimeclass', '-n', NAMESPACE);
    t.strictSame(
      left.items.filter(({ metadata }) => metadata.name.endsWith('self-test')),
      [],
    );
    await plane.kubectl('delete', 'pod/runtimefit-self-test', '-n', NAMESPACE);
  });

  await t.test('an upgrade keeps the certificate, and a changed configuration rolls the pods', async (t) => {
    const snapshot = async () => ({
      secret: (await get('secret', 'runtimefit-tls')).data,
      caBundle: (await get('validatingwebhookconfiguration')).webhooks[0].clientConfig.caBundle,
      template: (await get('deployment')).spec.template,
    });
    const before = await snapshot();
    await release.apply();
    t.strictSame(await snapshot(), before);
    await release.apply({ config: { mode: 'audit', rules: { 'class-mixed-os': false } } });
    const after = await snapshot();
    t.strictSame([after.secret, after.caBundle], [before.secret, before.caBundle]);
    t.strictNotSame(after.template, before.template);
    await release.replacePods();
    const faulty = pod('p', 'windows-2022', { os: { name: 'linux' } });
    t.match(await plane.kubectl('create', '--dry-run=server', faulty), {
      code: 0,
      stderr: /^Warning: .*pod-os-conflict/,
    });
  });

  await t.test('self-test expects what the configuration says, and never passes on nothing', async (t) => {
    const selfTest = (config, env = plane.env) =>
      runtimefit(['self-test', '--wait=0', `--config=${tempFolder({ config })}/config`], { env });
    t.match(await selfTest({ mode: 'audit', rules: { 'handler-invalid': 'off' } }), {
      code: 0,
      stdout: /^not tested: the mutating .*\npassed: the validating webhook warned about/,
    });
    t.match(await runtimefit(['self-test', '--wait=0'], { env: plane.env }), {
      code: 0,
      stdout: /^passed: the mutating webhook warned about/,
      stderr: 'the installed configuration was used',
    });
    t.match(await selfTest({}), { code: 1, stdout: /^failed: the mutating webhook warned .* should have denied it/ });
    const rules = { 'handler-invalid': 'off', 'windows-build-invalid': 'off' };
    t.match(await selfTest({ rules }), { code: 2, stderr: 'nothing was tested' });
    const KUBECONFIG = plane.writeKubeconfig(await plane.tokenOf('runtimefit', NAMESPACE));
    t.match(await selfTest({}, { KUBECONFIG }), { code: 2, stderr: 'cannot patch resource "runtimeclasses"' });
  });

  await t.test('with a client CA, the server answers the API server and nobody else', async (t) => {
    const name = new X509Certificate(client.cert).subject.replace('CN=', '');
    await release.apply({
      certificate: { client: { caBundle: client.cert, names: [name] } },
      webhook: { failurePolicy: { pods: 'Fail' } },
    });
    await release.replacePods();
    t.match(await plane.post(pod('p', 'windows-2022'), '?dryRun=All'), { json: { spec: { nodeSelector: Object } } });
    t.equal((await release.pod.post('/mutate', review(pod('p', 'windows-2022')), release.pod.tls)).status, 403);
    const [{ env }] = (await get('deployment')).spec.template.spec.containers;
    t.strictSame(env.at(-1), { name: 'RUNTIMEFIT_FAILURE_POLICY', value: 'Fail' });
  });

  await t.test('an existing Secret, with every optional object, and namespaces opted in', async (t) => {
    const { cert, key } = await makeCertificate({ hosts: [`runtimefit.${NAMESPACE}.svc`] });
    const stringData = { 'tls.crt': cert, 'tls.key': key, 'ca.crt': cert };
    const enabled = { 'runtimefit.dev/enabled': 'true' };
    await plane.create(
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'own', namespace: NAMESPACE }, stringData },
      namespace('in', enabled),
      namespace('excluded', enabled),
    );
    await release.apply({
      certificate: { mode: 'existing', existing: { secretName: 'own' } },
      namespaces: { optIn: true, exclude: ['excluded'] },
      autoscaling: { enabled: true },
      networkPolicy: { enabled: true, opsFrom: [{ namespaceSelector: {} }] },
    });
    await release.replacePods();
    const isPlaced = async (name) =>
      'nodeSelector' in
      (await plane.post(pod('p', 'windows-2022', { metadata: { namespace: name } }), '?dryRun=All')).json.spec;
    t.strictSame([await isPlaced('in'), await isPlaced('excluded'), await isPlaced('default')], [true, false, false]);
    t.equal((await get('hpa')).spec.maxReplicas, 6);
    t.equal((await get('networkpolicy')).spec.ingress.length, 2);
  });

  await t.test('the emergency switch, and turning it on again', async (t) => {
    const notes = await release.apply({ webhook: { failurePolicy: { runtimeClasses: 'Fail' } } });
    t.match(notes, 'image.repository is still the default');
    await release.stopPod(release.pod);
    const create = async () => (await plane.post(runtimeClass('a', 'runc'), '?dryRun=All')).status;
    await until('writes to be refused', async () => (await create()) === 500);
    t.equal((await plane.kubectl(.../kubectl (delete .*)/.exec(notes)[1].split(' '))).code, 0);
    await until('writes to pass', async () => (await create()) === 201);
    t.notMatch(await release.apply({ image: { repository: 'registry.example.com/runtimefit' } }), 'WARNING');
    await release.replacePods();
  });

  await t.test('an upgrade leaves an injected caBundle alone', async (t) => {
    const values = { certificate: { mode: 'openshift' } };
    await release.apply(values);
    const caBundle = btoa((await makeCertificate()).cert);
    const patch = JSON.stringify([{ op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: caBundle }]);
    await plane.kubectl(
      'patch',
      'mutatingwebhookconfiguration/runtimefit',
      '--type=json',
      '--field-manager=injector',
      '-p',
      patch,
    );
    await release.apply({ ...values, webhook: { timeoutSeconds: 3 } });
    t.match((await get('mutatingwebhookconfiguration')).webhooks[0], { timeoutSeconds: 3, clientConfig: { caBundle } });
  });

  await t.test('uninstalling leaves nothing', async (t) => {
    const kinds = await must('kubectl', ['api-resources', '--verbs=list,delete', '-o', 'name'], { env: plane.env });
    const ours = async () => {
      const { items } = await plane.get(kinds.trim().split('\n').join(), '-A');
      const named = items.filter(({ kind, metadata }) => metadata.name.includes('runtimefit') && kind !== 'Namespace');
      return named.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
    };
    t.ok((await ours()).length > 10);
    await must('helm', ['uninstall', 'runtimefit', '-n', NAMESPACE], { env: plane.env });
    t.strictSame(await ours(), []);
  });
});
