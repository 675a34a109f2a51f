import { dump } from 'js-yaml';
import { listed, printable } from '../../text/quote.js';
import { table } from '../../text/table.js';
import { describeSource } from '../../windows/target.js';
import { actionLabel, patchLines } from '../formats/text.js';
import { describeFinding, describeIdentity } from '../../report/report.js';
import { paint } from '../terminal.js';
import type { Explanation, NodeRow } from '../../explain/explanation.js';

const PARTS = [
  ['hostOs', 'host OS'],
  ['containerOs', 'container OS'],
  ['isolation', 'isolation'],
  ['build', 'container build'],
] as const;

function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', paint('bold', title), ...lines];
}

function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${printable(line)}`);
}

function targetLines(target: NonNullable<Explanation['target']>): string[] {
  return table(
    PARTS.map(([key, title]) => {
      const part = target[key];
      if (!part) return [title, '-', 'nothing gives it'];
      return [title, part.value, `${part.declared ? 'declared' : 'hinted'} by ${describeSource(part)}`];
    }),
  );
}

function nodeLines(rows: readonly NodeRow[]): string[] {
  if (rows.length === 0) return ['None is known.'];
  const cells = rows.map(({ fits, count, os, build, examples, reasons }) => [
    fits ? 'yes' : 'no',
    os ?? '-',
    build ?? '-',
    listed(examples, examples.length, count),
    (fits && reasons.length > 0 ? 'but ' : '') + reasons.join('; '),
  ]);
  return table([['FIT', 'OS', 'BUILD', 'NODES', 'WHY NOT'], ...cells]);
}

export function explanationText(explanation: Explanation): string[] {
  const { kind, summary, target, placed, patch, nodes, findings, scheduling } = explanation;
  const title = paint('bold', printable(describeIdentity(explanation)));
  if (!explanation.class || !target) return [title, ...indent([summary])];
  const { name, handler } = explanation.class;
  return [
    title,
    ...indent([`class ${name}, handler ${handler}`]),
    ...section('Target', indent(targetLines(target))),
    ...section('Placement', indent([summary, ...(placed === undefined ? [] : [`Added at creation: ${placed}`])])),
    ...section(kind === 'Pod' ? 'Patch' : 'Patch for each pod', patch.length > 0 ? patchLines(patch) : ['  None.']),
    ...section('Nodes', indent(nodeLines(nodes))),
    ...section(
      'Findings',
      findings.map((finding) => `  ${actionLabel(finding.action)} ${describeFinding(finding)}`),
    ),
    ...section(
      'Without the webhook, give the class',
      indent(scheduling ? dump({ scheduling }, { lineWidth: -1 }).trimEnd().split('\n') : []),
    ),
  ];
}
