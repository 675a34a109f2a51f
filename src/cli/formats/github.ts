// Workflow commands, which GitHub Actions shows on the lines of a pull request.
import { withoutRunnerCommands, type Remark } from '../../manifests/remark.js';
import { printable } from '../../text/quote.js';
import { describeFinding, describeObject, type Report } from '../../report/report.js';
import { fileAndLine, type StdinFlags } from './stdin-file.js';

function escape(text: string, special: RegExp): string {
  return withoutRunnerCommands(printable(text)).replace(special, encodeURIComponent);
}

/** GitHub shows this many annotations of each level for a step. The others are only lines of its log. */
const MOST_SHOWN = 10;

function command(level: string, title: string, { file, line, message }: Remark, stdinFile?: string): string {
  const properties = Object.entries<string | number | undefined>({
    ...fileAndLine({ file, line }, stdinFile),
    title,
  }).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${escape(String(value), /[%:,]/g)}`));
  return `::${level} ${properties.join()}::${escape(message, /%/g)}`;
}

export function asGithub({ findings, errors, notes }: Report, { stdinFile }: StdinFlags): string[] {
  const ofAction = (action: string): [string, Remark][] =>
    findings
      .filter((finding) => finding.action === action)
      .map((finding) => [
        `runtimefit/${finding.rule}`,
        { ...finding, message: `${describeObject(finding)}: ${describeFinding(finding)}` },
      ]);
  const plain = (remark: Remark): [string, Remark] => ['runtimefit', remark];
  // A note says what was not checked, which a reviewer must see even when nothing failed.
  const levels = {
    error: [...errors.map(plain), ...ofAction('deny')],
    notice: notes.map(plain),
    warning: ofAction('warn'),
  };
  return Object.entries(levels).flatMap(([level, entries]) => {
    const message = `GitHub shows only ${MOST_SHOWN} annotations of each level, so ${entries.length - MOST_SHOWN + 1} more ${level}s are only in the step's log`;
    const all = entries.length > MOST_SHOWN ? entries.toSpliced(MOST_SHOWN - 1, 0, plain({ message })) : entries;
    return all.map(([title, remark]) => command(level, title, remark, stdinFile));
  });
}
