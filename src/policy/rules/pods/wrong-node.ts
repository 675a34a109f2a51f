import type { Pod } from '../../../kube/pod.js';

/** How to get a pod off a node that cannot run it. A pod never moves, so each way makes a new pod. */
export function leaveNode(pod: Pod): string {
  return pod.isStored
    ? 'Delete the pod, and let the scheduler place a new one'
    : 'Remove nodeName and create the pod again';
}
