// Answers a registry's challenge, with the login itself or with a token from the service that the challenge names.
import { LRUCache } from 'lru-cache';
import { asName } from '../../kube/json.js';
import type { Login } from '../logins/logins.js';
import { isAt } from './addresses.js';
import type { Trust } from './connections.js';
import { errorOf, jsonOf } from './reply.js';
import { RegistryError, type Transport } from './transport.js';

/** A token is kept for each repository, so its size bounds our memory. Servers refuse longer headers anyway. */
const LONGEST_TOKEN = 32 * 2 ** 10;
/** Requests that are challenged at about the same time share one token. */
const SHARED = { ttl: 10_000, maxSize: 2 * 2 ** 20 };

/** What a host asks of a request for one repository. */
export interface Challenge {
  readonly url: URL;
  readonly repository: string;
  /** Its WWW-Authenticate header. Without one, the login is offered as it is. */
  readonly header: string;
  readonly trust: Trust;
}

interface TokenRequest {
  readonly challenge: Challenge;
  readonly realm: URL;
  readonly login: Login | undefined;
}

function parameter({ header }: Challenge, name: string): string | undefined {
  const bearer = /(?:^|,)\s*bearer\s.*/i.exec(header)?.[0] ?? '';
  const [, quoted, bare] = new RegExp(`[\\s,]${name}=(?:"([^"]*)"|([^\\s,]+))`, 'i').exec(bearer) ?? [];
  return quoted ?? bare;
}

/** Whether the login may go to the host that asks for it, and to that host's token service. */
export function mayAnswer(challenge: Challenge, { onlyFor }: Login): boolean {
  const realm = URL.parse(parameter(challenge, 'realm') ?? '') ?? challenge.url;
  return onlyFor === undefined || (isAt(challenge.url, onlyFor) && isAt(realm, onlyFor));
}

export class Tokens {
  readonly #shared = new LRUCache<string, string, TokenRequest>({
    ...SHARED,
    sizeCalculation: (token, key) => token.length + key.length,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => this.#request(context),
  });

  constructor(private readonly transport: Transport) {}

  /** The Authorization header that answers the challenge. A token that was just `refused` is not used again. */
  async answer(challenge: Challenge, login: Login | undefined, refused?: string): Promise<string | undefined> {
    const { url, header, repository } = challenge;
    if (!/(?:^|,)\s*bearer\s/i.test(header)) return login?.basic && `Basic ${login.basic}`;
    const realm = URL.parse(parameter(challenge, 'realm') ?? '');
    if (!realm || (realm.protocol !== 'https:' && realm.protocol !== url.protocol)) {
      throw new RegistryError(`${url.host} names a token service that is not HTTPS`);
    }
    const key = JSON.stringify([url.origin, repository, header, login]);
    const forceRefresh = refused !== undefined && this.#shared.peek(key) === refused;
    return this.#shared.fetch(key, { context: { challenge, realm, login }, forceRefresh });
  }

  async #request({ challenge, realm, login }: TokenRequest): Promise<string> {
    const { url, repository, trust } = challenge;
    const service = parameter(challenge, 'service');
    // A proxy or a redirect may know the repository by another name. containerd asks for both scopes too.
    const asked = parameter(challenge, 'scope')?.split(' ') ?? [];
    const scopes = [...new Set([...asked, `repository:${repository}:pull`])].filter(Boolean);
    const refresh = login?.identityToken;
    const query = refresh
      ? new URLSearchParams({ grant_type: 'refresh_token', refresh_token: refresh, client_id: 'runtimefit' })
      : realm.searchParams;
    if (service) query.set('service', service);
    for (const scope of refresh ? [scopes.join(' ')] : scopes) query.append('scope', scope);
    const grants = [{ origin: realm.origin, authorization: login?.basic && `Basic ${login.basic}` }];
    const reply = await this.transport.send(realm, refresh ? { form: query, trust } : { grants, trust });
    if (reply.status !== 200) throw errorOf(reply, `, when asked for a token for ${url.host}`);
    const { token, access_token: accessToken } = jsonOf(reply);
    const found = asName(token) ?? asName(accessToken);
    if (found === undefined) throw new RegistryError(`${realm.host} gave no token for ${url.host}`);
    if (found.length > LONGEST_TOKEN) throw new RegistryError(`${realm.host} gave a token of over 32 KiB`);
    return `Bearer ${found}`;
  }
}
