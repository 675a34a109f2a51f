// What `explain` says of a PinnedImageSet or a MachineConfigPool: which nodes pull which sets, and how far they are.
import type { JsonObject } from '../kube/json.js';
import { kindOf, nameOf } from '../kube/object.js';
import { poolsOfNode, readPinnedImageSet, readPool, takesSet } from '../kube/openshift.js';
import { fieldOf } from '../kube/path.js';
import { decide, decidePulls } from '../policy/decide.js';
import type { Context, Finding } from '../policy/rule.js';
import {
  pullNotes,
  pullReportsOf,
  pullSubject,
  type NodePull,
  type PullSubject,
} from '../policy/subjects/set-pulls.js';

export interface PoolStatus {
  readonly name: string;
  /** The known nodes that pull this pool's sets. */
  readonly nodes: readonly string[];
  /** The operator's count of the nodes that have pulled all their sets, out of `machines`. */
  readonly updated: number | null;
  readonly machines: number | null;
  readonly degraded: string | null;
}

export interface SetStatus {
  readonly name: string;
  readonly generation: number | null;
  readonly images: number;
  readonly pulled: number;
  readonly nodes: readonly NodePull[];
}

export interface StatusFinding extends Pick<Finding, 'rule' | 'action' | 'message'> {
  /** The kind and name of the object that it is about. */
  readonly kind: string;
  readonly name: string;
  readonly field: string;
}

export interface PinningStatus {
  readonly kind: 'PinnedImageSet' | 'MachineConfigPool';
  readonly name: string;
  readonly pools: readonly PoolStatus[];
  readonly sets: readonly SetStatus[];
  readonly findings: readonly StatusFinding[];
  readonly notes: readonly string[];
}

function setStatusOf({ set, generation, pulls }: PullSubject): SetStatus {
  return {
    name: set.name,
    generation: generation ?? null,
    images: set.images?.length ?? 0,
    pulled: pulls.filter(({ state }) => state === 'pulled').length,
    nodes: pulls,
  };
}

function about(kind: string, name: string, findings: readonly Finding[]): StatusFinding[] {
  return findings.map(({ rule, action, path, message }) => ({
    rule,
    action,
    kind,
    name,
    field: fieldOf(path),
    message,
  }));
}

/** `objects` holds the cluster's sets, pools and MachineConfigNodes, whole. Other kinds among them are ignored. */
export function pinningStatusOf(
  kind: PinningStatus['kind'],
  object: JsonObject,
  objects: readonly JsonObject[],
  context: Context,
): PinningStatus {
  const { view } = context;
  const name = nameOf(object);
  const reports = pullReportsOf(objects);
  const nodesOf = (pool: string): string[] =>
    [...view.nodes.values()]
      .filter((node) => view.pools && poolsOfNode(node, view.pools).includes(pool))
      .map((node) => node.name)
      .sort();

  let subjects: PullSubject[];
  if (kind === 'PinnedImageSet') subjects = [pullSubject(object, reports, view)];
  else {
    const [pool, members] = [readPool(object), new Set(nodesOf(name))];
    subjects = objects
      .filter((other) => kindOf(other) === 'PinnedImageSet' && takesSet(pool, readPinnedImageSet(other)))
      .map((set) => pullSubject(set, reports, view))
      .map((subject) => ({
        ...subject,
        pools: new Map([[name, reports.pools.get(name)]]),
        pulls: subject.pulls.filter(({ node }) => view.nodes.size === 0 || members.has(node)),
      }));
  }
  const poolNames = kind === 'PinnedImageSet' ? subjects.flatMap(({ pools }) => [...pools.keys()]) : [name];
  const unknown = [!view.pools && 'MachineConfigPools', view.nodes.size === 0 && 'Nodes'].filter(Boolean);
  return {
    kind,
    name,
    pools: poolNames.map((pool) => {
      const { updated = null, machines = null, degraded = null } = reports.pools.get(pool) ?? {};
      return { name: pool, nodes: nodesOf(pool), updated, machines, degraded };
    }),
    sets: subjects.map(setStatusOf),
    findings: [
      ...about(kind, name, decide({ kind, object }, context).findings),
      ...subjects.flatMap((subject) =>
        about('PinnedImageSet', subject.set.name, decidePulls(subject, context).findings),
      ),
    ],
    notes: [
      ...(unknown.length > 0 ? [`no ${unknown.join(' or ')} are known, so some nodes may be missing here`] : []),
      ...subjects.flatMap(pullNotes),
    ],
  };
}
