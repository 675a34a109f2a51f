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

await t.test('the logins for a name, in the order in which they are tried', async (t) => {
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
    'malformed.test': { auth: 'user:pass\u2026' },
  };
  const logins = new Logins([
    { auths: first },
    { auths: { 'empty.test': { auth: 'later' }, 'example.com': { auth: 'later' } } },
  ]);
  const own = btoa('a:b');
  for (const { image, tried } of [
    { image: 'docker.io/library/nginx', tried: ['hub'] },
    { image: 'example.com/team/app', tried: ['team', own, 'later'] },
    { image: 'example.com/teams/app', tried: [own, 'team', 'later'] },
    { image: 'example.com/tea/app', tried: [own, 'later'] },
    { image: 'example.com.test/app', tried: [] },
    { image: 'example.com:5000/app', tried: [] },
    { image: 'a.example.com/app', tried: ['any'] },
    { image: 'own.example.com/app', tried: ['own', 'any'] },
    { image: 'a.b.example.com/app', tried: [] },
    { image: 'a.example.com:5000/app', tried: [] },
    { image: '123.dkr.ecr.eu-west-1.test/app', tried: ['ecr'] },
    { image: 'url.test/one/app', tried: ['one', 'two'] },
    { image: 'url.test/two/app', tried: ['two', 'one'] },
    { image: 'url.test/three/app', tried: ['one', 'two'] },
    { image: 'empty.test/app', tried: ['later'] },
    { image: 'malformed.test/app', tried: [] },
  ]) {
    const [, host, repository] = /^([^/]+)\/(.*)$/.exec(image);
    t.strictSame(
      logins.covering(host, repository).map((get) => get().basic),
      tried,
      image,
    );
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
