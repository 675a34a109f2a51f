// Workflow commands, which GitHub Actions shows on the lines of a pull request.
import { withoutRunnerCommands, type Remark } from '../../manifests/remark.js';
import { printable } from '../../text/quote.js';
import { describeFinding, describeObject, type Report } from '../../report/report.js';

function escape(text: string, special: RegExp): string {
  return withoutRunnerCommands(printable(text)).replace(special, encodeURIComponent);
}

function command(level: string, title: string, { file, line, message }: Remark): string {
  const properties = Object.entries({ file, line, title }).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${escape(String(value), /[%:,]/g)}`,
  );
  return `::${level} ${properties.join()}::${escape(message, /%/g)}`;
}

export function asGithub({ findings, errors, notes }: Report): string[] {
  return [
    ...errors.map((error) => command('error', 'runtimefit', error)),
    // A note says what was not checked, which a reviewer must see even when nothing failed.
    ...notes.map((note) => command('notice', 'runtimefit', note)),
    ...findings.map((finding) =>
      command(finding.action === 'deny' ? 'error' : 'warning', `runtimefit/${finding.rule}`, {
        ...finding,
        message: `${describeObject(finding)}: ${describeFinding(finding)}`,
      }),
    ),
  ];
}
