import { Option } from 'commander';
import type { Cli } from '../cli.js';
import { binaries, output, repeated, state, withCluster, withNamespaces, withRegistry } from '../flags.js';
import type { PlanOptions } from './run.js';

const EXIT_CODES = `
Exit codes: 0 every workload stays or moves, 1 some need an edit or a rebuild,
2 some are unknown or the command could not run.`;

export function addPlan({ name, command, finish }: Cli): void {
  const plan = command(
    'plan',
    'show what a change of Windows version, architecture, node pool or RuntimeClass would do to each workload',
    `${name} plan -A --retire ltsc2019 --add ltsc2025 --registry`,
    `${name} plan -A --retire amd64 --add arm64 --registry`,
    `${name} plan -A --retire-pool old --registry --fix apps/`,
    `${name} plan -n shop --retire-class windows-2019 --output markdown`,
  )
    .addHelpText('after', EXIT_CODES)
    .option(
      '--retire <platform>',
      'remove the nodes of a Windows version or a Linux architecture, such as ltsc2019 or amd64 (repeatable)',
      repeated,
    )
    .option('--add <platform>', 'add such nodes, with the labels and taints of the retired ones (repeatable)', repeated)
    .option('--retire-pool <name>', 'remove this node pool and its nodes (repeatable)', repeated)
    .option('--retire-class <name>', 'delete this RuntimeClass (repeatable)', repeated)
    .option('--registry', 'ask registries which platforms each image is built for')
    .addOption(binaries())
    .option('--fix <path>', 'write the edits into the manifests under this path (repeatable)', repeated)
    .addOption(
      new Option('--fix-dry-run <path>', 'print those edits as a diff instead').argParser(repeated).conflicts('fix'),
    )
    .addOption(output('markdown', 'comment'))
    .option('--verbose', 'also list the workloads that are not affected')
    .addOption(state().conflicts(['kubeconfig', 'context']))
    .option('-l, --selector <labels>', 'plan only the workloads and pods with these labels, such as app=web');
  withRegistry(withNamespaces(withCluster(plan))).action(async (options: PlanOptions) => {
    finish(await (await import('./run.js')).plan(options));
  });
}
