import type { Server } from 'node:https';
import type { SecureContextOptions } from 'node:tls';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { admit, admitUnread, type Services } from './admit.js';
import { BodyReader } from './body.js';
import type { KeyPair } from './certificate.js';
import { requireClientCertificate } from './client-certificate.js';
import { capIdleConnections } from './connections.js';
import { OverLimit, Refusal } from './refusal.js';
import { nextTurn } from './turns.js';

/** How long a handshake may take, and how long a whole request may take to arrive. */
const ARRIVAL_MS = 10_000;
/** The API server keeps idle connections for minutes, and a request fails if we close one as it is reused. */
const KEEP_ALIVE_MS = 3_600_000;
const JSON_TYPE = 'application/json; charset=utf-8';

/** The options for `setSecureContext`, which resets any option that it is not given. */
export function tlsOptions({ cert, key, clientCa }: KeyPair): SecureContextOptions {
  return { cert, key, ca: clientCa, minVersion: 'TLSv1.2' };
}

export interface Listener {
  readonly pair: KeyPair;
  /** The common names that a client certificate may have. If there are none, any name will do. */
  readonly clientNames: readonly string[];
  readonly isDraining: () => boolean;
}

/** Serves /mutate and /validate over HTTPS. */
export function admissionServer(
  { pair, clientNames, isDraining }: Listener,
  services: Services,
): FastifyInstance<Server> {
  const { metrics, log } = services;
  const app = Fastify({
    https: {
      ...tlsOptions(pair),
      requestCert: pair.clientCa !== undefined,
      rejectUnauthorized: false,
      handshakeTimeout: ARRIVAL_MS,
      headersTimeout: ARRIVAL_MS,
      connectionsCheckingInterval: 1000,
      keepAlive: true,
      keepAliveInitialDelay: 60_000,
    },
    requestTimeout: ARRIVAL_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
    return503OnClosing: false,
    clientErrorHandler: (error, socket) => {
      const isLate = error.code === 'ERR_HTTP_REQUEST_TIMEOUT';
      // The API server pools connections that it has not used yet, and Node.js times those out as slow requests.
      if (isLate && socket.bytesRead === 0) return;
      if (socket.writable) {
        socket.write(`HTTP/1.1 ${isLate ? '408 Request Timeout' : '400 Bad Request'}\r\nconnection: close\r\n\r\n`);
      }
      socket.destroy();
    },
  });

  capIdleConnections(app.server, () => metrics.closedIdleConnection());
  if (pair.clientCa !== undefined) requireClientCertificate(app, clientNames);

  const bodies = new BodyReader();
  app.removeAllContentTypeParsers();
  for (const type of ['application/json', '*']) {
    app.addContentTypeParser(type, (request, payload, done) => {
      bodies.read(payload, Number(request.headers['content-length']), done);
    });
  }

  for (const webhook of ['mutate', 'validate'] as const) {
    app.post(`/${webhook}`, (request, reply) => {
      // Closing the connection makes the API server open a new one, which the Service sends to another replica.
      if (isDraining()) reply.header('connection', 'close');
      reply.type(JSON_TYPE);
      return nextTurn().then(() => admit(webhook, request.body, services));
    });
  }

  app.setErrorHandler((error: FastifyError, request, reply) => {
    // If the connection closed while the body was still being sent, the sender would see a reset instead of the answer.
    if (!isDraining()) reply.removeHeader('connection');
    const webhook = request.routeOptions.url === '/mutate' ? 'mutate' : 'validate';
    const answer = error instanceof OverLimit && admitUnread(webhook, error, services);
    if (answer) return reply.code(200).type(JSON_TYPE).send(answer);

    const code = error.statusCode ?? 500;
    metrics.failed(code);
    // The API server hides this body from its user, so the log must have the reason too.
    if (error instanceof Refusal || code < 500)
      log.warn({ code, route: request.routeOptions.url }, '%s', error.message);
    else log.error({ err: error, route: request.routeOptions.url }, 'a request failed');
    return reply
      .code(code)
      .send({ statusCode: code, message: code === 500 ? 'runtimefit failed; its log has the cause' : error.message });
  });
  return app;
}
