// Runs the commands in docs/guides/mixed-cluster.md, against a registry that needs TLS and a login.
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { MIXED_NODES, boundNodes, pushFor } from '../support/mixed-cluster.js';
import { needs } from '../support/needs.js';
import { BUILDS, pod, workload } from '../support/objects.js';
import { COMMAND, ROOT, freePort, must, tempFolder, until } from '../support/process.js';
import { LOGIN, Registry } from '../support/registry.js';
import { NAMESPACE, Release } from '../support/release.js';

const guide = readFileSync(join(ROOT, 'docs/guides/mixed-cluster.md'), 'utf8');
const blocks = [...guide.matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands);

await t.test('the guide works as written', needs('control plane', 'docker-registry'), async (t) => {
  const [plane, open] = await Promise.all([ControlPlane.start({ controllers: true }), Registry.start()]);
  const registry = await Registry.start({ storage: open.storage, auth: 'basic', tls: true });
  const release = new Release(plane, await freePort());
  t.teardown(() => Promise.all([release, plane, open, registry].map((running) => running.stop())));
  await pushFor(open, 'shop/billing:1.4', ['windows-2019']);
  const image = `${registry.host}/shop/billing:1.4`;
  const billing = workload('Deployment', 'billing', undefined, { image, replicas: 5 });
  // No kubelet reports the new pods ready, so a rolling update would stop halfway unless it may start them all.
  billing.spec.strategy = { rollingUpdate: { maxSurge: '100%' } };
  await plane.create(...MIXED_NODES, billing);
  await boundNodes(plane, 'default', 'billing', 5);

  const cwd = tempFolder();
  symlinkSync(join(ROOT, 'charts'), join(cwd, 'charts'));
  const env = { ...plane.env, REGISTRY_USER: LOGIN.username, REGISTRY_PASSWORD: LOGIN.password };
  const preamble = `set -e
    runtimefit() { "${process.execPath}" "${COMMAND}" "$@" --ca-file "${registry.caFile}"; }
    helm() { command helm "$@" --set service.port=${release.port} --set-file "registry.caBundle=${registry.caFile}"; }\n`;
  const next = () =>
    must('bash', ['-c', preamble + blocks.shift().replaceAll('registry.example.com', registry.host)], { cwd, env });

  t.match(await next(), new RegExp(`windows +amd64 +${BUILDS[2019]}`), 'the nodes');
  await next();
  await next();
  t.match(await next(), new RegExp(`billing[^]*${BUILDS[2019]}`), 'the audit says where the pods would go');
  await next();
  const { spec } = await plane.get('service', 'runtimefit', '-n', NAMESPACE);
  await release.proxy.listen(release.port, spec.clusterIP);
  await release.startPod();
  await until(
    'the webhook',
    async () => (await plane.post(pod('p', undefined, { image }), '?dryRun=All')).json.spec.nodeSelector,
  );
  await next();
  await until('the new pods', async () => {
    const placed = (await plane.get('pods')).items.filter(({ spec }) => spec.nodeSelector && spec.nodeName);
    return placed.length === 5;
  });
  t.equal((await next()).match(new RegExp(`windows-2019 .*${BUILDS[2019]}`, 'g')).length, 5, 'the new pods');
  t.match(await next(), BUILDS[2019], 'the explanation');
  t.strictSame(blocks, [], 'every command was run');
});
