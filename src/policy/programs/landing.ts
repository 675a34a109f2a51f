// The architectures for which a pod's programs matter.
import { NODE_ARCHITECTURES } from '../../images/architecture.js';
import { ARCH_LABEL, OS_LABEL } from '../../kube/names.js';
import type { NodeGroup } from '../../kube/node-group.js';
import type { Pod } from '../../kube/pod.js';
import { allowsLabel, type Scheduling } from '../../kube/scheduling.js';
import { readingsOf, type Known, type Reading } from './readings.js';

/** A pod with the nodes that it can land on, as a PodSubject gives them. */
interface Placed {
  readonly pod: Pod;
  readonly scheduling: Scheduling;
  fitting(): readonly NodeGroup[];
}

/** Those of the Linux nodes that the pod can land on or, where it has no node at all, those that it does not rule out. */
function architecturesOf(subject: Placed): string[] {
  const { pod, scheduling } = subject;
  const nodes = subject.fitting().map(({ sample }) => sample);
  if (pod.os === 'windows' || !allowsLabel(scheduling, OS_LABEL, 'linux')) return [];
  const named = nodes.filter(({ os }) => os !== 'windows').map(({ labels }) => labels.get(ARCH_LABEL));
  const isOpen = nodes.length === 0 || named.includes(undefined);
  const open = isOpen
    ? NODE_ARCHITECTURES.filter((architecture) => allowsLabel(scheduling, ARCH_LABEL, architecture))
    : [];
  return [...new Set([...named.filter((architecture) => architecture !== undefined), ...open])].sort();
}

/** What `--binaries` reads for a pod. */
export function landingReadings(subject: Placed, known: Known): Reading[] {
  return known.programs ? readingsOf(subject.pod, architecturesOf(subject), known) : [];
}
