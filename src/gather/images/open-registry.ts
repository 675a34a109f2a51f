// Opens a registry client with the logins, authorities and mirrors that the flags and the cluster give.
import { X509Certificate } from 'node:crypto';
import { hasStatus } from '../../cluster/api-error.js';
import type { ApiClient } from '../../cluster/client.js';
import { MIRROR_KINDS } from '../../kube/object.js';
import type { JsonObject } from '../../kube/json.js';
import type { Manifest, Remark } from '../../manifests/read.js';
import type { Config } from '../../policy/config.js';
import { sharedDownloads } from '../../registry/cache/shared-downloads.js';
import { loginsOfSecret, parseAuthFile, usualAuthFiles } from '../../registry/logins/auth-files.js';
import { RegistryClient, type RegistryOptions } from '../../registry/client.js';
import { readAs } from '../../registry/files.js';
import type { Identities } from '../../registry/logins/identities.js';
import { Logins } from '../../registry/logins/logins.js';
import { readMirrors } from '../../registry/mirrors/mirror-files.js';
import { InputError } from '../../text/errors.js';
import { State } from '../cluster/state.js';

export interface RegistryFlags {
  readonly authfile?: string;
  readonly caFile?: string;
  readonly plainHttp?: true;
  readonly mirrors?: readonly string[];
  readonly clusterPullSecret?: true | undefined;
  readonly identities?: true;
  readonly binaries?: true;
  /** The time-out of one request, in seconds. */
  readonly timeout: number;
}

function checkAuthority(pem: string): string {
  try {
    new X509Certificate(pem);
    return pem;
  } catch {
    throw new InputError('it is not a certificate in PEM form');
  }
}

/** The pull secret that OpenShift gives to every node. */
async function readClusterPullSecret(cluster: ApiClient | undefined): Promise<JsonObject> {
  const name = 'the Secret openshift-config/pull-secret';
  if (!cluster) {
    throw new InputError(
      `--cluster-pull-secret needs a live cluster. Without one, save ${name} to a file and give that with --authfile`,
    );
  }
  const secret = await cluster.getSecret('openshift-config', 'pull-secret').catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    throw new InputError(`RBAC hides ${name}. Ask for "get" on it, or give your own logins with --authfile`);
  });
  const logins = secret && loginsOfSecret(secret);
  if (logins) return logins;
  throw new InputError(`${name} is missing or holds no logins. Only OpenShift has it; elsewhere, use --authfile`);
}

/** The configurations that hold logins, in the order in which they are searched. */
export async function readLogins(flags: RegistryFlags, cluster: ApiClient | undefined): Promise<JsonObject[]> {
  const read = async (files: readonly string[]): Promise<JsonObject[]> =>
    (await Promise.all(files.map((file) => readAs(file, parseAuthFile)))).flat();
  const ofCluster = flags.clusterPullSecret ? [await readClusterPullSecret(cluster)] : [];
  return flags.authfile === undefined
    ? [...ofCluster, ...(await read(usualAuthFiles()))]
    : [...(await read([flags.authfile])), ...ofCluster];
}

export async function clientOptionsOf({ caFile, plainHttp, timeout }: RegistryFlags): Promise<RegistryOptions> {
  return {
    ca: caFile === undefined ? undefined : await readAs(caFile, checkAuthority),
    plainHttp: plainHttp === true,
    timeoutMs: Math.ceil(timeout * 1000),
  };
}

/** Undefined if the configuration names no identity. The clouds' code is loaded only if it does. */
export async function openIdentities(
  { identities }: Config['images'],
  options: RegistryOptions,
  onFailure: (cause: string) => void,
): Promise<Identities | undefined> {
  if (!identities?.size) return undefined;
  const { Identities } = await import('../../registry/logins/identities.js');
  return new Identities(identities, { ...options, onFailure });
}

/**
 * The mirror objects come from `state` and `input`. An object in the input replaces its namesake in the state.
 * `--identities` takes its hosts from `run.config`, and a cloud login that fails is added to `run.notes`.
 */
export async function openRegistry(
  flags: RegistryFlags,
  state: State = new State(),
  input: readonly Manifest[] = [],
  run?: { readonly config: Config; readonly notes: Remark[] },
): Promise<RegistryClient> {
  const objects = [...(await Promise.all(MIRROR_KINDS.map((kind) => state.list(kind)))).flat(), ...input];
  const options = await clientOptionsOf(flags);
  const note = (cause: string): void => {
    if (!run?.notes.some(({ message }) => message === cause)) run?.notes.push({ message: cause });
  };
  const identities = flags.identities && run && (await openIdentities(run.config.images, options, note));
  if (flags.identities && !identities) {
    throw new InputError(
      '--identities needs images.identities in the configuration. Add it, and give the file with --config',
    );
  }
  return new RegistryClient({
    ...options,
    logins: new Logins(await readLogins(flags, state.reader?.client), identities),
    mirrors: await readMirrors(flags.mirrors ?? [], objects),
    download: sharedDownloads(options.timeoutMs),
    onClose: () => identities?.close(),
  });
}
