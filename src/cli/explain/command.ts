import type { Cli } from '../cli.js';
import { binaries, output, state, withCluster, withRegistry } from '../flags.js';
import type { ExplainOptions } from './run.js';

export function addExplain({ name, command, finish }: Cli): void {
  const explain = command(
    'explain <kind/name...>',
    'show which nodes can run a pod, workload or class, and why a pod is Pending or failing',
    `${name} explain pod/web-1 -n shop --registry`,
    `${name} explain runtimeclass/windows-2022`,
    `${name} explain pinnedimageset/edge`,
    `${name} explain deployment/web -n shop`,
    `${name} explain rollout/web -n shop`,
    `${name} explain pod/web --state manifests/`,
  )
    .addOption(output())
    .addOption(state())
    .option('-n, --namespace <name>', "the object's namespace (default: the context's)")
    .option('--registry', 'ask registries which systems each image is built for')
    .addOption(binaries());
  withRegistry(withCluster(explain)).action(async (words: string[], options: ExplainOptions) => {
    finish(await (await import('./run.js')).explain(words, options));
  });
}
