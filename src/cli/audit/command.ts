import type { Cli } from '../cli.js';
import { REGISTRY, STRICT, output, state, withCluster, withNamespaces, withRegistry } from '../flags.js';
import type { AuditOptions } from './run.js';

export function addAudit({ name, command, finish }: Cli): void {
  const audit = command(
    'audit',
    'check the classes, workloads and pods that a cluster already has; it needs no webhook',
    `${name} audit -A`,
    `${name} audit -n shop --context staging --registry --output json`,
  )
    .addOption(output('markdown'))
    .option('--verbose', 'show every finding apart, and each patch as JSON')
    .addOption(state())
    .option('-l, --selector <labels>', 'check only the workloads and pods with these labels, such as app=web')
    .option('--strict', STRICT)
    .option('--registry', REGISTRY);
  withRegistry(withNamespaces(withCluster(audit))).action(async (options: AuditOptions) => {
    finish(await (await import('./run.js')).audit(options));
  });
}
