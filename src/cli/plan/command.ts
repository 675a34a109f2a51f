import type { Cli } from '../cli.js';
import { output, repeated, state, withCluster, withNamespaces, withRegistry } from '../flags.js';
import type { PlanOptions } from './run.js';

const EXIT_CODES = `
Exit codes: 0 every workload stays or moves, 1 some need an edit or a rebuild,
2 some are unknown or the command could not run.`;

export function addPlan({ name, command, finish }: Cli): void {
  const plan = command(
    'plan',
    'show what retiring a Windows version or a RuntimeClass would do to each workload; it changes nothing',
    `${name} plan -A --retire ltsc2019 --add ltsc2025 --registry`,
    `${name} plan -n shop --retire-class windows-2019 --output markdown`,
  )
    .addHelpText('after', EXIT_CODES)
    .option('--retire <version>', 'remove the nodes of this Windows version, such as ltsc2019 (repeatable)', repeated)
    .option('--add <version>', 'add nodes of this version, with the labels and taints of the retired ones', repeated)
    .option('--retire-class <name>', 'delete this RuntimeClass (repeatable)', repeated)
    .option('--registry', 'ask registries which Windows versions each image is built for')
    .addOption(output('markdown'))
    .option('--verbose', 'also list the workloads that are not affected')
    .addOption(state().conflicts(['kubeconfig', 'context']))
    .option('-l, --selector <labels>', 'plan only the workloads and pods with these labels, such as app=web');
  withRegistry(withNamespaces(withCluster(plan))).action(async (options: PlanOptions) => {
    finish(await (await import('./run.js')).plan(options));
  });
}
