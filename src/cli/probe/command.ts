import { InvalidArgumentError, Option } from 'commander';
import type { Cli } from '../cli.js';
import { output, repeated, seconds, withCluster } from '../flags.js';
import type { ProbeOptions } from './run.js';

const MOST_PARALLEL = 100;

function podCount(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_PARALLEL) return Number(text);
  throw new InvalidArgumentError(`Give a number from 1 to ${MOST_PARALLEL}.`);
}

export function addProbe({ name, command, finish }: Cli): void {
  const probe = command(
    'probe [runtimeclass/NAME...]',
    'ask nodes whether a RuntimeClass works, with pods that run nothing',
    `${name} probe runtimeclass/gvisor`,
    `${name} probe runtimeclass/nvidia --node gpu-1 -n sandbox`,
    `${name} probe --all-nodes --output json`,
  )
    .addOption(output())
    .option('-n, --namespace <name>', "create the pods in this namespace (default: the context's)")
    .option('--all-nodes', 'try every node that the class fits, and not only one from each group of like nodes')
    .addOption(new Option('--node <name>', 'try only this node (repeatable)').argParser(repeated).conflicts('allNodes'))
    .option('--parallel <count>', 'the most pods at one time', podCount, 5)
    .option('--timeout <seconds>', 'how long each node has to answer', seconds, 60)
    // The top-level domain `invalid` is reserved, so no registry can have this image even if a webhook forces a pull.
    .option('--image <name>', "the pods' image, which should not exist", 'runtimefit.invalid/probe:absent')
    .option('--dry-run', 'print the pods, and create none')
    .addHelpText(
      'after',
      '\nExit codes: 0 if it works on every node tried, 1 if it fails on one, 2 if it could not tell.',
    );
  withCluster(probe).action(async (words: string[], options: ProbeOptions) => {
    finish(await (await import('./run.js')).probe(words, options));
  });
}
