// Tells the labels that describe a kind of node from those that identify one node.
import { HOSTNAME_LABEL } from './names.js';
import { countNodes, type NodeGroup } from './node-group.js';
import type { Node } from './node.js';

export interface Label {
  readonly key: string;
  readonly value: string;
}

const IDENTIFYING_KEY = /(?:host-?name|node-?name|(?:instance|machine|node|host|provider)-?id|uu?id|serial|[-/]ip)$/i;

/** Whether the label names this one node, as its hostname or its instance ID does. */
export function identifiesNode({ key, value }: Label, node: Node): boolean {
  return IDENTIFYING_KEY.test(key) || value === node.name || value === node.labels.get(HOSTNAME_LABEL);
}

/** Whether the label says where a node is, rather than what is installed on it. */
export function isLocation(key: string): boolean {
  return /^(?:topology|failure-domain)\./.test(key);
}

function* nodesOf(groups: readonly NodeGroup[]): Generator<Node> {
  for (const group of groups) yield* group.members();
}

/** Whether three or more nodes have the key, and no two of them have the same value. */
function differsOnEveryNode(key: string, groups: readonly NodeGroup[]): boolean {
  const values = [...nodesOf(groups)].flatMap(({ labels }) => labels.get(key) ?? []);
  return values.length >= 3 && new Set(values).size === values.length;
}

const counts = new WeakMap<NodeGroup, { version: number | undefined; byLabel: Map<string, number> }>();

/** How many members have the label. Each pod of a class asks the same, so the answer is kept until the group changes. */
function countWith({ key, value }: Label, group: NodeGroup): number {
  const { version } = group;
  let kept = counts.get(group);
  if (!kept || kept.version !== version) counts.set(group, (kept = { version, byLabel: new Map<string, number>() }));
  const label = `${key}=${value}`;
  const count =
    kept.byLabel.get(label) ?? [...group.members()].filter(({ labels }) => labels.get(key) === value).length;
  kept.byLabel.set(label, count);
  return count;
}

/** A label that all of the `wanted` nodes have and none of the `others`, and that a replacement node would have too. */
export function selectingLabel(
  wanted: readonly NodeGroup[],
  others: readonly NodeGroup[],
  handler: string,
): Label | undefined {
  const [first] = nodesOf(wanted);
  if (!first) return undefined;
  // A label that mentions the runtime was probably set by its installer. A zone probably matches by chance.
  const [runtime = handler] = handler.split('-');
  const rank = ({ key, value }: Label): number => (`${key}=${value}`.includes(runtime) ? 0 : isLocation(key) ? 2 : 1);
  return [...first.labels]
    .map(([key, value]) => ({ key, value }))
    .filter((label) => !identifiesNode(label, first))
    .sort((a, b) => rank(a) - rank(b))
    .find(
      (label) =>
        wanted.every((group) => countWith(label, group) === group.size) &&
        others.every((group) => countWith(label, group) === 0) &&
        (rank(label) === 0 || countNodes(wanted) > 1 || !differsOnEveryNode(label.key, [...wanted, ...others])),
    );
}
