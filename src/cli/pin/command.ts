import type { Cli } from '../cli.js';
import { output, repeated, state, withCluster, withNamespaces, withRegistry } from '../flags.js';
import type { PinOptions } from './run.js';

export function addPin({ name, command, finish }: Cli): void {
  const pin = command(
    'pin [image-or-path...]',
    'write a PinnedImageSet of digests, from image names or manifests',
    `${name} pin nginx:1.27 quay.io/acme/app:1.4 --name edge --role worker`,
    `${name} pin tagged-set.yaml --pool worker > pinned-set.yaml`,
    `${name} pin --from-cluster -A --runtime-class windows-2022 --name windows --role worker`,
  )
    .addOption(output())
    .option('--name <name>', "the set's name (default: that of the set given)")
    .option('--role <role>', "the pool role to label it with (default: the given set's, then --pool)")
    .option('--pool <name>', "say whether it fits this MachineConfigPool's nodes")
    .option('--runtime-class <name>', 'pin the variant that this class runs, not the index (repeatable)', repeated)
    .option('--arch <name>', 'the architecture to pick and to measure', 'amd64')
    .option('--from-cluster', "take the images of the cluster's pods and workloads")
    .addOption(state().conflicts('fromCluster'));
  withRegistry(withNamespaces(withCluster(pin))).action(async (words: string[], options: PinOptions) => {
    finish(await (await import('./run.js')).pin(words, options));
  });
}
