// The chart's webhook and scheduled audit with cloud identities, against stand-ins in a namespace with no route out.
import t from 'tap';
import { podOf } from '../support/chart.js';
import { Clouds } from '../support/clouds.js';
import { ControlPlane } from '../support/control-plane.js';
import { addCustomKinds } from '../support/crds.js';
import { needs } from '../support/needs.js';
import { isolate } from '../support/no-route.js';
import { ARCH, node, pod, workload } from '../support/objects.js';
import { NAMESPACE, Release } from '../support/release.js';

const options = needs('control plane');
options.skip ||= isolate().skip;

await t.test('the chart with an identity of each cloud', options, async (t) => {
  const [plane, clouds] = await Promise.all([ControlPlane.start(), Clouds.start()]);
  t.teardown(() => Promise.all([plane.stop(), clouds.stop()]));
  const images = Object.entries(clouds.hosts).map(([cloud, host]) => ({ cloud, image: `${host}/app:1` }));
  await addCustomKinds(plane, 'Report', 'ClusterReport');
  await plane.create(
    ...['amd64', 'arm64'].map((name) => node(name, 'linux', { labels: { [ARCH]: name } })),
    ...images.map(({ cloud, image }) =>
      workload('Deployment', cloud, undefined, { image, nodeSelector: { [ARCH]: 'amd64' } }),
    ),
  );
  const { identities } = clouds;
  const annotations = (role) => ({ annotations: { 'eks.amazonaws.com/role-arn': role } });
  const release = await Release.start(plane, {
    config: { pods: { scope: 'all' }, images: { registries: Object.keys(identities), identities, wait: '20s' } },
    registry: { plainHttp: true },
    serviceAccount: annotations('webhook'),
    audit: { schedule: '@hourly', readImages: true, serviceAccount: annotations('audit') },
    extraEnv: Object.entries(clouds.env).map(([name, value]) => ({ name, value })),
  });
  t.teardown(() => release.stop());

  for (const { cloud, image } of images) {
    const { json } = await plane.post(pod('p', undefined, { image }), '?dryRun=All');
    t.match(JSON.stringify([json.spec.nodeSelector, json.spec.affinity]), 'arm64', `the webhook reads from ${cloud}`);
  }
  const { spec } = podOf(await plane.get('cronjob', 'runtimefit-audit', '-n', NAMESPACE));
  t.match(await plane.get('serviceaccount', 'runtimefit', '-n', NAMESPACE), { metadata: annotations('webhook') });
  t.match(await plane.get('serviceaccount', spec.serviceAccountName, '-n', NAMESPACE), {
    metadata: annotations('audit'),
  });
  const { code, stderr } = await release.runPod(spec);
  t.equal(code, 0, stderr);
  const { items } = await plane.get('reports.openreports.io', '-n', 'default');
  const found = items
    .flatMap(({ results }) => results)
    .map(({ policy, resources }) => `${policy} ${resources[0].name}`);
  t.strictSame(found.sort(), ['image-platform aws', 'image-platform azure', 'image-platform google']);
});
