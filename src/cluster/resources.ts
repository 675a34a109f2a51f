import { declarationOf, type Kind } from '../kube/kinds.js';

/** Where the API server has a kind. */
export interface Endpoint {
  readonly resource: string;
  /** The API versions to try, in order. */
  readonly apiVersions: readonly string[];
  /** Only discovery sets this. Its objects are in no namespace. */
  readonly isClusterScoped?: boolean;
}

/** The kind's plural name, which RBAC rules and URLs use. */
export function resourceOf(kind: Kind): string {
  return declarationOf(kind).resource;
}

/** The API versions that may serve a kind, newest first. */
export function apiVersionsOf(kind: Kind): string[] {
  const { group, versions } = declarationOf(kind);
  return versions.map((version) => (group ? `${group}/${version}` : version));
}

export function declaredEndpoint(kind: Kind): Endpoint {
  return { resource: resourceOf(kind), apiVersions: apiVersionsOf(kind) };
}

export function resourcePath(resource: string, apiVersion: string, namespace?: string): string {
  const within = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}${within}/${resource}`;
}

export function collectionPath(kind: Kind, apiVersion: string, namespace?: string): string {
  return resourcePath(resourceOf(kind), apiVersion, namespace);
}
