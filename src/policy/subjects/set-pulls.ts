// How far each node has come with pulling a PinnedImageSet.
import type { JsonObject } from '../../kube/json.js';
import { kindOf, nameOf } from '../../kube/object.js';
import { generationOf, readConfigNode, readPoolProgress } from '../../kube/openshift-status.js';
import type { MachineConfigNode, PoolProgress } from '../../kube/openshift-status.js';
import { readPinnedImageSet, takesSet, type PinnedImageSet } from '../../kube/openshift.js';
import { listed, quote } from '../../text/quote.js';
import type { ClusterView } from '../view.js';
import { audiencesOf } from './set-audience.js';

/** The daemon stops after five minutes, records this as an error, and then carries on where it was. */
const TIMED_OUT = 'prefetching images incomplete after timeout';

/** What the cluster reports about pulls. */
export interface PullReports {
  readonly nodes: ReadonlyMap<string, MachineConfigNode>;
  readonly pools: ReadonlyMap<string, PoolProgress>;
}

/** `retrying` follows a time-out, or an error that the daemon erased when it began its next attempt. */
export type PullState = 'pulled' | 'pulling' | 'retrying' | 'failed' | 'unreported';

export interface NodePull {
  readonly node: string;
  readonly state: PullState;
  readonly error?: string;
}

export interface PullSubject {
  readonly object: JsonObject;
  readonly set: PinnedImageSet;
  readonly generation: number | undefined;
  /** The pools that take the set, by name. */
  readonly pools: ReadonlyMap<string, PoolProgress | undefined>;
  readonly pulls: readonly NodePull[];
  /** Whether one of those nodes reports trouble with any of its sets. */
  readonly hasDegradedNode: boolean;
}

/** Reads the MachineConfigNodes and MachineConfigPools among the objects. */
export function pullReportsOf(objects: readonly JsonObject[]): PullReports {
  const read = <T>(kind: string, reader: (object: JsonObject) => T): Map<string, T> =>
    new Map(objects.filter((object) => kindOf(object) === kind).map((object) => [nameOf(object), reader(object)]));
  return { nodes: read('MachineConfigNode', readConfigNode), pools: read('MachineConfigPool', readPoolProgress) };
}

/** A report about an earlier generation of the set says nothing about the images that it has today. */
function pullOf(name: string, generation: number | undefined, node?: MachineConfigNode): Omit<NodePull, 'node'> {
  const progress = node?.sets.get(name);
  if (!progress) return { state: node?.isDegraded ? 'retrying' : 'unreported' };
  const { current, failed, desired, error } = progress;
  const wanted = generation ?? desired ?? 1;
  if (current !== undefined && current >= wanted) return { state: 'pulled' };
  if (failed !== undefined && failed >= wanted)
    return { state: error.includes(TIMED_OUT) ? 'retrying' : 'failed', error };
  return { state: node?.isDegraded && failed === undefined ? 'retrying' : 'pulling' };
}

export function pullSubject(object: JsonObject, reports: PullReports, view: ClusterView): PullSubject {
  const set = readPinnedImageSet(object);
  const generation = generationOf(object);
  const names = audiencesOf(set, view).flatMap(({ nodes }) => nodes.map(({ name }) => name));
  // Without the Node or the pools, a MachineConfigNode that lists the set is the only evidence that the node takes it.
  for (const { name, sets } of reports.nodes.values()) {
    if (sets.has(set.name) && !(view.pools && view.nodes.get(name))) names.push(name);
  }
  const takers = [...(view.pools?.values() ?? [])].filter((pool) => takesSet(pool, set));
  return {
    object,
    set,
    generation,
    pools: new Map(takers.map(({ name }) => [name, reports.pools.get(name)])),
    pulls: names.sort().map((node) => ({ node, ...pullOf(set.name, generation, reports.nodes.get(node)) })),
    hasDegradedNode: names.some((name) => reports.nodes.get(name)?.isDegraded),
  };
}

/** The names of the nodes that failed, by their error. */
export function failuresOf(pulls: readonly NodePull[]): Map<string, string[]> {
  const failures = new Map<string, string[]>();
  for (const { node, state, error = '' } of pulls) {
    if (state !== 'failed') continue;
    const nodes = failures.get(error) ?? [];
    nodes.push(node);
    failures.set(error, nodes);
  }
  return failures;
}

/** Says what is not known about a set's pulls, so that a lack of findings is not taken for success. */
export function pullNotes({ set, pulls }: PullSubject): string[] {
  const nodesIn = (wanted: NodePull['state']): string[] =>
    pulls.filter(({ state }) => state === wanted).map(({ node }) => node);
  const [retrying, unreported] = [nodesIn('retrying'), nodesIn('unreported')];
  const name = `the set ${quote(set.name)}`;
  return [
    retrying.length > 0 &&
      `${name} is being pulled again on ${listed(retrying)}, after an attempt that ran out of time or whose error is not recorded. Look again in five minutes`,
    unreported.length > 0 &&
      `no MachineConfigNode says whether ${name} is on ${listed(unreported)}. A node reports only the sets of its primary pool`,
  ].filter((note) => note !== false);
}
