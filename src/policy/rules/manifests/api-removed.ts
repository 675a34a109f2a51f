import { asText, type JsonObject } from '../../../kube/json.js';
import type { Context, Rule } from '../../rule.js';

/** For each API version of a kind that we read: the minor release of Kubernetes that removed it, and its successor. */
const REMOVED = new Map<string, readonly [minor: number, successor: string]>([
  ['extensions/v1beta1', [16, 'apps/v1']],
  ['apps/v1beta1', [16, 'apps/v1']],
  ['apps/v1beta2', [16, 'apps/v1']],
  ['batch/v2alpha1', [21, 'batch/v1']],
  ['batch/v1beta1', [25, 'batch/v1']],
  ['node.k8s.io/v1alpha1', [24, 'node.k8s.io/v1']],
  ['node.k8s.io/v1beta1', [25, 'node.k8s.io/v1']],
]);

/** What else must change with the version. The other versions have the same fields and defaults as their successors. */
const ALSO = new Map([
  ['node.k8s.io/v1alpha1', ', with spec.runtimeHandler as a top-level handler'],
  ...['extensions/v1beta1', 'apps/v1beta1'].map((version) => [version, ', which also needs spec.selector'] as const),
]);

/**
 * An API server is never older than a kubelet, so the newest kubelet gives a lower bound. A cluster of unknown
 * version is taken to be no older than 1.16.
 */
function clusterMinor({ kubernetesVersion, view }: Context): number {
  const versions =
    kubernetesVersion === undefined
      ? Array.from(view.nodes.values(), (node) => node.kubeletVersion)
      : [kubernetesVersion];
  const known = [...new Set(versions)].reduce(
    (newest, version) => Math.max(newest, Number(/^v?1\.(\d+)/.exec(version ?? '')?.[1] ?? 0)),
    0,
  );
  return known || 16;
}

export const apiRemoved: Rule<JsonObject> = {
  id: 'api-removed',
  defaultAction: 'warn',
  summary: "The cluster's version of Kubernetes no longer serves the object's apiVersion.",
  *check(object, context) {
    const apiVersion = asText(object.apiVersion);
    const [minor, successor] = REMOVED.get(apiVersion) ?? [];
    if (minor === undefined || clusterMinor(context) < minor) return;
    const also = ALSO.get(apiVersion);
    yield {
      path: ['apiVersion'],
      value: apiVersion,
      cause: apiVersion,
      message: `${apiVersion} was removed in Kubernetes 1.${minor}, so this cluster refuses the object. Use ${successor ?? ''}${also ?? ''}`,
      edits: also ? undefined : [{ op: 'replace', path: '/apiVersion', value: successor }],
    };
  },
};
