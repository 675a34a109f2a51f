// Raw JSON over the library's credentials: its typed calls drop fields, and its informer neither pages nor recovers.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { Agent, request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { asList, asName, asObject, asText, type JsonObject } from '../kube/json.js';
import { isDnsSubdomain } from '../kube/names.js';
import type { Kind } from '../kube/object.js';
import { causeOf } from '../text/errors.js';
import { clip } from '../text/quote.js';
import { ApiError, hasStatus } from './api-error.js';
import type { Credentials } from './kubeconfig.js';
import { apiVersionsOf, collectionPath } from './resources.js';

const PAGE_SIZE = 100;
/** A node lists its images, and a larger page of them outlives the young generation and swells the heap. */
const NODE_PAGE_SIZE = 20;
const PAGE_TIMEOUT_MS = 20_000;
/** How long past its own timeout a watch may stay open before it is taken for dead. */
const WATCH_GRACE_MS = 2000;

export interface Page {
  readonly apiVersion: string;
  /** With the `apiVersion` and `kind` that a list leaves off its items. */
  readonly items: readonly JsonObject[];
  readonly resourceVersion: string;
}

export interface WatchEvent {
  readonly type: string;
  readonly object: JsonObject;
}

async function statusError(response: IncomingMessage): Promise<ApiError> {
  const body = await text(response);
  const isStatus = response.headers['content-type']?.includes('json') === true;
  const detail = isStatus ? asText(asObject(JSON.parse(body)).message) : body.trim();
  return new ApiError(`the API server answered ${response.statusCode ?? 0}: ${clip(detail, 400)}`, response.statusCode);
}

export class ApiClient {
  readonly #credentials: Credentials;
  /** Idle connections go after a few seconds, so that one that died silently is seldom picked up. */
  readonly #pool = new Agent({ keepAlive: true, timeout: 4000, maxFreeSockets: 8 });

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
  }

  get namespace(): string {
    return this.#credentials.namespace ?? 'default';
  }

  /** Undefined where there is no such object. */
  async get(
    kind: Kind,
    name: string,
    namespace?: string,
    timeoutMs: number = PAGE_TIMEOUT_MS,
  ): Promise<JsonObject | undefined> {
    for (const apiVersion of isDnsSubdomain(name) ? apiVersionsOf(kind) : []) {
      try {
        return await this.#json(`${collectionPath(kind, apiVersion, namespace)}/${name}`, timeoutMs);
      } catch (error) {
        if (!hasStatus(error, 404)) throw error;
      }
    }
    return undefined;
  }

  /** Throws a 404 where no version of the kind is served. */
  async *list(kind: Kind, namespace?: string): AsyncGenerator<Page> {
    const versions = apiVersionsOf(kind);
    const limit = String(kind === 'Node' ? NODE_PAGE_SIZE : PAGE_SIZE);
    let next: string | undefined;
    for (let apiVersion = versions.shift(); apiVersion !== undefined;) {
      const query = new URLSearchParams({ limit, ...(next && { continue: next }) });
      let page: JsonObject;
      try {
        page = await this.#json(`${collectionPath(kind, apiVersion, namespace)}?${query.toString()}`, PAGE_TIMEOUT_MS);
      } catch (error) {
        if (!hasStatus(error, 404) || versions.length === 0) throw error;
        apiVersion = versions.shift();
        continue;
      }
      const metadata = asObject(page.metadata);
      const items = asList(page.items).map((item) => ({ apiVersion, kind, ...asObject(item) }));
      yield { apiVersion, items, resourceVersion: asText(metadata.resourceVersion) };
      next = asName(metadata.continue);
      if (next === undefined) return;
    }
  }

  /** Its first event, OPENED, says that the watch is up. It ends after `seconds`, or throws. */
  async *watch(kind: Kind, apiVersion: string, resourceVersion: string, seconds: number): AsyncGenerator<WatchEvent> {
    const query = new URLSearchParams({
      watch: '1',
      allowWatchBookmarks: 'true',
      resourceVersion,
      timeoutSeconds: String(seconds),
    });
    const timeoutMs = seconds * 1000 + WATCH_GRACE_MS;
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const response = await this.#open(`${collectionPath(kind, apiVersion)}?${query.toString()}`, signal);
      yield { type: 'OPENED', object: {} };
      let rest = '';
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) {
          const event = asObject(JSON.parse(line));
          const object = asObject(event.object);
          if (event.type === 'ERROR')
            throw new ApiError(`the watch ended: ${asText(object.message)}`, Number(object.code));
          yield { type: asText(event.type), object };
        }
      }
    } catch (error) {
      throw this.#failure(error, signal, timeoutMs);
    }
  }

  async #json(path: string, timeoutMs: number): Promise<JsonObject> {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      return asObject(JSON.parse(await text(await this.#open(path, signal))));
    } catch (error) {
      throw this.#failure(error, signal, timeoutMs);
    }
  }

  async #open(path: string, signal: AbortSignal): Promise<IncomingMessage> {
    const { server, isProxied } = this.#credentials;
    const isSecure = server.startsWith('https:');
    const options = await this.#credentials.requestOptions();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const agent = isSecure && !isProxied ? this.#pool : options.agent;
      (isSecure ? httpsRequest : httpRequest)(server + path, { ...options, agent, signal }, resolve)
        .setHeader('accept', 'application/json')
        .setHeader('user-agent', 'runtimefit')
        .on('error', reject)
        .end();
    });
    if (response.statusCode !== 200) throw await statusError(response);
    return response;
  }

  #failure(error: unknown, signal: AbortSignal, timeoutMs: number): ApiError {
    if (error instanceof ApiError) return error;
    const cause = signal.aborted ? `no answer in ${timeoutMs / 1000} s` : causeOf(error);
    return new ApiError(`cannot read from the API server at ${this.#credentials.server}: ${cause}`);
  }
}
