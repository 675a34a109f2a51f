// The logins in pods' own imagePullSecrets.
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../../kube/json.js';
import { loginsOfSecret } from './auth-files.js';
import { Logins } from './logins.js';

const KEPT_MS = 30_000;
const KEPT_BYTES = 2 ** 20;
const ENTRY_BYTES = 1000;
/** Many look-ups may hold their logins at once. This is room for dozens of a cloud's tokens. */
const LARGEST_LOGINS = 128 * 2 ** 10;
/** The kubelet takes logins from Secrets of these types only. */
const TYPES: readonly unknown[] = ['kubernetes.io/dockerconfigjson', 'kubernetes.io/dockercfg'];

export type ReadSecret = (namespace: string, name: string) => Promise<JsonObject | undefined>;

/** The names in a pod's `spec.imagePullSecrets`, and its namespace. */
export interface SecretNames {
  readonly namespace: string;
  readonly names: readonly string[];
}

export class PodSecrets {
  readonly #kept = new LRUCache<string, { logins: Logins; size: number }, SecretNames>({
    ttl: KEPT_MS,
    maxSize: KEPT_BYTES,
    sizeCalculation: ({ size }, key) => ENTRY_BYTES + key.length + size,
    ignoreFetchAbort: true,
    fetchMethod: async (_key, _stale, { context, options }) => {
      const configs: JsonObject[] = [];
      let size = 0;
      for (const name of context.names) {
        try {
          const [config, length] = await this.#read(context.namespace, name, LARGEST_LOGINS - size);
          configs.push(config);
          size += length;
        } catch (error) {
          this.onFailure(`${context.namespace}/${name}`, error);
          options.ttl = KEPT_MS / 3;
        }
      }
      return { logins: new Logins(configs), size };
    },
  });

  constructor(
    private readonly readSecret: ReadSecret,
    private readonly onFailure: (secret: string, error: unknown) => void,
  ) {}

  /** A Secret that is missing, cannot be read or is no pull Secret has no logins, and does not hide the others. */
  async loginsOf(secrets: SecretNames): Promise<Logins> {
    return (await this.#kept.forceFetch(JSON.stringify(secrets), { context: secrets })).logins;
  }

  async #read(namespace: string, name: string, room: number): Promise<[config: JsonObject, length: number]> {
    const secret = await this.readSecret(namespace, name);
    const config = (secret && TYPES.includes(secret.type) && loginsOfSecret(secret)) || {};
    const { length } = JSON.stringify(config);
    if (length > room)
      throw new Error(`the pod's logins come to over ${LARGEST_LOGINS / 2 ** 10} KiB, which is the limit`);
    return [config, length];
  }
}
