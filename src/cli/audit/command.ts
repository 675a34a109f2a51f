import type { Cli } from '../cli.js';
import { REGISTRY, STRICT, output, withCluster, withNamespaces, withRegistry } from '../flags.js';
import type { AuditOptions } from './run.js';

export function addAudit({ name, command, finish }: Cli): void {
  const audit = command(
    'audit',
    'judge all that a live cluster holds; needs no webhook',
    `${name} audit -A`,
    `${name} audit -n shop --context staging --registry --output json`,
  )
    .addOption(output())
    .option('--strict', STRICT)
    .option('--registry', REGISTRY);
  withRegistry(withNamespaces(withCluster(audit))).action(async (options: AuditOptions) => {
    finish(await (await import('./run.js')).audit(options));
  });
}
