// The connections to one server: direct or through a proxy, and with the TLS settings of the moment.
import type { Agent, IncomingMessage, RequestOptions } from 'node:http';
import { Agent as HttpsAgent, request as httpsRequest } from 'node:https';
import { checkServerIdentity, createSecureContext, type PeerCertificate, type SecureContext } from 'node:tls';
import { hostOf, proxyFromEnvironment } from './proxy.js';
import { defaultAuthorities } from './trust.js';

// On Node.js 24, an `import` of this module also loads its WebSocket client, which takes a tenth of a second.
const { Agent: HttpAgent, request: httpRequest } = process.getBuiltinModule('node:http');

/** Idle connections are closed after a few seconds, so that one that died silently is seldom picked up. */
const POOL = { keepAlive: true, timeout: 4000, maxFreeSockets: 8 };

export interface RouteOptions {
  readonly proxyUrl?: string | undefined;
  readonly tlsServerName?: string | undefined;
  readonly skipTLSVerify?: boolean;
}

/** In PEM. Without `ca`, the default authorities are trusted. */
export interface Certificates {
  readonly ca?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
}

interface Pool {
  readonly agent: Agent;
  /** It is undefined for plain HTTP, as to `kubectl proxy`. */
  readonly secureContext: SecureContext | undefined;
}

function parseProxy(proxy: string): URL {
  if (/^(?:https?|socks\w*):/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  // The address is not shown, since it may hold a password.
  throw new Error('the proxy in proxy-url, HTTPS_PROXY or HTTP_PROXY is not a URL. Write it as http://host:port');
}

async function agentMaker(server: URL, proxy: URL | undefined): Promise<() => Agent> {
  if (!proxy) return () => (server.protocol === 'https:' ? new HttpsAgent(POOL) : new HttpAgent(POOL));
  if (proxy.protocol.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // Go leaves it to a socks5 proxy to resolve names, which this library calls socks5h.
    return () => new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), { keepAlive: true });
  }
  const { TunnelAgent } = await import('./tunnel-agent.js');
  const ca = proxy.protocol === 'https:' ? defaultAuthorities() : undefined;
  return () => new TunnelAgent(proxy, { ...POOL, ca });
}

export class Route {
  #pool: (Certificates & Pool) | undefined;

  private constructor(
    private readonly server: URL,
    private readonly options: RouteOptions,
    private readonly makeAgent: () => Agent,
    /** The proxy's host and port, without its password. */
    readonly proxy: string | undefined,
  ) {}

  static async to(server: URL, options: RouteOptions = {}): Promise<Route> {
    const given = options.proxyUrl || proxyFromEnvironment(server);
    const proxy = given ? parseProxy(given) : undefined;
    return new Route(server, options, await agentMaker(server, proxy), proxy?.host);
  }

  /** Starts a new pool of connections if the certificates have changed. It throws if they cannot be used. */
  prepare({ ca, cert, key }: Certificates): Pool {
    const pool = this.#pool;
    if (pool && pool.ca === ca && pool.cert === cert && pool.key === key) return pool;
    const trusted = (): string | string[] => ca ?? (this.options.skipTLSVerify ? [] : defaultAuthorities());
    const secureContext =
      this.server.protocol === 'https:' ? createSecureContext({ ca: trusted(), cert, key }) : undefined;
    this.#pool = { ca, cert, key, secureContext, agent: this.makeAgent() };
    return this.#pool;
  }

  /** Sends a request, and resolves when the response's headers have arrived. */
  open(url: URL, certificates: Certificates, options: RequestOptions, body?: string): Promise<IncomingMessage> {
    const { tlsServerName, skipTLSVerify } = this.options;
    const { agent, secureContext } = this.prepare(certificates);
    const tls = {
      secureContext,
      tunnelSignal: options.signal,
      ...(tlsServerName && { servername: tlsServerName }),
      ...(skipTLSVerify && { rejectUnauthorized: false }),
      // Through a proxy, a server with an IP address would otherwise be checked against the proxy's name.
      checkServerIdentity: (_: string, peer: PeerCertificate) =>
        checkServerIdentity(tlsServerName || hostOf(url), peer),
    };
    return new Promise((resolve, reject) => {
      // A request reports no error while a proxy keeps it waiting for its connection.
      options.signal?.addEventListener('abort', () => reject(new Error('no answer in time')));
      (secureContext ? httpsRequest : httpRequest)(url, { ...options, ...tls, agent }, resolve)
        .on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
          if (statusCode !== 200) reject(new Error(`the proxy answered ${statusCode}`));
        })
        .on('error', reject)
        .end(body === undefined ? undefined : Buffer.from(body));
    });
  }
}
