// HTTP to the API server: credentials, deadlines, and repeating a request as kubectl does.
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { asObject, asText } from '../kube/json.js';
import { causeOf, codeOf } from '../text/errors.js';
import { clip, printable } from '../text/quote.js';
import { ApiError, hasStatus } from './api-error.js';
import type { Access, Credentials } from './credentials.js';

const TIMEOUT_MS = 20_000;
/** kubectl repeats a request this often too. */
const RETRIES = 10;
const LONGEST_PAUSE_MS = 60_000;
const JSON_TYPE = 'application/json';
const UNKNOWN_AUTHORITY = /SELF_SIGNED|^UNABLE_TO_/;

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface RequestOptions {
  /** Query parameters. Those that are undefined are left out. */
  readonly query?: Readonly<Record<string, string | undefined>>;
  /** It is sent as JSON. */
  readonly body?: unknown;
  /** The default is `application/json`. A PATCH needs another. */
  readonly contentType?: string;
  readonly accept?: string | undefined;
  /** The time allowed for each attempt. The default is 20 seconds. */
  readonly timeoutMs?: number | undefined;
  /** How often a throttled request is repeated. The default is 10. */
  readonly retries?: number;
  readonly signal?: AbortSignal | undefined;
  /** It is told the text of each warning that comes with the answer, as from an admission webhook. */
  readonly onWarning?: (warning: string) => void;
}

/** Reads a successful response. Calling `isAlive` starts the time limit again, as a stream does with each chunk. */
export type Reader<T> = (response: IncomingMessage, isAlive: () => void) => Promise<T>;

/** How long the API server wants us to wait before we ask again. It is undefined if it does not invite us to. */
function retryAfterMs({ statusCode = 0, headers }: IncomingMessage): number | undefined {
  const seconds = Number(headers['retry-after']);
  if (statusCode !== 429 && statusCode < 500) return undefined;
  if (seconds >= 0) return Math.min(seconds * 1000, LONGEST_PAUSE_MS);
  return statusCode === 429 ? 1000 : undefined;
}

async function statusError(response: IncomingMessage): Promise<ApiError> {
  const { statusCode = 0, headers } = response;
  const content = await text(response);
  const isStatus = headers['content-type']?.includes('json') === true && content.startsWith('{');
  const body = isStatus ? asObject(JSON.parse(content)) : { message: content.trim() };
  const advice = statusCode === 401 ? ". Log in to the cluster again, or correct the kubeconfig's user" : '';
  const message = `the API server answered ${statusCode}: ${printable(clip(asText(body.message), 400))}${advice}`;
  return new ApiError(message, statusCode, body, retryAfterMs(response));
}

export class Transport {
  constructor(private readonly credentials: Credentials) {}

  /** Sends a request, and returns what `read` makes of a successful response. A failure is an ApiError. */
  async send<T>(method: Method, path: string, options: RequestOptions, read: Reader<T>): Promise<T> {
    const { retries = RETRIES, signal } = options;
    let hasRenewed = false;
    for (let attempt = 0; ; attempt++) {
      const access = await this.credentials.access();
      signal?.throwIfAborted();
      try {
        return await this.#attempt(method, path, options, access, read);
      } catch (error) {
        if (hasStatus(error, 401) && access.discard && !hasRenewed) {
          access.discard();
          hasRenewed = true;
          continue;
        }
        // A write whose connection broke may have been carried out, so only a read is repeated.
        const isCut = method === 'GET' && codeOf(error) === 'ECONNRESET';
        const pause = error instanceof ApiError ? error.retryAfterMs : isCut ? attempt * 100 : undefined;
        if (pause === undefined || attempt >= retries) throw this.#failure(method, error);
        await sleep(pause, undefined, { signal });
      }
    }
  }

  async #attempt<T>(
    method: Method,
    path: string,
    options: RequestOptions,
    access: Access,
    read: Reader<T>,
  ): Promise<T> {
    const { query = {}, timeoutMs = TIMEOUT_MS, accept = JSON_TYPE, contentType = JSON_TYPE } = options;
    const url = new URL(this.credentials.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const body = options.body === undefined ? undefined : JSON.stringify(options.body);
    const headers = {
      ...access.headers,
      accept,
      'user-agent': 'runtimefit',
      ...(body && { 'content-type': contentType, 'content-length': Buffer.byteLength(body) }),
    };
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(() => controller.abort(new Error(`no answer in ${timeoutMs / 1000} s`)), timeoutMs);
    const stop = (): void => controller.abort(options.signal?.reason);
    options.signal?.addEventListener('abort', stop);
    try {
      const response = await this.credentials.route.open(url, access.certificates, { method, headers, signal }, body);
      for (const header of (options.onWarning && response.headersDistinct.warning) ?? []) {
        options.onWarning?.(header.replace(/^\d+ \S+ "(.*)"$/, '$1').replace(/\\(.)/g, '$1'));
      }
      if ((response.statusCode ?? 0) >= 300) throw await statusError(response);
      return await read(response, () => timer.refresh());
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      clearTimeout(timer);
      options.signal?.removeEventListener('abort', stop);
    }
  }

  #failure(method: Method, error: unknown): ApiError {
    if (error instanceof ApiError) return error;
    const { server, route } = this.credentials;
    const verb = method === 'GET' ? 'read from' : 'write to';
    const through = route.proxy ? ` through the proxy ${route.proxy}` : '';
    const advice = UNKNOWN_AUTHORITY.test(codeOf(error) ?? '')
      ? ". Give the cluster's CA as certificate-authority in the kubeconfig or, if that has none, in SSL_CERT_FILE"
      : '';
    return new ApiError(`cannot ${verb} the API server at ${server}${through}: ${causeOf(error)}${advice}`);
  }
}
