// Colour and progress, both only on a terminal.
import { styleText } from 'node:util';
import { describeRemark, type Remark } from '../manifests/read.js';

type Style = 'red' | 'yellow' | 'green' | 'bold';

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** Each call replaces the last. The empty string clears the line. */
export function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r${text}\u001b[K`);
}

/** On standard error, so that standard output stays one document in the format asked for. */
export function showRemarks(level: 'error' | 'note', remarks: readonly Remark[]): void {
  showProgress('');
  process.stderr.write(remarks.map((remark) => `${level}: ${describeRemark(remark)}\n`).join(''));
}

export function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

export function printJson(value: unknown): void {
  print([JSON.stringify(value, undefined, 2)]);
}
