// What a registry's answers do to a pod, from the request to /mutate or /validate to its response.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import t from 'tap';
import { MIXED_NODES, PLATFORMS } from '../support/mixed-cluster.js';
import { ARCH, BUILD, BUILDS, OS, list, pod, review } from '../support/objects.js';
import { freePort, tempFolder, until } from '../support/process.js';
import { LINUX, digestOf, indexOf, standIn } from '../support/registry.js';
import { CHART } from '../support/release.js';
import { serve } from '../support/server.js';

/** By repository or digest: a document, a status, or null for no answer at all. */
const answers = new Map();
const host = await standIn(t, ({ url }, reply) => {
  const [, repository, , id] = url.split('/').slice(1);
  const answer = answers.has(id) ? answers.get(id) : answers.get(repository);
  if (typeof answer === 'number') reply.writeHead(answer, { 'retry-after': '3600' }).end();
  else if (answer) reply.setHeader('docker-content-digest', digestOf(answer)).end(answer);
});

function stored(type, document) {
  const text = JSON.stringify(document);
  answers.set(digestOf(text), text);
  return { mediaType: `application/vnd.oci.image.${type}.v1+json`, digest: digestOf(text) };
}
const manifestOf = (config) => ({ config: stored('config', config), layers: [] });
const push = (repository, config) => answers.set(repository, JSON.stringify(manifestOf(config)));

const down = `127.0.0.1:${await freePort()}`;
const { nodeOptions } = load(readFileSync(join(CHART, 'values.yaml'), 'utf8'));
const NODE_OPTIONS = `${nodeOptions} --import=${new URL('../support/skip-ahead.js', import.meta.url)}`;

async function start(wait) {
  const folder = tempFolder({
    'state.json': list(MIXED_NODES),
    'config.json': {
      pods: { scope: 'all' },
      images: { registries: [host, down], wait },
      rules: { 'image-platform': 'deny' },
    },
  });
  const flags = [`--state=${folder}/state.json`, `--config=${folder}/config.json`, '--plain-http'];
  const server = await serve(flags, { env: { NODE_OPTIONS } });
  t.teardown(() => server.stop());
  const ask = async (route, spec) => (await server.post(route, review(pod('p', undefined, spec)))).json.response;
  /** The nodeSelector that a pod is given. */
  const selectorOf = async (spec) => {
    const { allowed, patch } = await ask('/mutate', spec);
    if (!allowed) throw new Error('the pod was denied');
    return JSON.parse(atob(patch ?? btoa('[]'))).find(({ path }) => path === '/spec/nodeSelector')?.value ?? {};
  };
  return Object.assign(server, { ask, selectorOf });
}

const [server, hasty] = await Promise.all([start('20s'), start('50ms')]);
const { ask, selectorOf } = server;

/** Makes every tag's facts over a minute old. */
async function skipAhead() {
  const image = `${host}/clock:1`;
  const lookUps = () => server.metric(/^runtimefit_image_lookups_total/);
  push('clock', LINUX);
  await selectorOf({ image });
  const before = await lookUps();
  process.kill(server.pid, 'SIGUSR2');
  await until('the clock to move', async () => (await selectorOf({ image }), (await lookUps()) > before));
}

await t.test('a tag chooses the OS only where the registry has no more to say', async (t) => {
  const WINDOWS = { [OS]: 'windows', [BUILD]: BUILDS[2019] };
  for (const { name, answer, at = host, via = server, selector } of [
    { name: 'silent', answer: null, via: hasty, selector: {} },
    { name: 'down', at: down, selector: {} },
    { name: 'failing', answer: 500, selector: {} },
    { name: 'unavailable', answer: 503, selector: {} },
    { name: 'limiting', answer: 429, selector: {} },
    { name: 'refusing', answer: 403, selector: WINDOWS },
    { name: 'lacking', answer: 404, selector: WINDOWS },
    { name: 'unlisted', at: 'unlisted.invalid', selector: WINDOWS },
  ]) {
    answers.set(name, answer);
    const spec = { image: `${at}/${name}:win2019` };
    t.strictSame(await via.selectorOf(spec), selector, name);
    t.strictSame(await via.selectorOf(spec), selector, `${name}, for the next pod`);
  }
});

await t.test('the first pod after a tag has moved gets the new build', async (t) => {
  const spec = { image: `${host}/moving:1` };
  push('moving', PLATFORMS['windows-2019']);
  t.equal((await selectorOf(spec))[BUILD], BUILDS[2019]);
  push('moving', PLATFORMS['windows-2025']);
  await skipAhead();
  t.equal((await selectorOf(spec))[BUILD], BUILDS[2025]);
});

await t.test('facts that cannot be confirmed place a pod, deny none, and end with a 404', async (t) => {
  const spec = { image: `${host}/tool:win2019` };
  const onWindows = { ...spec, nodeSelector: { [OS]: 'windows' } };
  push('tool', LINUX);
  t.equal((await selectorOf(spec))[OS], 'linux');
  t.equal((await ask('/validate', onWindows)).allowed, false);

  answers.set('tool', 503);
  await skipAhead();
  t.equal((await selectorOf(spec))[OS], 'linux');
  t.match(await ask('/validate', onWindows), { allowed: true, warnings: [/image-platform/] });

  for (const status of [404, 503]) {
    answers.set('tool', status);
    await skipAhead();
    t.not((await selectorOf(spec))[OS], 'linux', `after a ${status}`);
  }
});

await t.test("an operator's bundle, and an image that is never pulled, bind no pod", async (t) => {
  push('bundle', { ...LINUX, config: { Labels: { 'operators.operatorframework.io.bundle.mediatype.v1': 'a' } } });
  push('app', LINUX);
  const [bundle, app] = [`${host}/bundle:1`, `${host}/app:1`];
  t.strictSame(await selectorOf({ image: app }), { [OS]: 'linux', [ARCH]: 'amd64' });
  for (const container of [{ image: bundle }, { image: app, imagePullPolicy: 'Never' }]) {
    t.strictSame(await selectorOf({ containers: [{ name: 'c', ...container }] }), {}, container.image);
  }
});

await t.test("replies of 340,000 values do not end a server that has the chart's heap", async (t) => {
  const unknown = Array(340_000).fill({});
  const containers = [1, 2, 3, 4].map((n) => {
    const entry = stored('manifest', { ...manifestOf(LINUX), unknown, n });
    answers.set(`bloated-${n}`, JSON.stringify({ ...JSON.parse(indexOf(entry)), unknown }));
    return { name: `c${n}`, image: `${host}/bloated-${n}:1` };
  });
  t.strictSame(await selectorOf({ containers }), {});
  t.ok(await until('the cause', () => server.logs().some(({ cause }) => /has over 20000 values/.test(cause))));
});
