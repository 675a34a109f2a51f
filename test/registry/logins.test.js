import { join } from 'node:path';
import { dump } from 'js-yaml';
import t from 'tap';
import { ApiError } from '#dist/cluster/api-error.js';
import { readLogins } from '#dist/gather/images/open-registry.js';
import { parseAuthFile, usualAuthFiles } from '#dist/registry/logins/auth-files.js';
import { Logins } from '#dist/registry/logins/logins.js';
import { tempFile, tempFolder } from '../support/process.js';

const auths = { 'r.test': { auth: 'hunter2' } };
const secretOf = (fields) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'pull' }, ...fields });
const SECRET = secretOf({ data: { '.dockerconfigjson': btoa(JSON.stringify({ auths })) } });

await t.test('the login for a name', async (t) => {
  const first = {
    'https://index.docker.io/v1/': { auth: 'hub' },
    '*.example.com': { auth: 'any' },
    'own.example.com': { auth: 'own' },
    '*.dkr.ecr.*.test': { auth: 'ec\nr\n' },
    'example.com': { username: 'a', password: 'b' },
    'example.com/team': { auth: 'team' },
    'https://url.test/one': { auth: 'one' },
    'https://url.test/v2/two/': { auth: 'two' },
    'empty.test': {},
  };
  const logins = new Logins([
    { auths: first },
    { auths: { 'empty.test': { auth: 'later' }, 'example.com': { auth: 'later' } } },
  ]);
  for (const [host, repository, basic] of [
    ['docker.io', 'library/nginx', 'hub'],
    ['example.com', 'team/app', 'team'],
    ['example.com', 'teams/app', btoa('a:b')],
    ['example.com.test', 'app', undefined],
    ['example.com:5000', 'app', undefined],
    ['a.example.com', 'app', 'any'],
    ['own.example.com', 'app', 'own'],
    ['a.b.example.com', 'app', undefined],
    ['a.example.com:5000', 'app', undefined],
    ['123.dkr.ecr.eu-west-1.test', 'app', 'ecr'],
    ['url.test', 'one/app', 'one'],
    ['url.test', 'two/app', 'two'],
    ['url.test', 'three/app', 'one'],
    ['empty.test', 'app', 'later'],
  ]) {
    t.equal((await logins.find(host, repository))?.basic, basic, `${host}/${repository}`);
  }
});

await t.test('the forms of an auth file', async (t) => {
  for (const [name, text] of [
    ['config.json', JSON.stringify({ auths }, undefined, '\t')],
    ['.dockercfg', JSON.stringify(auths)],
    ['a Secret in JSON', JSON.stringify(SECRET)],
    ['a Secret in YAML', `---\n${dump(SECRET)}---\n`],
    ['a list of Secrets', dump({ kind: 'List', items: [secretOf({ data: { token: 'eA==' } }), SECRET] })],
    ['stringData', dump(secretOf({ stringData: { '.dockerconfigjson': JSON.stringify({ auths }) } }))],
    ['a dockercfg Secret', dump(secretOf({ data: { '.dockercfg': btoa(JSON.stringify(auths)) } }))],
  ]) {
    t.strictSame(parseAuthFile(text), [{ auths }], name);
  }
  for (const [text, cause] of [
    ['{"auths": {"r.test": {"auth": "hunter2"', /it is not JSON/],
    ['["hunter2"]', /it is not JSON/],
    [dump(secretOf({ data: { password: 'hunter2' } })), /has no .dockerconfigjson/],
  ]) {
    t.throws(() => parseAuthFile(text), cause);
    t.throws(() => parseAuthFile(text), { message: /^(?!.*hunter2)/ });
  }
});

await t.test("Docker's and Podman's files are found", async (t) => {
  const names = ['.docker/config.json', 'run/containers/auth.json', '.config/containers/auth.json', '.dockercfg'];
  const HOME = tempFolder(Object.fromEntries(names.map((name) => [name, {}])));
  const files = names.map((name) => join(HOME, name));
  const env = { XDG_RUNTIME_DIR: join(HOME, 'run') };
  t.strictSame(usualAuthFiles(env, HOME), files);
  t.strictSame(usualAuthFiles({ ...env, DOCKER_CONFIG: HOME }, HOME), files.slice(1));
  t.strictSame(usualAuthFiles({ ...env, REGISTRY_AUTH_FILE: files[3] }, HOME), [files[3]]);
});

await t.test("the cluster's pull secret", async (t) => {
  const flags = { clusterPullSecret: true, authfile: tempFile('own', { auths: {} }) };
  const read = (getSecret) => readLogins(flags, { getSecret });
  t.strictSame(await read(async () => SECRET), [{ auths: {} }, { auths }]);
  await t.rejects(
    read(async () => undefined),
    /Only OpenShift has it/,
  );
  await t.rejects(
    read(() => Promise.reject(new ApiError('no', 403))),
    /Ask for "get" on it/,
  );
});
