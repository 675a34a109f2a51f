import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Server } from 'node:https';
import type { Socket } from 'node:net';

/** Each API server keeps a few dozen idle connections to a webhook. */
export const MOST_IDLE = 500;

/**
 * Closes an idle connection whenever there are too many, since each holds memory and may stay open for an hour.
 * Connections that never sent a request go first, so that a port scanner cannot displace the API server's.
 */
export function capIdleConnections(server: Server, onClosed: () => void, most: number = MOST_IDLE): void {
  // A Set keeps the order of insertion, so the first member of each has been idle the longest.
  const unused = new Set<Socket>();
  const resting = new Set<Socket>();
  const forget = (socket: Socket): void => {
    if (!resting.delete(socket)) unused.delete(socket);
  };
  const makeRoom = (): void => {
    if (unused.size + resting.size < most) return;
    // A few unused ones are spared, because every connection is unused between its handshake and its first request.
    const [oldest] = unused.size > most / 10 ? unused : resting;
    if (!oldest) return;
    forget(oldest);
    oldest.destroy();
    onClosed();
  };

  server.on('secureConnection', (socket) => {
    makeRoom();
    unused.add(socket.once('close', () => forget(socket)));
  });
  function rest(this: ServerResponse): void {
    const { socket } = this.req;
    if (socket.destroyed) return;
    makeRoom();
    resting.add(socket);
  }
  server.on('request', ({ socket }: IncomingMessage, response: ServerResponse) => {
    forget(socket);
    response.on('finish', rest);
  });
}
