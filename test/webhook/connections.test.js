import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { Agent, createServer } from 'node:https';
import { connect } from 'node:tls';
import t from 'tap';
import { capIdleConnections } from '#dist/webhook/connections.js';
import { makeCertificate, writeCertificate } from '../../certs/make.js';
import { pod, review } from '../support/objects.js';
import { listen, tempFolder, until } from '../support/process.js';
import { serve } from '../support/server.js';

await t.test('idle connections are capped, and those in use are spared', async (t) => {
  const pair = await makeCertificate();
  const server = createServer(pair, (request, reply) => request.url === '/slow' || reply.end());
  server.keepAliveTimeout = 0;
  let closed = 0;
  capIdleConnections(server, () => closed++, 10);
  const port = await listen(server);
  const sockets = [];
  t.teardown(() => [server.close(), sockets.forEach((socket) => socket.destroy())]);
  const open = async (path) => {
    const socket = connect({ host: '127.0.0.1', port, ca: pair.cert }).on('error', () => {});
    sockets.push(socket.resume());
    await once(server, 'secureConnection');
    if (path) socket.write(`GET ${path} HTTP/1.1\r\nhost: a\r\n\r\n`);
    if (path) await (path === '/slow' ? once(server, 'request') : once(socket, 'data'));
    return socket;
  };

  const [waiting, used, unused] = [await open('/slow'), await open('/'), await open()];
  for (let count = 0; count < 20; count++) await open();
  t.equal(closed, 12);
  await until('the oldest unused connection to close', () => unused.destroyed);
  t.notOk(used.destroyed, 'connections that never sent a request do not displace one that did');

  for (let count = 0; count < 20; count++) await open('/');
  await until('the oldest used connection to close', () => used.destroyed);
  t.equal(sockets.length - closed, 11, 'ten idle ones stay');
  t.notOk(waiting.destroyed, 'and so does the one that waits for its answer');
});

await t.test('with --client-ca, only a caller with an accepted certificate is answered', async (t) => {
  const trusted = await writeCertificate(tempFolder());
  const name = new X509Certificate(trusted.cert).subject.replace('CN=', '');
  const stranger = await makeCertificate();
  const start = async (...flags) => {
    const server = await serve(['--state=examples/cluster', `--client-ca=${trusted.certFile}`, ...flags]);
    t.teardown(() => server.stop());
    return server;
  };
  const [server, choosy] = await Promise.all([start(`--client-name=${name}`), start('--client-name=apiserver')]);
  const call = (called, { cert, key }, agent = false) =>
    called.post('/validate', review(pod('p', 'gvisor')), { cert, key, agent });

  t.equal((await call(server, trusted)).status, 200);
  t.match(await call(choosy, trusted), { status: 403, text: 'which no --client-name lists' });
  for (const [caller, text] of [
    [{}, 'sent no client certificate'],
    [stranger, 'does not accept the client certificate'],
  ]) {
    const resuming = new Agent();
    t.match(await call(server, caller, resuming), { status: 403, text });
    t.match(await call(server, caller, resuming), { status: 403, text }, 'also on a resumed TLS session');
  }
  t.equal(await server.metric(/errors_total.*403/), 4);
  t.equal((await server.ops('/readyz')).status, 200);
});
