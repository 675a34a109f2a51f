// Writing to standard output and standard error. Colour and progress appear only on a terminal.
import { fstatSync, writeFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { styleText } from 'node:util';
import { describeRemark, withoutRunnerCommands, type Remark } from '../manifests/remark.js';
import { codeOf } from '../text/errors.js';

type Style = 'red' | 'yellow' | 'green' | 'bold';

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** Shows one line of progress in place of the last one. The empty string clears the line. */
export function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r${text}\u001b[K`);
}

/** Errors and notes go to standard error, so that standard output stays one document in the format asked for. */
export function showRemarks(level: 'error' | 'warning' | 'note', remarks: readonly Remark[]): void {
  showProgress('');
  if (remarks.length === 0) return;
  printToStderr(remarks.map((remark) => `${level}: ${describeRemark(remark)}`));
}

function textOf(lines: readonly string[]): string {
  return withoutRunnerCommands(lines.map((line) => `${line}\n`).join(''));
}

export function printToStderr(lines: readonly string[]): void {
  process.stderr.write(textOf(lines));
}

/** Prints lines that may hold users' text. No CI runner takes any of them for a command. */
export function print(lines: readonly string[]): void {
  printExactly(textOf(lines));
}

/** Prints text in which no character may change, such as a diff. */
export function printExactly(text: string): void {
  const { stdout } = process;
  try {
    // When a disk fills in the middle of a write, Node.js's stream drops the rest of the text and reports no error.
    if (fstatSync(stdout.fd).isFile()) writeFileSync(stdout.fd, text);
    else if (text !== '') stdout.write(text);
  } catch (error) {
    stdout.emit('error', error);
  }
}

export function printJson(value: unknown): void {
  print([JSON.stringify(value, undefined, 2)]);
}

/**
 * Calls back once for each stream that fails to take our output. A reader such as `head` that closes its pipe early
 * has lost nothing that it wanted, so that is not a failure.
 */
export function watchForLostOutput(onLost: (stream: NodeJS.WriteStream, error: Error) => void): void {
  for (const stream of [process.stdout, process.stderr]) {
    let isReported = false;
    stream.on('error', (error: Error) => {
      if (isReported || codeOf(error) === 'EPIPE') return;
      isReported = true;
      onLost(stream, error);
    });
  }
}

/** Resolves when everything that was written to the stream has left the process, or its failure has been reported. */
export async function flush(stream: NodeJS.WriteStream): Promise<void> {
  if (stream.writableLength > 0) await new Promise((resolve) => stream.write('', resolve));
  await nextTurn();
}
