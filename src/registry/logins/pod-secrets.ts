// The logins in pods' own imagePullSecrets.
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../../kube/json.js';
import { loginsOfSecret } from './auth-files.js';
import { Logins } from './logins.js';

const KEPT_MS = 30_000;
const KEPT_BYTES = 2 ** 20;
const ENTRY_BYTES = 1000;
/** The kubelet takes logins from Secrets of these types only. */
const TYPES: readonly unknown[] = ['kubernetes.io/dockerconfigjson', 'kubernetes.io/dockercfg'];

export type ReadSecret = (namespace: string, name: string) => Promise<JsonObject | undefined>;

export class PodSecrets {
  readonly #kept = new LRUCache<string, Logins>({ ttl: KEPT_MS, maxSize: KEPT_BYTES });

  constructor(private readonly readSecret: ReadSecret) {}

  /** A Secret that is missing, or is not a pull Secret, has no logins. */
  async loginsOf(namespace: string, name: string): Promise<Logins> {
    const key = `${namespace}/${name}`;
    const kept = this.#kept.get(key);
    if (kept) return kept;
    const secret = await this.readSecret(namespace, name);
    const config = secret && TYPES.includes(secret.type) ? loginsOfSecret(secret) : undefined;
    const logins = new Logins(config ? [config] : []);
    this.#kept.set(key, logins, { size: ENTRY_BYTES + JSON.stringify(config ?? {}).length });
    return logins;
  }
}
