// The pools of connections to registries: through the proxy that the environment names, and with the trusted authorities.
import { createSecureContext, rootCertificates } from 'node:tls';
import { EnvHttpProxyAgent, type Dispatcher } from 'undici';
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
  /** The time that one request may take, and the longest `Retry-After` that is waited out. */
  readonly timeoutMs: number;
  /** If this is given, only the URLs that it accepts may lead to an address that is not public. */
  readonly mayBePrivate?: (url: URL) => boolean;
}

export class Connections {
  readonly #pools = new Map<string, Dispatcher>();
  #isClosed = false;

  constructor(private readonly options: ConnectionOptions) {}

  /** Throws a PrivateAddressError, here or when the pool connects, for an address that the URL may not lead to. */
  poolFor(url: URL, trust: Trust = {}): Dispatcher {
    if (this.#isClosed) throw new Error('runtimefit is stopping');
    const isGuarded = this.options.mayBePrivate?.(url) === false;
    if (isGuarded) refusePrivateLiteral(url);
    const key = [isGuarded, trust.skipVerify, trust.ca].join();
    const pool = this.#pools.get(key) ?? this.#open(isGuarded, trust);
    this.#pools.set(key, pool);
    return pool;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#pools.values()].map((pool) => pool.destroy()));
  }

  #open(isGuarded: boolean, { ca, skipVerify }: Trust): Dispatcher {
    const { timeoutMs } = this.options;
    const added = [this.options.ca, ca].filter((pem) => pem !== undefined);
    // One context serves the pool, since parsing the public authorities takes longer than a look-up.
    const tls = added.length > 0 ? { secureContext: createSecureContext({ ca: [...rootCertificates, ...added] }) } : {};
    const unproxied = process.env.no_proxy ?? process.env.NO_PROXY ?? '';
    return new EnvHttpProxyAgent({
      connect: {
        ...tls,
        ...(skipVerify && { rejectUnauthorized: false }),
        ...(isGuarded && { lookup: lookUpPublic }),
        timeout: timeoutMs,
      },
      proxyTls: tls,
      bodyTimeout: timeoutMs,
      noProxy: unproxied === '*' ? unproxied : `${unproxied},localhost,127.0.0.1,[::1]`,
    });
  }
}
