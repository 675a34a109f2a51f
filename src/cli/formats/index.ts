import type { Report } from '../../report/report.js';
import { print, printExactly, printToStderr, showRemarks } from '../terminal.js';
import { asGithub } from './github.js';
import { asJson } from './json.js';
import { asComment, asMarkdown } from './markdown.js';
import { asSarif, type SarifOptions } from './sarif.js';
import { asText } from './text.js';

const FORMATS = {
  text: asText,
  json: asJson,
  markdown: asMarkdown,
  comment: asComment,
  sarif: asSarif,
  github: asGithub,
};

export interface ReportFlags extends SarifOptions {
  readonly output: keyof typeof FORMATS;
  readonly strict?: true;
  readonly verbose?: true;
}

export function formatted(report: Report, flags: ReportFlags): string[] {
  return FORMATS[flags.output](report, flags);
}

/** Prints the report and returns the exit code. A diff has standard output to itself, so that it can be piped. */
export function publish(report: Report, flags: ReportFlags): number {
  showRemarks('note', report.notes);
  showRemarks('error', report.errors);
  const lines = formatted(report, flags);
  if (report.diff !== undefined) {
    printExactly(report.diff);
    printToStderr(lines);
  } else if (flags.output === 'github') {
    // These lines are commands on purpose, and users' text in them is already escaped.
    printExactly(lines.map((line) => `${line}\n`).join(''));
  } else print(lines);
  return report.exitCode(flags.strict === true);
}
