// A plan as text, Markdown or JSON.
import { VERDICTS, type Plan, type PlannedWorkload, type Verdict } from '../../plan/plan.js';
import { describeIdentity } from '../../report/report.js';
import { counted, printable } from '../../text/quote.js';
import { code, markdownTable, prose } from '../formats/markdown-text.js';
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

function totals(plan: Plan): string {
  const counts = VERDICTS.map((verdict) => `${having(plan, verdict).length} ${verdict}`);
  return `${counted(plan.workloads.length, 'workload')}: ${counts.join(', ')}`;
}

function asText(plan: Plan, verbose: boolean): string[] {
  const entries = shownVerdicts(verbose)
    .flatMap((verdict) => having(plan, verdict))
    .flatMap(({ verdict, reason, fix, ...identity }) => [
      `${paint(COLOURS[verdict], verdict)} ${paint('bold', printable(describeIdentity(identity)))}`,
      `  ${printable(reason)}`,
      ...(fix === undefined ? [] : [`  Fix: ${printable(fix)}`]),
    ]);
  return [printable(plan.change), '', ...entries, ...(entries.length > 0 ? [''] : []), totals(plan)];
}

/** Notes and errors are part of the page, because its readers do not see standard error. */
function asMarkdown(plan: Plan, verbose: boolean): string[] {
  const sections = shownVerdicts(verbose).flatMap((verdict) => {
    const workloads = having(plan, verdict);
    if (workloads.length === 0) return [];
    const header = ['Workload', 'Reason', ...(workloads.some(({ fix }) => fix !== undefined) ? ['Fix'] : [])];
    const rows = workloads.map((workload) =>
      [code(describeIdentity(workload)), prose(workload.reason), prose(workload.fix ?? '')].slice(0, header.length),
    );
    return [`### ${HEADINGS[verdict]} (${code(verdict)})`, '', ...markdownTable(header, rows)];
  });
  const remarks = [
    ...plan.errors.map(({ message }) => `- **Error:** ${prose(message)}`),
    ...plan.notes.map(({ message }) => `- Note: ${prose(message)}`),
  ];
  return [
    '## runtimefit plan',
    '',
    prose(plan.change),
    '',
    `**${totals(plan)}**`,
    '',
    ...sections,
    ...(remarks.length > 0 ? ['### Errors and notes', '', ...remarks] : []),
  ];
}

/** A value that does not apply is null, so that every entry has the same keys. */
function asJson(plan: Plan): string[] {
  const workloads = plan.workloads.map(({ kind, namespace, name, verdict, reason, fix }) => ({
    kind,
    namespace: namespace ?? null,
    name,
    verdict,
    reason,
    fix: fix ?? null,
  }));
  return [JSON.stringify({ workloads }, undefined, 2)];
}

export const FORMATS = { text: asText, markdown: asMarkdown, json: asJson };
