import { asList, asName, asObject, isAbsent, type JsonObject, type Labels } from './json.js';
import { labelsOf, nameOf } from './object.js';
import { matchesAll, readLabelSelector, type Requirement } from './selector.js';

export interface PinnedImageSet {
  readonly name: string;
  readonly labels: Labels;
}

export interface MachineConfigPool {
  readonly name: string;
  /** Undefined where the pool has none: it then takes no set. */
  readonly machineConfigSelector: readonly Requirement[] | undefined;
  readonly nodeSelector: readonly Requirement[];
  readonly listedSets: readonly string[];
}

/** An entry of a `[{name}]` list, with its place in that list. */
export interface NamedEntry {
  readonly name: string;
  readonly index: number;
}

/** The entries that have the right shape. */
export function namedEntries(list: unknown): NamedEntry[] {
  return asList(list).flatMap((entry, index) => {
    const name = asName(asObject(entry).name);
    return name === undefined ? [] : { name, index };
  });
}

export function readPinnedImageSet(object: JsonObject): PinnedImageSet {
  return { name: nameOf(object), labels: labelsOf(object) };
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

/** The operator writes a pool's list from labels, except that it leaves a pool with an empty selector alone. */
export function takesSet(pool: MachineConfigPool, set: PinnedImageSet): boolean {
  const selector = pool.machineConfigSelector;
  if (selector?.length === 0) return pool.listedSets.includes(set.name);
  return selector !== undefined && matchesAll(selector, set.labels);
}

/** To the operator, an empty node selector matches nothing. */
export function holdsNode(pool: MachineConfigPool, labels: Labels): boolean {
  return pool.nodeSelector.length > 0 && matchesAll(pool.nodeSelector, labels);
}
