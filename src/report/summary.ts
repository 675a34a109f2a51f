// The totals that end a report, in plain text.
import { counted, listed } from '../text/quote.js';
import { GAPS, SKIPS, isPartial, type Gap } from './coverage.js';
import type { NotJudged, Report } from './report.js';

export function total(counts: Iterable<number>): number {
  return [...counts].reduce((sum, count) => sum + count, 0);
}

/** The objects that got no verdict, and those that got one without some evidence. An empty group is left out. */
export function gapGroups({ notJudged }: Report): { title: string; items: NotJudged[] }[] {
  return [
    { title: 'Not judged', items: notJudged.filter(({ reason }) => !isPartial(reason)) },
    { title: 'Not fully checked', items: notJudged.filter(({ reason }) => isPartial(reason)) },
  ].filter(({ items }) => items.length > 0);
}

function gapParts(items: readonly NotJudged[]): string[] {
  const counts = new Map<Gap, number>();
  for (const { reason, count } of items) counts.set(reason, (counts.get(reason) ?? 0) + count);
  return [...counts].map(([reason, count]) => `${counted(count, 'object')} ${GAPS[reason]}`);
}

function skipParts({ skipped, skippedFiles, baselined }: Report): string[] {
  return [
    ...[...skipped].map(([reason, count]) => `${counted(count, 'object')} ${SKIPS[reason]}`),
    ...(skippedFiles > 0 ? [counted(skippedFiles, 'file')] : []),
    ...(baselined > 0 ? [`${counted(baselined, 'finding')} in the baseline`] : []),
  ];
}

/** The last line is the verdict. It repeats how many objects were not judged, since it is often the only one read. */
export function summaryLines(report: Report, namesKinds = false): string[] {
  const [skips, gaps] = [skipParts(report), gapGroups(report)];
  const counts = [
    counted(report.count('deny'), 'denial'),
    counted(report.count('warn'), 'warning'),
    `${report.patches.length} to patch`,
    ...(report.errors.length > 0 ? [counted(report.errors.length, 'error')] : []),
  ];
  const kinds = [...report.skippedKinds].sort(([, a], [, b]) => b - a).map(([kind, count]) => `${count} ${kind}`);
  const missed = gaps.map(({ title, items }) => `, ${total(items.map(({ count }) => count))} ${title.toLowerCase()}`);
  return [
    ...(skips.length > 0 ? [`Skipped: ${skips.join(', ')}`] : []),
    ...(namesKinds && kinds.length > 0 ? [`Skipped kinds: ${listed(kinds, Infinity)}`] : []),
    ...(report.lacksNodes ? ['No nodes are known, so nothing was compared with them. Add --state or --cluster'] : []),
    ...gaps.map(({ title, items }) => `${title}: ${gapParts(items).join(', ')}`),
    `${counted(report.objects, 'object')} checked${missed.join('')}: ${counts.join(', ')}`,
  ];
}
