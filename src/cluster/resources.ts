import { declarationOf, type Kind } from '../kube/kinds.js';

/** The kind's plural name, which RBAC rules and URLs use. */
export function resourceOf(kind: Kind): string {
  return declarationOf(kind).resource;
}

/** The API versions that may serve a kind, newest first. */
export function apiVersionsOf(kind: Kind): string[] {
  const { group, versions } = declarationOf(kind);
  return versions.map((version) => (group ? `${group}/${version}` : version));
}

export function collectionPath(kind: Kind, apiVersion: string, namespace?: string): string {
  const within = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}${within}/${resourceOf(kind)}`;
}
