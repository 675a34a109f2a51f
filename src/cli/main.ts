#!/usr/bin/env node
import { basename } from 'node:path';
import { inspect } from 'node:util';
import { CommanderError } from 'commander';
import { InputError, codeOf } from '../text/errors.js';
import { printable } from '../text/quote.js';
import { program } from './program.js';

const COULD_NOT_RUN = 2;

// A reader such as `head` may leave early, and the exit code still tells the verdict.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
});

const name = basename(process.argv[1] ?? '').startsWith('kubectl-') ? 'kubectl runtimefit' : 'runtimefit';
try {
  await program(name, (exitCode) => (process.exitCode = exitCode)).parseAsync();
} catch (error) {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : COULD_NOT_RUN;
  if (!(error instanceof CommanderError)) {
    process.stderr.write(`error: ${error instanceof InputError ? printable(error.message) : inspect(error)}\n`);
  }
}
// Watches and idle connections would keep the process alive, so it leaves once its output is written.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
