// Credentials and backoff, against a server that stands in for the API server and records what it is asked.
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { delimiter, join } from 'node:path';
import t from 'tap';
import { makeCertificate } from '../../certs/make.js';
import { listen, runtimefit, tempFolder, until } from '../support/process.js';
import { serve } from '../support/server.js';

const pair = await makeCertificate();
const requests = [];
let answer = (response) => response.end('{"items":[]}');
const api = createServer(pair, ({ url, headers }, response) => {
  requests.push({ url, token: headers.authorization, at: performance.now() });
  answer(response);
});
t.teardown(() => api.close().closeAllConnections());

const cluster = { server: `https://127.0.0.1:${await listen(api)}`, 'certificate-authority': 'ca.crt' };
const plugin = `console.log(JSON.stringify({ status: { token: 'from-plugin' } }))`;
const folder = tempFolder({
  'ca.crt': pair.cert,
  token: 'first\n',
  contexts: {
    'current-context': 'file',
    contexts: ['file', 'plugin'].map((name) => ({ name, context: { cluster: 'c', user: name, namespace: name } })),
  },
  rest: {
    clusters: [{ name: 'c', cluster }],
    users: [
      { name: 'file', user: { tokenFile: 'token' } },
      { name: 'plugin', user: { exec: { command: process.execPath, args: ['-e', plugin] } } },
    ],
  },
});
const env = { KUBECONFIG: ['contexts', 'absent', 'rest'].map((name) => join(folder, name)).join(delimiter) };

await t.test('KUBECONFIG is merged as kubectl merges it', async (t) => {
  for (const [flags, token, path] of [
    [[], 'Bearer first', '/namespaces/file/pods?'],
    [['--context=plugin'], 'Bearer from-plugin', '/namespaces/plugin/pods?'],
  ]) {
    t.equal((await runtimefit(['audit', ...flags], { env })).code, 0);
    t.match(
      requests.findLast(({ url }) => url.includes(path)),
      { token },
    );
  }
});

await t.test('retries slow down, and carry a token that has rotated', async (t) => {
  answer = (response) => response.writeHead(500).end('overloaded');
  requests.length = 0;
  const server = await serve([], { env });
  t.teardown(() => server.stop());
  const ofNodes = () => requests.filter(({ url }) => url.includes('/nodes?limit'));
  await until('a first try', () => ofNodes().length > 0);
  writeFileSync(join(folder, 'token'), 'second');
  await until('five tries', () => ofNodes().length >= 5);
  const [, , , fourth, fifth] = ofNodes();
  t.ok(fifth.at - fourth.at > 1000, 'a slow machine only lengthens this');
  t.equal(fifth.token, 'Bearer second');
  t.equal(server.logs().filter(({ resource }) => resource === 'nodes').length, 1, 'one cause is logged once');
  t.match(await server.ops('/readyz'), { status: 503, text: 'nodes: the API server answered 500: overloaded' });
});
