import type { AddressInfo, Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, causeOf } from '../text/errors.js';
import { admissionServer, tlsOptions } from './admission-server.js';
import type { Services } from './admit.js';
import { followKeyPair, type KeyPair, type KeyPairFiles } from './certificate.js';
import type { Log } from './log.js';
import { Metrics } from './metrics.js';
import { opsServer } from './ops-server.js';

/** How long requests in flight may take to finish once the listener has closed. */
const LAST_REQUESTS_MS = 3000;

export interface ServerOptions extends KeyPairFiles, Omit<Services, 'metrics' | 'log'> {
  readonly host: string;
  readonly port: number;
  readonly opsPort: number;
  readonly pair: KeyPair;
  readonly clientNames: readonly string[];
  readonly log: Log;
}

export interface RunningServer {
  readonly url: string;
  readonly opsUrl: string;
  /** Turns unready, keeps answering while the Service drops this pod from its endpoints, and then closes. */
  stop(drainMs: number): Promise<void>;
}

/** The address that the server is bound to. Fastify would report 127.0.0.1 for a server that listens on 0.0.0.0. */
function urlOf(scheme: string, server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  return `${scheme}://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { host, source, imageCache, clientNames } = options;
  const log = options.log.logger;
  let { pair } = options;
  let isDraining = false;
  const metrics = new Metrics({
    source,
    imageCache,
    certificateExpiry: () => pair.expires,
    droppedLogLines: options.log.dropped,
  });
  const admission = admissionServer({ pair, clientNames, isDraining: () => isDraining }, { ...options, metrics, log });
  const ops = opsServer(metrics, () => (isDraining ? ['shutting down'] : source.waitingFor()));

  const cannotListen = (port: number) => (error: unknown) => {
    throw new InputError(`cannot listen on ${host} port ${port}: ${causeOf(error)}`);
  };
  await admission.listen({ host, port: options.port }).catch(cannotListen(options.port));
  await ops.listen({ host, port: options.opsPort }).catch(cannotListen(options.opsPort));
  const serve = (next: KeyPair): void => {
    admission.server.setSecureContext(tlsOptions(next));
    pair = next;
  };
  const stopped = new AbortController();
  void followKeyPair(options, pair, serve, log, stopped.signal);

  const stop = async (drainMs: number): Promise<void> => {
    isDraining = true;
    await sleep(drainMs);
    await Promise.race([admission.close(), sleep(LAST_REQUESTS_MS, undefined, { ref: false })]);
    await ops.close();
    stopped.abort();
  };
  return { url: urlOf('https', admission.server), opsUrl: urlOf('http', ops.server), stop };
}
