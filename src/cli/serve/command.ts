import { Option } from 'commander';
import type { Cli } from '../cli.js';
import { port, repeated, seconds, state, withCluster, withServerRegistry } from '../flags.js';
import type { ServeOptions } from './run.js';

export function addServe({ name, command, finish }: Cli): void {
  const serve = command(
    'serve',
    'run the admission webhook',
    `${name} serve --tls-cert tls.crt --tls-key tls.key`,
    `${name} serve --tls-cert tls.crt --tls-key tls.key --state examples/cluster`,
  )
    .requiredOption('--tls-cert <file>', "the server's certificate, in PEM form; it is read again when it changes")
    .requiredOption('--tls-key <file>', "the certificate's private key")
    .option('--client-ca <file>', 'require a client certificate signed by one of the authorities in this PEM file')
    .option('--client-name <name>', 'accept only client certificates with this common name (repeatable)', repeated)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'the port for /mutate and /validate, over HTTPS', port, 8443)
    .option('--ops-port <port>', 'the port for /healthz, /readyz and /metrics, over HTTP', port, 8080)
    .option('--drain <seconds>', 'how long to keep answering after SIGTERM', seconds, 5)
    .addOption(
      new Option(
        '--failure-policy <policy>',
        'the failurePolicy of the webhook for pods; Fail refuses a pod that is too costly to judge',
      )
        .choices(['Ignore', 'Fail'])
        .env('RUNTIMEFIT_FAILURE_POLICY')
        .default('Ignore'),
    )
    .addOption(
      new Option('--log-level <level>', 'info logs each denial and warning; warn and error log only faults')
        .choices(['info', 'warn', 'error'])
        .default('info'),
    )
    .addOption(state().conflicts(['kubeconfig', 'context']));
  withServerRegistry(withCluster(serve)).action(async (options: ServeOptions) => {
    finish(await (await import('./run.js')).serve(options));
  });
}
