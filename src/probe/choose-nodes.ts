// Chooses the nodes on which to try a class.
import type { JsonObject } from '../kube/json.js';
import { countNodes } from '../kube/node-group.js';
import type { Node } from '../kube/node.js';
import type { RuntimeClass } from '../kube/runtime-class.js';
import type { Context } from '../policy/rule.js';
import { identifiesNode, isLocation } from '../kube/node-labels.js';
import { ClassSubject } from '../policy/subjects/class.js';
import { InputError } from '../text/errors.js';
import { counted, quote } from '../text/quote.js';

/** A label with more values than this is taken to identify nodes, and not to describe a kind of node. */
const MOST_VALUES = 20;

/** One class on one node. */
export interface ClassOnNode {
  readonly runtimeClass: RuntimeClass;
  readonly node: Node;
  /** The number of nodes that this one stands for, itself included. */
  readonly represents: number;
}

export interface NodeChoice {
  readonly allNodes?: boolean | undefined;
  /** The names of the nodes to try, in place of those that the class fits. */
  readonly node?: readonly string[] | undefined;
}

function keysWithManyValues(nodes: readonly Node[]): Set<string> {
  const values = new Map<string, Set<string>>();
  for (const { labels } of nodes) {
    for (const [key, value] of labels) values.set(key, (values.get(key) ?? new Set<string>()).add(value));
  }
  return new Set([...values].filter(([, distinct]) => distinct.size > MOST_VALUES).map(([key]) => key));
}

/**
 * Sorts nodes into groups that were probably set up alike. The labels count too, because on containerd 1.x a pool's
 * label may be all that tells a GPU node from any other.
 */
export function likeNodes(nodes: readonly Node[]): Node[][] {
  const ignored = keysWithManyValues(nodes);
  const groups = new Map<string, Node[]>();
  for (const node of nodes) {
    const labels = [...node.labels]
      .map(([key, value]) =>
        ignored.has(key) || isLocation(key) || identifiesNode({ key, value }, node) ? key : `${key}=${value}`,
      )
      .sort();
    const signature = JSON.stringify([labels, node.taints, node.handlers, node.runtime, node.kubeletVersion]);
    const group = groups.get(signature) ?? [];
    group.push(node);
    groups.set(signature, group);
  }
  return [...groups.values()];
}

function namedNode(name: string, { view }: Context): Node {
  const node = view.nodes.get(name);
  if (!node) throw new InputError(`there is no node ${quote(name)}. \`kubectl get nodes\` lists them`);
  return node;
}

/** The nodes to try for a class, and a note if its selector matches nodes that are left out. */
export function chooseNodes(
  object: JsonObject,
  choice: NodeChoice,
  context: Context,
): { runtimeClass: RuntimeClass; pairs: ClassOnNode[]; notes: string[] } {
  const subject = new ClassSubject(object, undefined, context);
  const { runtimeClass } = subject;
  const alone = (node: Node): ClassOnNode => ({ runtimeClass, node, represents: 1 });
  if (choice.node) {
    const pairs = [...new Set(choice.node)].map((name) => alone(namedNode(name, context)));
    return { runtimeClass, pairs, notes: [] };
  }
  const nodes = subject
    .peers()
    .flatMap((group) => [...group.members()])
    .sort((a, b) => a.name.localeCompare(b.name));
  const pairs = choice.allNodes
    ? nodes.map(alone)
    : likeNodes(nodes).flatMap((group) => {
        const node = group.find(({ available }) => available) ?? group[0];
        return node ? [{ runtimeClass, node, represents: group.length }] : [];
      });
  const leftOut = countNodes(subject.selected) - nodes.length;
  const note = `the class ${quote(runtimeClass.name)} was not tried on ${counted(leftOut, 'node')} with another OS, or with a taint that it does not tolerate. --node tries a node by name`;
  return { runtimeClass, pairs, notes: leftOut > 0 ? [note] : [] };
}
