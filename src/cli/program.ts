// The commands and their flags. Each command's code is loaded only when it runs.
import { Command, Option } from 'commander';
import type { AuditOptions } from './audit/index.js';
import type { CheckOptions } from './check.js';
import type { ExplainOptions } from './explain/index.js';
import { output, port, repeated, seconds, state, withCluster, withNamespaces, withRegistry } from './flags.js';
import type { PinOptions } from './pin/index.js';
import type { RulesOptions } from './rules.js';
import type { ServeOptions } from './serve.js';
import { version } from './version.js';

const STRICT = 'exit 1 on warnings too';
const REGISTRY = 'also run the rules that read registries';

export function program(name: string, finish: (exitCode: number) => void): Command {
  const root = new Command(name)
    .description('Checks RuntimeClasses and PinnedImageSets, and places Windows pods on nodes that can run them.')
    .version(version)
    .exitOverride()
    .showHelpAfterError('(add --help for usage)');
  const examples = (lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
  const command = (usage: string, description: string, ...lines: string[]): Command =>
    root
      .command(usage)
      .description(description)
      .option('--config <file>', "the configuration, as in the chart's config value")
      .addHelpText('after', examples(lines));
  root.addHelpText(
    'after',
    `${examples([`${name} check manifests/`, `${name} audit -A`, `${name} explain runtimeclass/windows-2022`])}

Exit codes: 0 nothing denied, 1 something denied, 2 could not run.`,
  );

  const check = command(
    'check <path...>',
    'judge files, folders or - as the webhook would',
    `${name} check manifests/ --strict`,
    `helm template ./chart | ${name} check - --cluster`,
    `${name} check manifests/ --registry --output sarif > runtimefit.sarif`,
  )
    .addOption(output('sarif', 'github'))
    .option('--strict', STRICT)
    .option('--registry', REGISTRY)
    .option('-n, --namespace <name>', 'the namespace of objects that name none')
    .addOption(state().conflicts('cluster'))
    .option('--cluster', 'read classes, nodes and pools from the cluster');
  withRegistry(withCluster(check)).action(async (paths: string[], options: CheckOptions) => {
    finish(await (await import('./check.js')).check(paths, options));
  });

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
    finish(await (await import('./audit/index.js')).audit(options));
  });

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
    finish(await (await import('./explain/index.js')).explain(words, options));
  });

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
    finish(await (await import('./pin/index.js')).pin(words, options));
  });

  command('rules', 'list the rules and their actions', `${name} rules --config runtimefit.yaml`)
    .addOption(output())
    .action(async (options: RulesOptions) => {
      finish(await (await import('./rules.js')).listRules(options));
    });

  const serve = command(
    'serve',
    'run the admission webhook',
    `${name} serve --tls-cert tls.crt --tls-key tls.key`,
    `${name} serve --tls-cert tls.crt --tls-key tls.key --state examples/cluster`,
  )
    .requiredOption('--tls-cert <file>', 'the certificate, in PEM; reloaded when it changes')
    .requiredOption('--tls-key <file>', 'its key')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'for /mutate and /validate, over HTTPS', port, 8443)
    .option('--ops-port <port>', 'for /healthz, /readyz and /metrics, over HTTP', port, 8080)
    .option('--drain <seconds>', 'how long to keep answering after SIGTERM', seconds, 5)
    .addOption(
      new Option('--log-level <level>', 'findings are info').choices(['info', 'warn', 'error']).default('info'),
    )
    .addOption(state().conflicts(['kubeconfig', 'context']));
  withCluster(serve).action(async (options: ServeOptions) => {
    finish(await (await import('./serve.js')).serve(options));
  });
  return root;
}
