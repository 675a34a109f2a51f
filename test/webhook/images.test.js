// A registry that is slow or down must not get a pod refused, even where the rules are set to deny.
import t from 'tap';
import { MIXED_NODES, PLATFORMS } from '../support/mixed-cluster.js';
import { DIGEST, list, pod, review } from '../support/objects.js';
import { tempFolder, until } from '../support/process.js';
import { indexOf, standIn } from '../support/registry.js';
import { serve } from '../support/server.js';

let respond;
const responding = new Promise((resolve) => (respond = resolve));
const asked = [];
const host = await standIn(t, async ({ url }, reply) => {
  asked.push(url);
  await responding;
  const entry = { mediaType: 'application/vnd.oci.image.manifest.v1+json', digest: DIGEST, size: 1 };
  reply.setHeader('content-type', 'application/vnd.oci.image.index.v1+json');
  reply.end(indexOf({ ...entry, platform: PLATFORMS['windows-2019'] }));
});
const folder = tempFolder({
  'state.json': list(MIXED_NODES),
  'config.json': {
    pods: { scope: 'all' },
    images: { registries: [host], wait: '50ms' },
    rules: { 'os-unselected': 'deny', 'image-platform': 'deny' },
  },
});
const server = await serve([`--state=${folder}/state.json`, `--config=${folder}/config.json`, '--plain-http']);
t.teardown(() => server.stop());
const ask = async (route, object, options) => (await server.post(route, review(object, options))).json.response;
const billing = pod('p', undefined, { image: `${host}/billing:1` });

await t.test('while the registry is silent, the pod is admitted and the audit log names the image', async (t) => {
  const auditAnnotations = { 'images-not-read': `${host}/billing:1` };
  t.strictSame(await ask('/mutate', billing), { uid: 'uid-1', allowed: true, auditAnnotations });
  t.match(await ask('/validate', billing), { allowed: true, warnings: ['os-unselected'], auditAnnotations });
  t.equal(await server.metric(/^runtimefit_image_missed_waits_total/), 2);
  t.match(await server.logged(/placed before its images/), { pod: 'p', images: [`${host}/billing:1`] });
  const elsewhere = pod('p', undefined, { image: 'unlisted.invalid/billing:1' });
  t.match(await ask('/validate', elsewhere), { allowed: false }, 'but the rule denies for an image that is never read');
});

await t.test('a pod that missed its patch gets a warning, and later pods get the patch', async (t) => {
  respond();
  await until('the look-up', () => server.metric(/^runtimefit_image_cache_images/));
  t.match(await ask('/validate', billing), { allowed: true, warnings: [/Add nodeSelector.*image-platform/] });
  t.match(atob((await ask('/mutate', billing)).patch), '10.0.17763');
});

await t.test(
  'no image is looked up for an update of a Pod, a pod that is exempt, or the pull policy Never',
  async (t) => {
    const other = pod('p', undefined, { image: `${host}/other:1` });
    await ask('/mutate', other, { oldObject: other });
    await ask('/mutate', other, { namespace: 'kube-system' });
    const volumes = [{ name: 'v', image: { reference: `${host}/other:1`, pullPolicy: 'Never' } }];
    const containers = [{ name: 'c', image: `${host}/other:1`, imagePullPolicy: 'Never' }];
    await ask('/mutate', { ...other, spec: { containers, volumes } });
    t.strictSame(new Set(asked), new Set(['/v2/billing/manifests/1']));
  },
);

await t.test("an image volume's image is looked up", async (t) => {
  const volumes = [{ name: 'v', image: { reference: `${host}/model:1` } }];
  await ask('/mutate', { ...billing, spec: { ...billing.spec, volumes } });
  t.ok(await until('the look-up', () => asked.includes('/v2/model/manifests/1')));
});
