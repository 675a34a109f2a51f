import type { Path } from '../kube/path.js';
import { defaultConfig, type Cloud, type Config } from '../policy/config.js';
import { Globs } from '../text/glob.js';
import { quote } from '../text/quote.js';
import { fail } from './error.js';
import type { ConfigFile } from './schema.js';

/** The API server waits at most 30 seconds for a webhook. */
const LONGEST_WAIT_MS = 30_000;

function registryHost(written: string, path: Path): string {
  const host = written.trim().toLowerCase();
  if (/^(?:[\w*?.-]+|\[[\da-f:]+\])(?::[\d*?]+)?$/.test(host)) return host === 'index.docker.io' ? 'docker.io' : host;
  const meant = /^(?:https?:\/\/)?([\w*?.:-]+)(?:\/|$)/.exec(host)?.[1] ?? 'registry.example.com';
  return fail(path, `${quote(written)} is not a host. Write only the host and its port, as in ${quote(meant)}`);
}

function identitiesOf(written: Readonly<Record<string, Cloud>>): Map<string, Cloud> {
  const identities = new Map<string, Cloud>();
  for (const [key, cloud] of Object.entries(written)) {
    const path = ['images', 'identities', key];
    const host = registryHost(key, path);
    if (/[*?]/.test(host)) {
      fail(path, "a glob would send the cloud's token to anybody who owns a host that it matches. Name each host");
    }
    if (!URL.canParse(`https://${host}`)) fail(path, `${quote(key)} is not a host and a port`);
    if (identities.has(host)) fail(path, `${quote(host)} is named twice. Remove one of them`);
    identities.set(host, cloud);
  }
  return identities;
}

/** A bare number is a number of seconds. */
function waitMs(written: string | number): number {
  const [, number, unit] = /^(\d+(?:\.\d+)?) ?(ms|s)?$/.exec(String(written).trim()) ?? [];
  const milliseconds = Number(number) * (unit === 'ms' ? 1 : 1000);
  if (milliseconds <= LONGEST_WAIT_MS) return milliseconds;
  return fail(['images', 'wait'], `${quote(written)} is not a duration of up to 30s. Write it as 1s or 500ms`);
}

export function imageSettings(images: ConfigFile['images']): Config['images'] {
  const hosts = (images?.registries ?? []).map((host, index) => registryHost(host, ['images', 'registries', index]));
  return {
    registries: new Globs(hosts),
    waitMs: images?.wait === undefined ? defaultConfig.images.waitMs : waitMs(images.wait),
    ...(images?.identities && { identities: identitiesOf(images.identities) }),
  };
}
