// Flags that several commands share.
import { InvalidArgumentError, Option, type Command } from 'commander';

export const STRICT = 'exit 1 on warnings too';
export const REGISTRY = "also read each image's platforms from its registry";

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Give a port, from 0 to 65535.');
  return Number(text);
}

export function seconds(text: string): number {
  if (!/^\d{1,5}(?:\.\d+)?s?$/.test(text)) throw new InvalidArgumentError('Give a number of seconds.');
  return parseFloat(text);
}

export function output(...more: string[]): Option {
  return new Option('-o, --output <format>', 'the output format').choices(['text', 'json', ...more]).default('text');
}

export function state(): Option {
  return new Option('--state <path>', 'read the cluster from these manifests (repeatable)').argParser(repeated);
}

export function withCluster(command: Command): Command {
  return command
    .optionsGroup('Cluster:')
    .option(
      '--kubeconfig <file>',
      'use this kubeconfig (default: KUBECONFIG, ~/.kube/config, then the service account)',
    )
    .option('--context <name>', 'use this context of the kubeconfig');
}

export function withNamespaces(command: Command): Command {
  return command
    .option('-n, --namespace <name>', "read workloads from this namespace (default: the context's)")
    .option('-A, --all-namespaces', 'read workloads from every namespace');
}

function withRegistryAccess(command: Command, timeout: number): Command {
  return command
    .optionsGroup('Registries:')
    .option('--authfile <file>', "read logins from this file or pull Secret (default: Docker's and Podman's logins)")
    .option('--cluster-pull-secret', "also use the logins in OpenShift's global pull secret")
    .option(
      '--mirrors <path>',
      'also use the mirrors in these manifests, registries.conf or certs.d (repeatable)',
      repeated,
    )
    .option('--ca-file <file>', 'also trust this certificate authority')
    .option('--plain-http', 'use HTTP in place of HTTPS for every registry')
    .option('--timeout <seconds>', 'give up on a request after this long', seconds, timeout);
}

/** A pull request can edit the configuration, so the file alone must not be able to send a cloud's token anywhere. */
export function withRegistry(command: Command): Command {
  return withRegistryAccess(command, 30).option(
    '--identities',
    "also log in to the hosts in images.identities, with this pod's cloud identity",
  );
}

export function binaries(): Option {
  const description = "also compare the program in each image's layers with its manifest; implies --registry";
  return new Option('--binaries', description).implies({ registry: true });
}

/** The server's time-out is shorter than a command's, since a silent registry holds one of its look-ups that long. */
export function withServerRegistry(command: Command): Command {
  return withRegistryAccess(command, 10).option(
    '--pod-pull-secrets',
    "also use a pod's imagePullSecrets, for that pod's namespace only",
  );
}
