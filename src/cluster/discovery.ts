// Asks the API server which add-ons' kinds it serves. Trying to list one would not tell: RBAC refuses a request
// before anything looks whether its resource exists.
import { asList, asObject, asText, type JsonObject } from '../kube/json.js';
import { declarationOf, kindName, type Kind } from '../kube/kinds.js';
import { hasStatus } from './api-error.js';
import type { ApiClient } from './client.js';
import { declaredEndpoint, type Endpoint } from './resources.js';

/** Aggregated discovery, which describes every group in one answer. Kubernetes 1.29 has only the beta. */
const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join();

export class Discovery {
  /** The versions of each group, the preferred one first. It is undefined if the API server would not say. */
  readonly #groups: ReadonlyMap<string, readonly JsonObject[]> | undefined;

  private constructor({ kind, items }: JsonObject) {
    const groups = asList(items)
      .map(asObject)
      .map(({ metadata, versions }) => [asText(asObject(metadata).name), asList(versions).map(asObject)] as const);
    this.#groups = kind === 'APIGroupDiscoveryList' ? new Map(groups) : undefined;
  }

  /** Makes one request. */
  static async of(client: ApiClient): Promise<Discovery> {
    try {
      return new Discovery(await client.request('GET', '/apis', { accept: AGGREGATED }));
    } catch (error) {
      if (hasStatus(error, 403, 404, 406)) return new Discovery({});
      throw error;
    }
  }

  /** Returns undefined if the kind is not served. Where discovery cannot tell, it goes by the kind's declaration. */
  endpointOf(kind: Kind): Endpoint | undefined {
    if (!this.#groups) return declaredEndpoint(kind);
    const { group, versions: declared } = declarationOf(kind);
    const versions = this.#groups.get(group) ?? [];
    const known = declared.flatMap((name) => versions.filter(({ version }) => version === name));
    for (const { version, resources } of [...known, ...versions]) {
      const found = asList(resources)
        .map(asObject)
        .find(({ responseKind }) => asObject(responseKind).kind === kindName(kind));
      if (!found) continue;
      const apiVersions = [`${group}/${asText(version)}`];
      return { resource: asText(found.resource), apiVersions, isClusterScoped: found.scope === 'Cluster' };
    }
    // An extension API server that is down, as OpenShift's may be, has a stale entry without its resources.
    return versions.some(({ freshness }) => freshness === 'Stale') ? declaredEndpoint(kind) : undefined;
  }
}
