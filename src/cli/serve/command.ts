import { Option } from 'commander';
import type { Cli } from '../cli.js';
import { port, seconds, state, withCluster } from '../flags.js';
import type { ServeOptions } from './run.js';

export function addServe({ name, command, finish }: Cli): void {
  const serve = command(
    'serve',
    'run the admission webhook',
    `${name} serve --tls-cert tls.crt --tls-key tls.key`,
    `${name} serve --tls-cert tls.crt --tls-key tls.key --state examples/cluster`,
  )
    .requiredOption('--tls-cert <file>', 'the certificate, in PEM; reloaded when it changes')
    .requiredOption('--tls-key <file>', 'its key')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'for /mutate and /validate, over HTTPS', port, 8443)
    .option('--ops-port <port>', 'for /healthz, /readyz and /metrics, over HTTP', port, 8080)
    .option('--drain <seconds>', 'how long to keep answering after SIGTERM', seconds, 5)
    .addOption(
      new Option('--log-level <level>', 'findings are info').choices(['info', 'warn', 'error']).default('info'),
    )
    .addOption(state().conflicts(['kubeconfig', 'context']));
  withCluster(serve).action(async (options: ServeOptions) => {
    finish(await (await import('./run.js')).serve(options));
  });
}
