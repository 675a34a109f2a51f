// The list of commands. Every command's flags are loaded at the start, but its code is loaded only when it runs.
import { Command } from 'commander';
import { addAudit } from './audit/command.js';
import { addCheck } from './check/command.js';
import { addExplain } from './explain/command.js';
import { addPin } from './pin/command.js';
import { addPlan } from './plan/command.js';
import { addProbe } from './probe/command.js';
import { addRules } from './rules/command.js';
import { addSelfTest } from './self-test/command.js';
import { addServe } from './serve/command.js';
import { version } from './version.js';

export function program(name: string, finish: (exitCode: number) => void): Command {
  const root = new Command(name)
    .description('Checks RuntimeClasses, PinnedImageSets and pods, and keeps pods off nodes that cannot run them.')
    .version(version)
    .exitOverride()
    .showHelpAfterError('(add --help for usage)');
  const examples = (lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
  const command = (usage: string, description: string, ...lines: string[]): Command =>
    root
      .command(usage)
      .description(description)
      .option('--config <file>', "runtimefit's configuration, in the form of the chart's `config` value")
      .addHelpText('after', examples(lines));
  root.addHelpText(
    'after',
    `${examples([`${name} check manifests/`, `${name} audit -A`, `${name} explain runtimeclass/windows-2022`])}

The exit code is 0 if all is well, 1 if something was denied or failed, and 2 if the command could not tell.`,
  );

  const commands = [addCheck, addAudit, addExplain, addPlan, addProbe, addPin, addRules, addServe, addSelfTest];
  for (const add of commands) add({ name, command, finish });
  return root;
}
