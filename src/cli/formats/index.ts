import type { Report } from '../../report/report.js';
import { print, showRemarks } from '../terminal.js';
import { asGithub } from './github.js';
import { asJson } from './json.js';
import { asSarif } from './sarif.js';
import { asText } from './text.js';

const FORMATS = { text: asText, json: asJson, sarif: asSarif, github: asGithub };

export interface ReportFlags {
  readonly output: keyof typeof FORMATS;
  readonly strict?: true;
}

/** Returns the exit code. */
export function publish(report: Report, { output, strict }: ReportFlags): number {
  showRemarks('note', report.notes);
  showRemarks('error', report.errors);
  print(FORMATS[output](report));
  return report.exitCode(strict === true);
}
