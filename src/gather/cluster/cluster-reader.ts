import { hasStatus } from '../../cluster/api-error.js';
import type { ApiClient, ListOptions } from '../../cluster/client.js';
import { Discovery } from '../../cluster/discovery.js';
import { declaredEndpoint, type Endpoint } from '../../cluster/resources.js';
import type { JsonObject } from '../../kube/json.js';
import { declarationOf, type Kind } from '../../kube/kinds.js';
import type { Remark } from '../../manifests/read.js';
import type { Progress } from '../progress.js';

/** Lists a cluster page by page for a command, and goes on where a kind is absent or RBAC hides it. */
export class ClusterReader {
  /** The kinds that RBAC did not let this reader list. Nothing is known about their objects. */
  readonly hidden = new Set<Kind>();
  #discovery: Promise<Discovery> | undefined;

  constructor(
    readonly client: ApiClient,
    private readonly notes: Remark[],
    private readonly progress: Progress,
  ) {}

  /** Returns undefined if the cluster has no such object, or does not serve its kind. */
  async get(kind: Kind, name: string, namespace: string | undefined): Promise<JsonObject | undefined> {
    const endpoint = await this.#endpointOf(kind);
    return endpoint && this.client.get(kind, name, endpoint.isClusterScoped ? undefined : namespace, { endpoint });
  }

  /** It gives no page for a kind that is hidden or absent, and otherwise at least one. */
  async *pages(kind: Kind, namespace?: string, options?: ListOptions): AsyncGenerator<readonly JsonObject[]> {
    const endpoint = await this.#endpointOf(kind);
    if (!endpoint || (endpoint.isClusterScoped && namespace !== undefined)) return;
    const { group, mayBeAbsent, mayBeHidden } = declarationOf(kind);
    const resource = mayBeHidden ? `${endpoint.resource}.${group}` : endpoint.resource;
    let count = 0;
    try {
      for await (const { items } of this.client.list(kind, namespace, { ...options, endpoint })) {
        this.progress(`reading ${resource}: ${(count += items.length)}`);
        yield items;
      }
    } catch (error) {
      if (hasStatus(error, 403)) {
        const within = namespace === undefined ? '' : ` in ${namespace}`;
        const message = `RBAC hides ${resource}${within}, so they were left out. Ask for "list" on them`;
        if (!this.notes.some((note) => note.message === message)) this.notes.push({ message });
        this.hidden.add(kind);
      } else if (!hasStatus(error, 404) || !mayBeAbsent) throw error;
    } finally {
      this.progress('');
    }
  }

  async #endpointOf(kind: Kind): Promise<Endpoint | undefined> {
    if (!declarationOf(kind).mayBeAbsent) return declaredEndpoint(kind);
    return (await (this.#discovery ??= Discovery.of(this.client))).endpointOf(kind);
  }
}
