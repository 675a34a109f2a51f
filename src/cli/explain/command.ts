import type { Cli } from '../cli.js';
import { output, state, withCluster } from '../flags.js';
import type { ExplainOptions } from './run.js';

export function addExplain({ name, command, finish }: Cli): void {
  const explain = command(
    'explain <kind/name...>',
    'show why a class, pod or workload gets its patch, and which nodes fit',
    `${name} explain runtimeclass/windows-2022`,
    `${name} explain deployment/web -n shop`,
    `${name} explain pod/web --state manifests/`,
  )
    .addOption(output())
    .addOption(state())
    .option('-n, --namespace <name>', "default: the context's");
  withCluster(explain).action(async (words: string[], options: ExplainOptions) => {
    finish(await (await import('./run.js')).explain(words, options));
  });
}
