#!/usr/bin/env node
import { basename } from 'node:path';
import { inspect } from 'node:util';
import { CommanderError } from 'commander';
import { InputError, causeOf } from '../text/errors.js';
import { printable } from '../text/quote.js';
import { program } from './program.js';
import { flush, printToStderr, watchForLostOutput } from './terminal.js';

const COULD_NOT_RUN = 2;

watchForLostOutput((stream, error) => {
  if (stream === process.stdout) process.stderr.write(`error: cannot write to standard output: ${causeOf(error)}\n`);
  process.once('exit', () => (process.exitCode = COULD_NOT_RUN));
});

const name = basename(process.argv[1] ?? '').startsWith('kubectl-') ? 'kubectl runtimefit' : 'runtimefit';
try {
  await program(name, (exitCode) => (process.exitCode = exitCode)).parseAsync();
} catch (error) {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : COULD_NOT_RUN;
  if (!(error instanceof CommanderError)) {
    printToStderr([`error: ${error instanceof InputError ? printable(error.message) : inspect(error)}`]);
  }
}
// Watches and idle connections would keep the process alive, so it exits as soon as its output is written.
await flush(process.stdout);
await flush(process.stderr);
process.exit();
