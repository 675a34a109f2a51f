// Our Report and ClusterReport objects in a cluster. A namespace of undefined stands for the ClusterReports.
import { hasStatus, type ApiError } from '../cluster/api-error.js';
import type { ApiClient } from '../cluster/client.js';
import { asList, asObject, at, type JsonObject } from '../kube/json.js';
import { nameOf, namespaceOf } from '../kube/object.js';
import { InputError } from '../text/errors.js';
import { SOURCE, summaryOf, type Result } from './results.js';

const API_VERSION = 'openreports.io/v1alpha1';
const MANAGED_BY = 'app.kubernetes.io/managed-by';
const AUDITED_AT = 'runtimefit.dev/audited-at';
const OUR_NAME = /^runtimefit(?:-\d+)?$/;

function collectionOf(namespace: string | undefined): string {
  const resource = namespace === undefined ? 'clusterreports' : `namespaces/${encodeURIComponent(namespace)}/reports`;
  return `/apis/${API_VERSION}/${resource}`;
}

function isNamespaceGone({ body }: ApiError): boolean {
  const causes = asList(at(body, ['details', 'causes'])).map(asObject);
  return (
    at(body, ['details', 'kind']) === 'namespaces' || causes.some(({ reason }) => reason === 'NamespaceTerminating')
  );
}

/** How many objects have been written and removed. */
export interface Changes {
  written: number;
  removed: number;
}

export class ReportStore {
  readonly changes: Changes = { written: 0, removed: 0 };
  /** The metadata of the objects that an earlier audit wrote, by namespace and name. */
  readonly #earlier = new Map<string | undefined, Map<string, JsonObject>>();

  private constructor(
    private readonly client: ApiClient,
    private readonly auditedAt: Date,
  ) {}

  /** Reads which reports are ours in one namespace or, without one, in the whole cluster. */
  static async open(client: ApiClient, namespace: string | undefined, auditedAt: Date): Promise<ReportStore> {
    const store = new ReportStore(client, auditedAt);
    await store.#read(collectionOf(namespace));
    if (namespace === undefined) await store.#read(`/apis/${API_VERSION}/reports`);
    return store;
  }

  namespaces(): Iterable<string | undefined> {
    return this.#earlier.keys();
  }

  /** Writes one object for each part, and only then removes the earlier objects that are left over. */
  async replace(namespace: string | undefined, parts: readonly (readonly Result[])[]): Promise<void> {
    const stale = new Map(this.#earlier.get(namespace));
    try {
      for (const [index, results] of parts.entries()) {
        const name = index === 0 ? SOURCE : `${SOURCE}-${index + 1}`;
        await this.#write(namespace, name, results, stale.delete(name));
      }
    } catch (error) {
      if (hasStatus(error, 403, 404) && isNamespaceGone(error)) return;
      throw error;
    }
    for (const [name, metadata] of stale) await this.#remove(namespace, name, metadata);
  }

  async #read(path: string): Promise<void> {
    const options = { labelSelector: `${MANAGED_BY}=${SOURCE}`, metadataOnly: true };
    for await (const { items } of this.client.pages(path, options)) {
      // A copy that somebody made under another name has our label too.
      for (const item of items.filter((each) => OUR_NAME.test(nameOf(each)))) {
        const named = this.#earlier.get(namespaceOf(item)) ?? new Map<string, JsonObject>();
        this.#earlier.set(namespaceOf(item), named.set(nameOf(item), asObject(item.metadata)));
      }
    }
  }

  async #write(
    namespace: string | undefined,
    name: string,
    results: readonly Result[],
    isOurs: boolean,
  ): Promise<void> {
    const annotations = { [AUDITED_AT]: this.auditedAt.toISOString() };
    const body = {
      apiVersion: API_VERSION,
      kind: namespace === undefined ? 'ClusterReport' : 'Report',
      metadata: { name, namespace, labels: { [MANAGED_BY]: SOURCE }, annotations },
      source: SOURCE,
      summary: summaryOf(results),
      results,
    };
    const collection = collectionOf(namespace);
    try {
      // A create fails if somebody else's object has the name, where an apply would take that object over.
      await (isOurs
        ? this.client.apply(`${collection}/${name}`, body)
        : this.client.request('POST', collection, { body }));
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      throw new InputError(
        `the ${body.kind} "${name}" exists without the label ${MANAGED_BY}=${SOURCE}, or another audit has just made it. Delete it, or run the audit again`,
      );
    }
    this.changes.written++;
  }

  /** An object that changed since we listed it stays, since another audit may have just written it. */
  async #remove(namespace: string | undefined, name: string, { uid, resourceVersion }: JsonObject): Promise<void> {
    try {
      const body = { preconditions: { uid, resourceVersion } };
      await this.client.request('DELETE', `${collectionOf(namespace)}/${name}`, { body });
      this.changes.removed++;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
    }
  }
}
