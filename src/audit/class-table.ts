import { countNodes, type NodeGroup } from '../kube/node-index.js';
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
    const isReported = groups.some(({ sample }) => sample.handlers);
    return {
      class: name,
      handler,
      os: groups[0]?.sample.os ?? null,
      build: groups[0]?.sample.build ?? null,
      nodes: countNodes(groups),
      withHandler: isReported ? count((node) => hasHandler(node, handler) === true) : null,
      fit: count((node) => node.available && fits(scheduling, node)),
    };
  });
}

/** Each class against the nodes of each OS and build, for a pod that asks for the class and nothing else. */
export function classTable(context: Context): ClassRow[] {
  return [...context.view.classes.values()].flatMap((runtimeClass) => rowsOf(runtimeClass, context));
}
