import { writeFile } from 'node:fs/promises';
import { checkPaths, type CheckSettings } from '../../check/check.js';
import { causeOf } from '../../text/errors.js';
import { formatted, publish, type ReportFlags } from '../formats/index.js';
import { showProgress } from '../terminal.js';

/** A further copy of the report, so that one run can serve a log, a job's summary and code scanning. */
export interface ReportFile {
  readonly format: ReportFlags['output'];
  readonly file: string;
}

export interface CheckOptions extends CheckSettings, ReportFlags {
  readonly report?: readonly ReportFile[];
}

export async function check(paths: readonly string[], options: CheckOptions): Promise<number> {
  const report = await checkPaths(paths, options, showProgress);
  const wantsSarif = options.output === 'sarif' || options.report?.some(({ format }) => format === 'sarif');
  const flags = { ...options, changeOf: wantsSarif ? (await import('../../fix/revision.js')).changeOf : undefined };
  for (const { format, file } of options.report ?? []) {
    await writeFile(file, `${formatted(report, { ...flags, output: format }).join('\n')}\n`).catch((error: unknown) => {
      report.errors.push({ file, message: `the report could not be written: ${causeOf(error)}` });
    });
  }
  return publish(report, flags);
}
