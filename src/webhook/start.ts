import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Config } from '../policy/config.js';
import type { ViewSource } from '../policy/view.js';
import { InputError, causeOf } from '../text/errors.js';
import { admissionServer, tlsOptions } from './admission-server.js';
import { followKeyPair, type KeyPair, type KeyPairFiles } from './certificate.js';
import { Metrics } from './metrics.js';
import { opsServer } from './ops-server.js';

/** For requests in flight once the listener has closed. */
const LAST_REQUESTS_MS = 3000;

export interface ServerOptions extends KeyPairFiles {
  readonly host: string;
  readonly port: number;
  readonly opsPort: number;
  readonly pair: KeyPair;
  readonly config: Config;
  readonly source: ViewSource;
  readonly log: Logger;
}

export interface RunningServer {
  readonly url: string;
  readonly opsUrl: string;
  /** Turns unready, keeps answering while the Service forgets this pod, then closes. */
  stop(drainMs: number): Promise<void>;
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { host, config, source, log } = options;
  let { pair } = options;
  let isDraining = false;
  const metrics = new Metrics(source, () => pair.expires);
  const admission = admissionServer(pair, { config, source, metrics, log }, () => isDraining);
  const ops = opsServer(metrics, () => (isDraining ? ['shutting down'] : source.waitingFor()));

  const cannotListen = (port: number) => (error: unknown) => {
    throw new InputError(`cannot listen on ${host} port ${port}: ${causeOf(error)}`);
  };
  const url = await admission.listen({ host, port: options.port }).catch(cannotListen(options.port));
  const opsUrl = await ops.listen({ host, port: options.opsPort }).catch(cannotListen(options.opsPort));
  const serve = (next: KeyPair): void => {
    admission.server.setSecureContext(tlsOptions(next));
    pair = next;
  };
  void followKeyPair(options, pair, serve, log);

  const stop = async (drainMs: number): Promise<void> => {
    isDraining = true;
    await sleep(drainMs);
    await Promise.race([admission.close(), sleep(LAST_REQUESTS_MS, undefined, { ref: false })]);
    await ops.close();
  };
  return { url, opsUrl, stop };
}
