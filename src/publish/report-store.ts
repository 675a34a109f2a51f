// Our Report and ClusterReport objects in a cluster. A namespace of undefined stands for the ClusterReports.
import { hasStatus, type ApiError } from '../cluster/api-error.js';
import type { ApiClient } from '../cluster/client.js';
import { asList, asObject, asText, at, type JsonObject } from '../kube/json.js';
import { nameOf, namespaceOf } from '../kube/object.js';
import { InputError } from '../text/errors.js';
import { SOURCE, summaryOf, type Result } from './results.js';

const API_VERSION = 'openreports.io/v1alpha1';
const MANAGED_BY = 'app.kubernetes.io/managed-by';
const AUDITED_AT = 'runtimefit.dev/audited-at';
const OUR_NAME = /^runtimefit(?:-\d+)?$/;
/** A report from further in the future than this was written under a wrong clock, and must not hold up every audit. */
const MOST_SKEW_MS = 60_000;
/** How often a namespace's reports are written while another audit keeps changing them. */
const MOST_ATTEMPTS = 10;

type Parts = readonly (readonly Result[])[];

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

/** With these, the API server answers 409 if the object has changed since it was read. */
function preconditionsOf(object: JsonObject | undefined): JsonObject {
  const { uid, resourceVersion } = asObject(object?.metadata);
  return { uid, resourceVersion };
}

/** How many objects have been written and removed, and in how many namespaces a later audit's were kept. */
export interface Changes {
  written: number;
  removed: number;
  kept: number;
}

export class ReportStore {
  readonly changes: Changes = { written: 0, removed: 0, kept: 0 };
  /** Our objects as they were last read, without their results, by namespace and name. */
  readonly #stored = new Map<string | undefined, Map<string, JsonObject>>();
  /** The objects that this audit created, as it last wrote them, by path. */
  readonly #created = new Map<string, JsonObject>();

  /** @param auditedAt When the audit began. */
  constructor(
    private readonly client: ApiClient,
    private readonly auditedAt: Date,
  ) {}

  /** Reads which reports are ours in one namespace. */
  async read(namespace: string | undefined): Promise<void> {
    this.#stored.delete(namespace);
    await this.#list(collectionOf(namespace));
  }

  /** Reads which Reports are ours in all namespaces, and returns the namespaces that have some. */
  async readAll(): Promise<string[]> {
    const namespaces = (): string[] => [...this.#stored.keys()].filter((key) => key !== undefined);
    for (const namespace of namespaces()) this.#stored.delete(namespace);
    await this.#list(`/apis/${API_VERSION}/reports`);
    return namespaces();
  }

  /** Whether an audit that began after ours had written there, when the namespace was last read. */
  isSuperseded(namespace: string | undefined): boolean {
    return [...(this.#stored.get(namespace)?.values() ?? [])].some((object) => {
      const time = Date.parse(asText(at(object, ['metadata', 'annotations', AUDITED_AT])));
      return time > this.auditedAt.getTime() && time < Date.now() + MOST_SKEW_MS;
    });
  }

  /** Makes a namespace's reports hold these parts, unless they are from a later audit. */
  async replace(namespace: string | undefined, parts: Parts): Promise<void> {
    for (let attempt = 1; !this.isSuperseded(namespace); attempt++) {
      try {
        await this.#replaceAsRead(namespace, parts);
        return;
      } catch (error) {
        if (hasStatus(error, 403, 404) && isNamespaceGone(error)) return;
        if (!hasStatus(error, 409)) throw error;
        if (attempt < MOST_ATTEMPTS) await this.read(namespace);
        else if (error.reason !== 'AlreadyExists') throw error;
        else throw new InputError(`${error.detail} without the label ${MANAGED_BY}=${SOURCE}. Delete it`);
      }
    }
    this.changes.kept++;
  }

  /** Removes the objects that this audit created, except those that another has changed since. */
  async withdraw(): Promise<void> {
    for (const object of this.#created.values()) {
      await this.#remove(object).catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      });
    }
  }

  async #list(path: string): Promise<void> {
    const options = { labelSelector: `${MANAGED_BY}=${SOURCE}`, metadataOnly: true };
    for await (const { items } of this.client.pages(path, options)) {
      // A copy that somebody made under another name has our label too.
      for (const item of items.filter((each) => OUR_NAME.test(nameOf(each)))) {
        const named = this.#stored.get(namespaceOf(item)) ?? new Map<string, JsonObject>();
        this.#stored.set(namespaceOf(item), named.set(nameOf(item), item));
      }
    }
  }

  /** Writes one object for each part, and only then removes the earlier objects that are left over. */
  async #replaceAsRead(namespace: string | undefined, parts: Parts): Promise<void> {
    const stale = new Map(this.#stored.get(namespace));
    for (const [index, results] of parts.entries()) {
      const name = index === 0 ? SOURCE : `${SOURCE}-${index + 1}`;
      await this.#write(namespace, name, results, stale.get(name));
      stale.delete(name);
    }
    for (const object of stale.values()) await this.#remove(object);
    this.changes.written += parts.length;
  }

  async #write(
    namespace: string | undefined,
    name: string,
    results: readonly Result[],
    old: JsonObject | undefined,
  ): Promise<void> {
    const annotations = { [AUDITED_AT]: this.auditedAt.toISOString() };
    const body = {
      apiVersion: API_VERSION,
      kind: namespace === undefined ? 'ClusterReport' : 'Report',
      metadata: { name, namespace, labels: { [MANAGED_BY]: SOURCE }, annotations, ...preconditionsOf(old) },
      source: SOURCE,
      summary: summaryOf(results),
      results,
    };
    const collection = collectionOf(namespace);
    const path = `${collection}/${name}`;
    // A create fails if somebody else's object has the name, where an apply would take that object over.
    const { metadata } = await (old
      ? this.client.apply(path, body)
      : this.client.request('POST', collection, { body }));
    if (!old || this.#created.has(path)) this.#created.set(path, { metadata });
  }

  async #remove(object: JsonObject): Promise<void> {
    try {
      const body = { preconditions: preconditionsOf(object) };
      await this.client.request('DELETE', `${collectionOf(namespaceOf(object))}/${nameOf(object)}`, { body });
      this.changes.removed++;
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }
}
