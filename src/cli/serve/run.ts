import { once } from 'node:events';
import type { Logger } from 'pino';
import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { LiveView } from '../../cluster/live-view.js';
import { loadConfig } from '../../config/load.js';
import { connect } from '../../gather/cluster/connect.js';
import type { ImageCacheFlags } from '../../gather/images/open-image-cache.js';
import { readState } from '../../manifests/read.js';
import type { Config } from '../../policy/config.js';
import { Snapshot, fixedSource, type ViewSource } from '../../policy/view.js';
import { InputError } from '../../text/errors.js';
import { readKeyPair } from '../../webhook/certificate.js';
import type { ServerState } from '../../webhook/context.js';
import { openLog } from '../../webhook/log.js';
import { version } from '../version.js';

/** How long the last lines of the log may wait for their reader before the process exits without them. */
const LAST_LINES_MS = 1000;

export interface ServeOptions extends ClusterOptions, ImageCacheFlags {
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

function sourceOf(snapshot: Snapshot, log: Logger): ViewSource {
  for (const note of snapshot.karpenter.notes) log.warn({ resource: 'nodepools' }, '%s', note);
  return fixedSource(snapshot);
}

/** Opens the view of the cluster and, if the configuration lists a registry, the cache of images. */
async function openSources(
  options: ServeOptions,
  config: Config,
  log: Logger,
  signal: AbortSignal,
): Promise<Pick<ServerState, 'source' | 'imageCache'>> {
  const cluster = options.state ? await readState(options.state) : await connect(options);
  const source = Array.isArray(cluster)
    ? sourceOf(new Snapshot(cluster.map(({ object }) => object)), log)
    : new LiveView(cluster, log).start(signal);
  if (config.images.registries.patterns.length === 0) return { source, imageCache: undefined };
  const { openImageCache } = await import('../../gather/images/open-image-cache.js');
  return { source, imageCache: await openImageCache(options, { config, log, signal, cluster }) };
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
  if (config.mode === 'no-webhook') {
    throw new InputError(
      `${options.config ?? ''}: mode is no-webhook, which is for clusters that do not run this server. Use enforce or audit`,
    );
  }
  const pair = await readKeyPair(files);
  const running = new AbortController();
  const sources = await openSources(options, config, log.logger, running.signal);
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
    ...sources,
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
  running.abort();
  setTimeout(() => process.exit(), LAST_LINES_MS);
  return 0;
}
