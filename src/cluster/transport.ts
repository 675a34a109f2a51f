// HTTP to the API server: credentials, deadlines, and repeating a request as kubectl does.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { Agent, request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { asObject, asText } from '../kube/json.js';
import { causeOf, codeOf } from '../text/errors.js';
import { clip, printable } from '../text/quote.js';
import { ApiError } from './api-error.js';
import type { Credentials } from './kubeconfig.js';

const TIMEOUT_MS = 20_000;
/** kubectl repeats a request this often too. */
const RETRIES = 10;
const LONGEST_PAUSE_MS = 60_000;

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

async function statusError(response: IncomingMessage): Promise<ApiError> {
  const content = await text(response);
  const isStatus = response.headers['content-type']?.includes('json') === true && content.startsWith('{');
  const body = isStatus ? asObject(JSON.parse(content)) : { message: content.trim() };
  const detail = printable(clip(asText(body.message), 400));
  return new ApiError(`the API server answered ${response.statusCode ?? 0}: ${detail}`, response.statusCode, body);
}

/** How long the API server wants us to wait before we ask again. It is undefined if asking again is of no use. */
function pauseAfter({ statusCode = 0, headers }: IncomingMessage): number | undefined {
  const seconds = Number(headers['retry-after']);
  if (statusCode !== 429 && statusCode < 500) return undefined;
  if (seconds >= 0) return Math.min(seconds * 1000, LONGEST_PAUSE_MS);
  return statusCode === 429 ? 1000 : undefined;
}

export class Transport {
  readonly #credentials: Credentials;
  /** Idle connections go after a few seconds, so that one that died silently is seldom picked up. */
  readonly #pool = new Agent({ keepAlive: true, timeout: 4000, maxFreeSockets: 8 });

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
  }

  /** Sends a request, and returns what `read` makes of a successful response. Any failure is an ApiError. */
  async send<T>(
    method: Method,
    path: string,
    options: RequestOptions,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    const { timeoutMs = TIMEOUT_MS, retries = RETRIES } = options;
    for (let attempt = 0; ; attempt++) {
      const deadline = AbortSignal.timeout(timeoutMs);
      let pause: number | undefined;
      try {
        const signal = options.signal ? AbortSignal.any([deadline, options.signal]) : deadline;
        const response = await this.#open(method, path, options, signal);
        for (const header of response.headersDistinct.warning ?? []) {
          options.onWarning?.(header.replace(/^\d+ \S+ "(.*)"$/, '$1').replace(/\\(.)/g, '$1'));
        }
        if ((response.statusCode ?? 0) < 300) return await read(response);
        pause = pauseAfter(response);
        throw await statusError(response);
      } catch (error) {
        if (method === 'GET' && codeOf(error) === 'ECONNRESET' && !deadline.aborted) pause = attempt * 100;
        if (pause === undefined || attempt >= retries) {
          if (error instanceof ApiError) throw error;
          const cause = deadline.aborted ? `no answer in ${timeoutMs / 1000} s` : causeOf(error);
          const verb = method === 'GET' ? 'read from' : 'write to';
          throw new ApiError(`cannot ${verb} the API server at ${this.#credentials.server}: ${cause}`);
        }
      }
      await sleep(pause, undefined, { signal: options.signal });
    }
  }

  async #open(method: Method, path: string, given: RequestOptions, signal: AbortSignal): Promise<IncomingMessage> {
    const { server, isProxied } = this.#credentials;
    const isSecure = server.startsWith('https:');
    const url = new URL(server + path);
    for (const [name, value] of Object.entries(given.query ?? {})) if (value) url.searchParams.set(name, value);
    const options = await this.#credentials.requestOptions();
    return new Promise((resolve, reject) => {
      const agent = isSecure && !isProxied ? this.#pool : options.agent;
      const request = (isSecure ? httpsRequest : httpRequest)(url, { ...options, method, agent, signal }, resolve)
        .setHeader('accept', given.accept ?? 'application/json')
        .setHeader('user-agent', 'runtimefit')
        .on('error', reject);
      if (given.body === undefined) return void request.end();
      const body = Buffer.from(JSON.stringify(given.body));
      request.setHeader('content-type', given.contentType ?? 'application/json');
      request.setHeader('content-length', body.length).end(body);
    });
  }
}
