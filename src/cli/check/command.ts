import type { Cli } from '../cli.js';
import { REGISTRY, STRICT, output, state, withCluster, withRegistry } from '../flags.js';
import type { CheckOptions } from './run.js';

export function addCheck({ name, command, finish }: Cli): void {
  const check = command(
    'check <path...>',
    'judge files, folders or - as the webhook would',
    `${name} check manifests/ --strict`,
    `helm template ./chart | ${name} check - --cluster`,
    `${name} check manifests/ --registry --output sarif > runtimefit.sarif`,
  )
    .addOption(output('markdown', 'sarif', 'github'))
    .option('--strict', STRICT)
    .option('--verbose', 'list every finding by itself, and show each patch as JSON')
    .option('--registry', REGISTRY)
    .option('-n, --namespace <name>', 'the namespace of objects that name none')
    .addOption(state().conflicts('cluster'))
    .option('--cluster', 'read classes, nodes and pools from the cluster');
  withRegistry(withCluster(check)).action(async (paths: string[], options: CheckOptions) => {
    finish(await (await import('./run.js')).check(paths, options));
  });
}
