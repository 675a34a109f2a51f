// HTTP as a registry needs it: deadlines, a size limit, retries, and redirects that carry no credentials.
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { request } from 'undici';
import { InputError, causeOf, codeOf } from '../text/errors.js';
import { PrivateAddressError } from './addresses.js';
import { Connections, type ConnectionOptions, type Trust } from './connections.js';

const LARGEST_REPLY_MIB = 4;
const MOST_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** How many times a request is sent again, by the status that it got. */
const RETRIES: Readonly<Record<number, number>> = { 429: 4, 500: 2, 502: 2, 503: 2, 504: 2 };
/** A host that leaves this many requests in a row unanswered is left alone for the length of one time-out. */
const MOST_SILENCES = 2;

/** The registry gave no usable answer, which says nothing about the image. */
export class RegistryError extends InputError {}

/** The registry would not let us in, so another login may do better. */
export class DeniedError extends RegistryError {}

/** The host answered in plain HTTP where HTTPS was expected. */
export class NotTlsError extends RegistryError {}

export interface TransportOptions extends ConnectionOptions {
  readonly largestReplyMib?: number;
}

export interface Call {
  readonly method?: 'HEAD';
  readonly accept?: string;
  readonly authorization?: string | undefined;
  /** A form makes the request a POST. */
  readonly form?: URLSearchParams;
  readonly trust?: Trust;
  /** A successful reply then has a `stream` of any length, and an empty `body`. */
  readonly isStreamed?: true;
}

export interface Reply {
  /** The address that answered, after any redirects. */
  readonly url: URL;
  readonly status: number;
  readonly body: Buffer;
  readonly stream?: AsyncIterable<Buffer>;
  header(name: string): string | undefined;
}

/** What is known of whether a host answers. */
interface Health {
  answers: number;
  silences: number;
  pause?: { readonly until: number; readonly failure: RegistryError };
}

function retryDelay(reply: Reply, attempt: number): number {
  const asked = reply.header('retry-after') ?? '';
  const delay = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(delay) ? (reply.status === 429 ? 500 : 100) * 2 ** attempt : Math.max(0, delay);
}

function failureOf({ host }: URL, error: unknown): RegistryError {
  if (error instanceof RegistryError) return error;
  if (error instanceof PrivateAddressError) {
    return new RegistryError(
      `${host} is at ${error.address}, which is not a public address. To allow it, add "${host}" to images.registries, without a glob`,
    );
  }
  const code = codeOf(error) ?? '';
  if (/SSL_(?:WRONG_VERSION|PACKET_LENGTH)/.test(code)) {
    return new NotTlsError(`cannot reach ${host}: it does not speak TLS. Give --plain-http if that is meant`);
  }
  const isUntrusted = /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)/.test(code);
  const cause = isUntrusted ? 'its certificate is not trusted. Give its authority with --ca-file' : causeOf(error);
  return new RegistryError(`cannot reach ${host}: ${cause}`);
}

async function readAtMost(mebibytes: number, { host }: URL, body: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > mebibytes * 2 ** 20) throw new RegistryError(`${host} sent over ${mebibytes} MiB, which is the limit`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export class Transport {
  readonly #connections: Connections;
  readonly #health = new LRUCache<string, Health>({ max: 500 });

  constructor(private readonly options: TransportOptions) {
    this.#connections = new Connections(options);
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  async send(url: URL, call: Call): Promise<Reply> {
    const withoutLogin = { ...call, authorization: undefined, form: undefined };
    let next = url;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const reply = await this.#patiently(next, next.origin === url.origin ? call : withoutLogin);
      const location = REDIRECTS.has(reply.status) ? reply.header('location') : undefined;
      if (location === undefined) return reply;
      const target = URL.parse(location, next.href);
      if (!target || (target.protocol !== 'https:' && target.protocol !== next.protocol)) {
        throw new RegistryError(`${next.host} redirects to an address that is not HTTPS`);
      }
      next = target;
    }
    throw new RegistryError(`${url.host} redirects over ${MOST_REDIRECTS} times`);
  }

  async #patiently(url: URL, call: Call): Promise<Reply> {
    for (let attempt = 0; ; attempt++) {
      const reply = await this.#once(url, call);
      if (attempt >= (RETRIES[reply.status] ?? 0)) return reply;
      const delay = retryDelay(reply, attempt);
      if (delay > this.options.timeoutMs) {
        if (reply.status !== 429) return reply;
        throw new RegistryError(
          `${url.host} limits our rate, and asks for a wait of ${Math.ceil(delay / 1000)} s. Log in, or try again then`,
        );
      }
      await sleep(delay);
    }
  }

  /** A silent host is paused, or each of its images would wait for the time-out in turn. */
  async #once(url: URL, call: Call): Promise<Reply> {
    const { timeoutMs } = this.options;
    const health = this.#health.get(url.origin) ?? { answers: 0, silences: 0 };
    this.#health.set(url.origin, health);
    if (health.pause && performance.now() < health.pause.until) throw health.pause.failure;
    const answersBefore = health.answers;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    try {
      const reply = await this.#exchange(url, call, deadline.signal);
      Object.assign(health, { answers: health.answers + 1, silences: 0, pause: undefined });
      return reply;
    } catch (error) {
      if (!deadline.signal.aborted && !codeOf(error)?.endsWith('_TIMEOUT')) throw failureOf(url, error);
      const failure = new RegistryError(`cannot reach ${url.host}: no answer in ${timeoutMs / 1000} s`);
      if (health.answers === answersBefore && ++health.silences >= MOST_SILENCES) {
        health.pause = { until: performance.now() + timeoutMs, failure };
      }
      throw failure;
    } finally {
      clearTimeout(timer);
    }
  }

  async #exchange(url: URL, call: Call, signal: AbortSignal): Promise<Reply> {
    const { accept, authorization, form } = call;
    const { statusCode, headers, body } = await request(url, {
      method: call.method ?? (form ? 'POST' : 'GET'),
      headers: {
        'user-agent': 'runtimefit',
        accept,
        authorization,
        'content-type': form && 'application/x-www-form-urlencoded',
      },
      body: form?.toString(),
      dispatcher: this.#connections.poolFor(url, call.trust),
      // undici otherwise closes the connection after each HEAD.
      reset: false,
      signal,
    });
    const head = { url, status: statusCode, header: (name: string) => headers[name]?.toString() };
    if (call.isStreamed && statusCode === 200) return { ...head, body: Buffer.alloc(0), stream: body };
    return { ...head, body: await readAtMost(this.options.largestReplyMib ?? LARGEST_REPLY_MIB, url, body) };
  }
}
