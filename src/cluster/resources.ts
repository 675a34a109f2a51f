import { groupOf, type Kind } from '../kube/object.js';

/** The kind's plural name, which RBAC rules and URLs use. */
export function resourceOf(kind: Kind): string {
  return `${kind.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie')}s`;
}

const VERSIONS: Partial<Record<Kind, readonly string[]>> = {
  PinnedImageSet: ['v1', 'v1alpha1'],
  MachineConfigNode: ['v1', 'v1alpha1'],
  ImageContentSourcePolicy: ['v1alpha1'],
};

/** The API versions that may serve a kind, newest first. */
export function apiVersionsOf(kind: Kind): string[] {
  const versions = VERSIONS[kind] ?? ['v1'];
  return versions.map((version) => [groupOf(kind), version].filter(Boolean).join('/'));
}

/** Whether only OpenShift serves the kind, so that its absence is no fault. */
export function isOpenShiftKind(kind: Kind): boolean {
  return groupOf(kind).endsWith('.openshift.io');
}

export function collectionPath(kind: Kind, apiVersion: string, namespace?: string): string {
  const within = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}${within}/${resourceOf(kind)}`;
}
