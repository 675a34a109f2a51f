// A real API server's mirror objects and pull secrets, with a real registry as the mirror.
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { needs } from '../support/needs.js';
import { OS, imageSet, namespace, node, pod, review } from '../support/objects.js';
import { addDisconnectedCrds } from '../support/openshift.js';
import { runtimefit, tempFolder, until } from '../support/process.js';
import { BASIC, LINUX, Registry, standIn } from '../support/registry.js';
import { serve } from '../support/server.js';

await t.test('a disconnected cluster', needs('control plane', 'docker-registry'), async (t) => {
  const [plane, open] = await Promise.all([ControlPlane.start(), Registry.start()]);
  const mirror = await Registry.start({ storage: open.storage, auth: 'bearer' });
  t.teardown(() => Promise.all([plane.stop(), open.stop(), mirror.stop()]));
  const { digest } = await open.pushIndex('copy/app:1', [LINUX]);
  let sourceRequests = 0;
  const source = await standIn(t, (_, response) => response.writeHead(500).end(String(++sourceRequests)));
  const image = `${source}/shop/app@${digest}`;

  await addDisconnectedCrds(plane);
  const rule = { source: `${source}/shop`, mirrors: [`${mirror.host}/copy`], mirrorSourcePolicy: 'NeverContactSource' };
  await plane.create(namespace('openshift-config'), node('linux'), node('windows', 2022), {
    apiVersion: 'config.openshift.io/v1',
    kind: 'ImageDigestMirrorSet',
    metadata: { name: 'shop' },
    spec: { imageDigestMirrors: [rule] },
  });
  const body = {
    metadata: { name: 'pull-secret' },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': JSON.stringify({ auths: { [mirror.host]: { auth: BASIC } } }) },
  };
  t.equal((await plane.api('/api/v1/namespaces/openshift-config/secrets', { body })).status, 201);

  const check = (...flags) =>
    runtimefit(['check', '-', '--cluster', '--registry', '--plain-http', '--strict', ...flags], {
      env: plane.env,
      input: JSON.stringify(imageSet('edge', [image])),
    });
  t.match(await check(), { code: 2, stderr: `log in to ${mirror.host}` });
  const passed = await check('--cluster-pull-secret');
  t.not(passed.code, 2, passed.stderr);
  t.notMatch(passed.stdout, /image-missing|Not fully checked/);

  // The mirror's token service has a private address and a port of its own, so it has to be listed.
  const registries = [source, new URL(mirror.realm).host];
  const folder = tempFolder({ config: { pods: { scope: 'all' }, images: { registries, wait: '20s' } } });
  const placedBy = async (flag) => {
    const server = await serve([`--config=${folder}/config`, '--plain-http', flag], { env: plane.env });
    t.teardown(() => server.stop());
    await server.ready();
    return async (namespace) => {
      const object = pod('p', undefined, { image, imagePullSecrets: [{ name: 'pull-secret' }] });
      const { patch = '' } = (await server.post('/mutate', review(object, { namespace }))).json.response;
      return atob(patch).includes(OS);
    };
  };
  const [withGlobal, withOwn] = await Promise.all(['--cluster-pull-secret', '--pod-pull-secrets'].map(placedBy));
  t.ok(await until("the cluster's secret to be read", () => withGlobal('default')));
  t.ok(await withOwn('openshift-config'), "a pod's own secret is used");
  t.notOk(await withOwn('default'), 'and serves no other namespace');
  t.equal(sourceRequests, 0);
});
