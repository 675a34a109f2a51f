// One repository of a registry, and the authorization to pull from it.
import { asName } from '../kube/json.js';
import type { Trust } from './http/connections.js';
import type { Login, Logins } from './logins/logins.js';
import type { Endpoint } from './mirrors/mirrors.js';
import { describeReply, jsonOf } from './http/reply.js';
import { DeniedError, NotTlsError, RegistryError, type Call, type Reply, type Transport } from './http/transport.js';

const LONGEST_TOKEN = 32 * 2 ** 10;

function parameter(challenge: string, name: string): string | undefined {
  const [, quoted, bare] = new RegExp(`[\\s,]${name}=(?:"([^"]*)"|([^\\s,]+))`, 'i').exec(challenge) ?? [];
  return quoted ?? bare;
}

/** The host that serves a registry's API, which for Docker Hub is not the one in its images' names. */
export function apiHostOf(host: string): string {
  return host === 'docker.io' ? 'registry-1.docker.io' : host;
}

export class Repository {
  readonly host: string;
  readonly #trust: Trust;
  #base: URL;
  /** Requests in flight share this, so that they fetch one token between them. */
  #authorization: Promise<string | undefined> | undefined;
  #login: Login | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    plainHttp: boolean,
    private readonly transport: Transport,
    private readonly logins: Logins,
  ) {
    const { host, repository, ca, skipVerify } = endpoint;
    const api = endpoint.api ?? `${plainHttp ? 'http' : 'https'}://${apiHostOf(host)}/v2`;
    const base = URL.parse(`${api}/${repository}/`);
    if (!base) throw new RegistryError(`${host} is not a host and a port`);
    this.host = host;
    this.#base = base;
    this.#trust = { ca, skipVerify };
  }

  /** Throws a DeniedError if the registry will not let us in. */
  async send(path: string, call: Call): Promise<Reply> {
    const url = new URL(path, this.#base);
    if (this.endpoint.upstream !== undefined) url.searchParams.set('ns', this.endpoint.upstream);
    try {
      return await this.#authorized(url, { ...call, trust: this.#trust });
    } catch (error) {
      if (!(error instanceof NotTlsError && this.endpoint.mayBePlain && url.protocol === 'https:')) throw error;
      this.#base = new URL(this.#base.href.replace(/^https:/, 'http:'));
      return this.send(path, call);
    }
  }

  async #authorized(url: URL, call: Call): Promise<Reply> {
    const used = this.#authorization;
    let reply = await this.transport.send(url, { ...call, authorization: await used });
    // Only the registry may ask for its login, and not a host that it redirects to.
    if (reply.status === 401 && reply.url.origin === url.origin) {
      if (this.#authorization === used || !this.#authorization) this.#renew(reply.header('www-authenticate') ?? '');
      const authorization = await this.#authorization;
      if (authorization !== undefined) reply = await this.transport.send(url, { ...call, authorization });
    }
    if (reply.status !== 401 && reply.status !== 403) return reply;
    // Some registries answer an expired login with 403, so the next request starts afresh.
    this.#authorization = undefined;
    throw this.#denial(reply);
  }

  /** A failure is not kept, so the next request asks the token service again. */
  #renew(challenge: string): void {
    this.#authorization = this.#answer(challenge).catch((error: unknown) => {
      this.#authorization = undefined;
      throw error;
    });
  }

  #denial(reply: Reply): DeniedError {
    const fix = this.#login
      ? `Check the name, and that your login to ${this.host} is current and may pull it`
      : `Check the name, then log in to ${this.host} or give --authfile`;
    return new DeniedError(`${describeReply(reply)}. ${fix}`);
  }

  async #answer(challenge: string): Promise<string | undefined> {
    this.#login = await this.logins.find(this.host, this.endpoint.repository);
    const basic = this.#login?.basic && `Basic ${this.#login.basic}`;
    const bearer = /(?:^|,)\s*bearer\s.*/i.exec(challenge)?.[0];
    return bearer === undefined ? basic : `Bearer ${await this.#token(bearer, basic)}`;
  }

  async #token(challenge: string, basic: string | undefined): Promise<string> {
    const realm = URL.parse(parameter(challenge, 'realm') ?? '');
    if (!realm || (realm.protocol !== 'https:' && realm.protocol !== this.#base.protocol)) {
      throw new RegistryError(`${this.host} names a token service that is not HTTPS`);
    }
    const service = parameter(challenge, 'service');
    const query = { ...(service && { service }), scope: `repository:${this.endpoint.repository}:pull` };
    const refresh = this.#login?.identityToken;
    let reply: Reply;
    if (refresh) {
      const grant = { grant_type: 'refresh_token', refresh_token: refresh, client_id: 'runtimefit' };
      reply = await this.transport.send(realm, {
        form: new URLSearchParams({ ...query, ...grant }),
        trust: this.#trust,
      });
    } else {
      for (const [key, value] of Object.entries(query)) realm.searchParams.set(key, value);
      reply = await this.transport.send(realm, { authorization: basic, trust: this.#trust });
    }
    if (reply.status === 401 || reply.status === 403) throw this.#denial(reply);
    if (reply.status !== 200)
      throw new RegistryError(`${describeReply(reply)}, when asked for a token for ${this.host}`);
    const { token, access_token: accessToken } = jsonOf(reply);
    const found = asName(token) ?? asName(accessToken);
    if (found === undefined) throw new RegistryError(`${realm.host} gave no token for ${this.host}`);
    // A token is kept for each repository, so its size bounds our memory. Servers refuse longer headers anyway.
    if (found.length > LONGEST_TOKEN) throw new RegistryError(`${realm.host} gave a token of over 32 KiB`);
    return found;
  }
}
