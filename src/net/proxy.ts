// Which proxy the environment names for a URL. The rules are Go's, so that we take the route that kubectl takes.
import { BlockList, isIP } from 'node:net';

/** An IPv6 address is returned without its brackets. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}

/** `range` is an address, or a CIDR such as 10.0.0.0/8. */
function isInRange(host: string, range: string): boolean {
  const [network = '', length] = range.split('/');
  const version = isIP(network);
  const [family, bits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const prefix = /^\d+$/.test(length ?? '0') ? Number(length ?? bits) : Infinity;
  if (version === 0 || version !== isIP(host) || prefix > bits) return false;
  const list = new BlockList();
  list.addSubnet(network, prefix, family);
  return list.check(host, family);
}

/** Whether one entry of NO_PROXY covers a host. `example.com` covers its subdomains too, and `.example.com` only them. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, itsPort = port] = /^\[(.+)\]:(\d+)$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (itsPort !== port) return false;
  if (isIP(host)) return isInRange(host, name);
  const domain = name.replace(/^\*\./, '.');
  return host === domain || host.endsWith(domain.startsWith('.') ? domain : `.${domain}`);
}

export function proxyFromEnvironment(url: URL, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const isSecure = url.protocol === 'https:';
  const proxy = variable(isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = hostOf(url);
  if (!proxy || host === 'localhost') return undefined;
  const exempt = ['127.0.0.0/8', '::1', ...variable('NO_PROXY').toLowerCase().split(',')].map((entry) => entry.trim());
  if (exempt.some((entry) => entry && covers(entry, host, url.port || (isSecure ? '443' : '80')))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
