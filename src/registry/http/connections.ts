// The connections to registries: through the proxy that the environment names, and with the trusted authorities.
import type { IncomingMessage, RequestOptions } from 'node:http';
import { proxyFromEnvironment } from '../../net/proxy.js';
import { Route } from '../../net/route.js';
import { defaultAuthorities } from '../../net/trust.js';
import { lookUpPublic, refusePrivateLiteral } from './addresses.js';

/** What a mirror's configuration says about its certificate. */
export interface Trust {
  /** An authority in PEM form, for this mirror alone. */
  readonly ca?: string | undefined;
  readonly skipVerify?: boolean | undefined;
}

export interface ConnectionOptions {
  /** An authority in PEM form, which is trusted beside the public ones. */
  readonly ca?: string | undefined;
  /** If this is given, only the URLs that it accepts may lead to an address that is not public. */
  readonly mayBePrivate?: (url: URL) => boolean;
}

interface Pool {
  readonly route: Route;
  readonly ca: string | undefined;
}

/** For registries, HTTP_PROXY also serves HTTPS if HTTPS_PROXY is unset, and `.example.com` also exempts example.com. */
function proxyVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const [http, https, exempt = ''] = ['http_proxy', 'https_proxy', 'no_proxy'].map(
    (name) => env[name] ?? env[name.toUpperCase()],
  );
  const hosts = exempt.split(/[,\s]/).map((host) => host.replace(/^\*?\./, ''));
  return { HTTP_PROXY: http, HTTPS_PROXY: https || http, NO_PROXY: hosts.join() };
}

export class Connections {
  readonly #variables = proxyVariables(process.env);
  /** Hosts with the same settings share a pool, since each pool parses all the authorities. */
  readonly #pools = new Map<string, Promise<Pool>>();

  constructor(private readonly options: ConnectionOptions) {}

  /** Resolves when the headers have arrived. It throws a PrivateAddressError for an address that is not allowed. */
  async open(url: URL, trust: Trust, request: RequestOptions, body: string | undefined): Promise<IncomingMessage> {
    const isGuarded = this.options.mayBePrivate?.(url) === false;
    if (isGuarded) refusePrivateLiteral(url);
    const proxyUrl = proxyFromEnvironment(url, this.#variables);
    const key = [url.protocol, proxyUrl, isGuarded, trust.skipVerify, trust.ca].join();
    const pool = this.#pools.get(key) ?? this.#openPool(url.protocol, proxyUrl, trust);
    this.#pools.set(key, pool);
    const { route, ca } = await pool;
    return route.open(url, { ca }, isGuarded ? { ...request, lookup: lookUpPublic } : request, body);
  }

  async #openPool(protocol: string, proxyUrl: string | undefined, trust: Trust): Promise<Pool> {
    const added = [this.options.ca, trust.ca].filter((pem) => pem !== undefined);
    // A route takes only the protocol from this URL, and finds no proxy of its own for localhost.
    const route = await Route.to(new URL(`${protocol}//localhost`), {
      proxyUrl,
      skipTLSVerify: trust.skipVerify === true,
    });
    return { route, ca: added.length > 0 ? [defaultAuthorities(), added].flat().join('\n') : undefined };
  }
}
