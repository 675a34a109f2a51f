// A report for a pull request's comment or a job's summary.
import { describeRemark, type Remark } from '../../manifests/read.js';
import { GAPS } from '../../report/coverage.js';
import { groupByCause, type Group } from '../../report/groups.js';
import { describePatch } from '../../report/patch-words.js';
import { describeIdentity, describePods, type Located, type Report } from '../../report/report.js';
import { gapGroups, summaryLines } from '../../report/summary.js';
import { clip } from '../../text/quote.js';
import { CLASS_HEADER, classCells } from './class-cells.js';
import { COMMENT_LIMIT, SUMMARY_LIMIT, markdownPage } from './markdown-page.js';
import { code, prose } from './markdown-text.js';

/** How many of the objects that share a finding's cause are named. */
const MOST_OBJECTS = 30;

function objectCell(item: Located): string {
  const place = [item.file, item.line].filter((part) => part !== undefined).join(':');
  const source = item.release ?? item.overlay;
  const overlay = source === undefined ? '' : `, rendered from ${code(source)}`;
  return code(clip(describeIdentity(item), 340)) + (place === '' ? '' : ` at ${code(place)}`) + overlay;
}

function findingRow(group: Group, verbose: boolean): string[] {
  const [{ action, rule, field, message }] = group;
  const named = verbose ? group : group.slice(0, MOST_OBJECTS);
  const objects = named.map((finding) => objectCell(finding) + prose(describePods(finding, verbose)));
  if (named.length < group.length) objects.push(`and ${group.length - named.length} more with the same cause`);
  return [
    action === 'deny' ? '**deny**' : 'warn',
    objects.join('<br>'),
    `${code(field)}: ${prose(message)}`,
    code(rule),
  ];
}

function remarkRow(level: string): (remark: Remark) => string[] {
  return (remark) => [level, prose(describeRemark(remark))];
}

/** Errors and notes are part of the page, because its readers do not see standard error. */
function page(report: Report, verbose: boolean, limit: number): string[] {
  const { findings, patches, errors, notes } = report;
  const [verdict = '', ...rest] = summaryLines(report, verbose).reverse();
  const denialsFirst = ['deny', 'warn'].flatMap((action) => findings.filter((finding) => finding.action === action));
  const head = ['## runtimefit', '', ...[`**${verdict}**`, ...rest].flatMap((line) => [line, ''])];
  const sections = [
    {
      title: 'Findings',
      header: ['Action', 'Object', 'Finding', 'Rule'],
      rows: groupByCause(denialsFirst).map((group) => findingRow(group, verbose)),
    },
    {
      title: 'Errors and notes',
      header: ['Level', 'Message'],
      rows: [...errors.map(remarkRow('**error**')), ...notes.map(remarkRow('note'))],
    },
    ...gapGroups(report).map(({ title, items }) => ({
      title,
      header: ['Object', 'Reason'],
      rows: items.map((item) => [objectCell(item), `An object ${GAPS[item.reason]}`]),
    })),
    {
      title: 'Patches',
      header: ['Object', 'What the webhook does to its pods'],
      rows: patches.map((item) => [objectCell(item), prose(describePatch(item.patch))]),
    },
    { title: 'Classes', header: CLASS_HEADER, rows: classCells(report).map((cells) => cells.map(code)) },
  ];
  return markdownPage(head, sections, limit);
}

/** It fits a job's summary, unless `verbose` asks for everything. */
export function asMarkdown(report: Report, { verbose }: { readonly verbose?: true }): string[] {
  return page(report, verbose === true, verbose ? Infinity : SUMMARY_LIMIT);
}

export function asComment(report: Report): string[] {
  return page(report, false, COMMENT_LIMIT);
}
