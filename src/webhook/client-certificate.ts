import type { Server } from 'node:https';
import type { Socket } from 'node:net';
import type { PeerCertificate, TLSSocket } from 'node:tls';
import type { FastifyInstance } from 'fastify';
import { quote } from '../text/quote.js';
import { Refusal } from './refusal.js';

/** Why the peer may not call us, or undefined if it may. */
function faultOf(socket: TLSSocket, names: readonly string[]): string | undefined {
  // A resumed TLS 1.3 session counts as authorized even if it has no certificate, so this test comes first.
  const { subject } = socket.getPeerCertificate() as Partial<PeerCertificate>;
  if (!subject) return 'the caller sent no client certificate. Give the API server one in its admission configuration';
  if (!socket.authorized)
    return `--client-ca does not accept the client certificate: ${String(socket.authorizationError)}`;
  if (names.length === 0 || names.some((name) => name === subject.CN)) return undefined;
  return `the client certificate has the common name ${quote(subject.CN ?? '')}, which no --client-name lists`;
}

/**
 * Answers 403 to a caller without an accepted client certificate, before its body is read. A failed handshake would
 * keep it out too, but would leave no reason in the log or the metrics.
 */
export function requireClientCertificate(app: FastifyInstance<Server>, names: readonly string[]): void {
  const faults = new WeakMap<Socket, string | undefined>();
  app.addHook('onRequest', ({ raw: { socket } }, _reply, done) => {
    if (!faults.has(socket)) faults.set(socket, faultOf(socket as TLSSocket, names));
    const fault = faults.get(socket);
    done(fault === undefined ? undefined : new Refusal(403, fault));
  });
}
