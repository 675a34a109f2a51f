// Opens the server's image cache, and keeps its logins and mirrors current.
import { existsSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { hasStatus } from '../../cluster/api-error.js';
import type { ApiClient } from '../../cluster/client.js';
import { resourceOf } from '../../cluster/resources.js';
import { MIRROR_KINDS } from '../../kube/object.js';
import type { JsonObject } from '../../kube/json.js';
import { STANDARD_INPUT } from '../../manifests/files.js';
import { displayName, type Manifest } from '../../manifests/read.js';
import type { Config } from '../../policy/config.js';
import { isAt } from '../../registry/http/addresses.js';
import { ImageCache, type ImageCacheOptions } from '../../registry/cache/cache.js';
import { RegistryClient } from '../../registry/client.js';
import { Logins } from '../../registry/logins/logins.js';
import { readMirrors } from '../../registry/mirrors/mirror-files.js';
import type { MirrorObject } from '../../registry/mirrors/mirror-sets.js';
import { PodSecrets } from '../../registry/logins/pod-secrets.js';
import { apiHostOf } from '../../registry/repository.js';
import { InputError, causeOf } from '../../text/errors.js';
import { clientOptionsOf, readLogins, type RegistryFlags } from './open-registry.js';

/** Many replies may be in memory at once, and a tenant's own registry may send the largest that is allowed. */
const LARGEST_REPLY_MIB = 1;
const REFRESH_MS = { logins: 10_000, mirrors: 60_000, retry: 2000 };
const LOG_WINDOW_MS = 60_000;
const MOST_LINES_IN_WINDOW = 30;

export interface ImageCacheFlags extends RegistryFlags {
  readonly podPullSecrets?: true;
}

export interface ImageCacheSetting {
  readonly config: Config;
  readonly log: Pick<Logger, 'info' | 'warn'>;
  /** Stops the refreshing and closes the connections. */
  readonly signal: AbortSignal;
  /** The live cluster, or the manifests that stand for it. */
  readonly cluster: ApiClient | readonly Manifest[];
  readonly refreshMs?: typeof REFRESH_MS;
}

type Warn = (message: string, fields: { readonly cause: string }) => void;

/** Logs each cause once a minute, and a bounded number of causes, since tenants can make look-ups fail at will. */
function sparingly(log: ImageCacheSetting['log']): Warn {
  const seen = new Set<string>();
  let windowEnd = 0;
  return (message, fields) => {
    if (performance.now() >= windowEnd) {
      seen.clear();
      windowEnd = performance.now() + LOG_WINDOW_MS;
    }
    if (seen.has(fields.cause) || seen.size >= MOST_LINES_IN_WINDOW) return;
    seen.add(fields.cause);
    log.warn(fields, message);
  };
}

async function listMirrorObjects(cluster: ApiClient, signal: AbortSignal, warn: Warn): Promise<MirrorObject[]> {
  const objects: MirrorObject[] = [];
  for (const kind of MIRROR_KINDS) {
    try {
      for await (const { items } of cluster.list(kind, undefined, { signal })) {
        objects.push(...items.map((object) => ({ kind, object })));
      }
    } catch (error) {
      if (hasStatus(error, 403)) {
        warn('mirrors are left out', { cause: `RBAC hides ${resourceOf(kind)}. Grant "list" on them` });
      } else if (!hasStatus(error, 404)) throw error;
    }
  }
  return objects;
}

/** A pipe would be empty at the first refresh, and its logins or mirrors would be lost. */
function refuseStreams(paths: readonly string[]): void {
  const stream = paths.find((path) => path === STANDARD_INPUT || (existsSync(path) && statSync(path).isFIFO()));
  if (stream === undefined) return;
  throw new InputError(`${displayName(stream)}: the server reads this again while it runs, so save it as a file`);
}

/** Throws an InputError for a flag or a file that is wrong. Later, a broken file leaves the last good one in use. */
export async function openImageCache(flags: ImageCacheFlags, setting: ImageCacheSetting): Promise<ImageCache> {
  const { config, log, signal, cluster, refreshMs = REFRESH_MS } = setting;
  const [live, manifests] = 'list' in cluster ? [cluster, []] : [undefined, cluster];
  if (flags.podPullSecrets && !live) throw new InputError('--pod-pull-secrets needs a live cluster. Leave out --state');
  refuseStreams([flags.authfile ?? [], flags.mirrors ?? []].flat());
  const warn = sparingly(log);
  const namedHosts = config.images.registries.patterns.filter((host) => !/[*?]/.test(host)).map(apiHostOf);
  // The cluster's pull secret is left for the first refresh, so that an API server that is down stops no start.
  let configs: JsonObject[] = await readLogins(live ? { ...flags, clusterPullSecret: undefined } : flags, undefined);
  const client: RegistryClient = new RegistryClient({
    ...(await clientOptionsOf(flags)),
    logins: new Logins(configs),
    mirrors: await readMirrors(flags.mirrors ?? [], manifests),
    isWrapped: true,
    largestReplyMib: LARGEST_REPLY_MIB,
    mayBePrivate: (url) => [...namedHosts, ...client.mirrors.hosts].some((host) => isAt(url, host)),
  });
  signal.addEventListener('abort', () => void client.close());

  /** Runs `refresh` until the signal stops it, and resolves when it first succeeds. */
  const keepCurrent = (what: 'logins' | 'mirrors', refresh: () => Promise<void>): Promise<void> =>
    new Promise((succeeded) => {
      const loop = async (): Promise<void> => {
        for (let pause = refreshMs.retry; !signal.aborted;) {
          try {
            await refresh();
            succeeded();
            pause = refreshMs[what];
          } catch (error) {
            warn(`the ${what} could not be read`, { cause: causeOf(error) });
          }
          await sleep(pause, undefined, { signal, ref: false }).catch(() => undefined);
        }
      };
      void loop();
    });

  void keepCurrent('logins', async () => {
    const read = await readLogins(flags, live);
    if (isDeepStrictEqual(read, configs)) return;
    client.logins = new Logins((configs = read));
    cache.forgetFailures();
    log.info('the logins for registries were loaded');
  });
  const options: ImageCacheOptions = {
    ...config.images,
    client,
    podSecrets: flags.podPullSecrets && live && new PodSecrets((namespace, name) => live.getSecret(namespace, name)),
    // Until the mirrors are known, a look-up might contact a source that NeverContactSource forbids.
    ready: keepCurrent('mirrors', async () => {
      const objects = live ? await listMirrorObjects(live, signal, warn) : manifests;
      client.mirrors = await readMirrors(flags.mirrors ?? [], objects);
    }),
    onFailure: (failure) => warn('an image could not be read, so its pods are judged without it', failure),
  };
  const cache = new ImageCache(options);
  return cache;
}
