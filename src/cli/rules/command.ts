import type { Cli } from '../cli.js';
import { output } from '../flags.js';
import type { RulesOptions } from './run.js';

export function addRules({ name, command, finish }: Cli): void {
  command('rules', 'list the rules and their actions', `${name} rules --config runtimefit.yaml`)
    .addOption(output())
    .action(async (options: RulesOptions) => {
      finish(await (await import('./run.js')).listRules(options));
    });
}
