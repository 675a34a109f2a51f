import type { Command } from 'commander';

/** What a command needs in order to add itself to the program. */
export interface Cli {
  /** How the user called us: `runtimefit`, or `kubectl runtimefit`. */
  readonly name: string;
  /** Adds a command that takes `--config` and ends its help with the examples. */
  readonly command: (usage: string, description: string, ...examples: string[]) => Command;
  readonly finish: (exitCode: number) => void;
}
