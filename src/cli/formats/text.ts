import { describeRemark } from '../../manifests/read.js';
import type { Operation } from '../../policy/patch/operations.js';
import { flowYaml } from '../../text/flow-yaml.js';
import { clip, counted, printable } from '../../text/quote.js';
import { table } from '../../text/table.js';
import { describeFinding, describeIdentity } from '../../report/report.js';
import type { ClassRow, Report, ReportedFinding, ReportedPatch } from '../../report/report.js';
import { paint } from '../terminal.js';

export function actionLabel(action: ReportedFinding['action']): string {
  return paint(action === 'deny' ? 'red' : 'yellow', action);
}

export function patchLines(patch: readonly Operation[]): string[] {
  return patch.map(({ path, value }) => `  ${printable(path)}: ${flowYaml(value)}`);
}

function heading(item: ReportedFinding | ReportedPatch, label: string): string {
  const place = describeRemark({ file: item.file, line: item.line, message: '' });
  return `${place}${label} ${paint('bold', printable(clip(describeIdentity(item), 340)))}`;
}

function findingLines(finding: ReportedFinding): string[] {
  const { pods } = finding;
  const among = pods ? ` (${counted(pods.count, 'pod')}, such as ${printable(pods.example)})` : '';
  return [heading(finding, actionLabel(finding.action)) + among, `  ${describeFinding(finding)}`];
}

function classTable(rows: readonly ClassRow[]): string[] {
  const cells = rows.map(({ handler, os, build, nodes, withHandler, fit, ...row }) => [
    row.class,
    handler,
    os ?? '-',
    build ?? '-',
    withHandler === null ? 'unknown' : `${withHandler}/${nodes}`,
    `${fit}/${nodes}`,
  ]);
  return [...table([['CLASS', 'HANDLER', 'OS', 'BUILD', 'HAVE HANDLER', 'FIT'], ...cells]), ''];
}

export function asText(report: Report): string[] {
  const { findings, patches, classes, errors } = report;
  const counts = [
    counted(report.count('deny'), 'denial'),
    counted(report.count('warn'), 'warning'),
    `${patches.length} to patch`,
    ...(errors.length > 0 ? [counted(errors.length, 'error')] : []),
  ];
  return [
    ...(classes?.length ? classTable(classes) : []),
    ...findings.flatMap(findingLines),
    ...patches.flatMap((item) => [
      heading(item, paint('green', item.kind === 'Pod' ? 'patch' : 'patch each pod of')),
      ...patchLines(item.patch),
    ]),
    `${counted(report.objects, 'object')} checked: ${counts.join(', ')}`,
  ];
}
