import { groupOf, type Kind } from '../kube/object.js';

/** The name that RBAC and the URL use. */
export function resourceOf(kind: Kind): string {
  return kind === 'RuntimeClass' ? 'runtimeclasses' : `${kind.toLowerCase()}s`;
}

/** Newest first. OpenShift served PinnedImageSet as v1alpha1 before v1. */
export function apiVersionsOf(kind: Kind): string[] {
  const versions = kind === 'PinnedImageSet' ? ['v1', 'v1alpha1'] : ['v1'];
  return versions.map((version) => [groupOf(kind), version].filter(Boolean).join('/'));
}

export function collectionPath(kind: Kind, apiVersion: string, namespace?: string): string {
  const within = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}${within}/${resourceOf(kind)}`;
}
