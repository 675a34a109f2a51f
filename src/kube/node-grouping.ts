// Nodes, sorted into groups that are kept up to date as nodes come and go.
import { ARCH_LABEL, BETA_OS_LABEL, BUILD_LABEL, HOSTNAME_LABEL, OS_LABEL } from './names.js';
import type { NodeGroup } from './node-group.js';
import type { Node } from './node.js';

/** The labels that every decision reads. */
export const ALWAYS_READ: ReadonlySet<string> = new Set([OS_LABEL, BETA_OS_LABEL, ARCH_LABEL, BUILD_LABEL]);

/** A label's value or, for a template that leaves it open, what the pool requires of it. */
function valueOf({ labels, pool }: Node, key: string): unknown {
  return labels.get(key) ?? pool?.open.get(key)?.map(({ operator, values }) => [operator, ...values]);
}

/** All that every decision reads of a node. */
export function baseSignature(node: Node): string {
  const { labels, taints, available, handlers, working, failing, runtime, resources, isOnGke, pool } = node;
  const ofLabels = [Array.from(ALWAYS_READ, (key) => valueOf(node, key)), labels.has(HOSTNAME_LABEL)];
  const ofPool = pool && [pool.isKarpenter, pool.isCertain];
  return JSON.stringify([ofLabels, taints, available, handlers, working, failing, runtime, resources, isOnGke, ofPool]);
}

/** A group's sample may have left the cluster. It still represents the other members, which have the same labels. */
export class Group implements NodeGroup {
  readonly nodes: Node[] = [];
  version = 0;

  constructor(
    readonly sample: Node,
    readonly id: number,
    readonly signature: string,
  ) {}

  get size(): number {
    return this.nodes.length;
  }

  members(): Iterable<Node> {
    return this.nodes;
  }
}

/** It groups by `signatureOf`, or else splits the groups of such a base by some more labels. */
export class Grouping {
  readonly #bySignature = new Map<string, Group>();
  #groups: readonly Group[] | undefined;
  #made = 0;

  constructor(
    private readonly keys: readonly string[],
    private readonly signatureOf?: (node: Node) => string,
  ) {}

  get size(): number {
    return this.#bySignature.size;
  }

  get groups(): readonly Group[] {
    return (this.#groups ??= [...this.#bySignature.values()]);
  }

  groupOf(node: Node, base?: Group): Group | undefined {
    return this.#bySignature.get(this.#signature(node, base));
  }

  add(node: Node, base?: Group): Group {
    const signature = this.#signature(node, base);
    let group = this.#bySignature.get(signature);
    if (!group) {
      this.#bySignature.set(signature, (group = new Group(node, this.#made++, signature)));
      this.#groups = undefined;
    }
    group.nodes.push(node);
    group.version++;
    return group;
  }

  remove(node: Node, base?: Group): Group | undefined {
    const group = this.groupOf(node, base);
    if (!group) return undefined;
    group.nodes.splice(group.nodes.indexOf(node), 1);
    group.version++;
    if (group.size === 0 && this.#bySignature.delete(group.signature)) this.#groups = undefined;
    return group;
  }

  #signature(node: Node, base: Group | undefined): string {
    return this.signatureOf?.(node) ?? JSON.stringify([base?.id, ...this.keys.map((key) => valueOf(node, key))]);
  }
}
