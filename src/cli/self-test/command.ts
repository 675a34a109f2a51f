import type { Cli } from '../cli.js';
import { seconds, withCluster } from '../flags.js';
import type { SelfTestOptions } from './run.js';

export function addSelfTest({ name, command, finish }: Cli): void {
  const selfTest = command(
    'self-test',
    'check that the API server calls the installed webhook; this is what `helm test` runs',
    `${name} self-test`,
    `${name} self-test --config config.yaml --wait 0`,
  ).option('--wait <seconds>', 'how long to keep trying while the webhook starts', seconds, 60);
  withCluster(selfTest).action(async (options: SelfTestOptions) => {
    finish(await (await import('./run.js')).selfTest(options));
  });
}
