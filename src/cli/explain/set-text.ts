// The text that `explain` prints for a PinnedImageSet or a MachineConfigPool.
import type { PinningStatus, PoolStatus, SetStatus, StatusFinding } from '../../explain/set-status.js';
import { failuresOf, type PullState } from '../../policy/subjects/set-pulls.js';
import { describeFinding } from '../../report/report.js';
import { clip, counted, listed, printable } from '../../text/quote.js';
import { paint } from '../terminal.js';

const MOST_NAMES = 8;
const LONGEST_ERROR = 1000;

const STATES: readonly (readonly [PullState, string])[] = [
  ['pulled', 'Pulled'],
  ['pulling', 'Still pulling'],
  ['retrying', 'Trying again'],
  ['unreported', 'Not reported'],
];

function poolLines({ name, nodes, updated, machines, degraded }: PoolStatus): string[] {
  return [
    `The pool ${name} has ${counted(nodes.length, 'node')}${nodes.length > 0 ? `: ${listed(nodes, MOST_NAMES)}` : '.'}`,
    ...(machines === null ? [] : [`  Its status says that ${updated ?? 0} of ${machines} have pulled all their sets.`]),
    ...(degraded === null ? [] : [`  Its status reports a failure: ${clip(degraded, LONGEST_ERROR)}`]),
  ];
}

function setLines({ name, images, pulled, nodes }: SetStatus): string[] {
  return [
    `The set ${name} has ${counted(images, 'image')}, and ${pulled} of ${counted(nodes.length, 'node')} ${pulled === 1 ? 'has' : 'have'} pulled it.`,
    ...STATES.flatMap(([wanted, label]) => {
      const names = nodes.filter(({ state }) => state === wanted).map(({ node }) => node);
      return names.length === 0 ? [] : `  ${label}: ${listed(names, MOST_NAMES)}`;
    }),
    ...[...failuresOf(nodes)].flatMap(([error, names]) => [
      `  Failed: ${listed(names, MOST_NAMES)}`,
      `    ${clip(error, LONGEST_ERROR)}`,
    ]),
  ];
}

function findingLine(finding: StatusFinding): string {
  const label = finding.action === 'deny' ? paint('red', 'denied') : paint('yellow', 'warning');
  return `${label}: ${printable(`${finding.kind} ${finding.name}: ${describeFinding(finding)}`)}`;
}

/** The status's notes are not among these lines, since notes go to standard error. */
export function pinningStatusText({ kind, name, pools, sets, findings }: PinningStatus): string[] {
  const sections = [
    [paint('bold', printable(`${kind} ${name}`))],
    pools.length > 0 ? pools.flatMap(poolLines).map(printable) : ['No known MachineConfigPool takes this set.'],
    sets.length > 0 ? sets.flatMap(setLines).map(printable) : ['This pool takes no known PinnedImageSet.'],
    findings.map(findingLine),
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));
}
