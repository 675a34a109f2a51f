// Extended resources that a pod can get although no node's allocatable lists them.
import type { Scheduling } from '../../kube/scheduling.js';
import type { Context } from '../rule.js';

/** From this minor version of Kubernetes on, a DeviceClass can serve an extended resource. */
const FIRST_WITH_DRA = 36;

function minorOf(version: string | undefined): number {
  return Number(/^v?1\.(\d+)/.exec(version ?? '')?.[1] ?? 0);
}

/**
 * A resource that no node lists may be served by a DeviceClass. Scheduler extenders serve some too, such as shares of a
 * GPU's memory, and then nodes list another of the pod's resources. In both cases it is not held against any node.
 */
export function withServedResources(scheduling: Scheduling, { view, kubernetesVersion }: Context): Scheduling {
  const { resources } = scheduling;
  if (!resources) return scheduling;
  const nodes = view.nodes.groups().map(({ sample }) => sample);
  const offered = new Set(nodes.flatMap((node) => node.resources ?? []));
  const unlisted = [...resources].filter((name) => !offered.has(name));
  const versions = [kubernetesVersion, ...nodes.map(({ kubeletVersion }) => kubeletVersion)];
  const isServed = unlisted.length < resources.size || versions.some((version) => minorOf(version) >= FIRST_WITH_DRA);
  return isServed && unlisted.length > 0 ? { ...scheduling, servedOtherwise: new Set(unlisted) } : scheduling;
}
