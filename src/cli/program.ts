// The list of commands. A command's flags are loaded with it, and its code only when it runs.
import { Command } from 'commander';
import { addAudit } from './audit/command.js';
import { addCheck } from './check/command.js';
import { addExplain } from './explain/command.js';
import { addPin } from './pin/command.js';
import { addProbe } from './probe/command.js';
import { addRules } from './rules/command.js';
import { addSelfTest } from './self-test/command.js';
import { addServe } from './serve/command.js';
import { version } from './version.js';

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

  const commands = [addCheck, addAudit, addExplain, addProbe, addPin, addRules, addServe, addSelfTest];
  for (const add of commands) add({ name, command, finish });
  return root;
}
