import { type JsonObject } from '../kube/json.js';
import { KarpenterPools } from '../kube/karpenter.js';
import { IGNORE_LABEL } from '../kube/names.js';
import { NodeIndex } from '../kube/node-index.js';
import { readNode, type Node } from '../kube/node.js';
import { kindOf, labelsOf, nameOf } from '../kube/object.js';
import { readPinnedImageSet, readPool, type MachineConfigPool, type PinnedImageSet } from '../kube/openshift.js';
import { readRuntimeClass, type RuntimeClass } from '../kube/runtime-class.js';

/**
 * What is known of a cluster. An index without nodes, or an undefined map, means that those objects are unknown, and
 * not that the cluster has none.
 */
export interface ClusterView {
  readonly classes: ReadonlyMap<string, RuntimeClass>;
  readonly nodes: NodeIndex;
  /** The templates of Karpenter's pools. The list is replaced when a pool changes, and never changed in place. */
  readonly nodePools?: readonly Node[] | undefined;
  readonly pools: ReadonlyMap<string, MachineConfigPool> | undefined;
  readonly imageSets: ReadonlyMap<string, PinnedImageSet> | undefined;
  readonly ignoredNamespaces: ReadonlySet<string>;
}

/** Where the server gets its view: a live cluster, or manifests. */
export interface ViewSource {
  /** The reasons why the view cannot be used yet. The list is empty once it can. */
  waitingFor(): string[];
  /** Returns the view. If a class is named, the view has the current version of that class. */
  viewFor(className: string | undefined): ClusterView | Promise<ClusterView>;
  /** Notes that the API server is about to write this class, so the watched copy may soon be out of date. */
  expectChange(className: string): void;
  /** For each watched resource, seconds since the API server last confirmed it. */
  ages(): Iterable<readonly [resource: string, seconds: number]>;
}

/** A view made of objects. A later one replaces an earlier one of the same kind and name. */
export class Snapshot implements ClusterView {
  readonly classes = new Map<string, RuntimeClass>();
  readonly nodes = new NodeIndex();
  pools: Map<string, MachineConfigPool> | undefined;
  imageSets: Map<string, PinnedImageSet> | undefined;
  readonly ignoredNamespaces = new Set<string>();
  readonly karpenter = new KarpenterPools();
  declare readonly nodePools: readonly Node[];

  constructor(objects: Iterable<JsonObject> = []) {
    // Pools are expanded on first use. A getter of the class would do that too, but a copy made with `...` would lack it.
    Object.defineProperty(this, 'nodePools', { enumerable: true, get: () => this.karpenter.templates });
    for (const object of objects) this.add(object);
  }

  add(object: JsonObject): void {
    const kind = kindOf(object);
    const name = nameOf(object);
    if (kind === 'RuntimeClass') this.classes.set(name, readRuntimeClass(object));
    else if (kind === 'Node') this.nodes.set(name, readNode(object));
    else if (kind === 'NodePool' || kind === 'EC2NodeClass') this.karpenter.set(kind, object);
    else if (kind === 'MachineConfigPool') (this.pools ??= new Map()).set(name, readPool(object));
    else if (kind === 'PinnedImageSet') (this.imageSets ??= new Map()).set(name, readPinnedImageSet(object));
    else if (kind === 'Namespace') {
      if (labelsOf(object).get(IGNORE_LABEL) === 'true') this.ignoredNamespaces.add(name);
      else this.ignoredNamespaces.delete(name);
    }
  }
}

export function fixedSource(view: ClusterView): ViewSource {
  return { waitingFor: () => [], viewFor: () => view, expectChange: () => undefined, ages: () => [] };
}
