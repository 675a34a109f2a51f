import { once } from 'node:events';
import { pino, type Logger } from 'pino';
import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { LiveView } from '../../cluster/live-view.js';
import { loadConfig } from '../../config/load.js';
import { readState } from '../../manifests/read.js';
import { Snapshot, fixedSource, type ViewSource } from '../../policy/view.js';
import { readKeyPair } from '../../webhook/certificate.js';
import { startServer } from '../../webhook/start.js';
import { connect } from '../../gather/connect.js';

export interface ServeOptions extends ClusterOptions {
  readonly host: string;
  readonly port: number;
  readonly opsPort: number;
  readonly tlsCert: string;
  readonly tlsKey: string;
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
  const { host, port, opsPort } = options;
  const log = pino({
    level: options.logLevel,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const files = { certFile: options.tlsCert, keyFile: options.tlsKey };
  const config = await loadConfig(options.config);
  const pair = await readKeyPair(files);
  const source = await sourceOf(options, log);
  const server = await startServer({ ...files, host, port, opsPort, pair, config, source, log });

  const stopped = Promise.race([
    once(process, 'SIGTERM').then(() => options.drain),
    once(process, 'SIGINT').then(() => 0),
  ]);
  log.info({ url: server.url, opsUrl: server.opsUrl, mode: config.mode }, 'listening');
  const drainSeconds = await stopped;
  log.info({ drainSeconds }, 'shutting down');
  await server.stop(drainSeconds * 1000);
  return 0;
}
