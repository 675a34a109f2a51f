import { ARCH_LABEL, BETA_OS_LABEL, BUILD_LABEL, HOSTNAME_LABEL, OS_LABEL } from './names.js';
import { groupOfOne, type NodeGroup } from './node-group.js';
import type { Node } from './node.js';
import type { Scheduling } from './scheduling.js';

const ALWAYS_READ = new Set([OS_LABEL, BETA_OS_LABEL, ARCH_LABEL, BUILD_LABEL]);
// Pods choose which labels are read, so these limits bound the memory that they can make us keep. Past them, grouping
// would save little, and each node is tested by itself.
const MOST_GROUPINGS = 24;
const MOST_GROUPS = 256;
const MOST_KEYS = 8;

function traitsOf({ taints, available, handlers, working, failing, runtime, resources, isOnGke }: Node): unknown[] {
  return [taints, available, handlers, working, failing, runtime, resources, isOnGke];
}

function fingerprint(node: Node): string {
  return JSON.stringify([[...node.labels], traitsOf(node), node.ephemeralStorage, node.kubeletVersion]);
}

class Group implements NodeGroup {
  readonly nodes = new Set<Node>();

  constructor(readonly sample: Node) {}

  get size(): number {
    return this.nodes.size;
  }

  members(): Iterable<Node> {
    return this.nodes;
  }
}

/** The nodes, grouped by some label keys. The groups are kept up to date as nodes come and go. */
class Grouping {
  readonly groups = new Map<string, Group>();

  constructor(readonly keys: readonly string[]) {}

  signature(node: Node): string {
    const values = this.keys.map((key) => node.labels.get(key));
    return JSON.stringify([values, node.labels.has(HOSTNAME_LABEL), traitsOf(node)]);
  }

  add(node: Node): void {
    const signature = this.signature(node);
    const group = this.groups.get(signature) ?? new Group(node);
    group.nodes.add(node);
    this.groups.set(signature, group);
  }

  // A group's sample may have left the cluster. It still represents the other members, which have the same labels.
  remove(node: Node): void {
    const signature = this.signature(node);
    const group = this.groups.get(signature);
    if (group?.nodes.delete(node) && group.size === 0) this.groups.delete(signature);
  }
}

/** What a query reads beyond the labels that every grouping has. */
function readsOf({ nodeSelector, terms = [] }: Scheduling): { keys: string[]; named: Set<string> } {
  const keys = new Set<string>();
  const named = new Set<string>();
  for (const [key, value] of nodeSelector) {
    if (key === HOSTNAME_LABEL) named.add(value);
    else if (!ALWAYS_READ.has(key)) keys.add(key);
  }
  for (const { matchExpressions, matchFields } of terms) {
    for (const { key, operator, values } of matchExpressions) {
      if (key === HOSTNAME_LABEL && operator !== 'Gt' && operator !== 'Lt') values.forEach((name) => named.add(name));
      else if (!ALWAYS_READ.has(key)) keys.add(key);
    }
    for (const { values } of matchFields) values.forEach((name) => named.add(name));
  }
  return { keys: [...keys], named };
}

/** A group without the nodes that a query names. Its sample has a name that the query cannot match. */
function without(group: NodeGroup, apart: ReadonlySet<Node>, count: number): NodeGroup[] {
  function* members(): Generator<Node> {
    for (const node of group.members()) if (!apart.has(node)) yield node;
  }
  const [sample] = members();
  return sample ? [{ sample, size: group.size - count, members }] : [];
}

/**
 * Answers in time that follows the number of kinds of node, not of nodes. A hostname would make every node its own
 * kind, so the nodes that a query names are split off and the rest stay grouped.
 */
export class NodeIndex {
  readonly #byName = new Map<string, Node>();
  readonly #byHostname = new Map<string, Set<Node>>();
  readonly #labelKeys = new Map<string, number>();
  readonly #base = new Grouping([...ALWAYS_READ]);
  /**
   * The groupings, keyed by the further labels that they read, oldest first. An entry is undefined if it had too many
   * groups to be worth keeping.
   */
  readonly #groupings = new Map<string, Grouping | undefined>();

  get size(): number {
    return this.#byName.size;
  }

  get(name: string): Node | undefined {
    return this.#byName.get(name);
  }

  keys(): Iterable<string> {
    return this.#byName.keys();
  }

  values(): Iterable<Node> {
    return this.#byName.values();
  }

  set(name: string, node: Node): void {
    const previous = this.#byName.get(name);
    if (previous && fingerprint(previous) === fingerprint(node)) return;
    this.delete(name);
    this.#byName.set(name, node);
    const hostname = node.labels.get(HOSTNAME_LABEL) ?? name;
    if (hostname !== name)
      this.#byHostname.set(hostname, (this.#byHostname.get(hostname) ?? new Set<Node>()).add(node));
    this.#countKeys(node, 1);
    this.#base.add(node);
    for (const [id, grouping] of this.#groupings) {
      grouping?.add(node);
      if (grouping && grouping.groups.size > MOST_GROUPS) this.#groupings.set(id, undefined);
    }
  }

  delete(name: string): void {
    const node = this.#byName.get(name);
    if (!node) return;
    this.#byName.delete(name);
    const hostname = node.labels.get(HOSTNAME_LABEL) ?? name;
    const sharing = this.#byHostname.get(hostname);
    if (sharing?.delete(node) && sharing.size === 0) this.#byHostname.delete(hostname);
    this.#countKeys(node, -1);
    for (const grouping of [this.#base, ...this.#groupings.values()]) grouping?.remove(node);
  }

  /** Every node, in groups within which `scheduling`, the OS, the build and the handlers are all alike. */
  groups(scheduling?: Scheduling): NodeGroup[] {
    if (!scheduling) return [...this.#base.groups.values()];
    const { keys, named } = readsOf(scheduling);
    // A label key that no node has cannot distinguish nodes, so the grouping leaves it out.
    const grouping = this.#grouping(keys.filter((key) => this.#labelKeys.has(key)).sort());
    if (!grouping || named.size > MOST_GROUPS) return Array.from(this.#byName.values(), groupOfOne);
    return named.size === 0 ? [...grouping.groups.values()] : this.#splitOff(grouping, named);
  }

  #countKeys(node: Node, change: 1 | -1): void {
    for (const key of node.labels.keys()) {
      const count = (this.#labelKeys.get(key) ?? 0) + change;
      if (count === 0) this.#labelKeys.delete(key);
      else this.#labelKeys.set(key, count);
    }
  }

  #splitOff(grouping: Grouping, names: ReadonlySet<string>): NodeGroup[] {
    const apart = new Set(
      [...names].flatMap((name) => [this.get(name) ?? [], ...(this.#byHostname.get(name) ?? [])].flat()),
    );
    const counts = new Map<string, number>();
    for (const node of apart) {
      const signature = grouping.signature(node);
      counts.set(signature, (counts.get(signature) ?? 0) + 1);
    }
    const rest = [...grouping.groups].flatMap(([signature, group]) =>
      without(group, apart, counts.get(signature) ?? 0),
    );
    return [...[...apart].map(groupOfOne), ...rest];
  }

  #grouping(keys: readonly string[]): Grouping | undefined {
    if (keys.length === 0) return this.#base;
    if (keys.length > MOST_KEYS) return undefined;
    const id = JSON.stringify(keys);
    if (!this.#groupings.has(id)) {
      const [oldest] = this.#groupings.keys();
      if (oldest !== undefined && this.#groupings.size >= MOST_GROUPINGS) this.#groupings.delete(oldest);
      this.#groupings.set(id, this.#groupBy(keys));
    }
    return this.#groupings.get(id);
  }

  #groupBy(keys: readonly string[]): Grouping | undefined {
    const grouping = new Grouping([...ALWAYS_READ, ...keys]);
    for (const node of this.#byName.values()) {
      grouping.add(node);
      if (grouping.groups.size > MOST_GROUPS) return undefined;
    }
    return grouping;
  }
}
