// OpenShift's PinnedImageSets and MachineConfigPools, and how its machine-config operator matches them with nodes.
import { asList, asName, asObject, isAbsent, type JsonObject, type Labels } from './json.js';
import type { Node } from './node.js';
import { labelsOf, nameOf } from './object.js';
import { matchesAll, readLabelSelector, type Requirement } from './selector.js';

const MASTER_LABEL = 'node-role.kubernetes.io/master';

export interface PinnedImageSet {
  readonly name: string;
  readonly labels: Labels;
  /** The names in `spec.pinnedImages`. A view that a user of the library built may lack them. */
  readonly images?: readonly string[];
}

export interface MachineConfigPool {
  readonly name: string;
  /** Undefined if the pool has no such selector, in which case it takes no set. */
  readonly machineConfigSelector: readonly Requirement[] | undefined;
  readonly nodeSelector: readonly Requirement[];
  /** The names in `spec.pinnedImageSets`. */
  readonly listedSets: readonly string[];
}

/** An entry of a `[{name}]` list, with its place in that list. */
export interface NamedEntry {
  readonly name: string;
  readonly index: number;
}

/** The entries of a `[{name}]` list that have that shape. */
export function namedEntries(list: unknown): NamedEntry[] {
  return asList(list).flatMap((entry, index) => {
    const name = asName(asObject(entry).name);
    return name === undefined ? [] : { name, index };
  });
}

export function readPinnedImageSet(object: JsonObject): PinnedImageSet {
  const images = namedEntries(asObject(object.spec).pinnedImages).map(({ name }) => name);
  return { name: nameOf(object), labels: labelsOf(object), images };
}

export function readPool(object: JsonObject): MachineConfigPool {
  const { machineConfigSelector, nodeSelector, pinnedImageSets } = asObject(object.spec);
  return {
    name: nameOf(object),
    machineConfigSelector: isAbsent(machineConfigSelector) ? undefined : readLabelSelector(machineConfigSelector),
    nodeSelector: readLabelSelector(nodeSelector),
    listedSets: namedEntries(pinnedImageSets).map(({ name }) => name),
  };
}

/**
 * Whether the pool's nodes will pull the set. The operator fills a pool's list with the sets whose labels match its
 * machineConfigSelector, but leaves the list as it is if that selector is empty.
 */
export function takesSet(pool: MachineConfigPool, set: PinnedImageSet): boolean {
  const selector = pool.machineConfigSelector;
  if (selector?.length === 0) return pool.listedSets.includes(set.name);
  return selector !== undefined && matchesAll(selector, set.labels);
}

/** Whether the pool's nodeSelector matches the node. The operator ignores Windows nodes and empty selectors. */
export function selectsNode(pool: MachineConfigPool, node: Node): boolean {
  return node.os !== 'windows' && pool.nodeSelector.length > 0 && matchesAll(pool.nodeSelector, node.labels);
}

/**
 * The names of the pools whose sets a node pulls, with its primary pool first. A node that several pools select does
 * not belong to all of them: see GetPoolsForNode in the operator's pkg/helpers.
 */
export function poolsOfNode(node: Node, pools: ReadonlyMap<string, MachineConfigPool>): string[] {
  const selecting = [...pools.values()].filter((pool) => selectsNode(pool, node)).map(({ name }) => name);
  const custom = selecting.filter((name) => name !== 'master' && name !== 'worker');
  const worker = selecting.filter((name) => name === 'worker');
  // Every OpenShift cluster has the master pool, even if the manifests that we were given leave it out.
  const isMaster = pools.has('master') ? selecting.includes('master') : node.labels.has(MASTER_LABEL);
  if (custom.length > 1) return [];
  if (isMaster) return custom.length === 0 ? ['master'] : ['master', ...worker];
  return [...custom, ...worker];
}
