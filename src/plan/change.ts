// A change to the fleet, and the cluster as it would be afterwards.
import { BUILD_LABEL, HOSTNAME_LABEL } from '../kube/names.js';
import { NodeIndex } from '../kube/node-index.js';
import type { Node } from '../kube/node.js';
import { describeExisting, hostBuild } from '../policy/needs/hosts.js';
import type { Context } from '../policy/rule.js';
import { InputError } from '../text/errors.js';
import { counted, listed, quote } from '../text/quote.js';
import { describeBuild, labelOf, type Build, type Releases } from '../windows/releases.js';

export interface ChangeFlags {
  readonly retire?: readonly string[];
  readonly add?: readonly string[];
  readonly retireClass?: readonly string[];
}

export interface Change {
  readonly retire: readonly Build[];
  readonly add: readonly Build[];
  readonly retireClasses: readonly string[];
}

/** The cluster on both sides of a change. */
export interface Fleet {
  readonly change: Change;
  readonly before: Context;
  readonly after: Context;
  /** The nodes that were modelled. */
  readonly added: readonly Node[];
  readonly isRetired: (node: Node) => boolean;
  /** The node has an added build, whether it was modelled or has joined the cluster already. */
  readonly isNew: (node: Node) => boolean;
}

/** AKS sets this label from a pool's Windows version, as in `Windows2022`, so a new pool cannot keep the old value. */
const AKS_SKU_LABEL = 'kubernetes.azure.com/os-sku';

function valuesOf(flags: readonly string[] = []): string[] {
  return [...new Set(flags.flatMap((text) => text.split(',')).map((text) => text.trim()))];
}

function parseBuilds(flag: string, texts: readonly string[] | undefined, releases: Releases): Build[] {
  const builds = valuesOf(texts).map((text) => {
    const build = releases.parse(text);
    if (build !== undefined) return build;
    throw new InputError(
      `${flag}: ${quote(text)} is not a Windows version. Write a release such as ltsc2022, or a build such as 10.0.20348`,
    );
  });
  return [...new Set(builds)];
}

export function parseChange(flags: ChangeFlags, releases: Releases): Change {
  const retire = parseBuilds('--retire', flags.retire, releases);
  const add = parseBuilds('--add', flags.add, releases);
  const retireClasses = valuesOf(flags.retireClass);
  if (retire.length + add.length + retireClasses.length === 0) {
    throw new InputError('say what changes with --retire, --add or --retire-class, as in --retire ltsc2019');
  }
  const both = retire.find((build) => add.includes(build));
  if (both !== undefined) throw new InputError(`${describeBuild(both)} is given to both --retire and --add`);
  return { retire, add, retireClasses };
}

/** The year of a long-term release, such as `2025`. Any other build goes by its number. */
export function releaseName(build: Build): string {
  return /\((20\d\d)\)/.exec(describeBuild(build))?.[1] ?? String(build);
}

/** A new node is Ready, even if the one that it replaces has been cordoned. No real node has a space in its name. */
function modelledOn(node: Node, build: Build): Node {
  const name = `new ${releaseName(build)} ${node.name}`;
  const labels = new Map(node.labels).set(BUILD_LABEL, labelOf(build)).set(HOSTNAME_LABEL, name);
  if (labels.has(AKS_SKU_LABEL)) labels.set(AKS_SKU_LABEL, `Windows${releaseName(build)}`);
  return { ...node, name, labels, build: labelOf(build), available: true };
}

/** A build or class that the cluster does not have is refused, or a typing mistake would make every workload look safe. */
function checkChange({ retire, retireClasses }: Change, context: Context): void {
  const { view, config } = context;
  const nodes = view.nodes.groups().map(({ sample }) => sample);
  for (const build of retire) {
    if (nodes.some((node) => hostBuild(node, config.windows.releases) === build)) continue;
    throw new InputError(
      `--retire: no node has ${describeBuild(build)}; ${describeExisting(context)}. If its pool is scaled to zero, start one node, or put one in the --state files`,
    );
  }
  const absent = retireClasses.find((name) => !view.classes.has(name));
  if (absent === undefined) return;
  const known = view.classes.size > 0 ? `. The cluster has ${listed([...view.classes.keys()], 8)}` : '';
  throw new InputError(`--retire-class: there is no RuntimeClass ${quote(absent)}${known}`);
}

/** The added nodes copy the retired ones or, where none is retired, all the Windows nodes. */
export function applyChange(change: Change, before: Context): Fleet {
  checkChange(change, before);
  const { view, config } = before;
  const all = [...view.nodes.values()];
  const isAmong = (builds: readonly Build[]) => (node: Node) =>
    builds.includes(hostBuild(node, config.windows.releases) ?? 0);
  const [isRetired, isNew] = [isAmong(change.retire), isAmong(change.add)];
  const models = all.filter(change.retire.length > 0 ? isRetired : ({ os }) => os === 'windows');
  if (change.add.length > 0 && models.length === 0) {
    throw new InputError('--add: the new nodes are modelled on the Windows nodes of the cluster, and it has none');
  }
  const added = change.add.flatMap((build) => models.map((node) => modelledOn(node, build)));
  const nodes = new NodeIndex();
  for (const node of [...all, ...added]) if (!isRetired(node)) nodes.set(node.name, node);
  const classes = new Map([...view.classes].filter(([name]) => !change.retireClasses.includes(name)));
  return { change, before, after: { ...before, view: { ...view, nodes, classes } }, added, isRetired, isNew };
}

/** The change in one sentence. */
export function describeChange({ change, before, added, isRetired }: Fleet): string {
  const nodesOf = (count: number, builds: readonly Build[]): string =>
    `${counted(count, 'node')} of ${builds.map(describeBuild).join(' and ')}`;
  const retired = [...before.view.nodes.values()].filter(isRetired);
  const parts = [
    ...(retired.length > 0 ? [`removes ${nodesOf(retired.length, change.retire)}`] : []),
    ...(added.length > 0 ? [`adds ${nodesOf(added.length, change.add)}`] : []),
    ...change.retireClasses.map((name) => `deletes the RuntimeClass ${name}`),
  ];
  return `The change ${new Intl.ListFormat('en').format(parts)}.`;
}

/** What the plan had to assume about the nodes, in sentences for the user. */
export function assumptionsOf({ change, before, after, added }: Fleet): string[] {
  const { releases } = before.config.windows;
  const namesRetired = (value: string): boolean =>
    change.retire.some((build) => value.includes(releaseName(build)) || releases.parse(value) === build);
  const stale = new Set<string>();
  for (const { labels } of added) {
    for (const [key, value] of labels) if (key !== HOSTNAME_LABEL && namesRetired(value)) stale.add(`${key}=${value}`);
  }
  const unlabelled = [...after.view.nodes.values()]
    .filter((node) => node.os === 'windows' && hostBuild(node, releases) === undefined)
    .map(({ name }) => name);
  const assumptions: string[] = [];
  if (stale.size > 0) {
    assumptions.push(
      `the new nodes are assumed to keep the labels ${listed([...stale])}, which name the retired version. If they will not, edit the workloads that select those labels`,
    );
  }
  if (unlabelled.length > 0 && change.retire.length > 0) {
    assumptions.push(
      `the Windows nodes ${listed(unlabelled)} have no valid ${BUILD_LABEL} label, so they are assumed to stay and to run any Windows image`,
    );
  }
  return assumptions;
}
