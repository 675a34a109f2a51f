// A report for a pull request's comment or a job's summary.
import { describeRemark, type Remark } from '../../manifests/read.js';
import { GAPS } from '../../report/coverage.js';
import { groupByCause, type Group } from '../../report/groups.js';
import { describePatch } from '../../report/patch-words.js';
import { describeIdentity, describePods, type Located, type Report } from '../../report/report.js';
import { summaryLines } from '../../report/summary.js';
import { clip } from '../../text/quote.js';
import { CLASS_HEADER, classCells } from './class-cells.js';
import { code, markdownTable, prose } from './markdown-text.js';

function objectCell(item: Located): string {
  const place = [item.file, item.line].filter((part) => part !== undefined).join(':');
  const overlay = item.overlay === undefined ? '' : `, rendered from ${code(item.overlay)}`;
  return code(clip(describeIdentity(item), 340)) + (place === '' ? '' : ` at ${code(place)}`) + overlay;
}

function findingRow(group: Group, verbose: boolean): string[] {
  const [{ action, rule, field, message }] = group;
  const objects = group.map((finding) => objectCell(finding) + prose(describePods(finding, verbose)));
  return [
    action === 'deny' ? '**deny**' : 'warn',
    objects.join('<br>'),
    `${code(field)}: ${prose(message)}`,
    code(rule),
  ];
}

function section(title: string, header: readonly string[], rows: readonly (readonly string[])[]): string[] {
  return rows.length === 0 ? [] : [`### ${title}`, '', ...markdownTable(header, rows)];
}

function remarkRow(level: string): (remark: Remark) => string[] {
  return (remark) => [level, prose(describeRemark(remark))];
}

/** Errors and notes are part of the page, because its readers do not see standard error. */
export function asMarkdown(report: Report, { verbose }: { readonly verbose?: true }): string[] {
  const { findings, patches, notJudged, errors, notes } = report;
  const [verdict = '', ...rest] = summaryLines(report).reverse();
  const denialsFirst = ['deny', 'warn'].flatMap((action) => findings.filter((finding) => finding.action === action));
  return [
    '## runtimefit',
    '',
    ...[`**${verdict}**`, ...rest].flatMap((line) => [line, '']),
    ...section(
      'Findings',
      ['Action', 'Object', 'Finding', 'Rule'],
      groupByCause(denialsFirst).map((group) => findingRow(group, verbose === true)),
    ),
    ...section(
      'Errors and notes',
      ['Level', 'Message'],
      [...errors.map(remarkRow('**error**')), ...notes.map(remarkRow('note'))],
    ),
    ...section(
      'Not fully checked',
      ['Object', 'Reason'],
      notJudged.map((item) => [objectCell(item), `An object ${GAPS[item.reason]}`]),
    ),
    ...section(
      'Patches',
      ['Object', 'What the webhook does to its pods'],
      patches.map((item) => [objectCell(item), prose(describePatch(item.patch))]),
    ),
    ...section(
      'Classes',
      CLASS_HEADER,
      classCells(report).map((cells) => cells.map(code)),
    ),
  ];
}
