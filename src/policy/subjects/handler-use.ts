import type { NodeGroup } from '../../kube/node-group.js';
import { hasHandler } from '../../kube/node.js';
import type { Path } from '../../kube/path.js';
import type { Target } from '../../windows/target.js';

/** A class or a pod, as the handler rules see it. */
export interface HandlerUse {
  readonly handler: string;
  readonly handlerPath: Path;
  /** The nodes and pools that the class or pod fits and that have the class's OS. */
  peers(): readonly NodeGroup[];
}

/** Those of the groups that have the class's OS. Linux nodes of k3s list runhcs-wcow-process, but cannot run it. */
export function ofClassOs(groups: readonly NodeGroup[], target: Target, handler: string): readonly NodeGroup[] {
  const windows = groups.filter(({ sample }) => sample.os === 'windows');
  const others = groups.filter(({ sample }) => sample.os !== 'windows');
  if (target.hostOs?.declared) return target.hostOs.value === 'windows' ? windows : others;
  const [likely, unlikely] = target.hostOs ? [windows, others] : [others, windows];
  const offer = (nodes: NodeGroup[]): boolean => nodes.some(({ sample }) => hasHandler(sample, handler));
  return !offer(likely) && offer(unlikely) ? groups : likely;
}

/** The peers that are Nodes. A pool's handlers are unknown, so it can neither confirm one nor lack it. */
export function peerNodes(use: HandlerUse): readonly NodeGroup[] {
  return use.handler === '' ? [] : use.peers().filter(({ sample }) => !sample.pool);
}

/** Whether there are some groups, and each is known to lack the handler. */
export function allLack(groups: readonly NodeGroup[], handler: string): boolean {
  return groups.length > 0 && groups.every(({ sample }) => hasHandler(sample, handler) === false);
}
