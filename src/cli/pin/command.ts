import { Option } from 'commander';
import type { Cli } from '../cli.js';
import { output, repeated, state, withCluster, withNamespaces, withRegistry } from '../flags.js';
import type { PinOptions } from './run.js';

/** The flags that choose a new set's images or name, which an update leaves as they are. */
const CREATING = ['name', 'role', 'release', 'exclude', 'runtimeClass', 'fromCluster'];

export function addPin({ name, command, finish }: Cli): void {
  const pin = command(
    'pin [image-or-path...]',
    "write an OpenShift PinnedImageSet of digests, or update one's digests",
    `${name} pin nginx:1.27 quay.io/acme/app:1.4 --name edge --role worker > edge.yaml`,
    `${name} pin --release quay.io/openshift-release-dev/ocp-release:4.19.3-x86_64 --name release --pool master`,
    `${name} pin --from-cluster -A --exclude '*/debug-*' --name apps --pool worker`,
    `${name} pin --update edge.yaml --check`,
  )
    .addOption(output())
    .option('--name <name>', "the set's name (default: the name of the set in the input)")
    .option('--role <role>', "the role of the pool that should take the set (default: the input set's role, or --pool)")
    .option('--pool <name>', "say whether the set fits this MachineConfigPool's nodes")
    .option('--release <image>', 'pin this OpenShift release and all its components (repeatable)', repeated)
    .option('--exclude <glob>', 'leave out the images and release components that match (repeatable)', repeated)
    .option(
      '--runtime-class <name>',
      'pin the variant that this class runs, not the whole index (repeatable)',
      repeated,
    )
    .option('--arch <name>', 'the architecture whose variant is picked and measured', 'amd64')
    .option('--from-cluster', "take the images of the cluster's pods and workloads")
    .addOption(
      new Option(
        '--update <file>',
        "resolve this file's recorded tags again, and change the digests that moved",
      ).conflicts(CREATING),
    )
    .option('--check', 'with --update, write nothing, and exit 1 if a tag has moved')
    .option('--strict', 'exit 1 for any warning, and unless the set fits the pool that --pool names')
    .option('--cluster', 'read mirrors, pools and nodes from the cluster')
    .addOption(state().conflicts(['fromCluster', 'cluster']));
  withRegistry(withNamespaces(withCluster(pin))).action(async (words: string[], options: PinOptions) => {
    finish(await (await import('./run.js')).pin(words, options));
  });
}
