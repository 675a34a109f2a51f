import type { ApiClient, ListOptions } from '../../cluster/client.js';
import { hasStatus } from '../../cluster/api-error.js';
import { resourceOf } from '../../cluster/resources.js';
import type { JsonObject } from '../../kube/json.js';
import { declarationOf, type Kind } from '../../kube/kinds.js';
import type { Remark } from '../../manifests/read.js';
import type { Progress } from '../progress.js';

/** Lists a cluster page by page for a command, and goes on where RBAC hides a kind. */
export class ClusterReader {
  /** The kinds that RBAC did not let this reader list. Nothing is known about their objects. */
  readonly hidden = new Set<Kind>();

  constructor(
    readonly client: ApiClient,
    private readonly notes: Remark[],
    private readonly progress: Progress,
  ) {}

  /** It gives no page for a kind that RBAC hides or an OpenShift kind that is absent, and otherwise at least one. */
  async *pages(kind: Kind, namespace?: string, options?: ListOptions): AsyncGenerator<readonly JsonObject[]> {
    const resource = resourceOf(kind);
    let count = 0;
    try {
      for await (const { items } of this.client.list(kind, namespace, options)) {
        this.progress(`reading ${resource}: ${(count += items.length)}`);
        yield items;
      }
    } catch (error) {
      if (hasStatus(error, 403)) {
        const within = namespace === undefined ? '' : ` in ${namespace}`;
        const message = `RBAC hides ${resource}${within}, so they were left out. Ask for "list" on them`;
        if (!this.notes.some((note) => note.message === message)) this.notes.push({ message });
        this.hidden.add(kind);
      } else if (!hasStatus(error, 404) || !declarationOf(kind).mayBeAbsent) throw error;
    } finally {
      this.progress('');
    }
  }
}
