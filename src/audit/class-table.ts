import { countNodes, poolNames } from '../kube/node-group.js';
import { hasHandler } from '../kube/node.js';
import type { RuntimeClass } from '../kube/runtime-class.js';
import type { Context } from '../policy/rule.js';
import { groupVerdicts, podOfClass, type GroupVerdict } from '../policy/subjects/node-verdicts.js';
import type { ClassRow } from '../report/report.js';
import { placedAfresh } from './stored-pod.js';

function rowsOf({ name, handler }: RuntimeClass, context: Context): ClassRow[] {
  const subjects = placedAfresh({ kind: 'Pod', object: podOfClass(name) }, context);
  const alike = new Map<string, GroupVerdict[]>();
  for (const verdict of subjects.flatMap((subject) => groupVerdicts(subject, false, context))) {
    const { os, build } = verdict.group.sample;
    const key = JSON.stringify([os, build]);
    alike.set(key, [...(alike.get(key) ?? []), verdict]);
  }
  return [...alike.keys()].sort().map((key) => {
    const verdicts = alike.get(key) ?? [];
    const groups = verdicts.map(({ group }) => group);
    const fitting = verdicts.filter(({ fits, runs }) => fits && runs).map(({ group }) => group);
    const count = (has: boolean | undefined): number =>
      countNodes(groups.filter(({ sample }) => hasHandler(sample, handler) === has));
    const [nodes, silent] = [countNodes(groups), count(undefined)];
    return {
      class: name,
      handler,
      os: groups[0]?.sample.os ?? null,
      build: groups[0]?.sample.build ?? null,
      nodes,
      withHandler: silent < nodes ? count(true) : null,
      silent,
      fit: countNodes(fitting),
      pools: poolNames(fitting).sort(),
    };
  });
}

/** A row for each class with each OS and build. A node or a pool fits if it would run a pod that only names the class. */
export function classTable(context: Context): ClassRow[] {
  return [...context.view.classes.values()].flatMap((runtimeClass) => rowsOf(runtimeClass, context));
}

/** The rows in which something fits the class or has its handler. With `inUse`, only the rows of those classes. */
export function rowsToShow(rows: readonly ClassRow[], inUse: ReadonlySet<string> | undefined): ClassRow[] {
  const hasAny = ({ fit, withHandler, pools = [] }: ClassRow): boolean => fit + (withHandler ?? 0) + pools.length > 0;
  return rows.filter((row) => hasAny(row) && (inUse?.has(row.class) ?? true));
}
