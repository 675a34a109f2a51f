import { dump } from 'js-yaml';
import { clip, listed, printable } from '../../text/quote.js';
import { table } from '../../text/table.js';
import { describeSource } from '../../windows/target.js';
import { actionLabel, patchLines } from '../formats/text.js';
import { describeFinding, describeIdentity } from '../../report/report.js';
import { paint } from '../terminal.js';
import type { Explanation, ImageRow, PodExplanation } from '../../explain/explanation.js';
import type { NodeRow } from '../../explain/node-rows.js';
import { describeEvidence, type ClaimRow } from '../../explain/reasons.js';
import { asList, asObject } from '../../kube/json.js';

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
  const rows = images.map(({ image, source, platforms, missing }) => {
    const known = source === null ? [] : [`${listed(platforms, 8)}, by its ${source}`];
    const words = missing === undefined ? known : [`cannot be pulled: ${missing}`, ...known];
    return [clip(image, 300), words.join('; ') || 'unknown, because it was not read'];
  });
  const isUnread = images.some(({ source, missing }) => source !== 'registry' && missing === undefined);
  return [
    ...table(rows),
    ...(isUnread ? ['An image is read only with --registry, and only if its registry answers.'] : []),
  ];
}

function claimLines(claims: readonly ClaimRow[]): string[] {
  const cells = claims.map(({ part, source, admits, kept, why }) => [
    kept ? 'kept' : 'dropped',
    `${part === 'os' ? 'OS' : part} ${listed(admits) || 'none'}`,
    describeEvidence(source),
    why,
  ]);
  return cells.length > 0 ? table([['CLAIM', 'ADMITS', 'BY', 'WHY'], ...cells]) : [];
}

/** A node is a "yes" only if the scheduler may pick it and the pod would run there. */
function nodeLines({ nodes, nodePools = [] }: PodExplanation, { status }: Explanation): string[] {
  if (nodes.length + nodePools.length === 0) return ['No node is known.'];
  const cellsOf = (
    { fits, runs, count, os, architecture, build, examples, reasons }: NodeRow,
    noun: string,
  ): string[] => [
    fits && runs ? 'yes' : 'no',
    os ?? '-',
    architecture ?? '-',
    build ?? '-',
    noun + listed(examples, examples.length, count),
    (fits && !runs ? 'the pod can land there, but the node ' : '') + reasons.join('; '),
  ];
  const cells = [
    ...nodes.map((row) => cellsOf(row, '')),
    ...nodePools.map((row) => cellsOf(row, row.count > 1 ? 'pools ' : 'pool ')),
  ];
  const isUnexplained = status?.node === null && nodes.some(({ fits }) => fits);
  const limit = "This table does not weigh CPU, memory, volumes or pod affinity. The scheduler's reason does.";
  return [...table([['FIT', 'OS', 'ARCH', 'BUILD', 'NODES', 'WHY NOT'], ...cells]), ...(isUnexplained ? [limit] : [])];
}

/** The block is left out where the class needs none. */
function schedulingLines({ scheduling, schedulingNeeds }: Explanation): string[] {
  if (
    !scheduling ||
    Object.values(scheduling).every((part) => Object.keys(asObject(part)).length + asList(part).length === 0)
  )
    return [];
  return [
    ...(schedulingNeeds ? [`# ${schedulingNeeds}`] : []),
    ...dump({ scheduling }, { lineWidth: -1 }).trimEnd().split('\n'),
  ];
}

function podLines(pod: PodExplanation, whole: Explanation): string[] {
  const { template, summary, target, os, images, placed, claims = [], patch } = pod;
  const head = template === undefined ? [] : ['', paint('bold', printable(`Template ${template}`))];
  if (!target && !images) return [...head, ...section('Placement', indent([summary]))];
  const ofClass = pod.class && `Class ${pod.class.name}, handler ${pod.class.handler}`;
  return [
    ...head,
    ...section(printable(ofClass ?? ''), indent(target ? targetLines(target) : [])),
    ...section(
      'Images',
      indent([...imageLines(images ?? []), ...(os === undefined ? [] : [`spec.os.name is ${os}.`])]),
    ),
    ...section(
      'Placement',
      indent([summary, ...(placed === undefined ? [] : [`Added at creation: ${placed}`]), ...claimLines(claims)]),
    ),
    ...section(
      whole.kind === 'Pod' ? 'Patch' : 'Patch for each pod',
      patch.length > 0 ? patchLines(patch) : ['  None.'],
    ),
    ...section('Nodes', indent(nodeLines(pod, whole))),
  ];
}

export function explanationText(explanation: Explanation): string[] {
  const { findings, otherTemplates = [] } = explanation;
  return [
    paint('bold', printable(describeIdentity(explanation))),
    ...indent(statusLines(explanation)),
    ...section(
      'Findings',
      findings.map((finding) => `  ${actionLabel(finding.action)} ${describeFinding(finding)}`),
    ),
    ...[explanation, ...otherTemplates].flatMap((pod) => podLines(pod, explanation)),
    ...section('Without the webhook, give the class', indent(schedulingLines(explanation))),
  ];
}
