import { HOSTNAME_LABEL } from './names.js';
import { groupOfOne, type NodeGroup } from './node-group.js';
import { ALWAYS_READ, Grouping, baseSignature, type Group } from './node-grouping.js';
import type { Node } from './node.js';
import type { Scheduling } from './scheduling.js';

// Pods choose which labels are read, so these limits bound the memory that they can make us keep. Past them, grouping
// would save little, and each node is tested by itself.
const MOST_GROUPINGS = 256;
const MOST_GROUPS = 768;
const MOST_GROUPS_IN_ALL = 16_384;
const MOST_KEYS = 8;

function fingerprint(node: Node): string {
  const { labels, ephemeralStorage, kubeletVersion, createdAt } = node;
  return JSON.stringify([[...labels], baseSignature(node), ephemeralStorage, kubeletVersion, createdAt]);
}

/** What a query reads beyond the labels that every grouping has. A key that is not `known` cannot tell nodes apart. */
function readsOf(
  { nodeSelector, terms = [] }: Scheduling,
  known: ReadonlyMap<string, unknown>,
): { keys: string[]; named: Set<string> } {
  const keys = new Set<string>();
  const named = new Set<string>();
  const read = (key: string): unknown => known.has(key) && !ALWAYS_READ.has(key) && keys.add(key);
  for (const key of nodeSelector.size <= known.size ? nodeSelector.keys() : known.keys()) {
    if (key !== HOSTNAME_LABEL && nodeSelector.has(key)) read(key);
  }
  const hostname = nodeSelector.get(HOSTNAME_LABEL);
  if (hostname !== undefined) named.add(hostname);
  for (const { matchExpressions, matchFields } of terms) {
    for (const { key, operator, values } of matchExpressions) {
      if (key === HOSTNAME_LABEL && operator !== 'Gt' && operator !== 'Lt') values.forEach((name) => named.add(name));
      else read(key);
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
  readonly #base = new Grouping([], baseSignature);
  readonly #baseOf = new Map<Node, Group>();
  /**
   * The groupings, keyed by the further labels that they read, oldest first. An entry is undefined if it had too many
   * groups to be worth keeping.
   */
  readonly #groupings = new Map<string, Grouping | undefined>();
  /** It changes whenever a node does. */
  version = 0;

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

  /** Whether some node has a label with this key. */
  hasLabel(key: string): boolean {
    return this.#labelKeys.has(key);
  }

  set(name: string, node: Node): void {
    const previous = this.#byName.get(name);
    if (previous && fingerprint(previous) === fingerprint(node)) return;
    this.delete(name);
    this.#byName.set(name, node);
    const hostname = node.labels.get(HOSTNAME_LABEL) ?? name;
    if (hostname !== name)
      this.#byHostname.set(hostname, (this.#byHostname.get(hostname) ?? new Set<Node>()).add(node));
    this.#count(node, 1);
    const base = this.#base.add(node);
    this.#baseOf.set(node, base);
    for (const [id, grouping] of this.#groupings) {
      grouping?.add(node, base);
      if (grouping && grouping.size > MOST_GROUPS) this.#groupings.set(id, undefined);
    }
  }

  delete(name: string): void {
    const node = this.#byName.get(name);
    if (!node) return;
    this.#byName.delete(name);
    const hostname = node.labels.get(HOSTNAME_LABEL) ?? name;
    const sharing = this.#byHostname.get(hostname);
    if (sharing?.delete(node) && sharing.size === 0) this.#byHostname.delete(hostname);
    this.#count(node, -1);
    this.#baseOf.delete(node);
    const base = this.#base.remove(node);
    for (const grouping of this.#groupings.values()) grouping?.remove(node, base);
  }

  /** Every node, in groups within which `scheduling`, the OS, the build and the handlers are all alike. */
  groups(scheduling?: Scheduling): readonly NodeGroup[] {
    if (!scheduling) return this.#base.groups;
    const { keys, named } = readsOf(scheduling, this.#labelKeys);
    const grouping = this.#grouping(keys.sort());
    if (!grouping || named.size > MOST_GROUPS) return Array.from(this.#byName.values(), groupOfOne);
    return named.size === 0 ? grouping.groups : this.#splitOff(grouping, named);
  }

  #count({ labels, pool }: Node, change: 1 | -1): void {
    this.version++;
    for (const key of [...labels.keys(), ...(pool?.open.keys() ?? [])]) {
      const count = (this.#labelKeys.get(key) ?? 0) + change;
      if (count === 0) this.#labelKeys.delete(key);
      else this.#labelKeys.set(key, count);
    }
  }

  #splitOff(grouping: Grouping, names: ReadonlySet<string>): NodeGroup[] {
    const apart = new Set<Node>();
    for (const name of names) {
      const node = this.get(name);
      if (node) apart.add(node);
      this.#byHostname.get(name)?.forEach((sharing) => apart.add(sharing));
    }
    const counts = new Map<Group | undefined, number>();
    for (const node of apart) {
      const base = this.#baseOf.get(node);
      const group = grouping === this.#base ? base : grouping.groupOf(node, base);
      counts.set(group, (counts.get(group) ?? 0) + 1);
    }
    const rest = grouping.groups.flatMap((group) => without(group, apart, counts.get(group) ?? 0));
    return [...Array.from(apart, groupOfOne), ...rest];
  }

  #grouping(keys: readonly string[]): Grouping | undefined {
    if (keys.length === 0) return this.#base;
    if (keys.length > MOST_KEYS) return undefined;
    const id = JSON.stringify(keys);
    if (!this.#groupings.has(id)) {
      this.#makeRoom();
      this.#groupings.set(id, this.#groupBy(keys));
    }
    return this.#groupings.get(id);
  }

  #makeRoom(): void {
    let groups = 0;
    for (const grouping of this.#groupings.values()) groups += grouping?.size ?? 0;
    for (const [id, oldest] of this.#groupings) {
      if (this.#groupings.size < MOST_GROUPINGS && groups < MOST_GROUPS_IN_ALL) return;
      this.#groupings.delete(id);
      groups -= oldest?.size ?? 0;
    }
  }

  #groupBy(keys: readonly string[]): Grouping | undefined {
    const grouping = new Grouping(keys);
    for (const base of this.#base.groups) {
      for (const node of base.members()) {
        grouping.add(node, base);
        if (grouping.size > MOST_GROUPS) return undefined;
      }
    }
    return grouping;
  }
}
