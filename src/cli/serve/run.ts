import { once } from 'node:events';
import type { Logger } from 'pino';
import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { LiveView } from '../../cluster/live-view.js';
import { loadConfig } from '../../config/load.js';
import { connect } from '../../gather/connect.js';
import { readState } from '../../manifests/read.js';
import { Snapshot, fixedSource, type ViewSource } from '../../policy/view.js';
import { InputError } from '../../text/errors.js';
import { readKeyPair } from '../../webhook/certificate.js';
import { openLog } from '../../webhook/log.js';
import { version } from '../version.js';

/** How long the last lines of the log may wait for their reader before the process exits without them. */
const LAST_LINES_MS = 1000;

export interface ServeOptions extends ClusterOptions {
  readonly host: string;
  readonly port: number;
  readonly opsPort: number;
  readonly tlsCert: string;
  readonly tlsKey: string;
  readonly clientCa?: string;
  readonly clientName?: string[];
  readonly failurePolicy: 'Ignore' | 'Fail';
  readonly config?: string;
  readonly state?: string[];
  readonly drain: number;
  readonly logLevel: string;
}

async function sourceOf(options: ServeOptions, log: Logger): Promise<ViewSource> {
  if (!options.state) return new LiveView(await connect(options), log).start();
  return fixedSource(new Snapshot((await readState(options.state)).map(({ object }) => object)));
}

/** Returns when a signal has stopped the server. */
export async function serve(options: ServeOptions): Promise<number> {
  const { host, port, opsPort, failurePolicy, clientName: clientNames = [] } = options;
  if (clientNames.length > 0 && options.clientCa === undefined) {
    throw new InputError('--client-name needs --client-ca, the authority that signs client certificates');
  }
  const log = openLog(options.logLevel, process.stdout);
  // Loading the libraries takes many seconds on a slow node, so the log shows a sign of life first.
  log.logger.info({ version, node: process.version }, 'starting');
  const files = { certFile: options.tlsCert, keyFile: options.tlsKey, clientCaFile: options.clientCa };
  const config = await loadConfig(options.config);
  const pair = await readKeyPair(files);
  const source = await sourceOf(options, log.logger);
  const { startServer } = await import('../../webhook/start.js');
  const server = await startServer({
    ...files,
    host,
    port,
    opsPort,
    pair,
    clientNames,
    config,
    failurePolicy,
    source,
    log,
  });

  const stopped = Promise.race([
    once(process, 'SIGTERM').then(() => options.drain),
    once(process, 'SIGINT').then(() => 0),
  ]);
  const { url, opsUrl } = server;
  log.logger.info({ url, opsUrl, mode: config.mode, scope: config.pods.scope, failurePolicy }, 'listening');
  const drainSeconds = await stopped;
  log.logger.info({ drainSeconds }, 'shutting down');
  await server.stop(drainSeconds * 1000);
  setTimeout(() => process.exit(), LAST_LINES_MS);
  return 0;
}
