// HTTP as a registry needs it: deadlines, size limits, retries, and redirects that carry no credentials.
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, causeOf, codeOf } from '../../text/errors.js';
import { PrivateAddressError } from './addresses.js';
import { Connections, type ConnectionOptions, type Trust } from './connections.js';

const MIB = 2 ** 20;
const LARGEST_REPLY_MIB = 4;
/** Only the start of an error's body is read. */
const LARGEST_ERROR_BYTES = 16 * 2 ** 10;
/** A reply up to this size is always taken. Larger ones may hold `HELD_REPLIES` times the largest size between them. */
const SMALL_REPLY_BYTES = 128 * 2 ** 10;
const HELD_REPLIES = 16;
const MOST_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const PASSING_FAULTS = new Set([500, 502, 503, 504]);
const MOST_RETRIES = 2;

/**
 * - `denied`: the registry would not let us in.
 * - `unavailable`: it could not be reached, timed out, or answered 5xx or 429. The next three say more.
 * - `limited`: it answered 429.
 * - `silent`: it timed out.
 * - `not-tls`: it answered in plain HTTP where HTTPS was expected.
 */
export type FailureKind = 'denied' | 'unavailable' | 'limited' | 'silent' | 'not-tls';

/** The registry gave no usable answer, so it is not known whether the image exists. */
export class RegistryError extends InputError {
  constructor(
    message: string,
    readonly kinds: readonly FailureKind[] = [],
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

export function isFailure(error: unknown, kind: FailureKind): error is RegistryError {
  return error instanceof RegistryError && error.kinds.includes(kind);
}

export interface TransportOptions extends ConnectionOptions {
  /** The time that one request may take, and the longest `Retry-After` that is waited out. */
  readonly timeoutMs: number;
  readonly largestReplyMib?: number;
}

export interface Call {
  readonly method?: 'HEAD';
  readonly accept?: string;
  /** Each origin gets only its own Authorization header, also after a redirect. */
  readonly grants?: readonly { readonly origin: string; readonly authorization: string | undefined }[];
  /** A form makes the request a POST. */
  readonly form?: URLSearchParams | undefined;
  readonly trust?: Trust;
  /** A successful reply then has a `stream` of any length, and an empty `body`. */
  readonly isStreamed?: true;
  /** Ends the request, which then throws the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** Asked after a 429. The limit is not waited out if the caller has another login to try. */
  readonly hasOtherLogin?: (() => Promise<boolean>) | undefined;
}

export interface Reply {
  /** The address that answered, after any redirects. */
  readonly url: URL;
  readonly status: number;
  readonly body: Buffer;
  readonly stream?: AsyncIterable<Buffer>;
  header(name: string): string | undefined;
}

/** The wait that the reply asks for, if it asks for one. */
export function retryAfterMs(reply: Reply): number | undefined {
  const asked = reply.header('retry-after') ?? '';
  const delay = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(delay) ? undefined : Math.max(0, delay);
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
    return new RegistryError(`cannot reach ${host}: it does not speak TLS. Give --plain-http if that is meant`, [
      'unavailable',
      'not-tls',
    ]);
  }
  const isUntrusted = /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)/.test(code);
  const cause = isUntrusted ? 'its certificate is not trusted. Give its authority with --ca-file' : causeOf(error);
  return new RegistryError(`cannot reach ${host}: ${cause}`, ['unavailable']);
}

export class Transport {
  readonly #connections: Connections;
  readonly #inFlight = new Set<AbortController>();
  /** The bytes of the large replies that are arriving. */
  #held = 0;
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
    let next = url;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const reply = await this.#patiently(next, next.origin === url.origin ? call : { ...call, form: undefined });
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
      if (attempt >= MOST_RETRIES || !PASSING_FAULTS.has(reply.status)) return reply;
      const delay = retryAfterMs(reply) ?? 100 * 2 ** attempt;
      if (delay > this.options.timeoutMs) return reply;
      await sleep(delay, undefined, { signal: call.signal });
    }
  }

  async #once(url: URL, call: Call): Promise<Reply> {
    const { timeoutMs } = this.options;
    if (this.#isClosed) throw new RegistryError(`${url.host} was not asked, since runtimefit is stopping`);
    call.signal?.throwIfAborted();
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, timeoutMs);
    call.signal?.addEventListener('abort', abort);
    this.#inFlight.add(request);
    try {
      return await this.#exchange(url, call, request.signal);
    } catch (error) {
      call.signal?.throwIfAborted();
      if (!request.signal.aborted) throw failureOf(url, error);
      throw new RegistryError(`cannot reach ${url.host}: no answer in ${timeoutMs / 1000} s`, [
        'unavailable',
        'silent',
      ]);
    } finally {
      clearTimeout(timer);
      call.signal?.removeEventListener('abort', abort);
      this.#inFlight.delete(request);
    }
  }

  async #exchange(url: URL, call: Call, signal: AbortSignal): Promise<Reply> {
    const { accept, grants, form, trust = {} } = call;
    const { timeoutMs } = this.options;
    const authorization = grants?.find(({ origin }) => origin === url.origin)?.authorization;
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
    if (!call.isStreamed || head.status !== 200) return { ...head, body: await this.#read(url, response) };
    response.setTimeout(timeoutMs, () => response.destroy(new Error(`nothing arrived for ${timeoutMs / 1000} s`)));
    return { ...head, body: Buffer.alloc(0), stream: response };
  }

  async #read({ host }: URL, response: IncomingMessage): Promise<Buffer> {
    const { largestReplyMib = LARGEST_REPLY_MIB } = this.options;
    const chunks: Buffer[] = [];
    let [size, held] = [0, 0];
    try {
      for await (const chunk of response as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (response.statusCode !== 200 && size > LARGEST_ERROR_BYTES) break;
        if (size > largestReplyMib * MIB) {
          throw new RegistryError(`${host} sent over ${largestReplyMib} MiB, which is the limit`);
        }
        chunks.push(chunk);
        if (size <= SMALL_REPLY_BYTES) continue;
        held += chunk.length;
        if ((this.#held += chunk.length) > HELD_REPLIES * largestReplyMib * MIB) {
          throw new RegistryError(`${host} sent a large reply while too many others were arriving`, ['unavailable']);
        }
      }
    } finally {
      this.#held -= held;
    }
    return Buffer.concat(chunks);
  }
}
