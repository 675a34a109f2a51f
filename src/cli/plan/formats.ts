// A plan as text, Markdown or JSON.
import { describeRemark } from '../../manifests/remark.js';
import { VERDICTS, type Verdict } from '../../plan/comparison.js';
import { describeChange } from '../../plan/fleet.js';
import type { Plan } from '../../plan/plan.js';
import { blockingImages, countVerdicts, countsByNamespace } from '../../plan/summary.js';
import type { PlannedWorkload } from '../../plan/workload.js';
import { describeIdentity } from '../../report/report.js';
import { counted, printable } from '../../text/quote.js';
import { table } from '../../text/table.js';
import { COMMENT_LIMIT, SUMMARY_LIMIT, markdownPage, type Section } from '../formats/markdown-page.js';
import { code, prose } from '../formats/markdown-text.js';
import { paint } from '../terminal.js';

const COLOURS = { rebuild: 'red', edit: 'yellow', unknown: 'yellow', moves: 'green', stays: 'green' } as const;

const HEADINGS: Readonly<Record<Verdict, string>> = {
  rebuild: 'Rebuild an image',
  edit: 'Edit the manifest',
  unknown: 'Unknown',
  moves: 'Moves as it is',
  stays: 'Not affected',
};

function having({ workloads }: Plan, verdict: Verdict): PlannedWorkload[] {
  return workloads.filter((workload) => workload.verdict === verdict);
}

/** Most workloads of a cluster are not affected, so they are only counted unless `verbose` is set. */
function shownVerdicts(verbose: boolean): Verdict[] {
  return VERDICTS.filter((verdict) => verbose || verdict !== 'stays');
}

function totals({ workloads }: Plan): string {
  const counts = countVerdicts(workloads);
  return `${counted(workloads.length, 'workload')}: ${VERDICTS.map((verdict) => `${counts[verdict]} ${verdict}`).join(', ')}`;
}

const MOST_IMAGES = 10;

interface Summary {
  readonly title: string;
  readonly header: readonly string[];
  readonly rows: readonly (readonly [name: string, ...counts: number[]])[];
}

/** The tables that end a report, apart from empty ones. */
function summaries({ workloads }: Plan, verbose: boolean): Summary[] {
  const namespaces = countsByNamespace(workloads).filter((counts) =>
    shownVerdicts(verbose).some((verdict) => counts[verdict] > 0),
  );
  const images = blockingImages(workloads).slice(0, verbose ? Infinity : MOST_IMAGES);
  const all: Summary[] = [
    {
      title: 'By namespace',
      header: ['Namespace', ...VERDICTS],
      rows: namespaces.map((counts) => [counts.namespace ?? '(none)', ...VERDICTS.map((verdict) => counts[verdict])]),
    },
    {
      title: 'Images that block the most workloads',
      header: ['Image to rebuild', 'Workloads'],
      rows: images.map((blocking) => [blocking.image, blocking.workloads]),
    },
  ];
  return all.filter(({ rows }) => rows.length > 0);
}

function asText(plan: Plan, verbose: boolean): string[] {
  const entries = shownVerdicts(verbose)
    .flatMap((verdict) => having(plan, verdict))
    .flatMap(({ verdict, reason, fix, ...identity }) => [
      `${paint(COLOURS[verdict], verdict)} ${paint('bold', printable(describeIdentity(identity)))}`,
      `  ${printable(reason)}`,
      ...(fix === undefined ? [] : [`  Fix: ${printable(fix)}`]),
    ]);
  const tables = summaries(plan, verbose).flatMap(({ header, rows }) => [
    '',
    ...table([header.map((name) => name.toUpperCase()), ...rows.map((row) => row.map(String))]),
  ]);
  return [
    printable(describeChange(plan.fleet)),
    '',
    ...entries,
    ...(entries.length > 0 ? [''] : []),
    totals(plan),
    ...tables,
  ];
}

/** Notes and errors are part of the page, because its readers do not see standard error. */
function asPage(plan: Plan, verbose: boolean, limit: number): string[] {
  const ofVerdicts = shownVerdicts(verbose).map((verdict): Section => {
    const workloads = having(plan, verdict);
    const header = ['Workload', 'Reason', ...(workloads.some(({ fix }) => fix !== undefined) ? ['Fix'] : [])];
    const rows = workloads.map((workload) =>
      [code(describeIdentity(workload)), prose(workload.reason), prose(workload.fix ?? '')].slice(0, header.length),
    );
    return { title: `${HEADINGS[verdict]} (${code(verdict)})`, header, rows };
  });
  const ofCounts = summaries(plan, verbose).map(({ rows, ...heading }): Section => ({
    ...heading,
    rows: rows.map(([name, ...counts]) => [code(name), ...counts.map(String)]),
  }));
  const remarks = [
    ...plan.errors.map((error) => ['**Error**', prose(describeRemark(error))]),
    ...plan.notes.map((note) => ['Note', prose(describeRemark(note))]),
  ];
  const head = ['## runtimefit plan', '', prose(describeChange(plan.fleet)), '', `**${totals(plan)}**`, ''];
  const ofRemarks = { title: 'Errors and notes', header: ['Level', 'Message'], rows: remarks };
  return markdownPage(head, [...ofVerdicts, ...ofCounts, ofRemarks], limit);
}

/** A value that does not apply is null, so that every entry has the same keys. */
function asJson(plan: Plan): string[] {
  const workloads = plan.workloads.map(({ kind, namespace, name, verdict, reason, fix, edits, creates }) => ({
    kind,
    namespace: namespace ?? null,
    name,
    verdict,
    reason,
    fix: fix ?? null,
    edits: edits ?? null,
    creates: creates?.length ? creates : null,
  }));
  const [namespaces, images] = [countsByNamespace(plan.workloads), blockingImages(plan.workloads)];
  return [JSON.stringify({ workloads, namespaces, images }, undefined, 2)];
}

export const FORMATS = {
  text: asText,
  markdown: (plan: Plan, verbose: boolean): string[] => asPage(plan, verbose, verbose ? Infinity : SUMMARY_LIMIT),
  comment: (plan: Plan, verbose: boolean): string[] => asPage(plan, verbose, COMMENT_LIMIT),
  json: asJson,
};
