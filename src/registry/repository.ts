// One repository of a registry, and the authorization to pull from it.
import type { FullReference } from '../images/reference.js';
import { asName } from '../kube/json.js';
import type { Login, Logins } from './logins.js';
import { jsonOf, refusalOf } from './reply.js';
import { RegistryError, type Reply, type Transport } from './transport.js';

function parameter(challenge: string, name: string): string | undefined {
  const [, quoted, bare] = new RegExp(`[\\s,]${name}=(?:"([^"]*)"|([^\\s,]+))`, 'i').exec(challenge) ?? [];
  return quoted ?? bare;
}

export class Repository {
  readonly #base: URL;
  /** Shared by requests in flight, so that they fetch one token between them. */
  #authorization: Promise<string | undefined> | undefined;
  #login: Login | undefined;

  constructor(
    private readonly name: Pick<FullReference, 'host' | 'repository'>,
    plainHttp: boolean,
    private readonly transport: Transport,
    private readonly logins: Logins,
  ) {
    const host = name.host === 'docker.io' ? 'registry-1.docker.io' : name.host;
    const base = URL.parse(`${plainHttp ? 'http' : 'https'}://${host}/v2/${name.repository}/`);
    if (!base) throw new RegistryError(`${name.host} is not a host and a port`);
    this.#base = base;
  }

  /** Throws where the registry will not let us in. */
  async get(path: string, accept: string): Promise<Reply> {
    const url = new URL(path, this.#base);
    const used = this.#authorization;
    let reply = await this.transport.send(url, { accept, authorization: await used });
    // Only the registry may ask for its login, not a host that it redirects to.
    if (reply.status === 401 && reply.url.origin === url.origin) {
      if (this.#authorization === used) this.#authorization = this.#answer(reply.header('www-authenticate') ?? '');
      const authorization = await this.#authorization;
      if (authorization !== undefined) reply = await this.transport.send(url, { accept, authorization });
    }
    if (reply.status === 401 || reply.status === 403) throw this.#shutOut(reply);
    return reply;
  }

  #shutOut(reply: Reply): RegistryError {
    const fix = this.#login
      ? `. Check the name, and that your login to ${this.name.host} is current and may pull it`
      : `. Check the name, then log in to ${this.name.host} or give --authfile`;
    return refusalOf(reply, fix);
  }

  async #answer(challenge: string): Promise<string | undefined> {
    this.#login = await this.logins.find(this.name.host, this.name.repository);
    const basic = this.#login?.basic && `Basic ${this.#login.basic}`;
    const bearer = /(?:^|,)\s*bearer\s.*/i.exec(challenge)?.[0];
    return bearer === undefined ? basic : `Bearer ${await this.#token(bearer, basic)}`;
  }

  async #token(challenge: string, basic: string | undefined): Promise<string> {
    const realm = URL.parse(parameter(challenge, 'realm') ?? '');
    if (!realm || (realm.protocol !== 'https:' && realm.protocol !== this.#base.protocol)) {
      throw new RegistryError(`${this.name.host} names a token service that is not HTTPS`);
    }
    const service = parameter(challenge, 'service');
    const query = { ...(service && { service }), scope: `repository:${this.name.repository}:pull` };
    const refresh = this.#login?.identityToken;
    let reply: Reply;
    if (refresh) {
      const grant = { grant_type: 'refresh_token', refresh_token: refresh, client_id: 'runtimefit' };
      reply = await this.transport.send(realm, { form: new URLSearchParams({ ...query, ...grant }) });
    } else {
      for (const [key, value] of Object.entries(query)) realm.searchParams.set(key, value);
      reply = await this.transport.send(realm, { authorization: basic });
    }
    if (reply.status === 401 || reply.status === 403) throw this.#shutOut(reply);
    if (reply.status !== 200) throw refusalOf(reply, `, when asked for a token for ${this.name.host}`);
    const { token, access_token: accessToken } = jsonOf(reply);
    const found = asName(token) ?? asName(accessToken);
    if (found === undefined) throw new RegistryError(`${realm.host} gave no token for ${this.name.host}`);
    return found;
  }
}
