import { InvalidArgumentError, Option } from 'commander';
import type { Cli } from '../cli.js';
import { REGISTRY, binaries, output, repeated, state, withCluster, withRegistry } from '../flags.js';
import type { CheckOptions, ReportFile } from './run.js';

const FILE_FORMATS = ['json', 'markdown', 'comment', 'sarif'] as const;

function reportFile(text: string, earlier: readonly ReportFile[] = []): ReportFile[] {
  const format = FILE_FORMATS.find((name) => text.startsWith(`${name}=`));
  const file = text.slice(text.indexOf('=') + 1);
  if (!format || file === '')
    throw new InvalidArgumentError('Write json=FILE, markdown=FILE, comment=FILE or sarif=FILE.');
  return [...earlier, { format, file }];
}

export function addCheck({ name, command, finish }: Cli): void {
  const check = command(
    'check <path...>',
    'check the manifests in files, folders or standard input (-) before they are applied',
    `${name} check . --render --strict`,
    `${name} check manifests/ --cluster --registry --fix`,
    `helm template ./chart | ${name} check - --cluster --strict`,
    `${name} check manifests/ --registry --output sarif > runtimefit.sarif`,
  )
    .addOption(output('markdown', 'comment', 'sarif', 'github'))
    .option(
      '--report <format=file>',
      'also write the report to a file as json, markdown, comment or sarif (repeatable)',
      reportFile,
    )
    .option('--strict', 'exit 1 on warnings too, and 2 if a path holds no manifest')
    .option('--verbose', 'list every finding, skipped file and skipped kind, and show each patch as JSON')
    .option('--fix', 'write the fixes that are certain into the files')
    .addOption(
      new Option('--fix-dry-run', 'print those fixes as a diff, and the report on standard error').conflicts([
        'fix',
        'writeBaseline',
      ]),
    )
    .option('--stdin-file <file>', 'the file on which SARIF and annotations show the findings about standard input')
    .option('--render', 'render the charts, kustomizations, HelmReleases and Applications found')
    .addOption(new Option('--fetch-charts', 'also download the charts that they need').implies({ render: true }))
    .option('--exclude <glob>', 'leave out the files and folders that match (repeatable)', repeated)
    .option('--baseline <file>', 'leave out the findings that this file lists')
    .addOption(new Option('--write-baseline <file>', 'list the current findings in this file').conflicts('baseline'))
    .option('--registry', REGISTRY)
    .addOption(binaries())
    .option('-n, --namespace <name>', 'the namespace of objects that do not name one')
    .addOption(state().conflicts('cluster'))
    .option('--cluster', 'read RuntimeClasses, nodes and machine pools from the cluster');
  withRegistry(withCluster(check)).action(async (paths: string[], options: CheckOptions) => {
    finish(await (await import('./run.js')).check(paths, options));
  });
}
