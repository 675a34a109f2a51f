import { connect, createServer } from 'node:net';
import { listen } from './process.js';

/** Sends each new connection to the next of `targets`, as kube-proxy does. It can also break them, as networks do. */
export class TcpProxy {
  /** Each target is `{host, port}`. A connection outlives its target's removal. */
  targets = [];
  /** New connections are accepted, and then hear nothing. */
  isSilent = false;
  connections = 0;
  #sockets = new Set();
  #server = createServer({ noDelay: true }, (client) => this.#accept(client));

  async listen(port, host) {
    this.port = await listen(this.#server, port, host);
    return this;
  }

  #track(socket) {
    this.#sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket));
  }

  #accept(client) {
    this.#track(client);
    const target = this.targets[this.connections++ % this.targets.length];
    if (this.isSilent) return;
    if (!target) return void client.resetAndDestroy();
    const upstream = this.#track(connect({ ...target, noDelay: true }));
    client.pipe(upstream).pipe(client);
    upstream.on('error', () => client.destroy());
    client.on('error', () => upstream.destroy());
  }

  reset() {
    for (const socket of this.#sockets) if (!socket.connecting) socket.resetAndDestroy();
  }

  /** Open connections stay open, and carry nothing more. */
  freeze() {
    for (const socket of this.#sockets) socket.unpipe();
  }

  close() {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }
}
