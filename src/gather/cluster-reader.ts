import type { ApiClient } from '../cluster/client.js';
import { hasStatus } from '../cluster/api-error.js';
import { resourceOf } from '../cluster/resources.js';
import type { JsonObject } from '../kube/json.js';
import type { Kind } from '../kube/object.js';
import type { Remark } from '../manifests/read.js';
import type { Progress } from './progress.js';

/** Lists a cluster page by page for a command, and goes on where RBAC hides a kind. */
export class ClusterReader {
  constructor(
    readonly client: ApiClient,
    private readonly notes: Remark[],
    private readonly progress: Progress,
  ) {}

  /** Gives no page at all for a kind that is hidden or not served, and at least one for any other. */
  async *pages(kind: Kind, namespace?: string): AsyncGenerator<readonly JsonObject[]> {
    const resource = resourceOf(kind);
    let count = 0;
    try {
      for await (const { items } of this.client.list(kind, namespace)) {
        this.progress(`reading ${resource}: ${(count += items.length)}`);
        yield items;
      }
    } catch (error) {
      if (hasStatus(error, 403)) {
        const within = namespace === undefined ? '' : ` in ${namespace}`;
        this.notes.push({ message: `RBAC hides ${resource}${within}, so they were left out. Ask for "list" on them` });
      } else if (!hasStatus(error, 404) || (kind !== 'PinnedImageSet' && kind !== 'MachineConfigPool')) throw error;
    } finally {
      this.progress('');
    }
  }
}
