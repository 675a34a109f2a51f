// Pods with no class, no selector and no telling tag, placed from their images by the chart's pod.
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { startLaterWebhook } from '../support/later-webhook.js';
import { BUILT_FOR, MIXED_NODES, boundNodes, pushFor, pushShop } from '../support/mixed-cluster.js';
import { needs } from '../support/needs.js';
import { BUILD, BUILDS, OS, PLACEMENT, inNamespace, namespace, pod, workload } from '../support/objects.js';
import { addDisconnectedCrds } from '../support/openshift.js';
import { freePort, inParallel, until } from '../support/process.js';
import { startRecordingProxy } from '../support/recording-proxy.js';
import { BASIC, Registry, standIn } from '../support/registry.js';
import { FAIL_CLOSED, Release } from '../support/release.js';

const REPLICAS = 60;

await t.test('placing pods by their images', needs('control plane', 'docker-registry'), async (t) => {
  const [plane, registry] = await Promise.all([ControlPlane.start({ controllers: true }), Registry.start()]);
  const locked = await Registry.start({ storage: registry.storage, auth: 'basic' });
  t.teardown(() => Promise.all([plane, registry, locked].map((running) => running.stop())));
  await Promise.all([pushShop(registry), addDisconnectedCrds(plane)]);
  await plane.create(...MIXED_NODES, namespace('exempt', { 'runtimefit.dev/ignore': 'true' }), namespace('other'));

  const proxies = await inParallel(4, 1, () => startRecordingProxy(registry));
  t.teardown(() => proxies.forEach((proxy) => proxy.stop()));
  const [listed, unlisted, source, mirror] = proxies;
  const redirect = ({ url }, reply) => reply.writeHead(307, { location: `http://${unlisted.host}${url}` }).end();
  const redirecting = await standIn(t, redirect);
  const broken = {
    down: `127.0.0.1:${await freePort()}`,
    slow: await standIn(t, () => {}),
    refusing: await standIn(t, (_request, reply) => reply.writeHead(403).end()),
    failing: await standIn(t, (_request, reply) => reply.writeHead(500).end()),
  };
  const entry = {
    source: `${source.host}/shop`,
    mirrors: [`${mirror.host}/shop`],
    mirrorSourcePolicy: 'NeverContactSource',
  };
  const kind = 'ImageTagMirrorSet';
  await plane.create({
    apiVersion: 'config.openshift.io/v1',
    kind,
    metadata: { name: 'shop' },
    spec: { imageTagMirrors: [entry] },
  });
  const registries = [listed.host, locked.host, source.host, redirecting, ...Object.values(broken)];
  // Under Fail, a pod is refused if an answer takes longer than timeoutSeconds, so no test needs a stopwatch.
  const values = {
    config: { pods: { scope: 'all' }, images: { registries, wait: '2s' } },
    webhook: { ...FAIL_CLOSED, timeoutSeconds: 8 },
    registry: { plainHttp: true, podPullSecrets: { enabled: true } },
  };
  const nodeOptions = `--import=${new URL('../support/skip-ahead.js', import.meta.url)}`;
  const release = await Release.start(plane, values, { nodeOptions });
  t.teardown(() => release.stop());

  const shop = (app, host = listed.host) => `${host}/shop/${app}:1.4`;
  const tryPod = (image, spec) => plane.post(pod('p', undefined, { image, ...spec }), '?dryRun=All');
  /** What admission made of a pod. */
  const outcome = async (image, spec) => {
    const { status, text, json, headers } = await tryPod(image, spec);
    if (status !== 201) throw new Error(text);
    const { nodeSelector, affinity } = json.spec;
    return { nodeSelector, affinity, annotations: json.metadata.annotations, warning: headers.warning };
  };
  const osOf = async (image, spec) => (await outcome(image, spec)).nodeSelector?.[OS];
  /** The HEAD requests that confirm a tag are left out, since their number depends on the time that passes. */
  const downloadsOf = (app) => listed.requests.filter((request) => request.startsWith(`GET /v2/shop/${app}/`));
  const deploy = (name, app) =>
    plane.create(inNamespace(name, workload('Deployment', app, undefined, { image: shop(app), replicas: REPLICAS })));

  await t.test('every pod of a Deployment is bound to a node that can run it', async (t) => {
    for (const app of ['api', 'search', 'billing', 'storefront']) {
      await deploy('default', app);
      const nodes = new Set(await boundNodes(plane, 'default', app, REPLICAS));
      // Windows Server 2025 also runs images for 2022.
      const able = app === 'storefront' ? [...BUILT_FOR[app], 'windows-2025'] : BUILT_FOR[app];
      t.strictSame([...nodes].sort(), able, app);
    }
    await deploy('exempt', 'billing');
    const unhelped = await boundNodes(plane, 'exempt', 'billing', REPLICAS);
    t.ok(unhelped.filter((name) => name !== 'windows-2019').length > REPLICAS / 2, 'without us, most are not');
  });

  await t.test('an image that runs everywhere gets no patch and no warning', async (t) => {
    t.strictSame(Object.values(await outcome(shop('agent'))).filter(Boolean), []);
  });

  await t.test("a workload's admission reads the images of its pods", async (t) => {
    await pushFor(registry, 'shop/nightly:1.4', ['windows-2022']);
    await plane.create(workload('CronJob', 'nightly', undefined, { image: shop('nightly') }));
    const before = downloadsOf('nightly');
    t.match(before.join(), 'shop/nightly/manifests');
    t.equal(await osOf(shop('nightly')), 'windows');
    t.strictSame(downloadsOf('nightly'), before);
  });

  await t.test('a bare Pod without a class can be applied again', async (t) => {
    const object = pod('bare', undefined, { image: shop('billing'), nodeSelector: { 'kubernetes.io/arch': 'amd64' } });
    for (const time of ['first', 'second']) {
      const { stdout, stderr } = await plane.kubectl('apply', '--server-side', '-o', 'json', object);
      t.equal(stderr, '', time);
      t.match(JSON.parse(stdout), {
        metadata: { annotations: { [PLACEMENT]: String } },
        spec: { nodeSelector: { [OS]: 'windows' } },
      });
    }
  });

  await t.test('a registry that is not listed gets no request, also through a redirect', async (t) => {
    t.equal(await osOf(shop('api', unlisted.host)), undefined);
    t.equal(await osOf(shop('api', redirecting)), undefined);
    t.strictSame(unlisted.requests, []);
    await until('the log to say which host to list', () => release.pod.stdout.includes(unlisted.host));
  });

  await t.test(
    'with the registry down, slow or refusing, a pod is admitted as it would be without images',
    async (t) => {
      const { nodeSelector, affinity, annotations } = await outcome(shop('api', unlisted.host));
      const missed = () => release.pod.metric(/^runtimefit_image_missed_waits_total/);
      const before = await missed();
      const check = async ([fault, host]) => {
        const { warning, ...placement } = await outcome(shop('api', host));
        t.strictSame(placement, { nodeSelector, affinity, annotations }, fault);
        t.match(warning, 'os-unselected');
      };
      await Promise.all(Object.entries(broken).map(check));
      t.ok((await missed()) > before);
      t.equal(await osOf(shop('api')), 'linux', 'and other registries are still read');
    },
  );

  await t.test('1,000 pods of one new image cause one download', async (t) => {
    await pushFor(registry, 'shop/burst:1.4', BUILT_FOR.api);
    const hits = () => release.pod.metric(/^runtimefit_image_cache_hits_total/);
    const before = await hits();
    const systems = await inParallel(1000, 16, () => osOf(shop('burst')));
    t.strictSame(new Set(systems), new Set(['linux']));
    t.strictSame(downloadsOf('burst'), ['GET /v2/shop/burst/manifests/1.4']);
    t.ok((await hits()) >= before + 1000);
  });

  await t.test("a pod's own pull secret serves only its namespace", async (t) => {
    const stringData = { '.dockerconfigjson': JSON.stringify({ auths: { [locked.host]: { auth: BASIC } } }) };
    const type = 'kubernetes.io/dockerconfigjson';
    await plane.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, type, stringData });
    const [image, imagePullSecrets] = [shop('billing', locked.host), [{ name: 'login' }]];
    t.equal(await osOf(image, { imagePullSecrets }), 'windows');
    t.equal(await osOf(image, { imagePullSecrets, metadata: { namespace: 'other' } }), undefined);
  });

  await t.test("the cluster's mirrors are read in place of their source", async (t) => {
    t.equal(await osOf(shop('billing', source.host)), 'windows');
    t.match(mirror.requests.join(), 'shop/billing/manifests');
    t.strictSame(source.requests, []);
  });

  await t.test('a tag that moves is followed', async (t) => {
    await pushFor(registry, 'shop/moving:1.4', ['windows-2019']);
    const build = async () => (await outcome(shop('moving'))).nodeSelector[BUILD];
    t.equal(await build(), BUILDS[2019]);
    await pushFor(registry, 'shop/moving:1.4', ['windows-2025']);
    process.kill(release.pod.pid, 'SIGUSR2');
    await until('the new image', async () => (await build()) !== BUILDS[2019], 30);
    await plane.create(workload('Deployment', 'moved', undefined, { image: shop('moving'), replicas: 5 }));
    t.strictSame(new Set(await boundNodes(plane, 'default', 'moved', 5)), new Set(['windows-2025']));
  });

  await t.test('a sidecar that a later webhook injects counts too', async (t) => {
    const sidecar = { name: 'sidecar', image: shop('search') };
    const hook = await startLaterWebhook(plane, () => [{ op: 'add', path: '/spec/containers/-', value: sidecar }]);
    t.teardown(() => hook.stop());
    await until('the sidecar', async () => (await tryPod(shop('agent'))).json.spec.containers.length === 2);
    // The first of these gets no patch until the sidecar is there, and the second has its patch narrowed.
    for (const app of ['agent', 'api']) {
      await plane.create(workload('Deployment', `meshed-${app}`, undefined, { image: shop(app), replicas: 10 }));
      t.strictSame(new Set(await boundNodes(plane, 'default', `meshed-${app}`, 10)), new Set(BUILT_FOR.search), app);
    }
  });
});
