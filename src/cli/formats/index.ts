import type { Report } from '../../report/report.js';
import { print, printExactly, showRemarks } from '../terminal.js';
import { asGithub } from './github.js';
import { asJson } from './json.js';
import { asMarkdown } from './markdown.js';
import { asSarif } from './sarif.js';
import { asText } from './text.js';

const FORMATS = { text: asText, json: asJson, markdown: asMarkdown, sarif: asSarif, github: asGithub };

export interface ReportFlags {
  readonly output: keyof typeof FORMATS;
  readonly strict?: true;
  readonly verbose?: true;
}

export function formatted(report: Report, flags: ReportFlags): string[] {
  return FORMATS[flags.output](report, flags);
}

/** Prints the report and returns the exit code. */
export function publish(report: Report, flags: ReportFlags): number {
  showRemarks('note', report.notes);
  showRemarks('error', report.errors);
  const lines = formatted(report, flags);
  // These lines are commands on purpose, and users' text in them is already escaped.
  if (flags.output === 'github') printExactly(lines.map((line) => `${line}\n`).join(''));
  else print(lines);
  return report.exitCode(flags.strict === true);
}
