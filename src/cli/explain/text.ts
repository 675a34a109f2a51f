import { dump } from 'js-yaml';
import { clip, listed, printable } from '../../text/quote.js';
import { table } from '../../text/table.js';
import { describeSource } from '../../windows/target.js';
import { actionLabel, patchLines } from '../formats/text.js';
import { describeFinding, describeIdentity } from '../../report/report.js';
import { paint } from '../terminal.js';
import type { Explanation, ImageRow } from '../../explain/explanation.js';
import type { NodeRow } from '../../explain/node-rows.js';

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
      if (!part) return [title, '-', 'the class does not say'];
      return [title, part.value, `${part.declared ? 'declared' : 'hinted'} by ${describeSource(part)}`];
    }),
  );
}

/** The scheduler's and the kubelet's own words. */
function statusLines({ kind, status }: Explanation): string[] {
  if (!status) return [];
  const { pod, state, node, reasons } = status;
  const how = { Pending: 'is Pending', Failing: 'is failing', Failed: 'has failed' }[state];
  const lines = reasons.map(({ from, container, reason, message }) => {
    const words = clip([reason, message.trim()].filter(Boolean).join(': '), 2000);
    return `The ${from} says${container === null ? '' : ` of the container ${container}`}: ${words}`;
  });
  const silent = `The ${node === null ? 'scheduler' : 'kubelet'} has given no reason yet.`;
  return [
    `${kind === 'Pod' ? 'It' : `Its pod ${pod}`} ${how}${node === null ? ', and has no node' : ` on the node ${node}`}.`,
    ...(lines.length > 0 ? lines : [silent]),
  ];
}

function imageLines(images: readonly ImageRow[]): string[] {
  const rows = images.map(({ image, source, platforms }) => [
    clip(image, 300),
    source === null ? 'unknown, because it was not read' : `${listed(platforms, 8)}, by its ${source}`,
  ]);
  const isUnread = images.some(({ source }) => source !== 'registry');
  return [
    ...table(rows),
    ...(isUnread ? ['An image is read only with --registry, and only if its registry answers.'] : []),
  ];
}

/** A node is a "yes" only if the scheduler may pick it and the pod would run there. */
function nodeLines({ nodes, status }: Explanation): string[] {
  if (nodes.length === 0) return ['No node is known.'];
  const cells = nodes.map(({ fits, runs, count, os, build, examples, reasons }: NodeRow) => [
    fits && runs ? 'yes' : 'no',
    os ?? '-',
    build ?? '-',
    listed(examples, examples.length, count),
    (fits && !runs ? 'the pod can land there, but the node ' : '') + reasons.join('; '),
  ]);
  const isUnexplained = status?.node === null && nodes.some(({ fits }) => fits);
  const limit = "This table does not weigh CPU, memory, volumes or pod affinity. The scheduler's reason does.";
  return [...table([['FIT', 'OS', 'BUILD', 'NODES', 'WHY NOT'], ...cells]), ...(isUnexplained ? [limit] : [])];
}

export function explanationText(explanation: Explanation): string[] {
  const { kind, summary, target, os, images, placed, patch, findings, scheduling } = explanation;
  const head = [paint('bold', printable(describeIdentity(explanation))), ...indent(statusLines(explanation))];
  const findingLines = section(
    'Findings',
    findings.map((finding) => `  ${actionLabel(finding.action)} ${describeFinding(finding)}`),
  );
  if (!target && !images) return [...head, ...indent([summary]), ...findingLines];
  const ofClass = explanation.class && `Class ${explanation.class.name}, handler ${explanation.class.handler}`;
  return [
    ...head,
    ...findingLines,
    ...section(printable(ofClass ?? ''), indent(target ? targetLines(target) : [])),
    ...section(
      'Images',
      indent([...imageLines(images ?? []), ...(os === undefined ? [] : [`spec.os.name is ${os}.`])]),
    ),
    ...section('Placement', indent([summary, ...(placed === undefined ? [] : [`Added at creation: ${placed}`])])),
    ...section(kind === 'Pod' ? 'Patch' : 'Patch for each pod', patch.length > 0 ? patchLines(patch) : ['  None.']),
    ...section('Nodes', indent(nodeLines(explanation))),
    ...section(
      'Without the webhook, give the class',
      indent(scheduling ? dump({ scheduling }, { lineWidth: -1 }).trimEnd().split('\n') : []),
    ),
  ];
}
