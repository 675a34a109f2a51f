// The cluster on both sides of a change. A pool's templates change with the nodes that are like them.
import { ARCH_LABEL, BUILD_LABEL, HOSTNAME_LABEL, OS_LABEL, POOL_LABELS } from '../kube/names.js';
import type { NodeGroup } from '../kube/node-group.js';
import { NodeIndex } from '../kube/node-index.js';
import { isCertain, type Node } from '../kube/node.js';
import type { Scheduling } from '../kube/scheduling.js';
import { hostBuild, knownGroups } from '../policy/needs/hosts.js';
import type { Context } from '../policy/rule.js';
import { InputError } from '../text/errors.js';
import { counted, listed, quote } from '../text/quote.js';
import { describePlatform, osOf, releaseName, type Change, type NodePlatform } from './change.js';
import { labelsOfPlatform, modelledOn, withoutMachinesOf } from './modelled-node.js';

export interface Fleet {
  readonly change: Change;
  readonly before: Context;
  readonly after: Context;
  /** The nodes and templates that were modelled. */
  readonly added: readonly Node[];
  /** The labels, as `key=value`, that would be gone if the added nodes did not keep them. */
  readonly assumedLabels: ReadonlySet<string>;
  readonly isRetired: (node: Node) => boolean;
  /** A group of nodes that are alike may span pools. This gives one retired and one remaining member, where it has them. */
  readonly samplesOf: (group: NodeGroup) => readonly Node[];
  /** The node has an added platform, whether it was modelled or has joined the cluster already. */
  readonly isNew: (node: Node) => boolean;
}

const LIST = new Intl.ListFormat('en');

export function nodesAndTemplates({ view, config }: Context): Node[] {
  return [...view.nodes.values(), ...(view.nodePools ?? []), ...(config.nodePools ?? [])];
}

/** One node or template of each kind that this scheduling tells apart, without those that may never be launched. */
export function kindsOfNode(context: Context, scheduling: Scheduling): Node[] {
  return knownGroups(context, scheduling)
    .map(({ sample }) => sample)
    .filter(isCertain);
}

export function platformOf(node: Node, { config }: Context): NodePlatform | undefined {
  return node.os === 'linux' ? node.labels.get(ARCH_LABEL) : hostBuild(node, config.windows.releases);
}

/** Such as "10.0.20348 (2022) and linux/arm64 nodes". */
export function describeNodes(nodes: readonly Node[], context: Context): string {
  const kinds = nodes.map((node) => {
    const platform = platformOf(node, context);
    return platform === undefined ? (node.os ?? 'unlabelled') : describePlatform(platform);
  });
  return `${LIST.format([...new Set(kinds)].sort())} nodes`;
}

function poolNames({ pool, labels }: Node): string[] {
  return [pool?.name, ...POOL_LABELS.map((key) => labels.get(key))].filter((name) => name !== undefined);
}

/** What the cluster does not have is refused, or a typing mistake would make every workload look safe. */
function checkChange({ retire, retirePools, retireClasses }: Change, context: Context): void {
  const known = (names: Iterable<string>): string => {
    const sorted = [...new Set(names)].sort();
    return sorted.length > 0 ? `. The cluster has ${listed(sorted, 8)}` : '';
  };
  const all = nodesAndTemplates(context);
  const platforms = all.flatMap((node) => platformOf(node, context) ?? []);
  const platform = retire.find((retired) => !platforms.includes(retired));
  if (platform !== undefined) {
    throw new InputError(
      `--retire: no node or pool has ${describePlatform(platform)}${known(platforms.map(describePlatform))}. If its pool is scaled to zero, declare it under nodePools in the configuration`,
    );
  }
  const pools = all.flatMap(poolNames);
  const pool = retirePools.find((name) => !pools.includes(name));
  if (pool !== undefined) throw new InputError(`--retire-pool: there is no node pool ${quote(pool)}${known(pools)}`);
  const { classes } = context.view;
  const name = retireClasses.find((retired) => !classes.has(retired));
  if (name !== undefined) {
    throw new InputError(`--retire-class: there is no RuntimeClass ${quote(name)}${known(classes.keys())}`);
  }
}

function labelsIn(nodes: readonly Node[]): Set<string> {
  const found = new Set<string>();
  for (const { labels } of nodes) for (const [key, value] of labels) found.add(`${key}=${value}`);
  return found;
}

function assumedLabelsOf(added: readonly Node[], remaining: readonly Node[], { add }: Change): Set<string> {
  const certain = new Set([HOSTNAME_LABEL, OS_LABEL, `beta.${OS_LABEL}`, ARCH_LABEL]);
  for (const platform of add) for (const key of labelsOfPlatform(platform).keys()) certain.add(key);
  const real = labelsIn(added.length > 0 ? remaining : []);
  return new Set([...labelsIn(added)].filter((label) => !real.has(label) && !certain.has(label.replace(/=.*/, ''))));
}

function sampler(isRetired: (node: Node) => boolean): Fleet['samplesOf'] {
  const known = new WeakMap<NodeGroup, Node[]>();
  return (group) => {
    let samples = known.get(group);
    if (!samples) {
      samples = [...new Map(Array.from(group.members(), (node) => [isRetired(node), node])).values()];
      known.set(group, samples);
    }
    return samples;
  };
}

export function applyChange(change: Change, before: Context): Fleet {
  checkChange(change, before);
  const all = nodesAndTemplates(before);
  const isAmong = (platforms: readonly NodePlatform[]) => (node: Node) =>
    platforms.includes(platformOf(node, before) ?? '');
  const hasRetiredPlatform = isAmong(change.retire);
  const isInRetiredPool = (node: Node): boolean =>
    change.retirePools.length > 0 && poolNames(node).some((name) => change.retirePools.includes(name));
  const isRetired = (node: Node): boolean => hasRetiredPlatform(node) || isInRetiredPool(node);

  // The added nodes take the place of the retired nodes of their OS. Where none is retired, they copy them all.
  const added = change.add.flatMap((platform) => {
    const ofOs = all.filter(({ os }) => os === osOf(platform));
    const models = [ofOs.filter(hasRetiredPlatform), ofOs.filter(isInRetiredPool), ofOs].find(
      ({ length }) => length > 0,
    );
    if (models) return models.map((model) => modelledOn(model, platform, change.retirePools));
    const system = osOf(platform) === 'linux' ? 'Linux' : 'Windows';
    throw new InputError(`--add: the new nodes are modelled on the ${system} nodes of the cluster, and it has none`);
  });
  const remaining = all.filter((node) => !isRetired(node));
  const nodes = new NodeIndex();
  for (const node of [...remaining, ...added]) if (!node.pool) nodes.set(node.name, node);
  const nodePools = withoutMachinesOf(
    all.filter((node) => node.os === 'linux' && hasRetiredPlatform(node)),
    [...remaining, ...added].filter(({ pool }) => pool),
  );
  const classes = new Map([...before.view.classes].filter(([name]) => !change.retireClasses.includes(name)));
  const after = {
    ...before,
    config: { ...before.config, nodePools: undefined },
    view: { ...before.view, nodes, nodePools, classes },
  };
  const assumedLabels = assumedLabelsOf(added, remaining, change);
  const samplesOf = change.retirePools.length > 0 ? sampler(isRetired) : ({ sample }: NodeGroup) => [sample];
  return { change, before, after, added, assumedLabels, isRetired, samplesOf, isNew: isAmong(change.add) };
}

/** Such as "2 nodes and 1 pool of linux/arm64". */
function describeCount(nodes: readonly Node[], context: Context): string {
  const count = nodes.filter(({ pool }) => !pool).length;
  const pools = new Set(nodes.flatMap(({ pool }) => pool?.name ?? [])).size;
  const counts = [...(count > 0 ? [counted(count, 'node')] : []), ...(pools > 0 ? [counted(pools, 'pool')] : [])];
  return `${counts.join(' and ')} of ${describeNodes(nodes, context).replace(/ nodes$/, '')}`;
}

/** The change in one sentence. */
export function describeChange({ change, before, added, isRetired }: Fleet): string {
  const retired = nodesAndTemplates(before).filter(isRetired);
  const parts = [
    ...(retired.length > 0 ? [`removes ${describeCount(retired, before)}`] : []),
    ...(added.length > 0 ? [`adds ${describeCount(added, before)}`] : []),
    ...change.retireClasses.map((name) => `deletes the RuntimeClass ${name}`),
  ];
  return `The change ${LIST.format(parts)}.`;
}

/** What the plan had to assume about the nodes, in sentences for the user. */
export function assumptionsOf({ change, before, after, added }: Fleet): string[] {
  const { releases } = before.config.windows;
  const namesRetired = (value: string): boolean =>
    change.retire.some((platform) =>
      typeof platform === 'string'
        ? value.includes(platform)
        : value.includes(releaseName(platform)) || releases.parse(value) === platform,
    );
  const stale = new Set<string>();
  for (const { labels } of added) {
    for (const [key, value] of labels) if (key !== HOSTNAME_LABEL && namesRetired(value)) stale.add(`${key}=${value}`);
  }
  const assumptions: string[] = [];
  if (stale.size > 0) {
    assumptions.push(
      `the new nodes are assumed to keep the labels ${listed([...stale])}, which name what is retired. If they will not, edit the workloads that select those labels`,
    );
  }
  for (const os of new Set(change.retire.map(osOf))) {
    const names = nodesAndTemplates(after)
      .filter((node) => node.os === os && platformOf(node, after) === undefined)
      .map(({ name }) => name);
    if (names.length === 0) continue;
    assumptions.push(
      `the nodes or pools ${listed(names)} have no valid ${os === 'linux' ? ARCH_LABEL : BUILD_LABEL} label, so they are assumed to stay and to run any image for their OS`,
    );
  }
  return assumptions;
}
