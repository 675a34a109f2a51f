// Opens the server's image cache, and keeps its logins and mirrors current.
import { existsSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { hasStatus } from '../../cluster/api-error.js';
import type { ApiClient } from '../../cluster/client.js';
import { resourceOf } from '../../cluster/resources.js';
import { MIRROR_KINDS } from '../../kube/object.js';
import { asText, type JsonObject } from '../../kube/json.js';
import { STANDARD_INPUT } from '../../manifests/files.js';
import { displayName, type Manifest } from '../../manifests/read.js';
import type { Config } from '../../policy/config.js';
import { isAt } from '../../registry/http/addresses.js';
import { ImageCache, type ImageCacheOptions } from '../../registry/cache/cache.js';
import { RegistryClient } from '../../registry/client.js';
import { download, type Download } from '../../registry/download.js';
import { Logins } from '../../registry/logins/logins.js';
import { readMirrors } from '../../registry/mirrors/mirror-files.js';
import type { MirrorObject } from '../../registry/mirrors/mirror-sets.js';
import { PodSecrets } from '../../registry/logins/pod-secrets.js';
import { apiHostOf } from '../../registry/repository.js';
import { InputError, causeOf } from '../../text/errors.js';
import { clip } from '../../text/quote.js';
import { clientOptionsOf, openIdentities, readLogins, type RegistryFlags } from './open-registry.js';

/** Many replies may be in memory at once, and a tenant's own registry may send the largest that is allowed. */
const LARGEST_REPLY_MIB = 1;
const REFRESH_MS = { logins: 10_000, mirrors: 60_000, retry: 2000 };
const LOG_WINDOW_MS = 60_000;
const MOST_LINES_IN_WINDOW = 30;
const MOST_IMAGES_IN_LINE = 8;

export interface ImageCacheFlags extends RegistryFlags {
  readonly podPullSecrets?: true;
}

export interface ImageCacheInputs {
  readonly config: Config;
  readonly log: Pick<Logger, 'info' | 'warn'>;
  /** Stops the refreshing and closes the connections. */
  readonly signal: AbortSignal;
  /** The live cluster, or the manifests that stand for it. */
  readonly cluster: ApiClient | readonly Manifest[];
  readonly refreshMs?: typeof REFRESH_MS;
}

/** `subject` says which lines count as the same. It is their cause unless it is given. */
type Warn = (message: string, fields: JsonObject, subject?: string) => void;

/** No rule of the server reads layers, and a manifest may list thousands. */
const withoutLayers: Download = async (...request) => {
  const document = await download(...request);
  return document?.layers ? { ...document, layers: undefined } : document;
};

/** Logs each subject once a minute, and a bounded number of them, since tenants can make look-ups fail at will. */
function sparingly(log: ImageCacheInputs['log']): Warn {
  const seen = new Set<string>();
  let windowEnd = 0;
  return (message, fields, subject = asText(fields.cause)) => {
    if (performance.now() >= windowEnd) {
      seen.clear();
      windowEnd = performance.now() + LOG_WINDOW_MS;
    }
    if (seen.has(subject) || seen.size >= MOST_LINES_IN_WINDOW) return;
    seen.add(subject);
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
export async function openImageCache(flags: ImageCacheFlags, inputs: ImageCacheInputs): Promise<ImageCache> {
  const { config, log, signal, cluster, refreshMs = REFRESH_MS } = inputs;
  const [live, manifests] = 'list' in cluster ? [cluster, []] : [undefined, cluster];
  if (flags.podPullSecrets && !live) throw new InputError('--pod-pull-secrets needs a live cluster. Leave out --state');
  refuseStreams([flags.authfile ?? [], flags.mirrors ?? []].flat());
  const [warn, warnOfPod] = [sparingly(log), sparingly(log)];
  const namedHosts = config.images.registries.patterns.filter((host) => !/[*?]/.test(host)).map(apiHostOf);
  // The cluster's pull secret is left for the first refresh, so that an API server that is down stops no start.
  let configs: JsonObject[] = await readLogins(live ? { ...flags, clusterPullSecret: undefined } : flags, undefined);
  const clientOptions = await clientOptionsOf(flags);
  const identities = await openIdentities(config.images, clientOptions, (cause) =>
    warn('a cloud login failed, so the other logins are tried', { cause }),
  );
  const client: RegistryClient = new RegistryClient({
    ...clientOptions,
    logins: new Logins(configs, identities),
    mirrors: await readMirrors(flags.mirrors ?? [], manifests),
    download: withoutLayers,
    onClose: () => identities?.close(),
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
    client.logins = new Logins((configs = read), identities);
    cache.forgetFailures();
    log.info('the logins for registries were loaded');
  });
  const options: ImageCacheOptions = {
    ...config.images,
    client,
    podSecrets:
      flags.podPullSecrets &&
      live &&
      new PodSecrets(
        (namespace, name) => live.getSecret(namespace, name),
        (secret, error) => warn('a pull secret is left out', { secret, cause: causeOf(error) }),
      ),
    // Until the mirrors are known, a look-up might contact a source that NeverContactSource forbids.
    ready: keepCurrent('mirrors', async () => {
      const objects = live ? await listMirrorObjects(live, signal, warn) : manifests;
      client.mirrors = await readMirrors(flags.mirrors ?? [], objects);
    }),
    onFailure: (failure) => warn('an image could not be read, so its pods are judged without it', failure),
    onMissedWait: ({ namespace, pod, images }) => {
      const fields = { namespace: clip(namespace), pod: clip(pod), images: images.slice(0, MOST_IMAGES_IN_LINE) };
      warnOfPod(
        'a pod was placed before its images were read. If this is common, raise images.wait',
        fields,
        `${fields.namespace}/${fields.pod}`,
      );
    },
  };
  const cache = new ImageCache(options);
  return cache;
}
