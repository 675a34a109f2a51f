import { Option } from 'commander';
import type { Cli } from '../cli.js';
import { REGISTRY, STRICT, binaries, output, state, withCluster, withNamespaces, withRegistry } from '../flags.js';
import type { AuditOptions } from './run.js';

export function addAudit({ name, command, finish }: Cli): void {
  const publish = new Option(
    '--publish',
    'store the findings in the cluster as OpenReports objects; findings then do not change the exit code',
  );
  const audit = command(
    'audit',
    'check the classes, workloads and pods that a cluster already has; it needs no webhook',
    `${name} audit -A`,
    `${name} audit -n shop -l app=web --context staging --registry --output json`,
    `${name} audit -n shop -o name | xargs -r kubectl delete -n shop`,
  )
    .addOption(output('markdown', 'name'))
    .option('--verbose', 'list every finding and every pod, and show each patch as JSON')
    .option('--strict', STRICT)
    .option('--registry', REGISTRY)
    .addOption(binaries())
    .addOption(state().conflicts(['kubeconfig', 'context']))
    .option('-l, --selector <labels>', 'check only the workloads and pods with these labels, such as app=web')
    .addOption(publish.conflicts(['state', 'selector']));
  withRegistry(withNamespaces(withCluster(audit))).action(async (options: AuditOptions) => {
    finish(await (await import('./run.js')).audit(options));
  });
}
