import { defaultConfig, type Config } from '../policy/config.js';
import { Globs } from '../text/glob.js';
import { quote } from '../text/quote.js';
import { fail } from './error.js';
import type { ConfigFile } from './schema.js';

/** The API server waits at most 30 seconds for a webhook. */
const LONGEST_WAIT_MS = 30_000;

function registryHost(written: string, index: number): string {
  const host = written.trim().toLowerCase();
  if (/^(?:[\w*?.-]+|\[[\da-f:]+\])(?::[\d*?]+)?$/.test(host)) return host === 'index.docker.io' ? 'docker.io' : host;
  const meant = /^(?:https?:\/\/)?([\w*?.:-]+)(?:\/|$)/.exec(host)?.[1] ?? 'registry.example.com';
  return fail(
    ['images', 'registries', index],
    `${quote(written)} is not a host. Write only the host and its port, as in ${quote(meant)}`,
  );
}

/** A bare number is a number of seconds. */
function waitMs(written: string | number): number {
  const [, number, unit] = /^(\d+(?:\.\d+)?) ?(ms|s)?$/.exec(String(written).trim()) ?? [];
  const milliseconds = Number(number) * (unit === 'ms' ? 1 : 1000);
  if (milliseconds <= LONGEST_WAIT_MS) return milliseconds;
  return fail(['images', 'wait'], `${quote(written)} is not a duration of up to 30s. Write it as 1s or 500ms`);
}

export function imageSettings(images: ConfigFile['images']): Config['images'] {
  return {
    registries: new Globs((images?.registries ?? []).map(registryHost)),
    waitMs: images?.wait === undefined ? defaultConfig.images.waitMs : waitMs(images.wait),
  };
}
