// The commands of docs/guides/disconnected.md, with the source registry off and a mirror that needs TLS and a login.
import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { needs } from '../support/needs.js';
import { imageSet, namespace, node, pod, pool, workload } from '../support/objects.js';
import { addDisconnectedCrds, addOpenShiftCrds } from '../support/openshift.js';
import { configNode, pushRelease } from '../support/payload.js';
import { COMMAND, ROOT, freePort, run, runtimefit, tempFolder } from '../support/process.js';
import { BASIC, LINUX, Registry } from '../support/registry.js';
import { Release } from '../support/release.js';

const GUIDE = readFileSync(join(ROOT, 'docs/guides/disconnected.md'), 'utf8');
const BLOCKS = [...GUIDE.matchAll(/```sh\n([^]*?)```/g)].map(([, commands]) => commands);

function mirrorSet(kind, field, source, mirror) {
  const spec = { [field]: [{ source, mirrors: [mirror], mirrorSourcePolicy: 'NeverContactSource' }] };
  return { apiVersion: 'config.openshift.io/v1', kind, metadata: { name: 'mirror' }, spec };
}

await t.test('the guide for a disconnected cluster', needs('control plane', 'docker-registry'), async (t) => {
  // Both registries have one storage: the test pushes to the open one, and the commands read the other.
  const open = await Registry.start();
  const mirror = await Registry.start({ storage: open.storage, tls: true, auth: 'basic' });
  const plane = await ControlPlane.start();
  t.teardown(() => Promise.all([open.stop(), mirror.stop(), plane.stop()]));
  const source = `127.0.0.1:${await freePort()}`;
  const [release, web, model] = await Promise.all([
    pushRelease(open, 'copy/ocp', 190, `${source}/ocp`),
    open.pushIndex('copy/shop/web:stable', [LINUX]),
    open.pushIndex('copy/shop/model:7', [LINUX]),
    addOpenShiftCrds(plane).then(() => addDisconnectedCrds(plane)),
  ]);
  const nodeOf = (name, role) => node(name, 'linux', { labels: { [`node-role.kubernetes.io/${role}`]: '' } });
  await plane.create(
    ...[pool('master'), pool('worker'), nodeOf('m1', 'master'), nodeOf('w1', 'worker'), nodeOf('w2', 'worker')],
    mirrorSet('ImageDigestMirrorSet', 'imageDigestMirrors', source, `${mirror.host}/copy`),
    mirrorSet('ImageTagMirrorSet', 'imageTagMirrors', source, `${mirror.host}/copy`),
    namespace('openshift-config'),
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'pull-secret', namespace: 'openshift-config' },
      type: 'kubernetes.io/dockerconfigjson',
      stringData: { '.dockerconfigjson': JSON.stringify({ auths: { [mirror.host]: { auth: BASIC } } }) },
    },
  );
  const webhook = await Release.start(plane);
  t.teardown(() => webhook.stop());

  const volumes = [{ name: 'model', image: { reference: `${source}/shop/model:7` } }];
  const cwd = tempFolder({
    'apps/web.json': workload('Deployment', 'web', undefined, {
      containers: [{ name: 'web', image: `${source}/shop/web:stable`, imagePullPolicy: 'Always' }],
      nodeSelector: { 'node-role.kubernetes.io/worker': '' },
      volumes,
    }),
    'mirror-ca.pem': readFileSync(mirror.caFile),
    'bin/oc': '#!/bin/sh\nexec kubectl "$@"\n',
    'bin/runtimefit': `#!/bin/sh\nexec '${process.execPath}' '${COMMAND}' "$@"\n`,
  });
  for (const name of ['oc', 'runtimefit']) chmodSync(join(cwd, 'bin', name), 0o755);
  const env = {
    ...plane.env,
    PATH: join(cwd, 'bin') + delimiter + process.env.PATH,
    RELEASE: `${source}/ocp/release:4.19.3`,
  };
  const blocks = [...BLOCKS];
  t.match(blocks.shift(), /^RELEASE=\S+\n$/, 'the test gives its own release in place of the first block');
  const next = async (code = 0) => {
    const commands = blocks.shift();
    const result = await run('sh', ['-ec', commands], { cwd, env });
    t.equal(result.code, code, commands.split('\n')[0], { stdout: result.stdout, stderr: result.stderr });
    return result;
  };
  const pinned = async (name) => (await plane.get('pinnedimageset', name)).spec.pinnedImages.map((image) => image.name);
  const admitted = () => webhook.pod.metric(/requests_total.*"validate".*"PinnedImageSet".*"allowed"/);

  const { stderr } = await next();
  t.match(
    stderr,
    /191 images in 1 set.*\n.*fits the 2 nodes of the pool "worker"[^]*fits the 1 node of the pool "master"/,
  );
  t.notMatch(stderr, 'warning');
  t.match(readFileSync(join(cwd, 'release-master.yaml'), 'utf8'), `${release.components.etcd} # component: etcd\n`);
  t.match((await next()).stderr, /2 images in 1 set.*\n.*fits the 2 nodes/);

  await next();
  const { containers, volumes: mounted } = JSON.parse(readFileSync(join(cwd, 'apps/web.json'), 'utf8')).spec.template
    .spec;
  t.strictSame(
    [containers[0].image, containers[0].imagePullPolicy, mounted[0].image.reference],
    [`${source}/shop/web:stable@${web.digest}`, 'IfNotPresent', `${source}/shop/model:7@${model.digest}`],
  );

  t.notMatch((await next()).stderr, /warning/i);
  const payload = [`${source}/ocp/release@${release.digest}`, ...Object.values(release.components)];
  t.strictSame([await pinned('release-worker'), await pinned('release-master')], [payload, payload]);
  t.strictSame(await pinned('apps'), [`${source}/shop/web@${web.digest}`, `${source}/shop/model@${model.digest}`]);
  t.equal(await admitted(), 3, 'the sets went through the webhook');
  t.match(
    (await plane.kubectl('apply', imageSet('tagged', [`${source}/shop/web:stable`]))).stderr,
    'runtimefit/image-not-pinned',
  );

  // No machine-config daemon runs here, so the test writes the status that one would.
  const pulled = { desiredGeneration: 1, currentGeneration: 1 };
  const error = `failed to pull image "${source}/shop/model@${model.digest}" (5 tries): unauthorized`;
  const failed = { desiredGeneration: 1, lastFailedGeneration: 1, lastFailedGenerationError: error };
  for (const [name, sets] of Object.entries({
    m1: { 'release-master': pulled },
    w1: { 'release-worker': pulled, apps: pulled },
    w2: { 'release-worker': pulled, apps: failed },
  })) {
    const report = configNode(name, sets, { degraded: name === 'w2' });
    const { metadata } = await plane.create(report);
    t.equal((await plane.put({ ...report, metadata }, '/status')).status, 200);
  }
  const eager = { name: 'c', image: `${source}/shop/web@${web.digest}`, imagePullPolicy: 'Always' };
  await plane.create(pod('eager', undefined, { containers: [eager], nodeName: 'w1' }));
  const { stdout } = await next();
  t.match(stdout, /Pod default\/eager.*\n.*has the pull policy Always/);
  t.strictSame(
    [...stdout.matchAll(/^warn (\S+ \S+).*\n.*runtimefit\/pod-needs-registry/gm)].map(([, object]) => object).sort(),
    ['Deployment runtimefit/runtimefit', 'Pod default/eager'],
    "the corrected workload needs no registry, but the webhook's own image is not pinned",
  );
  t.match(stdout, 'The set release-worker has 191 images, and 2 of 2 nodes have pulled it.');
  t.match(stdout, /PinnedImageSet apps\n[^]*Pulled: w1\n +Failed: w2\n.*unauthorized/);
  const audit = async () => JSON.parse((await runtimefit(['audit', '-A', '-o', 'json'], { env })).stdout).findings;
  t.match(await audit(), { length: 1, 0: { rule: 'set-failed', name: 'apps', field: 'spec.pinnedImages[1].name' } });

  const before = readFileSync(join(cwd, 'apps.yaml'), 'utf8');
  const moved = await open.pushIndex('copy/shop/web:stable', [LINUX], { layers: ['a new build'] });
  t.equal(
    (await next(1)).stdout,
    `apps.yaml:9: ${source}/shop/web:stable moved from ${web.digest} to ${moved.digest}\n`,
  );
  t.equal(readFileSync(join(cwd, 'apps.yaml'), 'utf8'), before);
  const updated = await next();
  t.match(updated.stderr, /The file was updated\n.*fits the 2 nodes.*together with the set release-worker/);
  t.match(updated.stdout, `Set image to "${source}/shop/web:stable@${moved.digest}"`);
  t.equal(readFileSync(join(cwd, 'apps.yaml'), 'utf8'), before.replace(web.digest, moved.digest));
  t.strictSame(blocks, [], 'every block of the guide was run');

  const group = 'apps.openshift.io';
  await plane.define(group, 'DeploymentConfig', 'Namespaced');
  const template = { spec: { containers: [{ name: 'c', image: `${source}/shop/model:7` }] } };
  const metadata = { name: 'idle', namespace: 'legacy' };
  await plane.create(namespace('legacy'), {
    apiVersion: `${group}/v1`,
    kind: 'DeploymentConfig',
    metadata,
    spec: { template },
  });
  const access = ['--cluster-pull-secret', '--ca-file=mirror-ca.pem'];
  t.match(
    await runtimefit(['pin', '--from-cluster', '-n', 'legacy', '--name=legacy', '--role=worker', ...access], {
      cwd,
      env,
    }),
    { code: 0, stdout: `${source}/shop/model@${model.digest}` },
    'a custom workload without pods is pinned from the cluster',
  );

  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'no-sets' } };
  const resources = ['nodes', 'machineconfigpools', 'imagedigestmirrorsets', 'imagetagmirrorsets', 'secrets'];
  await plane.create(
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'no-sets' } },
    { ...rbac, kind: 'ClusterRole', rules: [{ apiGroups: ['*'], resources, verbs: ['get', 'list'] }] },
    {
      ...rbac,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'no-sets' },
      subjects: [{ kind: 'ServiceAccount', name: 'no-sets', namespace: 'default' }],
    },
  );
  const kubeconfig = plane.writeKubeconfig(await plane.tokenOf('no-sets', 'default'));
  t.match(await runtimefit(['pin', 'apps.yaml', '--pool=worker', `--kubeconfig=${kubeconfig}`, ...access], { cwd }), {
    code: 0,
    stderr: 'not known to work on the pool "worker": RBAC hides the other sets',
  });
});
