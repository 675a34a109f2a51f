import { countNodes, type NodeGroup } from '../kube/node-group.js';
import { hasHandler, type Node } from '../kube/node.js';
import type { RuntimeClass } from '../kube/runtime-class.js';
import { fits } from '../kube/scheduling.js';
import { placeClass } from '../policy/subjects/class.js';
import type { Context } from '../policy/rule.js';
import type { ClassRow } from '../report/report.js';

function rowsOf(runtimeClass: RuntimeClass, context: Context): ClassRow[] {
  const { name, handler } = runtimeClass;
  const { scheduling } = placeClass(runtimeClass, context);
  const alike = new Map<string, NodeGroup[]>();
  for (const group of context.view.nodes.groups(scheduling)) {
    const key = JSON.stringify([group.sample.os, group.sample.build]);
    alike.set(key, [...(alike.get(key) ?? []), group]);
  }
  return [...alike.keys()].sort().map((key) => {
    const groups = alike.get(key) ?? [];
    const count = (test: (node: Node) => boolean): number => countNodes(groups.filter(({ sample }) => test(sample)));
    const silent = count((node) => hasHandler(node, handler) === undefined);
    return {
      class: name,
      handler,
      os: groups[0]?.sample.os ?? null,
      build: groups[0]?.sample.build ?? null,
      nodes: countNodes(groups),
      withHandler: silent < countNodes(groups) ? count((node) => hasHandler(node, handler) === true) : null,
      silent,
      fit: count((node) => node.available && fits(scheduling, node)),
    };
  });
}

/** A row for each class with each OS and build. A node fits if it would take a pod that only names the class. */
export function classTable(context: Context): ClassRow[] {
  return [...context.view.classes.values()].flatMap((runtimeClass) => rowsOf(runtimeClass, context));
}

/** The rows in which some node fits the class or has its handler. With `inUse`, only the rows of those classes. */
export function rowsToShow(rows: readonly ClassRow[], inUse: ReadonlySet<string> | undefined): ClassRow[] {
  return rows.filter((row) => (row.fit > 0 || (row.withHandler ?? 0) > 0) && (inUse?.has(row.class) ?? true));
}
