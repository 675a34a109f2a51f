import type { ApiClient } from '../../cluster/client.js';
import type { ClusterOptions } from '../../cluster/kubeconfig.js';

/** The client and Node.js's TLS modules are loaded here, so that a command without a cluster does not wait for them. */
export async function connect(options: ClusterOptions): Promise<ApiClient> {
  const [{ ApiClient }, { loadCredentials }] = await Promise.all([
    import('../../cluster/client.js'),
    import('../../cluster/credentials.js'),
  ]);
  return new ApiClient(await loadCredentials(options));
}

export interface NamespaceFlags {
  readonly namespace?: string;
  readonly allNamespaces?: true;
}

/** The namespace that kubectl would read with these flags. Undefined means all, which is the default for files. */
export function namespaceFor({ namespace, allNamespaces }: NamespaceFlags, client?: ApiClient): string | undefined {
  return allNamespaces ? undefined : (namespace ?? client?.namespace);
}
