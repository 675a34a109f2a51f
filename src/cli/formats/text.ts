import { describeRemark } from '../../manifests/read.js';
import type { Operation } from '../../policy/patch/operations.js';
import { groupByCause, type Group } from '../../report/groups.js';
import { describePatch } from '../../report/patch-words.js';
import { describeFinding, describeObject, describePods } from '../../report/report.js';
import type { Located, Report, ReportedFinding } from '../../report/report.js';
import { summaryLines } from '../../report/summary.js';
import { flowYaml } from '../../text/flow-yaml.js';
import { clip, listed, printable } from '../../text/quote.js';
import { table } from '../../text/table.js';
import { paint } from '../terminal.js';
import { CLASS_HEADER, classCells } from './class-cells.js';

export function actionLabel(action: ReportedFinding['action']): string {
  return paint(action === 'deny' ? 'red' : 'yellow', action);
}

export function patchLines(patch: readonly Operation[]): string[] {
  return patch.map(
    (change) => `  ${printable(change.path)}: ${'value' in change ? flowYaml(change.value) : 'removed'}`,
  );
}

function heading(item: Located, label: string): string {
  const place = describeRemark({ file: item.file, line: item.line, message: '' });
  return `${place}${label} ${paint('bold', printable(clip(describeObject(item), 340)))}`;
}

function findingLines([finding, ...others]: Group, verbose: boolean): string[] {
  const alike = `  ${others.length} more with the same cause: ${listed(others.map(describeObject), 5)}`;
  return [
    heading(finding, actionLabel(finding.action)) + describePods(finding, verbose),
    `  ${describeFinding(finding)}`,
    ...(others.length > 0 ? [alike] : []),
  ];
}

/** With `verbose`, no findings are grouped, and each patch is followed by its JSON. */
export function asText(report: Report, { verbose }: { readonly verbose?: true }): string[] {
  const { findings, patches } = report;
  const classes = classCells(report);
  return [
    ...(classes.length > 0 ? [...table([CLASS_HEADER, ...classes]), ''] : []),
    ...(verbose ? findings.map((finding): Group => [finding]) : groupByCause(findings)).flatMap((group) =>
      findingLines(group, verbose === true),
    ),
    ...patches.flatMap((item) => [
      `${heading(item, paint('green', item.kind === 'Pod' ? 'patch' : 'patch each pod of'))}: ${describePatch(item.patch)}`,
      ...(verbose ? [`  ${printable(JSON.stringify(item.patch))}`] : []),
    ]),
    ...summaryLines(report, verbose === true),
  ];
}
