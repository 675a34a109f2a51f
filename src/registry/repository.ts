// One repository of a registry, and the authorization to pull from it.
import { isDeepStrictEqual } from 'node:util';
import type { Trust } from './http/connections.js';
import type { RateLimits } from './http/rate-limits.js';
import { errorOf, saysMissing } from './http/reply.js';
import { mayAnswer, type Challenge, type Tokens } from './http/tokens.js';
import { RegistryError, isFailure, type Call, type Reply, type Transport } from './http/transport.js';
import type { Login, Logins } from './logins/logins.js';
import { addressOf, type Endpoint } from './mirrors/mirrors.js';

/** What all the repositories of one client share. */
export interface Network {
  readonly plainHttp: boolean;
  readonly transport: Transport;
  readonly tokens: Tokens;
  readonly rateLimits: RateLimits;
}

/** How a host's challenge was answered. */
interface Grant {
  readonly origin: string;
  readonly challenge: Challenge;
  readonly login: Login | undefined;
  readonly authorization: string | undefined;
}

/** What came of trying one login. */
interface Attempt {
  readonly result: Reply | RegistryError;
  readonly grant?: Grant | undefined;
}

/** The host that serves a registry's API, which for Docker Hub is not the one in its images' names. */
export function apiHostOf(host: string): string {
  return host === 'docker.io' ? 'registry-1.docker.io' : host;
}

function isDenial({ status }: Reply): boolean {
  return status === 401 || status === 403;
}

/** Where no login worked, an image is missing only if none of them was kept from finding out. The lowest is reported. */
function rankOf({ result }: Attempt): number {
  if (result instanceof RegistryError)
    return isFailure(result, 'limited') ? 0 : isFailure(result, 'unavailable') ? 1 : 3;
  return result.status === 429 ? 0 : result.status >= 500 ? 1 : !isDenial(result) && saysMissing(result) ? 2 : 3;
}

export class Repository {
  readonly host: string;
  /** Two repositories with the same key give the same answers. */
  readonly key: string;
  readonly #trust: Trust;
  #base: URL;
  /** One for the registry, and one for the last host that it redirected to and that asked for its own. */
  #grants: readonly Grant[] = [];

  constructor(
    private readonly endpoint: Endpoint,
    private readonly logins: Logins,
    private readonly network: Network,
  ) {
    const { host, repository, ca, skipVerify } = endpoint;
    const api = endpoint.api ?? `${network.plainHttp ? 'http' : 'https'}://${apiHostOf(host)}/v2`;
    const base = URL.parse(`${api}/${repository}/`);
    if (!base) throw new RegistryError(`${host} is not a host and a port`);
    this.host = host;
    this.key = `${logins.id} ${addressOf(endpoint)}`;
    this.#base = base;
    this.#trust = { ca, skipVerify };
  }

  /** Throws if the registry will not let us in, or goes on limiting our rate. */
  async send(path: string, call: Call): Promise<Reply> {
    const url = new URL(path, this.#base);
    if (this.endpoint.upstream !== undefined) url.searchParams.set('ns', this.endpoint.upstream);
    try {
      const send = (): Promise<Reply> => this.#authorized(url, { ...call, trust: this.#trust });
      return await this.network.rateLimits.run(`${this.logins.id} ${url.origin}`, call, send);
    } catch (error) {
      if (!(isFailure(error, 'not-tls') && this.endpoint.mayBePlain && url.protocol === 'https:')) throw error;
      this.#base = new URL(this.#base.href.replace(/^https:/, 'http:'));
      return this.send(path, call);
    }
  }

  async #authorized(url: URL, call: Call): Promise<Reply> {
    const grants = this.#grants;
    let reply = await this.network.transport.send(url, { ...call, grants });
    // The registry may ask for a login, and so may the host that it then redirects to.
    for (const asked: string[] = []; asked.length < 2 && !asked.includes(reply.url.origin);) {
      const {
        status,
        url: { origin },
      } = reply;
      const used = grants.find((grant) => grant.origin === origin);
      if (!(status === 401 || status === 429 || (used && status >= 400 && status < 500))) break;
      asked.push(origin);
      reply = await this.#logIn(reply, used, call);
    }
    if (isDenial(reply) || reply.status === 429) throw this.#withFix(errorOf(reply), reply.url, false);
    return reply;
  }

  /** Tries each login for the host that refused, as the kubelet does. A host that has none is asked anonymously. */
  async #logIn(refusal: Reply, used: Grant | undefined, call: Call): Promise<Reply> {
    const { url } = refusal;
    const repository = /\/v2\/(.+)\/(?:manifests|blobs)\//.exec(url.pathname)?.[1] ?? this.endpoint.repository;
    const header = refusal.header('www-authenticate') ?? used?.challenge.header ?? '';
    const challenge = { url, repository, header, trust: this.#trust };
    // A denial may only mean that the token or the login has expired, so the same login is then tried again.
    const attempts: Attempt[] = isDenial(refusal) ? [] : [{ result: refusal, grant: used }];
    let hasLogin = false;
    for (const get of [...this.logins.covering(this.#hostAt(url), repository), undefined]) {
      try {
        const login = await get?.();
        if (get ? !login || !mayAnswer(challenge, login) : hasLogin) continue;
        hasLogin ||= login !== undefined;
        if (attempts.some(({ grant }) => grant && isDeepStrictEqual(grant.login, login))) continue;
        const attempt = await this.#attempt(challenge, login, used, call);
        if (!attempt) continue;
        const { result, grant } = attempt;
        if (result.status < 400 || result.url.origin !== url.origin) return this.#keep(url, grant, result);
        attempts.push(attempt);
      } catch (error) {
        if (!(error instanceof RegistryError)) throw error;
        hasLogin ||= get !== undefined;
        attempts.push({ result: error });
      }
    }
    const { result, grant } = attempts.sort((a, b) => rankOf(a) - rankOf(b))[0] ?? { result: refusal };
    if (!(result instanceof RegistryError) && !isDenial(result)) return this.#keep(url, grant, result);
    this.#keep(url, undefined, refusal);
    throw this.#withFix(result instanceof RegistryError ? result : errorOf(result), url, hasLogin);
  }

  /** Undefined if there is nothing to answer the challenge with. */
  async #attempt(
    challenge: Challenge,
    login: Login | undefined,
    used: Grant | undefined,
    call: Call,
  ): Promise<{ result: Reply; grant: Grant } | undefined> {
    const { url } = challenge;
    const authorization = await this.network.tokens.answer(challenge, login, used?.authorization);
    if (authorization === undefined) return undefined;
    const grant = { origin: url.origin, challenge, login, authorization };
    const result = await this.network.transport.send(url, { ...call, grants: [grant, ...this.#grants] });
    // A 429 carries no challenge, so the host may say only now that it wants a token.
    const header = result.url.origin === url.origin && result.header('www-authenticate');
    const stated = challenge.header === '' && header && { ...challenge, header };
    return stated && (!login || mayAnswer(stated, login))
      ? this.#attempt(stated, login, used, call)
      : { result, grant };
  }

  #keep({ origin }: URL, grant: Grant | undefined, reply: Reply): Reply {
    const own = this.#base.origin;
    const others = this.#grants.filter((kept) => (kept.origin === own) !== (origin === own));
    this.#grants = grant ? [grant, ...others] : others;
    return reply;
  }

  /** The name under which logins for the URL are filed. A redirect's target gets its own, and never the registry's. */
  #hostAt({ origin, host }: URL): string {
    if (origin === this.#base.origin) return this.host;
    return host === apiHostOf('docker.io') ? 'docker.io' : host;
  }

  #withFix(error: RegistryError, url: URL, hasLogin: boolean): RegistryError {
    if (!error.kinds.includes('denied')) return error;
    const host = this.#hostAt(url);
    const fix = hasLogin
      ? `Check the name, and that your login to ${host} is current and may pull it`
      : `Check the name, then log in to ${host} or give --authfile`;
    return new RegistryError(`${error.message}. ${fix}`, error.kinds);
  }
}
