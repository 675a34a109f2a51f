import { withoutRunnerCommands } from '../../manifests/remark.js';
import type { Report } from '../../report/report.js';
import { print, showRemarks } from '../terminal.js';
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
  return FORMATS[flags.output](report, flags).map(withoutRunnerCommands);
}

/** Prints the report and returns the exit code. */
export function publish(report: Report, flags: ReportFlags): number {
  showRemarks('note', report.notes);
  showRemarks('error', report.errors);
  print(formatted(report, flags));
  return report.exitCode(flags.strict === true);
}
