// HTTP as a registry needs it: deadlines, a size limit, patience with 429, and redirects that carry no credentials.
import { setTimeout as sleep } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { EnvHttpProxyAgent, request, type Dispatcher } from 'undici';
import { InputError, causeOf, codeOf } from '../text/errors.js';

const LARGEST_REPLY = 4 * 2 ** 20;
const MOST_REDIRECTS = 5;
const MOST_RETRIES = 4;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** The registry gave no usable answer, which says nothing about the image. */
export class RegistryError extends InputError {}

export interface TransportOptions {
  /** PEM, trusted beside the public authorities. */
  readonly ca?: string | undefined;
  /** For one request, and the longest `Retry-After` that is waited out. */
  readonly timeoutMs: number;
}

export interface Call {
  readonly accept?: string;
  readonly authorization?: string | undefined;
  /** Makes it a POST. */
  readonly form?: URLSearchParams;
}

export interface Reply {
  /** Who answered, after any redirects. */
  readonly url: URL;
  readonly status: number;
  readonly body: Buffer;
  header(name: string): string | undefined;
}

function retryDelay(reply: Reply, attempt: number): number {
  const asked = reply.header('retry-after') ?? '';
  const delay = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(delay) ? 500 * 2 ** attempt : Math.max(0, delay);
}

function advice(error: unknown): string {
  const code = codeOf(error) ?? '';
  if (/SSL_(?:WRONG_VERSION|PACKET_LENGTH)/.test(code))
    return 'it does not speak TLS. Give --plain-http if that is meant';
  if (/SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)/.test(code)) {
    return 'its certificate is not trusted. Give its authority with --ca-file';
  }
  return causeOf(error);
}

export class Transport {
  readonly #dispatcher: Dispatcher;
  /** A host that did not answer is not asked again, or each of its images would wait out the deadline. */
  readonly #down = new Map<string, RegistryError>();

  constructor(private readonly options: TransportOptions) {
    const tls = options.ca === undefined ? {} : { ca: [...rootCertificates, options.ca] };
    const unproxied = process.env.no_proxy ?? process.env.NO_PROXY ?? '';
    this.#dispatcher = new EnvHttpProxyAgent({
      connect: { ...tls, timeout: options.timeoutMs },
      requestTls: tls,
      maxResponseSize: LARGEST_REPLY,
      noProxy: unproxied === '*' ? unproxied : `${unproxied},localhost,127.0.0.1,[::1]`,
    });
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  async send(url: URL, call: Call): Promise<Reply> {
    let next = url;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const reply = await this.#patiently(next, next.origin === url.origin ? call : { accept: call.accept });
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
      if (reply.status !== 429 || attempt === MOST_RETRIES) return reply;
      const delay = retryDelay(reply, attempt);
      if (delay > this.options.timeoutMs) {
        throw new RegistryError(
          `${url.host} limits our rate, and asks for a wait of ${Math.ceil(delay / 1000)} s. Log in, or try again then`,
        );
      }
      await sleep(delay);
    }
  }

  async #once(url: URL, { accept, authorization, form }: Call): Promise<Reply> {
    const earlier = this.#down.get(url.origin);
    if (earlier) throw earlier;
    const signal = AbortSignal.timeout(this.options.timeoutMs);
    try {
      const { statusCode, headers, body } = await request(url, {
        method: form ? 'POST' : 'GET',
        headers: {
          'user-agent': 'runtimefit',
          accept,
          authorization,
          'content-type': form && 'application/x-www-form-urlencoded',
        },
        body: form?.toString(),
        dispatcher: this.#dispatcher,
        signal,
      });
      const header = (name: string): string | undefined => headers[name]?.toString();
      return { url, status: statusCode, header, body: Buffer.from(await body.arrayBuffer()) };
    } catch (error) {
      if (codeOf(error) === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') {
        throw new RegistryError(`${url.host} sent over 4 MiB, which is the limit`);
      }
      const cause = signal.aborted ? `no answer in ${this.options.timeoutMs / 1000} s` : advice(error);
      const failure = new RegistryError(`cannot reach ${url.host}: ${cause}`);
      if (signal.aborted) this.#down.set(url.origin, failure);
      throw failure;
    }
  }
}
