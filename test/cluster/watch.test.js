// Paging, throttling, and keeping a store current, against a stand-in for the API server.
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import { LiveView } from '#dist/cluster/live-view.js';
import { Reflector } from '#dist/cluster/reflector.js';
import { ClusterReader } from '#dist/gather/cluster/cluster-reader.js';
import { FakeApi, answerStatus } from '../support/fake-api.js';
import { until } from '../support/process.js';
import { SEED } from '../support/property.js';

const NOW = { headers: { 'retry-after': '0' } };
const numbered = (count) => Array.from({ length: count }, (_, index) => `n${String(index).padStart(4, '0')}`);
const soon = (what, probe) => until(what, probe, 20);

async function namesIn(pages) {
  const names = [];
  for await (const page of pages) names.push(...(page.items ?? page).map(({ metadata }) => metadata.name));
  return names;
}

function logTo(lines) {
  const at = (level) => (_, message) => lines.push(`${level}: ${message}`);
  return { info: at('info'), warn: at('warn') };
}

function reflect(t, api, { timing, ...options } = {}) {
  const [store, lines, controller] = [new Map(), [], new AbortController()];
  const fast = { firstRetryMs: 1, slowestRetryMs: 8, recheckMs: 8, ...timing };
  const all = { kind: 'Node', store, read: ({ spec }) => spec, watchSeconds: 60, timing: fast, ...options };
  const reflector = new Reflector(api.client, all, logTo(lines));
  const ended = reflector.run(controller.signal);
  const stop = () => (controller.abort(), ended);
  t.teardown(stop);
  const agrees = () => isDeepStrictEqual(store, new Map([...api.objects].map(([name, { spec }]) => [name, spec])));
  const settled = () => soon('the store', () => reflector.isCurrent && api.watches.size > 0 && agrees());
  return { reflector, store, lines, stop, settled };
}

await t.test('a list', async (t) => {
  const names = numbered(50);

  await t.test('comes in pages, with its selectors on each and its kind on each item', async (t) => {
    const api = await FakeApi.start(t, names);
    const selectors = { labelSelector: 'a in (b, c)', fieldSelector: 'd!=e' };
    t.strictSame(await namesIn(api.client.list('Node', undefined, selectors)), names);
    t.strictSame(
      api.requests.map(({ query }) => query),
      [{}, { continue: 'n0019' }, { continue: 'n0039' }].map((token) => ({ limit: '20', ...selectors, ...token })),
    );
    const { value } = await api.client.list('Deployment', 'shop').next();
    t.match(value.items[0], { apiVersion: 'apps/v1', kind: 'Deployment' });
    t.equal(api.requests.at(-1).path, '/apis/apps/v1/namespaces/shop/deployments');
  });

  await t.test('is fetched one page ahead, and a page that nobody asks for may fail', async (t) => {
    const api = await FakeApi.start(t, names);
    api.intercept = ({ query }, response) => query.continue && answerStatus(response, 500);
    const pages = api.client.list('Node');
    await pages.next();
    await soon('the second request', () => api.requests.length === 2);
    await pages.return();
    t.equal(api.requests.length, 2);
  });

  for (const [title, fault, requests] of [
    ['a 429', (response) => answerStatus(response, 429, NOW), 4],
    ['a 503 with Retry-After', (response) => answerStatus(response, 503, NOW), 4],
    ['a connection that breaks in a page', (response) => (response.write('{"it', () => response.destroy()), true), 4],
    ['an expired token', (response) => answerStatus(response, 410, { metadata: { continue: 'n0039' } }), 4],
    ['an expired token without a new one', (response) => answerStatus(response, 410), 6],
  ]) {
    await t.test(`gives each object once after ${title}`, async (t) => {
      const api = await FakeApi.start(t, names);
      api.intercept = (_, response) => api.requests.length === 3 && fault(response);
      t.strictSame(await namesIn(api.client.list('Node')), names);
      t.equal(api.requests.length, requests);
    });
  }

  await t.test('waits as long as Retry-After says', async (t) => {
    const api = await FakeApi.start(t, ['a']);
    const times = [];
    api.intercept = (_, response) =>
      times.push(performance.now()) === 1 && answerStatus(response, 429, { headers: { 'retry-after': '1' } });
    await namesIn(api.client.list('Node'));
    t.ok(times[1] - times[0] > 950, 'a slow machine only lengthens this');
  });

  for (const [title, fault, error, requests] of [
    ['endless throttling', (response) => answerStatus(response, 429, NOW), { status: 429 }, 11],
    ['tokens that always expire', (response) => answerStatus(response, 410), { status: 410 }, 4],
    ['a 500', (response) => answerStatus(response, 500, { reason: 'R' }), { reason: 'R', detail: 'status 500' }, 1],
    ['a login page', (response) => response.end('<html>'), { message: /is not a Kubernetes list/ }, 1],
    ['other JSON', (response) => response.end('{}'), { message: /is not a Kubernetes list/ }, 1],
  ]) {
    await t.test(`fails on ${title}`, async (t) => {
      const api = await FakeApi.start(t);
      api.intercept = (_, response) => fault(response);
      await t.rejects(namesIn(api.client.list('Node')), error);
      t.equal(api.requests.length, requests);
    });
  }
});

await t.test('a single request', async (t) => {
  const api = await FakeApi.start(t);
  api.intercept = (_, response) => response.destroy();
  await t.rejects(api.client.request('POST', '/x', { body: {} }), { message: /^cannot write to .*connection reset$/ });
  t.equal(api.requests.length, 1, 'a write that may have been carried out is not repeated');
  api.intercept = () => true;
  await t.rejects(api.client.get('RuntimeClass', 'a', undefined, { timeoutMs: 50 }), {
    message: /no answer in 0.05 s$/,
  });
  const warnings = [];
  const headers = { warning: ['299 - "a, \\"b\\""', '299 - "c"'] };
  api.intercept = (_, response) => answerStatus(response, 422, { headers });
  await t.rejects(api.client.apply('/x', {}, { onWarning: (text) => warnings.push(text) }), { status: 422 });
  t.strictSame(warnings, ['a, "b"', 'c']);
});

await t.test('a reader passes over hidden kinds and absent OpenShift kinds, and says which were hidden', async (t) => {
  const api = await FakeApi.start(t);
  api.intercept = ({ path }, response) => answerStatus(response, path.endsWith('/nodes') ? 403 : 404);
  const notes = [];
  const reader = new ClusterReader(api.client, notes, () => {});
  for (const kind of ['Node', 'Node', 'MachineConfigNode', 'ImageTagMirrorSet', 'ImageContentSourcePolicy']) {
    t.strictSame(await namesIn(reader.pages(kind)), []);
  }
  t.strictSame([...reader.hidden], ['Node']);
  t.equal(notes.length, 1);
  await t.rejects(namesIn(reader.pages('Pod')), { status: 404 });
});

for (const canStream of [false, true]) {
  const listing = canStream ? 'stream' : 'list';
  await t.test(`a reflector on an API server ${canStream ? 'with' : 'without'} streaming lists`, async (t) => {
    const api = Object.assign(await FakeApi.start(t, ['a', 'b', 'c']), { canStream });
    const written = [];
    const { reflector, store, lines, settled, stop } = reflect(t, api, { onWrite: (name) => written.push(name) });
    const step = async (title, act, types, names) => {
      act();
      await settled();
      t.strictSame([api.types(), [...store.keys()].sort().join('')], [types, names], title);
      api.requests.length = 0;
    };
    t.equal(reflector.waitingFor, 'nodes: not listed yet');
    await step('it lists', () => {}, [...new Set(['stream', listing, 'watch'])], 'abc');
    t.strictSame([reflector.waitingFor, lines], [undefined, []]);
    await step('it follows events', () => (api.put('d'), api.put('a', 'é'), api.remove('b')), [], 'acd');
    t.strictSame(written, ['d', 'a']);
    await step('it resumes a broken watch', () => (api.cutWatches(), api.remove('c')), ['watch'], 'ad');
    t.strictSame(written, ['d', 'a'], 'from the last event that it saw');
    const expire = () => (api.cutWatches(), api.remove('a'), api.put('e'), api.compact());
    await step('it lists again when the watch has expired', expire, ['watch', listing, 'watch'], 'de');
    await stop();
    await soon('the watch to close', () => api.watches.size === 0);
    t.strictSame([reflector.isCurrent, api.types()], [false, []], 'its signal stops it');
  });
}

await t.test('a reflector', async (t) => {
  await t.test('pages when a stream ends early, and deletes nothing on the strength of that stream', async (t) => {
    const api = await FakeApi.start(t, ['a', 'b']);
    const store = new Map([['b', undefined]]);
    let held;
    api.intercept = ({ type }, response) => {
      if (type === 'list') held = [...store.keys()];
      return type === 'stream' && response.end('{"type":"ADDED","object":{"metadata":{"name":"a"}}}\n');
    };
    const { reflector } = reflect(t, api, { store });
    await soon('the watch', () => reflector.isCurrent);
    t.strictSame(held, ['b', 'a']);
    t.strictSame(api.types(), ['stream', 'list', 'watch']);
  });

  await t.test('loses no change that is made to an earlier page while it lists', async (t) => {
    const api = await FakeApi.start(t, numbered(30));
    api.intercept = ({ query }) => void (query.continue && api.remove('n0000'));
    const { store, settled } = reflect(t, api);
    await settled();
    t.notOk(store.has('n0000'));
  });

  await t.test('becomes ready with 5,000 nodes when one page in 50 is throttled', async (t) => {
    const api = await FakeApi.start(t, numbered(5000));
    api.intercept = (_, response) => api.requests.length % 50 === 0 && answerStatus(response, 429, NOW);
    await reflect(t, api).settled();
    t.equal(api.types().filter((type) => type === 'list').length, 250 + 5);
  });

  await t.test('lists again after a long outage, since the history may be another', async (t) => {
    const api = await FakeApi.start(t, ['a']);
    const { reflector, store, lines, settled } = reflect(t, api, { timing: { resumeWithinMs: 30 } });
    await settled();
    api.intercept = (_, response) => answerStatus(response, 500);
    api.cutWatches();
    api.objects.clear();
    api.requests.length = 0;
    await soon('a list', () => api.types().includes('list'));
    t.strictSame([reflector.isKnown, reflector.isCurrent, store.size], [true, false, 1], 'it keeps what it knew');
    api.intercept = () => false;
    await settled();
    t.equal(lines.filter((line) => line.includes('500')).length, 1, 'one cause is logged once');
  });

  await t.test('waits for Retry-After before it watches again', async (t) => {
    const api = await FakeApi.start(t);
    const times = [];
    api.intercept = ({ type }, response) =>
      type === 'watch' && times.push(performance.now()) === 1 && answerStatus(response, 429);
    await reflect(t, api).settled();
    t.ok(times[1] - times[0] > 950, 'a slow machine only lengthens this');
  });

  await t.test('of an optional kind is quiet while the kind is absent, and finds its older version', async (t) => {
    const api = Object.assign(await FakeApi.start(t, ['a']), { canStream: true });
    api.intercept = (_, response) => answerStatus(response, 404);
    const { reflector, lines, settled } = reflect(t, api, { kind: 'PinnedImageSet' });
    await soon('readiness', () => reflector.waitingFor === undefined);
    t.strictSame([reflector.isKnown, lines], [false, []]);
    api.intercept = ({ path }, response) => path.includes('/v1/') && answerStatus(response, 404);
    await settled();
    t.match(api.requests.at(-1), { type: 'watch', path: '/v1alpha1/pinnedimagesets' });
  });

  await t.test('ends up equal to the API server after any changes and faults', async (t) => {
    const name = fc.constantFrom(...numbered(25));
    const steps = fc.array(fc.tuple(fc.constantFrom('put', 'put', 'remove', 'cutWatches', 'compact'), name, fc.nat()));
    const api = await FakeApi.start(t, numbered(25));
    const { settled } = reflect(t, api);
    for (const run of fc.sample(steps, { seed: SEED, numRuns: 25 })) {
      // Half of the steps happen between the reflector's requests.
      const late = run.splice(run.length / 2);
      api.intercept = () => void late.splice(0, 1).forEach(([verb, ...args]) => api[verb](...args));
      for (const [verb, ...args] of run) api[verb](...args);
      await t.resolves(settled());
    }
  });
});

await t.test("a change of the date does not age the server's view", async (t) => {
  const api = await FakeApi.start(t);
  api.intercept = ({ path }, response) => /openshift|karpenter/.test(path) && answerStatus(response, 404);
  const controller = new AbortController();
  t.teardown(() => controller.abort());
  const view = new LiveView(api.client, logTo([])).start(controller.signal);
  await soon('readiness', () => view.waitingFor().length === 0);
  const { now } = Date;
  Date.now = () => now() + 86_400_000;
  const ages = view.ages();
  Date.now = now;
  t.strictSame(
    ages.map(([resource, seconds]) => [resource, seconds >= 0 && seconds < 3600]),
    ['runtimeclasses', 'nodes'].map((resource) => [resource, true]),
  );
});
