// The API server's verbs, in raw JSON. The Kubernetes library's typed calls drop the fields that they do not know.
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { asList, asName, asObject, at, parseJson, type JsonObject } from '../kube/json.js';
import { isDnsSubdomain } from '../kube/names.js';
import { kindName, type Kind } from '../kube/kinds.js';
import { nameOf, namespaceOf } from '../kube/object.js';
import { ApiError, hasStatus } from './api-error.js';
import type { Credentials } from './credentials.js';
import { readEvents, resourceVersionOf } from './events.js';
import { apiVersionsOf, collectionPath, declaredEndpoint, resourcePath, type Endpoint } from './resources.js';
import { Transport, type Method, type RequestOptions } from './transport.js';

const PAGE_SIZE = 100;
/** A node lists its images, and a larger page of nodes outlives the young generation and swells the heap. */
const NODE_PAGE_SIZE = 20;
const WATCH = { watch: '1', allowWatchBookmarks: 'true' };
const STREAM = { ...WATCH, sendInitialEvents: 'true', resourceVersionMatch: 'NotOlderThan', timeoutSeconds: '60' };
/** How long a streaming list may be silent. On Kubernetes 1.29 it does not end until its resource next changes. */
const STREAM_SILENCE_MS = 5000;
const END_OF_LIST = 'k8s.io/initial-events-end';
/** A watch that stays silent for this much longer than its own timeout is taken for dead. */
const WATCH_GRACE_MS = 2000;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
/** How often a list starts again because its continue token expired and the API server offered no other. */
const MOST_RESTARTS = 3;

export interface GetOptions {
  /** With a time limit, a throttled request is not repeated. */
  readonly timeoutMs?: number;
  /** The default is what the kind's declaration says. */
  readonly endpoint?: Endpoint;
}

export interface ListOptions {
  /** The default is what the kind's declaration says. */
  readonly endpoint?: Endpoint;
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
  /** The most objects in one page. The default is 100, or 20 for nodes. */
  readonly limit?: number;
  /** Asks for each object's `metadata` only, which is much less to send and to parse. */
  readonly metadataOnly?: boolean;
  readonly signal?: AbortSignal | undefined;
}

export interface Page {
  readonly items: readonly JsonObject[];
  /** The version at which the list began. A watch from this version misses no change. */
  readonly resourceVersion: string;
}

/** The point in a resource's history from which a watch goes on. */
export interface Position {
  readonly apiVersion: string;
  readonly resourceVersion: string;
}

export interface WatchOptions {
  /** The API server ends the watch after this long. */
  readonly seconds: number;
  readonly signal?: AbortSignal | undefined;
}

export type OnEvent = (type: string, object: JsonObject) => void;

/** The API server lists objects in the order of this key. */
function storageKey(object: JsonObject): string {
  return `${namespaceOf(object) ?? ''}/${nameOf(object)}`;
}

/** A page that waits for its turn is kept as bytes, outside the heap, and is decoded in one step. */
async function bytesOf(response: IncomingMessage): Promise<Buffer> {
  return Buffer.concat(await response.toArray());
}

export class ApiClient {
  /** The context's namespace. */
  readonly namespace: string;
  readonly #transport: Transport;

  constructor(credentials: Credentials) {
    this.namespace = credentials.namespace ?? 'default';
    this.#transport = new Transport(credentials);
  }

  /** Sends any request. The caller escapes the names in `path`. A failure is an ApiError. */
  request(method: Method, path: string, options: RequestOptions = {}): Promise<JsonObject> {
    return this.#transport.send(method, path, options, async (response) => asObject(JSON.parse(await text(response))));
  }

  /** Creates or updates the object at `path` by server-side apply, and takes over the fields that it sets. */
  apply(path: string, object: JsonObject, options: RequestOptions = {}): Promise<JsonObject> {
    const query = { fieldManager: 'runtimefit', force: 'true', ...options.query };
    return this.request('PATCH', path, {
      ...options,
      query,
      body: object,
      contentType: 'application/apply-patch+yaml',
    });
  }

  /** Returns undefined if there is no such object. */
  async get(kind: Kind, name: string, namespace?: string, given: GetOptions = {}): Promise<JsonObject | undefined> {
    const { timeoutMs, endpoint = declaredEndpoint(kind) } = given;
    const options = timeoutMs === undefined ? {} : { timeoutMs, retries: 0 };
    for (const apiVersion of isDnsSubdomain(name) ? endpoint.apiVersions : []) {
      const object = await this.find(`${resourcePath(endpoint.resource, apiVersion, namespace)}/${name}`, options);
      if (object) return object;
    }
    return undefined;
  }

  /** Returns undefined if there is no such Secret. */
  async getSecret(namespace: string, name: string): Promise<JsonObject | undefined> {
    if (!isDnsSubdomain(namespace) || !isDnsSubdomain(name)) return undefined;
    return this.find(`/api/v1/namespaces/${namespace}/secrets/${name}`);
  }

  /** Gets the object at any path. Returns undefined if there is none. */
  async find(path: string, options?: RequestOptions): Promise<JsonObject | undefined> {
    try {
      return await this.request('GET', path, options);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  /** Lists a kind, and gives each item its `apiVersion` and `kind`. It throws a 404 if no version is served. */
  async *list(kind: Kind, namespace?: string, options: ListOptions = {}): AsyncGenerator<Page & Position> {
    const { resource, apiVersions: versions } = options.endpoint ?? declaredEndpoint(kind);
    const sized = { limit: kind === 'Node' ? NODE_PAGE_SIZE : PAGE_SIZE, ...options };
    for (const apiVersion of versions) {
      try {
        for await (const page of this.pages(resourcePath(resource, apiVersion, namespace), sized)) {
          for (const item of page.items) Object.assign(item, { apiVersion, kind: kindName(kind) });
          yield { ...page, apiVersion };
        }
        return;
      } catch (error) {
        if (!hasStatus(error, 404) || apiVersion === versions.at(-1)) throw error;
      }
    }
  }

  /** Lists the collection at any path. The API server prepares the next page while the caller works on this one. */
  async *pages(path: string, options: ListOptions = {}): AsyncGenerator<Page> {
    const { labelSelector, fieldSelector, limit = PAGE_SIZE, metadataOnly, signal } = options;
    const fetchPage = (token?: string): Promise<Buffer> => {
      const query = { limit: String(limit), labelSelector, fieldSelector, continue: token };
      const accept = metadataOnly ? METADATA_ONLY : undefined;
      const content = this.#transport.send('GET', path, { query, accept, signal }, bytesOf);
      // A failure is thrown when the caller asks for this page, which it may never do.
      content.catch(() => undefined);
      return content;
    };
    let resourceVersion: string | undefined;
    let lastKey = '';
    let restarts = 0;
    for (let coming: Promise<Buffer> | undefined = fetchPage(); coming;) {
      let page: JsonObject;
      try {
        page = parsePage(await coming, path);
      } catch (error) {
        if (!hasStatus(error, 410)) throw error;
        // The continue token has expired. The answer normally has another, which goes on with the newest data.
        const token = asName(asObject(error.body.metadata).continue);
        if (token === undefined && ++restarts > MOST_RESTARTS) throw error;
        coming = fetchPage(token);
        continue;
      }
      const metadata = asObject(page.metadata);
      const token = asName(metadata.continue);
      coming = token === undefined ? undefined : fetchPage(token);
      // The request leaves only once the event loop has turned.
      if (coming) await setImmediate();
      const all = asList(page.items).map(asObject);
      const items = restarts === 0 ? all : all.filter((item) => storageKey(item) > lastKey);
      const last = items.at(-1);
      if (last) lastKey = storageKey(last);
      yield { items, resourceVersion: (resourceVersion ??= resourceVersionOf(page)) };
    }
  }

  /** Calls `onEvent` for each event, beginning with OPENED once the watch is up. It returns when the watch ends. */
  async watch(kind: Kind, position: Position, { seconds, signal }: WatchOptions, onEvent: OnEvent): Promise<void> {
    const query = { ...WATCH, timeoutSeconds: String(seconds), resourceVersion: position.resourceVersion };
    const options = { query, timeoutMs: seconds * 1000 + WATCH_GRACE_MS, retries: 0, signal };
    await this.#transport.send('GET', collectionPath(kind, position.apiVersion), options, (response, isAlive) =>
      readEvents(response, isAlive, (type, object) => {
        onEvent(type, object);
        return false;
      }),
    );
  }

  /**
   * Lists a kind as one stream of events, which the API server sends from its cache. The events begin with OPENED,
   * and begin again if the request is repeated. It returns undefined if the stream ends before the list is whole.
   */
  streamList(kind: Kind, signal: AbortSignal | undefined, onEvent: OnEvent): Promise<Position | undefined> {
    const options = { query: STREAM, timeoutMs: STREAM_SILENCE_MS, signal };
    const versions = apiVersionsOf(kind);
    const from = async (index: number): Promise<Position | undefined> => {
      const apiVersion = versions[index] ?? '';
      try {
        const end = await this.#transport.send('GET', collectionPath(kind, apiVersion), options, (...stream) =>
          readEvents(...stream, (type, object) => {
            onEvent(type, object);
            return type === 'BOOKMARK' && at(object, ['metadata', 'annotations', END_OF_LIST]) === 'true';
          }),
        );
        return end && { apiVersion, resourceVersion: resourceVersionOf(end) };
      } catch (error) {
        if (hasStatus(error, 404) && index + 1 < versions.length) return from(index + 1);
        throw error;
      }
    };
    return from(0);
  }
}

/** A login page or another service's answer must not pass for an empty list. */
function parsePage(content: Buffer, path: string): JsonObject {
  const page = asObject(parseJson(content.toString()));
  if ('items' in page) return page;
  throw new ApiError(`the answer for ${path} is not a Kubernetes list. Check the server's address in the kubeconfig`);
}
