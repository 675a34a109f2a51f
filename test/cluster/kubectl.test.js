// Each kubeconfig and environment is given to the real kubectl and to `audit`, and the server compares what they sent.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:https';
import { connect as connectTcp, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { load } from 'js-yaml';
import t from 'tap';
import { proxyFromEnvironment } from '#dist/net/proxy.js';
import { connect } from '#dist/gather/cluster/connect.js';
import { makeCertificate } from '../../certs/make.js';
import { answerStatus, kubeconfigOf } from '../support/fake-api.js';
import { needs } from '../support/needs.js';
import { COMMAND, listen, run, start, tempFolder, until } from '../support/process.js';

// On Linux a connection to this address reaches loopback, but kubectl does not exempt it from the proxy.
const NOT_LOOPBACK = '0.0.0.0';
t.setTimeout(600_000);

const pair = await makeCertificate({ hosts: ['127.0.0.1', 'localhost', NOT_LOOPBACK, 'api.test'] });
const clientPair = await makeCertificate();
const jwt = (exp) =>
  ['{}', JSON.stringify({ exp }), 's'].map((part) => Buffer.from(part).toString('base64url')).join('.');
const [EXPIRED, FRESH] = [jwt(1), jwt(4e9)];

let seen;
let intercept;
const api = createServer({ ...pair, requestCert: true, rejectUnauthorized: false }, async (request, response) => {
  const { url, headersDistinct, headers, socket } = request;
  response.setHeader('content-type', 'application/json');
  if (url === '/idp/.well-known/openid-configuration') return response.end(`{"token_endpoint":"${server}/idp/token"}`);
  if (url === '/idp/token') {
    const form = new URLSearchParams(await text(request));
    const client = headers.authorization ? atob(headers.authorization.slice(6)) : form.get('client_id');
    const isGood = form.get('refresh_token') === 'first' && ['id:s%26', 'public'].includes(client);
    seen.refreshes += Number(isGood);
    if (!isGood) return response.writeHead(400).end('{"error":"invalid_grant"}');
    return response.end(JSON.stringify({ access_token: 'a', id_token: FRESH, refresh_token: 'second' }));
  }
  if (intercept?.(request, response)) return;
  const identity = Object.entries(headersDistinct).filter(([name]) => /^(?:authorization|impersonate-)/.test(name));
  const serial = socket.getPeerX509Certificate()?.serialNumber;
  seen.identity = { ...Object.fromEntries(identity), ...(serial && { serial }) };
  response.end('{"items":[]}');
});
const port = await listen(api);
const server = `https://127.0.0.1:${port}`;

// Whatever a client asks them for, these proxies lead to the server above.
const toServer = (socket) => socket.pipe(connectTcp(port, '127.0.0.1').on('error', () => {})).pipe(socket);
function tunnel({ url, headers }, socket) {
  const password = headers['proxy-authorization'];
  seen.tunnel = [url, password];
  socket.on('error', () => {});
  if (password === `Basic ${btoa('me:wrong')}`) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  toServer(socket);
}
const proxies = [
  createHttpServer().on('connect', tunnel),
  createServer(pair).on('connect', tunnel),
  createTcpServer(async (socket) => {
    await once(
      socket.on('error', () => {}),
      'data',
    );
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, 'data');
    seen.tunnel = [request.subarray(5, -2).toString()];
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    toServer(socket);
  }),
];
const [proxyHost, tlsProxyHost, socksHost] = await Promise.all(
  proxies.map(async (each) => `127.0.0.1:${await listen(each)}`),
);
t.teardown(() => [api, ...proxies].forEach((each) => each.close().closeAllConnections?.()));

// The service account's files have a fixed path, so one test mounts its own there, in a private mount namespace.
const canMount = (await run('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', '/var/run'])).code === 0;

const UNSET = Object.fromEntries(
  ['HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy', 'SSL_CERT_FILE', 'SSL_CERT_DIR'].map((name) => [
    name,
    undefined,
  ]),
);
const PROGRAMS = {
  kubectl: ['kubectl', ['get', '--raw', '/api/v1/pods']],
  ours: [process.execPath, [COMMAND, 'audit']],
};
const V1 = 'client.authentication.k8s.io/v1';
const credential = (status) => JSON.stringify({ apiVersion: V1, kind: 'ExecCredential', status });
const plugin = (fields) => ({ exec: { apiVersion: V1, command: './bin/login', interactiveMode: 'Never', ...fields } });
const oidc = (config) => ({
  'auth-provider': {
    name: 'oidc',
    config: {
      'idp-issuer-url': `${server}/idp`,
      'idp-certificate-authority-data': btoa(pair.cert),
      'client-id': 'id',
      'client-secret': 's&',
      'id-token': EXPIRED,
      ...config,
    },
  },
});

function prepare({ cluster, user, files, env = () => ({}), script = `echo '${credential({ token: 'plugin' })}'` }) {
  const folder = tempFolder({
    config: kubeconfigOf({ server, 'certificate-authority': 'ca/ca.crt', ...cluster }, user),
    'ca/ca.crt': pair.cert,
    'bin/login': `#!/bin/sh\ncd "$(dirname "$0")"\nprintf '%s\\n' "$KUBERNETES_EXEC_INFO" >> calls\n${script}\n`,
    ...files,
  });
  chmodSync(join(folder, 'bin/login'), 0o755);
  chmodSync(join(folder, 'config'), 0o600);
  seen = { refreshes: 0 };
  return { folder, env: { ...UNSET, KUBECONFIG: join(folder, 'config'), ...env(folder) } };
}

async function outcome(program, setup) {
  const { folder, env } = prepare(setup);
  intercept = setup.intercept?.();
  const { code, stderr } = await run(...PROGRAMS[program], { env });
  const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : '');
  const calls = read('bin/calls').split('\n').filter(Boolean).map(JSON.parse);
  const stored = { user: load(read('config')).users[0].user['auth-provider'], mode: statSync(env.KUBECONFIG).mode };
  return { stderr, facts: { succeeded: code === 0, ...seen, calls, stored } };
}

const bearer = (token) => ({ succeeded: true, identity: { authorization: [`Bearer ${token}`] } });
const withCertificate = { succeeded: true, identity: { serial: new X509Certificate(clientPair.cert).serialNumber } };
const noCa = { 'certificate-authority': undefined };
const remote = { server: `https://${NOT_LOOPBACK}:${port}` };
const proxied = (more) => () => ({ HTTPS_PROXY: `http://${proxyHost}`, ...more });
const direct = { succeeded: true, tunnel: undefined };
const failed = { succeeded: false };
const token = { token: 't' };

const CASES = {
  'a client certificate': {
    user: { 'client-certificate': 'me.crt', 'client-key-data': btoa(clientPair.key) },
    files: { 'me.crt': clientPair.cert },
    expected: withCertificate,
  },
  'a token file beside a token': {
    user: { token: 'old', tokenFile: 'token' },
    files: { token: 'new\n' },
    expected: bearer('new'),
  },
  impersonation: {
    user: { ...token, as: 'zoë', 'as-uid': '7', 'as-groups': ['a, b', 'c'], 'as-user-extra': { 'x.io/y': ['1', '2'] } },
    expected: { identity: { 'impersonate-group': ['a, b', 'c'], 'impersonate-extra-x.io%2fy': ['1', '2'] } },
  },
  throttling: {
    user: token,
    intercept() {
      let count = 0;
      return (_, response) => ++count <= 3 && answerStatus(response, 429, { headers: { 'retry-after': '0' } });
    },
    expected: bearer('t'),
  },
  'a plugin with a relative path runs once, though its token has no expiry': {
    user: plugin({ args: ['one'], env: [{ name: 'TWO', value: 'two' }] }),
    script: `echo '${credential({ token: "'$1-$TWO'" })}'`,
    expected: { ...bearer('one-two'), calls: { length: 1, 0: { apiVersion: V1, spec: { interactive: false } } } },
  },
  'a plugin that asks about the cluster, and gives a certificate': {
    cluster: { 'tls-server-name': 'api.test', extensions: [{ name: `${V1.slice(0, -2)}exec`, extension: { a: 1 } }] },
    user: plugin({ provideClusterInfo: true }),
    files: { 'bin/out': credential({ clientCertificateData: clientPair.cert, clientKeyData: clientPair.key }) },
    script: 'cat out',
    expected: { ...withCertificate, calls: [{ spec: { cluster: { server, config: { a: 1 } } } }] },
  },
  'a token beside a plugin': { user: { ...plugin(), ...token }, expected: { ...bearer('t'), calls: { length: 0 } } },
  'a plugin that is not installed': {
    user: plugin({ command: 'no-such-login', installHint: 'Get it from\nthe platform team.' }),
    expected: failed,
    both: /Get it from\sthe platform team\./,
  },
  'a plugin that fails': {
    user: plugin(),
    script: 'echo "session over" >&2; exit 3',
    expected: failed,
    both: /session over\n.*failed with exit code 3/s,
  },
  'a plugin that prints something else': {
    user: plugin(),
    script: 'echo hunter2',
    expected: failed,
    ours: /^(?!.*hunter2).*printed no ExecCredential/s,
  },
  'a plugin that needs a terminal': {
    user: plugin({ interactiveMode: 'Always' }),
    expected: { ...failed, calls: { length: 0 } },
    both: /standard input is not a terminal/,
  },
  'an OIDC token that is valid': { user: oidc({ 'id-token': FRESH }), expected: { ...bearer(FRESH), refreshes: 0 } },
  'an expired OIDC token is renewed and stored': {
    user: oidc({ 'refresh-token': 'first' }),
    expected: { ...bearer(FRESH), refreshes: 1, stored: { user: { config: { 'refresh-token': 'second' } } } },
  },
  'an OIDC provider that wants the client in the form': {
    user: oidc({ 'refresh-token': 'first', 'client-id': 'public' }),
    expected: bearer(FRESH),
  },
  'an expired OIDC token without a refresh token': {
    user: oidc(),
    expected: failed,
    ours: /the OIDC token of the user "u" has expired.*has no refresh-token\. Log in again/,
  },
  'a refresh token that is refused': {
    user: oidc({ 'refresh-token': 'spent' }),
    expected: failed,
    both: /invalid_grant/,
  },
  'an unknown authority': { cluster: noCa, user: token, expected: failed, ours: /self.signed.*SSL_CERT_FILE/ },
  SSL_CERT_FILE: {
    cluster: noCa,
    user: token,
    env: (folder) => ({ SSL_CERT_FILE: join(folder, 'ca/ca.crt') }),
    expected: bearer('t'),
  },
  SSL_CERT_DIR: {
    cluster: noCa,
    user: token,
    env: (folder) => ({ SSL_CERT_DIR: join(folder, 'ca') }),
    expected: bearer('t'),
  },
  "SSL_CERT_FILE does not add to the kubeconfig's authority": {
    cluster: { ...noCa, 'certificate-authority-data': btoa(clientPair.cert) },
    user: token,
    env: (folder) => ({ SSL_CERT_FILE: join(folder, 'ca/ca.crt') }),
    expected: failed,
  },
  'insecure-skip-tls-verify': {
    cluster: { ...noCa, 'insecure-skip-tls-verify': true },
    user: token,
    expected: bearer('t'),
  },
  'a wrong tls-server-name': { cluster: { 'tls-server-name': 'other.test' }, user: token, expected: failed },
  'HTTPS_PROXY with a password': {
    cluster: remote,
    user: token,
    env: () => ({ https_proxy: `me:a%40b@${proxyHost}` }),
    expected: { ...bearer('t'), tunnel: [`${NOT_LOOPBACK}:${port}`, `Basic ${btoa('me:a@b')}`] },
  },
  'a proxy that speaks TLS': {
    cluster: remote,
    user: token,
    env: (folder) => ({ HTTPS_PROXY: `https://${tlsProxyHost}`, SSL_CERT_FILE: join(folder, 'ca/ca.crt') }),
    expected: { ...bearer('t'), tunnel: [`${NOT_LOOPBACK}:${port}`] },
  },
  'a SOCKS proxy resolves the name': {
    cluster: { server: `https://localhost:${port}`, 'proxy-url': `socks5://${socksHost}` },
    user: token,
    expected: { ...bearer('t'), tunnel: ['localhost'] },
  },
  'a proxy that refuses': {
    cluster: remote,
    user: token,
    env: () => ({ HTTPS_PROXY: `http://me:wrong@${proxyHost}` }),
    expected: failed,
    ours: new RegExp(`through the proxy ${proxyHost}: the proxy answered 403`),
  },
  'a CIDR in NO_PROXY': { cluster: remote, user: token, env: proxied({ NO_PROXY: 'a, 0.0.0.0/8' }), expected: direct },
  'loopback is not proxied': { user: token, env: proxied(), expected: direct },
  "proxy-url comes before NO_PROXY, and the certificate must name the server's address": {
    cluster: { server: `https://127.0.0.2:${port}`, 'proxy-url': `http://${proxyHost}` },
    user: token,
    env: () => ({ NO_PROXY: '*' }),
    expected: { ...failed, tunnel: [`127.0.0.2:${port}`] },
    both: /127\.0\.0\.2/,
  },
};

await t.test('beside kubectl', needs('kubectl'), async (t) => {
  for (const [title, setup] of Object.entries(CASES)) {
    const skip = setup.cluster === remote && process.platform !== 'linux' && 'needs Linux';
    await t.test(title, { skip }, async (t) => {
      const [kubectl, ours] = [await outcome('kubectl', setup), await outcome('ours', setup)];
      // kubectl asks for the server's version too, and so runs a failing plugin more than once.
      if (!kubectl.facts.succeeded) kubectl.facts.calls.splice(1);
      t.strictSame(ours.facts, kubectl.facts, 'the same as kubectl', { stderr: [ours.stderr, kubectl.stderr] });
      t.match(ours.facts, setup.expected);
      if (setup.both) t.match(kubectl.stderr, setup.both);
      if (setup.both ?? setup.ours) t.match(ours.stderr, setup.both ?? setup.ours);
    });
  }
});

await t.test("a plugin's prompt shows while the plugin waits", async (t) => {
  intercept = undefined;
  const script = `echo 'Enter ABCD' >&2; until [ -e done ]; do sleep 0.05; done; echo '${credential(token)}'`;
  const { folder, env } = prepare({ user: plugin(), script });
  const running = start(...PROGRAMS.ours, { env });
  await until('the prompt', () => running.stderr.includes('Enter ABCD'), 30).finally(() =>
    run('touch', [join(folder, 'bin/done')]),
  );
  t.equal((await running.ended).code, 0);
});

await t.test('a plugin runs again when its token is refused, but not without end', async (t) => {
  const setup = (refused) => ({
    user: plugin(),
    script: `echo '${credential({ token: "'$(grep -c . calls)'" })}'`,
    intercept: () => (request, response) => refused.test(request.headers.authorization) && answerStatus(response, 401),
  });
  t.match((await outcome('ours', setup(/ 1$/))).facts, { ...bearer(2), calls: { length: 2 } });
  t.match(await outcome('ours', setup(/./)), { facts: failed, stderr: /401.*Log in to the cluster again/ });
});

await t.test('a plugin runs again when its token has expired', async (t) => {
  const script = `echo '${credential({ token: 't', expirationTimestamp: '2020-01-01T00:00:00Z' })}'`;
  t.ok((await outcome('ours', { user: plugin(), script })).facts.calls.length > 1);
});

await t.test('an auth-provider that the Kubernetes library handles', async (t) => {
  const user = { 'auth-provider': { name: 'gcp', config: { 'access-token': 'g', expiry: '2999-01-01T00:00:00Z' } } };
  t.match((await outcome('ours', { user })).facts, bearer('g'));
});

await t.test('a proxy that never answers fails the request, and its connection is closed', async (t) => {
  let closed;
  const silent = createTcpServer((socket) => (closed = once(socket.resume(), 'end')));
  t.teardown(() => silent.close());
  const { env } = prepare({ cluster: { 'proxy-url': `http://127.0.0.1:${await listen(silent)}` } });
  const client = await connect({ kubeconfig: env.KUBECONFIG });
  await t.rejects(client.request('GET', '/version', { timeoutMs: 200 }), { message: /proxy .*: no answer in 0.2 s$/ });
  await until('the connection', () => closed !== undefined);
  await t.resolves(closed);
});

await t.test("a pod's service account", { skip: !canMount && 'needs unshare and user namespaces' }, async (t) => {
  const account = tempFolder({ token: 'of-the-pod', 'ca.crt': pair.cert, namespace: 'shop' });
  const path = '/var/run/secrets/kubernetes.io';
  const script = `mount -t tmpfs none /var/run && mkdir -p ${path} && ln -s "$0" ${path}/serviceaccount && exec "$@"`;
  const env = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: port };
  const urls = [];
  seen = {};
  intercept = ({ url }) => void urls.push(url);
  t.match(await run('unshare', ['-rm', 'sh', '-c', script, account, ...PROGRAMS.ours.flat()], { env }), { code: 0 });
  t.strictSame(seen.identity, { authorization: ['Bearer of-the-pod'] });
  t.match(urls.join(), '/namespaces/shop/pods');
});

await t.test('NO_PROXY', async (t) => {
  for (const [NO_PROXY, exempt, notExempt] of [
    ['', ['localhost', '127.1.2.3', '[::1]'], ['a.test', '10.0.0.1']],
    ['*', ['a.test', '10.0.0.1'], []],
    ['A.test', ['a.test', 'b.a.test'], ['ba.test']],
    ['.a.test, *.b.test', ['x.a.test', 'x.b.test'], ['a.test', 'b.test']],
    ['a.test:443,10.0.0.1:6443', ['a.test', '10.0.0.1:6443'], ['a.test:6443', '10.0.0.1']],
    ['10.96.0.1,172.16.0.0/12', ['10.96.0.1', '172.31.0.1:6443'], ['10.96.0.10', '172.32.0.1']],
    ['fd00:0::1,fd01::/64,[fd02::1]:8443', ['[fd00::1]', '[fd01::9]', '[fd02::1]:8443'], ['[fd00::2]', '[fd02::1]']],
    ['10.0.0.0/99,10.0.0.0/,0.1,,', [], ['10.0.0.1']],
  ]) {
    const isDirect = (host) => !proxyFromEnvironment(new URL(`https://${host}`), { HTTPS_PROXY: 'p:1', NO_PROXY });
    t.strictSame([...exempt, ...notExempt].filter(isDirect), exempt, NO_PROXY || 'unset');
  }
});
