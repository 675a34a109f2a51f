// HTTP as a registry needs it: deadlines, a size limit, retries, and redirects that carry no credentials.
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { InputError, causeOf, codeOf } from '../../text/errors.js';
import { PrivateAddressError } from './addresses.js';
import { Connections, type ConnectionOptions, type Trust } from './connections.js';

const LARGEST_REPLY_MIB = 4;
const MOST_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** How many times a request is sent again, by the status that it got. */
const RETRIES: Readonly<Record<number, number>> = { 429: 4, 500: 2, 502: 2, 503: 2, 504: 2 };
/** A host that leaves this many requests in a row unanswered is left alone for the length of one time-out. */
const MOST_SILENCES = 2;

/** The registry gave no usable answer, so it is not known whether the image exists. */
export class RegistryError extends InputError {}

/** The registry would not let us in, so another login may do better. */
export class DeniedError extends RegistryError {}

/** The host answered in plain HTTP where HTTPS was expected. */
export class NotTlsError extends RegistryError {}

export interface TransportOptions extends ConnectionOptions {
  /** The time that one request may take, and the longest `Retry-After` that is waited out. */
  readonly timeoutMs: number;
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
  if (/SSL_(?:WRONG_VERSION|PACKET_LENGTH)|EPROTO/.test(code) && /wrong version|packet length/.test(String(error))) {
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
  readonly #inFlight = new Set<AbortController>();
  #isClosed = false;

  constructor(private readonly options: TransportOptions) {
    this.#connections = new Connections(options);
  }

  /** Ends the requests in flight. Idle connections close by themselves, and keep no process alive. */
  close(): void {
    this.#isClosed = true;
    for (const request of this.#inFlight) request.abort();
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
    if (this.#isClosed) throw new RegistryError(`${url.host} was not asked, since runtimefit is stopping`);
    const answersBefore = health.answers;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    this.#inFlight.add(deadline);
    try {
      const reply = await this.#exchange(url, call, deadline.signal);
      Object.assign(health, { answers: health.answers + 1, silences: 0, pause: undefined });
      return reply;
    } catch (error) {
      if (!deadline.signal.aborted) throw failureOf(url, error);
      const failure = new RegistryError(`cannot reach ${url.host}: no answer in ${timeoutMs / 1000} s`);
      if (health.answers === answersBefore && ++health.silences >= MOST_SILENCES) {
        health.pause = { until: performance.now() + timeoutMs, failure };
      }
      throw failure;
    } finally {
      clearTimeout(timer);
      this.#inFlight.delete(deadline);
    }
  }

  async #exchange(url: URL, call: Call, signal: AbortSignal): Promise<Reply> {
    const { accept, authorization, form, trust = {} } = call;
    const { timeoutMs, largestReplyMib = LARGEST_REPLY_MIB } = this.options;
    const method = call.method ?? (form ? 'POST' : 'GET');
    const headers = {
      'user-agent': 'runtimefit',
      ...(accept && { accept }),
      ...(authorization && { authorization }),
      ...(form && { 'content-type': 'application/x-www-form-urlencoded' }),
    };
    const open = (): Promise<IncomingMessage> =>
      this.#connections.open(url, trust, { method, headers, signal }, form?.toString());
    const response = await open().catch((error: unknown) => {
      // The host may have closed an idle connection just as we picked it up.
      if (codeOf(error) === 'ECONNRESET') return open();
      throw error;
    });
    const head = {
      url,
      status: response.statusCode ?? 0,
      header: (name: string) => response.headers[name]?.toString(),
    };
    if (!call.isStreamed || head.status !== 200)
      return { ...head, body: await readAtMost(largestReplyMib, url, response) };
    response.setTimeout(timeoutMs, () => response.destroy(new Error(`nothing arrived for ${timeoutMs / 1000} s`)));
    return { ...head, body: Buffer.alloc(0), stream: response };
  }
}
