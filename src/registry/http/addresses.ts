// Keeps the server out of private networks. Tenants choose image names, and a registry that a glob matches may be
// a tenant's own, so a name, a redirect or a token service could otherwise point at anything in the cluster.
import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { hostOf } from '../../net/proxy.js';

/** Azure's platform services answer on this address inside every virtual machine, although it is a public one. */
const AZURE_PLATFORM = '168.63.129.16';

export class PrivateAddressError extends Error {
  constructor(readonly address: string) {
    super(`${address} is not a public address`);
  }
}

/** Whether an IP address is an ordinary one on the internet. An IPv4 address inside an IPv6 one is judged as itself. */
export function isPublic(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed.kind() === 'ipv4') return parsed.range() === 'unicast' && parsed.toString() !== AZURE_PLATFORM;
  // An IPv6-only cluster reaches IPv4 registries through NAT64, which puts their address in the last four bytes.
  if (parsed.match(ipaddr.parseCIDR('64:ff9b::/96'))) return isPublic(parsed.toByteArray().slice(12).join('.'));
  return parsed.range() === 'unicast' && parsed.match(ipaddr.parseCIDR('2000::/3'));
}

/** Throws if the URL gives an address that is not public. A socket does not look such a host up. */
export function refusePrivateLiteral(url: URL): void {
  const address = hostOf(url);
  if (isIP(address) !== 0 && !isPublic(address)) throw new PrivateAddressError(address);
}

/** A socket's own DNS look-up, so that the addresses that are tested are the ones that it connects to. */
export const lookUpPublic: LookupFunction = (hostname, options, done) => {
  lookup(hostname, options, (error, found, family) => {
    if (error) {
      done(error, []);
      return;
    }
    const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address);
    const refused = addresses.find((address) => !isPublic(address));
    done(refused === undefined ? null : new PrivateAddressError(refused), found, family);
  });
};

/** Whether the URL is at `host`, which is written as in an image's name and may leave out the default port. */
export function isAt(url: URL, host: string): boolean {
  return URL.parse(`${url.protocol}//${host}`)?.host === url.host;
}
