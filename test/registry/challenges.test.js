// Logins and tokens against registries that challenge, redirect and limit as proxies and public registries do.
import t from 'tap';
import { RegistryClient } from '#dist/registry/client.js';
import { Logins } from '#dist/registry/logins/logins.js';
import { readMirrors } from '#dist/registry/mirrors/mirror-files.js';
import { DIGEST } from '../support/objects.js';
import { tempFolder } from '../support/process.js';
import { LINUX, indexOf, standIn } from '../support/registry.js';

const INDEX = indexOf({ digest: DIGEST, platform: LINUX });

function lookUpWith(t, host, auths, options) {
  const configs = auths.map((keys) => ({
    auths: Object.fromEntries(Object.entries(keys).map(([key, auth]) => [key, { auth }])),
  }));
  const client = new RegistryClient({ plainHttp: true, timeoutMs: 20_000, logins: new Logins(configs), ...options });
  t.teardown(() => client.close());
  return (tag = '1') =>
    client.lookUp({ host, repository: 'team/app', tag }).then(
      ({ found }) => found,
      (error) => error,
    );
}

/** A registry whose tokens say which login and which scopes they were asked with. `statusFor` answers a request that has one. */
async function tokenRegistry(t, statusFor, scope = 'repository:team/app:pull') {
  const mock = { logins: [] };
  mock.host = await standIn(t, ({ url, headers }, response) => {
    const [scheme, given = 'anonymous'] = headers.authorization?.split(' ') ?? [];
    if (url.startsWith('/token')) {
      mock.logins.push(given);
      const scopes = new URL(url, 'http://host').searchParams.getAll('scope');
      response.writeHead({ malformed: 400, wrong: 401 }[given] ?? 200);
      return response.end(JSON.stringify({ token: btoa(JSON.stringify({ login: given, scopes })) }));
    }
    if (scheme === 'Bearer') return response.writeHead(statusFor(JSON.parse(atob(given))), mock.headers).end(INDEX);
    response.writeHead(401, { 'www-authenticate': `Bearer realm="http://${mock.host}/token",scope="${scope}"` }).end();
  });
  return mock;
}

await t.test('every login that covers an image is tried, and the one that works is kept', async (t) => {
  const statuses = { good: 200, blind: 404, forbidden: 403, limited: 429, broken: 501 };
  for (const { logins, result } of [
    { logins: ['wrong', 'malformed', 'forbidden', 'blind', 'limited', 'broken', 'good'], result: true },
    { logins: ['wrong', 'blind'], result: false },
    { logins: ['blind', 'broken'], result: { kinds: ['unavailable'] } },
    { logins: ['wrong', 'forbidden'], result: { kinds: ['denied'], message: 'that your login to' } },
  ]) {
    const mock = await tokenRegistry(t, ({ login }) => statuses[login]);
    const lookUp = lookUpWith(
      t,
      mock.host,
      logins.map((login) => ({ [`${mock.host}/te`]: login })),
    );
    t.match([await lookUp()], [result], logins.join());
    t.strictSame(mock.logins.splice(0), logins);
    if (result === true) t.strictSame([await lookUp('2'), mock.logins], [true, []]);
  }
});

await t.test('requests that are challenged together share one token', async (t) => {
  const mock = await tokenRegistry(t, () => 200);
  const lookUp = lookUpWith(t, mock.host, []);
  t.strictSame(await Promise.all(['1', '2', '3'].map(lookUp)), [true, true, true]);
  t.strictSame(mock.logins, ['anonymous']);
});

await t.test("a challenge's scope is asked for, as a mirror with override_path needs", async (t) => {
  const scope = 'repository:proxy/library/team/app:pull';
  const mock = await tokenRegistry(
    t,
    ({ login, scopes }) => (login === 'good' && scopes.includes(scope) ? 200 : 401),
    scope,
  );
  const hosts = `[host."http://${mock.host}/v2/proxy"]\noverride_path = true`;
  const source = await standIn(t, (_, response) => response.writeHead(404).end());
  const mirrors = await readMirrors([tempFolder({ '_default/hosts.toml': hosts })], []);
  t.equal(await lookUpWith(t, source, [{ [`${mock.host}/proxy`]: 'good' }], { mirrors })(), true);
});

await t.test("a redirect's target is answered with its own login, and never with the registry's", async (t) => {
  const target = await tokenRegistry(t, () => 200);
  const host = await standIn(t, ({ url, headers }, response) => {
    if (headers.authorization === 'Basic front')
      response.writeHead(307, { location: `http://${target.host}${url}` }).end();
    else response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
  });
  for (const { auths, sent } of [
    { auths: { [host]: 'front' }, sent: ['anonymous'] },
    { auths: { [host]: 'front', [target.host]: 'back' }, sent: ['back'] },
  ]) {
    const lookUp = lookUpWith(t, host, [auths]);
    t.strictSame([await lookUp('1'), await lookUp('2'), target.logins.splice(0)], [true, true, sent]);
  }
});

await t.test('a login is offered after a 429 that came without a challenge', async (t) => {
  for (const scheme of ['Basic', 'Bearer']) {
    const host = await standIn(t, ({ url, headers: { authorization } }, response) => {
      if (url.startsWith('/token')) response.end('{"token":"good"}');
      else if (authorization === `${scheme} good`) response.end(INDEX);
      else if (!authorization) response.writeHead(429, { 'retry-after': '3600' }).end();
      else response.writeHead(401, { 'www-authenticate': `Bearer realm="http://${host}/token"` }).end();
    });
    t.equal(await lookUpWith(t, host, [{ [host]: 'good' }])(), true, scheme);
    t.match(await lookUpWith(t, host, [])(), { kinds: ['unavailable', 'limited'], message: 'a wait of 3600 s' });
  }
});

await t.test('requests that get a 429 together are all served by a registry that allows one at a time', async (t) => {
  let opensAt = 0;
  const host = await standIn(t, (_, response) => {
    if (performance.now() < opensAt) return response.writeHead(429, { 'retry-after': '0' }).end();
    opensAt = performance.now() + 150;
    response.end(INDEX);
  });
  const tags = Array.from({ length: 10 }, (_, tag) => String(tag));
  t.strictSame(await Promise.all(tags.map(lookUpWith(t, host, []))), Array(10).fill(true));
});

await t.test('a limit that never ends is waited out once, and not for each image', async (t) => {
  let requests = 0;
  const host = await standIn(t, (_, response) =>
    response.writeHead(429, { 'retry-after': '0' }).end(String(requests++)),
  );
  const results = await Promise.all(['1', '2', '3', '4', '5'].map(lookUpWith(t, host, [])));
  t.ok(results.every(({ kinds }) => kinds.includes('limited')));
  t.equal(requests, 5 + 4 * 2);
});
